#include "kernels/x86/finish_avx2.h"

/* The first `count` of 16 bytes. */
TEMPLATE void store_bytes(char *out, __m128i bytes, int32_t count)
{
    if (count == 16) {
        _mm_storeu_si128((__m128i *)out, bytes);
        return;
    }
    if (count & 8) {
        _mm_storel_epi64((__m128i *)out, bytes);
        bytes = _mm_unpackhi_epi64(bytes, bytes);
        out += 8;
    }
    uint64_t rest = (uint64_t)_mm_cvtsi128_si64(bytes);
    for (int32_t i = 0; i < (count & 7); i++, rest >>= 8)
        out[i] = (char)rest;
}

TEMPLATE __m256i finish_pair(bool full, const rescaler *low, const rescaler *high,
                             const narrower *n, const sums *pair)
{
    return narrow(n, rescale_to_int16(full, low, high, pair[0]),
                  rescale_to_int16(full, low, high, pair[1]));
}

TEMPLATE void finish_bytes(bool full, const tn_finish *finish, arrangement from, const sums *rows,
                           int32_t count, char *out, ptrdiff_t stride)
{
    const rescaler low = rescaler_of(finish, 0),
                   high = rescaler_of(finish, from == FROM_HALF_PANEL ? 0 : 8);
    const narrower n = narrower_of(finish, from == FROM_DEPTHWISE ? DEPTHWISE_ORDER : GEMM_ORDER);
    const int32_t channels = finish->channels, per_pair = from == FROM_HALF_PANEL ? 4 : 2;
    if (channels * per_pair == 32 && stride == channels) {
        for (; count >= per_pair; count -= per_pair, rows += 2, out += 32)
            store(out, finish_pair(full, &low, &high, &n, rows));
    } else if (channels == TN_PANEL) {
        for (; count >= 2; count -= 2, rows += 2, out += 2 * stride)
            _mm256_storeu2_m128i((__m128i *)(out + stride), (__m128i *)out,
                                 finish_pair(full, &low, &high, &n, rows));
        if (count) {
            __m256i last = rescale_to_int16(full, &low, &high, *rows);
            store_bytes(out, _mm256_castsi256_si128(narrow(&n, last, last)), TN_PANEL);
        }
        return;
    }
    for (; count > 0; count -= per_pair, rows += 2, out += per_pair * stride) {
        char bytes[48] = {0};
        store(bytes, finish_pair(full, &low, &high, &n, rows));
        for (int32_t i = 0; i < tn_least(per_pair, count); i++)
            store_bytes(out + i * stride, load_16(bytes + i * (per_pair == 4 ? 8 : 16)), channels);
    }
}

static void finish_int16(const tn_finish *finish, arrangement from, const char *rows, int32_t count,
                         char *out, ptrdiff_t stride)
{
    const rescaler low = rescaler_of(finish, 0), high = rescaler_of(finish, 8);
    const __m256i min = _mm256_set1_epi16((int16_t)finish->min),
                  max = _mm256_set1_epi16((int16_t)finish->max);
    const __m128i swap = _mm_setr_epi8(0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15);
    const int32_t channels = finish->channels;
    for (int32_t i = 0; i < count; i++, out += stride, rows += from == FROM_HALF_PANEL ? 32 : 64) {
        __m256i values = rescale_to_int16(true, &low, &high, (sums){{load(rows), load(rows + 32)}});
        values = _mm256_min_epi16(_mm256_max_epi16(values, min), max);
        values = _mm256_shuffle_epi8(values, _mm256_set_m128i(swap, swap));
        if (from != FROM_DEPTHWISE)
            values = _mm256_permute4x64_epi64(values, 0xd8);
        store_bytes(out, _mm256_castsi256_si128(values), tn_least(2 * channels, 16));
        if (channels > 8)
            store_bytes(out + 16, _mm256_extracti128_si256(values, 1), 2 * channels - 16);
    }
}

static void copy_words(const tn_finish *finish, arrangement from, const char *rows, int32_t count,
                       char *out, ptrdiff_t stride)
{
    bool interleaved = from == FROM_DEPTHWISE && finish->kind == TN_FINISH_INT32;
    int32_t quads = finish->channels / 4, rest = finish->channels % 4;
    const int offsets[] = {0, interleaved ? 32 : 16, interleaved ? 16 : 32, 48};
    for (int32_t i = 0; i < count; i++, out += stride, rows += from == FROM_HALF_PANEL ? 32 : 64) {
        for (int32_t quad = 0; quad < quads; quad++)
            memcpy(out + 16 * quad, rows + offsets[quad], 16);
        UNROLLED (word, 3)
            if (word < rest)
                memcpy(out + 16 * quads + 4 * word, rows + offsets[quads] + 4 * word, 4);
    }
}

void tn_finish_rows_avx2(const tn_finish *finish, arrangement from, const void *rows, int32_t count,
                         char *out, ptrdiff_t stride)
{
    if (finish->output_size == 2)
        finish_int16(finish, from, rows, count, out, stride);
    else if (finish->kind == TN_FINISH_SHORT)
        finish_bytes(false, finish, from, rows, count, out, stride);
    else if (finish->kind == TN_FINISH_FULL)
        finish_bytes(true, finish, from, rows, count, out, stride);
    else
        copy_words(finish, from, rows, count, out, stride);
}
