#include "kernels/x86/finish_avx2.h"

TEMPLATE __m256 load_lanes(bool partial, const void *at, __m256i mask)
{
    return partial ? _mm256_maskload_ps(at, mask) : (__m256)load(at);
}

/* 8 channels from `first`, or those of them that exist. */
TEMPLATE void activate(bool partial, int halves, const tn_activation *activation, int32_t first)
{
    const tn_activation a = *activation;
    const __m256 min = _mm256_set1_ps(a.min), max = _mm256_set1_ps(a.max);
    const __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(a.channels - first),
                                            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    __m256 slopes[2];
    UNROLLED (h, halves)
        slopes[h] =
            a.slopes ? load_lanes(partial, a.slopes + first + 8 * h, mask) : _mm256_set1_ps(1);
    for (ptrdiff_t pixel = 0, at = 4 * first; pixel < a.pixels; pixel++, at += a.stride) {
        UNROLLED (h, halves) {
            char *out = a.out + at + 32 * h;
            __m256 value = load_lanes(partial, out, mask);
            if (a.residual)
                value = _mm256_add_ps(value, load_lanes(partial, a.residual + at + 32 * h, mask));
            if (a.slopes)
                value = _mm256_blendv_ps(value, _mm256_mul_ps(value, slopes[h]),
                                         _mm256_cmp_ps(value, _mm256_setzero_ps(), _CMP_LT_OQ));
            __m256i result = clamp_floats(min, max, (__m256i)value);
            if (partial)
                _mm256_maskstore_ps((float *)out, mask, (__m256)result);
            else
                store(out, result);
        }
    }
}

void tn_activate_f32_avx2(const tn_activation *activation)
{
    if (activation->channels == TN_PANEL)
        activate(false, 2, activation, 0);
    else if (activation->channels >= 8)
        activate(false, 1, activation, 0);
    if (activation->channels % 8)
        activate(true, 1, activation, activation->channels / 8 * 8);
}
