#include "graph_maker.h"

#include <math.h>

#include "base/floats.h"
#include "base/numbers.h"
#include "tosa/check.h"
#include "tosa/tenon_arrays.h"

static const tn_dtype dtypes[] = {TN_INT8,    TN_INT8,    TN_INT16,  TN_INT32, TN_INT32,
                                  TN_UINT8,   TN_INT48,   TN_UINT32, TN_INT64, TN_BOOL,
                                  TN_FLOAT32, TN_FLOAT32, TN_UINT16};

int64_t between(maker *m, int64_t low, int64_t high)
{
    return random_between(m->random, low, high);
}

void random_contents(test_random *random, const tn_value *value, void *data)
{
    static const float odd_floats[] = {NAN, INFINITY, -INFINITY, 0.5F, -2.5F, 3e9F, -1e19F};
    bool tame = random_between(random, 0, 1);
    int64_t low = tn_dtype_min(value->dtype), high = tn_dtype_max(value->dtype);
    for (size_t i = 0; i < tn_value_count(value); i++) {
        int64_t style = tame ? 7 : random_between(random, 0, 15);
        if (tn_dtype_is_float(value->dtype))
            tn_store_float(value->dtype, data, i,
                           style < 7 ? odd_floats[style]
                                     : (float)random_between(random, -999, 999) / 4);
        else if (style < 2)
            tn_store_int(value->dtype, data, i, style ? low : high);
        else
            tn_store_int(value->dtype, data, i,
                         style < 6 ? random_between(random, low, high)
                                   : random_between(random, tame ? high > 1 : tn_max(low, -40),
                                                    tn_min(high, tame ? 7 : 70)));
    }
}

tn_value *constant(maker *m, tn_dtype dtype, const tn_shape *shape)
{
    void *data;
    tn_value *value = tn_build_blank_constant(&m->b, dtype, shape, &data);
    random_contents(m->random, value, data);
    return value;
}

tn_value *scalar(maker *m, tn_dtype dtype, int64_t number)
{
    return tn_build_int_list(&m->b, dtype, &number, 1);
}

tn_value *zero_point(maker *m, tn_dtype dtype)
{
    return scalar(m, dtype, dtype == TN_INT8 ? between(m, -128, 127) : 0);
}

tn_value *input(maker *m, tn_dtype dtype, const tn_shape *shape)
{
    if (m->input_count == MOST_VALUES)
        return constant(m, dtype, shape);
    return m->inputs[m->input_count++] = tn_build_value(&m->b, dtype, shape);
}

/* An operand that broadcasts to `x`: an earlier value, a new input or a constant. */
tn_value *partner(maker *m, const tn_value *x, tn_dtype dtype)
{
    tn_value *earlier = m->values[between(m, 0, (int64_t)m->value_count - 1)];
    if (earlier->dtype == dtype && tn_shape_equal(&earlier->shape, &x->shape))
        return earlier;
    tn_shape shape = x->shape;
    int64_t style = between(m, 0, 2);
    for (int axis = 0; axis < shape.rank; axis++)
        if (style == 0 || (style == 1 && between(m, 0, 1)))
            shape.dims[axis] = 1;
    return between(m, 0, 1) ? input(m, dtype, &shape) : constant(m, dtype, &shape);
}

tn_node *node(maker *m, tn_tosa_id id, tn_value *const *inputs, size_t count, tn_dtype dtype)
{
    tn_node *made =
        tn_build_op(&m->b, tn_tosa_op(id), inputs, count, dtype, &(tn_shape){0})->producer;
    int64_t nan_mode = between(m, TN_NAN_PROPAGATE, TN_NAN_IGNORE);
    if (id != TN_TOSA_REDUCE_SUM)
        tn_set_int(&m->b, &made->attrs, "nan_mode", nan_mode);
    return made;
}

/* The node's output, or NULL after taking back a node that is not valid, empty or too large. */
tn_value *settle(maker *m, tn_node *made)
{
    tn_tosa_infer(&m->b, made);
    size_t count = tn_value_count(made->outputs[0]);
    if (m->b.status == TN_OK && count > 0 && count <= MOST_ELEMENTS)
        return made->outputs[0];
    m->b.status = TN_OK;
    m->b.graph->node_count--;
    return NULL;
}

