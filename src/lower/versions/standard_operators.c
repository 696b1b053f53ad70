/* Standard forms for what only the superset has: tenon.* operators, groups and empty tensors. */
#include <string.h>

#include "base/numbers.h"
#include "lower/versions/own_customs.h"
#include "lower/versions/standardising.h"
#include "tosa/tenon_arrays.h"

enum {
    MAX_CONCAT = 64 /* level 8K's MAX_TENSOR_LIST_SIZE */
};

static tn_value *with_float(tn_builder *b, tn_tosa_id id, tn_value *x, double y)
{
    tn_value *constant = tn_make_ranked_float(b, x->dtype, x->shape.rank, y);
    return id == TN_TOSA_MUL ? tn_make_mul(b, x, constant)
                             : tn_make_op(b, id, TN_VALUES(x, constant));
}

/* The nearest whole number to float `x`, ties to even, plus the zero point, saturated. */
static void round_into_output(tn_builder *b, const tn_node *node, tn_value *x)
{
    tn_value *output = node->outputs[0];
    int64_t zero_point = tn_attr_int(&node->attrs, "zero_point");
    if (zero_point)
        x = with_float(b, TN_TOSA_ADD, x, (double)zero_point);
    tn_define_as(b, output, tn_make_cast(b, x, output->dtype));
}

static void quantize(tn_builder *b, tn_standardising *s, const tn_node *node)
{
    tn_note_inexact(b, s, "quantising is written as MUL and CAST, which may differ by 1");
    round_into_output(
        b, node,
        with_float(b, TN_TOSA_MUL, node->inputs[0], 1 / tn_attr_float(&node->attrs, "scale")));
}

static void rescale_real(tn_builder *b, tn_standardising *s, const tn_node *node)
{
    tn_note_inexact(b, s, "scaling in float64 is written in float32, which may differ by 1");
    tn_value *x = tn_make_cast(b, node->inputs[0], TN_FLOAT32);
    tn_shape shape = tn_shape_of_ones(x->shape.rank);
    if (shape.rank)
        shape.dims[shape.rank - 1] = tn_shape_count(&node->inputs[1]->shape);
    tn_value *factors = tn_make_reshape(b, tn_make_cast(b, node->inputs[1], TN_FLOAT32), &shape);
    round_into_output(b, node, tn_make_mul(b, x, factors));
}

static tn_value *quotient(tn_builder *b, const tn_node *node)
{
    return tn_make_mul(b, node->inputs[0], tn_make_op(b, TN_TOSA_RECIPROCAL, &node->inputs[1], 1));
}

static void float_remainder(tn_builder *b, tn_standardising *s, const tn_node *node)
{
    tn_note_inexact(b, s,
                    "the remainder is written with RECIPROCAL, and may be off by the divisor "
                    "near its multiples");
    tn_value *q = quotient(b, node);
    tn_value *whole = tn_make_op(b, TN_TOSA_SELECT,
                                 TN_VALUES(with_float(b, TN_TOSA_GREATER, q, 0),
                                           tn_make_op(b, TN_TOSA_FLOOR, &q, 1),
                                           tn_make_op(b, TN_TOSA_CEIL, &q, 1)));
    tn_define_as(b, node->outputs[0],
                 tn_make_op(b, TN_TOSA_SUB,
                            TN_VALUES(node->inputs[0], tn_make_mul(b, whole, node->inputs[1]))));
}

/* A step of Newton's method wins back the roots of perfect squares. At 0 and near infinity the
 * step is not small, and is left out. */
