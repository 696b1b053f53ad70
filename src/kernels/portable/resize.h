/* TOSA's RESIZE. Operands: the input, the output. A part is one row of the output, counted through
 * the whole batch. */
#ifndef TN_KERNELS_RESIZE_H
#define TN_KERNELS_RESIZE_H

#include "kernel.h"

/* Output i lies at (i * step + offset) / unit in the input, which stays within int32. */
typedef struct tn_resize_axis {
    int32_t in, out, unit, step, offset;
    int32_t snaps; /* as in TFLite, an output on an input reads no neighbour, not even its NaN */
} tn_resize_axis;

typedef struct tn_resize_layer {
    tn_resize_axis y, x;
    int32_t channels; /* for tn_resize_nearest, a pixel's bytes */
} tn_resize_layer;

tn_kernel_function tn_resize_nearest, tn_resize_bilinear_f32;
tn_kernel_function tn_resize_bilinear_s8; /* gives int32, times both units */

/* That, times a `factor` of 1 or 2, and shifted right into int8 by 1 to 30 bits. It rounds halves
 * up, after moving `nudge`, which is 0 or 1, away from zero. */
typedef struct tn_resize_rounded_layer {
    tn_resize_layer resize;
    int32_t factor, shift, nudge;
} tn_resize_rounded_layer;

tn_kernel_function tn_resize_rounded_s8;

/* TFLite's bilinear resize of uint8, here stored less 128, which it computes in floats. Output i
 * lies at i * step in the input, or with `centres` at (i + 0.5) * step - 0.5. */
typedef struct tn_resize_u8_layer {
    int32_t in_height, in_width, out_height, out_width, channels, centres;
    float y_step, x_step;
} tn_resize_u8_layer;

tn_kernel_function tn_resize_bilinear_u8; /* scratch: two input rows of floats */

/* An output index lies `part` / unit of the way from input `before` to input `after`. */
typedef struct tn_sample {
    int32_t before, after, part;
} tn_sample;

static inline tn_sample tn_sample_at(const tn_resize_axis *axis, int32_t index)
{
    int32_t position = index * axis->step + axis->offset, last = axis->in - 1;
    int32_t below = position / axis->unit - (position % axis->unit < 0);
    int32_t part = position - below * axis->unit, above = below + (part || !axis->snaps);
    tn_sample sample = {tn_least(tn_most(below, 0), last), tn_least(tn_most(above, 0), last), part};
    return sample;
}

static inline int32_t tn_nearest_side(const tn_resize_axis *axis, tn_sample sample)
{
    return 2 * sample.part >= axis->unit ? sample.after : sample.before;
}

/* As tn_sample_at, with rows counted through the whole batch. */
static inline tn_sample tn_row_sample(const tn_resize_layer *resize, int32_t row)
{
    tn_sample sample = tn_sample_at(&resize->y, row % resize->y.out);
    sample.before += row / resize->y.out * resize->y.in;
    sample.after += row / resize->y.out * resize->y.in;
    return sample;
}

#ifdef TN_DESCRIBE
#define S tn_resize_axis
DESCRIBE(NUMBER(in), NUMBER(out), NUMBER(unit), NUMBER(step), NUMBER(offset), NUMBER(snaps));
#undef S

#define S tn_resize_layer
DESCRIBE(INNER(y, tn_resize_axis), INNER(x, tn_resize_axis), NUMBER(channels));
#undef S

#define S tn_resize_u8_layer
DESCRIBE(NUMBER(in_height), NUMBER(in_width), NUMBER(out_height), NUMBER(out_width),
         NUMBER(channels), NUMBER(centres), NUMBER(y_step), NUMBER(x_step));
#undef S
#endif

#endif
