/* Most steps move an attribute to an input. They go by what a node has, not by its version, since
 * the drafts made those moves one operator at a time. */
#include "lower/versions/upgrade.h"

#include "base/floats.h"
#include "base/numbers.h"
#include "tosa/versions/rules.h"

/* The same for the first `count` values of a list, or all that it has. */
static tn_value *take_list(tn_builder *b, tn_node *node, const char *name, tn_dtype dtype,
                           size_t count)
{
    tn_ints list = tn_attr_ints(&node->attrs, name);
    tn_attr_remove(&node->attrs, name);
    return tn_build_int_list(b, dtype, list.items, count < list.count ? count : list.count);
}

static void add_input(tn_builder *b, tn_node *node, tn_value *input)
{
    tn_replace_inputs(b, node, node->input_count, &input, 1);
}

/* `names` ends with NULL. */
static void lists_to_shapes(tn_builder *b, tn_node *node, const char *const *names)
{
    bool has_them = node->input_count > 1;
    for (; *names; names++)
        if (has_them)
            tn_attr_remove(&node->attrs, *names);
        else
            add_input(b, node, take_list(b, node, *names, TN_SHAPE, SIZE_MAX));
}

/* 0.22 gave PAD and TRANSPOSE a tensor where later versions have a list. */
static void input_to_list(tn_builder *b, tn_node *node, const char *name)
{
    const tn_value *list = node->inputs[1];
    size_t count = tn_value_count(list);
    if (!tn_value_is_constant(list) || list->dtype != TN_INT32 || count > 2 * (size_t)TN_MAX_RANK) {
        tn_build_fail(b, TN_UNSUPPORTED, "%s must be a short int32 constant", name);
        return;
    }
    int64_t items[2 * TN_MAX_RANK];
    for (size_t i = 0; i < count; i++)
        items[i] = tn_constant_int(list, i);
    tn_set_ints(b, &node->attrs, name, items, count);
    node->input_count = 1;
}

static void upgrade_pad(tn_builder *b, tn_node *node, tn_tosa_version version)
{
    tn_attrs *attrs = &node->attrs;
    tn_dtype dtype = node->inputs[0]->dtype;
    if (version == TN_V0_22)
        input_to_list(b, node, "padding");
    lists_to_shapes(b, node, (const char *[]){"padding", NULL});
    if (node->input_count == 2 && tn_dtype_is_float(dtype))
        add_input(b, node,
                  tn_make_ranked_float(b, dtype, 1,
                                       tn_attr_float(attrs, tn_attr_find(attrs, "pad_const")
                                                                ? "pad_const"
                                                                : "pad_const_fp")));
    else if (node->input_count == 2)
        add_input(b, node,
                  tn_make_ranked_int(b, dtype, 1,
                                     tn_attr_int(attrs, "pad_const") +
                                         tn_attr_int(attrs, "pad_const_int") +
                                         tn_attr_int(attrs, "input_zp")));
    attrs->count = 0;
}

/* The output's shape is what counted. Its one open size, read as 0, is whatever is left. */
static void upgrade_reshape(tn_builder *b, tn_node *node)
{
    tn_value *output = node->outputs[0];
    tn_ints stated = tn_attr_ints(&node->attrs, "new_shape");
    tn_shape shape = output->shape;
    for (int axis = 0; axis < shape.rank && node->input_count == 1; axis++) {
        if (stated.items[axis] != -1 || shape.dims[axis] != 0)
            continue;
        shape.dims[axis] = 1;
        shape.dims[axis] =
            tn_shape_count(&node->inputs[0]->shape) / tn_max(tn_shape_count(&shape), 1);
        tn_build_retype(b, output, output->dtype, &shape);
    }
    node->attrs.count = 0;
    tn_replace_inputs(b, node, 1, TN_VALUES(tn_make_shape(b, shape.dims, (size_t)shape.rank)));
}

/* The bounds were wider than the tensor's type. */
static void upgrade_clamp(tn_builder *b, tn_node *node)
{
    tn_attrs *attrs = &node->attrs;
    tn_dtype dtype = node->inputs[0]->dtype;
    if (tn_attr_find(attrs, "min_val"))
        return;
    int64_t low = tn_attr_int(attrs, "min_int"), high = tn_attr_int(attrs, "max_int");
    double low_fp = tn_attr_float(attrs, "min_fp"), high_fp = tn_attr_float(attrs, "max_fp");
    attrs->count = 0;
    if (tn_dtype_is_float(dtype)) {
        bool is_ordered = low_fp <= high_fp;
        tn_set_float(b, attrs, "min_val", is_ordered ? tn_round_float(dtype, low_fp) : low_fp);
        tn_set_float(b, attrs, "max_val", is_ordered ? tn_round_float(dtype, high_fp) : high_fp);
    } else {
        tn_set_int(b, attrs, "min_val", tn_max(low, tn_dtype_min(dtype)));
        tn_set_int(b, attrs, "max_val", tn_min(high, tn_dtype_max(dtype)));
    }
}

