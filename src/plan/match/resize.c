#include "kernels/portable/resize.h"

#include <stdlib.h>

#include "plan/match/epilogue.h"
#include "plan/matchers.h"

/* Two such units, times an int8, fit int32. */
enum {
    LARGEST_BLENDING_UNIT = 2048
};

static bool read_axis(const tn_node *node, size_t index, int64_t largest_unit, tn_resize_axis *axis)
{
    int64_t unit = tn_constant_int(node->inputs[1], 2 * index);
    int64_t step = tn_constant_int(node->inputs[1], 2 * index + 1);
    int64_t offset = tn_constant_int(node->inputs[2], index);
    int64_t in = node->inputs[0]->shape.dims[1 + index],
            out = node->outputs[0]->shape.dims[1 + index];
    *axis =
        (tn_resize_axis){(int32_t)in, (int32_t)out, (int32_t)unit, (int32_t)step, (int32_t)offset};
    return unit <= largest_unit && step <= (1 << 29) / out && llabs(offset) <= 1 << 29;
}

bool tn_match_resize(tn_planner *p, const tn_node *node)
{
    if (!tn_is_tosa(node, TN_TOSA_RESIZE) || !tn_constant_from(node, 1))
        return false;
    const tn_value *input = node->inputs[0];
    tn_dtype to = node->outputs[0]->dtype;
    tn_resize_layer resize = {.channels = (int32_t)input->shape.dims[3]};
    tn_kernel_id kernel = TN_KERNEL_RESIZE_NEAREST;
    if (tn_attr_int(&node->attrs, "mode") != TN_RESIZE_BILINEAR)
        resize.channels *= (int32_t)tn_dtype_size(to);
    else if (input->dtype == TN_INT8 && to == TN_INT32)
        kernel = TN_KERNEL_RESIZE_BILINEAR_S8;
    else if (input->dtype == TN_FLOAT32 && !p->checked)
        kernel = TN_KERNEL_RESIZE_BILINEAR_F32;
    else
        return false;
    int64_t largest_unit = kernel == TN_KERNEL_RESIZE_BILINEAR_S8 ? LARGEST_BLENDING_UNIT : 1 << 24;
    if (!read_axis(node, 0, largest_unit, &resize.y) ||
        !read_axis(node, 1, largest_unit, &resize.x))
        return false;
    tn_add_kernel(p, kernel, &resize, sizeof resize, input->shape.dims[0] * resize.y.out,
                  node->inputs, 1, node->outputs[0]);
    return true;
}
