/* The elementwise operators. Each is one function of integers, one of floats, or both.
 *
 * Floats are computed in double and rounded once. For the basic operations that gives exactly
 * the narrower type's result, and for the others it is well within the precision rules. */
#include "reference/ops/arithmetic.h"
#include "reference/verify/allowance.h"
#include "reference/walk.h"

typedef struct operation {
    tn_dtype dtype; /* of the inputs */
    int bits;
    int64_t flip;
    tn_range range; /* of the output */
    bool ignores_nan, bounds;
    bool unchecked_floats;
    int64_t ints[2]; /* the operator's parameters */
    double floats[2];
} operation;

/* Each replaces a[i] with the result. It returns how many were defined, and leaves the next. */
typedef size_t int_loop(const operation *op, int64_t *a, const int64_t *b, size_t count);
typedef size_t float_loop(const operation *op, double *a, const double *b, size_t count);

/* Defines a loop from two expressions in `op`, `a` and `b`: whether the result is defined, which
 * may already put it in `r`, and the result. */
#define LOOP(type, name, defined, result)                                                          \
    static size_t name(const operation *op, type as[], const type bs[], size_t count)              \
    {                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            type a = as[i], b = bs[i], r = 0;                                                      \
            (void)op, (void)b, (void)r;                                                            \
            if (!(defined))                                                                        \
                return i;                                                                          \
            as[i] = (result);                                                                      \
        }                                                                                          \
        return count;                                                                              \
    }
#define INTS(name, result) LOOP(int64_t, name##_ints, true, result)
#define CHECKED_INTS(name, defined) LOOP(int64_t, name##_ints, defined, r)
#define FLOATS(name, result) LOOP(double, name##_floats, true, result)

typedef struct method {
    size_t operands;
    int_loop *ints;
    float_loop *floats;
    const char *requirement; /* says why a result is not defined */
} method;

static operation operation_of(const tn_ref_call *call)
{
    tn_dtype dtype = call->node->inputs[0]->dtype;
    return (operation){dtype,
                       tn_dtype_bits(dtype),
                       tn_order_flip(dtype),
                       tn_range_of(call, call->node->outputs[0]->dtype),
                       tn_ignores_nan(call),
                       call->bounds,
                       call->wraps || call->precise};
}

static tn_status map_ints(const tn_ref_call *call, const operation *op, const method *m,
                          tn_walk *walk)
{
    tn_tensor_view first = tn_input(call, 0), second = tn_input(call, m->operands - 1);
    tn_tensor_view output = tn_output(call, 0);
    int64_t a[TN_RUN], b[TN_RUN];
    while (tn_walk_next(walk, TN_RUN)) {
        TN_TRY(tn_may_go_on(call));
        tn_read_ints(&first, walk->at[0], walk->step[0], walk->count, a);
        if (m->operands == 2)
            tn_read_ints(&second, walk->at[1], walk->step[1], walk->count, b);
        const int64_t *other = m->operands == 2 ? b : a;
        size_t i = m->ints(op, a, other, walk->count);
        if (i < walk->count)
            return tn_unpredictable(
                call, "element %zu, of %s %s: %s", walk->done + i, tn_dtype_label(op->dtype),
                tn_list_text((int64_t[]){a[i], other[i]}, m->operands).text, m->requirement);
        tn_write_ints(&output, walk->done, walk->count, a);
    }
    return TN_OK;
}

static tn_status map_floats(const tn_ref_call *call, const operation *op, const method *m,
                            tn_walk *walk)
{
    tn_tensor_view first = tn_input(call, 0), second = tn_input(call, m->operands - 1);
    tn_tensor_view output = tn_output(call, 0);
    double a[TN_RUN], b[TN_RUN];
    while (tn_walk_next(walk, TN_RUN)) {
        TN_TRY(tn_may_go_on(call));
        tn_read_floats(&first, walk->at[0], walk->step[0], walk->count, a);
        if (m->operands == 2)
            tn_read_floats(&second, walk->at[1], walk->step[1], walk->count, b);
        const double *other = m->operands == 2 ? b : a;
        size_t i = m->floats(op, a, other, walk->count);
        if (i < walk->count)
            return tn_unpredictable(call, "element %zu, of [%g, %g]: %s", walk->done + i, a[i],
                                    other[i], m->requirement);
        tn_write_floats(&output, walk->done, walk->count, a);
    }
    return TN_OK;
}

static tn_status map(const tn_ref_call *call, const operation *op, const method *m)
{
    tn_walk walk = {0};
    tn_walk_broadcast(&walk, call, m->operands);
    return tn_dtype_is_float(op->dtype) ? map_floats(call, op, m, &walk)
                                        : map_ints(call, op, m, &walk);
}

/* Defines the reference function of an operator without parameters, from its method. */
#define OPERATOR(name, ...)                                                                        \
    tn_status tn_ref_##name(const tn_ref_call *call)                                               \
    {                                                                                              \
        operation op = operation_of(call);                                                         \
        return map(call, &op, &(method){__VA_ARGS__});                                             \
    }
