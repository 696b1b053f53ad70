/* The operations of bytes.h with AVX2, and with AVX-512 with or without VBMI. */
#ifndef TN_KERNELS_SIMD_BYTES_X86_H
#define TN_KERNELS_SIMD_BYTES_X86_H

#if VECTOR_BYTES == 64
typedef __m512i native;
#define BINARY(name, a, b) _mm512_##name((native)(a), (native)(b))
#else
typedef __m256i native;
#define BINARY(name, a, b) _mm256_##name((native)(a), (native)(b))
#endif

TEMPLATE vector zip(int size, int half, vector a, vector b)
{
    switch (size) {
    case 1: return (vector)(half ? BINARY(unpackhi_epi8, a, b) : BINARY(unpacklo_epi8, a, b));
    case 2: return (vector)(half ? BINARY(unpackhi_epi16, a, b) : BINARY(unpacklo_epi16, a, b));
    case 4: return (vector)(half ? BINARY(unpackhi_epi32, a, b) : BINARY(unpacklo_epi32, a, b));
    default: return (vector)(half ? BINARY(unpackhi_epi64, a, b) : BINARY(unpacklo_epi64, a, b));
    }
}

TEMPLATE __m128i load_segment(const char *at)
{
    return _mm_loadu_si128((const __m128i *)at);
}

TEMPLATE vector load_segments(const char *at, ptrdiff_t stride)
{
#if VECTOR_BYTES == 64
    native value = _mm512_broadcast_i32x4(load_segment(at));
    UNROLLED (i, 3)
        value = _mm512_mask_broadcast_i32x4(value, (__mmask16)(0xf0 << 4 * i),
                                            load_segment(at + (i + 1) * stride));
    return (vector)value;
#else
    return (vector)_mm256_set_m128i(load_segment(at + stride), load_segment(at));
#endif
}

TEMPLATE vector shuffle_segments(vector bytes, vector indices)
{
    return (vector)BINARY(shuffle_epi8, bytes, indices);
}

#if VECTOR_BYTES == 64
TEMPLATE segment segment_of(int index, vector bytes)
{
    switch (index) {
    case 0: return (segment)_mm512_castsi512_si128((native)bytes);
    case 1: return (segment)_mm512_extracti32x4_epi32((native)bytes, 1);
    case 2: return (segment)_mm512_extracti32x4_epi32((native)bytes, 2);
    default: return (segment)_mm512_extracti32x4_epi32((native)bytes, 3);
    }
}

TEMPLATE void store_first(char *at, segment bytes, int32_t count)
{
    if (__builtin_constant_p(count) && count == 16)
        memcpy(at, &bytes, 16);
    else
        _mm_mask_storeu_epi8(at, (__mmask16)_bzhi_u32(0xffff, (uint32_t)count), (__m128i)bytes);
}

TEMPLATE vector in_zipping_order(vector bytes)
{
    return (vector)bytes_in_order((vs8)bytes); /* a transposition, and so its own inverse */
}

TEMPLATE void store_as_bf16(char *to, vf32 values)
{
    _mm256_storeu_si256((__m256i *)to, (__m256i)_mm512_cvtneps_pbh(values));
}
#else
TEMPLATE segment segment_of(int index, vector bytes)
{
    return (segment)(index ? _mm256_extracti128_si256((native)bytes, 1)
                           : _mm256_castsi256_si128((native)bytes));
}

TEMPLATE vector in_zipping_order(vector bytes)
{
    return (vector)BINARY(permutevar8x32_epi32, bytes, ((vector){0, 2, 4, 6, 1, 3, 5, 7}));
}
#endif

TEMPLATE void store_widened(char *to, const char *from, vs16 zero_point)
{
    store(to, (vector)(load_as_s16(from) - zero_point));
}

TEMPLATE vs8 larger_s8(vs8 a, vs8 b)
{
    return (vs8)BINARY(max_epi8, a, b);
}

TEMPLATE vs8 smaller_s8(vs8 a, vs8 b)
{
    return (vs8)BINARY(min_epi8, a, b);
}

