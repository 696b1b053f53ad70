/* Pooling, convolutions, matrix products and RESIZE. */
#include "compat/operators/call.h"

/* Sets a kernel's sizes or its padding, which have the same limit. */
static void set_limited(tn_opcall *call, tn_operator *op, const char *name, const int32_t *values,
                        int32_t count)
{
    tn_opcall_set_list(call, op, name, values, count);
    for (int32_t i = 0; values && i < count; i++)
        TN_OPCALL_LEVEL(call, MAX_KERNEL, values[i]);
}

static void set_stride(tn_opcall *call, tn_operator *op, const int32_t *values, int32_t count)
{
    tn_opcall_set_list(call, op, "stride", values, count);
    for (int32_t i = 0; values && i < count; i++)
        TN_OPCALL_LEVEL(call, MAX_STRIDE, values[i]);
}

static tosa_status_t run_pool(tn_opcall *call, tn_operator *op, const int32_t *kernel,
                              const int32_t *stride, const int32_t *pad, tosa_tensor_t output)
{
    set_limited(call, op, "kernel", kernel, 2);
    set_stride(call, op, stride, 2);
    set_limited(call, op, "pad", pad, 4);
    return tn_opcall_run(call, op, output);
}

tosa_status_t tosa_run_avg_pool2d(tosa_tensor_t input, const int32_t kernel[2],
                                  const int32_t stride[2], const int32_t pad[4],
                                  tosa_acc_size_t acc_size, int32_t input_zp, int32_t output_zp,
                                  tosa_tensor_t output, tosa_context_t context)
{
    static const tn_dtype sums[] = {TN_INT32, TN_FLOAT16, TN_FLOAT32};
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, input);
    tn_operator *op = tn_graph_add_operator(call.graph, "AVG_POOL2D",
                                            TN_OPERANDS(x, tn_opcall_zero_point(&call, x, input_zp),
                                                        tn_opcall_zero_point(&call, x, output_zp)));
    if (TN_OPCALL_EXPECT(&call, (size_t)acc_size < TN_COUNT_OF(sums), "%d is not a tosa_acc_size_t",
                         (int)acc_size))
        tn_operator_set_int(op, "acc_type", sums[acc_size]);
    return run_pool(&call, op, kernel, stride, pad, output);
}

tosa_status_t tosa_run_max_pool2d(tosa_tensor_t input, const int32_t kernel[2],
                                  const int32_t stride[2], const int32_t pad[4], int32_t input_zp,
                                  int32_t output_zp, tosa_tensor_t output, tosa_context_t context)
{
    (void)input_zp;
    (void)output_zp;
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, input);
    return run_pool(&call, tn_graph_add_operator(call.graph, "MAX_POOL2D", &x, 1), kernel, stride,
                    pad, output);
}

/* What all the convolutions take. */
typedef struct convolution {
    const char *name;
    const tn_tensor *input, *weight, *bias;
} convolution;

static convolution start_convolution(tn_opcall *call, const char *name, tosa_tensor_t input,
                                     tosa_tensor_t weight, tosa_tensor_t bias,
                                     tosa_context_t context)
{
    convolution conv = {name, tn_opcall_start(call, context, input)};
    conv.weight = tn_opcall_operand(call, weight);
    conv.bias = tn_opcall_operand(call, bias);
    return conv;
}

static const tn_tensor *widen(tn_opcall *call, const tn_tensor *x)
{
    tn_operator *cast = tn_graph_add_operator(call->graph, "CAST", &x, 1);
    tn_operator_declare_result(cast, TN_FLOAT32, NULL, 0);
    return tn_operator_result(cast, 0);
}

