/* What each elementwise operator means as instructions of kernels/portable/map.h. Results equal
 * the reference's when overflow wraps. */
#include <math.h>

#include "plan/match/epilogue.h"
#include "plan/match/map_program.h"

typedef struct meaning meaning;
typedef tn_term translator(tn_map_program *program, const tn_node *node, const meaning *m);

enum {
    MAY_OVERFLOW = 1 << 0,  /* integers: the result must be wrapped to its type */
    INT_REQUIRES = 1 << 1,  /* integers have a REQUIRE */
    FLOAT_INEXACT = 1 << 2, /* floats have a REQUIRE, or an error bound left to the reference */
};

struct meaning {
    translator *translate;
    tn_map_op op;
    unsigned traits;
};

static tn_term input(tn_map_program *program, const tn_node *node, size_t index)
{
    return tn_map_read_value(program, node->inputs[index], &node->outputs[0]->shape);
}

static tn_term with_int(tn_map_program *program, tn_map_op op, tn_term a, int64_t number)
{
    return tn_map_binary(program, op, a, tn_int_term(a.lane, number));
}

static bool fills_lane(tn_dtype dtype)
{
    return tn_dtype_bits(dtype) == (tn_lane_of(dtype) == TN_LANE_WIDE ? 64 : 32);
}

static tn_term zero_extend(tn_map_program *program, tn_term a, tn_dtype dtype)
{
    int bits = tn_dtype_bits(dtype);
    return bits == (a.lane == TN_LANE_WIDE ? 64 : 32)
               ? a
               : with_int(program, TN_MAP_AND, a, (INT64_C(1) << bits) - 1);
}

static tn_term wrap(tn_map_program *program, tn_term a, tn_dtype dtype)
{
    if (fills_lane(dtype))
        return a;
    if (dtype == TN_BOOL)
        return with_int(program, TN_MAP_XOR, with_int(program, TN_MAP_EQUAL, a, 0), 1);
    return tn_dtype_is_unsigned(dtype)
               ? zero_extend(program, a, dtype)
               : with_int(program, TN_MAP_SIGN_EXTEND, a, tn_dtype_bits(dtype));
}

static tn_term limit(tn_map_program *program, tn_term a, int64_t low, int64_t high)
{
    tn_dtype lane = a.lane == TN_LANE_WIDE ? TN_INT64 : TN_INT32;
    if (low > tn_dtype_min(lane))
        a = with_int(program, TN_MAP_MAX, a, low);
    return high < tn_dtype_max(lane) ? with_int(program, TN_MAP_MIN, a, high) : a;
}

static tn_term saturate(tn_map_program *program, tn_term a, tn_dtype dtype)
{
    return limit(program, a, tn_dtype_min(dtype), tn_dtype_max(dtype));
}

static bool is_narrow(tn_dtype dtype)
{
    return tn_dtype_bits(dtype) == 8 || tn_dtype_bits(dtype) == 16;
}

static tn_term as_it_is(tn_map_program *program, const tn_node *node, const meaning *m)
{
    (void)m;
    return tn_map_read_value(program, node->inputs[0], &node->inputs[0]->shape);
}

static tn_term unary(tn_map_program *program, const tn_node *node, const meaning *m)
{
    return tn_map_unary(program, m->op, input(program, node, 0));
}

static tn_map_op heeding_nan_mode(const tn_node *node, tn_map_op op)
{
    if (node->inputs[0]->dtype != TN_FLOAT32 ||
        tn_attr_int(&node->attrs, "nan_mode") != TN_NAN_IGNORE)
        return op;
    return op == TN_MAP_MAX ? TN_MAP_MAX_NUMBER : TN_MAP_MIN_NUMBER;
}

