/* The convolutions. All are taken as three-dimensional, a 2D one having a depth of 1. */
#include "reference/ops/sums.h"

enum {
    AXES = 3
};

typedef struct axis {
    int64_t input, output, kernel, stride, dilation, pad;
} axis;

typedef struct convolution {
    tn_sums sums;
    tn_tensor_view bias;
    axis axes[AXES];
    size_t taps; /* positions in the kernel */
    size_t input_channels, output_channels;
    size_t groups, group_inputs, group_outputs;
    bool depthwise, transposed;
} convolution;

/* One run of output channels at one position. */
typedef struct site {
    int64_t position[AXES];
    size_t batch, group, channel;
} site;

typedef struct operands {
    int axes;
    size_t zero_points, bias; /* indices of inputs, as tn_sums_prepare takes the first */
    const int64_t *pad, *stride, *dilation;
    bool depthwise, transposed;
} operands;

/* The input index that kernel index `k` reads for output index `at`; negative if there is none. */
static int64_t source(const convolution *c, int along, int64_t at, int64_t k)
{
    const axis *a = &c->axes[along];
    int64_t index;
    if (c->transposed) {
        int64_t spread = at - a->pad - k;
        index = spread % a->stride ? -1 : spread / a->stride;
    } else {
        index = at * a->stride - a->pad + k * a->dilation;
    }
    return index < a->input ? index : -1;
}

/* Adds `count` taps that are neighbours both in the kernel and in the input. */
static void add_taps(convolution *c, const site *s, size_t pixel, size_t tap, size_t count)
{
    size_t x = pixel * c->input_channels + s->group * c->group_inputs;
    if (!c->depthwise) {
        size_t filter = c->taps * c->group_inputs;
        tn_sums_add_rows(&c->sums, x, s->channel * filter + tap * c->group_inputs, filter,
                         count * c->group_inputs);
    } else if (c->groups == 1 && c->input_channels > 1) { /* a lane for each input channel */
        tn_sums_add_lanes(&c->sums, x + s->channel, 1, tap * c->output_channels + s->channel);
    } else {
        tn_sums_add_lanes(&c->sums, x, 0, tap * c->output_channels + s->channel);
    }
}

static void add_kernel_row(convolution *c, const site *s, int64_t first_pixel, int64_t first_tap)
{
    const axis *width = &c->axes[2];
    bool adjacent = !c->depthwise && !c->transposed && c->groups == 1 && width->dilation == 1;
    for (int64_t k = 0, count; k < width->kernel; k += count) {
        int64_t x = source(c, 2, s->position[2], k);
        count = x >= 0 && adjacent ? tn_min(width->kernel - k, width->input - x) : 1;
        if (x >= 0)
            add_taps(c, s, (size_t)(first_pixel + x), (size_t)(first_tap + k), (size_t)count);
    }
}

static void add_kernel(convolution *c, const site *s)
{
    const axis *depth = &c->axes[0], *height = &c->axes[1], *width = &c->axes[2];
    for (int64_t kd = 0; kd < depth->kernel; kd++) {
        int64_t d = source(c, 0, s->position[0], kd);
        for (int64_t ky = 0; d >= 0 && ky < height->kernel; ky++) {
            int64_t y = source(c, 1, s->position[1], ky);
            int64_t row = ((int64_t)s->batch * depth->input + d) * height->input + y;
            if (y >= 0)
                add_kernel_row(c, s, row * width->input,
                               (kd * height->kernel + ky) * width->kernel);
        }
    }
}

/* An implementation may multiply the padding too, which makes NaN of a weight that is not finite.
 * A NaN bound allows for that. */
static void add_padding(convolution *c, const site *s)
{
    c->sums.x_is_padding = true;
    for (size_t tap = 0; tap < c->taps; tap++) {
        bool inside = true;
        int64_t rest = (int64_t)tap;
        for (int along = AXES - 1; along >= 0; rest /= c->axes[along--].kernel)
            inside &= source(c, along, s->position[along], rest % c->axes[along].kernel) >= 0;
        if (!inside)
            add_taps(c, s, 0, tap, 1);
    }
    c->sums.x_is_padding = false;
}

