/* FULLY_CONNECTED(x, v, a) + FULLY_CONNECTED(x, w, b)  =>  FULLY_CONNECTED(x, v + w, a + b)
 *
 * Applies to float32 constants of one shape, when neither layer has an activation or another
 * reader. The product distributes over the sum. */
#include "passes/lite/pass.h"

/* Either may be NULL. */
static tn_value *sum_of(tn_rewriter *r, const tn_value *a, const tn_value *b)
{
    if (!a || !b)
        return (tn_value *)(a ? a : b);
    void *data;
    tn_value *sum = tn_lite_blank(&r->b, TN_FLOAT32, &a->shape, &data);
    for (size_t i = 0, count = data ? tn_value_count(sum) : 0; i < count; i++)
        ((float *)data)[i] = ((const float *)a->data)[i] + ((const float *)b->data)[i];
    return sum;
}

bool tn_pass_fuse_horizontal_fc_layers(tn_rewriter *r, const tn_node *node)
{
    tn_match m = {0};
    if (!tn_matches(r, node->outputs[0], "ADD(p=FULLY_CONNECTED, q=FULLY_CONNECTED)", &m))
        return false;
    const tn_value *p = tn_bound(&m, 'p'), *q = tn_bound(&m, 'q'), *v, *w, *a, *b;
    const tn_node *left = p->producer, *right = q->producer;
    if (left->inputs[0] != right->inputs[0] || !tn_has_one_use(r, p) || !tn_has_one_use(r, q) ||
        !tn_float_weights(left, &v, &a) || !tn_float_weights(right, &w, &b) ||
        !tn_shape_equal(&v->shape, &w->shape) ||
        tn_attr_int(&left->attrs, "keep_num_dims") != tn_attr_int(&right->attrs, "keep_num_dims"))
        return false;
    tn_value *weights = sum_of(r, v, w), *bias = sum_of(r, a, b);
    tn_rewrite_activated(r, TN_LITE_FULLY_CONNECTED, TN_VALUES(left->inputs[0], weights, bias),
                         &left->attrs);
    return true;
}
