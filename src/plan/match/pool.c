/* [SLICE] AVG_POOL2D or MAX_POOL2D [CLAMP]  =>  one step */
#include "kernels/portable/pool.h"

#include <math.h>

#include "plan/match/epilogue.h"
#include "plan/match/window.h"
#include "plan/matchers.h"

/* Sums of int8 over a window of this size stay within RESCALE's range. */
enum {
    LARGEST_WINDOW = 1 << 22
};

bool tn_match_pool(tn_planner *p, const tn_node *node)
{
    bool averages = tn_is_tosa(node, TN_TOSA_AVG_POOL2D);
    if ((!averages && !tn_is_tosa(node, TN_TOSA_MAX_POOL2D)) || !tn_constant_from(node, 1))
        return false;
    tn_dtype dtype = node->inputs[0]->dtype;
    const int64_t *kernel = tn_attr_ints(&node->attrs, "kernel").items;
    tn_window window;
    if ((dtype != TN_INT8 && dtype != TN_FLOAT32) ||
        (dtype == TN_FLOAT32 && tn_attr_int(&node->attrs, "nan_mode") == TN_NAN_IGNORE) ||
        !tn_window_of(node, kernel[0], kernel[1], &window) ||
        kernel[0] * kernel[1] > LARGEST_WINDOW)
        return false;

    tn_value *input = tn_absorb_crop(p, node->inputs[0], &window);
    int64_t rows = window.batch * window.y.out;
    if (dtype == TN_FLOAT32) {
        tn_pool_f32_layer pool = {window, -INFINITY, INFINITY};
        tn_value *output = tn_absorb_float_clamps(p, node->outputs[0], &pool.min, &pool.max);
        tn_add_kernel(p, averages ? TN_KERNEL_AVERAGE_POOL_F32 : TN_KERNEL_MAX_POOL_F32, &pool,
                      sizeof pool, rows, &input, 1, output);
        return true;
    }
    tn_pool_s8_layer pool = {window, .min = INT8_MIN, .max = INT8_MAX};
    if (averages) {
        pool.input_zero_point = (int32_t)tn_constant_int(node->inputs[1], 0);
        pool.output_zero_point = (int32_t)tn_constant_int(node->inputs[2], 0);
    }
    tn_value *output = tn_absorb_int_clamps(p, node->outputs[0], &pool.min, &pool.max);
    tn_add_kernel(p, averages ? TN_KERNEL_AVERAGE_POOL_S8 : TN_KERNEL_MAX_POOL_S8, &pool,
                  sizeof pool, rows, &input, 1, output);
    return true;
}
