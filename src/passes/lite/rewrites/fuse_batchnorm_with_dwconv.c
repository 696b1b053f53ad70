/* DEPTHWISE_CONV_2D(x, w, b) * scale + offset  =>  DEPTHWISE_CONV_2D(x, w * scale, b * scale +
 * offset)
 *
 * Applies to float32 constants, with a scale and an offset for each output channel, when nothing
 * else reads the steps between. Each channel is linear in its own weights and bias. */
#include "passes/lite/pass.h"

bool tn_pass_fuse_batchnorm_with_dwconv(tn_rewriter *r, const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_ADD) && tn_fold_batch_norm(r, TN_LITE_DEPTHWISE_CONV_2D);
}
