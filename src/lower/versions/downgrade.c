/* Two walks. The first stays in today's form, and avoids what the version lacks. The second moves
 * constant inputs to attributes, and judges each node by the version's rules. */
#include "lower/versions/downgrade.h"

#include "base/floats.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "ir/rewrite.h"
#include "lower/versions/standardising.h"
#include "tosa/versions/rules.h"

#define REFUSE(b, version, format, ...)                                                            \
    tn_build_fail(b, TN_UNSUPPORTED, "TOSA %s " format, tn_tosa_version_name(version), __VA_ARGS__)

/* Before 0.40, out_pad could only crop. Input that adds nothing makes room, and the rest is
 * cropped. */
static void pad_input_instead(tn_builder *b, tn_node *node)
{
    const int64_t *stride = tn_attr_ints(&node->attrs, "stride").items;
    const int64_t *pads = tn_attr_ints(&node->attrs, "out_pad").items;
    int64_t added[8] = {0}, left[4], total = 0;
    for (int i = 0; i < 4; i++) {
        total += added[i + 2] = tn_divide_up(tn_max(pads[i], 0), stride[i / 2]);
        left[i] = pads[i] - added[i + 2] * stride[i / 2];
    }
    if (total)
        node->inputs[0] =
            tn_make_op(b, TN_TOSA_PAD,
                       TN_VALUES(node->inputs[0], tn_make_shape(b, added, 8), node->inputs[3]));
    tn_set_ints(b, &node->attrs, "out_pad", left, 4);
}

static void prepare_convolution(tn_builder *b, tn_node *node, tn_tosa_version version)
{
    tn_value *output = node->outputs[0];
    int64_t channels = output->shape.dims[output->shape.rank - 1];
    if (version < TN_V0_80_0 && node->inputs[2]->shape.dims[0] != channels)
        node->inputs[2] =
            tn_make_op(b, TN_TOSA_TILE, TN_VALUES(node->inputs[2], tn_make_shape(b, &channels, 1)));
    if (version <= TN_V0_30 && tn_is_tosa(node, TN_TOSA_TRANSPOSE_CONV2D))
        pad_input_instead(b, node);
    /* The output was the accumulator. */
    tn_dtype sum = (tn_dtype)tn_attr_int(&node->attrs, "acc_type");
    node->inputs[2] = tn_make_cast(b, node->inputs[2], sum);
    tn_define_as(b, output,
                 tn_make_cast(b, tn_redirect_node(b, node, sum, &output->shape), output->dtype));
}

static tn_value *around_axis(tn_builder *b, tn_value *x, int axis)
{
    const tn_shape *shape = &x->shape;
    return tn_make_reshape(b, x,
                           &TN_SHAPE_OF(tn_shape_span(shape, 0, axis), shape->dims[axis],
                                        tn_shape_span(shape, axis + 1, shape->rank)));
}

static tn_value *slice_by_axes(tn_builder *b, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    for (int axis = 0; axis < node->outputs[0]->shape.rank && b->status == TN_OK; axis++) {
        tn_shape shape = x->shape;
        shape.dims[axis] = node->outputs[0]->shape.dims[axis];
        if (shape.dims[axis] == x->shape.dims[axis])
            continue;
        x = tn_make_slice_axis(b, around_axis(b, x, axis), 1,
                               tn_constant_int(node->inputs[1], (size_t)axis), shape.dims[axis]);
        x = tn_make_reshape(b, x, &shape);
    }
    return x;
}

/* Some operators took four dimensions at most. They need only their axis kept apart. */
static void lower_rank(tn_builder *b, tn_node *node)
{
    tn_value *x = node->inputs[0], *output = node->outputs[0];
    if (tn_is_tosa(node, TN_TOSA_SLICE)) {
        tn_define_as(b, output, slice_by_axes(b, node));
        return;
    }
    int last = x->shape.rank - 1;
    if (tn_is_tosa(node, TN_TOSA_RESCALE)) {
        x = tn_make_reshape(b, x,
                            &TN_SHAPE_OF(tn_shape_span(&x->shape, 0, last), x->shape.dims[last]));
    } else {
        x = around_axis(b, x, (int)tn_attr_int(&node->attrs, "axis"));
        tn_set_int(b, &node->attrs, "axis", 1);
    }
    node->inputs[0] = x;
    tn_redirect_node(b, node, output->dtype, &x->shape);
    tn_tosa_infer(b, node);
    tn_define_as(b, output, tn_make_reshape(b, node->outputs[0], &output->shape));
}

static void make_conditions_scalar(tn_builder *b, tn_node *node)
{
    tn_graph *graph = b->graph, *condition = tn_attr_graph(&node->attrs, "cond_graph");
    if (tn_is_tosa(node, TN_TOSA_COND_IF))
        node->inputs[0] = tn_make_reshape(b, node->inputs[0], &(tn_shape){0});
    if (condition) {
        b->graph = condition;
        condition->outputs[0] = tn_make_reshape(b, condition->outputs[0], &(tn_shape){0});
        b->graph = graph;
    }
}

