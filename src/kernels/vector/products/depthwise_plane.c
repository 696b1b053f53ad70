/* A depthwise layer on a staged plane of 16 channels, which has no borders to mind. */
#include "kernels/vector/taps.h"

enum {
    BUFFER_PIXELS = 64
};

TEMPLATE void sum_tile(tap_shape s, const tn_depthwise *d, const tn_tap_rows *taps,
                       const char *from, vector (*tile)[TILE_VECTORS])
{
    const ptrdiff_t size = (ptrdiff_t)s.vectors * VECTOR_BYTES;
    UNROLLED (i, s.pixels)
        UNROLLED (v, PANEL_VECTORS)
            tile[i][v] = load(d->finish->bias + v * LANES);
    tap_row row = {.pixel_stride = size, .weights = taps->weights};
    const int32_t *offset = taps->offsets, *end = offset + taps->count;
    do {
        row.input = (uintptr_t)(from + *offset);
        OPAQUE(row.input);
        add_tap_row(s, tile, &row, d->x);
        row.weights += (s.kernel ? s.kernel : d->x->kernel) * size;
    } while (++offset != end);
}

/* `left` pixels remain in the band. Any that are stored past the row's end are overwritten. */
TEMPLATE void make_tile(tap_shape s, int pixels, bool direct, const tn_depthwise *d,
                        const tn_tap_rows *taps, const char *from, char *to, int32_t left)
{
    vector sums[TILE_PIXELS][TILE_VECTORS];
    s.pixels = pixels;
    sum_tile(s, d, taps, from, sums);
    if (direct) {
        end_bytes(pixels, 0, sums, d->finish, left, to, d->out.stride);
        return;
    }
    UNROLLED (i, pixels)
        UNROLLED (v, PANEL_VECTORS)
            store(to + i * TN_STEP_WEIGHTS + v * VECTOR_BYTES, sums[i][v]);
}

/* How many pixels the next tile takes. Two middling tiles beat a full one and a tiny one. */
TEMPLATE int32_t pixels_of_tile(int32_t left)
{
    if (left <= TILE_PIXELS)
        return left;
    return ROW_STEP == 1 && left <= TILE_PIXELS + 2 ? TILE_PIXELS - 1 : TILE_PIXELS;
}

TEMPLATE void make_rows(tn_step_form form, int kernel, int stride, const tn_depthwise *depthwise)
{
    const tn_depthwise copy = *depthwise, *d = &copy;
    const tap_shape s = {form, kernel, stride, .vectors = PANEL_VECTORS / sums_of_step(form)};
    const ptrdiff_t step = (ptrdiff_t)(kernel ? stride : d->x->stride) * s.vectors * VECTOR_BYTES;
    const int32_t width = d->x->out, row_stride = d->y->stride;
    const bool direct = form != TN_ONE_FLOAT && ends_in_registers(d->finish);
    vector buffer[BUFFER_PIXELS + TILE_PIXELS + SPARE_ROWS][PANEL_VECTORS];
    tn_outputs out = d->out;
    int32_t waiting = 0, in_band = d->rows * width;
    for (int32_t row = 0; row < d->rows; row++) {
        const int32_t top = row * row_stride;
        const tn_tap_rows *taps = &d->taps[top & 1];
        const char *from = d->plane + (top >> (tn_plane_advance(form) - 1)) * d->pitch;
        for (int32_t left = width, count; left > 0; left -= count, from += count * step) {
            count = pixels_of_tile(left);
            char *to = direct ? out.at + waiting * out.stride : (char *)buffer[waiting];
#define TILE(pixels) make_tile(s, pixels, direct, d, taps, from, to, in_band - waiting)
            WITH_SIZE(count, ROW_STEP, TILE_PIXELS, TILE);
#undef TILE
            waiting += count;
            if (!direct && waiting >= BUFFER_PIXELS) {
                LOOP(finish_rows)(d->finish, buffer, TN_PANEL, waiting, &out);
                out.at += waiting * out.stride;
                waiting = 0;
            }
        }
    }
    if (!direct && waiting)
        LOOP(finish_rows)(d->finish, buffer, TN_PANEL, waiting, &out);
}

/* Floats are staged only for a channel multiplier, and a set with 8-bit products seldom has int16.
 */
void LOOP(depthwise_plane)(const tn_depthwise *depthwise)
{
#define ROWS(kernel, stride) make_rows(BYTE_TAP_FORM, kernel, stride, depthwise)
    if (depthwise->form == BYTE_TAP_FORM)
        WITH_WINDOW(depthwise->x, ROWS);
    else if (depthwise->form == TN_ONE_FLOAT)
        make_rows(TN_ONE_FLOAT, 0, 0, depthwise);
    else if (BYTE_GAIN > 1 && depthwise->x->kernel == 3 && depthwise->x->stride == 1 &&
             depthwise->x->dilation == 1)
        make_rows(WORD_TAP_FORM, 3, 1, depthwise);
    else if (BYTE_GAIN > 1)
        make_rows(WORD_TAP_FORM, 0, 0, depthwise);
#undef ROWS
}
