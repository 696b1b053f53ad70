/* The rules on attributes that later became inputs, or changed their meaning. */
#include "tosa/versions/rules.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MAX_FINDINGS = 1000,
    MAX_RESIZED = 16383,
    OLD_MAX_SCALE = 64 /* of level 8K, until 0.80 */
};

typedef struct old_judge {
    tn_builder *b;
    tn_tosa_past *past;
    tn_tosa_version version;
    const tn_node *node;
    const tn_attrs *attrs;
    const tn_value *input, *output; /* the first of each */
    bool is_sound;
} old_judge;

TN_PRINTF(4, 5)
static void find(old_judge *j, tn_status status, const char *rule, const char *format, ...)
{
    tn_tosa_past *past = j->past;
    bool only_at_8k = strcmp(rule, "MAX_SCALE") == 0;
    j->is_sound &= only_at_8k;
    if (past->count >= (only_at_8k ? MAX_FINDINGS / 2 : MAX_FINDINGS) || j->b->status != TN_OK)
        return;
    tn_error text;
    va_list args;
    va_start(args, format);
    tn_vfail(&text, status, format, args);
    va_end(args);
    const char *message = tn_build_string(j->b, text.message, strlen(text.message));
    if (tn_arena_reserve(&j->b->module->arena, &past->findings, past->count, &past->capacity,
                         sizeof *past->findings))
        past->findings[past->count++] =
            (tn_old_finding){{status, j->b->graph, j->node, rule, message}, only_at_8k};
    else
        tn_build_check(j->b, tn_fail_memory(j->b->err));
}

/* Each gives whether the rule held. */
#define ERROR_IF(j, broken, ...) (!(broken) || (find(j, TN_INVALID_MODEL, __VA_ARGS__), false))
#define REQUIRE(j, holds, ...) ((holds) || (find(j, TN_UNPREDICTABLE, __VA_ARGS__), false))

static const int64_t *expect_ints(old_judge *j, const char *name, size_t count)
{
    tn_ints list = tn_attr_ints(j->attrs, name);
    return ERROR_IF(j, list.count != count, "attribute", "%s has %zu values; it must have %zu",
                    name, list.count, count)
               ? list.items
               : NULL;
}

static bool expect_rank(old_judge *j, const tn_value *value, int rank, const char *role)
{
    return ERROR_IF(j, value->shape.rank != rank, "rank", "%s has rank %d; it must have rank %d",
                    role, value->shape.rank, rank);
}

static bool expect_fit(old_judge *j, const char *name, int64_t value, tn_dtype dtype)
{
    return ERROR_IF(j, value < tn_dtype_min(dtype) || value > tn_dtype_max(dtype), "attribute",
                    "%s is %" PRId64 ", which is no %s", name, value, tn_dtype_label(dtype));
}

static void expect_zero_point(old_judge *j, const char *name, tn_dtype dtype)
{
    int64_t value = tn_attr_int(j->attrs, name);
    if (dtype == TN_INT8 || dtype == TN_UINT8)
        expect_fit(j, name, value, dtype);
    else
        ERROR_IF(j, value != 0 && (dtype != TN_UINT16 || value != 32768), "zero-point",
                 "%s is %" PRId64 "; it must be 0%s for %s", name, value,
                 dtype == TN_UINT16 ? " or 32768" : "", tn_dtype_label(dtype));
}

static void judge_products(old_judge *j)
{
    const tn_value *weight = j->node->inputs[1], *bias = j->node->inputs[2];
    expect_zero_point(j, "input_zp", j->input->dtype);
    expect_zero_point(j, "weight_zp", weight->dtype);
    int rank = j->output->shape.rank;
    int64_t channels = rank ? j->output->shape.dims[rank - 1] : 1;
    bool may_broadcast =
        j->version >= (j->node->op->id == TN_RETIRED_FULLY_CONNECTED ? TN_V0_90_DRAFT : TN_V0_80_0);
    ERROR_IF(j, !may_broadcast && tn_value_count(bias) == 1 && channels != 1, "bias",
             "the bias has 1 value; in TOSA %s it must have one for each of the %" PRId64
             " output channels",
             tn_tosa_version_name(j->version), channels);
}