static tn_status convolve_pixel(convolution *c, size_t pixel)
{
    site s = {.batch = pixel};
    for (int along = AXES - 1; along >= 0; along--) {
        s.position[along] = (int64_t)(s.batch % (size_t)c->axes[along].output);
        s.batch /= (size_t)c->axes[along].output;
    }
    for (s.group = 0; s.group < c->groups; s.group++)
        for (size_t first = 0; first < c->group_outputs; first += TN_RUN) {
            s.channel = s.group * c->group_outputs + first;
            tn_sums_begin(&c->sums, tn_run_length(first, c->group_outputs));
            if (c->sums.x.count > 0)
                add_kernel(c, &s);
            if (c->sums.x.count > 0 && c->sums.call->bounds && c->sums.method == TN_SUM_FLOATS)
                add_padding(c, &s);
            TN_TRY(
                tn_sums_end(&c->sums, &c->bias, s.channel, pixel * c->output_channels + s.channel));
        }
    return TN_OK;
}

static tn_status convolve(const tn_ref_call *call, const operands *o)
{
    const int64_t *input = call->node->inputs[0]->shape.dims;
    const int64_t *weight = call->node->inputs[o->zero_points ? 1 : 2]->shape.dims;
    const int64_t *output = call->node->outputs[0]->shape.dims;
    convolution c = {.bias = tn_input(call, o->bias),
                     .axes = {{1, 1, 1, 1, 1, 0}},
                     .taps = 1,
                     .input_channels = (size_t)input[o->axes + 1],
                     .output_channels = (size_t)output[o->axes + 1],
                     .depthwise = o->depthwise,
                     .transposed = o->transposed};
    for (int i = 0; i < o->axes; i++) {
        int64_t kernel = weight[o->depthwise ? i : i + 1];
        c.axes[AXES - o->axes + i] = (axis){
            input[i + 1], output[i + 1], kernel, o->stride[i], o->transposed ? 1 : o->dilation[i],
            o->pad[2 * i]};
        c.taps *= (size_t)kernel;
    }
    if (o->depthwise)
        c.groups = weight[3] == 1 ? 1 : c.input_channels;
    else
        c.groups = o->transposed ? 1 : (size_t)tn_max(tn_attr_int(&call->node->attrs, "groups"), 1);
    c.group_inputs = c.input_channels / c.groups;
    c.group_outputs = c.output_channels / c.groups;

    tn_sums_prepare(&c.sums, call, o->zero_points, c.taps * (o->depthwise ? 1 : c.group_inputs));
    if (call->bounds && o->zero_points && !tn_attr_int(&call->node->attrs, "local_bound"))
        tn_sums_use_largest_x(&c.sums);
    for (size_t pixel = 0; pixel < c.sums.output.count / c.output_channels; pixel++)
        TN_TRY(convolve_pixel(&c, pixel));
    return TN_OK;
}

static operands standard_operands(const tn_ref_call *call, int axes, const char *pad)
{
    const tn_attrs *attrs = &call->node->attrs;
    return (operands){.axes = axes,
                      .zero_points = 3,
                      .bias = 2,
                      .pad = tn_attr_ints(attrs, pad).items,
                      .stride = tn_attr_ints(attrs, "stride").items,
                      .dilation = tn_attr_ints(attrs, "dilation").items};
}

tn_status tn_ref_conv2d(const tn_ref_call *call)
{
    operands o = standard_operands(call, 2, "pad");
    return convolve(call, &o);
}

tn_status tn_ref_conv3d(const tn_ref_call *call)
{
    operands o = standard_operands(call, 3, "pad");
    return convolve(call, &o);
}

tn_status tn_ref_depthwise_conv2d(const tn_ref_call *call)
{
    operands o = standard_operands(call, 2, "pad");
    o.depthwise = true;
    return convolve(call, &o);
}

tn_status tn_ref_transpose_conv2d(const tn_ref_call *call)
{
    operands o = standard_operands(call, 2, "out_pad");
    o.transposed = true;
    return convolve(call, &o);
}

tn_status tn_ref_conv2d_block_scaled(const tn_ref_call *call)
{
    return convolve(call, &(operands){.axes = 2,
                                      .bias = 4,
                                      .pad = call->inputs[5],
                                      .stride = call->inputs[6],
                                      .dilation = call->inputs[7]});
}