static bool has_sign_flag_alone(const tn_node *node)
{
    return (tn_attr_int(&node->attrs, "input_unsigned") &&
            !tn_dtype_is_unsigned(node->inputs[0]->dtype)) ||
           (tn_attr_int(&node->attrs, "output_unsigned") &&
            !tn_dtype_is_unsigned(node->outputs[0]->dtype));
}

static void avoid_sign_flags(tn_builder *b, tn_node *node, void *context)
{
    (void)context;
    if (tn_is_tosa(node, TN_TOSA_RESCALE) && has_sign_flag_alone(node))
        tn_rescale_through_int32(b, node);
    else
        tn_build_append(b, node);
}

static void refuse_newer_types(tn_builder *b, tn_value *const *values, size_t count,
                               tn_tosa_version version)
{
    for (size_t i = 0; i < count; i++) {
        tn_dtype dtype = values[i]->dtype;
        if (tn_dtype_is_float(dtype) && tn_dtype_bits(dtype) < (version < TN_V0_50 ? 32 : 16))
            REFUSE(b, version, "has no type %s", tn_dtype_label(dtype));
    }
}

static void prepare(tn_builder *b, tn_node *node, void *context)
{
    tn_tosa_version version = ((const tn_tosa_past *)context)->version;
    refuse_newer_types(b, node->inputs, node->input_count, version);
    refuse_newer_types(b, node->outputs, node->output_count, version);
    size_t parameters = (size_t)tn_tosa_info_of(node->op->id)->parameter_count;
    for (size_t i = node->input_count - parameters; i < node->input_count; i++)
        if (!tn_value_is_constant(node->inputs[i]))
            REFUSE(b, version, "needs input %zu to be a constant", i);
    if (tn_attr_int(&node->attrs, "nan_mode") == TN_NAN_IGNORE &&
        tn_dtype_is_float(node->inputs[0]->dtype))
        REFUSE(b, version, "has no nan_mode %s", "IGNORE");
    if (tn_attr_int(&node->attrs, "rounding_mode") == TN_INEXACT_ROUND)
        REFUSE(b, version, "has no rounding_mode %s", "INEXACT_ROUND");
    if (tn_is_tosa(node, TN_TOSA_CUSTOM) && version < TN_V0_60)
        REFUSE(b, version, "cannot name the operator \"%s\"",
               tn_attr_string(&node->attrs, "operator_name"));
    if (b->status != TN_OK)
        return;

    int least, most;
    make_conditions_scalar(b, node);
    if (tn_attr_find(&node->attrs, "local_bound") && tn_attr_find(&node->attrs, "acc_type"))
        prepare_convolution(b, node, version);
    else if (!tn_old_ranks_allow(node, version, &least, &most) && most == 4)
        lower_rank(b, node);
    else
        tn_build_append(b, node);
}

/* Where each operator kept its parameters, in the order of today's inputs. */
static const struct parameter_names {
    tn_tosa_id id;
    const char *lists[3], *scalars[2];
} parameter_names[] = {
    {TN_TOSA_AVG_POOL2D, .scalars = {"input_zp", "output_zp"}},
    {TN_TOSA_CONV2D, .scalars = {"input_zp", "weight_zp"}},
    {TN_TOSA_CONV3D, .scalars = {"input_zp", "weight_zp"}},
    {TN_TOSA_DEPTHWISE_CONV2D, .scalars = {"input_zp", "weight_zp"}},
    {TN_TOSA_TRANSPOSE_CONV2D, .scalars = {"input_zp", "weight_zp"}},
    {TN_TOSA_MATMUL, .scalars = {"a_zp", "b_zp"}},
    {TN_TOSA_NEGATE, .scalars = {"input1_zp", "output_zp"}},
    {TN_TOSA_MUL, .scalars = {"shift"}},
    {TN_TOSA_TABLE, {"table"}},
    {TN_TOSA_PAD, {"padding"}, {"pad_const_int"}},
    {TN_TOSA_RESHAPE, {"new_shape"}},
    {TN_TOSA_SLICE, {"start", "size"}},
    {TN_TOSA_TILE, {"multiples"}},
    {TN_TOSA_RESIZE, {"scale", "offset", "border"}},
    {TN_TOSA_RESCALE, {"multiplier", "shift"}, {"input_zp", "output_zp"}},
};

static void inputs_to_attributes(tn_builder *b, tn_node *node, const struct parameter_names *names,
                                 size_t kept)
{
    tn_value *const *next = node->inputs + kept;
    for (size_t i = 0; i < TN_COUNT_OF(names->lists) && names->lists[i]; i++, next++) {
        size_t count = tn_value_count(*next);
        int64_t *items = tn_build_array(b, count, sizeof *items);
        for (size_t k = 0; items && k < count; k++)
            items[k] = tn_constant_int(*next, k);
        tn_set_attr(b, &node->attrs,
                    (tn_attr){names->lists[i], TN_ATTR_INTS, count, .integers = items});
    }
    for (size_t i = 0; i < TN_COUNT_OF(names->scalars) && names->scalars[i]; i++, next++) {
        if (!tn_dtype_is_float((*next)->dtype))
            tn_set_int(b, &node->attrs, names->scalars[i], tn_constant_int(*next, 0));
        else if (names->id == TN_TOSA_PAD)
            tn_set_float(b, &node->attrs, "pad_const_fp",
                         tn_load_float((*next)->dtype, (*next)->data, 0));
    }
    node->input_count = kept;
}