static void judge_fully_connected(old_judge *j)
{
    const tn_value *weight = j->node->inputs[1];
    judge_products(j);
    if (!expect_rank(j, j->input, 2, "the input") || !expect_rank(j, weight, 2, "the weight"))
        return;
    tn_shape shape = TN_SHAPE_OF(j->input->shape.dims[0], weight->shape.dims[0]);
    ERROR_IF(j, !tn_shape_equal(&j->output->shape, &shape), "output-shape",
             "the output has shape %s; it must be %s", tn_shape_text(&j->output->shape).text,
             tn_shape_text(&shape).text);
}

static void judge_transpose_conv(old_judge *j)
{
    judge_products(j);
    if (!expect_rank(j, j->input, 4, "the input") || !expect_rank(j, j->output, 4, "the output") ||
        !expect_rank(j, j->node->inputs[1], 4, "the weight"))
        return;
    const int64_t *stated =
        j->version <= TN_V0_100_BYTES ? expect_ints(j, "output_shape", 4) : j->output->shape.dims;
    ERROR_IF(j, stated && memcmp(stated, j->output->shape.dims, 4 * sizeof *stated) != 0,
             "output-shape", "output_shape is %s, but the output has shape %s",
             tn_list_text(stated, 4).text, tn_shape_text(&j->output->shape).text);
    if (j->version > TN_V0_30)
        return;
    const int64_t *stride = expect_ints(j, "stride", 2);
    const int64_t *dilation = j->version <= TN_V0_24 ? expect_ints(j, "dilation", 2) : NULL;
    ERROR_IF(j, stride && (stride[0] < 1 || stride[1] < 1), "stride",
             "stride is %s; each value must be at least 1", tn_list_text(stride, 2).text);
    ERROR_IF(j, dilation && (dilation[0] < 1 || dilation[1] < 1), "dilation",
             "dilation is %s; each value must be at least 1", tn_list_text(dilation, 2).text);
    if (j->version <= TN_V0_25 && tn_attr_ints(j->attrs, "out_pad").count == 2)
        return;
    const int64_t *crop = expect_ints(j, "out_pad", 4);
    for (int axis = 0; axis < 2 && crop && j->is_sound; axis++) {
        int64_t size = (j->input->shape.dims[axis + 1] - 1) * stride[axis] - crop[2 * axis] -
                       crop[2 * axis + 1] + j->node->inputs[1]->shape.dims[axis + 1];
        ERROR_IF(j, crop[2 * axis] < 0 || crop[2 * axis + 1] < 0, "pad",
                 "out_pad is %s; each value must be at least 0", tn_list_text(crop, 4).text);
        ERROR_IF(j, size != j->output->shape.dims[axis + 1], "output-shape",
                 "the output's %s is %" PRId64 "; with out_pad taken off it must be %" PRId64,
                 axis ? "width" : "height", j->output->shape.dims[axis + 1], size);
    }
}

/* A position is counted in input elements. Both its neighbours may not lie outside. */
static void require_positions(old_judge *j, int axis, double first, double last)
{
    int64_t size = j->input->shape.dims[axis + 1];
    REQUIRE(j, first >= -1 && last < (double)size, "scale",
            "it samples the %s from %g to %g; positions must be at least -1 and below %" PRId64,
            axis ? "width" : "height", first, last, size);
}

static void judge_fixed_point_steps(old_judge *j)
{
    int64_t shift = tn_attr_int(j->attrs, "shift");
    const int64_t *stride = expect_ints(j, "stride", 2), *offset = expect_ints(j, "offset", 2);
    ERROR_IF(j, shift < 1 || shift > 11, "scale", "shift is %" PRId64 "; it must be from 1 to 11",
             shift);
    for (int axis = 0; axis < 2 && j->is_sound; axis++) {
        int64_t limit = INT64_C(16) << shift;
        ERROR_IF(j, stride[axis] <= 0 || stride[axis] >= limit, "stride",
                 "stride is %s; each value must be from 1 to %" PRId64,
                 tn_list_text(stride, 2).text, limit - 1);
        ERROR_IF(j, offset[axis] <= -limit || offset[axis] >= limit, "scale",
                 "offset is %s; each value must be less than %" PRId64 " either way",
                 tn_list_text(offset, 2).text, limit);
    }
    for (int axis = 0; axis < 2 && j->is_sound; axis++) {
        int64_t last = (j->output->shape.dims[axis + 1] - 1) * stride[axis] + offset[axis];
        require_positions(j, axis, ldexp((double)offset[axis], (int)-shift),
                          ldexp((double)last, (int)-shift));
    }
}

