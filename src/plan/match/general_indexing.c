#include "kernels/portable/indexing.h"
#include "plan/match/general.h"
#include "tosa/tenon_arrays.h"

static tn_rows_layer rows_of(const tn_node *node)
{
    const tn_value *values = node->inputs[0], *indices = node->inputs[1];
    return (tn_rows_layer){
        tn_element_of(indices->dtype), (int32_t)values->shape.dims[1],
        (int32_t)indices->shape.dims[1], 1,
        (int32_t)(values->shape.dims[2] * (int64_t)tn_dtype_size(values->dtype))};
}

/* GATHER and ROW_GATHER, whose output tells how many rows an index takes. */
bool tn_match_any_gather(tn_planner *p, const tn_node *node)
{
    tn_rows_layer gather = rows_of(node);
    if (!tn_has_int_element(node->inputs[1]) || gather.indices == 0)
        return false;
    gather.run = (int32_t)node->outputs[0]->shape.dims[1] / gather.indices;
    tn_add_kernel(p, TN_KERNEL_GATHER_ROWS, &gather, sizeof gather, node->inputs[0]->shape.dims[0],
                  node->inputs, 2, node->outputs[0]);
    return true;
}

bool tn_match_scatter(tn_planner *p, const tn_node *node)
{
    tn_rows_layer scatter = rows_of(node);
    if (!tn_has_int_element(node->inputs[1]))
        return false;
    tn_add_node_kernel(p, node, TN_KERNEL_SCATTER, &scatter, sizeof scatter,
                       node->inputs[0]->shape.dims[0])
        ->in_place = true;
    return true;
}

static tn_join join_of(tn_combiner combiner, bool booleans)
{
    switch (combiner) {
    case TN_COMBINE_ADD: return booleans ? TN_JOIN_MAX : TN_JOIN_ADD;
    case TN_COMBINE_MULTIPLY: return TN_JOIN_MULTIPLY;
    case TN_COMBINE_MAX: return TN_JOIN_MAX;
    case TN_COMBINE_MIN: return TN_JOIN_MIN;
    default: return TN_JOIN_REPLACE;
    }
}

bool tn_match_scatter_reduce(tn_planner *p, const tn_node *node)
{
    const tn_value *base = node->inputs[0];
    tn_combine_layer combine = {
        tn_int_type_of(base),
        join_of((tn_combiner)tn_attr_int(&node->attrs, "combiner"), base->dtype == TN_BOOL),
        (int32_t)base->shape.dims[0],
        (int32_t)tn_value_count(node->inputs[1]),
        (int32_t)base->shape.dims[1],
        (int32_t)tn_value_bytes(base)};
    if (combine.type.element == TN_NO_ELEMENT || base->dtype == TN_UINT4)
        return false;
    tn_kernel_id kernel =
        base->dtype == TN_FLOAT32 ? TN_KERNEL_COMBINE_ROWS_F32 : TN_KERNEL_COMBINE_ROWS_INT;
    tn_add_node_kernel(p, node, kernel, &combine, sizeof combine, 1)->in_place = true;
    return true;
}

bool tn_match_any_top_k(tn_planner *p, const tn_node *node)
{
    const tn_value *input = node->inputs[0];
    tn_rank_layer rank = {tn_element_of(input->dtype), (int32_t)input->shape.dims[1],
                          (int32_t)node->outputs[0]->shape.dims[1]};
    if (rank.element == TN_NO_ELEMENT)
        return false;
    tn_add_node_kernel(p, node, TN_KERNEL_RANK_LARGEST, &rank, sizeof rank, input->shape.dims[0]);
    return true;
}

bool tn_match_suppression(tn_planner *p, const tn_node *node)
{
    tn_suppress_layer suppress = {(int32_t)tn_value_count(node->inputs[1]),
                                  (int32_t)tn_value_count(node->outputs[0])};
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i]->dtype != TN_FLOAT32)
            return false;
    tn_add_node_kernel(p, node, TN_KERNEL_SUPPRESS, &suppress, sizeof suppress, 1);
    return true;
}