static void upgrade_rescale(tn_builder *b, tn_node *node)
{
    tn_attrs *attrs = &node->attrs;
    const tn_value *input = node->inputs[0], *output = node->outputs[0];
    int rank = input->shape.rank;
    if (!rank)
        tn_set_int(b, attrs, "per_channel", false);
    size_t count = tn_attr_int(attrs, "per_channel") ? (size_t)input->shape.dims[rank - 1] : 1;
    tn_value *multiplier = take_list(b, node, "multiplier",
                                     tn_attr_int(attrs, "scale32") ? TN_INT32 : TN_INT16, count);
    tn_value *shift = take_list(b, node, "shift", TN_INT8, count);
    if (node->input_count == 1)
        tn_replace_inputs(b, node, 1, TN_VALUES(multiplier, shift));
    if (node->input_count == 3) {
        add_input(b, node, tn_take_scalar(b, node, "input_zp", input->dtype));
        add_input(b, node, tn_take_scalar(b, node, "output_zp", output->dtype));
    }
    if (!tn_attr_find(attrs, "rounding_mode"))
        tn_set_int(b, attrs, "rounding_mode",
                   tn_attr_int(attrs, "double_round") ? TN_DOUBLE_ROUND : TN_SINGLE_ROUND);
    tn_attr_remove(attrs, "double_round");
    /* An unsigned type needs no flag. */
    tn_set_int(b, attrs, "input_unsigned",
               tn_attr_int(attrs, "input_unsigned") && !tn_dtype_is_unsigned(input->dtype));
    tn_set_int(b, attrs, "output_unsigned",
               tn_attr_int(attrs, "output_unsigned") && !tn_dtype_is_unsigned(output->dtype));
}

/* Only int32 was ever shifted, and the shift could be a scalar. */
static void upgrade_mul(tn_builder *b, tn_node *node)
{
    tn_value *shift = tn_take_scalar(b, node, "shift", TN_INT8);
    if (node->inputs[0]->dtype != TN_INT32)
        shift = tn_make_ranked_int(b, TN_INT8, 1, 0);
    else if (node->input_count == 3)
        shift = tn_make_reshape(b, node->inputs[2], &TN_SHAPE_OF(1));
    tn_replace_inputs(b, node, 2, &shift, 1);
}

static void zero_points_to_inputs(tn_builder *b, tn_node *node, const char *first,
                                  const char *second)
{
    tn_dtype dtype = node->inputs[0]->dtype;
    if (node->input_count < (size_t)tn_tosa_info_of(node->op->id)->input_count) {
        add_input(b, node, tn_take_scalar(b, node, first, dtype));
        add_input(b, node, tn_take_scalar(b, node, second, dtype));
    }
    node->attrs.count = 0;
}

/* RELUN took int32, which CLAMP does not. */
static void upgrade_relun(tn_builder *b, tn_node *node)
{
    tn_value *x = node->inputs[0];
    if (x->dtype == TN_FLOAT32) {
        node->op = tn_tosa_op(TN_TOSA_CLAMP);
        upgrade_clamp(b, node);
        tn_build_append(b, node);
        return;
    }
    tn_value *high =
        tn_make_ranked_int(b, x->dtype, x->shape.rank, tn_attr_int(&node->attrs, "max_int"));
    x = tn_make_op(b, TN_TOSA_MAXIMUM,
                   TN_VALUES(x, tn_make_ranked_int(b, x->dtype, x->shape.rank, 0)));
    tn_define_as(b, node->outputs[0], tn_make_op(b, TN_TOSA_MINIMUM, TN_VALUES(x, high)));
}

/* 0.22 broadcast a scalar to any rank. */
static void raise_scalars(tn_builder *b, tn_node *node)
{
    tn_shape ones = node->outputs[0]->shape;
    for (int axis = 0; axis < ones.rank; axis++)
        ones.dims[axis] = 1;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i]->shape.rank == 0)
            node->inputs[i] = tn_make_reshape(b, node->inputs[i], &ones);
}

