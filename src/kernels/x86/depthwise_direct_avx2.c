#include "kernels/x86/finish_avx2.h"

TEMPLATE __m256 add_column(int kx, const float *const *rows, ptrdiff_t at, const __m256 *weights,
                           __m256 sum)
{
    UNROLLED (ky, 3)
        sum = _mm256_fmadd_ps(_mm256_loadu_ps(rows[ky] + at), weights[3 * ky + kx], sum);
    return sum;
}

TEMPLATE void run_of_pixels(const tn_depthwise_row *d, ptrdiff_t channel, int32_t first,
                            int32_t last)
{
    const ptrdiff_t channels = d->channels, end = d->x.in * channels, step = d->x.stride * channels;
    const float *rows[3] = {d->rows[0] + channel, d->rows[1] + channel, d->rows[2] + channel};
    const __m256 bias = _mm256_loadu_ps(d->bias + channel);
    const __m256 min = _mm256_set1_ps(d->min), max = _mm256_set1_ps(d->max);
    __m256 weights[9];
    UNROLLED (tap, 9)
        weights[tap] = _mm256_loadu_ps(d->weights + tap * channels + channel);
    float *out = d->out + first * channels + channel;
    ptrdiff_t middle = first * step + (1 - d->x.pad) * channels;
    for (int32_t x = first; x < last; x++, middle += step, out += channels) {
        __m256 sum = add_column(1, rows, middle, weights, bias);
        if (__builtin_expect(middle > 0, 1))
            sum = add_column(0, rows, middle - channels, weights, sum);
        if (__builtin_expect(middle + channels < end, 1))
            sum = add_column(2, rows, middle + channels, weights, sum);
        store(out, clamp_floats(min, max, (__m256i)sum));
    }
}

void tn_depthwise_f32_3x3_avx2(const tn_depthwise_row *row)
{
    const tn_depthwise_row d = *row;
    for (int32_t first = 0, last; first < d.x.out; first = last) {
        last = tn_depthwise_run_end(&d, first);
        /* The last vector overlaps the one before if the channels are no multiple of 8. */
        for (int32_t channel = 0; channel < d.channels; channel += 8)
            run_of_pixels(&d, tn_least(channel, d.channels - 8), first, last);
    }
}
