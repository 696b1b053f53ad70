#include "passes/lite/pass.h"

#include <inttypes.h>

tn_value *tn_temporary(tn_rewriter *r, const tn_value *typed, const tn_value *shaped)
{
    tn_value *value = tn_build_value(&r->b, typed->dtype, &shaped->shape);
    tn_lite_tensor *details = tn_edit_details(r, value);
    if (!details)
        return value;
    const char *name =
        tn_arena_printf(&r->b.module->arena, "%.200s/%" PRIu32, r->b.origin.layer_name, value->id);
    if (tn_build_check(&r->b, name ? TN_OK : tn_fail_memory(r->b.err)))
        value->name = name;
    value->quant = typed->quant;
    details->quant_min = tn_lite_tensor_of(typed)->quant_min;
    details->quant_max = tn_lite_tensor_of(typed)->quant_max;
    details->shape_signature = tn_lite_tensor_of(shaped)->shape_signature;
    details->has_rank = tn_lite_tensor_of(shaped)->has_rank;
    return value;
}

tn_node *tn_emit(tn_rewriter *r, tn_lite_id id, tn_value *const *inputs, size_t input_count,
                 tn_value *output)
{
    return tn_build_node(&r->b, tn_lite_op(id), inputs, input_count, &output, 1);
}

tn_node *tn_emit_like(tn_rewriter *r, const tn_node *model, tn_value *const *inputs,
                      size_t input_count, tn_value *output)
{
    tn_node *node = tn_emit(r, (tn_lite_id)model->op->id, inputs, input_count, output);
    tn_copy_attrs(&r->b, &node->attrs, &model->attrs);
    node->origin = model->origin;
    return node;
}

tn_activation tn_activation_of(const tn_node *node)
{
    return (tn_activation)tn_attr_int(&node->attrs, "fused_activation_function");
}

tn_lite_id tn_activation_operator(tn_activation activation)
{
    return activation == TN_ACTIVATION_RELU    ? TN_LITE_RELU
           : activation == TN_ACTIVATION_RELU6 ? TN_LITE_RELU6
                                               : TN_LITE_RELU_N1_TO_1;
}

/* TRANSPOSE_CONV and CONCATENATION have the field too, but some runtimes ignore or refuse it. */
bool tn_holds_activation(tn_lite_id id)
{
    switch (id) {
    case TN_LITE_ADD:
    case TN_LITE_AVERAGE_POOL_2D:
    case TN_LITE_CONV_2D:
    case TN_LITE_DEPTHWISE_CONV_2D:
    case TN_LITE_DIV:
    case TN_LITE_FULLY_CONNECTED:
    case TN_LITE_INSTANCE_NORM:
    case TN_LITE_MAX_POOL_2D:
    case TN_LITE_MUL:
    case TN_LITE_SUB: return true;
    default: return false;
    }
}

tn_node *tn_emit_result(tn_rewriter *r, tn_lite_id id, tn_value *const *inputs, size_t input_count,
                        const tn_attrs *attrs)
{
    tn_value *output = r->node->outputs[0];
    tn_activation activation = tn_activation_of(r->node);
    bool is_apart = activation != TN_ACTIVATION_NONE && !tn_holds_activation(id);
    tn_value *result = is_apart ? tn_temporary(r, output, output) : output;
    tn_node *node = tn_emit(r, id, inputs, input_count, result);
    if (attrs)
        tn_copy_attrs(&r->b, &node->attrs, attrs);
    if (is_apart)
        tn_emit(r, tn_activation_operator(activation), &result, 1, output);
    else if (activation != TN_ACTIVATION_NONE)
        tn_set_int(&r->b, &node->attrs, "fused_activation_function", activation);
    return node;
}

void tn_replace(tn_rewriter *r, const tn_value *value, tn_value *x)
{
    uint32_t uses = tn_facts_of(r, value)->uses;
    tn_facts_of(r, value)->replacement = x;
    tn_facts_of(r, x)->uses += uses;
}

void tn_apply_replacements(tn_rewriter *r, tn_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && tn_facts_of(r, node->inputs[i])->replacement)
            node->inputs[i] = tn_facts_of(r, node->inputs[i])->replacement;
}

void tn_redirect_output(const tn_value *value, tn_value *other)
{
    tn_node *producer = other->producer = value->producer;
    for (size_t i = 0; i < producer->output_count; i++)
        if (producer->outputs[i] == value)
            producer->outputs[i] = other;
}

static bool reads(const tn_node *node, const tn_value *value)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] == value)
            return true;
    return false;
}

bool tn_bypass(tn_rewriter *r, tn_value *x)
{
    tn_value *output = r->node->outputs[0];
    if (!tn_same_encoding(output, x))
        return false;
    if (!tn_facts_of(r, output)->is_output) {
        tn_replace(r, output, x);
        return true;
    }
    /* The output keeps its name if the node before can define it directly. */
    if (!tn_facts_of(r, x)->is_sound || !tn_has_one_use(r, x) || !reads(r->node, x))
        return false;
    tn_redirect_output(x, output);
    return true;
}

bool tn_same_encoding(const tn_value *a, const tn_value *b)
{
    const tn_quant *p = &a->quant, *q = &b->quant;
    if (a->dtype != b->dtype || p->count != q->count || (p->count > 1 && p->axis != q->axis))
        return false;
    for (size_t i = 0; i < p->count; i++)
        if (p->scales[i] != q->scales[i] || p->zero_points[i] != q->zero_points[i])
            return false;
    return true;
}

bool tn_is_custom_call(const tn_node *node, const char *code, size_t inputs, size_t outputs)
{
    if (!tn_is_custom(node, code) || node->input_count != inputs || node->output_count != outputs)
        return false;
    return !reads(node, NULL);
}
