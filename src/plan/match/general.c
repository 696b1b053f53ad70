#include "plan/match/general.h"

#include <math.h>
#include <stdlib.h>

#include "base/floats.h"
#include "kernels/portable/general.h"
#include "kernels/portable/narrow.h"
#include "kernels/portable/pool.h"
#include "plan/match/window.h"
#include "plan/rewrite/rewrites.h"

static bool ignores_nan(const tn_node *node)
{
    return tn_attr_int(&node->attrs, "nan_mode") == TN_NAN_IGNORE;
}

static bool match_pool(tn_planner *p, const tn_node *node)
{
    const tn_value *input = node->inputs[0];
    const int64_t *kernel = tn_attr_ints(&node->attrs, "kernel").items;
    tn_any_pool_layer pool = {.type = tn_int_type_of(input),
                              .averages = tn_is_tosa(node, TN_TOSA_AVG_POOL2D)};
    bool floats = input->dtype == TN_FLOAT32;
    if (!tn_node_fits_kernels(node) || (!floats && !tn_has_int_element(input)) ||
        (floats && !pool.averages && !ignores_nan(node)) ||
        !tn_window_of(node, kernel[0], kernel[1], &pool.window))
        return false;
    int64_t rows = pool.window.batch * pool.window.y.out;
    if (floats && pool.averages) { /* whose zero points can only be 0 */
        tn_pool_f32_layer plain = {pool.window, -INFINITY, INFINITY};
        tn_add_kernel(p, TN_KERNEL_AVERAGE_POOL_F32, &plain, sizeof plain, rows, node->inputs, 1,
                      node->outputs[0]);
        return true;
    }
    if (pool.averages) {
        int bits = tn_dtype_bits(input->dtype);
        if (bits > 16 || kernel[0] * kernel[1] > INT32_MAX >> (bits - (input->dtype == TN_INT16)))
            return false;
        pool.min = (int32_t)tn_dtype_min(input->dtype);
        pool.max = (int32_t)tn_dtype_max(input->dtype);
    }
    tn_kernel_id integers = input->dtype == TN_INT16 ? TN_KERNEL_POOL_S16 : TN_KERNEL_POOL_INT;
    tn_add_node_kernel(p, node, floats ? TN_KERNEL_MAX_POOL_NUMBERS : integers, &pool, sizeof pool,
                       rows);
    return true;
}

static tn_join join_of(const tn_node *node)
{
    switch (node->op->id) {
    case TN_TOSA_REDUCE_SUM: return TN_JOIN_ADD;
    case TN_TOSA_REDUCE_PRODUCT: return TN_JOIN_MULTIPLY;
    case TN_TOSA_REDUCE_MAX:
    case TN_TOSA_ARGMAX: return TN_JOIN_MAX;
    default: return TN_JOIN_MIN;
    }
}

static bool match_fold(tn_planner *p, const tn_node *node)
{
    const tn_value *input = node->inputs[0], *output = node->outputs[0];
    int axis = (int)tn_attr_int(&node->attrs, "axis");
    tn_general_reduce_layer fold = {
        tn_element_of(input->dtype),
        join_of(node),
        (int32_t)input->shape.dims[axis],
        (int32_t)tn_shape_span(&input->shape, axis + 1, input->shape.rank),
        tn_is_tosa(node, TN_TOSA_ARGMAX) || tn_is_tosa(node, TN_TOSA_ARGMIN),
        tn_int_type_of(output)};
    int64_t parts = (int64_t)tn_value_count(output);
    if (!tn_node_fits_kernels(node) || (fold.finds && !tn_has_int_element(output)))
        return false;
    if (input->dtype == TN_FLOAT32 && fold.join >= TN_JOIN_MAX) {
        tn_reduce_min_max_layer extreme = {fold, !ignores_nan(node)};
        tn_add_node_kernel(p, node, TN_KERNEL_REDUCE_MIN_MAX_F32, &extreme, sizeof extreme, parts);
        return true;
    }
    if (!tn_has_int_element(input) || output->dtype == TN_UINT4)
        return false;
    tn_add_node_kernel(p, node, TN_KERNEL_GENERAL_REDUCE_INT, &fold, sizeof fold, parts);
    return true;
}

static int64_t mask_of(const tn_node *node, const char *flag, const tn_value *value)
{
    int bits = tn_dtype_bits(value->dtype);
    return tn_attr_int(&node->attrs, flag) && bits < 64 ? (INT64_C(1) << bits) - 1 : -1;
}

static bool match_rescale(tn_planner *p, const tn_node *node)
{
    const tn_value *input = node->inputs[0], *output = node->outputs[0];
    int64_t output_mask = mask_of(node, "output_unsigned", output);
    tn_rescale_layer rescale = {tn_element_of(input->dtype),
                                tn_element_of(node->inputs[1]->dtype),
                                (int32_t)tn_value_count(node->inputs[1]),
                                tn_attr_int(&node->attrs, "rounding_mode") == TN_DOUBLE_ROUND,
                                tn_dtype_max(output->dtype) <= INT32_MAX,
                                tn_int_type_of(output),
                                mask_of(node, "input_unsigned", input),
                                output_mask,
                                output_mask > 0 ? 0 : tn_dtype_min(output->dtype),
                                output_mask > 0 ? output_mask : tn_dtype_max(output->dtype)};
    if (p->target->has_reference || !tn_has_int_element(input) || !tn_has_int_element(output))
        return false;
    tn_add_node_kernel(p, node, TN_KERNEL_RESCALE_INT, &rescale, sizeof rescale,
                       (int64_t)tn_value_count(output));
    return true;
}

