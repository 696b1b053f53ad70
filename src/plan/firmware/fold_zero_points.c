/* sum((x - zero) * w) + bias  =>  sum(x * w) + (bias - zero * sum(w))
 *
 * For int8 convolutions in firmware, whose inner loops then only multiply. Both sides wrap alike,
 * so the result is the same bit for bit. */
#include "kernels/portable/conv.h"
#include "plan/firmware/firmware.h"

static bool is_one_tap_inside(const tn_axis *axis)
{
    return axis->kernel == 1 && axis->pad <= 0 &&
           (int64_t)(axis->out - 1) * axis->stride - axis->pad < axis->in;
}

static tn_folding folding_of(const tn_conv_s8_layer *conv, int32_t depth)
{
    const tn_window *window = &conv->window;
    if (conv->folded || conv->groups != 1 || conv->weight_zero_point != 0 ||
        conv->input_size != 1 || conv->output_size != 1)
        return TN_NOT_FOLDED;
    if (window->batch * window->y.out * window->x.out > 1 && depth <= TN_DEEPEST_PATCH)
        return TN_FOLDED_PATCHES;
    return is_one_tap_inside(&window->y) && is_one_tap_inside(&window->x) ? TN_FOLDED_DIRECT
                                                                          : TN_NOT_FOLDED;
}

static void fold_step(tn_planner *p, tn_step *step)
{
    const tn_conv_s8_layer *conv = step->layer;
    const tn_window *window = &conv->window;
    int32_t depth = window->y.kernel * window->x.kernel * (window->in_channels / conv->groups);
    tn_folding folding = folding_of(conv, depth);
    if (folding == TN_NOT_FOLDED)
        return;
    tn_conv_s8_layer *folded = tn_build_array(&p->b, 1, sizeof *folded);
    int32_t *bias = tn_build_array(&p->b, (size_t)window->out_channels, sizeof *bias);
    if (!folded || !bias)
        return;
    for (int32_t channel = 0; channel < window->out_channels; channel++) {
        uint32_t sum = 0;
        for (int32_t i = 0; i < depth; i++)
            sum += (uint32_t)conv->weights[channel * depth + i];
        bias[channel] =
            (int32_t)((uint32_t)conv->bias[channel] - (uint32_t)conv->input_zero_point * sum);
    }
    *folded = *conv;
    folded->bias = bias;
    folded->folded = folding;
    step->layer = folded;
    step->scratch_bytes = folding == TN_FOLDED_PATCHES ? (size_t)tn_patch_scratch(depth) : 0;
}

void tn_fold_zero_points(tn_planner *p)
{
    for (size_t g = 0; g < p->b.module->graph_count; g++) {
        for (size_t s = 0; p->blocks[g] && s < p->blocks[g]->step_count; s++) {
            tn_step *step = &p->blocks[g]->steps[s];
            if (step->kind == TN_STEP_KERNEL && step->kernel == TN_KERNEL_CONV_S8)
                fold_step(p, step);
        }
    }
}
