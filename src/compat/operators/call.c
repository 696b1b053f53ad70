#include "compat/operators/call.h"

#include <string.h>

#include "base/floats.h"
#include "base/memory.h"
#include "tosa/check.h"

tn_dtype tn_opcall_dtype(tosa_datatype_t type)
{
    static const tn_dtype dtypes[] = {
        [tosa_datatype_bf16_t] = TN_BFLOAT16,   [tosa_datatype_bool_t] = TN_BOOL,
        [tosa_datatype_fp16_t] = TN_FLOAT16,    [tosa_datatype_fp32_t] = TN_FLOAT32,
        [tosa_datatype_int16_t] = TN_INT16,     [tosa_datatype_int32_t] = TN_INT32,
        [tosa_datatype_int48_t] = TN_INT48,     [tosa_datatype_int4_t] = TN_INT4,
        [tosa_datatype_int8_t] = TN_INT8,       [tosa_datatype_uint16_t] = TN_UINT16,
        [tosa_datatype_uint8_t] = TN_UINT8,     [tosa_datatype_shape_t] = TN_SHAPE,
        [tosa_datatype_fp8e4m3_t] = TN_FP8E4M3, [tosa_datatype_fp8e5m2_t] = TN_FP8E5M2,
    };
    if (type == tosa_datatype_fp64_t)
        return TN_FLOAT64;
    return (size_t)type < TN_COUNT_OF(dtypes) ? dtypes[type] : TN_DTYPE_NONE;
}

void tn_opcall_level(tn_opcall *call, const char *name, int32_t limit, int64_t value)
{
    const tosa_level_t *level = &call->level;
    bool has_level = level->MAX_RANK || level->MAX_KERNEL || level->MAX_STRIDE || level->MAX_SCALE;
    if (has_level && value > limit && !call->beyond_level) {
        call->beyond_level = name;
        call->excess = value;
    }
}

bool tn_opcall_shape(tn_opcall *call, tosa_tensor_t tensor, tn_shape *out_shape)
{
    *out_shape = (tn_shape){0};
    TN_OPCALL_LEVEL(call, MAX_RANK, tensor.num_dims);
    if (!TN_OPCALL_EXPECT(call, tn_opcall_dtype(tensor.data_type), "%d is not a tosa_datatype_t",
                          (int)tensor.data_type) ||
        !TN_OPCALL_EXPECT(call, tensor.num_dims >= 0 && tensor.num_dims <= TN_MAX_RANK,
                          "num_dims is %d; wanted 0 to %d", tensor.num_dims, TN_MAX_RANK) ||
        !TN_OPCALL_EXPECT(call, tensor.shape || !tensor.num_dims, "a tensor's shape is NULL"))
        return false;
    for (out_shape->rank = 0; out_shape->rank < tensor.num_dims; out_shape->rank++)
        out_shape->dims[out_shape->rank] = tensor.shape[out_shape->rank];
    return true;
}

static bool has_room(tn_opcall *call, tosa_tensor_t tensor, tn_dtype dtype, const tn_shape *shape)
{
    int64_t count = tn_shape_count(shape);
    size_t size = tensor.data ? tensor.size : 0;
    return TN_OPCALL_EXPECT(call, count > 0, "the shape %s has no elements, or too many",
                            tn_shape_text(shape).text) &&
           TN_OPCALL_EXPECT(call, (uint64_t)count <= size / tn_dtype_size(dtype),
                            "a buffer of %zu bytes is too small for %s %s", size,
                            tn_dtype_label(dtype), tn_shape_text(shape).text);
}

/* The caller's elements, aligned, and each within its type's range. Free it with tn_free. */
static void *copy_elements(tosa_tensor_t tensor, size_t count)
{
    tn_dtype dtype = tn_opcall_dtype(tensor.data_type);
    uint8_t *copy = tn_alloc(count, tn_dtype_size(dtype));
    if (!copy)
        return NULL;
    memcpy(copy, tensor.data, count * tn_dtype_size(dtype));
    for (size_t i = 0; dtype == TN_BOOL && i < count; i++)
        copy[i] = copy[i] != 0;
    for (size_t i = 0; (dtype == TN_INT4 || dtype == TN_INT48) && i < count; i++)
        tn_store_int(dtype, copy, i, tn_load_int(dtype, copy, i));
    return copy;
}

