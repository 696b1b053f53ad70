#include "builders/tosa/make.h"

#include "builders/fold.h"
#include "tosa/check.h"

enum {
    MOST_OUTPUTS = 8
};

tn_node *tn_start_op(tn_builder *b, tn_tosa_id id, tn_value *const *inputs, size_t input_count,
                     tn_dtype dtype)
{
    tn_value *outputs[MOST_OUTPUTS];
    int declared = tn_tosa_info_of(id)->output_count;
    size_t count = declared == TN_LIST ? 1 : (size_t)tn_min(declared, MOST_OUTPUTS);
    for (size_t i = 0; i < count; i++)
        outputs[i] = tn_build_value(b, dtype, &(tn_shape){0});
    return tn_build_node(b, tn_tosa_op(id), inputs, input_count, outputs, count);
}

tn_value *tn_finish_op(tn_builder *b, tn_node *node)
{
    tn_tosa_infer(b, node);
    if (b->status != TN_OK)
        return tn_build_value(b, TN_INT8, &(tn_shape){0});
    if (b->graph->nodes[b->graph->node_count - 1] == node && tn_fold_node(b, node))
        b->graph->node_count--;
    return node->output_count ? node->outputs[0] : NULL;
}

tn_value *tn_make_op(tn_builder *b, tn_tosa_id id, tn_value *const *inputs, size_t input_count)
{
    return tn_finish_op(b, tn_start_op(b, id, inputs, input_count, TN_DTYPE_NONE));
}

tn_value *tn_make_along(tn_builder *b, tn_tosa_id id, tn_value *const *inputs, size_t input_count,
                        int axis)
{
    tn_node *node = tn_start_op(b, id, inputs, input_count, TN_DTYPE_NONE);
    tn_set_int(b, &node->attrs, "axis", axis);
    return tn_finish_op(b, node);
}

tn_value *tn_repeat_op(tn_builder *b, const tn_node *model, tn_value *const *inputs,
                       const tn_shape *shape)
{
    tn_value *result =
        tn_build_op(b, model->op, inputs, model->input_count, model->outputs[0]->dtype, shape);
    tn_copy_attrs(b, &result->producer->attrs, &model->attrs);
    return result;
}

void tn_define_as(tn_builder *b, tn_value *output, tn_value *result)
{
    const tn_graph *graph = b->graph;
    if (b->status != TN_OK)
        return;
    tn_node *last = graph->node_count ? graph->nodes[graph->node_count - 1] : NULL;
    if (last && last == result->producer && result->id >= b->first_new) {
        last->outputs[0] = output;
        output->producer = last;
    } else {
        tn_build_node(b, tn_tosa_op(TN_TOSA_IDENTITY), &result, 1, &output, 1);
    }
}