tn_node *binary(maker *m, tn_value *x)
{
    static const tn_tosa_id ids[] = {TN_TOSA_ADD,
                                     TN_TOSA_SUB,
                                     TN_TOSA_MAXIMUM,
                                     TN_TOSA_MINIMUM,
                                     TN_TOSA_INTDIV,
                                     TN_TOSA_DIVIDE,
                                     TN_TOSA_EQUAL,
                                     TN_TOSA_GREATER,
                                     TN_TOSA_GREATER_EQUAL,
                                     TN_TOSA_BITWISE_AND,
                                     TN_TOSA_BITWISE_OR,
                                     TN_TOSA_BITWISE_XOR,
                                     TN_TOSA_LOGICAL_AND,
                                     TN_TOSA_LOGICAL_XOR,
                                     TN_TOSA_LOGICAL_LEFT_SHIFT,
                                     TN_TOSA_LOGICAL_RIGHT_SHIFT,
                                     TN_TOSA_ARITHMETIC_RIGHT_SHIFT,
                                     TN_TOSA_REMAINDER};
    tn_value *other = partner(m, x, x->dtype);
    bool swapped = between(m, 0, 1);
    tn_node *made =
        node(m, ONE_OF(m, ids), TN_VALUES(swapped ? other : x, swapped ? x : other), TN_DTYPE_NONE);
    tn_set_int(&m->b, &made->attrs, "round", between(m, 0, 1));
    return made;
}

tn_node *unary(maker *m, tn_value *x)
{
    static const tn_tosa_id ids[] = {TN_TOSA_ABS,     TN_TOSA_BITWISE_NOT, TN_TOSA_CLZ,
                                     TN_TOSA_CEIL,    TN_TOSA_FLOOR,       TN_TOSA_LOGICAL_NOT,
                                     TN_TOSA_IDENTITY};
    return node(m, ONE_OF(m, ids), &x, 1, TN_DTYPE_NONE);
}

tn_node *clamp(maker *m, tn_value *x)
{
    tn_node *made = node(m, TN_TOSA_CLAMP, &x, 1, TN_DTYPE_NONE);
    for (int side = 0; side < 2; side++) {
        int64_t bound = side ? between(m, 0, 127) : between(m, -100, 0);
        if (tn_dtype_is_float(x->dtype))
            tn_set_float(&m->b, &made->attrs, side ? "max_val" : "min_val", (double)bound);
        else
            tn_set_int(&m->b, &made->attrs, side ? "max_val" : "min_val", bound);
    }
    return made;
}

tn_node *rescale_node(maker *m, tn_value *x, tn_dtype to, const int64_t *multipliers,
                      const int64_t *shifts, bool scale32, bool per_channel)
{
    size_t count = per_channel ? (size_t)x->shape.dims[x->shape.rank - 1] : 1;
    tn_node *made = node(
        m, TN_TOSA_RESCALE,
        TN_VALUES(x, tn_build_int_list(&m->b, scale32 ? TN_INT32 : TN_INT16, multipliers, count),
                  tn_build_int_list(&m->b, TN_INT8, shifts, count), zero_point(m, x->dtype),
                  zero_point(m, to)),
        to);
    tn_set_int(&m->b, &made->attrs, "scale32", scale32);
    tn_set_int(&m->b, &made->attrs, "per_channel", per_channel);
    return made;
}

tn_node *rescale(maker *m, tn_value *x, tn_dtype to)
{
    bool per_channel = between(m, 0, 1), scale32 = x->dtype != TN_INT48 && between(m, 0, 5);
    int64_t count = per_channel ? x->shape.dims[x->shape.rank - 1] : 1;
    int64_t multipliers[MOST_ELEMENTS], shifts[MOST_ELEMENTS], least = between(m, 0, 3) ? 32 : 20;
    for (int64_t i = 0; i < count; i++) {
        multipliers[i] = between(m, 0, scale32 ? INT32_MAX : INT16_MAX);
        shifts[i] = between(m, least, 40) - (scale32 ? 0 : 16);
    }
    tn_node *made = rescale_node(m, x, to, multipliers, shifts, scale32, per_channel);
    tn_set_int(&m->b, &made->attrs, "rounding_mode",
               scale32 && between(m, 0, 1) ? TN_DOUBLE_ROUND : TN_SINGLE_ROUND);
    tn_set_int(&m->b, &made->attrs, "input_unsigned", x->dtype == TN_INT8 && !between(m, 0, 4));
    tn_set_int(&m->b, &made->attrs, "output_unsigned", x->dtype != TN_INT32 && !between(m, 0, 4));
    return made;
}

