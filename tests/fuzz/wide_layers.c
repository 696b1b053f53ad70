/* Layers as converters write them. A float layer works on small whole numbers, so that its sums are
 * exact in any order, and hands on integers. */
#include <math.h>

#include "base/floats.h"
#include "base/numbers.h"
#include "wide_graph.h"

static bool is_float(const tn_value *x)
{
    return tn_dtype_is_float(x->dtype);
}

static tn_value *numbers(maker *m, tn_dtype dtype, const tn_shape *shape, int64_t reach)
{
    void *data;
    tn_value *value = tn_build_blank_constant(&m->b, dtype, shape, &data);
    for (size_t i = 0; i < tn_value_count(value); i++)
        tn_store_float(dtype, data, i, (double)between(m, -reach, reach));
    return value;
}

static tn_value *weights(maker *m, const tn_value *x, const tn_shape *shape)
{
    if (is_float(x))
        return numbers(m, x->dtype, shape, 3);
    if (between(m, 0, 15) == 0)
        return input(m, TN_INT8, shape);
    return numbers(m, between(m, 0, 15) ? TN_INT8 : TN_INT4, shape, between(m, 0, 7) ? 128 : 0);
}

static tn_value *zero_of(maker *m, tn_dtype dtype, bool may_shift)
{
    return dtype == TN_INT8 && may_shift ? zero_point(m, dtype)
                                         : numbers(m, dtype, &TN_SHAPE_OF(1), 0);
}

static tn_dtype total_type(const tn_value *x)
{
    return is_float(x) ? TN_FLOAT32 : sum_type(x);
}

/* Divides by about 2^bits. */
static tn_value *scale_down(maker *m, tn_value *x, tn_dtype to, int64_t bits, bool per_channel)
{
    if (!x)
        return NULL;
    bool scale32 = x->dtype != TN_INT48;
    int64_t count = per_channel ? x->shape.dims[x->shape.rank - 1] : 1, one = scale32 ? 30 : 14;
    int64_t multipliers[MOST_ELEMENTS] = {0}, shifts[MOST_ELEMENTS] = {0};
    for (int64_t i = 0; i < count; i++) {
        multipliers[i] = (INT64_C(1) << one) + between(m, 0, 1) * between(m, 0, (1 << one) - 1);
        shifts[i] = one + bits + between(m, 0, 2);
    }
    tn_node *made = rescale_node(m, x, to, multipliers, shifts, scale32, per_channel);
    tn_set_int(&m->b, &made->attrs, "rounding_mode",
               scale32 && between(m, 0, 3) ? TN_DOUBLE_ROUND : TN_SINGLE_ROUND);
    return settle(m, made);
}

static tn_value *float_epilogue(maker *m, tn_value *x)
{
    for (int64_t steps = between(m, 0, 3); x && steps > 0; steps--) {
        tn_shape shape = x->shape;
        for (int axis = between(m, 0, 3) ? 0 : shape.rank; axis < shape.rank - 1; axis++)
            shape.dims[axis] = 1;
        tn_value *other = numbers(m, x->dtype, &shape, 2);
        switch (between(m, 0, 2)) {
        case 0: x = apply(m, TN_TOSA_ADD, TN_VALUES(x, other), x->dtype); break;
        case 1:
            x = apply(m, TN_TOSA_MUL, TN_VALUES(x, other, scalar(m, TN_INT8, 0)), x->dtype);
            break;
        default: x = settle(m, clamp(m, x));
        }
    }
    return x;
}

/* Brings sums of `terms` products back to the type of `x`. */
static tn_value *finish(maker *m, const tn_value *x, tn_node *made, int64_t terms)
{
    tn_value *y = settle(m, made);
    if (is_float(x) || !y || between(m, 0, 9) == 0)
        return is_float(x) ? float_epilogue(m, y) : y;
    y = scale_down(m, y, x->dtype, 5 + (int64_t)log2((double)terms) / 2, between(m, 0, 1));
    if (y && between(m, 0, 1))
        y = settle(m, clamp(m, y));
    if (y && y->dtype == TN_INT8 && between(m, 0, 4) == 0)
        y = apply(m, TN_TOSA_TABLE, TN_VALUES(y, constant(m, TN_INT8, &TN_SHAPE_OF(256))), TN_INT8);
    return y;
}

