/* Defines RUN_PROGRAM, which runs a vector map's program on VECTORS vectors at each turn.
 * map_floats.c includes this once for each size of turn.
 *
 * Each instruction jumps straight to the next. Going back to a `switch` costs more than most of
 * them do, and no function that takes its labels' addresses can be a TEMPLATE. */

// NOLINTBEGIN(bugprone-macro-parentheses): these are statements
#define NEXT goto *labels[(++op)->code]
#define REAL(index) op->numbers[index].real
#define OTHER fetch(VECTORS, &t, address_of(&t, op->operands[1]), i)
/* The bodies of instructions, as expressions in the accumulator `a` and the operand `b`. */
#define UNARY(expression)                                                                          \
    UNROLLED (i, VECTORS) {                                                                        \
        const vf32 a = values[i];                                                                  \
        values[i] = (vf32)(expression);                                                            \
    }                                                                                              \
    NEXT
#define BINARY(expression)                                                                         \
    UNROLLED (i, VECTORS) {                                                                        \
        const vf32 a = values[i], b = fetch(VECTORS, &t, address_of(&t, op->operands[0]), i);      \
        values[i] = (vf32)(expression);                                                            \
    }                                                                                              \
    NEXT
/* Or as a statement on each group `x` of `count` vectors. */
#define GROUPED(statement)                                                                         \
    UNROLLED (group, (VECTORS + TOGETHER - 1) / TOGETHER) {                                        \
        const int count = tn_least(VECTORS, TOGETHER);                                             \
        vf32 *x = values + group * TOGETHER;                                                       \
        statement;                                                                                 \
    }                                                                                              \
    NEXT
/* Or as a call, which takes the accumulator through memory. */
#define CALL(function)                                                                             \
    UNROLLED (i, VECTORS)                                                                          \
        store_floats(spilled + i * LANES, values[i]);                                              \
    function(spilled, VECTORS *LANES);                                                             \
    UNROLLED (i, VECTORS)                                                                          \
        values[i] = load_floats(spilled + i * LANES);                                              \
    NEXT
#define CALL_WITH_OPERAND(function)                                                                \
    UNROLLED (i, VECTORS)                                                                          \
        store_floats(spilled + (VECTORS + i) * LANES,                                              \
                     fetch(VECTORS, &t, address_of(&t, op->operands[0]), i));                      \
    CALL(function)
