/* The operators that work along an axis, or move elements. */
#include "base/floats.h"
#include "compat/operators/call.h"

static tosa_status_t run_along(const char *name, tosa_tensor_t input, int32_t axis,
                               tosa_tensor_t output, tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, input);
    tn_operator *op = tn_graph_add_operator(call.graph, name, &x, 1);
    tn_operator_set_int(op, "axis", axis);
    return tn_opcall_run(&call, op, output);
}

#define ALONG_AXIS(function, name)                                                                 \
    tosa_status_t function(tosa_tensor_t input, int32_t axis, tosa_tensor_t output,                \
                           tosa_context_t context)                                                 \
    {                                                                                              \
        return run_along(name, input, axis, output, context);                                      \
    }

ALONG_AXIS(tosa_run_argmax, "ARGMAX")
ALONG_AXIS(tosa_run_reduce_all, "REDUCE_ALL")
ALONG_AXIS(tosa_run_reduce_any, "REDUCE_ANY")
ALONG_AXIS(tosa_run_reduce_max, "REDUCE_MAX")
ALONG_AXIS(tosa_run_reduce_min, "REDUCE_MIN")
ALONG_AXIS(tosa_run_reduce_product, "REDUCE_PRODUCT")
ALONG_AXIS(tosa_run_reduce_sum, "REDUCE_SUM")
ALONG_AXIS(tosa_run_concat, "CONCAT")
ALONG_AXIS(tosa_run_reverse, "REVERSE")

/* 1.0 has no DIM and no tensors of sizes, so the answer is a constant of the same width. */
tosa_status_t tosa_run_dim(tosa_tensor_t input, int32_t axis, tosa_tensor_t output,
                           tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, input), *size = NULL;
    if (output.data_type == tosa_datatype_shape_t)
        output.data_type = tosa_datatype_int48_t;
    tn_dtype dtype = output.data_type == tosa_datatype_int48_t ? TN_INT48 : TN_INT32;
    if (x && TN_OPCALL_EXPECT(&call, axis >= 0 && axis < input.num_dims,
                              "the axis is %d; the input has rank %d", axis, input.num_dims)) {
        int64_t element;
        tn_store_int(dtype, &element, 0, input.shape[axis]);
        size = tn_graph_add_constant(call.graph, dtype, &(int64_t){1}, output.num_dims == 1,
                                     &element, tn_dtype_size(dtype));
    }
    return tn_opcall_run(&call, tn_graph_add_operator(call.graph, "IDENTITY", &size, 1), output);
}

tosa_status_t tosa_run_pad(tosa_tensor_t input, tosa_tensor_t padding, int32_t pad_const_int,
                           float pad_const_fp, tosa_tensor_t output, tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, input), *fill;
    const tn_tensor *amounts = tn_opcall_shape_operand(
        &call, tn_opcall_sizes(&call, "padding", padding, TN_INT32, 2 * (int)tn_tensor_rank(x)));
    tn_dtype dtype = tn_tensor_dtype(x);
    if (tn_dtype_is_float(dtype)) {
        double element;
        tn_store_float(dtype, &element, 0, pad_const_fp);
        fill = tn_graph_add_constant(call.graph, dtype, &(int64_t){1}, 1, &element,
                                     tn_dtype_size(dtype));
    } else {
        int32_t element = dtype == TN_BOOL ? pad_const_int != 0 : pad_const_int;
        fill = tn_opcall_numbers(&call, "pad_const_int", dtype, &element, 1);
    }
    return tn_opcall_run(
        &call, tn_graph_add_operator(call.graph, "PAD", TN_OPERANDS(x, amounts, fill)), output);
}

tosa_status_t tosa_run_reshape(tosa_tensor_t input, tosa_tensor_t shape, tosa_tensor_t output,
                               tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, input);
    tn_shape wanted;
    tn_opcall_shape(&call, output, &wanted);
    tn_shape sizes = tn_opcall_sizes(&call, "shape", shape, TN_INT32, wanted.rank);
    int open = 0; /* v0.80 lets one size be -1 */
    while (open < sizes.rank && sizes.dims[open] != -1)
        open++;
    if (open < sizes.rank)
        sizes.dims[open] = wanted.dims[open];
    tn_operator *op = tn_graph_add_operator(call.graph, "RESHAPE",
                                            TN_OPERANDS(x, tn_opcall_shape_operand(&call, sizes)));
    return tn_opcall_run(&call, op, output);
}

tosa_status_t tosa_run_slice(tosa_tensor_t input, int32_t start_len, const int32_t start[],
                             int32_t size_len, const int32_t size[], tosa_tensor_t output,
                             tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, input);
    const tn_tensor *from = tn_opcall_numbers(&call, "start", TN_SHAPE, start, start_len);
    const tn_tensor *sizes = tn_opcall_numbers(&call, "size", TN_SHAPE, size, size_len);
    return tn_opcall_run(
        &call, tn_graph_add_operator(call.graph, "SLICE", TN_OPERANDS(x, from, sizes)), output);
}

tosa_status_t tosa_run_tile(tosa_tensor_t input, tosa_tensor_t multiples, tosa_tensor_t output,
                            tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, input);
    const tn_tensor *times = tn_opcall_shape_operand(
        &call, tn_opcall_sizes(&call, "multiples", multiples, TN_INT32, (int)tn_tensor_rank(x)));
    return tn_opcall_run(&call, tn_graph_add_operator(call.graph, "TILE", TN_OPERANDS(x, times)),
                         output);
}

tosa_status_t tosa_run_transpose(tosa_tensor_t input, int32_t perms_len, const int32_t perms[],
                                 tosa_tensor_t output, tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, input);
    tn_operator *op = tn_graph_add_operator(call.graph, "TRANSPOSE", &x, 1);
    tn_opcall_set_list(&call, op, "perms", perms, perms_len);
    return tn_opcall_run(&call, op, output);
}

tosa_status_t tosa_run_gather(tosa_tensor_t values, tosa_tensor_t indices, tosa_tensor_t output,
                              tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, values);
    const tn_tensor *at = tn_opcall_operand(&call, indices);
    return tn_opcall_run(&call, tn_graph_add_operator(call.graph, "GATHER", TN_OPERANDS(x, at)),
                         output);
}

tosa_status_t tosa_run_scatter(tosa_tensor_t values_in, tosa_tensor_t indices, tosa_tensor_t input,
                               tosa_tensor_t values_out, tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, values_in);
    const tn_tensor *at = tn_opcall_operand(&call, indices), *y = tn_opcall_operand(&call, input);
    return tn_opcall_run(&call, tn_graph_add_operator(call.graph, "SCATTER", TN_OPERANDS(x, at, y)),
                         values_out);
}
