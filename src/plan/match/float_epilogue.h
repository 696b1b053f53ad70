/* The operators that a float convolution's kernel can apply as it stores:
 *
 *     [MUL or ADD by channel]... [CLAMP] [ADD of a residual] [PReLU] [CLAMP] */
#ifndef TN_PLAN_MATCH_FLOAT_EPILOGUE_H
#define TN_PLAN_MATCH_FLOAT_EPILOGUE_H

#include "kernels/portable/conv.h"
#include "plan/planner.h"

/* The floats of a constant that has one for each channel or one in all, with one for each. */
const float *tn_per_channel_floats(tn_planner *p, const tn_value *constant, int32_t channels);

/* Claims those that follow `value`, and returns their result. `residual` is set if there is one. */
tn_value *tn_absorb_float_epilogue(tn_planner *p, tn_value *value, tn_conv_f32_layer *conv,
                                   tn_value **residual);

#endif