static void judge_float_steps(old_judge *j)
{
    const tn_attr *stride = tn_attr_find(j->attrs, "stride_fp");
    const tn_attr *offset = tn_attr_find(j->attrs, "offset_fp");
    ERROR_IF(j, tn_attr_int(j->attrs, "shift") != 0, "scale",
             "shift is %" PRId64 "; it must be 0 for floats", tn_attr_int(j->attrs, "shift"));
    if (!ERROR_IF(j, !stride || !offset || stride->count != 2 || offset->count != 2, "attribute",
                  "stride_fp and offset_fp must have 2 values each"))
        return;
    for (int axis = 0; axis < 2; axis++) {
        double size = (double)j->input->shape.dims[axis + 1];
        ERROR_IF(j, !(stride->reals[axis] > 0 && stride->reals[axis] <= size), "stride",
                 "stride_fp is %g; it must be above 0 and at most the input's size, %g",
                 stride->reals[axis], size);
    }
    for (int axis = 0; axis < 2 && j->is_sound; axis++) {
        float last = (float)(j->output->shape.dims[axis + 1] - 1) * (float)stride->reals[axis] +
                     (float)offset->reals[axis];
        require_positions(j, axis, offset->reals[axis], last);
    }
}

static void judge_stepped_resize(old_judge *j)
{
    const int64_t *in = j->input->shape.dims, *out = j->output->shape.dims;
    const int64_t *size = expect_ints(j, "output_size", 2);
    ERROR_IF(j, size && (size[0] != out[1] || size[1] != out[2]), "output-shape",
             "output_size is %s, but the output has shape %s", tn_list_text(size, 2).text,
             tn_shape_text(&j->output->shape).text);
    ERROR_IF(j, in[0] != out[0] || in[3] != out[3] || !tn_value_count(j->output), "output-shape",
             "it resizes %s to %s; the batch and the channels must stay",
             tn_shape_text(&j->input->shape).text, tn_shape_text(&j->output->shape).text);
    ERROR_IF(j,
             in[1] > MAX_RESIZED || in[2] > MAX_RESIZED || out[1] > MAX_RESIZED ||
                 out[2] > MAX_RESIZED,
             "shape", "it resizes %s to %s; heights and widths must be below 16384",
             tn_shape_text(&j->input->shape).text, tn_shape_text(&j->output->shape).text);
    if (tn_dtype_is_float(j->input->dtype))
        judge_float_steps(j);
    else
        judge_fixed_point_steps(j);
}

static void judge_resize(old_judge *j)
{
    int64_t mode = tn_attr_int(j->attrs, "mode");
    bool widens = mode == TN_RESIZE_BILINEAR && tn_dtype_is_integer(j->input->dtype);
    ERROR_IF(j, mode != TN_RESIZE_NEAREST && mode != TN_RESIZE_BILINEAR, "attribute",
             "mode is %" PRId64 "; it must be NEAREST (1) or BILINEAR (2)", mode);
    ERROR_IF(j, widens == (j->output->dtype == j->input->dtype), "types",
             "the output is %s; only BILINEAR widens integers, and it always does",
             tn_dtype_label(j->output->dtype));
    if (!expect_rank(j, j->input, 4, "the input") || !expect_rank(j, j->output, 4, "the output") ||
        j->node->input_count > 1)
        return;
    if (j->version <= TN_V0_30) {
        judge_stepped_resize(j);
        return;
    }
    const int64_t *scale = expect_ints(j, "scale", 4);
    for (int i = 0; scale && i < 4 && tn_tosa_within(j->version, TN_V0_70, TN_V0_80); i += 2)
        REQUIRE(j, scale[i + 1] <= 0 || scale[i] / scale[i + 1] <= OLD_MAX_SCALE, "MAX_SCALE",
                "the scale is %" PRId64 "; MAX_SCALE of level 8K was %d", scale[i] / scale[i + 1],
                OLD_MAX_SCALE);
}

