/* The loops of tuned/bytewise.h that look bytes up. */
#include "kernels/tuned/bytewise.h"
#include "kernels/vector/loops.h"
#include "kernels/vector/scaling.h"

void LOOP(look_up_s8)(const void *constants, const int8_t *a, const int8_t *b, int8_t *out,
                      ptrdiff_t count)
{
    byte_table table;
    load_table(&table, constants);
    (void)b;
    MAP_VECTORS(out, count, look_up(&table, NEXT(a)));
}

TEMPLATE vs8 products(const tn_scaled_mul *mul, const scaler *s, vs8 a, vs8 b)
{
    vs32 values[4];
    UNROLLED (q, 4)
        values[q] =
            scaled(s, wide_products(q % 2, widen_s8(q / 2, a) - (int16_t)mul->zero_points[0],
                                    widen_s8(q / 2, b) - (int16_t)mul->zero_points[1]));
    return within_range(&mul->range, values);
}

TEMPLATE vs8 two_sided(const tn_scaled_mul *mul, const scaler *s, const byte_table *above, vs8 a,
                       vs8 b)
{
    return where_less_s8(a, broadcast_s8(mul->zero_points[0]), products(mul, s, a, b),
                         look_up(above, a));
}

void LOOP(mul_scaled)(const void *constants, const int8_t *a, const int8_t *b, int8_t *out,
                      ptrdiff_t count)
{
    const tn_scaled_mul mul = *(const tn_scaled_mul *)constants;
    const scaler s = scaler_of(&mul.product);
    if (mul.above) {
        byte_table above;
        load_table(&above, mul.above);
        MAP_VECTORS(out, count, two_sided(&mul, &s, &above, NEXT(a), NEXT(b)));
    } else {
        MAP_VECTORS(out, count, products(&mul, &s, NEXT(a), NEXT(b)));
    }
}
