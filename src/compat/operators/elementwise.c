/* The operators that work element by element. */
#include "base/memory.h"
#include "base/numbers.h"
#include "compat/operators/call.h"

static tosa_status_t run_unary(const char *name, tosa_tensor_t input, tosa_tensor_t output,
                               tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, input);
    return tn_opcall_run(&call, tn_graph_add_operator(call.graph, name, &x, 1), output);
}

static tn_operator *start_binary(tn_opcall *call, const char *name, tosa_tensor_t input1,
                                 tosa_tensor_t input2, tosa_context_t context)
{
    const tn_tensor *x = tn_opcall_start(call, context, input1);
    return tn_graph_add_operator(call->graph, name,
                                 TN_OPERANDS(x, tn_opcall_operand(call, input2)));
}

#define UNARY(function, name)                                                                      \
    tosa_status_t function(tosa_tensor_t input, tosa_tensor_t output, tosa_context_t context)      \
    {                                                                                              \
        return run_unary(name, input, output, context);                                            \
    }

#define BINARY(function, name)                                                                     \
    tosa_status_t function(tosa_tensor_t input1, tosa_tensor_t input2, tosa_tensor_t output,       \
                           tosa_context_t context)                                                 \
    {                                                                                              \
        tn_opcall call;                                                                            \
        return tn_opcall_run(&call, start_binary(&call, name, input1, input2, context), output);   \
    }

UNARY(tosa_run_erf, "ERF")
UNARY(tosa_run_sigmoid, "SIGMOID")
UNARY(tosa_run_tanh, "TANH")
UNARY(tosa_run_abs, "ABS")
UNARY(tosa_run_bitwise_not, "BITWISE_NOT")
UNARY(tosa_run_ceil, "CEIL")
UNARY(tosa_run_clz, "CLZ")
UNARY(tosa_run_exp, "EXP")
UNARY(tosa_run_floor, "FLOOR")
UNARY(tosa_run_log, "LOG")
UNARY(tosa_run_logical_not, "LOGICAL_NOT")
UNARY(tosa_run_reciprocal, "RECIPROCAL")
UNARY(tosa_run_rsqrt, "RSQRT")
UNARY(tosa_run_cast, "CAST")
UNARY(tosa_run_identity, "IDENTITY")

BINARY(tosa_run_add, "ADD")
BINARY(tosa_run_bitwise_and, "BITWISE_AND")
BINARY(tosa_run_bitwise_or, "BITWISE_OR")
BINARY(tosa_run_bitwise_xor, "BITWISE_XOR")
BINARY(tosa_run_intdiv, "INTDIV")
BINARY(tosa_run_logical_and, "LOGICAL_AND")
BINARY(tosa_run_logical_left_shift, "LOGICAL_LEFT_SHIFT")
BINARY(tosa_run_logical_right_shift, "LOGICAL_RIGHT_SHIFT")
BINARY(tosa_run_logical_or, "LOGICAL_OR")
BINARY(tosa_run_logical_xor, "LOGICAL_XOR")
BINARY(tosa_run_maximum, "MAXIMUM")
BINARY(tosa_run_minimum, "MINIMUM")
BINARY(tosa_run_pow, "POW")
BINARY(tosa_run_sub, "SUB")
BINARY(tosa_run_equal, "EQUAL")
BINARY(tosa_run_greater, "GREATER")
BINARY(tosa_run_greater_equal, "GREATER_EQUAL")

tosa_status_t tosa_run_arithmetic_right_shift(tosa_tensor_t input1, tosa_tensor_t input2,
                                              bool round, tosa_tensor_t output,
                                              tosa_context_t context)
{
    tn_opcall call;
    tn_operator *op = start_binary(&call, "ARITHMETIC_RIGHT_SHIFT", input1, input2, context);
    tn_operator_set_int(op, "round", round);
    return tn_opcall_run(&call, op, output);
}

/* A shift that int8 cannot hold breaks the same REQUIRE as the nearest that it can. */
static int32_t narrow_shift(int32_t shift)
{
    return (int32_t)tn_clamp(shift, INT8_MIN, INT8_MAX);
}

tosa_status_t tosa_run_mul(tosa_tensor_t input1, tosa_tensor_t input2, int32_t shift,
                           tosa_tensor_t output, tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, input1),
                    *y = tn_opcall_operand(&call, input2);
    shift = narrow_shift(shift);
    const tn_tensor *by = tn_opcall_numbers(&call, "the shift", TN_INT8, &shift, 1);
    return tn_opcall_run(&call, tn_graph_add_operator(call.graph, "MUL", TN_OPERANDS(x, y, by)),
                         output);
}

tosa_status_t tosa_run_select(tosa_tensor_t input1, tosa_tensor_t input2, tosa_tensor_t input3,
                              tosa_tensor_t output, tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *choice = tn_opcall_start(&call, context, input1);
    const tn_tensor *x = tn_opcall_operand(&call, input2), *y = tn_opcall_operand(&call, input3);
    return tn_opcall_run(
        &call, tn_graph_add_operator(call.graph, "SELECT", TN_OPERANDS(choice, x, y)), output);
}

