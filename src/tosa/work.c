#include "tosa/work.h"

#include <math.h>

/* 1 if there is no such axis. Negative axes count from the end. */
static double size_of(const tn_value *value, int axis)
{
    axis += axis < 0 ? value->shape.rank : 0;
    return axis >= 0 && axis < value->shape.rank ? (double)value->shape.dims[axis] : 1;
}

static double count_of(tn_value *const *values, size_t count, size_t index)
{
    return index < count ? (double)tn_value_count(values[index]) : 0;
}

/* An adaptive pool's kernel is an input, and may be anything. */
static double window_of(const tn_node *node)
{
    tn_ints kernel = tn_attr_ints(&node->attrs, "kernel");
    double window = 1;
    for (int axis = 0; axis < 2; axis++)
        window *= fmin(size_of(node->inputs[0], axis + 1),
                       kernel.count == 2 ? (double)kernel.items[axis] : INFINITY);
    return window;
}

static double terms_per_result(const tn_node *node)
{
    const tn_value *input = node->inputs[0];
    double channels = fmax(size_of(node->outputs[0], -1), 1);
    switch (node->op->id) {
    case TN_TOSA_CONV2D:
    case TN_TOSA_CONV3D:
    case TN_TOSA_DEPTHWISE_CONV2D:
    case TN_TOSA_TRANSPOSE_CONV2D: return count_of(node->inputs, node->input_count, 1) / channels;
    case TN_TOSA_CONV2D_BLOCK_SCALED:
        return count_of(node->inputs, node->input_count, 2) / channels;
    case TN_TOSA_MATMUL:
    case TN_TOSA_MATMUL_T:
    case TN_TOSA_MATMUL_T_BLOCK_SCALED: return size_of(input, -1);
    case TN_TOSA_AVG_POOL2D:
    case TN_TOSA_MAX_POOL2D:
    case TN_TOSA_AVG_POOL2D_ADAPTIVE:
    case TN_TOSA_MAX_POOL2D_ADAPTIVE: return window_of(node);
    case TN_TOSA_FFT2D:
    case TN_TOSA_RFFT2D: return size_of(input, 1) * size_of(input, 2);
    case TN_TOSA_NON_MAX_SUPPRESSION: return size_of(input, 0);
    default: return 1;
    }
}

double tn_tosa_work(const tn_node *node)
{
    double work = 0;
    bool only_moves = tn_is_tosa(node, TN_TOSA_SLICE) || tn_is_tosa(node, TN_TOSA_GATHER) ||
                      tn_is_tosa(node, TN_TOSA_DIM);
    for (size_t i = 0; i < node->input_count && !only_moves; i++)
        work += count_of(node->inputs, node->input_count, i);
    if (node->input_count && node->output_count)
        work += count_of(node->outputs, node->output_count, 0) * terms_per_result(node);
    return work;
}