typedef struct window {
    int64_t kernel[3], stride[3], dilation[3], pad[6];
} window;

/* One that tiles the image exactly, as TOSA asks. */
static window choose_window(maker *m, const tn_value *x, bool dilates)
{
    static const int64_t kernels[] = {1, 1, 1, 2, 3, 3, 3, 3, 4, 5, 7},
                         strides[] = {1, 1, 1, 2, 2, 3, 4};
    window w = {0};
    bool is_square = between(m, 0, 1), keeps_size = between(m, 0, 1);
    for (int i = 0; i < x->shape.rank - 2; i++) {
        int64_t size = x->shape.dims[1 + i];
        w.kernel[i] = i && is_square ? w.kernel[0] : ONE_OF(m, kernels);
        w.stride[i] = i && is_square ? w.stride[0] : ONE_OF(m, strides);
        w.dilation[i] = dilates && between(m, 0, 4) == 0 ? between(m, 2, 3) : 1;
        int64_t reach = (w.kernel[i] - 1) * w.dilation[i], most = reach + dilates;
        w.pad[2 * i] = keeps_size ? reach / 2 : between(m, 0, most);
        w.pad[2 * i + 1] = keeps_size ? reach - reach / 2 : between(m, 0, most);
        int64_t travel = size + w.pad[2 * i] + w.pad[2 * i + 1] - 1 - reach;
        int64_t excess = travel < 0 ? travel : travel % w.stride[i];
        w.pad[2 * i + 1] -= excess <= w.pad[2 * i + 1] ? excess : excess - w.stride[i];
    }
    return w;
}

/* Stretches one axis of a window over a vast padding, which leaves only a few results. */
static void stretch(maker *m, const tn_value *x, window *w, bool dilates)
{
    int64_t i = between(m, 0, x->shape.rank - 3), size = x->shape.dims[1 + i];
    int64_t far = (INT64_C(1) << between(m, 6, 31)) - between(m, 1, 2);
    bool reaches_far = !dilates || between(m, 0, 1);
    *(dilates ? &w->dilation[i] : &w->kernel[i]) = reaches_far ? far : 1;
    w->stride[i] = !reaches_far || between(m, 0, 1) ? far : 1;
    int64_t padding =
        (w->kernel[i] - 1) * w->dilation[i] + between(m, 0, 1) * w->stride[i] + 1 - size;
    w->pad[2 * i] = padding * between(m, 0, 2) / 2;
    w->pad[2 * i + 1] = padding - w->pad[2 * i];
}

static void set_window(maker *m, tn_node *made, const tn_value *x, const window *w)
{
    size_t axes = (size_t)x->shape.rank - 2;
    tn_set_ints(&m->b, &made->attrs, "stride", w->stride, axes);
    tn_set_ints(&m->b, &made->attrs, "pad", w->pad, 2 * axes);
    tn_set_int(&m->b, &made->attrs, "acc_type", total_type(x));
}

