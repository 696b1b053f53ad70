/* How microkernels are written. Functions marked TEMPLATE are always inlined, and their leading
 * arguments are constants, so each call becomes straight code with its arrays in registers. */
#ifndef TN_KERNELS_TUNED_TEMPLATES_H
#define TN_KERNELS_TUNED_TEMPLATES_H

#include <string.h>

#include "kernels/tuned/micro.h"

#define TEMPLATE static inline __attribute__((always_inline))
// NOLINTBEGIN(bugprone-macro-parentheses): `index` is declared here
#define UNROLLED(index, count) _Pragma("GCC unroll 9") for (int index = 0; index < (count); index++)
// NOLINTEND(bugprone-macro-parentheses)

/* Hides a value's history, so that the compiler keeps it in one register and does not derive a
 * crowd of others from it. */
#define OPAQUE(variable) __asm__("" : "+r"(variable))

/* What one step of a product takes from each row. */
typedef enum step_form {
    ONE_FLOAT,
    TWO_INT16,
    FOUR_BYTES,
    EIGHT_BYTES
} step_form;

static inline int products_in_step(step_form form)
{
    return 1 << form;
}

typedef enum lane_type {
    INT16,
    INT32,
    FLOAT
} lane_type;

/* How many rows the next tile takes. Two middling tiles beat a full one and a tiny one. */
static inline int32_t tile_rows(int32_t left)
{
    return left > 8 || left == TN_TILE_ROWS ? TN_TILE_ROWS : left > TN_TILE_ROWS ? 4 : left;
}

/* Row `row` of the padded image, or NULL where that is padding. */
static inline const char *plane_row(const tn_plane *p, int32_t row)
{
    int32_t y = p->first_row + row - p->y->pad;
    return y >= 0 && y < p->y->in ? p->from + y * p->x->in * p->pixel_stride : NULL;
}

/* Lists in the scratch which inputs of a float GEMV matter, and returns how many do. */
static inline int32_t list_terms(const tn_gemv *g)
{
    int32_t *indices = (int32_t *)g->scratch, count = 0;
    const char *input = g->input;
    bool keep_all = !g->skip_zeros;
    for (int32_t k = 0, depth = g->depth; k < depth; k++) {
        uint32_t bits;
        memcpy(&bits, input + (size_t)k * sizeof bits, sizeof bits);
        indices[count] = k;
        count += (bits << 1 | keep_all) != 0;
    }
    return count;
}

#endif