static tn_term binary(tn_map_program *program, const tn_node *node, const meaning *m)
{
    tn_map_op op = m->op;
    tn_term a = input(program, node, 0), b = input(program, node, 1);
    if (op == TN_MAP_MAX || op == TN_MAP_MIN)
        op = heeding_nan_mode(node, op);
    else if (op == TN_MAP_SHIFT_RIGHT && tn_attr_int(&node->attrs, "round"))
        op = TN_MAP_SHIFT_RIGHT_ROUNDING;
    else if (op == TN_MAP_SHIFT_IN_ZEROS)
        a = zero_extend(program, a, node->inputs[0]->dtype);
    return tn_map_convert(program, tn_map_binary(program, op, a, b),
                          tn_lane_of(node->outputs[0]->dtype));
}

static tn_term invert(tn_map_program *program, const tn_node *node, const meaning *m)
{
    return with_int(program, m->op, input(program, node, 0), m->op == TN_MAP_XOR ? -1 : 0);
}

static tn_term leading_zeros(tn_map_program *program, const tn_node *node, const meaning *m)
{
    tn_dtype dtype = node->inputs[0]->dtype;
    tn_term zeros =
        tn_map_unary(program, m->op, zero_extend(program, input(program, node, 0), dtype));
    return with_int(program, TN_MAP_SUBTRACT, zeros,
                    (zeros.lane == TN_LANE_WIDE ? 64 : 32) - tn_dtype_bits(dtype));
}

static tn_term wide_input(tn_map_program *program, const tn_node *node, size_t index)
{
    return tn_map_convert(program, input(program, node, index), TN_LANE_WIDE);
}

static tn_term multiply(tn_map_program *program, const tn_node *node, const meaning *m)
{
    tn_lane lane = tn_lane_of(node->outputs[0]->dtype);
    if (lane != TN_LANE_FLOAT && !tn_value_is_constant(node->inputs[2])) {
        tn_term a = wide_input(program, node, 0);
        a = tn_map_binary(program, m->op, a, wide_input(program, node, 1));
        a = tn_map_binary(program, TN_MAP_SHIFT_RIGHT_ROUNDING, a, wide_input(program, node, 2));
        return tn_map_convert(program, a, lane);
    }
    int64_t shift = lane == TN_LANE_FLOAT ? 0 : tn_constant_int(node->inputs[2], 0);
    tn_lane working = shift == 63 ? TN_LANE_WIDE : lane;
    tn_term a = tn_map_convert(program, input(program, node, 0), working);
    tn_term b = tn_map_convert(program, input(program, node, 1), working);
    if (shift && working == TN_LANE_INT)
        return tn_map_ternary(program, TN_MAP_SCALE, a, b, tn_int_term(lane, shift));
    tn_term product = tn_map_binary(program, m->op, a, b);
    if (shift)
        product = with_int(program, TN_MAP_SHIFT_RIGHT_ROUNDING, product, shift);
    return tn_map_convert(program, product, lane);
}

static tn_term negate(tn_map_program *program, const tn_node *node, const meaning *m)
{
    tn_term a = input(program, node, 0);
    tn_dtype dtype = node->outputs[0]->dtype;
    if (a.lane == TN_LANE_FLOAT)
        return tn_map_binary(program, m->op, a, tn_float_term(-1));
    a = with_int(program, m->op, a, -1);
    for (size_t zero_point = 1; zero_point <= 2; zero_point++)
        a = tn_map_binary(program, TN_MAP_ADD, a, input(program, node, zero_point));
    return tn_dtype_bits(dtype) < 32 ? saturate(program, a, dtype) : wrap(program, a, dtype);
}

static tn_term clamp(tn_map_program *program, const tn_node *node, const meaning *m)
{
    tn_term a = input(program, node, 0);
    (void)m;
    if (a.lane != TN_LANE_FLOAT)
        return limit(program, a, tn_attr_int(&node->attrs, "min_val"),
                     tn_attr_int(&node->attrs, "max_val"));
    float high = (float)tn_attr_float(&node->attrs, "max_val");
    a = tn_map_binary(program, heeding_nan_mode(node, TN_MAP_MAX), a,
                      tn_float_term((float)tn_attr_float(&node->attrs, "min_val")));
    return high == INFINITY ? a : tn_map_binary(program, TN_MAP_MIN, a, tn_float_term(high));
}

