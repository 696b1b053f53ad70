#include "kernels/simd/products.h"

enum {
    MOST_SPAN = 4
};

/* The rows of the image that make one staged row. A row of padding is one pixel, again and again.
 */
typedef struct source_rows {
    const char *at[MOST_SPAN];
    ptrdiff_t strides[MOST_SPAN];
    const char *end; /* of the last that is in the image, or NULL */
} source_rows;

TEMPLATE source_rows rows_from(int span, const tn_plane *p, int32_t row, const char *padding)
{
    source_rows rows = {.end = NULL};
    UNROLLED (i, span) {
        const int32_t y = p->first_row + row + i - p->y->pad;
        const bool inside = y >= 0 && y < p->y->in;
        rows.at[i] = inside ? p->from + y * p->x->in * p->pixel_stride : padding;
        rows.strides[i] = inside ? p->pixel_stride : 0;
        if (inside)
            rows.end = rows.at[i] + p->x->in * p->pixel_stride;
    }
    return rows;
}

TEMPLATE ptrdiff_t pixel_bytes(tn_step_form form)
{
    return (ptrdiff_t)tn_step_bytes(form) * TN_PANEL;
}

TEMPLATE char *fill_pixels(tn_step_form form, char *to, int32_t count, vector value)
{
    for (int32_t i = 0; i < count; i++, to += pixel_bytes(form)) {
        UNROLLED (v, pixel_bytes(form) / VECTOR_BYTES)
            store(to + v * VECTOR_BYTES, value);
        __asm__(""); /* a call to memset would cost more than these few stores */
    }
    return to;
}

/* Stages SEGMENTS pixels of int8, from a vector of each row. */
TEMPLATE void interleave_bytes(tn_step_form form, char *to, vector *rows)
{
    if (form == TN_ONE_INT16) {
        UNROLLED (half, 2)
            store(to + half * VECTOR_BYTES, (vector)widen_s8(half, (vs8)rows[0]));
        return;
    }
    UNROLLED (i, tn_products_in_step(form))
        rows[i] = in_zipping_order(rows[i] ^ BYTE_OFFSET * 0x01010101U);
    UNROLLED (half, 2) {
        const vector pairs = zip(1, half, rows[0], rows[1]);
        UNROLLED (quarter, 2)
            store(to + (2 * half + quarter) * VECTOR_BYTES,
                  form == TN_TWO_INT16 ? zip(1, quarter, pairs, (vector){0})
                                       : zip(2, quarter, pairs, zip(1, half, rows[2], rows[3])));
    }
}

/* As load_segments, but reads nothing past `count` pixels of `bytes` bytes. */
static vector load_few_pixels(const char *at, ptrdiff_t stride, int32_t count, int32_t bytes)
{
    char pixels[2 * VECTOR_BYTES] = {0};
    for (int32_t i = 0; i < count; i++)
        store(pixels + 16 * i, load_bytes(at + i * stride, bytes));
    return load(pixels);
}

typedef enum byte_source {
    NEIGHBOURS, /* the pixels are 16 bytes apart */
    SPREAD,
    GATHERED
} byte_source;

/* Stages the next SEGMENTS pixels, or reads only `few` of them if that is not 0. */
TEMPLATE void stage_pixels(tn_step_form form, byte_source source, int32_t few, const tn_plane *p,
                           source_rows *rows, vector order, char *to)
{
    vector pixels[MOST_SPAN];
    UNROLLED (i, tn_products_in_step(form)) {
        if (few)
            pixels[i] = load_few_pixels(rows->at[i], rows->strides[i], few,
                                        source == GATHERED ? p->sources[TN_PANEL - 1] + 1 : 16);
        else
            pixels[i] = source == NEIGHBOURS ? load(rows->at[i])
                                             : load_segments(rows->at[i], rows->strides[i]);
        if (source == GATHERED)
            pixels[i] = shuffle_segments(pixels[i], order);
        rows->at[i] += SEGMENTS * rows->strides[i];
    }
    interleave_bytes(form, to, pixels);
}

