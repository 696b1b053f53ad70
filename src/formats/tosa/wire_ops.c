/* Operator codes and attribute tables. A field has its 1.0 name in every version. */
#include "formats/tosa/wire_rows.h"

/* clang-format off */
#define NAN_MODE ENUM(tn_wire_nan_modes, "nan_mode", .since = TN_V1_TABLE_INPUT)
#define ACC_TYPE(...) ENUM(tn_wire_dtypes, "acc_type", __VA_ARGS__)
#define ZERO_POINTS(first, second, last) \
    INT(first, .since = TN_V0_30, .until = (last)), INT(second, .since = TN_V0_30, .until = (last))
/* A float: at first a scalar, and from 0.60 its four bytes. */
#define OLD_FLOAT(name) \
    FLOAT(name, .until = TN_V0_50), \
    BYTES(name, .kind = TN_WIRE_FLOAT_BYTES, .since = TN_V0_60, .until = TN_V0_100_UNION)

/* Tables that both numberings have. */

static const tn_wire_row conv[] = {
    INTS("pad"), INTS("stride"), INTS("dilation"),
    ZERO_POINTS("input_zp", "weight_zp", TN_V1_TABLE_INPUT),
    ACC_TYPE(.since = TN_V0_50, .until = TN_V0_50),
    BOOL("local_bound", .since = TN_V0_80),
    ACC_TYPE(.since = TN_V0_100_BYTES),
    END};
static const tn_wire_row transpose_conv[] = {
    INTS("out_pad"), INTS("stride"),
    INTS("dilation", .until = TN_V0_24),
    INTS("output_shape", .until = TN_V0_100_BYTES),
    ZERO_POINTS("input_zp", "weight_zp", TN_V1_TABLE_INPUT),
    ACC_TYPE(.since = TN_V0_50, .until = TN_V0_50),
    BOOL("local_bound", .since = TN_V0_80),
    ACC_TYPE(.since = TN_V0_100_BYTES),
    END};
static const tn_wire_row clamp[] = {
    INT("min_int", .until = TN_V0_100_UNION), INT("max_int", .until = TN_V0_100_UNION),
    OLD_FLOAT("min_fp"), OLD_FLOAT("max_fp"),
    BYTES("min_val", .kind = TN_WIRE_ELEMENT, .since = TN_V0_100_BYTES),
    BYTES("max_val", .kind = TN_WIRE_ELEMENT, .since = TN_V0_100_BYTES),
    NAN_MODE,
    END};
static const tn_wire_row pad[] = {
    INTS("padding", .until = TN_V0_100_UNION), INT("pad_const_int", .until = TN_V0_100_UNION),
    OLD_FLOAT("pad_const_fp"),
    BYTES("pad_const", .kind = TN_WIRE_ELEMENT, .since = TN_V0_100_BYTES,
          .until = TN_V1_RESCALE_INPUTS),
    END};
static const tn_wire_row resize[] = {
    INTS("output_size", .until = TN_V0_30), INTS("stride", .until = TN_V0_30),
    INTS("offset", .until = TN_V0_30), INT("shift", .until = TN_V0_30),
    FLOATS("stride_fp", .until = TN_V0_30), FLOATS("offset_fp", .until = TN_V0_30),
    SHORTS("scale", .since = TN_V0_40, .until = TN_V1_CONV_INPUTS),
    SHORTS("offset", .since = TN_V0_40, .until = TN_V1_CONV_INPUTS),
    SHORTS("border", .since = TN_V0_40, .until = TN_V1_CONV_INPUTS),
    ENUM(tn_wire_resize_modes, "mode"),
    END};
static const tn_wire_row rescale[] = {
    INT("input_zp", .until = TN_V1_ROUNDING_MODE), INT("output_zp", .until = TN_V1_ROUNDING_MODE),
    INTS("multiplier", .until = TN_V0_100_UNION), INTS("shift", .until = TN_V0_100_UNION),
    BOOL("scale32"),
    BOOL("double_round", .until = TN_V1_RENUMBERED),
    ENUM(tn_wire_rounding_modes, "rounding_mode", .since = TN_V1_ROUNDING_MODE),
    BOOL("per_channel"),
    BOOL("input_unsigned", .since = TN_V0_80_0), BOOL("output_unsigned", .since = TN_V0_80_0),
    END};
