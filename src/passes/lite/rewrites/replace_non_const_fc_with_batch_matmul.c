/* FULLY_CONNECTED(x, w, b)  =>  BATCH_MATMUL(x, w transposed) + b
 *
 * Applies to float32 when w is computed as the model runs, which backends that pack a layer's
 * weights cannot take. x is first reshaped to rows where the layer would do so, which needs it to
 * be static. Both forms are the same matrix product. */
#include "passes/lite/pass.h"

static bool comes_from_constants(const tn_value *value)
{
    const tn_node *node = value->producer;
    for (size_t i = 0; node && i < node->input_count; i++)
        if (node->inputs[i] && !tn_value_is_constant(node->inputs[i]))
            return false;
    return value->data || (node && node->input_count);
}

bool tn_pass_replace_non_const_fc_with_batch_matmul(tn_rewriter *r, const tn_node *node)
{
    enum {
        MOST_RANK = 5 /* of TFLite's BATCH_MATMUL */
    };
    if (!tn_is_lite(node, TN_LITE_FULLY_CONNECTED))
        return false;
    tn_value *x = node->inputs[0], *w = node->inputs[1], *bias = tn_optional_input(node, 2);
    tn_value *output = node->outputs[0];
    int rank = output->shape.rank;
    bool is_rows = tn_attr_int(&node->attrs, "keep_num_dims") ||
                   (x->shape.rank == 2 && x->shape.dims[1] == w->shape.dims[1] &&
                    tn_size_is_fixed(r, x, 1) && tn_size_is_fixed(r, w, 1));
    if (x->dtype != TN_FLOAT32 || w->dtype != TN_FLOAT32 || comes_from_constants(w) ||
        tn_attr_int(&node->attrs, "weights_format") != TN_WEIGHTS_DEFAULT || rank < 2 ||
        rank > MOST_RANK || (bias && bias->shape.rank != 1) ||
        (!is_rows && !tn_is_static(r, output)))
        return false;

    if (!is_rows)
        x = tn_lite_reshape(&r->b, x, &TN_SHAPE_OF(output->shape.dims[0], w->shape.dims[1]));
    tn_value *untransposed = tn_before_transpose(r, w, &TN_SHAPE_OF(1, 0));
    tn_value *operands[] = {x, untransposed ? untransposed : w};
    tn_attrs attrs = {0};
    tn_set_int(&r->b, &attrs, "adj_y", !untransposed);
    if (!bias) {
        tn_rewrite_activated(r, TN_LITE_BATCH_MATMUL, operands, 2, &attrs);
        return true;
    }
    tn_node *product = tn_lite_start(&r->b, TN_LITE_BATCH_MATMUL, operands, 2, 1);
    product->attrs = attrs;
    tn_rewrite_activated(r, TN_LITE_ADD, TN_VALUES(tn_lite_finish(&r->b, product), bias), NULL);
    return true;
}