static tn_dtype rescaled_type(const old_judge *j, const tn_value *value, const char *flag)
{
    if (!tn_attr_int(j->attrs, flag))
        return value->dtype;
    return value->dtype == TN_INT8 ? TN_UINT8 : value->dtype == TN_INT16 ? TN_UINT16 : value->dtype;
}

static void expect_rescale_zero_point(old_judge *j, const char *name, const tn_value *value,
                                      const char *flag)
{
    /* With the flag, a zero point may be stored as the signed number of the same bits. */
    int64_t stored = tn_attr_int(j->attrs, name);
    bool wraps = tn_attr_int(j->attrs, flag) && stored < 0 &&
                 (tn_dtype_bits(value->dtype) == 8 ? stored >= INT8_MIN : stored == INT16_MIN);
    if (!wraps)
        expect_zero_point(j, name, rescaled_type(j, value, flag));
}

static void judge_rescale(old_judge *j)
{
    bool scale32 = tn_attr_int(j->attrs, "scale32");
    expect_rescale_zero_point(j, "input_zp", j->input, "input_unsigned");
    expect_rescale_zero_point(j, "output_zp", j->output, "output_unsigned");
    ERROR_IF(j, scale32 && j->input->dtype == TN_INT48, "attribute",
             "scale32 is set, but the input is int48");
    ERROR_IF(j, !scale32 && tn_attr_int(j->attrs, "double_round"), "attribute",
             "double_round needs scale32");
    if (j->node->input_count > 1)
        return;
    tn_ints multipliers = tn_attr_ints(j->attrs, "multiplier"),
            shifts = tn_attr_ints(j->attrs, "shift");
    int rank = j->input->shape.rank;
    size_t count =
        tn_attr_int(j->attrs, "per_channel") && rank ? (size_t)j->input->shape.dims[rank - 1] : 1;
    ERROR_IF(j, multipliers.count < count || shifts.count < count, "attribute",
             "it has %zu multipliers and %zu shifts; it needs %zu of each", multipliers.count,
             shifts.count, count);
    for (size_t c = 0; c < count && j->is_sound; c++) {
        expect_fit(j, "a multiplier", multipliers.items[c], scale32 ? TN_INT32 : TN_INT16);
        REQUIRE(j, shifts.items[c] == (int8_t)shifts.items[c], "scale",
                "shift %zu is %" PRId64 "; it must be from 2 to 62", c, shifts.items[c]);
    }
}

static void judge_table(old_judge *j)
{
    size_t length = j->input->dtype == TN_INT8 ? 256 : 513;
    if (j->node->input_count > 1) {
        ERROR_IF(j, tn_value_count(j->node->inputs[1]) != length, "table",
                 "the table has %zu entries; it must have %zu", tn_value_count(j->node->inputs[1]),
                 length);
        return;
    }
    const int64_t *table = expect_ints(j, "table", length);
    for (size_t i = 0; i < length && j->is_sound; i++)
        expect_fit(j, "an entry of the table", table[i], j->input->dtype);
}

static void judge_reshape(old_judge *j)
{
    const tn_shape *shape = &j->output->shape;
    ERROR_IF(j, shape->rank > 6, "rank", "the output has rank %d; it must be at most 6",
             shape->rank);
    if (j->node->input_count > 1)
        return;
    const int64_t *stated = expect_ints(j, "new_shape", (size_t)shape->rank);
    int open_sizes = 0;
    for (int axis = 0; axis < shape->rank && j->is_sound; axis++) {
        open_sizes += stated[axis] == -1;
        ERROR_IF(j, stated[axis] != -1 && stated[axis] != shape->dims[axis], "output-shape",
                 "new_shape is %s, but the output has shape %s",
                 tn_list_text(stated, (size_t)shape->rank).text, tn_shape_text(shape).text);
    }
    ERROR_IF(j, open_sizes > 1, "shape", "new_shape is %s; only one size may be -1",
             tn_list_text(stated, (size_t)shape->rank).text);
}

static void expect_scalar_condition(old_judge *j, const tn_value *condition)
{
    /* 1.0 takes any shape of one element. */
    if (j->version <= TN_V1_RC0)
        expect_rank(j, condition, 0, "the condition");
}

