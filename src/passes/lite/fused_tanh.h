/* ONE applies a fused TANH to a float result, where most of TFLite's kernels pass over it. So a
 * model that changes its format must say the same thing in other words:
 *
 *    to Circle:  conv(x, TANH)  =>  conv(x)
 *    to TFLite:  conv(x, TANH)  =>  tanh(conv(x)) */
#ifndef TN_PASSES_FUSED_TANH_H
#define TN_PASSES_FUSED_TANH_H

#include "ir/graph.h"
#include "lite/types.h"

/* The result borrows from `module`. It is NULL if the module means the same in `target` already. */
tn_status tn_translate_fused_tanh(const tn_module *module, tn_lite_format target,
                                  tn_module **out_module, tn_error *err);

#endif
