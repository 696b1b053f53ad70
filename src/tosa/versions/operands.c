/* The types and ranks that each operator took before 1.0. Which types existed at all is a matter
 * of the file's layout: float16 and bfloat16 came with 0.50, and the 8-bit floats with 0.100. */
#include "tosa/versions/rules.h"

#define ONLY(dtype) (UINT32_C(1) << (dtype))
#define BOOL ONLY(TN_BOOL)
#define U8 ONLY(TN_UINT8)
#define U16 ONLY(TN_UINT16)
#define I4 ONLY(TN_INT4)
#define I8 ONLY(TN_INT8)
#define I16 ONLY(TN_INT16)
#define I32 ONLY(TN_INT32)
#define I48 ONLY(TN_INT48)
#define F16 ONLY(TN_FLOAT16)
#define BF16 ONLY(TN_BFLOAT16)
#define F32 ONLY(TN_FLOAT32)
#define E4M3 ONLY(TN_FP8E4M3)
#define E5M2 ONLY(TN_FP8E5M2)
#define INTS (I8 | I16 | I32)
#define FLOATS (F16 | BF16 | F32)
#define FP8 (E4M3 | E5M2)

/* An empty set allows any type, and leaves it to the dialect's rule, which ties the other operands
 * to these. A list ends with a row that has no input. */
typedef struct combination {
    uint32_t input, output, second, accumulator;
    tn_tosa_version since, until;
} combination;

/* clang-format off */
#define TYPES(name, ...) static const combination name[] = {__VA_ARGS__, {0}}
TYPES(anything, {UINT32_MAX});
TYPES(bools, {BOOL});
TYPES(floats, {FLOATS});
TYPES(ints, {INTS});
TYPES(int32, {I32});
TYPES(numbers, {I32 | FLOATS});
TYPES(all_numbers, {INTS | FLOATS});
TYPES(moves, {BOOL | INTS | FLOATS | FP8});
TYPES(identity, {BOOL | INTS | FLOATS | FP8}, {I4 | I48, .since = TN_V0_100});
TYPES(selection, {BOOL, .second = BOOL | INTS | FLOATS});
TYPES(indexed, {INTS | FLOATS | FP8, .second = I32});
TYPES(shapes, {ONLY(TN_SHAPE)});
TYPES(fft, {F32});
TYPES(argmax, {I8 | I16 | FLOATS | FP8, I32});
TYPES(max_pool, {I8 | I16 | FLOATS | FP8});
TYPES(avg_pool, {I8 | I16, .accumulator = I32}, {FP8 | F16, .accumulator = F16},
      {FLOATS, .accumulator = F32});
TYPES(clamp, {I8 | I16 | FLOATS});
TYPES(relun, {I32 | F32});
TYPES(table, {I8, I8}, {I16, I32});
TYPES(mul, {INTS, I32}, {FLOATS});
TYPES(resize, {I8, I8 | I32}, {I16, I16 | I48}, {F16, F16}, {BF16, BF16}, {F32, F32});

/* Until 0.100 a sum of products gave its accumulator. */
#define PRODUCTS {I8, I32, I8 | I4, I32}, {I16, I48, I8, I48}, {F32, F32, F32, F32}, \
    {F16, F16, F16, F16}, {E4M3, F16, E4M3, F16}, {E5M2, F16, E5M2, F16}
TYPES(fully_connected, PRODUCTS, {F16, F32, F16, F32}, {BF16, F32, BF16, F32});
TYPES(convolution, PRODUCTS,
      {F16, F32, F16, F32, .until = TN_V0_100_BYTES}, {BF16, F32, BF16, F32, .until = TN_V0_100_BYTES},
      {F16, F16, F16, F32, .since = TN_V0_100_BYTES}, {BF16, BF16, BF16, F32, .since = TN_V0_100_BYTES});
TYPES(matmul, {I8, I32, I8, I32}, {I16, I48, I16, I48}, {F16, F16, F16, F16}, {F16, F32, F16, F32},
      {BF16, F32, BF16, F32}, {F32, F32, F32, F32}, {E4M3, F16, E4M3}, {E5M2, F16, E5M2});