static void judge_attributes(old_judge *j)
{
    const tn_node *node = j->node;
    const tn_graph *condition = tn_attr_graph(j->attrs, "cond_graph");
    switch (node->op->id) {
    case TN_TOSA_CONV2D:
    case TN_TOSA_CONV3D:
    case TN_TOSA_DEPTHWISE_CONV2D: judge_products(j); break;
    case TN_RETIRED_FULLY_CONNECTED: judge_fully_connected(j); break;
    case TN_TOSA_TRANSPOSE_CONV2D: judge_transpose_conv(j); break;
    case TN_TOSA_MATMUL:
        expect_zero_point(j, "a_zp", j->input->dtype);
        expect_zero_point(j, "b_zp", j->input->dtype);
        break;
    case TN_TOSA_AVG_POOL2D:
    case TN_TOSA_NEGATE:
        expect_zero_point(j, "input_zp", j->input->dtype);
        expect_zero_point(j, "input1_zp", j->input->dtype);
        expect_zero_point(j, "output_zp", j->input->dtype);
        break;
    case TN_TOSA_MUL:
        REQUIRE(j, (uint64_t)tn_attr_int(j->attrs, "shift") <= 63 || j->input->dtype != TN_INT32,
                "scale", "the shift is %" PRId64 "; it must be from 0 to 63",
                tn_attr_int(j->attrs, "shift"));
        break;
    case TN_TOSA_RESIZE: judge_resize(j); break;
    case TN_TOSA_RESCALE: judge_rescale(j); break;
    case TN_TOSA_TABLE: judge_table(j); break;
    case TN_TOSA_RESHAPE: judge_reshape(j); break;
    case TN_TOSA_PAD: expect_zero_point(j, "input_zp", j->input->dtype); break;
    case TN_TOSA_COND_IF: expect_scalar_condition(j, j->input); break;
    case TN_TOSA_WHILE_LOOP:
        if (condition && condition->output_count)
            expect_scalar_condition(j, condition->outputs[0]);
        break;
    default: break;
    }
}

static void judge_operands(old_judge *j)
{
    const tn_node *node = j->node;
    int id = node->op->id, least, most;
    const char *version = tn_tosa_version_name(j->version);
    const tn_tosa_info *info = id < TN_TOSA_OP_COUNT ? tn_tosa_info_of(id) : NULL;
    size_t inputs = tn_tosa_inputs_in(id, j->version);
    int outputs = info ? info->output_count : 1;
    if (inputs && tn_tosa_took_inputs(id, node->input_count, j->version))
        inputs = node->input_count;
    else if (!inputs)
        inputs = info && info->input_count != TN_LIST ? (size_t)info->input_count
                 : node->input_count                  ? node->input_count
                                                      : id != TN_TOSA_CUSTOM;
    ERROR_IF(j, node->input_count != inputs, "operands", "has %zu inputs; in TOSA %s it takes %zu",
             node->input_count, version, inputs);
    ERROR_IF(j, outputs != TN_LIST && node->output_count != (size_t)outputs, "operands",
             "has %zu outputs; it takes %d", node->output_count, outputs);
    if (!j->is_sound || !j->input)
        return;
    int64_t accumulator = tn_attr_int(j->attrs, "acc_type");
    ERROR_IF(j, !tn_old_types_allow(node, j->version), "types",
             "%s%s%s to %s%s%s is not a combination of types that TOSA %s has",
             tn_dtype_label(j->input->dtype), inputs > 1 ? " and " : "",
             inputs > 1 ? tn_dtype_label(node->inputs[1]->dtype) : "",
             j->output ? tn_dtype_label(j->output->dtype) : "nothing",
             accumulator ? " with an accumulator of " : "",
             accumulator ? tn_dtype_label((tn_dtype)accumulator) : "", version);
    ERROR_IF(j, !tn_old_ranks_allow(node, j->version, &least, &most), "rank",
             "the input has rank %d; in TOSA %s it must be from %d to %d", j->input->shape.rank,
             version, least, most);
}

bool tn_judge_old_node(tn_builder *b, tn_tosa_past *past, const tn_node *node)
{
    old_judge j = {b,
                   past,
                   past->version,
                   node,
                   &node->attrs,
                   node->input_count ? node->inputs[0] : NULL,
                   node->output_count ? node->outputs[0] : NULL,
                   true};
    judge_operands(&j);
    if (j.is_sound && j.input && j.output)
        judge_attributes(&j);
    return j.is_sound;
}
