/* Stated limits, set well above real models. Passing one is TN_LIMIT. */
#ifndef TN_BASE_LIMITS_H
#define TN_BASE_LIMITS_H

#include <stdint.h>

enum {
    TN_MAX_RANK = 32,     /* that of TOSA's level "none" */
    TN_MAX_NESTING = 256, /* graphs within graphs; likewise */
    TN_MAX_VALUES = 1 << 22,
};

/* Bytes of one tensor in memory. */
#define TN_MAX_TENSOR_BYTES (SIZE_MAX > UINT32_MAX ? (UINT64_C(1) << 33) : (UINT64_C(1) << 30))

#endif
