/* Elementwise operations from one or two int8 to an int8, on any run of bytes. */
#ifndef TN_KERNELS_TUNED_BYTEWISE_H
#define TN_KERNELS_TUNED_BYTEWISE_H

#include "kernels/job.h"
#include "kernels/portable/add.h"
#include "kernels/tuned/scaling.h"

/* An operation with one operand takes it as `b` too. `out` may be `a` or `b`. */
typedef void tn_byte_loop(const void *constants, const int8_t *a, const int8_t *b, int8_t *out,
                          ptrdiff_t count);

/* The constants of the loops all start with the flips of tn_job: for a, b and the output. The two
 * extremes take nothing else. */
typedef struct tn_byte_flips {
    uint8_t bits[3];
} tn_byte_flips;

typedef struct tn_byte_table {
    tn_byte_flips flips;
    const uint8_t *entries;
} tn_byte_table;

/* (x ^ flip), clamped */
typedef struct tn_byte_clamp {
    tn_byte_flips flips;
    int32_t flip, min, max;
} tn_byte_clamp;

/* ((x * slope >> 8) + offset) >> shift in int16, clamped. From `knee` on, it is the second line. */
typedef struct tn_byte_lines {
    tn_byte_flips flips;
    int32_t slopes[2], offsets[2], knee;
    int32_t shift, min, max;
} tn_byte_lines;

/* Whether it finds that form for a table's 256 entries, with flips if it is one of uint8. */
bool tn_fit_lines(const uint8_t *table, tn_byte_lines *lines);

/* (start + a * weights[0] + b * weights[1]) >> shift, clamped. The weights have 24 bits. */
typedef struct tn_linear_add {
    tn_byte_flips flips;
    int32_t weights[2];
    uint32_t start;
    int32_t shift, min, max;
} tn_linear_add;

/* Whether it finds that form with the layer's own result for every pair of inputs. */
bool tn_fit_linear_add(const tn_add_s8_layer *add, tn_linear_add *fitted);

/* For the few additions that have no such form. */
typedef struct tn_scaled_add {
    tn_byte_flips flips;
    const tn_add_s8_layer *layer;
    tn_scaling_form terms[2], sum;
} tn_scaled_add;

typedef struct tn_scaled_mul {
    tn_byte_flips flips;
    int32_t zero_points[2];
    tn_scaling_form product;
    tn_byte_range range;
    const uint8_t *above; /* as in tn_mul_s8_layer */
} tn_scaled_mul;

#endif