static tn_value *convolution(maker *m, tn_value *x)
{
    static const tn_tosa_id ids[] = {TN_TOSA_CONV2D,           TN_TOSA_CONV2D,
                                     TN_TOSA_CONV2D,           TN_TOSA_DEPTHWISE_CONV2D,
                                     TN_TOSA_DEPTHWISE_CONV2D, TN_TOSA_TRANSPOSE_CONV2D};
    tn_tosa_id id = x->shape.rank == 5 ? TN_TOSA_CONV3D : ONE_OF(m, ids);
    window w = choose_window(m, x, true);
    if (between(m, 0, 7) == 0)
        stretch(m, x, &w, true);
    int64_t depth = x->shape.dims[x->shape.rank - 1];
    int64_t groups = id == TN_TOSA_CONV2D && depth % 2 == 0 && between(m, 0, 7) == 0 ? 2 : 1;
    int64_t channels = groups * (between(m, 0, 2) ? awkward_size(m) : tn_min(depth, 64));
    tn_shape filter = TN_SHAPE_OF(channels, w.kernel[0], w.kernel[1], depth / groups);
    if (id == TN_TOSA_CONV3D)
        filter = TN_SHAPE_OF(channels, w.kernel[0], w.kernel[1], w.kernel[2], depth);
    if (id == TN_TOSA_DEPTHWISE_CONV2D) {
        filter =
            TN_SHAPE_OF(w.kernel[0], w.kernel[1], depth, between(m, 0, 3) ? 1 : between(m, 2, 4));
        channels = depth * filter.dims[3];
    }
    if (tn_shape_count(&filter) > 3 * (int64_t)MOST_ELEMENTS)
        return NULL;
    tn_value *taps = weights(m, x, &filter);
    tn_node *made = node(
        m, id,
        TN_VALUES(x, taps,
                  numbers(m, total_type(x), &TN_SHAPE_OF(between(m, 0, 7) ? channels : 1), 3000),
                  zero_of(m, x->dtype, true), zero_of(m, taps->dtype, between(m, 0, 5) == 0)),
        total_type(x));
    set_window(m, made, x, &w);
    if (id != TN_TOSA_TRANSPOSE_CONV2D)
        tn_set_ints(&m->b, &made->attrs, "dilation", w.dilation, (size_t)x->shape.rank - 2);
    tn_set_int(&m->b, &made->attrs, "local_bound", 1); /* Winograd's tiles are not exact */
    tn_set_int(&m->b, &made->attrs, "groups", groups);
    tn_set_ints(
        &m->b, &made->attrs, "out_pad",
        TN_INTS(between(m, -2, 1), between(m, -2, 1), between(m, -2, 1), between(m, -2, 1)));
    return finish(m, x, made, tn_shape_count(&filter) / channels);
}

static tn_value *pool(maker *m, tn_value *x)
{
    window w = choose_window(m, x, false);
    if (between(m, 0, 7) == 0)
        stretch(m, x, &w, false);
    if (between(m, 0, 4) == 0)
        w = (window){{x->shape.dims[1], x->shape.dims[2]}, {1, 1}};
    bool averages = !is_float(x) && between(m, 0, 1), is_adaptive = between(m, 0, 5) == 0;
    tn_value *operands[6] = {x, zero_of(m, x->dtype, between(m, 0, 1)),
                             zero_of(m, x->dtype, between(m, 0, 1))};
    size_t count = averages ? 3 : 1;
    if (is_adaptive) {
        operands[count++] = shape_list(m, w.kernel, 2);
        operands[count++] = shape_list(m, w.stride, 2);
        operands[count++] = shape_list(m, w.pad, 4);
    }
    static const tn_tosa_id ids[2][2] = {{TN_TOSA_MAX_POOL2D, TN_TOSA_MAX_POOL2D_ADAPTIVE},
                                         {TN_TOSA_AVG_POOL2D, TN_TOSA_AVG_POOL2D_ADAPTIVE}};
    tn_node *made = node(m, ids[averages][is_adaptive], operands, count, x->dtype);
    set_window(m, made, x, &w);
    tn_set_ints(&m->b, &made->attrs, "kernel", w.kernel, 2);
    tn_set_int(&m->b, &made->attrs, "acc_type", TN_INT32);
    return settle(m, made);
}

