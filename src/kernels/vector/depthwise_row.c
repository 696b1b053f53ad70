/* Float depthwise, straight from the input. Floats need no widening, so staging them would only be
 * a copy. A tile that reaches the padding tests each column. */
#include "kernels/vector/taps.h"

enum {
    MOST_VECTORS = VECTOR_BYTES == 64 ? 1 : 2,
    PIXELS = VECTOR_BYTES == 32 ? 4 : 8
};

/* `count` pixels from `first`, and the channels from `channel`, whose weights are `block`. */
TEMPLATE void make_tile(tap_shape s, const tn_depthwise_row *d, int32_t first, int32_t count,
                        int32_t channel, const char *block)
{
    vector sums[PIXELS][TILE_VECTORS];
    UNROLLED (i, s.pixels)
        UNROLLED (v, s.vectors)
            sums[i][v] = load(block + v * d->block_bytes);
    const ptrdiff_t kernel_row = (ptrdiff_t)(s.kernel ? s.kernel : d->x.kernel) * VECTOR_BYTES;
    tap_row row = {.pixel_stride = d->out.stride,
                   .column = first * d->x.stride - d->x.pad,
                   .mask = first_lanes(s.masked ? d->channels : LANES),
                   .weights = block + 2 * VECTOR_BYTES + d->first_row * kernel_row,
                   .tap_stride = VECTOR_BYTES,
                   .vector_stride = d->block_bytes};
    row.input = (uintptr_t)d->input + (uintptr_t)(row.column * row.pixel_stride + 4 * channel);
    for (int32_t left = d->rows; left > 0; left--) {
        add_tap_row(s, sums, &row, &d->x);
        row.input += (uintptr_t)d->row_stride;
        row.weights += kernel_row;
    }
    float_tile tile = {s.pixels,    s.vectors, s.masked, s.at_edge ? count : s.pixels,
                       d->channels, sums,      d->out};
    tile.out.at += first * d->out.stride + 4 * channel;
    end_floats(tile, &d->ending, (slopes_place){block + VECTOR_BYTES, d->block_bytes});
    store_tile(tile, s.at_edge ? 1 : s.pixels);
}

TEMPLATE void make_pixels(int kernel, int stride, bool at_edge, const tn_depthwise_row *d,
                          int32_t first, int32_t count)
{
    const tap_shape wide = {TN_ONE_FLOAT, kernel, stride, PIXELS, MOST_VECTORS, at_edge};
    const tap_shape narrow = {TN_ONE_FLOAT, kernel, stride, PIXELS, 1, at_edge};
    const int32_t step = MOST_VECTORS * LANES, last = d->channels - LANES;
    const char *block = d->weights;
    int32_t channel = 0;
    for (; MOST_VECTORS > 1 && channel + step <= d->channels; channel += step) {
        make_tile(wide, d, first, count, channel, block);
        block += MOST_VECTORS * d->block_bytes;
    }
    for (; channel < d->channels; channel += LANES, block += d->block_bytes)
        make_tile(narrow, d, first, count, tn_least(channel, last), block);
}

TEMPLATE void make_row(int kernel, int stride, bool masked, const tn_depthwise_row *row)
{
    const tn_depthwise_row d = *row;
    const int64_t reach = (int64_t)(PIXELS - 1) * d.x.stride + (d.x.kernel - 1) * d.x.dilation;
    for (int32_t first = 0; first < d.x.out; first += PIXELS) {
        const int32_t column = first * d.x.stride - d.x.pad;
        const int32_t count = tn_least(d.x.out - first, PIXELS);
        if (masked)
            make_tile((tap_shape){TN_ONE_FLOAT, kernel, stride, PIXELS, 1, true, true}, &d, first,
                      count, 0, d.weights);
        else if (column < 0 || column + reach >= d.x.in || count < PIXELS)
            make_pixels(kernel, stride, true, &d, first, count);
        else
            make_pixels(kernel, stride, false, &d, first, count);
    }
}

void LOOP(depthwise_row)(const tn_depthwise_row *row)
{
#define ROW(kernel, stride) make_row(kernel, stride, false, row)
    if (row->channels >= LANES)
        WITH_WINDOW(&row->x, ROW);
    else if (row->x.kernel == 3 && row->x.stride == 1 && row->x.dilation == 1)
        make_row(3, 1, true, row);
    else
        make_row(0, 0, true, row);
#undef ROW
}