static bool describe(tn_opcall *call, tosa_tensor_t tensor, tn_shape *shape)
{
    return tn_opcall_shape(call, tensor, shape) &&
           has_room(call, tensor, tn_opcall_dtype(tensor.data_type), shape);
}

const tn_tensor *tn_opcall_start(tn_opcall *call, tosa_context_t context, tosa_tensor_t input)
{
    *call = (tn_opcall){.input = input};
    if (context)
        call->level = context->func_config.tosa_level;
    tn_graph_builder_create(&call->graph);
    tn_shape shape;
    if (!describe(call, input, &shape))
        return NULL;
    return tn_graph_add_input(call->graph, "input", tn_opcall_dtype(input.data_type), shape.dims,
                              (size_t)shape.rank);
}

/* Frees `data`, which is NULL if memory ran out. */
static const tn_tensor *add_constant(tn_opcall *call, tn_dtype dtype, const tn_shape *shape,
                                     void *data)
{
    if (!data)
        tn_graph_builder_fail(call->graph, TN_NO_MEMORY, "out of memory");
    const tn_tensor *constant =
        tn_graph_add_constant(call->graph, dtype, shape->dims, (size_t)shape->rank, data,
                              (size_t)tn_shape_count(shape) * tn_dtype_size(dtype));
    tn_free(data);
    return constant;
}

const tn_tensor *tn_opcall_operand(tn_opcall *call, tosa_tensor_t tensor)
{
    tn_shape shape;
    if (!describe(call, tensor, &shape))
        return NULL;
    return add_constant(call, tn_opcall_dtype(tensor.data_type), &shape,
                        copy_elements(tensor, (size_t)tn_shape_count(&shape)));
}

static bool is_list(tn_opcall *call, const char *role, const int32_t *values, int32_t count)
{
    return TN_OPCALL_EXPECT(call, count >= 0, "%s has a length of %d", role, count) &&
           TN_OPCALL_EXPECT(call, values || !count, "%s is NULL", role);
}

const tn_tensor *tn_opcall_numbers(tn_opcall *call, const char *role, tn_dtype dtype,
                                   const int32_t *values, int32_t count)
{
    if (dtype == TN_DTYPE_NONE || !is_list(call, role, values, count))
        return NULL;
    void *data = tn_alloc((size_t)count, tn_dtype_size(dtype));
    for (int32_t i = 0; data && i < count; i++) {
        tn_store_float(dtype, data, (size_t)i, values[i]);
        (void)TN_OPCALL_EXPECT(call, tn_load_float(dtype, data, (size_t)i) == values[i],
                               "%s is %d, which %s cannot hold", role, values[i],
                               tn_dtype_label(dtype));
    }
    return add_constant(call, dtype, &TN_SHAPE_OF(count), data);
}

const tn_tensor *tn_opcall_zero_point(tn_opcall *call, const tn_tensor *of, int32_t value)
{
    return tn_opcall_numbers(call, "a zero point", tn_tensor_dtype(of), &value, 1);
}

