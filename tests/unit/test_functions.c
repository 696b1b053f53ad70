/* The kernels' own float functions against libm in double. */
#include "testing.h"

#include <float.h>

#include "kernels/portable/functions.h"

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

/* Every 1021st float: all exponents, both signs, subnormals and NaNs. */
static void compare(float (*ours)(float), double (*exact)(double))
{
    const float specials[] = {0, INFINITY, -INFINITY};
    for (size_t i = 0; i < TN_COUNT_OF(specials); i++)
        assert_true(ours(specials[i]) == (float)exact(specials[i]));
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 1021) {
        float x;
        memcpy(&x, &(uint32_t){(uint32_t)bits}, sizeof x);
        double wanted = exact(x), got = ours(x);
        if (isnan(x) ? !isnan(got)
                     : got != (float)wanted &&
                           !(fabs(got - wanted) <= 4e-7 * fabs(wanted) + 2 * FLT_MIN))
            fail_msg("at %.9g: %.9g, wanted %.9g", x, got, wanted);
    }
}

TEST(functions_keep_their_stated_error)
{
    compare(tn_exp, exp);
    compare(tn_expm1, expm1);
    compare(tn_sigmoid, sigmoid);
    compare(tn_tanh, tanh);
    compare(tn_erf, erf);
}

static double five_last_places(double x, double wanted)
{
    (void)x;
    return ldexp(5, ilogb(fmax(wanted, FLT_MIN)) - 23);
}

static double sigmoid_bound(double x, double wanted)
{
    return 2 * (1 + fabs(x)) * fmax(wanted, FLT_MIN) * FLT_EPSILON;
}

static double exp_bound(double x, double wanted)
{
    return (3 + 2 * fabs(x)) * fmax(wanted, FLT_MIN) * FLT_EPSILON;
}

/* For results that are not negative. Only one that could be subnormal may be 0. */
static void hold_to_tosa(float (*ours)(float), double (*exact)(double),
                         double (*bound_of)(double, double), double from, double to)
{
    const int points = 200000;
    for (int i = 0; i <= points; i++) {
        float x = (float)(from + (to - from) * i / points);
        double wanted = exact(x), got = ours(x), bound = bound_of(x, wanted);
        if (!(got == 0 ? wanted - bound < FLT_MIN : fabs(got - wanted) <= bound))
            fail_msg("at %.9g: %.9g, wanted %.9g", x, got, wanted);
    }
}

/* Where those rules ask for more than the stated error does. */
TEST(functions_meet_tosas_precision_rules)
{
    hold_to_tosa(tn_erf, erf, five_last_places, 0, 1);
    hold_to_tosa(tn_erf, erf, five_last_places, 1, 4);
    hold_to_tosa(tn_sigmoid, sigmoid, sigmoid_bound, -90, 10);
    hold_to_tosa(tn_exp, exp, exp_bound, -105, 10);
}

static double erfc_bound(double x, double wanted)
{
    return (4e-7 + 2e-7 * x * x) * wanted + FLT_MIN;
}

TEST(erfc_keeps_its_tail)
{
    hold_to_tosa(tn_erfc, erfc, erfc_bound, -12, 12);
    assert_true(tn_erfc(0) == 1 && tn_erfc(INFINITY) == 0 && tn_erfc(-INFINITY) == 2);
    assert_true(isnan(tn_erfc(NAN)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(functions_keep_their_stated_error),
                                       cmocka_unit_test(erfc_keeps_its_tail),
                                       cmocka_unit_test(functions_meet_tosas_precision_rules)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