/* In v0.80 the output has the accumulator's type, so 16-bit floats may give float32. */
static tn_operator *add_convolution(tn_opcall *call, convolution conv, int32_t input_zp,
                                    int32_t weight_zp, bool local_bound, tosa_tensor_t output)
{
    tn_dtype from = tn_tensor_dtype(conv.input), to = tn_opcall_dtype(output.data_type);
    bool is_half = from == TN_FLOAT16 || from == TN_BFLOAT16;
    if (is_half && to == TN_FLOAT32 && tn_tensor_dtype(conv.weight) == from) {
        conv.input = widen(call, conv.input);
        conv.weight = widen(call, conv.weight);
    }
    tn_operator *op =
        tn_graph_add_operator(call->graph, conv.name,
                              TN_OPERANDS(conv.input, conv.weight, conv.bias,
                                          tn_opcall_zero_point(call, conv.input, input_zp),
                                          tn_opcall_zero_point(call, conv.weight, weight_zp)));
    tn_operator_set_int(op, "acc_type", is_half ? TN_FLOAT32 : to);
    tn_operator_set_int(op, "local_bound", local_bound);
    return op;
}

/* The weight's `count` spatial axes start at `first`. */
static void limit_kernel(tn_opcall *call, const tn_tensor *weight, size_t first, size_t count,
                         const int32_t *dilation)
{
    for (size_t i = 0; i < count && first + i < tn_tensor_rank(weight); i++)
        TN_OPCALL_LEVEL(call, MAX_KERNEL,
                        tn_tensor_shape(weight)[first + i] * (dilation ? dilation[i] : 1));
}

static void set_window(tn_opcall *call, tn_operator *op, int32_t axes, const int32_t *pad,
                       const int32_t *stride, const int32_t *dilation)
{
    set_limited(call, op, "pad", pad, 2 * axes);
    set_stride(call, op, stride, axes);
    tn_opcall_set_list(call, op, "dilation", dilation, axes);
}

#define CONVOLUTION(function, name, axes, first_axis)                                              \
    tosa_status_t function(tosa_tensor_t input, tosa_tensor_t weight, tosa_tensor_t bias,          \
                           const int32_t pad[2 * (axes)], const int32_t stride[axes],              \
                           const int32_t dilation[axes], int32_t input_zp, int32_t weight_zp,      \
                           bool local_bound, tosa_tensor_t output, tosa_context_t context)         \
    {                                                                                              \
        tn_opcall call;                                                                            \
        convolution conv = start_convolution(&call, name, input, weight, bias, context);           \
        limit_kernel(&call, conv.weight, first_axis, axes, dilation);                              \
        tn_operator *op = add_convolution(&call, conv, input_zp, weight_zp, local_bound, output);  \
        set_window(&call, op, axes, pad, stride, dilation);                                        \
        return tn_opcall_run(&call, op, output);                                                   \
    }

CONVOLUTION(tosa_run_conv2d, "CONV2D", 2, 1)
CONVOLUTION(tosa_run_conv3d, "CONV3D", 3, 1)
CONVOLUTION(tosa_run_depthwise_conv2d, "DEPTHWISE_CONV2D", 2, 0)

tosa_status_t tosa_run_transpose_conv2d(tosa_tensor_t input, tosa_tensor_t weight,
                                        tosa_tensor_t bias, const int32_t out_pad[4],
                                        const int32_t stride[2], const int32_t out_shape[4],
                                        int32_t input_zp, int32_t weight_zp, bool local_bound,
                                        tosa_tensor_t output, tosa_context_t context)
{
    tn_opcall call;
    convolution conv = start_convolution(&call, "TRANSPOSE_CONV2D", input, weight, bias, context);
    limit_kernel(&call, conv.weight, 1, 2, NULL);
    tn_shape shape;
    tn_opcall_shape(&call, output, &shape);
    (void)TN_OPCALL_EXPECT(&call,
                           out_shape &&
                               tn_shape_equal(&shape, &TN_SHAPE_OF(out_shape[0], out_shape[1],
                                                                   out_shape[2], out_shape[3])),
                           "out_shape is not the output's shape, %s", tn_shape_text(&shape).text);
    tn_operator *op = add_convolution(&call, conv, input_zp, weight_zp, local_bound, output);
    set_limited(&call, op, "out_pad", out_pad, 4);
    set_stride(&call, op, stride, 2);
    return tn_opcall_run(&call, op, output);
}

