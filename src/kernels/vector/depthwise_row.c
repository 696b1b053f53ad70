/* Float depthwise, straight from the input. Floats need no widening, so staging them would only be
 * a copy. A tile that reaches the padding tests each column. */
#include "kernels/vector/taps.h"

enum {
    MOST_PIXELS = 8
};

/* `count` pixels from `first`, and the channels from `channel`, whose weights are `block`. */
TEMPLATE void make_tile(tap_shape s, const tn_depthwise_row *d, int32_t first, int32_t count,
                        int32_t channel, const char *block)
{
    const ptrdiff_t size = (ptrdiff_t)s.vectors * VECTOR_BYTES;
    vector sums[MOST_PIXELS][TILE_VECTORS];
    UNROLLED (i, s.pixels)
        UNROLLED (v, s.vectors)
            sums[i][v] = load(block + v * VECTOR_BYTES);
    const ptrdiff_t kernel_row = (s.kernel ? s.kernel : d->x.kernel) * size;
    tap_row row = {.pixel_stride = d->out.stride,
                   .column = first * d->x.stride - d->x.pad,
                   .mask = first_lanes(s.masked ? d->channels : LANES),
                   .weights = block + 2 * size + d->first_row * kernel_row};
    row.input = (uintptr_t)d->input + (uintptr_t)(row.column * row.pixel_stride + 4 * channel);
    row.inside = s.at_edge && s.kernel ? columns_inside(&d->x, row.column) : 0;
    for (int32_t left = d->rows; left > 0; left--) {
        add_tap_row(s, sums, &row, &d->x);
        row.input += (uintptr_t)d->row_stride;
        row.weights += kernel_row;
    }
    float_tile tile = {s.pixels,    s.vectors, s.masked, s.at_edge ? count : s.pixels,
                       d->channels, sums,      d->out};
    tile.out.at += first * d->out.stride + 4 * channel;
    end_floats(tile, &d->ending, block + size);
    store_tile(tile, s.at_edge ? 1 : s.pixels);
}

TEMPLATE void make_pixels(tap_shape s, const tn_depthwise_row *d, int32_t first, int32_t count)
{
    const int32_t step = s.vectors * LANES, last = s.masked ? 0 : d->channels - step;
    const char *block = d->weights;
    for (int32_t channel = 0; channel < d->channels; channel += step, block += d->block_bytes)
        make_tile(s, d, first, count, tn_least(channel, last), block);
}

TEMPLATE void make_row(int kernel, int stride, int vectors, bool masked,
                       const tn_depthwise_row *row)
{
    const tn_depthwise_row d = *row;
    const int pixels = vectors > 1 ? TILE_PIXELS : MOST_PIXELS;
    const tap_shape inner = {TN_ONE_FLOAT, kernel, stride, pixels, vectors, false, masked};
    const tap_shape edge = {TN_ONE_FLOAT, kernel, stride, pixels, vectors, true, masked};
    const int64_t reach = (int64_t)(pixels - 1) * d.x.stride + (d.x.kernel - 1) * d.x.dilation;
    for (int32_t first = 0; first < d.x.out; first += pixels) {
        const int32_t column = first * d.x.stride - d.x.pad;
        const int32_t count = tn_least(d.x.out - first, pixels);
        if (masked || column < 0 || column + reach >= d.x.in || count < pixels)
            make_pixels(edge, &d, first, count);
        else
            make_pixels(inner, &d, first, count);
    }
}

void LOOP(depthwise_row)(const tn_depthwise_row *row)
{
#define BY_PANELS(kernel, stride) make_row(kernel, stride, PANEL_VECTORS, false, row)
#define BY_VECTORS(kernel, stride) make_row(kernel, stride, 1, false, row)
    if (PANEL_VECTORS > 1 && row->block_channels == TN_PANEL)
        WITH_WINDOW(&row->x, BY_PANELS);
    else if (row->channels >= LANES)
        WITH_WINDOW(&row->x, BY_VECTORS);
    else if (row->x.kernel == 3 && row->x.stride == 1 && row->x.dilation == 1)
        make_row(3, 1, 1, true, row);
    else
        make_row(0, 0, 1, true, row);
#undef BY_PANELS
#undef BY_VECTORS
}