tn_shape tn_opcall_sizes(tn_opcall *call, const char *role, tosa_tensor_t tensor, tn_dtype usual,
                         int count)
{
    tn_shape sizes = {0};
    if (!TN_OPCALL_EXPECT(call, count >= 0 && count <= TN_MAX_RANK, "%s is too long", role) ||
        !count)
        return sizes;
    /* v0.80.1 looks at the size alone. Where that is not as it wants, the description decides. */
    tn_dtype dtype = usual;
    if (tensor.size != (size_t)count * tn_dtype_size(usual)) {
        tn_shape shape;
        dtype = tn_opcall_dtype(tensor.data_type);
        if (!tn_opcall_shape(call, tensor, &shape) ||
            !TN_OPCALL_EXPECT(call, tn_dtype_is_integer(dtype) && tn_shape_count(&shape) == count,
                              "%s must be %d integers", role, count))
            return sizes;
    }
    if (!has_room(call, tensor, dtype, &TN_SHAPE_OF(count)))
        return sizes;
    int64_t aligned[TN_MAX_RANK];
    memcpy(aligned, tensor.data, (size_t)count * tn_dtype_size(dtype));
    for (; sizes.rank < count; sizes.rank++)
        sizes.dims[sizes.rank] = tn_load_int(dtype, aligned, (size_t)sizes.rank);
    return sizes;
}

const tn_tensor *tn_opcall_shape_operand(tn_opcall *call, tn_shape sizes)
{
    return tn_graph_add_shape(call->graph, sizes.dims, (size_t)sizes.rank);
}

void tn_opcall_set_list(tn_opcall *call, tn_operator *op, const char *attribute,
                        const int32_t *values, int32_t count)
{
    int64_t wide[TN_MAX_RANK];
    if (!is_list(call, attribute, values, count) ||
        !TN_OPCALL_EXPECT(call, count <= TN_MAX_RANK, "%s is too long", attribute))
        return;
    for (int32_t i = 0; i < count; i++)
        wide[i] = values[i];
    tn_operator_set_ints(op, attribute, wide, (size_t)count);
}

/* 1.0 limits which sides of a RESCALE may be unsigned, and v0.80 did not. */
static void allow_v0_80(void *context, tn_violation *violation)
{
    (void)context;
    if (strcmp(violation->rule, "signedness") == 0)
        violation->status = TN_OK;
}

static tn_status run_model(const tn_model *model, tosa_tensor_t input, tosa_tensor_t output,
                           tn_error *err)
{
    tn_check_options rules = {.spec = TN_SPEC_1_0, .on_violation = allow_v0_80};
    TN_TRY(tn_tosa_check(model->module, &rules, NULL, err));
    tn_program *program;
    TN_TRY(tn_program_compile(model, &(tn_options){.checked = true}, &program, err));
    tn_context *context;
    tn_status status = tn_context_open(program, &context, err);
    tn_program_free(program);
    TN_TRY(status);

    const tn_graph *graph = tn_model_graph(model);
    size_t size = tn_value_bytes(graph->outputs[0]);
    void *from = copy_elements(input, tn_value_count(graph->inputs[0])), *to = tn_alloc(size, 1);
    status = from && to ? tn_context_execute(context, (const void *[]){from}, &to, NULL, err)
                        : tn_fail_memory(err);
    if (status == TN_OK)
        memcpy(output.data, to, size);
    tn_free(from);
    tn_free(to);
    tn_context_free(context);
    return status;
}

tosa_status_t tn_opcall_run(tn_opcall *call, tn_operator *op, tosa_tensor_t output)
{
    tn_shape shape;
    if (describe(call, output, &shape))
        tn_operator_declare_result(op, tn_opcall_dtype(output.data_type), shape.dims,
                                   (size_t)shape.rank);
    tn_graph_add_output(call->graph, "output", tn_operator_result(op, 0));
    tn_error err;
    tn_model *model = NULL;
    tn_status status = call->graph ? tn_graph_builder_finish(call->graph, &model) : TN_NO_MEMORY;
    if (call->beyond_level)
        status = tn_publish(tn_fail(&err, TN_UNPREDICTABLE, "%lld is over the level's %s",
                                    (long long)call->excess, call->beyond_level),
                            &err);
    else if (status == TN_OK)
        status = tn_publish(run_model(model, call->input, output, &err), &err);
    tn_model_free(model);
    tn_graph_builder_free(call->graph);
    return status == TN_OK              ? tosa_status_valid
           : status == TN_UNPREDICTABLE ? tosa_status_unpredictable
                                        : tosa_status_error;
}