TEMPLATE void stage_bytes(tn_step_form form, byte_source source, const tn_plane *p,
                          source_rows rows, int32_t width, char *to)
{
    const int span = tn_products_in_step(form);
    const vector order =
        source == GATHERED ? load_segments((const char *)p->sources, 0) : (vector){0};
    /* Only near the tensor's end may the last pixels not be read as whole vectors. */
    int32_t safe = width;
    if (rows.end && p->from_end - rows.end < (SEGMENTS - 2) * p->pixel_stride + 16)
        safe -= SEGMENTS - 1 + (source == GATHERED ? 15 / (int32_t)p->pixel_stride + 1 : 0);
    int32_t x = 0;
#pragma GCC unroll 2
    for (; x < safe; x += SEGMENTS, to += SEGMENTS * pixel_bytes(form))
        stage_pixels(form, source, 0, p, &rows, order, to);
    if (source != GATHERED && x < width && x > 0) { /* the last ones overlap those before them */
        const int32_t back = x + SEGMENTS - width;
        UNROLLED (i, span)
            rows.at[i] -= back * rows.strides[i];
        stage_pixels(form, source, 0, p, &rows, order, to - back * pixel_bytes(form));
        return;
    }
    for (; x < width; x += SEGMENTS, to += SEGMENTS * pixel_bytes(form))
        stage_pixels(form, source, tn_least(width - x, SEGMENTS), p, &rows, order, to);
}

/* Floats and int16 stay as they are. */
TEMPLATE void stage_elements(tn_step_form form, bool gathers, const tn_plane *p, source_rows rows,
                             int32_t width, char *restrict to)
{
    const int span = tn_products_in_step(form), size = tn_element_bytes(form);
    for (ptrdiff_t x = 0; x < width; x++, to += pixel_bytes(form)) {
        const char *first = rows.at[0] + x * rows.strides[0];
        const char *second = rows.at[span - 1] + x * rows.strides[span - 1];
        TN_KEEP_LOOP
        for (int lane = 0; lane < TN_PANEL; lane++) {
            const int at = size * (gathers ? p->sources[lane] : lane);
            memcpy(to + lane * span * size, first + at, (size_t)size);
            if (span == 2)
                memcpy(to + (2 * lane + 1) * size, second + at, (size_t)size);
        }
    }
}

TEMPLATE void stage_rows(tn_step_form form, bool bytes, byte_source source, const tn_plane *plane)
{
    const tn_plane p = *plane;
    const int span = tn_products_in_step(form), advance = tn_plane_advance(form);
    const int32_t left = tn_least(p.x->pad, p.columns), width = tn_least(p.x->in, p.columns - left);
    const int32_t value = bytes ? p.zero_point + BYTE_OFFSET : 0;
    const vector padding = span == 4 ? (vector)broadcast_s8(value) : (vector)broadcast_s16(value);
    vector padding_row[PANEL_VECTORS];
    UNROLLED (v, PANEL_VECTORS)
        padding_row[v] = (vector)broadcast_s8(p.zero_point);
    char *to = p.to;
    for (int32_t row = 0; row < p.rows; row += advance) {
        const source_rows rows = rows_from(span, &p, row, (const char *)padding_row);
        to = fill_pixels(form, to, left, padding);
        if (bytes)
            stage_bytes(form, source, &p, rows, width, to);
        else
            stage_elements(form, source == GATHERED, &p, rows, width, to);
        to = fill_pixels(form, to + width * pixel_bytes(form), p.columns - left - width, padding);
    }
}

TEMPLATE void stage_plane(tn_step_form form, bool bytes, const tn_plane *plane)
{
    if (plane->sources)
        stage_rows(form, bytes, GATHERED, plane);
    else if (bytes && SEGMENTS > 1 && plane->pixel_stride == 16)
        stage_rows(form, bytes, NEIGHBOURS, plane);
    else
        stage_rows(form, bytes, SPREAD, plane);
}

void LOOP(stage_plane)(const tn_plane *plane)
{
    if (plane->size == 4)
        stage_plane(TN_ONE_FLOAT, false, plane);
    else if (plane->size == 2)
        stage_plane(WORD_TAP_FORM, false, plane);
    else if (BYTE_GAIN > 1 && plane->form == TN_FOUR_BYTES)
        stage_plane(TN_FOUR_BYTES, true, plane);
    else
        stage_plane(WORD_TAP_FORM, true, plane);
}
