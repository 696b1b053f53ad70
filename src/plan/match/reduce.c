/* REDUCE_* and ARGMAX. Like reductions over neighbouring axes become one. */
#include "kernels/portable/reduce.h"

#include "plan/match/centred.h"
#include "plan/match/elements.h"
#include "plan/matchers.h"

static int reduction_of(const tn_node *node)
{
    switch (node->op->id) {
    case TN_TOSA_REDUCE_SUM: return TN_REDUCE_SUM;
    case TN_TOSA_REDUCE_PRODUCT: return TN_REDUCE_PRODUCT;
    case TN_TOSA_REDUCE_ANY:
    case TN_TOSA_REDUCE_MAX: return TN_REDUCE_MAX;
    case TN_TOSA_REDUCE_ALL:
    case TN_TOSA_REDUCE_MIN: return TN_REDUCE_MIN;
    case TN_TOSA_ARGMAX: return TN_REDUCE_ARG_MAX;
    case TN_TOSA_ARGMIN: return TN_REDUCE_ARG_MIN;
    default: return -1;
    }
}

static bool has_kernel(const tn_planner *p, const tn_node *node)
{
    tn_dtype dtype = node->inputs[0]->dtype;
    int reduction = reduction_of(node), element = tn_element_of(dtype);
    if (element == TN_NO_ELEMENT || element == TN_U16 || element == TN_U32 ||
        (element == TN_F32 && tn_attr_int(&node->attrs, "nan_mode") == TN_NAN_IGNORE))
        return false;
    if (reduction >= TN_REDUCE_ARG_MAX)
        return node->outputs[0]->dtype == TN_INT32;
    bool can_overflow = reduction == TN_REDUCE_SUM || reduction == TN_REDUCE_PRODUCT;
    return node->outputs[0]->dtype == dtype &&
           (!can_overflow ||
            (!p->checked && (size_t)tn_dtype_bits(dtype) == 8 * tn_dtype_size(dtype)));
}

/* Firmware has the widening as a program, whose kernel it needs anyway. */
static bool sum_bytes(tn_planner *p, const tn_reduce_layer *reduce, int64_t parts, tn_value *wide,
                      tn_value *output)
{
    tn_centred x;
    if (p->target->saves_space || reduce->reduction != TN_REDUCE_SUM ||
        reduce->length > INT32_MAX / UINT8_MAX || !tn_read_centred(p, wide, &x))
        return false;
    tn_sum_s8_layer sum = {reduce->length, reduce->inner, x.zero_point};
    tn_add_kernel(p, TN_KERNEL_SUM_S8, &sum, sizeof sum, parts, TN_VALUES(tn_take_bytes(p, &x, 1)),
                  output);
    return true;
}

bool tn_match_reduce(tn_planner *p, const tn_node *node)
{
    int reduction = reduction_of(node);
    if (reduction < 0 || !has_kernel(p, node))
        return false;
    tn_value *input = node->inputs[0], *output = node->outputs[0];
    int first = (int)tn_attr_int(&node->attrs, "axis"), end = first + 1;
    for (const tn_node *next; reduction < TN_REDUCE_ARG_MAX && (next = tn_sole_user(p, output));) {
        int axis = (int)tn_attr_int(&next->attrs, "axis");
        if (next->op != node->op || !has_kernel(p, next) || (axis != first - 1 && axis != end))
            break;
        first -= axis < first;
        end += axis == end;
        tn_claim(p, next);
        output = next->outputs[0];
    }
    const tn_shape *shape = &input->shape;
    tn_reduce_layer reduce = {reduction, tn_element_of(input->dtype),
                              (int32_t)tn_shape_span(shape, first, end),
                              (int32_t)tn_shape_span(shape, end, shape->rank)};
    int64_t parts = tn_shape_span(shape, 0, first);
    if (!sum_bytes(p, &reduce, parts, input, output))
        tn_add_kernel(p, reduce.element == TN_F32 ? TN_KERNEL_REDUCE_F32 : TN_KERNEL_REDUCE_INT,
                      &reduce, sizeof reduce, parts, &input, 1, output);
    return true;
}

bool tn_match_top_k(tn_planner *p, const tn_node *node)
{
    enum {
        LARGEST_K = 128
    }; /* for the portable form, where inserting costs up to k for each element */
    if (!tn_is_tosa(node, TN_TOSA_TOP_K))
        return false;
    tn_value *input = node->inputs[0];
    bool widens = p->has_vectors && (input->dtype == TN_INT8 || input->dtype == TN_INT16) &&
                  tn_value_count(input) <= INT32_MAX / 8;
    if ((input->dtype != TN_FLOAT32 && !widens) ||
        (node->outputs[0]->shape.dims[1] > LARGEST_K && !p->has_vectors))
        return false;
    const int64_t *dims = node->inputs[0]->shape.dims;
    tn_top_k_layer top = {(int32_t)dims[1], (int32_t)node->outputs[0]->shape.dims[1]};
    if (widens) {
        input = tn_build_value(&p->b, TN_FLOAT32, &input->shape);
        tn_add_widening(p, node->inputs[0], input);
    }
    tn_add_kernel(p, TN_KERNEL_TOP_K_F32, &top, sizeof top, dims[0], &input, 1, node->outputs[0]);
    return true;
}
