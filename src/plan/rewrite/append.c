#include "plan/rewrite/rewrites.h"

tn_node_list tn_take_nodes(tn_builder *b)
{
    tn_graph *graph = b->graph;
    tn_node_list taken = {graph->nodes, graph->node_count};
    graph->nodes = NULL;
    graph->node_count = graph->node_capacity = 0;
    return taken;
}

tn_value *tn_append_reshape(tn_builder *b, tn_value *value, const tn_shape *shape)
{
    tn_value *sizes = tn_build_int_list(b, TN_SHAPE, shape->dims, (size_t)shape->rank);
    return tn_build_op(b, tn_tosa_op(TN_TOSA_RESHAPE), TN_VALUES(value, sizes), value->dtype,
                       shape);
}

tn_value *tn_append_transpose(tn_builder *b, tn_value *value, const int64_t *perms, size_t rank)
{
    tn_shape shape = {(int)rank};
    for (size_t axis = 0; axis < rank; axis++)
        shape.dims[axis] = value->shape.dims[perms[axis]];
    tn_value *result =
        tn_build_op(b, tn_tosa_op(TN_TOSA_TRANSPOSE), &value, 1, value->dtype, &shape);
    tn_set_ints(b, &result->producer->attrs, "perms", perms, rank);
    return result;
}

tn_value *tn_append_like(tn_builder *b, const tn_node *node, tn_value *const *inputs,
                         const tn_shape *shape)
{
    tn_value *result =
        tn_build_op(b, node->op, inputs, node->input_count, node->outputs[0]->dtype, shape);
    tn_copy_attrs(b, &result->producer->attrs, &node->attrs);
    return result;
}

void tn_redirect_result(tn_builder *b, tn_value *result, tn_value *output)
{
    if (b->status != TN_OK)
        return;
    result->producer->outputs[0] = output;
    output->producer = result->producer;
}