static void upgrade_sound_node(tn_builder *b, tn_node *node, const tn_tosa_past *past)
{
    tn_tosa_version version = past->version;
    switch (node->op->id) {
    case TN_TOSA_CONV2D:
    case TN_TOSA_CONV3D:
    case TN_TOSA_DEPTHWISE_CONV2D:
    case TN_TOSA_TRANSPOSE_CONV2D:
    case TN_RETIRED_FULLY_CONNECTED: tn_upgrade_convolution(b, node, version); return;
    case TN_TOSA_AVG_POOL2D:
    case TN_TOSA_MAX_POOL2D: tn_upgrade_pool(b, node, version); return;
    case TN_RETIRED_RELUN: upgrade_relun(b, node); return;
    case TN_TOSA_RESIZE:
        if (version <= TN_V0_30) {
            tn_upgrade_stepped_resize(b, node);
            return;
        }
        lists_to_shapes(b, node, (const char *[]){"scale", "offset", "border", NULL});
        break;
    case TN_TOSA_MATMUL: zero_points_to_inputs(b, node, "a_zp", "b_zp"); break;
    case TN_TOSA_NEGATE:
        zero_points_to_inputs(b, node, version <= TN_V0_25 ? "input_zp" : "input1_zp", "output_zp");
        break;
    case TN_TOSA_SLICE: lists_to_shapes(b, node, (const char *[]){"start", "size", NULL}); break;
    case TN_TOSA_TILE: lists_to_shapes(b, node, (const char *[]){"multiples", NULL}); break;
    case TN_TOSA_RESHAPE: upgrade_reshape(b, node); break;
    case TN_TOSA_PAD: upgrade_pad(b, node, version); break;
    case TN_TOSA_CLAMP: upgrade_clamp(b, node); break;
    case TN_TOSA_RESCALE:
        upgrade_rescale(b, node);
        tn_upgrade_rescale_range(b, node, version);
        return;
    case TN_TOSA_POW: tn_upgrade_pow(b, node, version); return;
    case TN_TOSA_LOGICAL_LEFT_SHIFT:
    case TN_TOSA_LOGICAL_RIGHT_SHIFT: tn_upgrade_logical_shift(b, node, version); return;
    case TN_TOSA_MUL: upgrade_mul(b, node); break;
    case TN_TOSA_TRANSPOSE:
        if (node->input_count == 2)
            input_to_list(b, node, "perms");
        break;
    case TN_TOSA_TABLE:
        if (node->input_count == 1)
            add_input(b, node, take_list(b, node, "table", node->inputs[0]->dtype, SIZE_MAX));
        node->attrs.count = 0;
        if (b->status == TN_OK)
            tn_upgrade_table(b, node, past->oldest);
        return;
    default: break;
    }
    tn_build_append(b, node);
}

static void upgrade_node(tn_builder *b, tn_node *node, void *context)
{
    static const tn_tosa_id successors[] = {TN_TOSA_CONV2D, TN_TOSA_CLAMP, TN_TOSA_DIV_FLOOR_SHAPE};
    tn_tosa_past *past = context;
    int64_t nan_mode = tn_attr_int(&node->attrs, "nan_mode");
    if (tn_judge_old_node(b, past, node)) {
        if (past->version == TN_V0_22 && node->op->id < TN_TOSA_OP_COUNT &&
            tn_tosa_has(node, TN_ELEMENTWISE))
            raise_scalars(b, node);
        upgrade_sound_node(b, node, past);
    } else {
        tn_build_append(b, node);
    }
    if (node->op->id >= TN_TOSA_OP_COUNT)
        node->op = tn_tosa_op(successors[node->op->id - TN_TOSA_OP_COUNT]);
    /* NaN has propagated since 0.30. One attribute table served operators with and without it. */
    tn_attr_remove(&node->attrs, "nan_mode");
    if (tn_tosa_has(node, TN_TAKES_NAN_MODE))
        tn_set_int(b, &node->attrs, "nan_mode", nan_mode ? nan_mode : TN_NAN_PROPAGATE);
}

tn_status tn_tosa_upgrade(tn_module *module, tn_tosa_versions possible, tn_error *err)
{
    tn_tosa_version version = tn_tosa_likeliest(possible);
    if (version >= TN_V1_0)
        return TN_OK;
    tn_builder b;
    tn_builder_init(&b, module, err);
    tn_tosa_past *past = tn_build_array(&b, 1, sizeof *past);
    if (past)
        *past = (tn_tosa_past){version, tn_tosa_oldest(possible)};
    module->past = past;
    tn_rewrite_nodes(&b, upgrade_node, past);
    tn_join_epilogues(&b);
    return b.status;
}
