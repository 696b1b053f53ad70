#include "kernels/portable/resize.h"

#include <stdlib.h>

#include "kernels/portable/general.h"
#include "plan/match/centred.h"
#include "plan/match/composites.h"
#include "plan/match/epilogue.h"
#include "plan/match/general.h"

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

/* On the host:  RESIZE [ADD to itself] RESCALE by a power of two  =>  one step */
static bool add_rounded(tn_planner *p, const tn_node *node, const tn_resize_layer *resize,
                        int64_t parts)
{
    tn_value *sums = node->outputs[0];
    const tn_node *twice = tn_last_user(p, sums);
    bool doubles = tn_is_tosa(twice, TN_TOSA_ADD) && twice->inputs[0] == twice->inputs[1] &&
                   tn_use_count(p, sums) == 2;
    const tn_node *rescale = tn_sole_user(p, doubles ? twice->outputs[0] : sums);
    if (p->target->saves_space || !tn_is_plain_rescale(rescale, TN_INT32, TN_INT8) ||
        tn_constant_int(rescale->inputs[1], 0) != 1 << 30 || tn_constant_int(rescale->inputs[4], 0))
        return false;
    int32_t shift = (int32_t)tn_constant_int(rescale->inputs[2], 0) - 30;
    if (shift < 1 || shift > 30)
        return false;
    tn_resize_rounded_layer rounded = {*resize, 1 + doubles, shift,
                                       shift > 1 && tn_attr_int(&rescale->attrs, "rounding_mode") ==
                                                        TN_DOUBLE_ROUND};
    if (doubles)
        tn_claim(p, twice);
    tn_claim(p, rescale);
    tn_add_kernel(p, TN_KERNEL_RESIZE_ROUNDED_S8, &rounded, sizeof rounded, parts, node->inputs, 1,
                  rescale->outputs[0]);
    return true;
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
    resize.y.snaps = resize.x.snaps = p->b.module->wraps;
    int64_t parts = input->shape.dims[0] * resize.y.out;
    if (kernel != TN_KERNEL_RESIZE_BILINEAR_S8 || !add_rounded(p, node, &resize, parts))
        tn_add_kernel(p, kernel, &resize, sizeof resize, parts, node->inputs, 1, node->outputs[0]);
    return true;
}

bool tn_match_any_resize(tn_planner *p, const tn_node *node)
{
    const tn_value *input = node->inputs[0];
    tn_blend_layer blend = {{.channels = (int32_t)input->shape.dims[3]},
                            tn_element_of(input->dtype),
                            tn_int_type_of(node->outputs[0])};
    if (!tn_node_fits_kernels(node) || !tn_constant_from(node, 1) || !tn_has_int_element(input) ||
        !tn_has_int_element(node->outputs[0]) ||
        tn_attr_int(&node->attrs, "mode") != TN_RESIZE_BILINEAR ||
        !read_axis(node, 0, 1 << 24, &blend.resize.y) ||
        !read_axis(node, 1, 1 << 24, &blend.resize.x))
        return false;
    tn_add_kernel(p, TN_KERNEL_RESIZE_BILINEAR_INT, &blend, sizeof blend,
                  input->shape.dims[0] * blend.resize.y.out, node->inputs, 1, node->outputs[0]);
    return true;
}

/* Aligned corners count the gaps between samples, and not the samples. */
static float float_step(const tn_node *node, int axis)
{
    int64_t in = node->inputs[0]->shape.dims[axis], out = node->outputs[0]->shape.dims[axis];
    int64_t fewer = tn_attr_int(&node->attrs, "align_corners") && out > 1;
    return (float)(in - fewer) / (float)(out - fewer);
}

void tn_plan_uint8_resize(tn_planner *p, const tn_node *node)
{
    const int64_t *in = node->inputs[0]->shape.dims, *out = node->outputs[0]->shape.dims;
    tn_resize_u8_layer resize = {
        (int32_t)in[1],      (int32_t)in[2],
        (int32_t)out[1],     (int32_t)out[2],
        (int32_t)in[3],      tn_attr_int(&node->attrs, "half_pixel_centers") != 0,
        float_step(node, 1), float_step(node, 2)};
    tn_add_kernel(p, TN_KERNEL_RESIZE_BILINEAR_U8, &resize, sizeof resize, out[0] * out[1],
                  node->inputs, 1, node->outputs[0])
        ->scratch_bytes = 2 * (size_t)(in[2] * in[3]) * sizeof(float);
}