static tn_node *with_parameters(maker *m, tn_value *x)
{
    tn_dtype dtype = x->dtype, other = ONE_OF(m, dtypes);
    switch (between(m, 0, 8)) {
    case 0:
        return node(m, TN_TOSA_MUL,
                    TN_VALUES(x, partner(m, x, dtype),
                              scalar(m, TN_INT8,
                                     dtype == TN_INT32 ? between(m, 0, 63) * between(m, 0, 1) : 0)),
                    dtype == TN_INT8 || dtype == TN_INT16 ? TN_INT32 : dtype);
    case 1:
        return node(m, TN_TOSA_NEGATE, TN_VALUES(x, zero_point(m, dtype), zero_point(m, dtype)),
                    dtype);
    case 2:
        return node(m, TN_TOSA_SELECT, TN_VALUES(partner(m, x, TN_BOOL), x, partner(m, x, dtype)),
                    dtype);
    case 3:
        return node(m, TN_TOSA_TABLE,
                    TN_VALUES(x, constant(m, dtype == TN_INT16 ? dtype : other,
                                          &TN_SHAPE_OF(dtype == TN_INT16 ? 513 : 256))),
                    TN_DTYPE_NONE);
    case 4: return clamp(m, x);
    case 5: return rescale(m, x, other);
    case 6: {
        /* No lowering quantises to more than 32 bits. */
        tn_node *made =
            node(m, TN_TOSA_QUANTIZE, &x, 1, tn_dtype_bits(other) > 32 ? TN_INT32 : other);
        tn_set_float(&m->b, &made->attrs, "scale", 0.5);
        tn_set_int(&m->b, &made->attrs, "zero_point", between(m, 0, 127));
        return made;
    }
    default: return node(m, TN_TOSA_CAST, &x, 1, other);
    }
}

tn_node *on_axis(maker *m, tn_tosa_id id, tn_value *const *inputs, size_t count, tn_dtype dtype)
{
    tn_node *made = node(m, id, inputs, count, dtype);
    tn_set_int(&m->b, &made->attrs, "axis", between(m, 0, inputs[0]->shape.rank - 1));
    return made;
}

tn_value *shape_list(maker *m, const int64_t *items, int count)
{
    return tn_build_int_list(&m->b, TN_SHAPE, items, (size_t)count);
}

static tn_node *transpose(maker *m, tn_value *x)
{
    int64_t perms[TN_MAX_RANK] = {0};
    for (int axis = 1; axis < x->shape.rank; axis++) {
        int64_t other = between(m, 0, axis);
        perms[axis] = perms[other];
        perms[other] = axis;
    }
    tn_node *made = node(m, TN_TOSA_TRANSPOSE, &x, 1, x->dtype);
    tn_set_ints(&m->b, &made->attrs, "perms", perms, (size_t)x->shape.rank);
    return made;
}

static tn_node *reshape(maker *m, tn_value *x)
{
    tn_shape shape = {(int)between(m, 1, 4), {1, 1, 1, 1}};
    for (int axis = 0; axis < x->shape.rank; axis++)
        shape.dims[between(m, 0, shape.rank - 1)] *= x->shape.dims[axis];
    return node(m, TN_TOSA_RESHAPE, TN_VALUES(x, shape_list(m, shape.dims, shape.rank)), x->dtype);
}