static void zero_extend(tn_builder *b, tn_node *node, const char *name, const char *flag,
                        tn_dtype dtype)
{
    if (tn_attr_int(&node->attrs, flag))
        tn_set_int(b, &node->attrs, name,
                   tn_attr_int(&node->attrs, name) & ((INT64_C(1) << tn_dtype_bits(dtype)) - 1));
}

static void restate_attributes(tn_builder *b, tn_node *node, tn_tosa_version version)
{
    tn_attrs *attrs = &node->attrs;
    if (tn_is_tosa(node, TN_TOSA_CLAMP)) {
        tn_set_int(b, attrs, "min_int", tn_attr_int(attrs, "min_val"));
        tn_set_int(b, attrs, "max_int", tn_attr_int(attrs, "max_val"));
        tn_set_float(b, attrs, "min_fp", tn_attr_float(attrs, "min_val"));
        tn_set_float(b, attrs, "max_fp", tn_attr_float(attrs, "max_val"));
    } else if (tn_is_tosa(node, TN_TOSA_RESCALE)) {
        tn_set_int(b, attrs, "double_round",
                   tn_attr_int(attrs, "rounding_mode") == TN_DOUBLE_ROUND);
        zero_extend(b, node, "input_zp", "input_unsigned", node->inputs[0]->dtype);
        zero_extend(b, node, "output_zp", "output_unsigned", node->outputs[0]->dtype);
    } else if (tn_is_tosa(node, TN_TOSA_TRANSPOSE_CONV2D)) {
        const int64_t *pads = tn_attr_ints(attrs, "out_pad").items;
        tn_set_ints(b, attrs, "output_shape", node->outputs[0]->shape.dims, 4);
        if (version <= TN_V0_30)
            tn_set_ints(b, attrs, "out_pad", TN_INTS(-pads[0], -pads[1], -pads[2], -pads[3]));
    } else if (tn_is_tosa(node, TN_TOSA_RESIZE) && version <= TN_V0_30) {
        tn_downgrade_to_stepped_resize(b, node);
    }
}

static void restate(tn_builder *b, tn_node *node, void *context)
{
    tn_tosa_past *past = context;
    for (size_t i = 0; i < TN_COUNT_OF(parameter_names); i++)
        if (tn_is_tosa(node, parameter_names[i].id))
            inputs_to_attributes(b, node, &parameter_names[i],
                                 tn_tosa_inputs_in(node->op->id, past->version));
    if (b->status == TN_OK)
        restate_attributes(b, node, past->version);
    if (b->status == TN_OK && !tn_judge_old_node(b, past, node) && b->status == TN_OK)
        REFUSE(b, past->version, "cannot express it: %s",
               past->findings[past->count - 1].violation.message);
    tn_build_append(b, node);
}

/* Gives a RESCALE's operand its unsigned type again, if it is the graph's own and has no other use.
 */
static void restore_signs(tn_builder *b, const tn_module *source)
{
    uint32_t *uses = tn_count_uses(b->module);
    const tn_graph *graph = b->module->graphs[0];
    if (!uses)
        tn_build_check(b, tn_fail_memory(b->err));
    for (size_t i = 0; uses && i < graph->output_count; i++)
        uses[graph->outputs[i]->id] += graph->outputs[i]->producer ? UINT32_C(1) << 31 : 1;
    for (size_t n = 0; uses && n < graph->node_count; n++) {
        tn_node *node = graph->nodes[n];
        for (size_t side = 0; side < 2 && tn_is_tosa(node, TN_TOSA_RESCALE); side++) {
            tn_value *value = side ? node->outputs[0] : node->inputs[0];
            bool is_alone = side ? uses[value->id] == (UINT32_C(1) << 31) + 1
                                 : uses[value->id] == 1 && !value->producer && !value->data;
            if (is_alone && value->id < source->value_count &&
                tn_attr_int(&node->attrs, side ? "output_unsigned" : "input_unsigned"))
                value->dtype = source->values[value->id]->dtype;
        }
    }
    tn_free(uses);
}

tn_status tn_tosa_downgrade(tn_module *module, const tn_module *source, tn_tosa_version version,
                            tn_error *err)
{
    tn_builder b;
    tn_builder_init(&b, module, err);
    tn_tosa_past past = {version};
    restore_signs(&b, source);
    if (version < TN_V0_80_0)
        tn_rewrite_nodes(&b, avoid_sign_flags, NULL);
    tn_rewrite_nodes(&b, prepare, &past);
    tn_rewrite_nodes(&b, restate, &past);
    return b.status;
}
