/* One row of a depthwise kernel over a tile of neighbouring pixels. */
#ifndef TN_KERNELS_VECTOR_TAPS_H
#define TN_KERNELS_VECTOR_TAPS_H

#include "kernels/vector/ending.h"

enum {
    WIDEST_KERNEL = 5
};

/* The constants of a tile. A `kernel` of 0 is any window, which only its axis describes. */
typedef struct tap_shape {
    tn_step_form form;
    int kernel, stride, pixels;
    int vectors; /* of input, for each pixel */
    bool at_edge, masked;
} tap_shape;

/* Runs `statement(kernel, stride)` for the window of `axis`. */
#define WITH_WINDOW(axis, statement)                                                               \
    do {                                                                                           \
        const int32_t stride_ = (axis)->dilation == 1 ? (axis)->stride : 0;                        \
        if ((axis)->kernel == 3 && stride_ == 1)                                                   \
            statement(3, 1);                                                                       \
        else if ((axis)->kernel == 3 && stride_ == 2)                                              \
            statement(3, 2);                                                                       \
        else if ((axis)->kernel == 5 && stride_ == 1)                                              \
            statement(5, 1);                                                                       \
        else if ((axis)->kernel == 5 && stride_ == 2)                                              \
            statement(5, 2);                                                                       \
        else                                                                                       \
            statement(0, 0);                                                                       \
    } while (0)

/* A row of the input, and the weights for it. */
typedef struct tap_row {
    uintptr_t input; /* under the first pixel's first tap, which at an edge may be padding */
    ptrdiff_t pixel_stride;
    int32_t column;  /* of that tap; needed only at an edge */
    uint32_t inside; /* likewise: a bit for each column from there on that is not padding */
    lane_mask mask;
    const char *weights; /* for each tap, as many vectors as a pixel has */
} tap_row;

TEMPLATE vector load_tap(tap_shape s, const tap_row *r, uintptr_t at)
{
    return s.masked ? load_lanes((const void *)at, r->mask) : load((const void *)at);
}

TEMPLATE uint32_t columns_inside(const tn_axis *x, int32_t column)
{
    const int32_t first = tn_least(tn_most(-column, 0), 31),
                  end = tn_least(tn_most(x->in - column, 0), 31);
    return ((1U << end) - 1) >> first << first;
}

/* Adds vector `v` of column `x` to each pixel whose window has it, with weights w[tap][which]. */
TEMPLATE void add_column(tap_shape s, vector (*tile)[TILE_VECTORS], int x, int v, vector value,
                         vector (*w)[TILE_VECTORS], int which)
{
    if (VECTOR_BYTES > 16)
        PIN(value); /* or each product loads it again */
    UNROLLED (i, s.pixels)
        if (x >= i * s.stride && x < i * s.stride + s.kernel)
            add_products(s.form, &tile[i][v * sums_of_step(s.form)], value,
                         w[x - i * s.stride][which]);
}

/* Each pixel of the input is loaded once. */
TEMPLATE void add_narrow_row(tap_shape s, vector (*tile)[TILE_VECTORS], const tap_row *r)
{
    uint32_t inside = r->inside;
    if (s.at_edge)
        __asm__ volatile("" : "+r"(inside)); /* or each test is made ahead, and kept on the stack */
    /* Where the registers allow it, a pixel's vectors share its address and its test. */
    const int together = s.form == TN_ONE_FLOAT && s.kernel == 3 ? s.vectors : 1;
    UNROLLED (group, s.vectors / together) {
        const int first = group * together;
        vector w[WIDEST_KERNEL][TILE_VECTORS];
        UNROLLED (kx, s.kernel)
            UNROLLED (v, together)
                w[kx][v] = load(r->weights + (kx * s.vectors + first + v) * VECTOR_BYTES);
        uintptr_t at = r->input + (uintptr_t)first * VECTOR_BYTES;
        UNROLLED (x, (s.pixels - 1) * s.stride + s.kernel) {
            if (!s.at_edge || __builtin_expect(inside >> x & 1, 1))
                UNROLLED (v, together)
                    add_column(s, tile, x, first + v,
                               load_tap(s, r, at + (uintptr_t)v * VECTOR_BYTES), w, v);
            at += (uintptr_t)r->pixel_stride;
            if (!__builtin_constant_p(r->pixel_stride))
                OPAQUE(at);
        }
    }
}

TEMPLATE void add_any_row(tap_shape s, vector (*tile)[TILE_VECTORS], const tap_row *r,
                          const tn_axis *x)
{
    const char *weights = r->weights;
    for (int32_t kx = 0; kx < x->kernel; kx++, weights += s.vectors * VECTOR_BYTES) {
        uintptr_t at = r->input + (uintptr_t)((ptrdiff_t)kx * x->dilation * r->pixel_stride);
        vector w[TILE_VECTORS];
        UNROLLED (v, s.vectors)
            w[v] = load(weights + v * VECTOR_BYTES);
        UNROLLED (i, s.pixels) {
            if (!s.at_edge ||
                (uint32_t)(r->column + kx * x->dilation + i * x->stride) < (uint32_t)x->in)
                UNROLLED (v, s.vectors)
                    add_products(s.form, &tile[i][v * sums_of_step(s.form)],
                                 load_tap(s, r, at + (uintptr_t)v * VECTOR_BYTES), w[v]);
            at += (uintptr_t)(x->stride * r->pixel_stride);
            OPAQUE(at);
        }
    }
}

TEMPLATE void add_tap_row(tap_shape s, vector (*tile)[TILE_VECTORS], const tap_row *r,
                          const tn_axis *x)
{
    if (s.kernel)
        add_narrow_row(s, tile, r);
    else
        add_any_row(s, tile, r, x);
}

#endif