static tn_node *move(maker *m, tn_value *x)
{
    int rank = x->shape.rank;
    int64_t starts[TN_MAX_RANK], sizes[TN_MAX_RANK], pads[2 * TN_MAX_RANK], repeats[TN_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        bool whole = between(m, 0, 1);
        starts[axis] = whole ? 0 : between(m, 0, x->shape.dims[axis] / 2) * between(m, 0, 1);
        sizes[axis] =
            whole ? x->shape.dims[axis] : between(m, 1, x->shape.dims[axis] - starts[axis]);
        pads[2 * axis] = whole ? 0 : between(m, 0, 2);
        pads[2 * axis + 1] = whole ? 0 : between(m, 0, 2);
        repeats[axis] = whole ? 1 : between(m, 1, 3);
    }
    switch (between(m, 0, 7)) {
    case 0:
        return node(m, TN_TOSA_SLICE,
                    TN_VALUES(x, shape_list(m, starts, rank), shape_list(m, sizes, rank)),
                    x->dtype);
    case 1:
        return node(
            m, TN_TOSA_PAD,
            TN_VALUES(x, shape_list(m, pads, 2 * rank), constant(m, x->dtype, &TN_SHAPE_OF(1))),
            x->dtype);
    case 2: return node(m, TN_TOSA_TILE, TN_VALUES(x, shape_list(m, repeats, rank)), x->dtype);
    case 3: return on_axis(m, TN_TOSA_REVERSE, &x, 1, x->dtype);
    case 4: return on_axis(m, TN_TOSA_CONCAT, TN_VALUES(x, partner(m, x, x->dtype), x), x->dtype);
    case 5:
        return node(m, TN_TOSA_GATHER,
                    TN_VALUES(x, input(m, TN_INT32, &TN_SHAPE_OF(x->shape.dims[0], 2))), x->dtype);
    case 6: return reshape(m, x);
    default: return transpose(m, x);
    }
}

static tn_node *reduce(maker *m, tn_value *x)
{
    static const tn_tosa_id ids[] = {TN_TOSA_REDUCE_MAX,    TN_TOSA_REDUCE_MIN, TN_TOSA_REDUCE_ANY,
                                     TN_TOSA_REDUCE_ALL,    TN_TOSA_ARGMAX,     TN_TOSA_REDUCE_SUM,
                                     TN_TOSA_REDUCE_PRODUCT};
    tn_tosa_id id = ids[between(m, 0, tn_dtype_is_float(x->dtype) ? 4 : 6)];
    if (id == TN_TOSA_ARGMAX && x->shape.rank == 1)
        id = TN_TOSA_REDUCE_MAX;
    tn_dtype position = between(m, 0, 3) ? TN_INT32 : TN_INT64;
    return on_axis(m, id, &x, 1, id == TN_TOSA_ARGMAX ? position : x->dtype);
}

/* Indices from `least` to under `limit`, for each of `batch` if that is not 0. */
static tn_value *indices(maker *m, tn_dtype dtype, int64_t batch, int64_t least, int64_t limit)
{
    int64_t count = between(m, 1, tn_min(limit, 3));
    void *data;
    tn_value *value = tn_build_blank_constant(
        &m->b, dtype, batch ? &TN_SHAPE_OF(batch, count) : &TN_SHAPE_OF(count), &data);
    for (size_t i = 0; i < tn_value_count(value); i++)
        tn_store_int(dtype, data, i, between(m, least, limit - 1));
    return value;
}

