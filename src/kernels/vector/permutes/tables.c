/* The loops of tuned/bytewise.h that look bytes up. */
#include "kernels/vector/bytewise.h"

BYTE_LOOP(look_up_s8)
{
    byte_table table;
    load_table(&table, ((const tn_byte_table *)constants)->entries);
    MAP_VECTORS(look_up(&table, x));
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

BYTE_LOOP(mul_scaled)
{
    const tn_scaled_mul mul = *(const tn_scaled_mul *)constants;
    const scaler s = scaler_of(&mul.product);
    if (mul.above) {
        byte_table above;
        load_table(&above, mul.above);
        MAP_VECTORS(two_sided(&mul, &s, &above, x, y));
    } else {
        MAP_VECTORS(products(&mul, &s, x, y));
    }
}
