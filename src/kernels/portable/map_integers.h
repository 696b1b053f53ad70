/* The integer instructions of map.h, for lanes of type LANE. map_machine.h includes this file once
 * for each width. */
#define LANE_BITS ((LANE)sizeof(LANE) * 8)
#define WRAPPING(a, operation, b) ((UNSIGNED_LANE)(a)operation(UNSIGNED_LANE)(b))

static inline LANE FOR_LANE(tn_map_amount)(LANE amount)
{
    return amount < 0 ? 0 : amount < LANE_BITS ? amount : LANE_BITS - 1;
}

static inline LANE FOR_LANE(tn_map_round_right)(LANE value, LANE amount)
{
    LANE last_out = amount > 0 ? value >> FOR_LANE(tn_map_amount)(amount - 1) & 1 : 0;
    return (value >> FOR_LANE(tn_map_amount)(amount)) + last_out;
}

static inline LANE FOR_LANE(tn_map_leading_zeros)(UNSIGNED_LANE value)
{
    LANE zeros = LANE_BITS;
    for (; value; value >>= 1)
        zeros--;
    return zeros;
}

static inline UNSIGNED_LANE FOR_LANE(tn_map_power)(UNSIGNED_LANE base, LANE exponent)
{
    UNSIGNED_LANE power = 1;
    for (; exponent > 0; exponent >>= 1, base *= base)
        power *= exponent & 1 ? base : 1;
    return power;
}

static int FOR_LANE(tn_map_step)(const tn_map_tile *tile, const tn_map_instruction *instruction,
                                 void *TN_RESTRICT to)
{
    const void *first = tile->registers[instruction->a];
    const LANE *as = (const LANE *)first, number = (LANE)instruction->integer;
    const LANE *bs =
        instruction->b == TN_MAP_IMMEDIATE ? NULL : (const LANE *)tile->registers[instruction->b];
    const int32_t count = tile->count;
    if (instruction->op == TN_MAP_DIVIDE || instruction->op == TN_MAP_POWER)
        for (int32_t i = 0; i < count; i++)
            if (instruction->op == TN_MAP_DIVIDE ? (bs ? bs[i] : number) == 0
                                                 : (bs ? bs[i] : number) < 0)
                return 1;
    /* clang-format off */
    switch (instruction->op) {
    case TN_MAP_SPLAT:
        for (int32_t i = 0; i < count; i++)
            ((LANE *)to)[i] = number;
        break;
    case TN_MAP_CONVERT:
        for (int32_t i = 0; i < count; i++)
            ((LANE *)to)[i] = (LANE)(LANE_BITS == 32 ? ((const int64_t *)first)[i] : ((const int32_t *)first)[i]);
        break;
    case TN_MAP_ADD: TN_MAP_BINARY(LANE, LANE, WRAPPING(a, +, b)) break;
    case TN_MAP_SUBTRACT: TN_MAP_BINARY(LANE, LANE, WRAPPING(a, -, b)) break;
    case TN_MAP_MULTIPLY: TN_MAP_BINARY(LANE, LANE, WRAPPING(a, *, b)) break;
    case TN_MAP_DIVIDE: TN_MAP_BINARY(LANE, LANE, b == -1 ? (LANE)WRAPPING(0, -, a) : a / b) break;
    case TN_MAP_POWER: TN_MAP_BINARY(LANE, LANE, FOR_LANE(tn_map_power)((UNSIGNED_LANE)a, b)) break;
    case TN_MAP_MIN: TN_MAP_BINARY(LANE, LANE, a < b ? a : b) break;
    case TN_MAP_MAX: TN_MAP_BINARY(LANE, LANE, a > b ? a : b) break;
    case TN_MAP_ABS: TN_MAP_UNARY(LANE, LANE, a < 0 ? (LANE)WRAPPING(0, -, a) : a) break;
    case TN_MAP_EQUAL: TN_MAP_BINARY(LANE, LANE, a == b) break;
    case TN_MAP_GREATER: TN_MAP_BINARY(LANE, LANE, a > b) break;
    case TN_MAP_GREATER_EQUAL: TN_MAP_BINARY(LANE, LANE, a >= b) break;
    case TN_MAP_AND: TN_MAP_BINARY(LANE, LANE, a & b) break;
    case TN_MAP_OR: TN_MAP_BINARY(LANE, LANE, a | b) break;
    case TN_MAP_XOR: TN_MAP_BINARY(LANE, LANE, a ^ b) break;
    case TN_MAP_SHIFT_LEFT: TN_MAP_BINARY(LANE, LANE, b < LANE_BITS ? WRAPPING(a, <<, FOR_LANE(tn_map_amount)(b)) : 0) break;
    case TN_MAP_SHIFT_IN_ZEROS: TN_MAP_BINARY(LANE, LANE, b < LANE_BITS ? WRAPPING(a, >>, FOR_LANE(tn_map_amount)(b)) : 0) break;
    case TN_MAP_SHIFT_RIGHT: TN_MAP_BINARY(LANE, LANE, a >> FOR_LANE(tn_map_amount)(b)) break;
    case TN_MAP_SHIFT_RIGHT_ROUNDING: TN_MAP_BINARY(LANE, LANE, FOR_LANE(tn_map_round_right)(a, b)) break;
    case TN_MAP_SIGN_EXTEND: TN_MAP_WITH(LANE, LANE, LANE_BITS - number, (LANE)WRAPPING(a, <<, b) >> b) break;
    case TN_MAP_LEADING_ZEROS: TN_MAP_UNARY(LANE, LANE, FOR_LANE(tn_map_leading_zeros)((UNSIGNED_LANE)a)) break;
    default: {
        const LANE *conditions = (const LANE *)tile->registers[instruction->c];
        TN_MAP_BINARY(LANE, LANE, conditions[i] ? a : b)
    }
    }
    /* clang-format on */
    return 0;
}

#undef WRAPPING
#undef LANE_BITS
#undef FOR_LANE
#undef UNSIGNED_LANE
#undef LANE