tosa_status_t tosa_run_clamp(tosa_tensor_t input, int32_t min_int, int32_t max_int, float min_fp,
                             float max_fp, tosa_tensor_t output, tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, input);
    tn_operator *op = tn_graph_add_operator(call.graph, "CLAMP", &x, 1);
    tn_dtype dtype = tn_tensor_dtype(x);
    double low = min_fp, high = max_fp;
    if (tn_dtype_is_integer(dtype)) {
        (void)TN_OPCALL_EXPECT(&call, min_int <= max_int, "min_int, %d, is above max_int, %d",
                               min_int, max_int);
        low = (double)tn_clamp(min_int, tn_dtype_min(dtype), tn_dtype_max(dtype));
        high = (double)tn_clamp(max_int, tn_dtype_min(dtype), tn_dtype_max(dtype));
    }
    tn_operator_set_float(op, "min_val", low);
    tn_operator_set_float(op, "max_val", high);
    return tn_opcall_run(&call, op, output);
}

tosa_status_t tosa_run_negate(tosa_tensor_t input, int32_t input_zp, int32_t output_zp,
                              tosa_tensor_t output, tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, input);
    tn_operator *op = tn_graph_add_operator(call.graph, "NEGATE",
                                            TN_OPERANDS(x, tn_opcall_zero_point(&call, x, input_zp),
                                                        tn_opcall_zero_point(&call, x, output_zp)));
    return tn_opcall_run(&call, op, output);
}

tosa_status_t tosa_run_table(tosa_tensor_t input, int32_t table_len, const int16_t table[],
                             tosa_tensor_t output, tosa_context_t context)
{
    tn_opcall call;
    const tn_tensor *x = tn_opcall_start(&call, context, input);
    int32_t entries[513], count = input.data_type == tosa_datatype_int8_t ? 256 : 513;
    if (!TN_OPCALL_EXPECT(&call, table && table_len == count, "the table has %d entries; wanted %d",
                          table ? table_len : 0, count))
        return tn_opcall_run(&call, NULL, output);
    for (int32_t i = 0; i < count; i++)
        entries[i] = table[i];
    const tn_tensor *lookup =
        tn_opcall_numbers(&call, "the table", tn_tensor_dtype(x), entries, count);
    return tn_opcall_run(&call, tn_graph_add_operator(call.graph, "TABLE", TN_OPERANDS(x, lookup)),
                         output);
}

/* 1.0 has no unsigned types, but flags. The zero point keeps its bits. */
static const tn_tensor *rescale_zero_point(tn_opcall *call, tosa_tensor_t side, bool is_unsigned,
                                           int32_t value)
{
    tn_dtype dtype = tn_opcall_dtype(side.data_type);
    if (is_unsigned && (dtype == TN_INT8 || dtype == TN_INT16) && value > tn_dtype_max(dtype) &&
        value >> tn_dtype_bits(dtype) == 0)
        value -= 1 << tn_dtype_bits(dtype);
    return tn_opcall_numbers(call, "a zero point", dtype, &value, 1);
}

static void move_sign_to_flag(tosa_tensor_t *side, bool *is_unsigned)
{
    if (side->data_type != tosa_datatype_uint8_t && side->data_type != tosa_datatype_uint16_t)
        return;
    *is_unsigned = true;
    side->data_type =
        side->data_type == tosa_datatype_uint8_t ? tosa_datatype_int8_t : tosa_datatype_int16_t;
}

static const tn_tensor *rescale_shifts(tn_opcall *call, const int32_t *shift, int32_t count)
{
    int32_t *narrow = shift ? tn_alloc((size_t)tn_max(count, 0), sizeof *narrow) : NULL;
    if (shift && !narrow)
        tn_graph_builder_fail(call->graph, TN_NO_MEMORY, "out of memory");
    for (int32_t i = 0; narrow && i < count; i++)
        narrow[i] = narrow_shift(shift[i]);
    const tn_tensor *shifts = tn_opcall_numbers(call, "the shift", TN_INT8, narrow, count);
    tn_free(narrow);
    return shifts;
}

tosa_status_t tosa_run_rescale(tosa_tensor_t input, tosa_tensor_t output, int32_t input_zp,
                               int32_t output_zp, int32_t multiplier_len,
                               const int32_t multiplier[], int32_t shift_len, const int32_t shift[],
                               bool scale32, bool double_round, bool input_unsigned,
                               bool output_unsigned, bool per_channel, tosa_context_t context)
{
    move_sign_to_flag(&input, &input_unsigned);
    move_sign_to_flag(&output, &output_unsigned);
    int32_t most = per_channel ? INT32_MAX : 1; /* v0.80 reads only the first of a longer list */
    tn_opcall call;
    const tn_tensor *operands[5] = {tn_opcall_start(&call, context, input)};
    operands[1] = tn_opcall_numbers(&call, "the multiplier", scale32 ? TN_INT32 : TN_INT16,
                                    multiplier, (int32_t)tn_min(multiplier_len, most));
    operands[2] = rescale_shifts(&call, shift, (int32_t)tn_min(shift_len, most));
    operands[3] = rescale_zero_point(&call, input, input_unsigned, input_zp);
    operands[4] = rescale_zero_point(&call, output, output_unsigned, output_zp);
    tn_operator *op = tn_graph_add_operator(call.graph, "RESCALE", operands, 5);
    tn_operator_set_int(op, "scale32", scale32);
    tn_operator_set_text(op, "rounding_mode", double_round ? "DOUBLE_ROUND" : "SINGLE_ROUND");
    tn_operator_set_int(op, "per_channel", per_channel);
    tn_operator_set_int(op, "input_unsigned", input_unsigned);
    tn_operator_set_int(op, "output_unsigned", output_unsigned);
    return tn_opcall_run(&call, op, output);
}