static tn_term choose(tn_map_program *program, const tn_node *node, const meaning *m)
{
    tn_term a = input(program, node, 1), b = input(program, node, 2);
    tn_lane lane = a.lane == TN_LANE_WIDE ? TN_LANE_WIDE : TN_LANE_INT;
    return tn_map_ternary(program, m->op, a, b,
                          tn_map_convert(program, input(program, node, 0), lane));
}

static tn_term cast(tn_map_program *program, const tn_node *node, const meaning *m)
{
    tn_dtype from = node->inputs[0]->dtype, to = node->outputs[0]->dtype;
    tn_term a = input(program, node, 0);
    (void)m;
    if (to == TN_BOOL) {
        a = tn_map_convert(program, tn_map_binary(program, TN_MAP_EQUAL, a, tn_int_term(a.lane, 0)),
                           TN_LANE_INT);
        return with_int(program, TN_MAP_XOR, a, 1);
    }
    bool zero_extends = tn_attr_int(&node->attrs, "input_unsigned");
    if (zero_extends)
        a = zero_extend(program, fills_lane(from) ? tn_map_convert(program, a, TN_LANE_WIDE) : a,
                        from);
    a = tn_map_convert(program, a, tn_lane_of(to));
    if (to == TN_FLOAT32)
        return a;
    if (from == TN_FLOAT32)
        return saturate(program, a, to);
    bool fits = tn_dtype_min(from) >= tn_dtype_min(to) && tn_dtype_max(from) <= tn_dtype_max(to);
    return fits && !zero_extends ? a : wrap(program, a, to);
}

/* The 32 bits from `shift` up of an integer entry, in a table of 256. */
static tn_term look_up_word(tn_map_program *program, const tn_node *node, tn_term a, int shift)
{
    int64_t entries[256];
    for (size_t i = 0; i < 256; i++)
        entries[i] = (int32_t)(tn_constant_int(node->inputs[1], i) >> shift);
    return tn_map_table(program, TN_MAP_LOOK_UP, a,
                        tn_build_int_list(&program->p->b, TN_INT32, entries, 256),
                        -tn_dtype_min(node->inputs[0]->dtype));
}

static tn_term look_up(tn_map_program *program, const tn_node *node, const meaning *m)
{
    tn_term a = input(program, node, 0);
    tn_value *table = node->inputs[1];
    if (node->inputs[0]->dtype == TN_INT16)
        return tn_map_table(program, TN_MAP_INTERPOLATE, a, table, 0);
    if (table->dtype == TN_FLOAT32 || table->dtype == TN_INT32)
        return tn_map_table(program, m->op, a, table, -tn_dtype_min(node->inputs[0]->dtype));
    tn_term low = look_up_word(program, node, a, 0);
    if (tn_lane_of(table->dtype) != TN_LANE_WIDE)
        return low;
    low = zero_extend(program, tn_map_convert(program, low, TN_LANE_WIDE), TN_UINT32);
    tn_term high = tn_map_convert(program, look_up_word(program, node, a, 32), TN_LANE_WIDE);
    return tn_map_binary(program, TN_MAP_OR, low, with_int(program, TN_MAP_SHIFT_LEFT, high, 32));
}

