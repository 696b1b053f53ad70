/* The loops of one instruction set. Packing, blocking and the choice between algorithms are the
 * same for all sets, and live in kernels/tuned. */
#ifndef TN_KERNELS_VECTOR_LOOPS_H
#define TN_KERNELS_VECTOR_LOOPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cpu.h"
#include "kernels/portable/kernel.h"

/* What the loops take. Each is defined, with its contract, in a header of kernels/tuned. */
typedef struct tn_traits tn_traits;
typedef struct tn_staging tn_staging;
typedef struct tn_outputs tn_outputs;
typedef struct tn_gemm tn_gemm;
typedef struct tn_gemv tn_gemv;
typedef struct tn_inner_rows tn_inner_rows;
typedef struct tn_inner_product tn_inner_product;
typedef struct tn_winograd tn_winograd;
typedef struct tn_plane tn_plane;
typedef struct tn_depthwise tn_depthwise;
typedef struct tn_depthwise_row tn_depthwise_row;
typedef struct tn_finish tn_finish;
typedef struct tn_matrix_panel tn_matrix_panel;
typedef struct tn_zero_points tn_zero_points;

// NOLINTBEGIN(bugprone-macro-parentheses): these are parts of a declaration
#define TN_LOOP(family, result, name, parameters) typedef result tn_##name##_loop parameters;
#include "kernels/vector/loops.def"
#undef TN_LOOP

typedef struct tn_loops {
    const char *name; /* ends the names of its jobs */
    int32_t vector_bytes;
#define TN_LOOP(family, result, name, parameters) tn_##name##_loop *name;
#include "kernels/vector/loops.def"
#undef TN_LOOP
} tn_loops;
// NOLINTEND(bugprone-macro-parentheses)

/* For any set but the portable one. */
const tn_loops *tn_loops_for(tn_isa isa);

#ifdef TN_SET /* a body is being compiled */
#include "kernels/simd/simd.h"
#define TN_LOOP(family, result, name, parameters) tn_##name##_loop LOOP(name);
#include "kernels/vector/loops.def"
#undef TN_LOOP
#endif

#endif
