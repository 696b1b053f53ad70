/* The float formats, against the tables of IEEE 754 and the OCP's FP8 and MX specifications. */
#include <math.h>

#include "base/floats.h"
#include "testing.h"

static const tn_dtype narrow[] = {TN_FLOAT16, TN_BFLOAT16, TN_FP8E4M3, TN_FP8E5M2, TN_FP6E2M3,
                                  TN_FP6E3M2, TN_FP4E2M1,  TN_MXINT8,  TN_FP8UE8M0};

static void assert_same(double got, double wanted)
{
    if (!(isnan(got) && isnan(wanted)) && (got != wanted || !signbit(got) != !signbit(wanted)))
        fail_msg("%a is not %a", got, wanted);
}

TEST(landmarks_have_their_published_patterns)
{
    static const struct {
        tn_dtype dtype;
        uint16_t bits;
        double value;
    } landmarks[] = {
        {TN_FLOAT16, 0x3c00, 1},         {TN_FLOAT16, 0x7bff, 65504},
        {TN_FLOAT16, 1, 0x1p-24},        {TN_FLOAT16, 0xfc00, -INFINITY},
        {TN_FLOAT16, 0x7e00, NAN},       {TN_FLOAT16, 0x8000, -0.0},
        {TN_BFLOAT16, 0x3fc0, 1.5},      {TN_BFLOAT16, 1, 0x1p-133},
        {TN_BFLOAT16, 0x7f80, INFINITY}, {TN_FP8E4M3, 0x7e, 448},
        {TN_FP8E4M3, 0x78, 256},         {TN_FP8E4M3, 0x7f, NAN},
        {TN_FP8E4M3, 1, 0x1p-9},         {TN_FP8E5M2, 0x7b, 57344},
        {TN_FP8E5M2, 0x7c, INFINITY},    {TN_FP8E5M2, 1, 0x1p-16},
        {TN_FP6E2M3, 0x1f, 7.5},         {TN_FP6E2M3, 0x21, -0.125},
        {TN_FP6E3M2, 0x1f, 28},          {TN_FP6E3M2, 1, 0.0625},
        {TN_FP4E2M1, 0xf, -6},           {TN_FP4E2M1, 1, 0.5},
        {TN_MXINT8, 0x80, -2},           {TN_MXINT8, 1, 0x1p-6},
        {TN_FP8UE8M0, 0, 0x1p-127},      {TN_FP8UE8M0, 127, 1},
        {TN_FP8UE8M0, 255, NAN},
    };
    for (size_t i = 0; i < TN_COUNT_OF(landmarks); i++) {
        assert_same(tn_decode_float(landmarks[i].dtype, landmarks[i].bits), landmarks[i].value);
        assert_int_equal(tn_encode_float(landmarks[i].dtype, landmarks[i].value),
                         landmarks[i].bits);
    }
}

TEST(every_pattern_comes_back_and_midpoints_round_to_even)
{
    for (size_t t = 0; t < TN_COUNT_OF(narrow); t++)
        for (unsigned bits = 0; bits < 1u << tn_dtype_bits(narrow[t]); bits++) {
            tn_dtype dtype = narrow[t];
            double value = tn_decode_float(dtype, bits), next = tn_decode_float(dtype, bits + 1);
            if (!isnan(value))
                assert_int_equal(tn_encode_float(dtype, value), bits);
            if (!isfinite(next) || !(value >= 0 && next > value) || dtype == TN_FP8UE8M0)
                continue;
            double middle = (value + next) / 2;
            assert_same(tn_round_float(dtype, middle), bits % 2 ? next : value);
            assert_true(tn_round_float(dtype, nextafter(middle, 0)) == value);
            assert_true(tn_round_float(dtype, nextafter(middle, INFINITY)) == next);
        }
}

TEST(overflow_goes_to_infinity_or_nan_or_saturates)
{
    assert_same(tn_round_float(TN_FLOAT16, 65519.99), 65504);
    assert_same(tn_round_float(TN_FLOAT16, -65520), -INFINITY);
    assert_same(tn_round_float(TN_FP8E5M2, 61440), INFINITY);
    assert_same(tn_round_float(TN_FP8E4M3, 464), 448);
    assert_same(tn_round_float(TN_FP8E4M3, 464.01), NAN);
    assert_same(tn_round_float(TN_FP4E2M1, -INFINITY), -6);
    assert_same(tn_round_float(TN_MXINT8, 2), 127.0 / 64);
    assert_same(tn_round_float(TN_FLOAT16, -1e-300), -0.0);
}

TEST(integers_take_the_nearest_value_in_range)
{
    int64_t wide[3];
    tn_store_float(TN_INT64, wide, 0, 0x1p63);
    tn_store_float(TN_INT48, wide, 1, -INFINITY);
    tn_store_float(TN_INT64, wide, 2, 2.5);
    assert_true(wide[0] == INT64_MAX && wide[1] == -(INT64_C(1) << 47) && wide[2] == 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(landmarks_have_their_published_patterns),
        cmocka_unit_test(every_pattern_comes_back_and_midpoints_round_to_even),
        cmocka_unit_test(overflow_goes_to_infinity_or_nan_or_saturates),
        cmocka_unit_test(integers_take_the_nearest_value_in_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
