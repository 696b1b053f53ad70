/* The operations of bytes.h on AArch64. */
#ifndef TN_KERNELS_SIMD_BYTES_NEON_H
#define TN_KERNELS_SIMD_BYTES_NEON_H

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is one
#define ZIP(suffix, type)                                                                          \
    (vector)(half ? vzip2q_##suffix((type)a, (type)b) : vzip1q_##suffix((type)a, (type)b))
// NOLINTEND(bugprone-macro-parentheses)

TEMPLATE vector zip(int size, int half, vector a, vector b)
{
    switch (size) {
    case 1: return ZIP(u8, uint8x16_t);
    case 2: return ZIP(u16, uint16x8_t);
    case 4: return ZIP(u32, uint32x4_t);
    default: return ZIP(u64, uint64x2_t);
    }
}

#undef ZIP

TEMPLATE vector load_segments(const char *at, ptrdiff_t stride)
{
    (void)stride;
    return load(at);
}

TEMPLATE vector shuffle_segments(vector bytes, vector indices)
{
    return (vector)vqtbl1q_u8((uint8x16_t)bytes, (uint8x16_t)indices);
}

TEMPLATE segment segment_of(int index, vector bytes)
{
    (void)index;
    return (segment)bytes;
}

TEMPLATE vector in_zipping_order(vector bytes)
{
    return bytes;
}

TEMPLATE void store_widened(char *to, const char *from, vs16 zero_point)
{
    const int8x16_t values = (int8x16_t)load(from), less = vdupq_n_s8((int8_t)zero_point[0]);
    store(to, (vector)vsubl_s8(vget_low_s8(values), vget_low_s8(less)));
    store(to + 16, (vector)vsubl_high_s8(values, less));
}

TEMPLATE vs8 larger_s8(vs8 a, vs8 b)
{
    return (vs8)vmaxq_s8((int8x16_t)a, (int8x16_t)b);
}

TEMPLATE vs8 smaller_s8(vs8 a, vs8 b)
{
    return (vs8)vminq_s8((int8x16_t)a, (int8x16_t)b);
}

TEMPLATE vs8 where_less_s8(vs8 x, vs8 y, vs8 a, vs8 b)
{
    return (vs8)vbslq_s8((uint8x16_t)(x < y), (int8x16_t)a, (int8x16_t)b);
}

TEMPLATE vs16 widen_s8(int half, vs8 x)
{
    return (vs16)(half ? vmovl_high_s8((int8x16_t)x) : vmovl_s8(vget_low_s8((int8x16_t)x)));
}

TEMPLATE vs32 widen_s16(int half, vs16 x)
{
    return (vs32)(half ? vmovl_high_s16((int16x8_t)x) : vmovl_s16(vget_low_s16((int16x8_t)x)));
}

TEMPLATE vs32 widen_in_order(int half, vs16 x)
{
    return widen_s16(half, x);
}

TEMPLATE void interleave_words(vs16 even, vs16 odd, vs32 results[4])
{
    UNROLLED (q, 4)
        results[q] = widen_s16(q % 2, (vs16)zip(2, q / 2, (vector)even, (vector)odd));
}

TEMPLATE vs32 wide_products(int half, vs16 a, vs16 b)
{
    return (vs32)(half ? vmull_high_s16((int16x8_t)a, (int16x8_t)b)
                       : vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b)));
}

TEMPLATE vs16 high_products(vs16 a, vs16 b)
{
    return (vs16)vuzp2q_s16((int16x8_t)wide_products(0, a, b), (int16x8_t)wide_products(1, a, b));
}

TEMPLATE vs32 small_products(vs32 a, vs32 b)
{
    return a * b;
}

TEMPLATE vs32 scaled_products(int bits, vs32 a, vs32 multipliers, int64_t addend)
{
    const int64x2_t start = vdupq_n_s64(addend);
    int64x2_t low =
        vmlal_s32(start, vget_low_s32((int32x4_t)a), vget_low_s32((int32x4_t)multipliers));
    int64x2_t high = vmlal_high_s32(start, (int32x4_t)a, (int32x4_t)multipliers);
    if (__builtin_constant_p(bits) && bits >= 31)
        return (vs32)(bits == 32 ? vuzp2q_s32((int32x4_t)low, (int32x4_t)high)
                                 : vshrn_high_n_s64(vshrn_n_s64(low, 31), high, 31));
    const int64x2_t right = vdupq_n_s64(-bits);
    return (vs32)vuzp1q_s32((int32x4_t)vshlq_s64(low, right), (int32x4_t)vshlq_s64(high, right));
}

TEMPLATE void weigh_bytes(vs8 a, vs8 b, const int32_t weights[2], vector start, vs32 sums[4])
{
    UNROLLED (q, 4)
        sums[q] =
            (vs32)(start + (vector)widen_s16(q % 2, widen_s8(q / 2, a)) * (uint32_t)weights[0] +
                   (vector)widen_s16(q % 2, widen_s8(q / 2, b)) * (uint32_t)weights[1]);
}

typedef struct byte_table {
    uint8x16x4_t quarters[4];
} byte_table;

TEMPLATE void load_table(byte_table *table, const uint8_t *entries)
{
    UNROLLED (i, 4)
        table->quarters[i] = vld1q_u8_x4(entries + 64 * i);
}

TEMPLATE vs8 look_up(const byte_table *table, vs8 x)
{
    vu8 index = (vu8)x;
    uint8x16_t found = vqtbl4q_u8(table->quarters[0], (uint8x16_t)index);
    UNROLLED (i, 3) {
        index -= 64;
        found = vqtbx4q_u8(found, table->quarters[i + 1], (uint8x16_t)index);
    }
    return (vs8)found;
}

TEMPLATE piece pick_bytes(piece from, piece indices)
{
    return (piece)vqtbl1q_s8((int8x16_t)from, (uint8x16_t)indices);
}

TEMPLATE piece zip_pieces(int half, piece a, piece b)
{
    return (piece)zip(1, half, (vector)a, (vector)b);
}

TEMPLATE piece smaller_bytes(piece a, piece b)
{
    return (piece)vminq_u8((uint8x16_t)a, (uint8x16_t)b);
}

TEMPLATE piece smaller_words(piece a, piece b)
{
    return (piece)vminq_u16((uint16x8_t)a, (uint16x8_t)b);
}

TEMPLATE uint32_t least_word(piece x)
{
    return vminvq_u16((uint16x8_t)x);
}

TEMPLATE segment sums_of_halves(piece x)
{
    return (segment)vpaddlq_u32(vpaddlq_u16(vpaddlq_u8((uint8x16_t)x)));
}

#endif
