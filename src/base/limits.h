/* Stated limits, set well above real models. Passing one is TN_LIMIT. */
#ifndef TN_BASE_LIMITS_H
#define TN_BASE_LIMITS_H

#include <stdint.h>

enum {
    TN_MAX_RANK = 32,     /* that of TOSA's level "none" */
    TN_MAX_NESTING = 256, /* graphs within graphs; likewise */
    TN_MAX_VALUES = 1 << 22,
    TN_MAX_NODES = 1 << 21, /* in one graph */
};

/* Bytes of one tensor in memory. */
#define TN_MAX_TENSOR_BYTES (SIZE_MAX > UINT32_MAX ? (UINT64_C(1) << 33) : (UINT64_C(1) << 30))

/* What a file may make Tenon do before a run: a fixed amount, and more for each of its bytes. So
 * tables that point at each other many times over cannot multiply the work. */
#define TN_FREE_HEAP_BYTES (UINT64_C(1) << 30)
#define TN_HEAP_BYTES_PER_FILE_BYTE 256
#define TN_FREE_FOLDING_WORK (UINT64_C(1) << 28)
#define TN_FOLDING_WORK_PER_FILE_BYTE 64

#endif