static const tn_wire_row negate[] = {
    ZERO_POINTS("input1_zp", "output_zp", TN_V1_ROUNDING_MODE), END};
static const tn_wire_row axis_nan[] = {INT("axis"), NAN_MODE, END};
static const tn_wire_row nan_only[] = {NAN_MODE, END};
static const tn_wire_row right_shift[] = {BOOL("round"), END};
static const tn_wire_row transpose[] = {INTS("perms"), END};
static const tn_wire_row fft[] = {BOOL("inverse"), BOOL("local_bound", .since = TN_V0_80), END};
static const tn_wire_row rfft[] = {BOOL("local_bound"), END};
static const tn_wire_row custom[] = {
    STRING("operator_name"), STRING("domain_name"), BYTES("implementation_attrs"), END};
static const tn_wire_row cond_if[] = {GRAPH("then_graph"), GRAPH("else_graph"), END};
static const tn_wire_row while_loop[] = {GRAPH("cond_graph"), GRAPH("body_graph"), END};

/* The numbering since January 2025. */

static const tn_wire_row block_sizes[] = {
    {"UNKNOWN"}, {"BLOCK_SIZE_1", .value = 1}, {"BLOCK_SIZE_32", .value = 32, .code = 32}, END};

static const tn_wire_row none[] = {END};
static const tn_wire_row axis[] = {INT("axis"), END};
static const tn_wire_row avg_pool[] = {
    INTS("kernel"), INTS("stride"), INTS("pad"),
    ZERO_POINTS("input_zp", "output_zp", TN_V1_RESCALE_INPUTS), ENUM(tn_wire_dtypes, "acc_type"),
    END};
static const tn_wire_row max_pool[] = {INTS("kernel"), INTS("stride"), INTS("pad"), NAN_MODE, END};
static const tn_wire_row acc_only[] = {ENUM(tn_wire_dtypes, "acc_type"), END};
static const tn_wire_row cast[] = {BOOL("input_unsigned", .since = TN_V1_1), END};
static const tn_wire_row block_scaled[] = {ENUM(block_sizes, "block_size"), END};
static const tn_wire_row assert_equal[] = {BOOL("allow_broadcast"), END};