/* A host has float64, and the reference uses it. */
static bool match_rescale_real(tn_planner *p, const tn_node *node)
{
    const tn_value *input = node->inputs[0], *factors = node->inputs[1], *output = node->outputs[0];
    tn_rescale_real_layer rescale = {
        tn_element_of(input->dtype), (int32_t)tn_value_count(factors),
        tn_int_type_of(output),      tn_attr_int(&node->attrs, "zero_point"),
        tn_dtype_min(output->dtype), tn_dtype_max(output->dtype)};
    if (p->target->has_reference || !tn_has_int_element(input) || !tn_has_int_element(output) ||
        tn_dtype_bits(output->dtype) > 32 || !tn_value_is_constant(factors) ||
        fabs((double)rescale.zero_point) > UINT32_MAX)
        return false;
    for (int32_t i = 0; i < rescale.channels; i++)
        if (!isfinite(((const double *)factors->data)[i]))
            return false;
    tn_add_node_kernel(p, node, TN_KERNEL_RESCALE_REAL, &rescale, sizeof rescale,
                       (int64_t)tn_value_count(output));
    return true;
}

static bool match_float_cast(tn_planner *p, const tn_node *node)
{
    tn_dtype from = node->inputs[0]->dtype, to = node->outputs[0]->dtype;
    tn_dtype narrow = to == TN_FLOAT32 ? from : to;
    if (!tn_is_narrow_float(narrow) || (from != TN_FLOAT32 && to != TN_FLOAT32))
        return false;
    const tn_float_format *facts = tn_float_format_of(narrow);
    tn_narrow_layer format = {tn_dtype_bits(narrow), facts->fraction_bits, facts->min_exponent,
                              tn_encode_float(narrow, facts->max), facts->has_infinity};
    tn_add_node_kernel(p, node, to == narrow ? TN_KERNEL_NARROW_FLOATS : TN_KERNEL_WIDEN_FLOATS,
                       &format, sizeof format, (int64_t)tn_value_count(node->outputs[0]));
    return true;
}

/* Not a view, which might be misaligned for the new type. */
static bool match_bitcast(tn_planner *p, const tn_node *node)
{
    tn_add_step(p, TN_STEP_COPY, node->inputs, 1, node->outputs, 1);
    return true;
}

static tn_matcher *const matchers[TN_TOSA_OP_COUNT] = {
    [TN_TOSA_CONV2D] = tn_match_any_conv,
    [TN_TOSA_CONV3D] = tn_match_any_conv,
    [TN_TOSA_DEPTHWISE_CONV2D] = tn_match_any_conv,
    [TN_TOSA_TRANSPOSE_CONV2D] = tn_match_any_conv,
    [TN_TOSA_MATMUL] = tn_match_any_matmul,
    [TN_TOSA_MATMUL_T] = tn_match_any_matmul,
    [TN_TOSA_AVG_POOL2D] = match_pool,
    [TN_TOSA_MAX_POOL2D] = match_pool,
    [TN_TOSA_REDUCE_SUM] = match_fold,
    [TN_TOSA_REDUCE_PRODUCT] = match_fold,
    [TN_TOSA_REDUCE_MAX] = match_fold,
    [TN_TOSA_REDUCE_MIN] = match_fold,
    [TN_TOSA_ARGMAX] = match_fold,
    [TN_TOSA_ARGMIN] = match_fold,
    [TN_TOSA_RESIZE] = tn_match_any_resize,
    [TN_TOSA_RESCALE] = match_rescale,
    [TN_TOSA_RESCALE_REAL] = match_rescale_real,
    [TN_TOSA_CAST] = match_float_cast,
    [TN_TOSA_BITCAST] = match_bitcast,
    [TN_TOSA_CONCAT] = tn_match_move,
    [TN_TOSA_PAD] = tn_match_move,
    [TN_TOSA_GATHER] = tn_match_any_gather,
    [TN_TOSA_ROW_GATHER] = tn_match_any_gather,
    [TN_TOSA_SCATTER] = tn_match_scatter,
    [TN_TOSA_SCATTER_REDUCE] = tn_match_scatter_reduce,
    [TN_TOSA_TOP_K] = tn_match_any_top_k,
    [TN_TOSA_NON_MAX_SUPPRESSION] = tn_match_suppression,
};

static bool are_countable(tn_value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (tn_value_bytes(values[i]) > INT32_MAX / 2 || values[i]->block_size > 1)
            return false;
    return true;
}

/* These kernels notice no failed REQUIRE but a bad index. Inputs may be empty. */
bool tn_match_general(tn_planner *p, const tn_node *node)
{
    tn_matcher *match = matchers[node->op->id];
    return match && !p->checked && are_countable(node->inputs, node->input_count) &&
           are_countable(node->outputs, node->output_count) && match(p, node);
}