static tn_value *resize(maker *m, tn_value *x)
{
    int64_t scale[4], offset[2], border[2];
    for (int i = 0; i < 2; i++) {
        int64_t n = scale[2 * i] = is_float(x) ? 1 << between(m, 0, 2) : between(m, 1, 8);
        int64_t d = scale[2 * i + 1] = between(m, 1, 4);
        offset[i] = between(m, -n, n);
        border[i] = between(m, -n, n - 1);
        border[i] -= ((x->shape.dims[1 + i] - 1) * n - offset[i] + border[i]) % d;
    }
    bool blends = between(m, 0, 1);
    tn_node *made = node(
        m, TN_TOSA_RESIZE,
        TN_VALUES(x, shape_list(m, scale, 4), shape_list(m, offset, 2), shape_list(m, border, 2)),
        blends ? total_type(x) : x->dtype);
    tn_set_int(&m->b, &made->attrs, "mode", blends ? TN_RESIZE_BILINEAR : TN_RESIZE_NEAREST);
    return blends ? finish(m, x, made, 1) : settle(m, made);
}

static tn_value *matrix_product(maker *m, tn_value *x)
{
    bool is_turned = between(m, 0, 2) == 0;
    int64_t batch = x->shape.dims[0], depth = x->shape.dims[2], columns = awkward_size(m);
    tn_shape shape = is_turned ? TN_SHAPE_OF(between(m, 0, 1) ? batch : 1, columns, depth)
                               : TN_SHAPE_OF(batch, depth, columns);
    if (tn_shape_count(&shape) > 3 * (int64_t)MOST_ELEMENTS)
        return NULL;
    tn_value *other = numbers(m, x->dtype, &shape, is_float(x) ? 3 : 128);
    return finish(m, x,
                  node(m, is_turned ? TN_TOSA_MATMUL_T : TN_TOSA_MATMUL,
                       TN_VALUES(x, other, zero_of(m, x->dtype, true),
                                 zero_of(m, x->dtype, between(m, 0, 1))),
                       total_type(x)),
                  depth);
}

/* The patterns that src/passes/tosa/raise*.c look for. */
static tn_value *add_or_mean(maker *m, tn_value *x)
{
    if (is_float(x))
        return float_epilogue(m, settle(m, on_axis(m, TN_TOSA_REDUCE_SUM, &x, 1, x->dtype)));
    if (between(m, 0, 2) == 0) {
        tn_value *sum = scale_down(m, x, TN_INT32, 0, false);
        for (int64_t axes = between(m, 1, 2); sum && axes > 0; axes--)
            sum = settle(m, on_axis(m, TN_TOSA_REDUCE_SUM, &sum, 1, TN_INT32));
        return scale_down(m, sum, x->dtype, 2, false);
    }
    int64_t bits = x->dtype == TN_INT8 ? 19 : 11;
    tn_value *a = scale_down(m, x, TN_INT32, -bits, false);
    tn_value *b = scale_down(m, partner(m, x, x->dtype), TN_INT32, -bits, false);
    tn_value *sum =
        apply(m, between(m, 0, 3) ? TN_TOSA_ADD : TN_TOSA_SUB, TN_VALUES(a, b), TN_INT32);
    return scale_down(m, sum, x->dtype, bits, false);
}

static tn_value *one_layer(maker *m, tn_value *x)
{
    static tn_value *(*const on_images[])(maker *, tn_value *) = {convolution, convolution,
                                                                  convolution, pool, resize};
    if (x->shape.rank < 3 || x->shape.rank > 5 || between(m, 0, 4) == 0)
        return add_or_mean(m, x);
    if (x->shape.rank == 4)
        return ONE_OF(m, on_images)(m, x);
    return (x->shape.rank == 3 ? matrix_product : convolution)(m, x);
}

tn_value *layer(maker *m, tn_value *x)
{
    if (x->dtype != TN_INT8 || between(m, 0, 3))
        return one_layer(m, x);
    tn_value *y = one_layer(m, apply(m, TN_TOSA_CAST, &x, 1, TN_FLOAT32));
    if (y && y->shape.rank == 4 && between(m, 0, 1)) {
        /* Bounded again, so that a second layer's sums stay under 2^24. */
        y = settle(m, clamp(m, y));
        y = y ? one_layer(m, y) : NULL;
    }
    return apply(m, TN_TOSA_CAST, &y, 1, between(m, 0, 1) ? TN_INT32 : TN_INT8);
}
