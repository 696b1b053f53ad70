#include "functions.h"
#include "map_machine.h"
#include "quantize.h"

static inline float round_away(float value)
{
    float whole = truncf(value);
    return fabsf(value - whole) >= 0.5F ? whole + copysignf(1, value) : whole;
}

static inline int32_t to_int32(float value)
{
    float held = value > -2147483648.0F ? value : value == value ? -2147483648.0F : 0;
    int32_t below_limit = (int32_t)rintf(held < 2147483520.0F ? held : 2147483520.0F);
    return value >= 2147483648.0F ? INT32_MAX : below_limit;
}

static inline int64_t to_int64(float value)
{
    if (fabsf(value) < 9223372036854775808.0F)
        return (int64_t)rintf(value);
    return value > 0 ? INT64_MAX : value < 0 ? INT64_MIN : 0;
}

static void convert_floats(const tn_map_tile *tile, const tn_map_instruction *instruction,
                           void *TN_RESTRICT to)
{
    const void *from = tile->registers[instruction->a];
    const int32_t count = tile->count;
    if (instruction->b == TN_LANE_INT) {
        const int32_t *as = (const int32_t *)from;
        TN_MAP_UNARY(int32_t, float, a)
    } else if (instruction->b == TN_LANE_WIDE) {
        const int64_t *as = (const int64_t *)from;
        TN_MAP_UNARY(int64_t, float, a)
    } else if (instruction->lane == TN_LANE_INT) {
        const float *as = (const float *)from;
        TN_MAP_UNARY(float, int32_t, to_int32(a))
    } else {
        const float *as = (const float *)from;
        TN_MAP_UNARY(float, int64_t, to_int64(a))
    }
}

static void quantize_floats(const tn_map_tile *tile, const tn_map_instruction *instruction,
                            void *TN_RESTRICT to)
{
    const float *as = (const float *)tile->registers[instruction->a];
    const int32_t count = tile->count, zero_point = (int32_t)instruction->integer;
    const int32_t low = tn_narrow_min(instruction->c) - zero_point;
    const int32_t high = tn_narrow_max(instruction->c) - zero_point;
    TN_MAP_UNARY(float, int32_t, tn_round_within(a, low, high) + zero_point)
}

static void compute_floats(const tn_map_tile *tile, const tn_map_instruction *instruction,
                           void *TN_RESTRICT to)
{
    const float *as = (const float *)tile->registers[instruction->a], number = instruction->real;
    const float *bs =
        instruction->b == TN_MAP_IMMEDIATE ? NULL : (const float *)tile->registers[instruction->b];
    const int32_t count = tile->count;
    /* clang-format off */
    switch (instruction->op) {
    case TN_MAP_SPLAT:
        for (int32_t i = 0; i < count; i++)
            ((float *)to)[i] = number;
        break;
    case TN_MAP_ADD: TN_MAP_BINARY(float, float, a + b) break;
    case TN_MAP_SUBTRACT: TN_MAP_BINARY(float, float, a - b) break;
    case TN_MAP_MULTIPLY: TN_MAP_BINARY(float, float, a * b) break;
    case TN_MAP_DIVIDE: TN_MAP_BINARY(float, float, a / b) break;
    case TN_MAP_POWER: TN_MAP_BINARY(float, float, powf(a, b)) break;
    case TN_MAP_REMAINDER: TN_MAP_BINARY(float, float, fmodf(a, b)) break;
    case TN_MAP_MIN: TN_MAP_BINARY(float, float, ((a < b) | (a != a)) ? a : b) break;
    case TN_MAP_MAX: TN_MAP_BINARY(float, float, ((a >= b) | (a != a)) ? a : b) break;
    case TN_MAP_MIN_NUMBER: TN_MAP_BINARY(float, float, ((a < b) | (b != b)) ? a : b) break;
    case TN_MAP_MAX_NUMBER: TN_MAP_BINARY(float, float, ((a >= b) | (b != b)) ? a : b) break;
    case TN_MAP_EQUAL: TN_MAP_BINARY(float, int32_t, a == b) break;
    case TN_MAP_GREATER: TN_MAP_BINARY(float, int32_t, a > b) break;
    case TN_MAP_GREATER_EQUAL: TN_MAP_BINARY(float, int32_t, a >= b) break;
    case TN_MAP_ABS: TN_MAP_UNARY(float, float, fabsf(a)) break;
    case TN_MAP_CEIL: TN_MAP_UNARY(float, float, ceilf(a)) break;
    case TN_MAP_FLOOR: TN_MAP_UNARY(float, float, floorf(a)) break;
    case TN_MAP_ROUND: TN_MAP_UNARY(float, float, round_away(a)) break;
    case TN_MAP_RECIPROCAL: TN_MAP_UNARY(float, float, 1 / a) break;
    case TN_MAP_RSQRT: TN_MAP_UNARY(float, float, 1 / sqrtf(a)) break;
    case TN_MAP_SQRT: TN_MAP_UNARY(float, float, sqrtf(a)) break;
    case TN_MAP_EXP: TN_MAP_UNARY(float, float, tn_exp(a)) break;
    case TN_MAP_EXPM1: TN_MAP_UNARY(float, float, tn_expm1(a)) break;
    case TN_MAP_LOG: TN_MAP_UNARY(float, float, logf(a)) break;
    case TN_MAP_SIN: TN_MAP_UNARY(float, float, sinf(a)) break;
    case TN_MAP_COS: TN_MAP_UNARY(float, float, cosf(a)) break;
    case TN_MAP_TANH: TN_MAP_UNARY(float, float, tn_tanh(a)) break;
    case TN_MAP_SIGMOID: TN_MAP_UNARY(float, float, tn_sigmoid(a)) break;
    case TN_MAP_ERFC: TN_MAP_UNARY(float, float, tn_erfc(a)) break;
    case TN_MAP_ERF: TN_MAP_UNARY(float, float, tn_erf(a)) break;
    default: {
        const int32_t *conditions = (const int32_t *)tile->registers[instruction->c];
        TN_MAP_BINARY(float, float, conditions[i] ? a : b)
    }
    }
    /* clang-format on */
}

static int float_step(const tn_map_tile *tile, const tn_map_instruction *instruction, void *to)
{
    int floats = instruction->lane == TN_LANE_FLOAT;
    if (instruction->op == TN_MAP_CONVERT && (floats || instruction->b == TN_LANE_FLOAT)) {
        convert_floats(tile, instruction, to);
    } else if (floats && instruction->op == TN_MAP_LOOK_UP) {
        const int32_t *as = (const int32_t *)tile->registers[instruction->a], count = tile->count;
        const float *table = (const float *)tile->operands[instruction->b] + instruction->integer;
        TN_MAP_UNARY(int32_t, float, table[a])
    } else if (instruction->op == TN_MAP_QUANTIZE) {
        quantize_floats(tile, instruction, to);
    } else if (floats) {
        compute_floats(tile, instruction, to);
    } else {
        return tn_map_integer_step(tile, instruction, to);
    }
    return 0;
}

int tn_map_float(const void *layer, const tn_call *call)
{
    return tn_map_run((const tn_map_layer *)layer, call, float_step);
}