/* The codes follow tosa/ops.def, but for a retired YIELD after WHILE_LOOP. */
#define PLACE(id) (1 + TN_TOSA_##id + (TN_TOSA_##id > TN_TOSA_WHILE_LOOP))
#define ROW(id, name, fields) \
    [PLACE(id)] = {name, .rows = (fields), .value = TN_TOSA_##id, \
                   .since = TN_TOSA_##id > TN_TOSA_CONST_SHAPE ? TN_V1_1 : 0},
#define YIELD(name) \
    [PLACE(WHILE_LOOP) + 1] = {name, .rows = none, .value = TN_RETIRED_YIELD, \
                               .until = TN_V1_POOL_INPUTS}
#define TN_ONLY_STANDARD_OPS

const tn_wire_row tn_wire_ops[] = {
    {"UNKNOWN", .value = TN_WIRE_NO_OP},
#define TN_TOSA_OP(id, name, in, out, parameters, rule, types, ref, traits, work, table, fields) \
    ROW(id, name, fields)
#include "tosa/ops.def"
#undef TN_TOSA_OP
    YIELD("YIELD"),
    [PLACE(COMPOSITE)] = END};

const tn_wire_row tn_wire_attributes[] = {
    {"NONE"},
#define TN_TOSA_OP(id, name, in, out, parameters, rule, types, ref, traits, work, table, fields) \
    ROW(id, #table "Attribute", fields)
#include "tosa/ops.def"
#undef TN_TOSA_OP
    YIELD("YieldAttribute"),
    [PLACE(COMPOSITE)] = END};

/* The numbering before it. */

static const tn_wire_row pool[] = {
    INTS("pad"), INTS("kernel"), INTS("stride"),
    ZERO_POINTS("input_zp", "output_zp", TN_V1_CONV_INPUTS), ACC_TYPE(.since = TN_V0_50), NAN_MODE,
    END};
static const tn_wire_row matmul[] = {
    INT("a_zp"), INT("b_zp"), ACC_TYPE(.since = TN_V0_50, .until = TN_V0_50), END};
static const tn_wire_row fully_connected[] = {
    INT("input_zp"), INT("weight_zp"), ACC_TYPE(.since = TN_V0_50, .until = TN_V0_50), END};
static const tn_wire_row table[] = {
    INTS("table", .until = TN_V0_23), SHORTS("table", .since = TN_V0_24), END};
static const tn_wire_row relun[] = {INT("max_int"), FLOAT("max_fp"), END};
static const tn_wire_row reshape[] = {INTS("new_shape"), END};
static const tn_wire_row slice[] = {INTS("start"), INTS("size"), END};
static const tn_wire_row tile[] = {INTS("multiples"), END};
static const tn_wire_row mul[] = {INT("shift"), END};

const tn_wire_row tn_wire_old_attributes[] = {
    {"NONE"},
    MEMBER(pool,            "PoolAttribute"),
    MEMBER(conv,            "ConvAttribute"),
    MEMBER(transpose_conv,  "TransposeConvAttribute"),
    MEMBER(relun,           "ReluNAttribute",          .until = TN_V0_22),
    MEMBER(pad,             "PadAttribute",            .since = TN_V0_23),
    MEMBER(axis_nan,        "AxisAttribute"),
    MEMBER(reshape,         "ReshapeAttribute",        .until = TN_V0_100),
    MEMBER(slice,           "SliceAttribute",          .until = TN_V0_100),
    MEMBER(tile,            "TileAttribute",           .until = TN_V0_100),
    MEMBER(resize,          "ResizeAttribute"),
    MEMBER(clamp,           "ClampAttribute"),
    MEMBER(rescale,         "RescaleAttribute"),
    MEMBER(mul,             "MulAttribute"),
    MEMBER(right_shift,     "ArithmeticRightShiftAttribute"),
    MEMBER(cond_if,         "CondIfAttribute"),
    MEMBER(while_loop,      "WhileLoopAttribute"),
    MEMBER(transpose,       "TransposeAttribute",      .since = TN_V0_23),
    MEMBER(table,           "TableAttribute",          .since = TN_V0_23),
    MEMBER(matmul,          "MatMulAttribute",         .since = TN_V0_30),
    MEMBER(fully_connected, "FullyConnectedAttribute", .since = TN_V0_30),
    MEMBER(negate,          "NegateAttribute",         .since = TN_V0_30),
    MEMBER(custom,          "CustomAttribute",         .since = TN_V0_60),
    MEMBER(fft,             "FFTAttribute",            .since = TN_V0_60),
    MEMBER(rfft,            "RFFTAttribute",           .since = TN_V0_80),
    /* Twice, because Arm's 1.0 branch and its main branch gave it different indices. */
    MEMBER(nan_only,        "NanPropagationAttribute", .since = TN_V1_TABLE_INPUT),
    MEMBER(nan_only,        "NanPropagationAttribute", .since = TN_V1_TABLE_INPUT),
    END};

#define OP(id, ...) {#id, .value = TN_TOSA_##id, .rows = __VA_ARGS__}
#define RETIRED(id, ...) {#id, .value = TN_RETIRED_##id, .rows = __VA_ARGS__}
const tn_wire_row tn_wire_old_ops[] = {
    {"UNKNOWN", .value = TN_WIRE_NO_OP},
    OP(ARGMAX, axis_nan), OP(AVG_POOL2D, pool), OP(CONV2D, conv), OP(CONV3D, conv),
    OP(DEPTHWISE_CONV2D, conv), RETIRED(FULLY_CONNECTED, fully_connected), OP(MATMUL, matmul),
    OP(MAX_POOL2D, pool), OP(TRANSPOSE_CONV2D, transpose_conv), OP(CLAMP, clamp),
    RETIRED(RELUN, relun, .until = TN_V0_22),
    {"RESERVED", .value = TN_WIRE_NO_OP, .since = TN_V0_23},
    OP(SIGMOID, NULL), OP(TANH, NULL), OP(ADD, NULL), OP(ARITHMETIC_RIGHT_SHIFT, right_shift),
    OP(BITWISE_AND, NULL), OP(BITWISE_OR, NULL), OP(BITWISE_XOR, NULL), OP(INTDIV, NULL),
    OP(LOGICAL_AND, NULL), OP(LOGICAL_LEFT_SHIFT, NULL), OP(LOGICAL_RIGHT_SHIFT, NULL),
    OP(LOGICAL_OR, NULL), OP(LOGICAL_XOR, NULL), OP(MAXIMUM, nan_only), OP(MINIMUM, nan_only),
    OP(MUL, mul), OP(POW, NULL), OP(SUB, NULL), OP(TABLE, table), OP(ABS, NULL),
    OP(BITWISE_NOT, NULL), OP(CEIL, NULL), OP(CLZ, NULL), OP(EXP, NULL), OP(FLOOR, NULL),
    OP(LOG, NULL), OP(LOGICAL_NOT, NULL), OP(NEGATE, negate), OP(RECIPROCAL, NULL), OP(RSQRT, NULL),
    OP(SELECT, NULL), OP(EQUAL, NULL), OP(GREATER, NULL), OP(GREATER_EQUAL, NULL),
    OP(REDUCE_ANY, axis_nan), OP(REDUCE_ALL, axis_nan), OP(REDUCE_MAX, axis_nan),
    OP(REDUCE_MIN, axis_nan), OP(REDUCE_PRODUCT, axis_nan), OP(REDUCE_SUM, axis_nan),
    OP(CONCAT, axis_nan), OP(PAD, pad), OP(RESHAPE, reshape), OP(REVERSE, axis_nan),
    OP(SLICE, slice), OP(TILE, tile), OP(TRANSPOSE, transpose), OP(GATHER, NULL), OP(SCATTER, NULL),
    OP(RESIZE, resize), OP(CAST, NULL), OP(RESCALE, rescale), OP(CONST, NULL), OP(IDENTITY, NULL),
    OP(CUSTOM, custom), OP(COND_IF, cond_if), OP(WHILE_LOOP, while_loop),
    OP(FFT2D, fft,           .since = TN_V0_60),
    OP(RFFT2D, rfft,         .since = TN_V0_60),
    OP(ERF, NULL,            .since = TN_V0_80_0),
    OP(DIM, axis_nan,        .since = TN_V0_80_0),
    OP(CONST_SHAPE, NULL,    .since = TN_V0_90_DRAFT),
    OP(CONCAT_SHAPE, NULL,   .since = TN_V0_90_DRAFT),
    OP(ADD_SHAPE, NULL,      .since = TN_V0_90_DRAFT),
    OP(SUB_SHAPE, NULL,      .since = TN_V0_90_DRAFT),
    OP(MUL_SHAPE, NULL,      .since = TN_V0_90_DRAFT),
    RETIRED(DIV_SHAPE, NULL, .since = TN_V0_90_DRAFT),
    OP(COS, NULL,            .since = TN_V0_100),
    OP(SIN, NULL,            .since = TN_V0_100),
    {"CAST_STOCHASTIC", .value = TN_WIRE_NO_OP, .since = TN_V1_RC0},
    {"RAND_UNIFORM",    .value = TN_WIRE_NO_OP, .since = TN_V1_RC0},
    END};

static const tn_wire_row unary_quant[] = {INT("input_zp"), INT("output_zp"), END};
static const tn_wire_row conv_quant[] = {INT("input_zp"), INT("weight_zp"), END};
static const tn_wire_row matmul_quant[] = {INT("a_zp"), INT("b_zp"), END};
static const tn_wire_row pad_quant[] = {INT("input_zp"), END};

const tn_wire_row tn_wire_quant_infos[] = {
    {"NONE"},
    MEMBER(unary_quant,  "UnaryQuantInfo"),
    MEMBER(conv_quant,   "ConvQuantInfo"),
    MEMBER(matmul_quant, "MatMulQuantInfo"),
    MEMBER(pad_quant,    "PadQuantInfo"),
    END};
/* clang-format on */