static tn_value *square_root(tn_builder *b, tn_standardising *s, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    if (!tn_attr_int(&node->attrs, "approximate"))
        tn_note_inexact(b, s,
                        "the square root is written with RSQRT, and may differ in its last bit");
    tn_value *inverse = tn_make_op(b, TN_TOSA_RSQRT, &x, 1);
    tn_value *root = tn_make_op(b, TN_TOSA_RECIPROCAL, &inverse, 1);
    tn_value *step = tn_make_op(b, TN_TOSA_SUB, TN_VALUES(x, tn_make_mul(b, root, root)));
    step = tn_make_mul(b, step, with_float(b, TN_TOSA_MUL, inverse, 0.5));
    tn_value *size = tn_make_op(b, TN_TOSA_ABS, &step, 1);
    tn_value *is_small = tn_make_op(b, TN_TOSA_GREATER, TN_VALUES(root, size));
    tn_value *better = tn_make_op(b, TN_TOSA_ADD, TN_VALUES(root, step));
    return tn_make_op(b, TN_TOSA_SELECT, TN_VALUES(is_small, better, root));
}

/* e^x - 1 = tanh(x / 2) (e^x + 1), in which nothing cancels. */
static tn_value *exp_less_one(tn_builder *b, tn_value *x)
{
    tn_value *half = with_float(b, TN_TOSA_MUL, x, 0.5);
    tn_value *sum = with_float(b, TN_TOSA_ADD, tn_make_op(b, TN_TOSA_EXP, &x, 1), 1);
    return tn_make_mul(b, tn_make_op(b, TN_TOSA_TANH, &half, 1), sum);
}

/* Backends know GELU by its ERF, so the tail is given up for it. */
static tn_value *one_less_erf(tn_builder *b, tn_standardising *s, tn_value *x)
{
    tn_note_inexact(b, s, "GELU is written with ERF, which loses results smaller than 1e-6");
    tn_value *one = tn_make_ranked_float(b, x->dtype, x->shape.rank, 1);
    return tn_make_op(b, TN_TOSA_SUB, TN_VALUES(one, tn_make_op(b, TN_TOSA_ERF, &x, 1)));
}

static tn_value *zero_point(tn_builder *b, tn_standardising *s, tn_value *low, tn_value *high)
{
    tn_note_inexact(b, s, "the zero point is found in float32, and may differ by 1");
    tn_value *range = tn_make_op(b, TN_TOSA_SUB, TN_VALUES(high, low));
    range = with_float(b, TN_TOSA_MAXIMUM, range, 0x1p-126);
    tn_value *x = tn_make_mul(b, low, tn_make_op(b, TN_TOSA_RECIPROCAL, &range, 1));
    x = with_float(b, TN_TOSA_SUB, with_float(b, TN_TOSA_MUL, x, -255), 128);
    return tn_make_cast(b, tn_make_cast(b, x, TN_INT8), TN_FLOAT32);
}

/* TFLite reads no neighbour for an output that lies on an input. TOSA multiplies one by 0. */
static void note_idle_neighbours(tn_builder *b, tn_standardising *s, const tn_node *resize)
{
    tn_value *const *in = resize->inputs;
    if (!b->module->wraps || !tn_dtype_is_float(in[0]->dtype) ||
        tn_attr_int(&resize->attrs, "mode") != TN_RESIZE_BILINEAR)
        return;
    for (size_t axis = 0; axis < 2; axis++) {
        int64_t unit = tn_constant_int(in[1], 2 * axis),
                step = tn_constant_int(in[1], 2 * axis + 1);
        int64_t last = in[0]->shape.dims[axis + 1] - 1;
        for (int64_t i = 0; i < resize->outputs[0]->shape.dims[axis + 1]; i++) {
            int64_t position = i * step + tn_constant_int(in[2], axis);
            if (position >= 0 && position % unit == 0 && position / unit < last) {
                tn_note_inexact(b, s, "RESIZE spreads a NaN or an infinity to more neighbours");
                return;
            }
        }
    }
}

