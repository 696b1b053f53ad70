/* Rules of the operators that slide a window: convolutions and pools. */
#include "tosa/combinations.h"
#include "tosa/rules/families.h"

/* clang-format off */
TYPES(max_pool, {V10, INT, I8}, {V10, INT | TN_EXT_INT16, I16}, {V10, FP, FLOATS | FP8});
TYPES(avg_pool, {V10, INT, I8, .accumulator = I32},
      {V10, INT | TN_EXT_INT16, I16, .accumulator = I32},
      {V10, FP, FP8 | F16, .accumulator = F16}, {V10, FP, FLOATS, .accumulator = F32});
#define CONVOLUTIONS_OF_1_0 \
    {V10, INT, I8, I32, I8 | I4, I32}, {V10, INT, I16, I48, I8, I48}, \
    {V10, FP, E4M3, F16, E4M3, F16}, {V10, FP, E5M2, F16, E5M2, F16}, \
    {V10, FP, F16, F16, F16, F16 | F32}, {V10, FP, BF16, BF16, BF16, F32}, \
    {V10, FP, F32, F32, F32, F32}
TYPES(conv, CONVOLUTIONS_OF_1_0, {V11, FP, NARROW & ~BF16, F16, NARROW & ~BF16, F16 | F32},
      {V11, FP, NARROW & ~F16, BF16, NARROW & ~F16, BF16 | F32},
      {V11, FP, NARROW | F32, F32, NARROW | F32, F32});
TYPES(depthwise, CONVOLUTIONS_OF_1_0, {V11, FP, E4M3, F32, E4M3, F32},
      {V11, FP, E5M2, F32, E5M2, F32});
TYPES(block_conv, {V11, FP | TN_EXT_MXFP_CONV, MXFP, F32});
/* clang-format on */

enum {
    FROM_ATTRIBUTE = 0 /* in place of the index of an input */
};

typedef struct window {
    int axes;                                        /* 2, or 3 with depth */
    const int64_t *kernel, *stride, *dilation, *pad; /* NULL while not known */
    bool broken;
} window;

static const int64_t undilated[] = {1, 1};

static const char *axis_name(const window *w, int axis)
{
    static const char *const names[] = {"depth", "height", "width"};
    return names[3 - w->axes + axis];
}

/* Reads the list `name`, which also names its rule, and checks its range. */
static const int64_t *read_list(tn_judge *j, window *w, const char *name, size_t input, int count,
                                int64_t least, tn_level_limit limit)
{
    const int64_t *items;
    bool listed = input == FROM_ATTRIBUTE
                      ? tn_expect_ints(j, name, (size_t)count, &items)
                      : tn_expect_shape_input(j, input, (size_t)count, name, &items);
    w->broken |= !listed;
    if (!listed || !items)
        return NULL;
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (int i = 0; i < count; i++) {
        low = items[i] < low ? items[i] : low;
        high = items[i] > high ? items[i] : high;
    }
    tn_level_check(j, limit, high, name);
    w->broken |= !TN_ERROR_IF(j, low < least || high > INT32_MAX, name,
                              "%s is %s; each value must be at least %" PRId64 " and fit 32 bits",
                              name, tn_list_text(items, (size_t)count).text, least);
    return items;
}

/* The output's shape, but for its channels. `input` is [N, the window's axes, C]. */
static bool slide(tn_judge *j, const window *w, const tn_shape *input, tn_shape *out_shape)
{
    if (w->broken)
        return false;
    if (!w->kernel || !w->stride || !w->dilation || !w->pad) {
        const tn_shape *declared = tn_declared_shape(j, input->rank);
        if (declared) {
            *out_shape = *declared;
            out_shape->dims[0] = input->dims[0];
        }
        return declared;
    }
    bool exact = true;
    *out_shape = *input;
    for (int axis = 0; axis < w->axes; axis++) {
        int64_t padded = input->dims[axis + 1] + w->pad[2 * axis] + w->pad[2 * axis + 1];
        int64_t reach = tn_saturating_mul(w->kernel[axis] - 1, w->dilation[axis]) + 1;
        int64_t stride = w->stride[axis];
        exact &= TN_ERROR_IF(j, (padded - reach) % stride != 0, "exact-division",
                             "the padded %s %" PRId64 " less the kernel's %" PRId64
                             " is not a multiple of the stride %" PRId64,
                             axis_name(w, axis), padded, reach, stride);
        out_shape->dims[axis + 1] = (padded - reach) / stride + 1;
    }
    return exact;
}