TYPES(rescale, {INTS | I48, INTS}, {U8, I8}, {I8, U8},
      {U8 | U16, I16, .since = TN_V0_24}, {I16, U8 | U16, .since = TN_V0_24});
TYPES(cast, {BOOL, INTS}, {I8, BOOL | I16 | I32}, {I16, BOOL | I8 | I32}, {I32, BOOL | I8 | I16},
      {INTS, F16 | F32}, {FLOATS, INTS | FP8}, {FP8, FLOATS},
      {INTS, BF16, .since = TN_V0_60}, {F16 | BF16, F32, .since = TN_V0_60},
      {F32, F16 | BF16, .since = TN_V0_60});

static const combination *const types[TN_RETIRED_END] = {
    [TN_TOSA_ARGMAX] = argmax, [TN_TOSA_AVG_POOL2D] = avg_pool, [TN_TOSA_MAX_POOL2D] = max_pool,
    [TN_TOSA_CONV2D] = convolution, [TN_TOSA_CONV3D] = convolution,
    [TN_TOSA_DEPTHWISE_CONV2D] = convolution, [TN_TOSA_TRANSPOSE_CONV2D] = convolution,
    [TN_RETIRED_FULLY_CONNECTED] = fully_connected, [TN_TOSA_MATMUL] = matmul,
    [TN_TOSA_FFT2D] = fft, [TN_TOSA_RFFT2D] = fft,
    [TN_TOSA_CLAMP] = clamp, [TN_RETIRED_RELUN] = relun, [TN_TOSA_TABLE] = table, [TN_TOSA_MUL] = mul,

    [TN_TOSA_ERF] = floats, [TN_TOSA_SIGMOID] = floats, [TN_TOSA_TANH] = floats,
    [TN_TOSA_POW] = floats, [TN_TOSA_CEIL] = floats, [TN_TOSA_FLOOR] = floats,
    [TN_TOSA_COS] = floats, [TN_TOSA_SIN] = floats, [TN_TOSA_EXP] = floats, [TN_TOSA_LOG] = floats,
    [TN_TOSA_RECIPROCAL] = floats, [TN_TOSA_RSQRT] = floats, [TN_TOSA_REDUCE_PRODUCT] = floats,

    [TN_TOSA_ADD] = numbers, [TN_TOSA_SUB] = numbers, [TN_TOSA_ABS] = numbers,
    [TN_TOSA_MAXIMUM] = numbers, [TN_TOSA_MINIMUM] = numbers, [TN_TOSA_REDUCE_SUM] = numbers,
    [TN_TOSA_EQUAL] = numbers, [TN_TOSA_GREATER] = numbers, [TN_TOSA_GREATER_EQUAL] = numbers,
    [TN_TOSA_NEGATE] = all_numbers, [TN_TOSA_REDUCE_MAX] = all_numbers,
    [TN_TOSA_REDUCE_MIN] = all_numbers,

    [TN_TOSA_ARITHMETIC_RIGHT_SHIFT] = ints, [TN_TOSA_LOGICAL_LEFT_SHIFT] = ints,
    [TN_TOSA_LOGICAL_RIGHT_SHIFT] = ints, [TN_TOSA_BITWISE_AND] = ints, [TN_TOSA_BITWISE_OR] = ints,
    [TN_TOSA_BITWISE_XOR] = ints, [TN_TOSA_BITWISE_NOT] = ints,
    [TN_TOSA_INTDIV] = int32, [TN_TOSA_CLZ] = int32,

    [TN_TOSA_LOGICAL_AND] = bools, [TN_TOSA_LOGICAL_OR] = bools, [TN_TOSA_LOGICAL_XOR] = bools,
    [TN_TOSA_LOGICAL_NOT] = bools, [TN_TOSA_REDUCE_ALL] = bools, [TN_TOSA_REDUCE_ANY] = bools,
    [TN_TOSA_SELECT] = selection,

    [TN_TOSA_CONCAT] = moves, [TN_TOSA_PAD] = moves, [TN_TOSA_RESHAPE] = moves,
    [TN_TOSA_REVERSE] = moves, [TN_TOSA_SLICE] = moves, [TN_TOSA_TILE] = moves,
    [TN_TOSA_TRANSPOSE] = moves, [TN_TOSA_DIM] = moves, [TN_TOSA_IDENTITY] = identity,
    [TN_TOSA_GATHER] = indexed, [TN_TOSA_SCATTER] = indexed,
    [TN_TOSA_RESIZE] = resize, [TN_TOSA_CAST] = cast, [TN_TOSA_RESCALE] = rescale,

    [TN_TOSA_CONCAT_SHAPE] = shapes, [TN_TOSA_ADD_SHAPE] = shapes, [TN_TOSA_SUB_SHAPE] = shapes,
    [TN_TOSA_MUL_SHAPE] = shapes, [TN_RETIRED_DIV_SHAPE] = shapes,

    [TN_TOSA_CUSTOM] = anything, [TN_TOSA_COND_IF] = anything, [TN_TOSA_WHILE_LOOP] = anything,
    [TN_TOSA_VARIABLE_READ] = anything, [TN_TOSA_VARIABLE_WRITE] = anything,
};

