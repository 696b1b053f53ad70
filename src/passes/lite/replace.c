/* The ways in which a rewrite can end. */
#include "passes/lite/pass.h"

tn_node *tn_rewrite_as(tn_rewriter *r, tn_lite_id id, tn_value *const *inputs, size_t input_count)
{
    return tn_build_node(&r->b, tn_lite_op(id), inputs, input_count, r->node->outputs,
                         r->node->output_count);
}

tn_node *tn_rewrite_like(tn_rewriter *r, const tn_node *model, tn_value *const *inputs)
{
    tn_node *node = tn_rewrite_as(r, (tn_lite_id)model->op->id, inputs, model->input_count);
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

tn_node *tn_rewrite_activated(tn_rewriter *r, tn_lite_id id, tn_value *const *inputs,
                              size_t input_count, const tn_attrs *attrs)
{
    tn_value *output = r->node->outputs[0];
    tn_activation activation = tn_activation_of(r->node);
    bool is_apart =
        activation != TN_ACTIVATION_NONE && !(tn_lite_row_of(id)->traits & TN_LITE_ACTIVATES);
    tn_value *result = is_apart ? tn_lite_value_like(&r->b, output) : output;
    tn_node *node = tn_build_node(&r->b, tn_lite_op(id), inputs, input_count, &result, 1);
    if (attrs)
        tn_copy_attrs(&r->b, &node->attrs, attrs);
    if (is_apart)
        tn_rewrite_as(r, tn_activation_operator(activation), &result, 1);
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

void tn_redirect_output(tn_rewriter *r, const tn_value *value, tn_value *other)
{
    if (r->b.status != TN_OK)
        return;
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
    tn_redirect_output(r, x, output);
    return true;
}

bool tn_rewrite_as_constant(tn_rewriter *r, const tn_node *node)
{
    if (node->output_count != 1 || tn_facts_of(r, node->outputs[0])->is_output)
        return false;
    const tn_value *output = node->outputs[0];
    tn_value folded = *output;
    if (!tn_lite_fold(&r->b, node, (tn_value *[]){&folded}))
        return false;
    tn_value *constant = tn_lite_value(&r->b, folded.dtype, &folded.shape);
    tn_lite_encode_like(&r->b, constant, output);
    constant->data = folded.data;
    constant->name = output->name;
    tn_replace(r, output, constant);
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
