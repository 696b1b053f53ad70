#include "kernels/x86/finish_avx2.h"

enum {
    TILE_PIXELS = 4,
    BUFFER_PIXELS = 64,
    ANY_WINDOW = 0
};

/* Three columns of taps with a constant stride: each staged pixel is loaded once. */
TEMPLATE void add_row_of_3(bool floats, int stride, int count, sums *tile, const char *row,
                           const char *weights)
{
    UNROLLED (h, 2) {
        __m256i w[3];
        UNROLLED (kx, 3)
            w[kx] = load(weights + kx * TN_STEP_WEIGHTS + 32 * h);
        UNROLLED (x, (count - 1) * stride + 3) {
            __m256i value = load(row + x * TN_STEP_WEIGHTS + 32 * h);
            UNROLLED (i, count)
                if (x >= i * stride && x < i * stride + 3)
                    tile[i].half[h] =
                        multiply_add(floats, tile[i].half[h], value, w[x - i * stride]);
        }
    }
}

TEMPLATE void add_any_row(bool floats, int count, sums *tile, const char *row, const char *weights,
                          const tn_axis *x)
{
    ptrdiff_t stride = (ptrdiff_t)x->stride * TN_STEP_WEIGHTS;
    for (int32_t kx = 0; kx < x->kernel; kx++, weights += TN_STEP_WEIGHTS) {
        const char *tap = row + (ptrdiff_t)kx * x->dilation * TN_STEP_WEIGHTS;
        UNROLLED (i, count)
            UNROLLED (h, 2)
                tile[i].half[h] =
                    multiply_add(floats, tile[i].half[h], load(tap + i * stride + 32 * h),
                                 load(weights + 32 * h));
    }
}

TEMPLATE void depthwise_tile(bool floats, int stride, int count, const tn_depthwise *d,
                             const tn_tap_rows *taps, const char *from, char *to,
                             ptrdiff_t to_stride)
{
    sums tile[TILE_PIXELS];
    UNROLLED (i, count)
        tile[i] = bias_of(d->finish);
    const char *weights = taps->weights;
    const int32_t *offset = taps->offsets, *end = offset + taps->count;
    do {
        const char *row = from + *offset;
        OPAQUE(row);
        if (stride == ANY_WINDOW)
            add_any_row(floats, count, tile, row, weights, d->x);
        else
            add_row_of_3(floats, stride, count, tile, row, weights);
        weights += (ptrdiff_t)(stride == ANY_WINDOW ? d->x->kernel : 3) * TN_STEP_WEIGHTS;
    } while (++offset != end);
    store_tile(floats, count, 2, d->finish, tile, to, to_stride);
}

TEMPLATE void depthwise_rows(bool floats, int stride, const tn_depthwise *depthwise)
{
    const tn_depthwise copy = *depthwise, *d = &copy;
    const ptrdiff_t step =
        (ptrdiff_t)(stride == ANY_WINDOW ? d->x->stride : stride) * TN_STEP_WEIGHTS;
    const int32_t width = d->x->out, row_stride = d->y->stride;
    const bool direct = floats && d->finish->channels == TN_PANEL;
    const ptrdiff_t to_stride = direct ? d->out_stride : (ptrdiff_t)sizeof(sums);
    sums buffer[BUFFER_PIXELS + TILE_PIXELS + SPARE_ROWS];
    char *out = d->out;
    int32_t waiting = 0;
    for (int32_t row = 0; row < d->rows; row++) {
        int32_t top = row * row_stride;
        const tn_tap_rows *taps = &d->taps[top & 1];
        const char *from = d->plane + (floats ? top : top >> 1) * d->pitch;
        for (int32_t left = width, count; left > 0; left -= count, from += count * step) {
            char *to = (direct ? out : (char *)buffer) + waiting * to_stride;
            count = left == TILE_PIXELS + 1 || left == TILE_PIXELS + 2
                        ? 3
                        : tn_least(left, TILE_PIXELS);
            if (count == 4)
                depthwise_tile(floats, stride, 4, d, taps, from, to, to_stride);
            else if (count == 3)
                depthwise_tile(floats, stride, 3, d, taps, from, to, to_stride);
            else if (count == 2)
                depthwise_tile(floats, stride, 2, d, taps, from, to, to_stride);
            else
                depthwise_tile(floats, stride, 1, d, taps, from, to, to_stride);
            waiting += count;
            if (!direct && waiting >= BUFFER_PIXELS) {
                tn_finish_rows_avx2(d->finish, FROM_DEPTHWISE, buffer, waiting, out, d->out_stride);
                out += waiting * d->out_stride;
                waiting = 0;
            }
        }
    }
    if (!direct && waiting)
        tn_finish_rows_avx2(d->finish, FROM_DEPTHWISE, buffer, waiting, out, d->out_stride);
}

TEMPLATE void depthwise(bool floats, const tn_depthwise *d)
{
    int32_t stride = d->x->kernel == 3 && d->x->dilation == 1 ? d->x->stride : ANY_WINDOW;
    if (stride == 1)
        depthwise_rows(floats, 1, d);
    else if (stride == 2)
        depthwise_rows(floats, 2, d);
    else
        depthwise_rows(floats, ANY_WINDOW, d);
}

void tn_depthwise_s8_4x16_avx2(const tn_depthwise *d)
{
    depthwise(false, d);
}

void tn_depthwise_f32_4x16_avx2(const tn_depthwise *d)
{
    depthwise(true, d);
}
