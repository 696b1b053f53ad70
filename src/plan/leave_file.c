/* A run never reads the model's file. Most of it is the weights of convolutions, which their jobs
 * pack. All else is copied before the matchers point at it, and such weights as turn out not to be
 * packed, afterwards. */
#include "ir/detach.h"
#include "kernels/portable/conv.h"
#include "plan/stages.h"

static bool is_filter(const tn_node *node, size_t input)
{
    return input == 1 &&
           (tn_is_tosa(node, TN_TOSA_CONV2D) || tn_is_tosa(node, TN_TOSA_DEPTHWISE_CONV2D));
}

void tn_copy_plain_constants(tn_planner *p, tn_mapping *source, tn_isa isa)
{
    tn_detach_constants(&p->b, source, isa == TN_ISA_PORTABLE ? NULL : is_filter);
}

void tn_copy_constant_operands(tn_planner *p, tn_mapping *source, const tn_step *step)
{
    for (size_t i = 0; i < step->input_count; i++) {
        tn_value *value = (tn_value *)step->operands[i].value;
        if (tn_mapping_holds(source, value->data))
            value->data = tn_detached(&p->b, source, value->data, tn_value_bytes(value));
    }
}

static size_t weight_count(const tn_window *window, int32_t groups)
{
    return (size_t)window->out_channels * (size_t)window->y.kernel * (size_t)window->x.kernel *
           (size_t)(window->in_channels / groups);
}

bool tn_copy_filter(tn_planner *p, tn_mapping *source, tn_step *step)
{
    const void *before = NULL, *after = NULL;
    if (step->kernel == TN_KERNEL_CONV_S8 || step->kernel == TN_KERNEL_DEPTHWISE_S8) {
        tn_conv_s8_layer *conv = (tn_conv_s8_layer *)step->layer;
        before = conv->weights;
        after = conv->weights =
            tn_detached(&p->b, source, before, weight_count(&conv->window, conv->groups));
    } else if (step->kernel == TN_KERNEL_CONV_F32 || step->kernel == TN_KERNEL_DEPTHWISE_F32) {
        tn_conv_f32_layer *conv = (tn_conv_f32_layer *)step->layer;
        before = conv->weights;
        after = conv->weights = tn_detached(
            &p->b, source, before, weight_count(&conv->window, conv->groups) * sizeof(float));
    }
    return after != before;
}
