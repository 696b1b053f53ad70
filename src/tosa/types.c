/* The type combinations that the specification allows each operator, with the version and the
 * profile that each belongs to. An extension that brings a type is implied by that type. */
#include <stdio.h>

#include "tosa/checker.h"

/* Sets of types. The upper half holds the block-scaled forms. */
typedef uint64_t type_set;
#define ONLY(dtype) (UINT64_C(1) << (dtype))
#define BOOL ONLY(TN_BOOL)
#define I4 ONLY(TN_INT4)
#define I8 ONLY(TN_INT8)
#define I16 ONLY(TN_INT16)
#define I32 ONLY(TN_INT32)
#define I48 ONLY(TN_INT48)
#define I64 ONLY(TN_INT64)
#define F16 ONLY(TN_FLOAT16)
#define BF16 ONLY(TN_BFLOAT16)
#define F32 ONLY(TN_FLOAT32)
#define E4M3 ONLY(TN_FP8E4M3)
#define E5M2 ONLY(TN_FP8E5M2)
#define MXINT8 ONLY(TN_MXINT8)
#define INTS (I8 | I16 | I32)
#define FP8 (E4M3 | E5M2)
#define FLOATS (F16 | BF16 | F32)
#define MXFP (FP8 | ONLY(TN_FP6E2M3) | ONLY(TN_FP6E3M2) | ONLY(TN_FP4E2M1))
#define MX (MXFP | MXINT8)
#define BLOCKS (MX << 32)
#define NARROW (FP8 | F16 | BF16 | BLOCKS)

#define V10 TN_SPEC_1_0
#define V11 TN_SPEC_1_1
#define INT TN_PRO_INT
#define FP TN_PRO_FP
#define EITHER 0

/* The operator's rule has tied all other operands to these. An empty set allows any type. */
typedef struct combination {
    tn_tosa_spec spec; /* 0 ends a list */
    tn_tosa_features features;
    type_set input, output, second, accumulator;
} combination;

typedef struct combinations {
    const combination *rows;
    int input, second; /* which inputs those are; negative counts from the end */
} combinations;

/* clang-format off */
#define TYPES_AT(name, input, second, ...) \
    static const combination name##_rows[] = {__VA_ARGS__, {0}}; \
    static const combinations name##_types = {name##_rows, input, second}
#define TYPES(name, ...) TYPES_AT(name, 0, 1, __VA_ARGS__)

TYPES(nothing, {0});
TYPES(anything, {V10, EITHER});
TYPES(control_flow, {V10, TN_EXT_CONTROLFLOW});
/* The specification lists only int8, float16 and float32, but Arm's tools take any type. */
TYPES(variable, {V10, INT | TN_EXT_VARIABLE, BOOL | INTS | I4 | I48},
      {V10, FP | TN_EXT_VARIABLE, FLOATS | FP8}, {V11, TN_EXT_VARIABLE, I64 | BLOCKS});
TYPES(constant, {V10, EITHER, BOOL | INTS | ONLY(TN_SHAPE)}, {V10, INT, I4 | I48},
      {V10, FP, FLOATS | FP8}, {V11, EITHER, I64}, {V11, FP, MX | ONLY(TN_FP8UE8M0) | BLOCKS});

TYPES(bools, {V10, EITHER, BOOL});
TYPES(floats, {V10, FP, FLOATS});
TYPES(bits, {V10, INT, INTS}, {V11, EITHER, I64});
TYPES(shift, {V10, EITHER, INTS}, {V11, EITHER, I64});
TYPES(clz, {V10, INT, I32}, {V11, EITHER, I64});
TYPES(divide, {V10, EITHER, I32}, {V11, EITHER, I64});
TYPES(sum, {V10, EITHER, I32}, {V10, FP, FLOATS}, {V11, EITHER, I64});
TYPES(numbers, {V10, INT, I32}, {V10, FP, FLOATS}, {V11, EITHER, I64});
TYPES(all_numbers, {V10, INT, INTS}, {V10, FP, FLOATS}, {V11, EITHER, I64});
TYPES(clamp, {V10, INT, I8}, {V10, INT | TN_EXT_INT16, I16}, {V10, FP, FLOATS});
TYPES(table, {V10, INT, I8, I8}, {V10, INT | TN_EXT_INT16, I16, I32});
TYPES(mul, {V10, INT, I8 | I16, I32}, {V10, EITHER, I32, I32}, {V10, FP, FLOATS},
      {V11, EITHER, I64, I64});
TYPES_AT(select, 1, 2, {V10, EITHER, BOOL}, {V10, INT, INTS}, {V10, FP, FLOATS},
         {V11, EITHER, I64});