TEMPLATE vs8 where_less_s8(vs8 x, vs8 y, vs8 a, vs8 b)
{
#if VECTOR_BYTES == 64
    return (vs8)_mm512_mask_mov_epi8((native)b, BINARY(cmplt_epi8_mask, x, y), (native)a);
#else
    return (vs8)_mm256_blendv_epi8((native)b, (native)a, (native)(x < y));
#endif
}

TEMPLATE vs16 widen_s8(int half, vs8 x)
{
    return (vs16)zip(1, half, (vector)x, (vector)x) >> 8;
}

TEMPLATE vs32 widen_s16(int half, vs16 x)
{
    return (vs32)zip(2, half, (vector)x, (vector)x) >> 16;
}

TEMPLATE vs32 widen_in_order(int half, vs16 x)
{
#if VECTOR_BYTES == 64
    return (vs32)_mm512_cvtepi16_epi32(half ? _mm512_extracti64x4_epi64((native)x, 1)
                                            : _mm512_castsi512_si256((native)x));
#else
    return (vs32)_mm256_cvtepi16_epi32(half ? _mm256_extracti128_si256((native)x, 1)
                                            : _mm256_castsi256_si128((native)x));
#endif
}

TEMPLATE void interleave_words(vs16 even, vs16 odd, vs32 results[4])
{
    const native low = (native)zip(2, 0, (vector)even, (vector)odd);
    const native high = (native)zip(2, 1, (vector)even, (vector)odd);
#if VECTOR_BYTES == 64
    const native order = _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11);
    const native halves[] = {_mm512_permutex2var_epi64(low, order, high),
                             _mm512_permutex2var_epi64(low, (native)((vu64)order + 4), high)};
    UNROLLED (q, 4)
        results[q] = widen_in_order(q % 2, (vs16)halves[q / 2]);
#else
    UNROLLED (q, 4)
        results[q] = widen_in_order(q / 2, (vs16)(q % 2 ? high : low));
#endif
}

TEMPLATE vs32 wide_products(int half, vs16 a, vs16 b)
{
    return (vs32)zip(2, half, (vector)((vu16)a * (vu16)b), (vector)BINARY(mulhi_epi16, a, b));
}

TEMPLATE vs16 high_products(vs16 a, vs16 b)
{
    return (vs16)BINARY(mulhi_epi16, a, b);
}

TEMPLATE vs32 small_products(vs32 a, vs32 b)
{
    return (vs32)BINARY(madd_epi16, a, b);
}

TEMPLATE vs32 scaled_products(int bits, vs32 a, vs32 multipliers, int64_t addend)
{
    vu64 even = (vu64)BINARY(mul_epi32, a, multipliers) + (uint64_t)addend;
    vu64 odd = (vu64)BINARY(mul_epi32, (vu64)a >> 32, (vu64)multipliers >> 32) + (uint64_t)addend;
    odd <<= 32 - bits;
#if VECTOR_BYTES == 64
    if (bits == 32)
        return (vs32)_mm512_mask_shuffle_epi32((native)odd, 0x5555, (native)even, _MM_PERM_DDBB);
    return (vs32)_mm512_mask_mov_epi32((native)odd, 0x5555, (native)(even >> bits));
#else
    return (vs32)_mm256_blend_epi32((native)odd, (native)(even >> bits), 0x55);
#endif
}

TEMPLATE vector add_pair_products(vector sums, vector pairs, vector weights)
{
#if VECTOR_BYTES == 64
    return (vector)_mm512_dpwssd_epi32((native)sums, (native)pairs, (native)weights);
#else
    return sums + (vector)BINARY(madd_epi16, pairs, weights);
#endif
}

/* A weight has 24 bits. Its upper 16 multiply the byte as the high half of an int16. */
TEMPLATE void weigh_bytes(vs8 a, vs8 b, const int32_t weights[2], vector start, vs32 sums[4])
{
    const uint32_t first = (uint32_t)weights[0], second = (uint32_t)weights[1];
    const vector upper = broadcast((first >> 8 & 0xffff) | second >> 8 << 16);
    const vector lower = broadcast((first & 0xff) | (second & 0xff) << 16);
    UNROLLED (q, 4) {
        vector raised = zip(1, q % 2, (vector){0}, zip(1, q / 2, (vector)a, (vector)b));
        vector sum = add_pair_products(start, raised, upper);
        sums[q] = (vs32)add_pair_products(sum, (vector)((vs16)raised >> 8), lower);
    }
}

