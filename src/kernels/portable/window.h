/* The geometry of a window that slides over channels-last images. */
#ifndef TN_KERNELS_WINDOW_H
#define TN_KERNELS_WINDOW_H

#include "kernel.h"

typedef struct tn_axis {
    int32_t in, out, kernel, stride, dilation;
    int32_t pad; /* before the input; whatever the output needs after it is padding too */
} tn_axis;

/* A part is one row of the output, counted through the whole batch. */
typedef struct tn_window {
    int32_t batch, in_channels, out_channels;
    tn_axis y, x;
} tn_window;

/* Taps first..last-1 fall inside the input, tap k at origin + k * dilation. */
typedef struct tn_taps {
    int32_t origin, first, last;
} tn_taps;

static inline tn_taps tn_taps_at(const tn_axis *axis, int32_t out)
{
    tn_taps taps = {out * axis->stride - axis->pad, 0, axis->kernel};
    while (taps.first < taps.last && taps.origin + taps.first * axis->dilation < 0)
        taps.first++;
    while (taps.first < taps.last && taps.origin + (taps.last - 1) * axis->dilation >= axis->in)
        taps.last--;
    return taps;
}

/* The taps of one output pixel. */
typedef struct tn_patch {
    tn_taps y, x;
} tn_patch;

/* The y origin counts rows through the whole batch, as `row` does. */
static inline tn_patch tn_patch_at(const tn_window *window, int32_t row, int32_t column)
{
    tn_patch patch = {tn_taps_at(&window->y, row % window->y.out), tn_taps_at(&window->x, column)};
    patch.y.origin += row / window->y.out * window->y.in;
    return patch;
}

/* The index of the first input channel under tap (ky, kx). */
static inline int32_t tn_tap_index(const tn_window *window, const tn_patch *patch, int32_t ky,
                                   int32_t kx)
{
    int32_t y = patch->y.origin + ky * window->y.dilation;
    int32_t x = patch->x.origin + kx * window->x.dilation;
    return (y * window->x.in + x) * window->in_channels;
}

/* The index of an output pixel's first channel. */
static inline int32_t tn_pixel_index(const tn_window *window, int32_t row, int32_t column)
{
    return (row * window->x.out + column) * window->out_channels;
}

/* Kernels that keep a sum for each channel take this many channels at a time. */
enum {
    TN_CHANNEL_RUN = 32
};

#ifdef TN_DESCRIBE
#define S tn_axis
DESCRIBE(NUMBER(in), NUMBER(out), NUMBER(kernel), NUMBER(stride), NUMBER(dilation), NUMBER(pad));
#undef S

#define S tn_window
DESCRIBE(NUMBER(batch), NUMBER(in_channels), NUMBER(out_channels), INNER(y, tn_axis),
         INNER(x, tn_axis));
#undef S
#endif

#endif