#define CALL_UNLESS(test, function)                                                                \
    if (__builtin_expect(!test(VECTORS, values), 0)) {                                             \
        CALL(function);                                                                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"
// NOLINTNEXTLINE(readability-function-size,readability-function-cognitive-complexity): a table
static void RUN_PROGRAM(const tn_vector_instruction *program, const char *const *bases,
                        char *output, int32_t first, int32_t end)
{
    static const void *const labels[] = {
#define TN_VECTOR(name, ...) &&DO_##name,
#include "kernels/tuned/vector_codes.def"
#undef TN_VECTOR
    };
    const vf32 zero = {0};
    const tn_vector_instruction *op;
    turn t = {bases, first - VECTORS * LANES};
    vf32 values[VECTORS];
    float spilled[2 * VECTORS * LANES];
    UNROLLED (i, VECTORS)
        values[i] = zero;
    goto next_turn;

DO_STORE_BYTES:
    store_as_bytes(VECTORS, &t, output + t.at, op->numbers[0].bits, values);
    goto next_turn;
DO_STORE_CLAMPED:
    UNROLLED (i, VECTORS)
        values[i] = clamp_floats(values[i], broadcast_float(REAL(0)), broadcast_float(REAL(1)));
DO_STORE:
    UNROLLED (i, VECTORS) {
        float *to = (float *)output + t.at + i * LANES;
        if ((int)VECTORS == TN_ACCUMULATOR_VECTORS)
            store_floats(to, values[i]);
        else
            store_lanes(to, (vector)values[i], t.masks[i]);
    }
next_turn:
    t.at += VECTORS * LANES;
    if (t.at >= end)
        return;
    t.count = tn_least(end - (int32_t)t.at, VECTORS * LANES);
    UNROLLED (i, NARROW)
        t.masks[i] = first_lanes(tn_most(t.count - i * LANES, 0));
    op = program;
    if (op->code != TN_VECTOR_LOAD)
        goto *labels[op->code];
    /* clang-format off */
DO_LOAD: BINARY(((void)a, b));
DO_LOAD_BYTES:
    widen_bytes(VECTORS, &t, bases[op->operands[0].base] + t.at, op->numbers[0].bits,
                op->numbers[1].bits, values);
    NEXT;
DO_LOAD_SPREAD:
    UNARY(((void)a, broadcast_float(((const float *)bases[op->operands[0].base])[(size_t)t.at / LANES + i])));
DO_SAVE: {
    float *to = address_of(&t, op->operands[0]);
    UNROLLED (i, VECTORS)
        store_floats(to + i * LANES, values[i]);
    NEXT;
}

DO_ADD: BINARY(a + b);
DO_SUBTRACT: BINARY(a - b);
DO_SUBTRACT_FROM: BINARY(b - a);
DO_MULTIPLY: BINARY(a * b);
DO_DIVIDE: BINARY(a / b);
DO_DIVIDE_INTO: BINARY(b / a);
DO_MIN: BINARY(min_floats(a, b));
DO_MAX: BINARY(max_floats(a, b));
DO_POWER: CALL_WITH_OPERAND(take_powers);
DO_REMAINDER: CALL_WITH_OPERAND(take_remainders);
DO_EQUAL: BINARY(truth_of(a == b));
DO_UNEQUAL: BINARY(truth_of(a != b));
DO_GREATER: BINARY(truth_of(a > b));
DO_GREATER_EQUAL: BINARY(truth_of(a >= b));
DO_LESS: BINARY(truth_of(a < b));
DO_LESS_EQUAL: BINARY(truth_of(a <= b));
DO_SELECT: BINARY(where((vs32)a == 0, OTHER, b));
DO_SELECT_BELOW: BINARY(where_less(a, broadcast_float(REAL(0)), b, OTHER));
DO_SELECT_ABOVE: BINARY(where_less(broadcast_float(REAL(0)), a, b, OTHER));

DO_INT_ADD: BINARY((vector)a + (vector)b);
DO_INT_ADD_NUMBER: UNARY((vector)a + op->numbers[0].bits);
DO_INT_SUBTRACT: BINARY((vector)a - (vector)b);
DO_INT_MULTIPLY: BINARY((vector)a * (vector)b);
DO_INT_MIN: BINARY(where((vs32)a < (vs32)b, a, b));
DO_INT_MAX: BINARY(larger_signed((vs32)a, (vs32)b));
DO_INT_EQUAL: BINARY(truth_of((vs32)a == (vs32)b));
DO_INT_GREATER: BINARY(truth_of((vs32)a > (vs32)b));
DO_INT_LESS: BINARY(truth_of((vs32)a < (vs32)b));
DO_LEADING_ZEROS: UNARY(leading_zeros((vs32)a));
DO_SHIFT_LEFT: BINARY((vector)a << (vector)shift_amounts((vs32)b) & (vector)((vs32)b < 32));
DO_SHIFT_RIGHT: BINARY((vs32)a >> shift_amounts((vs32)b));
DO_SHIFT_ROUNDING: BINARY(shifted_rounding((vs32)a, (vs32)b));
DO_SHIFT_IN_ZEROS: BINARY((vector)a >> (vector)shift_amounts((vs32)b) & (vector)((vs32)b < 32));
DO_SCALE: BINARY(scaled_products((int)op->numbers[0].bits, (vs32)a, (vs32)b, INT64_C(1) << (op->numbers[0].bits - 1)));
DO_SCALE_DOWN: UNARY(scaled_down((vs32)a, op->numbers));
DO_AND: BINARY((vector)a & (vector)b);
DO_OR: BINARY((vector)a | (vector)b);
DO_XOR: BINARY((vector)a ^ (vector)b);
DO_TO_FLOAT: UNARY(floats_of((vs32)a));
DO_TO_INT: CALL_UNLESS(fit_integers, take_any_integers) UNARY(integers_of(round_to_even(a)));
DO_ROUND_QUOTIENT: round_quotients(VECTORS, values, op->numbers); NEXT;

DO_ABS: UNARY(magnitude_of(a));
DO_CEIL: UNARY(-round_down(-a));
DO_FLOOR: UNARY(round_down(a));
DO_RECIPROCAL: UNARY(1 / a);
DO_RSQRT: CALL_UNLESS(are_normal_and_positive, take_any_inverse_roots) GROUPED(take_inverse_roots(count, x));
DO_SQUARE_ROOT: UNARY(square_root(a));
DO_EXPM1: GROUPED(take_exponentials_less_one(count, x));
DO_EXP: GROUPED(take_exponentials(count, x));
DO_LOG: CALL_UNLESS(are_normal_and_positive, take_any_logarithms) GROUPED(take_logarithms(count, x));
DO_SIN: CALL_UNLESS(are_small_angles, take_any_sines) GROUPED(take_sines(count, x, false));
DO_COS: CALL_UNLESS(are_small_angles, take_any_cosines) GROUPED(take_sines(count, x, true));
DO_TANH: GROUPED(take_tanhs(count, x));
DO_SIGMOID: GROUPED(take_sigmoids(count, x, false));
DO_ERF: UNARY(erf_of(a));
DO_ERFC: UNARY(erfc_of(a));

DO_ADD_NUMBER: UNARY(a + REAL(0));
DO_MULTIPLY_NUMBER: UNARY(a * REAL(0));
DO_CLAMP: UNARY(clamp_floats(a, broadcast_float(REAL(0)), broadcast_float(REAL(1))));
DO_FINITE_SUM: BINARY(saturated(a + b));
DO_FINITE_PRODUCT: BINARY(saturated(a * b));
DO_SQUARE: UNARY(a * a);
DO_SQUARED_DISTANCE: BINARY((a - b) * (a - b));
DO_MULTIPLY_THEN_ADD: BINARY(a * b + OTHER);
DO_SCALE_THEN_SHIFT: UNARY(a * REAL(0) + REAL(1));
DO_DEQUANTIZE: UNARY((floats_of((vs32)a) + REAL(0)) * REAL(1));
DO_ROUND_TO_EVEN: UNARY(round_to_even(a) + 0); /* by way of an integer, which has no -0 */
DO_TRUNCATE: UNARY(with_sign_of(round_down(magnitude_of(a)), a));
DO_SIGN: BINARY(where_less(zero, magnitude_of(a), with_sign_of(broadcast_float(1), a), b));
DO_LEAKY_RELU: UNARY(larger(a, a * REAL(0)));
DO_PRELU: BINARY(where_negative(a, a * b, a));
DO_PRELU_AS_SUM: BINARY(multiply_add(smaller(zero, a), b, larger(zero, a)));
DO_HARD_SWISH: UNARY(a * clamp_floats(a + 3, zero, broadcast_float(6)) * REAL(0));
DO_SILU: GROUPED(take_sigmoids(count, x, true));
DO_ELU: GROUPED(take_elus(count, x));
DO_GELU_GATE: UNARY(erfc_of(a * -0.707106781F));
DO_GELU: GROUPED(take_gelus(count, x));
    /* clang-format on */
}
#pragma GCC diagnostic pop

#undef VECTORS
#undef RUN_PROGRAM