static tn_operator *add_reshape(tn_opcall *call, const tn_tensor *x, tn_shape shape)
{
    const tn_tensor *sizes = tn_opcall_shape_operand(call, shape);
    return tn_graph_add_operator(call->graph, "RESHAPE", TN_OPERANDS(x, sizes));
}

/* [rows, columns] as [rows, 1, 1, columns]. */
static const tn_tensor *as_image(tn_opcall *call, const tn_tensor *matrix)
{
    if (!TN_OPCALL_EXPECT(call, tn_tensor_rank(matrix) == 2,
                          "FULLY_CONNECTED takes an input and a weight of rank 2"))
        return NULL;
    const int64_t *dims = tn_tensor_shape(matrix);
    return tn_operator_result(add_reshape(call, matrix, TN_SHAPE_OF(dims[0], 1, 1, dims[1])), 0);
}

tosa_status_t tosa_run_fully_connected(tosa_tensor_t input, tosa_tensor_t weight,
                                       tosa_tensor_t bias, int32_t input_zp, int32_t weight_zp,
                                       tosa_tensor_t output, tosa_context_t context)
{
    static const int32_t zeros[4], ones[] = {1, 1};
    tn_opcall call;
    convolution conv = start_convolution(&call, "CONV2D", input, weight, bias, context);
    conv.input = as_image(&call, conv.input);
    conv.weight = as_image(&call, conv.weight);
    tn_operator *op = add_convolution(&call, conv, input_zp, weight_zp, false, output);
    set_window(&call, op, 2, zeros, ones, ones);
    tn_operator_declare_result(op, tn_opcall_dtype(output.data_type), NULL, 0);
    const tn_tensor *sums = tn_operator_result(op, 0);
    const int64_t *dims = tn_tensor_shape(sums);
    return tn_opcall_run(
        &call, sums ? add_reshape(&call, sums, TN_SHAPE_OF(dims[0], dims[3])) : NULL, output);
}

tosa_status_t tosa_run_matmul(tosa_tensor_t a, tosa_tensor_t b, int32_t a_zp, int32_t b_zp,
                              tosa_tensor_t output, tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, a), *y = tn_opcall_operand(&call, b);
    tn_operator *op = tn_graph_add_operator(call.graph, "MATMUL",
                                            TN_OPERANDS(x, y, tn_opcall_zero_point(&call, x, a_zp),
                                                        tn_opcall_zero_point(&call, y, b_zp)));
    return tn_opcall_run(&call, op, output);
}

tosa_status_t tosa_run_resize(tosa_tensor_t input, tosa_tensor_t scale, tosa_tensor_t offset,
                              tosa_tensor_t border, tosa_mode_t mode, tosa_tensor_t output,
                              tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *operands[4] = {tn_opcall_start(&call, context, input)};
    tn_shape ratios = tn_opcall_sizes(&call, "scale", scale, TN_INT16, 4);
    for (int i = 0; i < ratios.rank; i += 2)
        if (ratios.dims[i + 1] > 0)
            TN_OPCALL_LEVEL(&call, MAX_SCALE, ratios.dims[i] / ratios.dims[i + 1]);
    operands[1] = tn_opcall_shape_operand(&call, ratios);
    operands[2] =
        tn_opcall_shape_operand(&call, tn_opcall_sizes(&call, "offset", offset, TN_INT16, 2));
    operands[3] =
        tn_opcall_shape_operand(&call, tn_opcall_sizes(&call, "border", border, TN_INT16, 2));
    tn_operator *op = tn_graph_add_operator(call.graph, "RESIZE", operands, 4);
    /* v0.80.1 takes tosa_mode_max for the last mode. */
    if (TN_OPCALL_EXPECT(
            &call, mode == tosa_mode_nearest || mode == tosa_mode_bilinear || mode == tosa_mode_max,
            "the mode is %d; wanted nearest or bilinear", (int)mode))
        tn_operator_set_text(op, "mode", mode == tosa_mode_nearest ? "NEAREST" : "BILINEAR");
    return tn_opcall_run(&call, op, output);
}