#define FLOAT_FUNCTION(name, result) FLOATS(name, result) OPERATOR(name, 1, NULL, name##_floats)
#define INT_OPERATOR(name, operands, result)                                                       \
    INTS(name, result) OPERATOR(name, operands, name##_ints)
#define ORDERING(name, of_ints, of_floats)                                                         \
    INTS(name, of_ints) FLOATS(name, of_floats) OPERATOR(name, 2, name##_ints, name##_floats)

static const char overflows[] = "the result overflows";
static const char bad_shift[] = "the shift must be from 0 to one less than the type's bits";

static bool less(const operation *op, int64_t a, int64_t b)
{
    return (a ^ op->flip) < (b ^ op->flip);
}

static bool divide(const operation *op, int64_t a, int64_t b, int64_t *r)
{
    if (b == 0)
        return false;
    if (op->dtype != TN_UINT64 && b == -1)
        return tn_apply_sub(&op->range, 0, a, r);
    *r = op->dtype == TN_UINT64 ? (int64_t)((uint64_t)a / (uint64_t)b) : a / b;
    return true;
}

static int64_t raise(int64_t base, int64_t exponent)
{
    int64_t power = 1;
    for (; exponent > 0; exponent /= 2, base = tn_wrapping_mul(base, base))
        if (exponent % 2)
            power = tn_wrapping_mul(power, base);
    return power;
}

static bool pow_is_defined(double a, double b)
{
    return isfinite(a) && isfinite(b) && (a > 0 || (a == 0 && b > 0));
}

/* calcAbsErrorBound. */
static double error_bound(tn_dtype dtype, double magnitude, double ulps, double least)
{
    if (!isfinite(ulps) && magnitude == 0)
        return 0;
    double scale = fmax(fmax(fabs(magnitude), tn_normal_min(dtype)), least / ulps);
    return ldexp(scale, -tn_normal_frac(dtype)) * ulps;
}

/* The error of exp(b * log(a)), which is how an implementation may compute the power. */
static double pow_bound(tn_dtype dtype, double a, double b)
{
    if (a == 0 || b == 0)
        return 0;
    double exponent = b * log(a), power = pow(a, b);
    double exponent_error = error_bound(dtype, exponent, 5.5, fabs(0.55 * b));
    double ulps = (dtype == TN_FLOAT32 ? 3 : 1) + 2 * fabs(exponent + exponent_error);
    return power * expm1(exponent_error) + error_bound(dtype, power, ulps, 0);
}

/* Where overflow wraps, a shift beyond the type moves every bit out, and a negative one none. */
static bool shift_is_defined(const operation *op, int64_t amount)
{
    return op->range.wraps || (amount >= 0 && amount < op->bits);
}

static int64_t shift_left(int64_t a, int64_t amount)
{
    return amount > 63 ? 0 : (int64_t)((uint64_t)a << tn_max(amount, 0));
}

static int64_t shift_in_zeros(const operation *op, int64_t a, int64_t amount)
{
    return amount > 63 ? 0 : (int64_t)((uint64_t)(a & tn_low_bits(op->bits)) >> tn_max(amount, 0));
}

static int64_t shift_in_sign(const operation *op, int64_t a, int64_t amount)
{
    bool rounds_up = op->ints[0] && amount > 0 && (a >> tn_min(amount - 1, 63) & 1);
    return (op->flip ? shift_in_zeros(op, a, amount) : a >> tn_clamp(amount, 0, 63)) + rounds_up;
}

static int64_t leading_zeros(const operation *op, int64_t a)
{
    uint64_t pattern = (uint64_t)(a & tn_low_bits(op->bits));
    return pattern ? __builtin_clzll(pattern) - (64 - op->bits) : op->bits;
}

static bool multiply(const operation *op, int64_t a, int64_t b, int64_t *r)
{
    int shift = (int)op->ints[0];
    *r = shift ? tn_apply_scale(a, b, shift) : tn_wrapping_mul(a, b);
    return !shift || tn_in_range(&op->range, *r);
}

/* Narrow types have room to spare in the accumulator, and saturate. */
static bool negate(const operation *op, int64_t a, int64_t *r)
{
    if (op->bits >= 32)
        return tn_apply_sub(&op->range, tn_wrapping_add(op->ints[0], op->ints[1]), a, r);
    *r = tn_clamp(op->ints[0] - a + op->ints[1], op->range.low, op->range.high);
    return true;
}

static int64_t clamp(const operation *op, int64_t a)
{
    if (op->flip && a < 0) /* a uint64 above every bound but the one that means "none" */
        return op->ints[1] == INT64_MAX ? a : op->ints[1];
    return tn_clamp(a, op->ints[0], op->ints[1]);
}

/* clang-format off */
CHECKED_INTS(add, tn_apply_add(&op->range, a, b, &r))
FLOATS(add, a + b)
OPERATOR(add, 2, add_ints, add_floats, overflows)

CHECKED_INTS(sub, tn_apply_sub(&op->range, a, b, &r))
FLOATS(sub, a - b)
OPERATOR(sub, 2, sub_ints, sub_floats, overflows)

CHECKED_INTS(intdiv, divide(op, a, b, &r))
OPERATOR(intdiv, 2, intdiv_ints, NULL, "the divisor must not be 0, and the quotient must fit")

LOOP(int64_t, pow_ints, b >= 0, raise(a, b))
LOOP(double, pow_floats, op->unchecked_floats || pow_is_defined(a, b),
     op->bounds ? pow_bound(op->dtype, a, b) : pow(a, b))
OPERATOR(pow, 2, pow_ints, pow_floats, "the power is not defined")

LOOP(int64_t, abs_ints, !less(op, a, 0) || tn_apply_sub(&op->range, 0, a, &r), less(op, a, 0) ? r : a)
FLOATS(abs, fabs(a))
OPERATOR(abs, 1, abs_ints, abs_floats, overflows)

LOOP(int64_t, left_shift_ints, shift_is_defined(op, b), shift_left(a, b))
OPERATOR(left_shift, 2, left_shift_ints, NULL, bad_shift)
LOOP(int64_t, logical_right_shift_ints, shift_is_defined(op, b), shift_in_zeros(op, a, b))
OPERATOR(logical_right_shift, 2, logical_right_shift_ints, NULL, bad_shift)

INT_OPERATOR(and, 2, a & b)
INT_OPERATOR(or, 2, a | b)
INT_OPERATOR(xor, 2, a ^ b)
INT_OPERATOR(bitwise_not, 1, ~a)
INT_OPERATOR(logical_not, 1, !a)
INT_OPERATOR(clz, 1, leading_zeros(op, a))

ORDERING(maximum, less(op, a, b) ? b : a, tn_apply_max(a, b, op->ignores_nan))
ORDERING(minimum, less(op, a, b) ? a : b, tn_apply_min(a, b, op->ignores_nan))
ORDERING(equal, a == b, a == b)
ORDERING(greater, less(op, b, a), a > b)
ORDERING(greater_equal, !less(op, a, b), a >= b)

/* A bound is the part of the operator's error bound that depends on its input. */
FLOAT_FUNCTION(ceil, ceil(a))
FLOAT_FUNCTION(floor, floor(a))
FLOAT_FUNCTION(reciprocal, 1 / a)
FLOAT_FUNCTION(rsqrt, 1 / sqrt(a))
FLOAT_FUNCTION(sqrt, sqrt(a))
FLOAT_FUNCTION(erf, erf(a))
FLOAT_FUNCTION(erfc, erfc(a))
FLOAT_FUNCTION(expm1, expm1(a))
FLOAT_FUNCTION(exp, op->bounds ? 2 * fabs(a) : exp(a))
FLOAT_FUNCTION(log, op->bounds ? 5 : log(a))
FLOAT_FUNCTION(sigmoid, op->bounds ? 2 * (1 + fabs(a)) : 1 / (1 + exp(-a)))
FLOAT_FUNCTION(tanh, op->bounds ? 8 * fabs(a) : tanh(a))
FLOAT_FUNCTION(sin, op->bounds ? a : sin(a))
FLOAT_FUNCTION(cos, op->bounds ? 1 + fabs(a) : cos(a))

/* The operators below these have parameters. */
LOOP(int64_t, arithmetic_right_shift_ints, shift_is_defined(op, b), shift_in_sign(op, a, b))
CHECKED_INTS(mul, multiply(op, a, b, &r))
FLOATS(mul, a * b)
CHECKED_INTS(negate, negate(op, a, &r))
FLOATS(negate, -a)
INTS(clamp, clamp(op, a))
FLOATS(clamp, tn_apply_min(tn_apply_max(a, op->floats[0], op->ignores_nan), op->floats[1], op->ignores_nan))

tn_status tn_ref_arithmetic_right_shift(const tn_ref_call *call)
/* clang-format on */
{
    operation op = operation_of(call);
    op.ints[0] = tn_attr_int(&call->node->attrs, "round");
    return map(call, &op, &(method){2, arithmetic_right_shift_ints, NULL, bad_shift});
}

tn_status tn_ref_mul(const tn_ref_call *call)
{
    operation op = operation_of(call);
    op.ints[0] = tn_input_int(call, 2);
    return map(call, &op, &(method){2, mul_ints, mul_floats, "the shifted product overflows"});
}

tn_status tn_ref_negate(const tn_ref_call *call)
{
    operation op = operation_of(call);
    op.ints[0] = tn_input_int(call, 1);
    op.ints[1] = tn_input_int(call, 2);
    return map(call, &op, &(method){1, negate_ints, negate_floats, overflows});
}

tn_status tn_ref_clamp(const tn_ref_call *call)
{
    operation op = operation_of(call);
    for (int side = 0; side < 2; side++) {
        op.ints[side] = tn_attr_int(&call->node->attrs, side ? "max_val" : "min_val");
        op.floats[side] = tn_attr_float(&call->node->attrs, side ? "max_val" : "min_val");
    }
    return map(call, &op, &(method){1, clamp_ints, clamp_floats});
}
