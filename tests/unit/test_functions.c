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
    compare(tn_sigmoid, sigmoid);
    compare(tn_tanh, tanh);
    compare(tn_erf, erf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(functions_keep_their_stated_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
