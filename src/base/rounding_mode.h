/* Scales, tables and kernels assume that floats round to nearest, whatever mode the caller is in.
 */
#ifndef TN_BASE_ROUNDING_MODE_H
#define TN_BASE_ROUNDING_MODE_H

#include <fenv.h>
#include <stdbool.h>

typedef struct tn_callers_mode {
    bool was_changed;
    fenv_t environment;
} tn_callers_mode;

/* Both take nanoseconds if the thread already rounds to nearest. */
void tn_round_to_nearest(tn_callers_mode *out_mode);
void tn_restore_mode(const tn_callers_mode *mode);

#endif