TYPES(arg_extreme, {V10, INT, I8, I32}, {V10, INT | TN_EXT_INT16, I16, I32},
      {V10, FP, FLOATS | FP8, I32}, {V11, EITHER, INTS | I64, I64}, {V11, FP, FLOATS | FP8, I64});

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
TYPES(matmul, {V10, INT, I8, I32, I8}, {V10, INT, I16, I48, I16}, {V10, FP, E4M3, F16, E4M3},
      {V10, FP, E5M2, F16, E5M2}, {V10, FP, F16, F16 | F32, F16}, {V10, FP, BF16, F32, BF16},
      {V10, FP, F32, F32, F32}, {V11, FP, FP8, F16 | F32, FP8});
TYPES(matmul_t, {V11, INT, I8, I32, I8}, {V11, INT, I16, I48, I16}, {V11, FP, F16, F16, F16},
      {V11, FP, NARROW & ~F16, BF16, NARROW}, {V11, FP, F16, BF16, NARROW & ~F16},
      {V11, FP, NARROW | F32, F32, NARROW | F32});
TYPES(fft, {V10, FP | TN_EXT_FFT, F32});

#define MOVES {V10, EITHER, BOOL}, {V10, FP, FLOATS | FP8}, {V11, EITHER, I64}
TYPES(pad, MOVES, {V10, INT, INTS});
TYPES(layout, MOVES, {V10, INT, INTS}, {V11, FP, BLOCKS});
TYPES(concat, MOVES, {V10, INT, I8 | I32}, {V10, INT | TN_EXT_INT16, I16}, {V11, FP, BLOCKS});
TYPES(gather, {V10, INT, INTS, .second = I32}, {V10, FP, FLOATS | FP8, .second = I32},
      {V11, EITHER, BOOL | INTS, .second = I32 | I64}, {V11, EITHER, I64, .second = I64},
      {V11, FP, FLOATS | FP8 | BLOCKS, .second = I32 | I64});
TYPES(row_gather, {V11, EITHER, BOOL | INTS | I64, .second = I32 | I64},
      {V11, FP, FLOATS | FP8 | BLOCKS, .second = I32 | I64});
TYPES(resize, {V10, INT, I8, I8 | I32}, {V10, INT | TN_EXT_INT16, I16, I16 | I48},
      {V10, FP, F16, F16}, {V10, FP, BF16, BF16}, {V10, FP, F32, F32},
      {V11, FP, FP8 | BLOCKS, FP8 | BLOCKS});

TYPES(rescale, {V10, INT, INTS | I48, INTS});
TYPES(cast, {V10, INT, BOOL, INTS}, {V10, INT, I8, BOOL | I16 | I32},
      {V10, INT, I16, BOOL | I8 | I32}, {V10, INT, I32, BOOL | I8 | I16},
      {V10, FP, INTS | FP8, FLOATS}, {V10, FP, FLOATS, INTS | FP8}, {V10, FP, F16 | BF16, F32},
      {V10, FP, F32, F16 | BF16}, {V11, EITHER, BOOL | I32, I64}, {V11, EITHER, I64, BOOL | I32},
      {V11, FP, BOOL, F32}, {V11, FP, F32, BOOL}, {V11, FP, FLOATS | FP8, BLOCKS},
      {V11, FP, BLOCKS, FLOATS | FP8});

TYPES(to_blocks, {V11, FP, BF16 | F32, MX});
TYPES(from_blocks, {V11, FP, MX, BF16 | F32});
TYPES(block_matmul, {V11, FP, MX, F32});
TYPES(block_conv, {V11, FP | TN_EXT_MXFP_CONV, MXFP, F32});
TYPES(block_reshape, {V11, EITHER, BOOL | I64}, {V11, INT, INTS}, {V11, FP, FLOATS | MX});
TYPES_AT(block_gather, 0, -2, {V11, EITHER, BOOL | INTS, .second = I32 | I64},
         {V11, EITHER, I64, .second = I64}, {V11, FP, FLOATS | MX, .second = I32 | I64});
TYPES(shapes, {V11, TN_EXT_SHAPE});
TYPES(dim, {V11, TN_EXT_SHAPE, BOOL | I64}, {V11, INT | TN_EXT_SHAPE, INTS},
      {V11, FP | TN_EXT_SHAPE, FLOATS | MX | ONLY(TN_FP8UE8M0) | BLOCKS});
/* clang-format on */

static const combinations *const allowed[] = {
#define TN_TOSA_OP(id, name, inputs, outputs, parameters, rule, types, ...) &types##_types,
#include "tosa/ops.def"
#undef TN_TOSA_OP
};

