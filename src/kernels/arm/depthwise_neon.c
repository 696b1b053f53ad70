#include "kernels/arm/finish.h"

enum {
    TILE_PIXELS = 4,
    BUFFER_PIXELS = 64,
    ANY_WINDOW = 0
};

/* Of a staged pixel, and of one tap's weights. */
TEMPLATE int pixel_bytes(bool floats)
{
    return TN_PANEL * (floats ? 4 : 2);
}

/* Adds the products of vector number `part` of a pixel. */
TEMPLATE void multiply_add(bool floats, int part, sums *pixel, vector value, vector weights)
{
    if (floats) {
        add_float_product(&pixel->quarter[part], value, weights);
        return;
    }
    vector *sum = &pixel->quarter[2 * part];
    __asm__("smlal %0.4s, %1.4h, %2.4h" : "+w"(sum[0]) : "w"(value), "w"(weights));
    __asm__("smlal2 %0.4s, %1.8h, %2.8h" : "+w"(sum[1]) : "w"(value), "w"(weights));
}

/* Three columns of taps with a constant stride: each staged pixel is loaded once. */
TEMPLATE void add_row_of_3(bool floats, int stride, int count, sums *tile, const char *row,
                           const char *weights)
{
    const int size = pixel_bytes(floats);
    UNROLLED (part, size / 16) {
        vector values[2 * TILE_PIXELS + 1], w[3];
        UNROLLED (kx, 3)
            w[kx] = load(weights + kx * size + 16 * part);
        UNROLLED (x, (count - 1) * stride + 3)
            values[x] = load(row + x * size + 16 * part);
        UNROLLED (kx, 3)
            UNROLLED (i, count)
                multiply_add(floats, part, &tile[i], values[i * stride + kx], w[kx]);
    }
}

TEMPLATE void add_any_row(bool floats, int count, sums *tile, const char *row, const char *weights,
                          const tn_axis *x)
{
    const int size = pixel_bytes(floats);
    const ptrdiff_t stride = (ptrdiff_t)x->stride * size;
    for (int32_t kx = 0; kx < x->kernel; kx++, weights += size) {
        const char *tap = row + (ptrdiff_t)kx * x->dilation * size;
        UNROLLED (i, count)
            UNROLLED (part, size / 16)
                multiply_add(floats, part, &tile[i], load(tap + i * stride + 16 * part),
                             load(weights + 16 * part));
    }
}

TEMPLATE void depthwise_tile(bool floats, int stride, int count, const tn_depthwise *d,
                             const char *from, char *to, ptrdiff_t to_stride)
{
    sums tile[TILE_PIXELS];
    UNROLLED (i, count)
        tile[i] = load_sums(d->finish->bias);
    const char *weights = d->taps[0].weights;
    const int32_t *offset = d->taps[0].offsets, *end = offset + d->taps[0].count;
    do {
        const char *row = from + *offset;
        OPAQUE(row);
        if (stride == ANY_WINDOW)
            add_any_row(floats, count, tile, row, weights, d->x);
        else
            add_row_of_3(floats, stride, count, tile, row, weights);
        weights += (ptrdiff_t)(stride == ANY_WINDOW ? d->x->kernel : 3) * pixel_bytes(floats);
    } while (++offset != end);
    float_vector min = broadcast_float(d->finish->float_min);
    float_vector max = broadcast_float(d->finish->float_max);
    UNROLLED (i, count)
        store_sums(floats, min, max, tile[i], to + i * to_stride);
}

TEMPLATE void depthwise_rows(bool floats, int stride, const tn_depthwise *depthwise)
{
    const tn_depthwise copy = *depthwise, *d = &copy;
    const ptrdiff_t step = (ptrdiff_t)d->x->stride * pixel_bytes(floats);
    const bool direct = floats && d->finish->channels == TN_PANEL;
    const ptrdiff_t to_stride = direct ? d->out_stride : (ptrdiff_t)sizeof(sums);
    sums buffer[BUFFER_PIXELS + TILE_PIXELS];
    char *out = d->out;
    int32_t waiting = 0;
    for (int32_t row = 0; row < d->rows; row++) {
        const char *from = d->plane + row * d->y->stride * d->pitch;
        for (int32_t left = d->x->out, count; left > 0; left -= count, from += count * step) {
            char *to = (direct ? out : (char *)buffer) + waiting * to_stride;
            count = left == 3 ? 2 : tn_least(left, TILE_PIXELS);
            if (count == 4)
                depthwise_tile(floats, stride, 4, d, from, to, to_stride);
            else if (count == 2)
                depthwise_tile(floats, stride, 2, d, from, to, to_stride);
            else
                depthwise_tile(floats, stride, 1, d, from, to, to_stride);
            waiting += count;
            if (!direct && waiting >= BUFFER_PIXELS) {
                tn_finish_rows_neon(d->finish, buffer, waiting, out, d->out_stride);
                out += waiting * d->out_stride;
                waiting = 0;
            }
        }
    }
    if (!direct && waiting)
        tn_finish_rows_neon(d->finish, buffer, waiting, out, d->out_stride);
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

void tn_depthwise_s8_4x16_neon(const tn_depthwise *d)
{
    depthwise(false, d);
}

void tn_depthwise_f32_4x16_neon(const tn_depthwise *d)
{
    depthwise(true, d);
}