static void pool(tn_judge *j, size_t lists)
{
    window w = {2, .dilation = undilated};
    w.kernel = read_list(j, &w, "kernel", lists, 2, 1, TN_LEVEL_KERNEL);
    w.stride = read_list(j, &w, "stride", lists ? lists + 1 : 0, 2, 1, TN_LEVEL_STRIDE);
    w.pad = read_list(j, &w, "pad", lists ? lists + 2 : 0, 4, 0, TN_LEVEL_KERNEL);
    if (w.kernel && w.pad)
        TN_ERROR_IF(j,
                    w.pad[0] >= w.kernel[0] || w.pad[1] >= w.kernel[0] || w.pad[2] >= w.kernel[1] ||
                        w.pad[3] >= w.kernel[1],
                    "pad", "pad is %s; each value must be less than the kernel, %s",
                    tn_list_text(w.pad, 4).text, tn_list_text(w.kernel, 2).text);
    const tn_value *input = j->in[0];
    tn_shape shape;
    if (!tn_expect_rank(j, input, 4, "the input") || !slide(j, &w, &input->shape, &shape))
        return;
    shape.dims[3] = input->shape.dims[3];
    tn_expect_output_like(j, 0, input, &shape);
    TN_ERROR_IF(j, tn_value_count(input) == 0 && tn_shape_count(&shape) > 0, "shape",
                "the input of shape %s leaves the windows empty",
                tn_shape_text(&input->shape).text);
}

void tn_rule_max_pool(tn_judge *j)
{
    tn_expect_kind(j, j->in[0], TN_KIND_NUMBER, "the input");
    tn_expect_nan_mode(j);
    pool(j, j->node->input_count > 1 ? 1 : FROM_ATTRIBUTE);
}

void tn_rule_avg_pool(tn_judge *j)
{
    if (tn_expect_kind(j, j->in[0], TN_KIND_NUMBER, "the input")) {
        tn_expect_zero_point(j, 1, j->in[0]->dtype, "input_zp");
        tn_expect_zero_point(j, 2, j->in[0]->dtype, "output_zp");
    }
    pool(j, j->node->input_count > 3 ? 3 : FROM_ATTRIBUTE);
}

static bool expect_ranks(tn_judge *j, const tn_value *weight, int axes)
{
    bool ranked = tn_expect_rank(j, j->in[0], axes + 2, "the input");
    return tn_expect_rank(j, weight, axes + 2, "the weight") && ranked;
}

static void expect_kernel(tn_judge *j, window *w)
{
    for (int axis = 0; axis < w->axes; axis++) {
        w->broken |= !TN_ERROR_IF(j, w->kernel[axis] < 1, "kernel", "the weight has no %s",
                                  axis_name(w, axis));
        if (w->dilation)
            tn_level_check(j, TN_LEVEL_KERNEL,
                           tn_saturating_mul(w->kernel[axis], w->dilation[axis]),
                           "the kernel's size times its dilation");
    }
}

static window convolution_window(tn_judge *j, int axes, const int64_t *kernel, size_t lists)
{
    window w = {axes, kernel};
    w.pad = read_list(j, &w, "pad", lists, 2 * axes, 0, TN_LEVEL_KERNEL);
    w.stride = read_list(j, &w, "stride", lists ? lists + 1 : 0, axes, 1, TN_LEVEL_STRIDE);
    w.dilation = read_list(j, &w, "dilation", lists ? lists + 2 : 0, axes, 1, TN_LEVEL_KERNEL);
    expect_kernel(j, &w);
    return w;
}

static void expect_channels(tn_judge *j, int64_t wanted)
{
    int64_t found = j->in[0]->shape.dims[j->in[0]->shape.rank - 1];
    TN_ERROR_IF(j, found != wanted, "shape",
                "the weight takes %" PRId64 " input channels; the input has %" PRId64, wanted,
                found);
}

/* `shape` is NULL if the window has left it open. */
static void expect_bias_and_output(tn_judge *j, const tn_value *bias, int64_t channels,
                                   tn_shape *shape)
{
    if (tn_expect_rank(j, bias, 1, "the bias"))
        TN_ERROR_IF(j, bias->shape.dims[0] != channels && bias->shape.dims[0] != 1, "bias",
                    "the bias has %" PRId64
                    " values; it must have 1 or one for each of the %" PRId64 " output channels",
                    bias->shape.dims[0], channels);
    if (!shape)
        return;
    shape->dims[shape->rank - 1] = channels;
    unsigned kind = tn_dtype_is_float(j->in[0]->dtype) ? TN_KIND_FLOAT : TN_KIND_INT;
    if (tn_expect_output_kind(j, 0, kind, bias->dtype, shape))
        tn_expect_same_type(j, bias, j->out[0], "the bias");
}

