#include "plan/match/window.h"

#include <math.h>
#include <string.h>

#include "plan/match/epilogue.h"

enum {
    LONGEST_AXIS = 1 << 28,
    USUAL_STRIDES = 16,
    /* Kernels index the padded image in int32, and some copy it. In elements: */
    MOST_PADDED_GROWTH = 128,
    FREE_PADDING = 1 << 20
};

/* The input position just past the last tap of the last window. */
static int64_t reach_of(const tn_axis *axis)
{
    return (int64_t)(axis->out - 1) * axis->stride + (int64_t)(axis->kernel - 1) * axis->dilation +
           1 - axis->pad;
}

static bool read_axis(const tn_node *node, int index, int64_t kernel, tn_axis *axis)
{
    tn_ints dilations = tn_attr_ints(&node->attrs, "dilation");
    int64_t dilation = dilations.count ? dilations.items[index] : 1;
    int64_t stride = tn_attr_ints(&node->attrs, "stride").items[index];
    int64_t pad = tn_attr_ints(&node->attrs, "pad").items[2 * index];
    /* A step that is never taken may be of any size. */
    if (kernel == 1 && dilation > node->inputs[0]->shape.dims[1 + index])
        dilation = 1;
    if (node->outputs[0]->shape.dims[1 + index] == 1 && stride > USUAL_STRIDES)
        stride = 1;
    if (kernel > LONGEST_AXIS || dilation > LONGEST_AXIS || stride > LONGEST_AXIS ||
        pad > LONGEST_AXIS)
        return false;
    *axis = (tn_axis){.in = (int32_t)node->inputs[0]->shape.dims[1 + index],
                      .out = (int32_t)node->outputs[0]->shape.dims[1 + index],
                      .kernel = (int32_t)kernel,
                      .stride = (int32_t)stride,
                      .dilation = (int32_t)dilation,
                      .pad = (int32_t)pad};
    return reach_of(axis) <= LONGEST_AXIS;
}

static bool is_mostly_padding(const tn_window *w)
{
    double padded = (double)(w->y.pad + reach_of(&w->y)) * (double)(w->x.pad + reach_of(&w->x));
    double pixels = fmax((double)w->y.in * w->x.in, (double)w->y.out * w->x.out);
    return padded * w->in_channels >
           fmin(MOST_PADDED_GROWTH * pixels * w->in_channels + FREE_PADDING, INT32_MAX);
}

bool tn_window_of(const tn_node *node, int64_t kernel_height, int64_t kernel_width,
                  tn_window *window)
{
    window->batch = (int32_t)node->inputs[0]->shape.dims[0];
    window->in_channels = (int32_t)node->inputs[0]->shape.dims[3];
    window->out_channels = (int32_t)node->outputs[0]->shape.dims[3];
    return read_axis(node, 0, kernel_height, &window->y) &&
           read_axis(node, 1, kernel_width, &window->x) && !is_mostly_padding(window);
}

static bool keeps_batch_and_channels(const tn_node *node)
{
    const int64_t *from = node->inputs[0]->shape.dims, *to = node->outputs[0]->shape.dims;
    return tn_constant_from(node, 1) && from[0] == to[0] && from[3] == to[3];
}

tn_value *tn_absorb_crop(tn_planner *p, tn_value *input, tn_window *window)
{
    const tn_node *slice = tn_sole_producer(p, input);
    if (!tn_is_tosa(slice, TN_TOSA_SLICE) || !keeps_batch_and_channels(slice))
        return input;
    tn_axis *axes[] = {&window->y, &window->x};
    const int64_t *whole = slice->inputs[0]->shape.dims + 1;
    for (int i = 0; i < 2; i++)
        if (tn_constant_int(slice->inputs[1], 1 + i) != 0 ||
            (whole[i] != axes[i]->in && reach_of(axes[i]) > axes[i]->in))
            return input;
    for (int i = 0; i < 2; i++)
        axes[i]->in = (int32_t)whole[i];
    tn_claim(p, slice);
    return slice->inputs[0];
}

tn_value *tn_absorb_pad(tn_planner *p, tn_value *input, const tn_value *zero, tn_window *window)
{
    const tn_node *pad = tn_sole_producer(p, input);
    if (!tn_is_tosa(pad, TN_TOSA_PAD) || !keeps_batch_and_channels(pad) ||
        window->y.in > LONGEST_AXIS || window->x.in > LONGEST_AXIS ||
        memcmp(pad->inputs[2]->data, zero->data, tn_dtype_size(input->dtype)) != 0)
        return input;
    tn_axis *axes[] = {&window->y, &window->x};
    for (int i = 0; i < 2; i++) {
        axes[i]->in = (int32_t)pad->inputs[0]->shape.dims[1 + i];
        axes[i]->pad += (int32_t)tn_constant_int(pad->inputs[1], 2 + 2 * i);
    }
    tn_claim(p, pad);
    return pad->inputs[0];
}