/* `scaled` says that 8-bit floats stand beside scales, as elements of an MX format. */
static tn_tosa_features extensions_of(const tn_value *value, bool scaled)
{
    tn_tosa_features common = value->block_size ? TN_EXT_MX_COMMON : 0;
    scaled |= value->block_size != 0;
    switch (value->dtype) {
    case TN_INT4: return TN_EXT_INT4;
    case TN_INT48: return TN_EXT_INT16;
    case TN_INT64: return TN_EXT_INT64;
    case TN_BFLOAT16: return TN_EXT_BF16;
    case TN_FP8E4M3: return common | (scaled ? TN_EXT_MX_FP8E4M3 : TN_EXT_FP8E4M3);
    case TN_FP8E5M2: return common | (scaled ? TN_EXT_MX_FP8E5M2 : TN_EXT_FP8E5M2);
    case TN_FP6E2M3: return common | TN_EXT_MX_FP6E2M3;
    case TN_FP6E3M2: return common | TN_EXT_MX_FP6E3M2;
    case TN_FP4E2M1: return common | TN_EXT_MX_FP4E2M1;
    case TN_MXINT8: return common | TN_EXT_MX_INT8;
    case TN_FP8UE8M0: return TN_EXT_MX_COMMON;
    default: return 0;
    }
}

static tn_tosa_features extensions_of_operands(const tn_node *node, bool scaled)
{
    tn_tosa_features features = 0;
    for (size_t i = 0; i < node->input_count; i++)
        features |= extensions_of(node->inputs[i], scaled);
    for (size_t i = 0; i < node->output_count; i++)
        features |= extensions_of(node->outputs[i], scaled);
    return features;
}

typedef struct signature {
    const tn_value *input, *output, *second, *accumulator; /* NULL where the node has none */
} signature;

static bool holds(type_set set, const tn_value *value)
{
    return !set || !value || (set >> (value->dtype + (value->block_size ? 32 : 0)) & 1);
}

/* Of the rows that fit, the first that the implementation offers, or else the first. */
static const combination *find(const tn_judge *j, const combination *row, const signature *types)
{
    const combination *first = NULL;
    for (; row->spec; row++) {
        if (!holds(row->input, types->input) || !holds(row->output, types->output) ||
            !holds(row->second, types->second) || !holds(row->accumulator, types->accumulator))
            continue;
        if (!j->strict || !j->options->features ||
            (row->spec <= j->options->spec && !(row->features & ~j->options->features)))
            return row;
        first = first ? first : row;
    }
    return first;
}

static void need_combination(tn_judge *j, const char *name, const combinations *list,
                             const signature *types, tn_tosa_features extensions)
{
    const combination *row = find(j, list->rows, types);
    char what[200] = "";
    if (j->strict) {
        bool has_second = types->second && list->rows->second;
        snprintf(what, sizeof what, "%s%s%s%s%s%s%s%s%s", name, types->input ? " of " : "",
                 types->input ? tn_type_text(types->input).text : "", has_second ? " and " : "",
                 has_second ? tn_type_text(types->second).text : "", types->output ? " to " : "",
                 types->output ? tn_type_text(types->output).text : "",
                 types->accumulator ? " with acc_type " : "",
                 types->accumulator ? tn_type_text(types->accumulator).text : "");
    }
    if (row) {
        tn_need(j, row->spec, row->features | extensions, what);
        return;
    }
    TN_ERROR_IF(j, tn_beyond_spec(j, true), "types",
                "%s is not a combination of types that TOSA has", what);
}

static const tn_value *input_at(const tn_node *node, int position)
{
    size_t index = position < 0 ? node->input_count - (size_t)-position : (size_t)position;
    return index < node->input_count ? node->inputs[index] : NULL;
}

void tn_check_type_combination(tn_judge *j)
{
    const tn_node *node = j->node;
    tn_tosa_id id = node->op->id;
    if (!tn_tosa_is_standard(id)) {
        if (id != TN_TOSA_COMPOSITE)
            tn_need(j, TN_SPEC_SUPERSET, 0, node->op->name);
        return;
    }
    if (id > TN_TOSA_CONST_SHAPE && allowed[id]->rows->spec == TN_SPEC_1_0)
        tn_need(j, TN_SPEC_1_1, 0, node->op->name); /* it shares an older operator's types */
    int64_t acc_type = tn_attr_int(j->attrs, "acc_type");
    tn_value accumulator = {.dtype = acc_type > 0 && acc_type < TN_DTYPE_COUNT ? acc_type : 0};
    signature types = {input_at(node, allowed[id]->input), node->output_count ? j->out[0] : NULL,
                       input_at(node, allowed[id]->second),
                       tn_attr_find(j->attrs, "acc_type") ? &accumulator : NULL};
    bool scaled = tn_attr_int(j->attrs, "block_size") > 1;
    need_combination(j, node->op->name, allowed[id], &types, extensions_of_operands(node, scaled));
}

void tn_check_lone_type(tn_judge *j, const tn_value *value)
{
    need_combination(j, "a tensor", &constant_types, &(signature){.input = value},
                     extensions_of(value, false));
}