static void expect_convolution_factors(tn_judge *j)
{
    tn_expect_factors(j, 3, (const char *[]){"the input", "the weight", "input_zp", "weight_zp"});
}

static void convolution(tn_judge *j, int axes, const tn_value *weight, const tn_value *bias,
                        size_t lists)
{
    if (!expect_ranks(j, weight, axes))
        return;
    const int64_t *dims = weight->shape.dims; /* [OC, kernel, IC] */
    int64_t groups = tn_attr_int(j->attrs, "groups");
    groups = groups ? groups : 1;
    if (groups != 1)
        tn_need(j, TN_SPEC_SUPERSET, 0, "a convolution in groups");
    TN_ERROR_IF(j, groups < 1 || dims[0] % groups, "attribute",
                "groups is %" PRId64 "; it must divide the %" PRId64 " output channels", groups,
                dims[0]);
    expect_channels(j, tn_saturating_mul(dims[axes + 1], groups));
    window w = convolution_window(j, axes, dims + 1, lists);
    tn_shape shape;
    expect_bias_and_output(j, bias, dims[0],
                           slide(j, &w, &j->in[0]->shape, &shape) ? &shape : NULL);
}

void tn_rule_conv2d(tn_judge *j)
{
    expect_convolution_factors(j);
    convolution(j, 2, j->in[1], j->in[2], FROM_ATTRIBUTE);
}

void tn_rule_conv3d(tn_judge *j)
{
    expect_convolution_factors(j);
    convolution(j, 3, j->in[1], j->in[2], FROM_ATTRIBUTE);
}

void tn_rule_conv2d_block_scaled(tn_judge *j)
{
    tn_expect_block_size(j, true);
    tn_expect_scaled_pair(j, 0, "the input");
    tn_expect_scaled_pair(j, 2, "the weight");
    tn_expect_same_type(j, j->in[2], j->in[0], "the weight");
    convolution(j, 2, j->in[2], j->in[4], 5);
}

void tn_rule_depthwise_conv2d(tn_judge *j)
{
    expect_convolution_factors(j);
    if (!expect_ranks(j, j->in[1], 2))
        return;
    const int64_t *dims = j->in[1]->shape.dims; /* [KH, KW, C, M] */
    expect_channels(j, dims[2]);
    window w = convolution_window(j, 2, dims, FROM_ATTRIBUTE);
    tn_shape shape;
    expect_bias_and_output(j, j->in[2], dims[2] * dims[3],
                           slide(j, &w, &j->in[0]->shape, &shape) ? &shape : NULL);
}

void tn_rule_transpose_conv2d(tn_judge *j)
{
    expect_convolution_factors(j);
    if (!expect_ranks(j, j->in[1], 2))
        return;
    const int64_t *dims = j->in[1]->shape.dims; /* [OC, KH, KW, IC] */
    expect_channels(j, dims[3]);
    window w = {2, dims + 1, .dilation = undilated};
    w.pad = read_list(j, &w, "out_pad", FROM_ATTRIBUTE, 4, INT32_MIN, TN_LEVEL_KERNEL);
    w.stride = read_list(j, &w, "stride", FROM_ATTRIBUTE, 2, 1, TN_LEVEL_STRIDE);
    expect_kernel(j, &w);
    tn_shape shape = j->in[0]->shape;
    for (int axis = 0; axis < 2 && !w.broken; axis++) {
        int64_t before = w.pad[2 * axis], after = w.pad[2 * axis + 1], kernel = w.kernel[axis];
        TN_ERROR_IF(j, before <= -kernel || after <= -kernel, "pad",
                    "out_pad is %s; it must crop less than the kernel's %s, %" PRId64,
                    tn_list_text(w.pad, 4).text, axis_name(&w, axis), kernel);
        shape.dims[axis + 1] =
            tn_saturating_mul(shape.dims[axis + 1] - 1, w.stride[axis]) + before + after + kernel;
    }
    expect_bias_and_output(j, j->in[2], dims[0], w.broken ? NULL : &shape);
}