static tn_term rescale(tn_map_program *program, const tn_node *node, const meaning *m)
{
    tn_dtype from = node->inputs[0]->dtype, to = node->outputs[0]->dtype;
    tn_lane lane = tn_lane_of(from) == TN_LANE_WIDE ? TN_LANE_WIDE : tn_lane_of(to);
    bool from_unsigned = tn_attr_int(&node->attrs, "input_unsigned");
    bool to_unsigned = tn_attr_int(&node->attrs, "output_unsigned");
    int64_t from_mask = from_unsigned ? (INT64_C(1) << tn_dtype_bits(from)) - 1 : -1;
    int64_t to_mask = to_unsigned ? (INT64_C(1) << tn_dtype_bits(to)) - 1 : -1;
    tn_term a = tn_map_convert(program, input(program, node, 0), lane);
    tn_term multiplier = tn_map_convert(program, input(program, node, 1), lane);
    tn_term shift = tn_map_convert(program, input(program, node, 2), lane);
    if (from_unsigned)
        a = zero_extend(program, a, from);
    a = with_int(program, TN_MAP_SUBTRACT, a, tn_constant_int(node->inputs[3], 0) & from_mask);
    if (lane == TN_LANE_WIDE) {
        a = tn_map_binary(program, TN_MAP_MULTIPLY, a, multiplier);
        a = tn_map_binary(program, TN_MAP_SHIFT_RIGHT_ROUNDING, a, shift);
    } else {
        bool twice = tn_attr_int(&node->attrs, "rounding_mode") == TN_DOUBLE_ROUND;
        a = tn_map_ternary(program, twice ? TN_MAP_SCALE_TWICE : m->op, a, multiplier, shift);
    }
    a = tn_map_convert(program, a, tn_lane_of(to));
    int64_t zero_point = tn_constant_int(node->inputs[4], 0) & to_mask;
    if (is_narrow(to) && !to_unsigned)
        return tn_map_narrow(program, TN_MAP_SATURATE, a, zero_point, to);
    a = with_int(program, TN_MAP_ADD, a, zero_point);
    return to_unsigned ? wrap(program, limit(program, a, 0, to_mask), to)
                       : saturate(program, a, to);
}

static tn_term quantize(tn_map_program *program, const tn_node *node, const meaning *m)
{
    tn_dtype to = node->outputs[0]->dtype;
    int64_t zero_point = tn_attr_int(&node->attrs, "zero_point");
    float scale = (float)tn_attr_float(&node->attrs, "scale");
    tn_term a = input(program, node, 0);
    if (scale != 1)
        a = tn_map_binary(program, TN_MAP_DIVIDE, a, tn_float_term(scale));
    if (is_narrow(to))
        return tn_map_narrow(program, TN_MAP_QUANTIZE, a, zero_point, to);
    a = tn_map_unary(program, m->op, a);
    a = tn_map_convert(program, a, tn_dtype_bits(to) < 32 ? TN_LANE_INT : TN_LANE_WIDE);
    a = limit(program, a, tn_dtype_min(to) - zero_point, tn_dtype_max(to) - zero_point);
    return tn_map_convert(program, with_int(program, TN_MAP_ADD, a, zero_point), tn_lane_of(to));
}