/* Where an operator's input had other ranks than 0 to 6. */
static const struct ranks {
    int id, least, most;
    tn_tosa_version since, until;
} ranks[] = {
    {TN_TOSA_ARGMAX,         1, 4, 0, TN_V0_60},
    {TN_TOSA_REDUCE_ALL,     1, 4, 0, TN_V0_70}, {TN_TOSA_REDUCE_ALL,     1, 4, TN_V0_90, TN_V0_90},
    {TN_TOSA_REDUCE_ANY,     1, 4, 0, TN_V0_70}, {TN_TOSA_REDUCE_ANY,     1, 4, TN_V0_90, TN_V0_90},
    {TN_TOSA_REDUCE_MAX,     1, 4, 0, TN_V0_70}, {TN_TOSA_REDUCE_MAX,     1, 4, TN_V0_90, TN_V0_90},
    {TN_TOSA_REDUCE_MIN,     1, 4, 0, TN_V0_70}, {TN_TOSA_REDUCE_MIN,     1, 4, TN_V0_90, TN_V0_90},
    {TN_TOSA_REDUCE_SUM,     1, 4, 0, TN_V0_70}, {TN_TOSA_REDUCE_SUM,     1, 4, TN_V0_90, TN_V0_90},
    {TN_TOSA_REDUCE_PRODUCT, 1, 4, 0, TN_V0_70}, {TN_TOSA_REDUCE_PRODUCT, 1, 4, TN_V0_90, TN_V0_90},
    {TN_TOSA_SLICE,          1, 4, 0, TN_V0_50}, {TN_TOSA_SLICE,          1, 6, TN_V0_60},
    {TN_TOSA_TILE,           1, 6, TN_V0_60},
    {TN_TOSA_TRANSPOSE,      1, 6},
    {TN_TOSA_PAD,            1, 6},
    {TN_TOSA_RESCALE,        0, 4, 0, TN_V0_30},
    {TN_TOSA_CUSTOM,         0, TN_MAX_RANK},
};
/* clang-format on */

static bool holds(uint32_t set, tn_value *const *values, size_t count, size_t index)
{
    return !set || index >= count || set & ONLY(values[index]->dtype);
}

bool tn_old_types_allow(const tn_node *node, tn_tosa_version version)
{
    int64_t accumulator = tn_attr_int(&node->attrs, "acc_type");
    for (const combination *row = types[node->op->id]; row && row->input; row++)
        if (tn_tosa_within(version, row->since, row->until) &&
            holds(row->input, node->inputs, node->input_count, 0) &&
            holds(row->second, node->inputs, node->input_count, 1) &&
            holds(row->output, node->outputs, node->output_count, 0) &&
            (!row->accumulator || !accumulator || row->accumulator & ONLY(accumulator)))
            return true;
    return false;
}

bool tn_old_ranks_allow(const tn_node *node, tn_tosa_version version, int *out_least, int *out_most)
{
    *out_least = 0;
    *out_most = 6;
    for (const struct ranks *row = ranks; row < ranks + TN_COUNT_OF(ranks); row++) {
        if (row->id == node->op->id && tn_tosa_within(version, row->since, row->until)) {
            *out_least = row->least;
            *out_most = row->most;
        }
    }
    int rank = node->input_count ? node->inputs[0]->shape.rank : *out_least;
    return rank >= *out_least && rank <= *out_most;
}
