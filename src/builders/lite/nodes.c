#include "builders/lite/make.h"

#include "base/numbers.h"
#include "lite/infer.h"
#include "lite/rules.h"

enum {
    PROBE_GROWTH = 1024 /* more than any stride */
};

tn_node *tn_lite_start(tn_builder *b, tn_lite_id id, tn_value *const *inputs, size_t input_count,
                       size_t output_count)
{
    tn_value **outputs = tn_build_array(b, output_count, sizeof *outputs);
    for (size_t i = 0; outputs && i < output_count; i++)
        outputs[i] = tn_lite_value(b, TN_DTYPE_NONE, &(tn_shape){0});
    return tn_build_node(b, tn_lite_op(id), inputs, input_count, outputs, output_count);
}

tn_node *tn_lite_start_like(tn_builder *b, const tn_node *model, tn_value *const *inputs)
{
    tn_node *node = tn_lite_start(b, (tn_lite_id)model->op->id, inputs, model->input_count,
                                  model->output_count);
    tn_copy_attrs(b, &node->attrs, &model->attrs);
    for (size_t i = 0; i < model->output_count && b->status == TN_OK; i++)
        tn_lite_encode_like(b, node->outputs[i], model->outputs[i]);
    node->origin = model->origin;
    return node;
}

static bool any_has_signature(const tn_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && tn_lite_tensor_of(node->inputs[i])->shape_signature.count)
            return true;
    return false;
}

/* No rule knows of open sizes. So the rule is applied again with all of them much larger, and a
 * size of a result is open if it moves, or if the rule then fails. */
static void derive_open_axes(tn_builder *b, const tn_node *node)
{
    tn_node probe = *node;
    probe.inputs = tn_build_array(b, node->input_count, sizeof *probe.inputs);
    tn_value *grown = tn_build_array(b, node->input_count, sizeof *grown);
    tn_inferred *out = tn_build_array(b, node->output_count + 1, sizeof *out);
    if (!out)
        return;
    for (size_t i = 0; i < node->input_count; i++) {
        if (!node->inputs[i])
            continue;
        grown[i] = *node->inputs[i];
        probe.inputs[i] = &grown[i];
        for (int axis = 0; !grown[i].data && axis < grown[i].shape.rank; axis++)
            if (tn_lite_is_dynamic(&grown[i], axis))
                grown[i].shape.dims[axis] = tn_max(grown[i].shape.dims[axis], 1) * PROBE_GROWTH;
    }
    tn_error ignored;
    bool holds = tn_lite_apply_rule(&probe, out, &ignored) == TN_OK;
    for (size_t i = 0; i < node->output_count; i++) {
        const tn_shape *shape = &node->outputs[i]->shape;
        uint32_t open = 0;
        for (int axis = 0; axis < shape->rank; axis++)
            open |= (uint32_t)(!holds || out[i].shape.dims[axis] != shape->dims[axis]) << axis;
        tn_lite_set_open_axes(b, node->outputs[i], open);
    }
}

static void pass_on_details(tn_builder *b, const tn_node *node, tn_value *output)
{
    const tn_value *source = tn_optional_input(node, tn_lite_axes_of(node) == TN_AXES_SPLIT);
    if (!source)
        return;
    if (tn_lite_has(node, TN_LITE_MOVES_DATA) && !output->quant.count && source->quant.count <= 1 &&
        source->dtype == output->dtype)
        tn_lite_encode_like(b, output, source);
    tn_lite_tensor *details = tn_lite_own_details(b, output);
    if (details)
        details->has_rank = tn_lite_tensor_of(source)->has_rank;
}

tn_value *tn_lite_finish(tn_builder *b, tn_node *node)
{
    if (!tn_build_check(b, tn_lite_infer_node(b, node)))
        return tn_build_value(b, TN_INT8, &(tn_shape){0});
    for (size_t i = 0; i < node->output_count; i++)
        pass_on_details(b, node, node->outputs[i]);
    if (any_has_signature(node))
        derive_open_axes(b, node);
    if (b->folding != TN_FOLD_NOTHING && b->graph->nodes[b->graph->node_count - 1] == node &&
        tn_lite_fold(b, node, node->outputs))
        b->graph->node_count--;
    return node->output_count ? node->outputs[0] : NULL;
}

tn_value *tn_lite_make(tn_builder *b, tn_lite_id id, tn_value *const *inputs, size_t input_count)
{
    return tn_lite_finish(b, tn_lite_start(b, id, inputs, input_count, 1));
}

tn_value *tn_lite_transpose(tn_builder *b, tn_value *x, const tn_shape *permutation)
{
    tn_value *axes = tn_lite_int32_list(b, permutation->dims, (size_t)permutation->rank);
    return tn_lite_make(b, TN_LITE_TRANSPOSE, TN_VALUES(x, axes));
}

tn_value *tn_lite_reshape(tn_builder *b, tn_value *x, const tn_shape *shape)
{
    tn_value *sizes = tn_lite_int32_list(b, shape->dims, (size_t)shape->rank);
    tn_node *reshape = tn_lite_start(b, TN_LITE_RESHAPE, TN_VALUES(x, sizes), 1);
    tn_set_ints(b, &reshape->attrs, "new_shape", shape->dims, (size_t)shape->rank);
    return tn_lite_finish(b, reshape);
}