static const meaning meanings[TN_TOSA_OP_COUNT] = {
    [TN_TOSA_RESHAPE] = {as_it_is},
    [TN_TOSA_IDENTITY] = {as_it_is},
    [TN_TOSA_ADD] = {binary, TN_MAP_ADD, MAY_OVERFLOW | INT_REQUIRES},
    [TN_TOSA_SUB] = {binary, TN_MAP_SUBTRACT, MAY_OVERFLOW | INT_REQUIRES},
    [TN_TOSA_MUL] = {multiply, TN_MAP_MULTIPLY, MAY_OVERFLOW | INT_REQUIRES},
    [TN_TOSA_MATMUL] = {binary, TN_MAP_MULTIPLY},
    [TN_TOSA_INTDIV] = {binary, TN_MAP_DIVIDE, MAY_OVERFLOW | INT_REQUIRES},
    [TN_TOSA_DIVIDE] = {binary, TN_MAP_DIVIDE},
    [TN_TOSA_REMAINDER] = {binary, TN_MAP_REMAINDER},
    [TN_TOSA_POW] = {binary, TN_MAP_POWER, MAY_OVERFLOW | INT_REQUIRES | FLOAT_INEXACT},
    [TN_TOSA_MAXIMUM] = {binary, TN_MAP_MAX},
    [TN_TOSA_MINIMUM] = {binary, TN_MAP_MIN},
    [TN_TOSA_EQUAL] = {binary, TN_MAP_EQUAL},
    [TN_TOSA_GREATER] = {binary, TN_MAP_GREATER},
    [TN_TOSA_GREATER_EQUAL] = {binary, TN_MAP_GREATER_EQUAL},
    [TN_TOSA_BITWISE_AND] = {binary, TN_MAP_AND},
    [TN_TOSA_BITWISE_OR] = {binary, TN_MAP_OR},
    [TN_TOSA_BITWISE_XOR] = {binary, TN_MAP_XOR},
    [TN_TOSA_LOGICAL_AND] = {binary, TN_MAP_AND},
    [TN_TOSA_LOGICAL_OR] = {binary, TN_MAP_OR},
    [TN_TOSA_LOGICAL_XOR] = {binary, TN_MAP_XOR},
    [TN_TOSA_BITWISE_NOT] = {invert, TN_MAP_XOR, MAY_OVERFLOW},
    [TN_TOSA_LOGICAL_NOT] = {invert, TN_MAP_EQUAL},
    [TN_TOSA_LOGICAL_LEFT_SHIFT] = {binary, TN_MAP_SHIFT_LEFT, MAY_OVERFLOW | INT_REQUIRES},
    [TN_TOSA_LOGICAL_RIGHT_SHIFT] = {binary, TN_MAP_SHIFT_IN_ZEROS, MAY_OVERFLOW | INT_REQUIRES},
    [TN_TOSA_ARITHMETIC_RIGHT_SHIFT] = {binary, TN_MAP_SHIFT_RIGHT, INT_REQUIRES},
    [TN_TOSA_CLZ] = {leading_zeros, TN_MAP_LEADING_ZEROS},
    [TN_TOSA_ABS] = {unary, TN_MAP_ABS, MAY_OVERFLOW | INT_REQUIRES},
    [TN_TOSA_NEGATE] = {negate, TN_MAP_MULTIPLY, INT_REQUIRES},
    [TN_TOSA_CEIL] = {unary, TN_MAP_CEIL},
    [TN_TOSA_FLOOR] = {unary, TN_MAP_FLOOR},
    [TN_TOSA_RECIPROCAL] = {unary, TN_MAP_RECIPROCAL},
    [TN_TOSA_RSQRT] = {unary, TN_MAP_RSQRT},
    [TN_TOSA_SQRT] = {unary, TN_MAP_SQRT},
    [TN_TOSA_EXP] = {unary, TN_MAP_EXP, FLOAT_INEXACT},
    [TN_TOSA_EXPM1] = {unary, TN_MAP_EXPM1},
    [TN_TOSA_LOG] = {unary, TN_MAP_LOG, FLOAT_INEXACT},
    [TN_TOSA_SIN] = {unary, TN_MAP_SIN, FLOAT_INEXACT},
    [TN_TOSA_COS] = {unary, TN_MAP_COS, FLOAT_INEXACT},
    [TN_TOSA_TANH] = {unary, TN_MAP_TANH, FLOAT_INEXACT},
    [TN_TOSA_SIGMOID] = {unary, TN_MAP_SIGMOID, FLOAT_INEXACT},
    [TN_TOSA_ERF] = {unary, TN_MAP_ERF, FLOAT_INEXACT},
    [TN_TOSA_ERFC] = {unary, TN_MAP_ERFC},
    [TN_TOSA_CLAMP] = {clamp},
    [TN_TOSA_SELECT] = {choose, TN_MAP_SELECT},
    [TN_TOSA_CAST] = {cast},
    [TN_TOSA_TABLE] = {look_up, TN_MAP_LOOK_UP, INT_REQUIRES},
    [TN_TOSA_RESCALE] = {rescale, TN_MAP_SCALE, INT_REQUIRES},
    [TN_TOSA_QUANTIZE] = {quantize, TN_MAP_ROUND},
};

