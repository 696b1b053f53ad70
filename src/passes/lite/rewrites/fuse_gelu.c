/* x * (f + 1) / 2  =>  GELU(x)
 *
 * Applies to float32, in any order of the products, when f is erf(x / sqrt(2)), through the custom
 * operator Erf, or the tanh that approximates it. These are GELU's two definitions. */
#include "passes/lite/pass.h"

static const char products[] = "MUL(MUL(x, ADD(f, 1)), 0.5) | MUL(MUL(x, 0.5), ADD(f, 1)) |"
                               "MUL(x, MUL(ADD(f, 1), 0.5))";
static const char by_erf[] = "Erf(MUL(x, ~0.70710678)) | Erf(DIV(x, ~1.41421356))";
static const char by_tanh[] = "TANH(MUL(ADD(x, MUL(c, ~0.044715)), ~0.79788456))";
static const char cube[] = "POW(x, 3) | MUL(MUL(x, x), x) | MUL(SQUARE(x), x)";

bool tn_pass_fuse_gelu(tn_rewriter *r, const tn_node *node)
{
    tn_match m = {0};
    if (!tn_matches(r, node->outputs[0], products, &m) ||
        tn_bound(&m, 'x')->shape.rank != node->outputs[0]->shape.rank)
        return false;
    bool approximate = !tn_matches(r, tn_bound(&m, 'f'), by_erf, &m);
    if (approximate && !(tn_matches(r, tn_bound(&m, 'f'), by_tanh, &m) &&
                         tn_matches(r, tn_bound(&m, 'c'), cube, &m)))
        return false;
    tn_node *gelu = tn_rewrite_activated(r, TN_LITE_GELU, TN_VALUES(tn_bound(&m, 'x')), NULL);
    tn_set_int(&r->b, &gelu->attrs, "approximate", approximate);
    return true;
}