#if VECTOR_BYTES == 64
typedef struct byte_table {
    native quarters[4];
} byte_table;

TEMPLATE void load_table(byte_table *table, const uint8_t *entries)
{
    UNROLLED (i, 4)
        table->quarters[i] = (native)load(entries + 64 * i);
}
#endif

#if defined(__AVX512VBMI__)
TEMPLATE vs8 look_up(const byte_table *table, vs8 x)
{
    const native *t = table->quarters;
    return where_less_s8(x, (vs8){0}, (vs8)_mm512_permutex2var_epi8(t[2], (native)x, t[3]),
                         (vs8)_mm512_permutex2var_epi8(t[0], (native)x, t[1]));
}
#elif VECTOR_BYTES == 64
/* The entry for each int16's high byte is in the high or the low byte of the result. */
TEMPLATE vu16 look_up_pairs(const byte_table *table, vu16 x)
{
    const native *t = table->quarters, pair = (native)(x >> 9);
    return (vu16)_mm512_mask_mov_epi16(_mm512_permutex2var_epi16(t[0], pair, t[1]),
                                       _mm512_movepi16_mask((native)x),
                                       _mm512_permutex2var_epi16(t[2], pair, t[3]));
}

TEMPLATE vs8 look_up(const byte_table *table, vs8 x)
{
    vu16 even = look_up_pairs(table, (vu16)x << 8) >> ((vu16)x << 3 & 8);
    vu16 odd = look_up_pairs(table, (vu16)x) << (~(vu16)x >> 5 & 8);
    return (vs8)((even & 0x00ff) | (odd & 0xff00));
}
#else
/* A shuffle gives 0 for a negative index. So in each half of the table, with 16 taken from the
 * index for each row, the rows up to the wanted one answer. Each holds its difference from the one
 * before. */
typedef struct byte_table {
    vs8 rows[16];
} byte_table;

TEMPLATE void load_table(byte_table *table, const uint8_t *entries)
{
    UNROLLED (i, 16) {
        const char *row = (const char *)entries + 16 * i;
        table->rows[i] = (vs8)_mm256_broadcastsi128_si256(
            _mm_xor_si128(load_segment(row), i % 8 ? load_segment(row - 16) : _mm_setzero_si128()));
    }
}

TEMPLATE vs8 look_up(const byte_table *table, vs8 x)
{
    vs8 index = x & 127, low = {0}, high = {0};
    UNROLLED (i, 8) {
        low ^= (vs8)BINARY(shuffle_epi8, table->rows[i], index);
        high ^= (vs8)BINARY(shuffle_epi8, table->rows[8 + i], index);
        index -= 16;
        __asm__("" : "+x"(index), "+x"(low), "+x"(high)); /* or they are reordered, and spill */
    }
    return (vs8)_mm256_blendv_epi8((native)low, (native)high, (native)x);
}
#endif

TEMPLATE piece pick_bytes(piece from, piece indices)
{
    return (piece)_mm_shuffle_epi8((__m128i)from, (__m128i)indices);
}

TEMPLATE piece zip_pieces(int half, piece a, piece b)
{
    return (piece)(half ? _mm_unpackhi_epi8((__m128i)a, (__m128i)b)
                        : _mm_unpacklo_epi8((__m128i)a, (__m128i)b));
}

TEMPLATE piece smaller_bytes(piece a, piece b)
{
    return (piece)_mm_min_epu8((__m128i)a, (__m128i)b);
}

TEMPLATE piece smaller_words(piece a, piece b)
{
    return (piece)_mm_min_epu16((__m128i)a, (__m128i)b);
}

TEMPLATE uint32_t least_word(piece x)
{
    return (uint32_t)_mm_cvtsi128_si32(_mm_minpos_epu16((__m128i)x)) & UINT16_MAX;
}

TEMPLATE segment sums_of_halves(piece x)
{
    return (segment)_mm_sad_epu8((__m128i)x, _mm_setzero_si128());
}

#undef BINARY

#endif