static bool takes_rescale(const tn_node *node)
{
    tn_dtype from = node->inputs[0]->dtype, to = node->outputs[0]->dtype;
    bool wide = tn_lane_of(from) == TN_LANE_WIDE || tn_lane_of(to) == TN_LANE_WIDE;
    for (size_t i = 0; i < tn_value_count(node->inputs[2]); i++)
        if (!tn_rescale_is_safe(0, tn_constant_int(node->inputs[1], i),
                                tn_constant_int(node->inputs[2], i)))
            return false;
    return !(wide && tn_attr_int(&node->attrs, "rounding_mode") == TN_DOUBLE_ROUND) &&
           !(tn_attr_int(&node->attrs, "input_unsigned") && tn_dtype_bits(from) > 16) &&
           !(tn_attr_int(&node->attrs, "output_unsigned") && tn_dtype_bits(to) > 16) &&
           (tn_dtype_bits(from) <= 16 || tn_constant_int(node->inputs[3], 0) == 0);
}

static bool takes_parameters(const tn_planner *p, const tn_node *node)
{
    tn_dtype from = node->inputs[0]->dtype, to = node->outputs[0]->dtype;
    switch (node->op->id) {
    case TN_TOSA_RESCALE: return takes_rescale(node);
    case TN_TOSA_MATMUL: /* an outer product is a broadcast one */
        return !p->target->saves_space && !p->checked && from == TN_FLOAT32 && to == TN_FLOAT32 &&
               node->inputs[0]->shape.rank == 3 && node->inputs[1]->shape.rank == 3 &&
               node->inputs[0]->shape.dims[2] == 1;
    case TN_TOSA_TABLE: return tn_lane_of(to) != TN_LANE_WIDE || tn_dtype_bits(from) == 8;
    case TN_TOSA_MUL: return (uint64_t)tn_constant_int(node->inputs[2], 0) <= 63;
    case TN_TOSA_QUANTIZE:
        return from == TN_FLOAT32 && tn_dtype_bits(to) <= 32 &&
               fabs((double)tn_attr_int(&node->attrs, "zero_point")) <= 65536;
    case TN_TOSA_CAST: /* no integer stands for a NaN */
        return !(tn_attr_int(&node->attrs, "input_unsigned") &&
                 (from == TN_FLOAT32 || from == TN_INT64)) &&
               !(p->checked && from == TN_FLOAT32 && tn_dtype_is_integer(to));
    default: return true;
    }
}

/* Only the reference judges a parameter that comes at run time, so only firmware does without. */
static bool takes_late_parameters(const tn_planner *p, const tn_node *node)
{
    return !p->target->has_reference && !p->checked &&
           (tn_is_tosa(node, TN_TOSA_MUL) || tn_is_tosa(node, TN_TOSA_NEGATE) ||
            (tn_is_tosa(node, TN_TOSA_TABLE) && node->inputs[0]->dtype == TN_INT16));
}

bool tn_map_takes(const tn_planner *p, const tn_node *node)
{
    const meaning *m = &meanings[node->op->id];
    if (!m->translate || tn_element_of(node->outputs[0]->dtype) == TN_NO_ELEMENT)
        return false;
    if (m->translate == as_it_is)
        return true;
    size_t parameters = (size_t)tn_tosa_info_of((tn_tosa_id)node->op->id)->parameter_count;
    for (size_t i = 0; i < node->input_count; i++)
        if (tn_element_of(node->inputs[i]->dtype) == TN_NO_ELEMENT)
            return false;
    unsigned risk = node->inputs[0]->dtype == TN_FLOAT32 ? FLOAT_INEXACT : INT_REQUIRES;
    if (!tn_constant_from(node, node->input_count - parameters))
        return takes_late_parameters(p, node);
    return !(p->checked && m->traits & risk) && takes_parameters(p, node);
}

tn_term tn_map_node(tn_map_program *program, const tn_node *node)
{
    const meaning *m = &meanings[node->op->id];
    tn_term result = m->translate(program, node, m);
    return m->traits & MAY_OVERFLOW ? wrap(program, result, node->outputs[0]->dtype) : result;
}
