/* The multiplies of convolutions, in which instruction sets differ most. Each set gives:
 *
 *   TILE_ROWS, TILE_VECTORS   the sums that a GEMM keeps in registers
 *   ROW_STEP, VECTOR_STEP     a smaller tile is a multiple of these
 *   TILE_PIXELS               likewise for a depthwise layer, a panel wide, in steps of ROW_STEP
 *   BYTE_FORM and the like    the members of tn_traits
 *   PREFETCHES                whether a GEMM should fetch its next weights itself
 *   add_products              one step, lane by lane, into sums_of_step(form) vectors
 *   multiply_tile_by          `bytes` of each row, which are one step or a run, times weights
 *   reorder_tile              before and after all of those
 *   prepare_quads, add_quads  a GEMV's int8 input, a vector at a time, and some steps of it */
#ifndef TN_KERNELS_SIMD_PRODUCTS_H
#define TN_KERNELS_SIMD_PRODUCTS_H

#include "kernels/simd/bytes.h"
#include "kernels/tuned/micro.h"

enum {
    PANEL_VECTORS = TN_PANEL / LANES
};

TEMPLATE int sums_of_step(tn_step_form form)
{
    return form == TN_ONE_INT16 ? 2 : 1;
}

/* Where vector `v` of a strip lies, if its panels are `stride` apart. */
TEMPLATE ptrdiff_t place_in_strip(int v, ptrdiff_t stride)
{
    return v / PANEL_VECTORS * stride + v % PANEL_VECTORS * VECTOR_BYTES;
}

#if VECTOR_BYTES == 16
#include "kernels/simd/products_neon.h"
#else
#include "kernels/simd/products_x86.h"
#endif

/* Runs `statement(n)` for the least multiple n of `step`, up to `most`, that holds `count`. The n
 * is a literal, as a TEMPLATE needs. */
#define WITH_SIZE(count, step, most, statement)                                                    \
    do {                                                                                           \
        if (SIZE_HOLDS(8, count, step, most))                                                      \
            statement(8);                                                                          \
        else if (SIZE_HOLDS(6, count, step, most))                                                 \
            statement(6);                                                                          \
        else if (SIZE_HOLDS(5, count, step, most))                                                 \
            statement(5);                                                                          \
        else if (SIZE_HOLDS(4, count, step, most))                                                 \
            statement(4);                                                                          \
        else if (SIZE_HOLDS(3, count, step, most))                                                 \
            statement(3);                                                                          \
        else if (SIZE_HOLDS(2, count, step, most))                                                 \
            statement(2);                                                                          \
        else if (SIZE_HOLDS(1, count, step, most))                                                 \
            statement(1);                                                                          \
    } while (0)
#define SIZE_HOLDS(n, count, step, most)                                                           \
    ((n) <= (most) && (n) % (step) == 0 && ((n) == (step) || (count) > (n) - (step)))

#endif
