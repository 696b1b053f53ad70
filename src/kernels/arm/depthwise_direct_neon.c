#include "kernels/arm/vectors.h"

TEMPLATE void add_column(int kx, const float *const *rows, ptrdiff_t at, vector (*weights)[2],
                         vector *sum)
{
    vector values[3][2];
    UNROLLED (ky, 3)
        UNROLLED (v, 2)
            values[ky][v] = load(rows[ky] + at + 4 * v);
    UNROLLED (ky, 3)
        UNROLLED (v, 2)
            add_float_product(&sum[v], values[ky][v], weights[3 * ky + kx][v]);
}

TEMPLATE void run_of_pixels(const tn_depthwise_row *d, ptrdiff_t channel, int32_t first,
                            int32_t last)
{
    const ptrdiff_t channels = d->channels, end = d->x.in * channels, step = d->x.stride * channels;
    const float *rows[3] = {d->rows[0] + channel, d->rows[1] + channel, d->rows[2] + channel};
    const float_vector min = broadcast_float(d->min), max = broadcast_float(d->max);
    const vector bias[2] = {load(d->bias + channel), load(d->bias + channel + 4)};
    vector weights[9][2];
    UNROLLED (tap, 9)
        UNROLLED (v, 2)
            weights[tap][v] = load(d->weights + tap * channels + channel + 4 * v);
    float *out = d->out + first * channels + channel;
    ptrdiff_t middle = first * step + (1 - d->x.pad) * channels;
    for (int32_t x = first; x < last; x++, middle += step, out += channels) {
        vector sum[2] = {bias[0], bias[1]};
        add_column(1, rows, middle, weights, sum);
        if (__builtin_expect(middle > 0, 1))
            add_column(0, rows, middle - channels, weights, sum);
        if (__builtin_expect(middle + channels < end, 1))
            add_column(2, rows, middle + channels, weights, sum);
        UNROLLED (v, 2)
            store(out + 4 * v, clamp_floats(min, max, sum[v]));
    }
}

void tn_depthwise_f32_3x3_neon(const tn_depthwise_row *row)
{
    const tn_depthwise_row d = *row;
    for (int32_t first = 0, last; first < d.x.out; first = last) {
        last = tn_depthwise_run_end(&d, first);
        /* The last group overlaps the one before if the channels are no multiple of 8. */
        for (int32_t channel = 0; channel < d.channels; channel += 8)
            run_of_pixels(&d, tn_least(channel, d.channels - 8), first, last);
    }
}
