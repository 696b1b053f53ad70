/* (x - mean) / sqrt(variance + epsilon) * gamma + beta  =>  INSTANCE_NORM(x, gamma, beta)
 *
 * Applies to float32 of four axes with a fixed number of channels, when both statistics are over
 * height and width and epsilon is positive. That is the operator's definition. TensorFlow writes it
 * as x * s + (beta - mean * s), with s = gamma / sqrt(variance + epsilon). In the other form, gamma
 * and beta are folded in one at a time once the operator is there. */
#include "passes/lite/pass.h"

static const char centred[] = "MUL(SUB(x, m=MEAN(x, _)), RSQRT(q)) |"
                              "DIV(SUB(x, m=MEAN(x, _)), SQRT(q)) |"
                              "DIV(SUB(x, m=MEAN(x, _)), POW(q, 0.5))";
static const char distributed[] = "ADD(MUL(x, s), SUB(#b, MUL(m=MEAN(x, _), s)))";
static const char factor[] = "MUL(RSQRT(q), #g) | RSQRT(q)";
static const char deviation[] =
    "SQUARED_DIFFERENCE(x, n=MEAN(x, _)) | SQUARE(SUB(x, n=MEAN(x, _))) |"
    "MUL(d=SUB(x, n=MEAN(x, _)), d) | POW(SUB(x, n=MEAN(x, _)), 2)";

static bool is_spatial_mean(const tn_value *mean)
{
    return mean->shape.rank == 4 && mean->producer->inputs[0]->shape.rank == 4 &&
           tn_reduction_mask(mean->producer) == (1 << 1 | 1 << 2);
}

static bool match_norm(tn_rewriter *r, tn_value *output, tn_match *m)
{
    bool has_form =
        tn_matches(r, output, centred, m) ||
        (tn_matches(r, output, distributed, m) && tn_matches(r, tn_bound(m, 's'), factor, m));
    return has_form && output->shape.rank == 4 &&
           tn_matches(r, tn_bound(m, 'q'), "ADD(v=MEAN(u, _), #e)", m) &&
           tn_matches(r, tn_bound(m, 'u'), deviation, m) && is_spatial_mean(tn_bound(m, 'm')) &&
           is_spatial_mean(tn_bound(m, 'n')) && is_spatial_mean(tn_bound(m, 'v'));
}

bool tn_pass_fuse_instnorm(tn_rewriter *r, const tn_node *node)
{
    tn_match m = {0};
    if (tn_matches(r, node->outputs[0], "MUL(y=INSTANCE_NORM, #g) | ADD(y=INSTANCE_NORM, #b)", &m))
        return tn_fold_into_layer(r, tn_bound(&m, 'y'), tn_bound(&m, 'g'), tn_bound(&m, 'b'));
    if (!match_norm(r, node->outputs[0], &m))
        return false;
    tn_value *x = tn_bound(&m, 'x'), *gamma = tn_bound(&m, 'g'), *beta = tn_bound(&m, 'b');
    int64_t channels = x->shape.dims[3];
    if (!tn_is_epsilon(tn_bound(&m, 'e')) || !tn_size_is_fixed(r, x, 3) ||
        !tn_is_per_channel(gamma, x, channels) || !tn_is_per_channel(beta, x, channels))
        return false;
    gamma = tn_channel_constant(r, gamma, channels, 1);
    beta = tn_channel_constant(r, beta, channels, 0);
    tn_node *norm = tn_rewrite_activated(r, TN_LITE_INSTANCE_NORM, TN_VALUES(x, gamma, beta), NULL);
    tn_set_float(&r->b, &norm->attrs, "epsilon", *(const float *)tn_bound(&m, 'e')->data);
    return true;
}