static tn_node *by_index(maker *m, tn_value *x)
{
    const int64_t *dims = x->shape.dims;
    if (x->shape.rank == 3) {
        tn_value *rows = indices(m, between(m, 0, 1) ? TN_INT32 : TN_INT64, dims[0], 0, dims[1]);
        if (between(m, 0, 1))
            return node(m, TN_TOSA_GATHER, TN_VALUES(x, rows), x->dtype);
        tn_value *updates = input(m, x->dtype, &TN_SHAPE_OF(dims[0], rows->shape.dims[1], dims[2]));
        return node(m, TN_TOSA_SCATTER, TN_VALUES(x, rows, updates), x->dtype);
    }
    if (x->shape.rank != 2)
        return reshape(m, x);
    tn_value *rows = indices(m, TN_INT32, 0, -1, dims[0]);
    tn_value *updates = constant(m, x->dtype, &TN_SHAPE_OF(rows->shape.dims[0], dims[1]));
    tn_node *made = between(m, 0, 1)
                        ? node(m, TN_TOSA_TOP_K, &x, 1, TN_INT32)
                        : node(m, TN_TOSA_SCATTER_REDUCE, TN_VALUES(x, rows, updates), x->dtype);
    tn_set_int(&m->b, &made->attrs, "k", between(m, 1, dims[1]));
    int64_t combiner = between(m, TN_COMBINE_REPLACE, TN_COMBINE_MIN);
    /* Firmware sums narrow floats in float32, and so rounds them less often. */
    bool is_narrow = tn_dtype_is_float(x->dtype) && x->dtype != TN_FLOAT32;
    tn_set_int(&m->b, &made->attrs, "combiner",
               is_narrow && combiner < TN_COMBINE_MAX ? TN_COMBINE_REPLACE : combiner);
    return made;
}

/* Sets strides and padding under which the window tiles the image exactly, as TOSA asks. */
static void set_window(maker *m, tn_node *made, const tn_value *x, const int64_t *kernel,
                       bool dilates)
{
    int64_t stride[2], dilation[2], pad[4];
    for (int i = 0; i < 2; i++) {
        dilation[i] = dilates ? between(m, 1, 2) : 1;
        pad[2 * i] = between(m, 0, kernel[i] - 1);
        pad[2 * i + 1] = between(m, 0, kernel[i] - 1) * between(m, 0, 1);
        int64_t travel =
            x->shape.dims[1 + i] + pad[2 * i] + pad[2 * i + 1] - 1 - (kernel[i] - 1) * dilation[i];
        stride[i] = travel % 2 == 0 ? between(m, 1, 2) : 1;
    }
    tn_set_ints(&m->b, &made->attrs, "stride", stride, 2);
    tn_set_ints(&m->b, &made->attrs, "pad", pad, 4);
    tn_set_ints(&m->b, &made->attrs, dilates ? "dilation" : "kernel", dilates ? dilation : kernel,
                2);
    tn_set_int(&m->b, &made->attrs, "acc_type", TN_INT32);
}

tn_dtype sum_type(const tn_value *x)
{
    return x->dtype == TN_INT16 ? TN_INT48 : TN_INT32;
}

static tn_node *convolve(maker *m, tn_value *x)
{
    int64_t kernel[] = {between(m, 1, 3), between(m, 1, 3)}, depth = x->shape.dims[3];
    bool depthwise = between(m, 0, 1);
    int64_t channels = depthwise          ? depth * between(m, 1, 2)
                       : between(m, 0, 1) ? 16
                                          : between(m, 1, 20);
    tn_value *zero = zero_point(m, x->dtype), *padded = NULL;
    if (between(m, 0, 1))
        padded = settle(m, node(m, TN_TOSA_PAD,
                                TN_VALUES(x, shape_list(m, (int64_t[]){0, 0, 1, 2, 2, 0, 0, 0}, 8),
                                          between(m, 0, 3) ? zero : zero_point(m, x->dtype)),
                                x->dtype));
    x = padded ? padded : x;
    tn_shape filter = depthwise ? TN_SHAPE_OF(kernel[0], kernel[1], depth, channels / depth)
                                : TN_SHAPE_OF(channels, kernel[0], kernel[1], depth);
    tn_node *made =
        node(m, depthwise ? TN_TOSA_DEPTHWISE_CONV2D : TN_TOSA_CONV2D,
             TN_VALUES(x, (between(m, 0, 7) ? constant : input)(m, TN_INT8, &filter),
                       constant(m, sum_type(x), &TN_SHAPE_OF(between(m, 0, 3) ? channels : 1)),
                       zero, zero_point(m, TN_INT8)),
             sum_type(x));
    set_window(m, made, x, kernel, true);
    tn_set_int(&m->b, &made->attrs, "acc_type", sum_type(x));
    if (!between(m, 0, 4))
        return made;
    tn_value *sums = settle(m, made);
    return sums ? rescale(m, sums, TN_INT8) : unary(m, x);
}