static void make_custom(tn_builder *b, tn_standardising *s, tn_node *node)
{
    /* Its operands are about to lose their signs, and for 1.0 the upper half of an int64. */
    bool takes_bytes = tn_is_tosa(node, TN_TOSA_BITCAST);
    for (size_t i = 0; i < node->input_count + node->output_count; i++) {
        tn_dtype dtype =
            (i < node->input_count ? node->inputs[i] : node->outputs[i - node->input_count])->dtype;
        if (takes_bytes && tn_signless(dtype) == TN_INT64 && s->options->spec == TN_SPEC_1_0)
            tn_build_fail(b, TN_UNSUPPORTED,
                          "TOSA 1.0 has no int64, and its bytes are needed; try --to tosa-1.1");
        if (tn_dtype_is_unsigned(dtype) &&
            (tn_is_tosa(node, TN_TOSA_TOP_K) ||
             tn_attr_int(&node->attrs, "combiner") >= TN_COMBINE_MAX))
            tn_build_fail(b, TN_UNSUPPORTED, "TOSA has no order of %s", tn_dtype_label(dtype));
    }
    tn_note_inexact(b, s,
                    "it is written as CUSTOM \"%s\" of domain \"tenon\", which only Tenon runs",
                    strchr(node->op->name, '.') + 1);
    tn_turn_into_custom(b, node);
    tn_build_append(b, node);
}

/* Overwrites `parts`. */
static tn_value *concatenate(tn_builder *b, tn_value **parts, size_t count, int axis)
{
    while (count > 1) {
        size_t joined = 0;
        for (size_t first = 0; first < count; first += MAX_CONCAT)
            parts[joined++] =
                tn_make_along(b, TN_TOSA_CONCAT, parts + first,
                              (size_t)tn_min((int64_t)(count - first), MAX_CONCAT), axis);
        count = joined;
    }
    return parts[0];
}

static void split_groups(tn_builder *b, tn_node *node, int64_t groups)
{
    tn_value *const *in = node->inputs;
    int axis = in[0]->shape.rank - 1;
    int64_t inputs = in[1]->shape.dims[axis], outputs = in[1]->shape.dims[0] / groups;
    tn_value **parts = tn_build_array(b, (size_t)groups, sizeof *parts);
    for (int64_t g = 0; g < groups && b->status == TN_OK; g++) {
        tn_value *x = tn_make_slice_axis(b, in[0], axis, g * inputs, inputs);
        tn_value *weight = tn_make_slice_axis(b, in[1], 0, g * outputs, outputs);
        tn_value *bias = tn_value_count(in[2]) == 1
                             ? in[2]
                             : tn_make_slice_axis(b, in[2], 0, g * outputs, outputs);
        tn_node *part = tn_start_op(b, node->op->id, TN_VALUES(x, weight, bias, in[3], in[4]),
                                    node->outputs[0]->dtype);
        tn_copy_attrs(b, &part->attrs, &node->attrs);
        parts[g] = tn_finish_op(b, part);
    }
    if (b->status == TN_OK)
        tn_define_as(b, node->outputs[0], concatenate(b, parts, (size_t)groups, axis));
}

static bool joins_int48_channels(const tn_value *x)
{
    return x->dtype == TN_INT48 && tn_is_tosa(x->producer, TN_TOSA_CONCAT) &&
           tn_attr_int(&x->producer->attrs, "axis") == x->shape.rank - 1;
}

/* CONCAT takes no int48, so the groups of an int16 convolution are rescaled before they are joined.
 * `x` holds the channels from `first` on. */
static tn_value *rescale_groups(tn_builder *b, const tn_node *rescale, tn_value *x, int64_t first)
{
    int axis = x->shape.rank - 1;
    if (joins_int48_channels(x)) {
        const tn_node *concat = x->producer;
        tn_value **parts = tn_build_array(b, concat->input_count, sizeof *parts);
        for (size_t i = 0; i < concat->input_count && b->status == TN_OK; i++) {
            parts[i] = rescale_groups(b, rescale, concat->inputs[i], first);
            first += concat->inputs[i]->shape.dims[axis];
        }
        return b->status == TN_OK ? concatenate(b, parts, concat->input_count, axis) : x;
    }
    tn_value *const *in = rescale->inputs, *factors[] = {in[1], in[2]};
    for (int i = 0; i < 2 && tn_attr_int(&rescale->attrs, "per_channel"); i++)
        factors[i] = tn_make_slice_axis(b, factors[i], 0, first, x->shape.dims[axis]);
    tn_node *part =
        tn_start_op(b, TN_TOSA_RESCALE, TN_VALUES(x, factors[0], factors[1], in[3], in[4]),
                    rescale->outputs[0]->dtype);
    tn_copy_attrs(b, &part->attrs, &rescale->attrs);
    return tn_finish_op(b, part);
}

