/* RELU(x) + slopes * (the negative part of x)  =>  PRELU(x, slopes)
 *
 * Applies to float32 of up to four axes, with constant slopes that do not broadcast x to a larger
 * shape. One of the two terms is always 0. */
#include "passes/lite/pass.h"

bool tn_pass_fuse_prelu(tn_rewriter *r, const tn_node *node)
{
    static const struct {
        const char *pattern;
        float factor;
    } forms[] = {
        {"ADD(RELU(x), MUL(MUL(SUB(x, ABS(x)), #a), 0.5))", 1},
        {"ADD(RELU(x), MUL(SUB(x, ABS(x)), #a))", 2},
        {"ADD(RELU(x), MUL(RELU(NEG(x)), #a))", -1},
        {"SUB(RELU(x), MUL(RELU(NEG(x)), #a))", 1},
        {"ADD(RELU(x), MUL(MINIMUM(x, 0), #a)) | ADD(MAXIMUM(x, 0), MUL(MINIMUM(x, 0), #a))", 1},
    };
    for (size_t i = 0; i < TN_COUNT_OF(forms); i++) {
        tn_match m = {0};
        if (!tn_matches(r, node->outputs[0], forms[i].pattern, &m))
            continue;
        tn_value *x = tn_bound(&m, 'x'), *slopes = tn_bound(&m, 'a');
        if (!tn_has_rank(r, x) || x->shape.rank > 4 || !tn_fits_within(r, slopes, x) ||
            x->shape.rank != node->outputs[0]->shape.rank)
            return false;
        tn_rewrite_activated(r, TN_LITE_PRELU,
                             TN_VALUES(x, tn_scaled_constant(r, slopes, forms[i].factor)), NULL);
        return true;
    }
    return false;
}
