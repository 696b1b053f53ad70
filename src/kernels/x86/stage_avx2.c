#include "kernels/x86/vectors_avx2.h"

TEMPLATE void fill_zeros(char *to, ptrdiff_t bytes)
{
    for (ptrdiff_t at = 0; at < bytes; at += 32) {
        store(to + at, _mm256_setzero_si256());
        __asm__(""); /* a call to memset would cost more than these few stores */
    }
}

/* 32 bytes of the result. `size` is that of an element as it is read. */
TEMPLATE void stage_vector(int size, char *to, const char *from, ptrdiff_t at, __m256i zero_point)
{
    if (size > 1)
        store(to + size * at, load(from + size * at));
    else
        store(to + 2 * at, _mm256_sub_epi16(_mm256_cvtepi8_epi16(load_16(from + at)), zero_point));
    __asm__("");
}

TEMPLATE void stage(int size, const tn_staging *staging)
{
    const tn_staging s = *staging;
    const ptrdiff_t staged_size = size == 4 ? 4 : 2, lanes = 32 / staged_size;
    __m256i zero_point = _mm256_set1_epi16((int16_t)s.zero_point);
    if (s.count == lanes && !s.before && !s.after) {
        for (int32_t row = 0; row < s.rows; row++)
            stage_vector(size, s.to + row * s.to_stride, s.from + row * s.from_stride, 0,
                         zero_point);
        return;
    }
    for (int32_t row = 0; row < s.rows; row++) {
        const char *from = s.from + row * s.from_stride;
        char *to = s.to + row * s.to_stride + s.before;
        fill_zeros(to - s.before, s.before);
        if (s.count >= lanes) {
#pragma GCC unroll 4
            for (ptrdiff_t at = 0; at < s.count - lanes; at += lanes)
                stage_vector(size, to, from, at, zero_point);
            stage_vector(size, to, from, s.count - lanes, zero_point);
        } else if (size > 1) {
            memcpy(to, from, (size_t)(s.count * size));
        } else {
            for (ptrdiff_t at = 0; at < s.count; at++)
                ((int16_t *)to)[at] = (int16_t)(((const int8_t *)from)[at] - s.zero_point);
        }
        fill_zeros(to + s.count * staged_size, s.after);
    }
}

void tn_stage_s8_avx2(const tn_staging *staging)
{
    if (staging->size == 2)
        stage(2, staging);
    else
        stage(1, staging);
}

void tn_stage_f32_avx2(const tn_staging *staging)
{
    stage(4, staging);
}

TEMPLATE char *fill_pixels(char *to, int32_t count, __m256i value)
{
    for (int32_t i = 0; i < count; i++, to += TN_STEP_WEIGHTS) {
        store(to, value);
        store(to + 32, value);
        __asm__("");
    }
    return to;
}

/* 16 bytes, of which those past the tensor's end are not read. */
static inline __m128i load_16_before(const char *at, const char *end)
{
    if (__builtin_expect(end - at >= 16, 1))
        return load_16(at);
    char bytes[16] = {0};
    memcpy(bytes, at, (size_t)(end - at));
    return load_16(bytes);
}

/* One pixel's 16 lanes as int16. */
TEMPLATE __m256i load_pixel(int size, bool gathers, const char *at, const char *end,
                            const uint8_t *sources)
{
    if (size == 1)
        return _mm256_cvtepi8_epi16(
            gathers ? _mm_shuffle_epi8(load_16_before(at, end), load_16(sources)) : load_16(at));
    if (!gathers)
        return load(at);
    int16_t lanes[TN_PANEL];
    for (int lane = 0; lane < TN_PANEL; lane++)
        memcpy(&lanes[lane], at + 2 * sources[lane], 2);
    return load(lanes);
}

TEMPLATE void stage_pairs(int size, bool gathers, const tn_plane *plane)
{
    const tn_plane p = *plane;
    int32_t left = tn_least(p.x->pad, p.columns), width = tn_least(p.x->in, p.columns - left);
    __m256i padding = _mm256_set1_epi16((int16_t)p.zero_point);
    char padding_pixel[32], *to = p.to;
    memset(padding_pixel, p.zero_point, sizeof padding_pixel);
    for (int32_t row = 0; row < p.rows; row += 2) {
        const char *from[2], *ends[2];
        ptrdiff_t strides[2];
        UNROLLED (i, 2) {
            const char *start = plane_row(&p, row + i);
            from[i] = start ? start : padding_pixel;
            ends[i] = start ? p.from_end : padding_pixel + 16;
            strides[i] = start ? p.pixel_stride : 0;
        }
        to = fill_pixels(to, left, padding);
#pragma GCC unroll 2
        for (int32_t x = 0; x < width; x++, to += TN_STEP_WEIGHTS) {
            __m256i wide[2];
            UNROLLED (i, 2)
                wide[i] = load_pixel(size, gathers, from[i] + x * strides[i], ends[i], p.sources);
            store(to, _mm256_unpacklo_epi16(wide[0], wide[1]));
            store(to + 32, _mm256_unpackhi_epi16(wide[0], wide[1]));
        }
        to = fill_pixels(to, p.columns - left - width, padding);
    }
}

void tn_stage_plane_s8_avx2(const tn_plane *plane)
{
    if (plane->size == 2)
        stage_pairs(2, plane->sources != NULL, plane);
    else if (plane->sources)
        stage_pairs(1, true, plane);
    else
        stage_pairs(1, false, plane);
}

/* The 8 lanes whose channels `sources` lists. They lie within 8 neighbours of the first. */
TEMPLATE __m256i gather_floats(const char *pixel, const uint8_t *sources, const char *end)
{
    const char *first = pixel + 4 * sources[0];
    __m256i lanes =
        _mm256_sub_epi32(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)sources)),
                         _mm256_set1_epi32(sources[0]));
    char last[32];
    if (__builtin_expect(end - first < 32, 0))
        first = memcpy(memset(last, 0, sizeof last), first, (size_t)(end - first));
    return _mm256_permutevar8x32_epi32(load(first), lanes);
}

TEMPLATE void stage_floats(bool gathers, const tn_plane *plane)
{
    const tn_plane p = *plane;
    int32_t left = tn_least(p.x->pad, p.columns), inside = tn_least(p.x->in, p.columns - left);
    char *to = p.to;
    for (int32_t row = 0; row < p.rows; row++) {
        const char *from = plane_row(&p, row);
        int32_t width = from ? inside : 0;
        to = fill_pixels(to, left, _mm256_setzero_si256());
        for (int32_t x = 0; x < width; x++, to += TN_STEP_WEIGHTS) {
            const char *pixel = from + x * p.pixel_stride;
            UNROLLED (h, 2)
                store(to + 32 * h, gathers ? gather_floats(pixel, p.sources + 8 * h, p.from_end)
                                           : load(pixel + 32 * h));
        }
        to = fill_pixels(to, p.columns - left - width, _mm256_setzero_si256());
    }
}

void tn_stage_plane_f32_avx2(const tn_plane *plane)
{
    if (plane->sources)
        stage_floats(true, plane);
    else
        stage_floats(false, plane);
}