static bool is_empty(const tn_value *value)
{
    return value->dtype != TN_SHAPE && tn_value_count(value) == 0;
}

/* Once nothing reads an empty tensor, the node that made it is dead. */
static void drop_empty_inputs(tn_builder *b, tn_node *node)
{
    tn_value *output = node->outputs[0];
    size_t kept = 0;
    for (size_t i = 0; tn_is_tosa(node, TN_TOSA_CONCAT) && i < node->input_count; i++)
        if (!is_empty(node->inputs[i]))
            node->inputs[kept++] = node->inputs[i];
    node->input_count = kept ? kept : node->input_count;
    if (!tn_is_tosa(node, TN_TOSA_PAD) || !is_empty(node->inputs[0]) || is_empty(output)) {
        tn_build_append(b, node);
        return;
    }
    tn_value *one = tn_make_reshape(b, node->inputs[2],
                                    &tn_make_ranked_int(b, TN_INT8, output->shape.rank, 0)->shape);
    tn_value *multiples = tn_make_shape(b, output->shape.dims, (size_t)output->shape.rank);
    tn_define_as(b, output, tn_make_op(b, TN_TOSA_TILE, TN_VALUES(one, multiples)));
}

void tn_standardise_operator(tn_builder *b, tn_node *node, void *context)
{
    tn_standardising *s = context;
    tn_value *const *in = node->inputs;
    int64_t groups = tn_attr_int(&node->attrs, "groups");
    tn_attr_remove(&node->attrs, "groups");
    switch (node->op->id) {
    case TN_TOSA_QUANTIZE: quantize(b, s, node); break;
    case TN_TOSA_RESCALE_REAL: rescale_real(b, s, node); break;
    case TN_TOSA_REMAINDER: float_remainder(b, s, node); break;
    case TN_TOSA_DIVIDE:
        if (!tn_attr_int(&node->attrs, "approximate"))
            tn_note_inexact(b, s, "division is written as RECIPROCAL and MUL, which round twice");
        tn_define_as(b, node->outputs[0], quotient(b, node));
        break;
    case TN_TOSA_SQRT: tn_define_as(b, node->outputs[0], square_root(b, s, node)); break;
    case TN_TOSA_EXPM1: tn_define_as(b, node->outputs[0], exp_less_one(b, in[0])); break;
    case TN_TOSA_ERFC: tn_define_as(b, node->outputs[0], one_less_erf(b, s, in[0])); break;
    case TN_TOSA_ZERO_POINT:
        tn_define_as(b, node->outputs[0], zero_point(b, s, in[0], in[1]));
        break;
    case TN_TOSA_RESIZE:
        note_idle_neighbours(b, s, node);
        tn_build_append(b, node);
        break;
    case TN_TOSA_CONCAT:
    case TN_TOSA_PAD: drop_empty_inputs(b, node); break;
    default:
        if (!tn_tosa_is_standard(node->op->id))
            make_custom(b, s, node);
        else if (groups > 1)
            split_groups(b, node, groups);
        else if (tn_is_tosa(node, TN_TOSA_RESCALE) && joins_int48_channels(node->inputs[0]))
            tn_define_as(b, node->outputs[0], rescale_groups(b, node, node->inputs[0], 0));
        else
            tn_build_append(b, node);
    }
}