static tn_node *on_image(maker *m, tn_value *x)
{
    int64_t kernel[] = {between(m, 1, 3), between(m, 1, 3)}, style = between(m, 0, 5);
    if (style > 2)
        return convolve(m, x);
    if (style == 2) {
        bool blends = between(m, 0, 1);
        tn_node *made = node(m, TN_TOSA_RESIZE,
                             TN_VALUES(x, shape_list(m, (int64_t[]){4, 2, kernel[0], 1}, 4),
                                       shape_list(m, (int64_t[]){-1, 0}, 2),
                                       shape_list(m, (int64_t[]){1, kernel[0] - 1}, 2)),
                             blends ? sum_type(x) : x->dtype);
        tn_set_int(&m->b, &made->attrs, "mode", blends ? TN_RESIZE_BILINEAR : TN_RESIZE_NEAREST);
        return made;
    }
    tn_node *made =
        style ? node(m, TN_TOSA_MAX_POOL2D, &x, 1, x->dtype)
              : node(m, TN_TOSA_AVG_POOL2D,
                     TN_VALUES(x, zero_point(m, x->dtype), zero_point(m, x->dtype)), x->dtype);
    set_window(m, made, x, kernel, false);
    return made;
}

static tn_node *multiply_matrices(maker *m, tn_value *x)
{
    tn_shape shape = TN_SHAPE_OF(x->shape.dims[0], x->shape.dims[2], between(m, 1, 20));
    tn_value *other = NULL;
    if (between(m, 0, 1)) {
        tn_node *turned = transpose(
            m, input(m, x->dtype, &TN_SHAPE_OF(shape.dims[2], shape.dims[0], shape.dims[1])));
        tn_set_ints(&m->b, &turned->attrs, "perms", TN_INTS(1, 2, 0));
        other = settle(m, turned);
    }
    return node(m, TN_TOSA_MATMUL,
                TN_VALUES(x, other ? other : input(m, x->dtype, &shape), zero_point(m, x->dtype),
                          zero_point(m, x->dtype)),
                sum_type(x));
}

tn_value *grow(maker *m, tn_value *x)
{
    static tn_node *(*const kinds[])(maker *, tn_value *) = {
        binary, binary, unary, with_parameters, with_parameters, move, move, reduce, by_index};
    if ((x->dtype == TN_INT8 || x->dtype == TN_INT16) && x->shape.rank >= 3 && between(m, 0, 2))
        return settle(m, x->shape.rank == 4 ? on_image(m, x) : multiply_matrices(m, x));
    return settle(m, ONE_OF(m, kinds)(m, x));
}

tn_module *random_graph(test_random *random, bool wraps)
{
    tn_error err;
    maker m = {.random = random};
    tn_builder_init(&m.b, tn_module_create(), &err);
    tn_build_graph(&m.b, "main");
    m.b.module->wraps = wraps;
    bool image = between(&m, 0, 3) == 0;
    tn_shape shape = {image ? 4 : (int)between(&m, 1, 4)};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = between(&m, 1, shape.rank > 2 ? 5 : shape.rank == 2 ? 40 : 700);
    if (image && between(&m, 0, 1))
        shape.dims[3] = 16;
    tn_dtype pixel = between(&m, 0, 4) ? TN_INT8 : TN_INT16;
    m.values[m.value_count++] = input(&m, image ? pixel : ONE_OF(&m, dtypes), &shape);
    for (int64_t tries = between(&m, 1, 24); tries > 0; tries--) {
        int64_t last = (int64_t)m.value_count - 1;
        tn_value *made = grow(&m, m.values[between(&m, 0, 4) ? last : between(&m, 0, last)]);
        if (made)
            m.values[m.value_count++] = made;
    }
    tn_build_inputs(&m.b, m.inputs, m.input_count);
    tn_build_outputs(&m.b, TN_VALUES(m.values[m.value_count - 1],
                                     m.values[between(&m, 0, (int64_t)m.value_count - 1)]));
    assert_ok(m.b.status, &err);
    assert_ok(tn_tosa_check(m.b.module, NULL, NULL, &err), &err);
    return m.b.module;
}
