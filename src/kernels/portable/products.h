/* Every convolution and matrix product, with weights and zero points that need not be constant.
 * The kernels of conv.h and matmul.h are much faster where they apply. */
#ifndef TN_KERNELS_PRODUCTS_H
#define TN_KERNELS_PRODUCTS_H

#include "integers.h"
#include "window.h"

typedef struct tn_factor_types {
    int32_t a, b; /* elements */
    tn_int_type sum;
} tn_factor_types;

/* Operands: the input, the weights, the bias, both zero points, the output. A part is one pixel.
 * Transposed, an axis's `pad` is the output position of the first input's first tap. */
typedef struct tn_general_conv_layer {
    tn_factor_types types;
    tn_axis z, y, x;
    int32_t transposed, in_channels, out_channels, groups;
    int32_t channel_stride, tap_stride; /* of the weights */
    int32_t bias_stride;                /* 0 or 1 */
} tn_general_conv_layer;

/* Clamps a draft of a float convolution of one group, and computes anew each NaN in it.
 * Operands: the draft, the input, the weights, the bias, the output. A part is one element. */
typedef struct tn_mend_layer {
    tn_general_conv_layer conv;
    float min, max;
} tn_mend_layer;

/* Operands: a, b, both zero points, the output. A part is one row, counted through the batch. */
typedef struct tn_general_matmul_layer {
    tn_factor_types types;
    int32_t depth, columns, depth_stride, column_stride; /* the strides are b's */
    int32_t rank;                                        /* of the batch's axes and the rows */
    int32_t sizes[TN_KERNEL_RANK], a_strides[TN_KERNEL_RANK], b_strides[TN_KERNEL_RANK];
} tn_general_matmul_layer;

tn_kernel_function tn_general_conv_int, tn_general_conv_f32, tn_mend_f32, tn_general_matmul_int,
    tn_general_matmul_f32;

/* Takes the axis's last digit off *pixel and *tap. Returns the input position, or -1 outside. */
static inline int32_t tn_position_under(const tn_axis *axis, int32_t transposed, int32_t *pixel,
                                        int32_t *tap)
{
    int32_t out = *pixel % axis->out, k = *tap % axis->kernel, at;
    *pixel /= axis->out;
    *tap /= axis->kernel;
    if (!transposed)
        at = out * axis->stride - axis->pad + k * axis->dilation;
    else if ((out - axis->pad - k) % axis->stride == 0)
        at = (out - axis->pad - k) / axis->stride;
    else
        return -1;
    return at >= 0 && at < axis->in ? at : -1;
}

/* The index of the first input channel under a tap of an output pixel, or -1 for padding. */
static inline int32_t tn_input_under(const tn_general_conv_layer *conv, int32_t pixel, int32_t tap)
{
    int32_t x = tn_position_under(&conv->x, conv->transposed, &pixel, &tap);
    int32_t y = tn_position_under(&conv->y, conv->transposed, &pixel, &tap);
    int32_t z = tn_position_under(&conv->z, conv->transposed, &pixel, &tap);
    if (x < 0 || y < 0 || z < 0)
        return -1;
    return (((pixel * conv->z.in + z) * conv->y.in + y) * conv->x.in + x) * conv->in_channels;
}

static inline int32_t tn_start_for_row(const tn_general_matmul_layer *product,
                                       const int32_t *strides, int32_t row)
{
    int32_t start = 0;
    for (int32_t axis = product->rank; axis-- > 0; row /= product->sizes[axis])
        start += row % product->sizes[axis] * strides[axis];
    return start;
}

typedef struct tn_factors {
    const tn_factor_types *types;
    const void *a, *b;
    int64_t a_zero, b_zero;
} tn_factors;

static inline tn_factors tn_factors_of(const tn_factor_types *types, void *const *operands,
                                       void *const *zero_points)
{
    tn_factors factors = {types, operands[0], operands[1], tn_get_int(types->a, zero_points[0], 0),
                          tn_get_int(types->b, zero_points[1], 0)};
    return factors;
}

/* The dot product from element `a` of one factor and `b` of the other. It wraps. */
static inline uint64_t tn_dot_ints(const tn_factors *f, int32_t a, int32_t b, int32_t b_stride,
                                   int32_t count)
{
    uint64_t sum = 0;
    int plain = f->types->a == TN_S16 && f->a_zero == 0 && f->b_zero == 0;
    if (plain && f->types->b == TN_S8) {
        for (int32_t i = 0; i < count; i++)
            sum += (uint64_t)(((const int16_t *)f->a)[a + i] *
                              (int64_t)((const int8_t *)f->b)[b + i * b_stride]);
    } else if (plain && f->types->b == TN_S16) {
        for (int32_t i = 0; i < count; i++)
            sum += (uint64_t)(((const int16_t *)f->a)[a + i] *
                              (int64_t)((const int16_t *)f->b)[b + i * b_stride]);
    } else {
        for (int32_t i = 0; i < count; i++)
            sum +=
                ((uint64_t)tn_get_int(f->types->a, f->a, a + i) - (uint64_t)f->a_zero) *
                ((uint64_t)tn_get_int(f->types->b, f->b, b + i * b_stride) - (uint64_t)f->b_zero);
    }
    return sum;
}

#ifdef TN_DESCRIBE
#define S tn_factor_types
DESCRIBE(NUMBER(a), NUMBER(b), INNER(sum, tn_int_type));
#undef S

#define S tn_general_conv_layer
DESCRIBE(INNER(types, tn_factor_types), INNER(z, tn_axis), INNER(y, tn_axis), INNER(x, tn_axis),
         NUMBER(transposed), NUMBER(in_channels), NUMBER(out_channels), NUMBER(groups),
         NUMBER(channel_stride), NUMBER(tap_stride), NUMBER(bias_stride));
#undef S

#define S tn_mend_layer
DESCRIBE(INNER(conv, tn_general_conv_layer), NUMBER(min), NUMBER(max));
#undef S

#define S tn_general_matmul_layer
DESCRIBE(INNER(types, tn_factor_types), NUMBER(depth), NUMBER(columns), NUMBER(depth_stride),
         NUMBER(column_stride), NUMBER(rank), NUMBERS(sizes), NUMBERS(a_strides),
         NUMBERS(b_strides));
#undef S
#endif

#endif
