#include "kernels/tuned/int_reductions.h"

#include "kernels/vector/byte_lines.h"
#include "kernels/vector/loops.h"
#include "kernels/vector/scaling.h"

/* A line holds bytes for the first of these, and int32 for the others. */
typedef enum fold {
    LARGEST_BYTE,
    SUM_OF_BYTES,
    LARGEST_WORD,
    SUM_OF_WORDS
} fold;

enum {
    HALF = VECTOR_BYTES / 2,
    SUMS_IN_A_WORD = 256
};

/* Sizes count bytes. Those from `end` on are not touched. */
typedef struct columns {
    const int8_t *from, *end;
    int32_t rows;
    ptrdiff_t pitch;
    uint8_t flip;
} columns;

TEMPLATE vector load_before(bool checked, const int8_t *at, const int8_t *end)
{
    return checked ? load_up_to(at, end - at) : load(at);
}

TEMPLATE void largest_of_columns(int vectors, const columns *c, const int8_t *from, int8_t *line)
{
    vs8 largest[2] = {broadcast_s8(INT8_MIN), broadcast_s8(INT8_MIN)};
    for (int32_t row = 0; row < c->rows; row++, from += c->pitch)
        UNROLLED (i, vectors)
            largest[i] = larger_s8(largest[i],
                                   (vs8)load_before(vectors == 1, from + i * VECTOR_BYTES, c->end) ^
                                       (int8_t)c->flip);
    UNROLLED (i, vectors)
        store(line + i * VECTOR_BYTES, (vector)largest[i]);
}

/* Even and odd bytes are summed apart, as uint8 in int16, and put in order at the end. */
TEMPLATE void sum_columns(int vectors, const columns *c, const int8_t *from, int32_t *line)
{
    for (int32_t first = 0; first < c->rows; first += SUMS_IN_A_WORD) {
        const int32_t rows = tn_least(c->rows - first, SUMS_IN_A_WORD);
        vu16 both[2] = {{0}}, odd[2] = {{0}};
        for (int32_t row = 0; row < rows; row++, from += c->pitch) {
            UNROLLED (i, vectors) {
                const vu8 bytes = (vu8)load_before(vectors == 1, from + i * VECTOR_BYTES, c->end);
                const vu16 pairs = (vu16)(bytes ^ (uint8_t)(c->flip ^ 0x80));
                both[i] += pairs;
                odd[i] += pairs >> 8;
            }
        }
        UNROLLED (i, vectors) {
            const uint16_t excess = (uint16_t)(rows * -INT8_MIN);
            vs32 sums[4];
            interleave_words((vs16)(both[i] - (odd[i] << 8) - excess), (vs16)(odd[i] - excess),
                             sums);
            UNROLLED (q, 4) {
                int32_t *to = line + (4 * i + q) * LANES;
                store(to, first ? load(to) + (vector)sums[q] : (vector)sums[q]);
            }
        }
    }
}

TEMPLATE vector joined(fold kind, vector a, vector b)
{
    return kind == LARGEST_BYTE   ? (vector)larger_s8((vs8)a, (vs8)b)
           : kind == LARGEST_WORD ? (vector)larger_signed((vs32)a, (vs32)b)
                                  : a + b;
}

TEMPLATE void fold_word_columns(fold kind, int vectors, const columns *c, const int8_t *from,
                                int32_t *line)
{
    vector results[4];
    UNROLLED (i, 2 * vectors)
        results[i] = broadcast(kind == LARGEST_WORD ? (uint32_t)INT16_MIN : 0);
    for (int32_t row = 0; row < c->rows; row++, from += c->pitch) {
        UNROLLED (i, 2 * vectors) {
            const vector x = load_before(vectors == 1, from + i / 2 * VECTOR_BYTES, c->end);
            results[i] = joined(kind, results[i], (vector)widen_in_order(i % 2, (vs16)x));
        }
    }
    UNROLLED (i, 2 * vectors)
        store(line + i * LANES, results[i]);
}

TEMPLATE void fold_vectors(fold kind, int vectors, const columns *c, ptrdiff_t at, void *line)
{
    if (kind == LARGEST_BYTE)
        largest_of_columns(vectors, c, c->from + at, (int8_t *)line + at);
    else if (kind == SUM_OF_BYTES)
        sum_columns(vectors, c, c->from + at, (int32_t *)line + at);
    else
        fold_word_columns(kind, vectors, c, c->from + at, (int32_t *)line + at / 2);
}

TEMPLATE void fold_columns(fold kind, columns c, ptrdiff_t bytes, void *line)
{
    ptrdiff_t at = 0;
    for (; at + 2 * VECTOR_BYTES <= bytes; at += 2 * VECTOR_BYTES)
        fold_vectors(kind, 2, &c, at, line);
    for (; at < bytes; at += VECTOR_BYTES)
        fold_vectors(kind, 1, &c, at, line);
}

static void scale_to_bytes(const int32_t *sums, ptrdiff_t count, int32_t offset,
                           const tn_scaling_form *form, tn_byte_range range, uint8_t flip,
                           int8_t *to)
{
    const scaler s = scaler_of(form);
    for (ptrdiff_t at = 0; at < count; at += VECTOR_BYTES) {
        vs32 values[4];
        UNROLLED (q, 4)
            values[q] = scaled(&s, (vs32)(load(sums + at + q * LANES) + (uint32_t)offset));
        store_up_to(to + at, (vector)(bytes_in_order(within_range(&range, values)) ^ (int8_t)flip),
                    count - at);
    }
}

TEMPLATE void join_one(fold kind, void *line, ptrdiff_t at, int32_t value)
{
    if (kind == LARGEST_BYTE)
        ((int8_t *)line)[at] = (int8_t)tn_most(((int8_t *)line)[at], value);
    else
        ((int32_t *)line)[at] += value;
}

/* After groups of rows, what is left of the input and the group's own rows are folded one by one.
 */
TEMPLATE void fold_groups(fold kind, const tn_byte_fold *f, columns c, void *line)
{
    const ptrdiff_t inner = f->inner, width = c.pitch;
    fold_columns(kind, c, width, line);
    if (width == inner)
        return;
    for (ptrdiff_t done = c.rows * width, i = 0; done + i < f->length * inner; i++)
        join_one(kind, line, i, (int8_t)(c.from[done + i] ^ c.flip));
    for (ptrdiff_t i = width - 1; i >= inner; i--)
        join_one(kind, line, i - inner,
                 kind == LARGEST_BYTE ? ((int8_t *)line)[i] : ((int32_t *)line)[i]);
}

TEMPLATE void fold_parts(fold kind, const tn_byte_fold *f, columns c, ptrdiff_t parts, void *line)
{
    const int32_t length = f->length, inner = f->inner;
    if (inner == 1) {
        for (ptrdiff_t i = 0; i < parts; i++, c.from += length) {
            if (kind == LARGEST_BYTE)
                ((int8_t *)line)[i] = (int8_t)largest_in_line(c.from, length, c.end, c.flip);
            else
                ((int32_t *)line)[i] = sum_of_line(c.from, length, c.end, c.flip);
        }
        return;
    }
    for (ptrdiff_t i = 0; i < parts; i++, c.from += length * inner)
        fold_groups(kind, f, c, (char *)line + i * inner * (kind == LARGEST_BYTE ? 1 : 4));
}

int LOOP(reduce_bytes)(const void *layer, const tn_call *call)
{
    const tn_byte_fold *f = layer;
    const ptrdiff_t length = f->length, inner = f->inner;
    const int8_t *input = call->operands[0];
    int8_t *bytes = call->operands[1];
    int32_t *numbers = call->operands[1], *line = call->scratch;
    columns c = {input, input + call->end * length * inner, f->length / f->group, f->group * inner,
                 (uint8_t)(f->input_flip ^ f->clamp.flip)};
    if (f->result == TN_FOLD_POSITION) {
        for (ptrdiff_t part = call->begin, end = call->end; part < end; part++)
            numbers[part] =
                position_of_largest(input + part * length, (int32_t)length, c.end, c.flip);
        return 0;
    }
    for (int32_t part = call->begin; part < call->end; part += f->batch) {
        const ptrdiff_t parts = tn_least(f->batch, call->end - part), at = part * inner;
        c.from = input + at * length;
        if (f->result == TN_FOLD_LARGEST) {
            fold_parts(LARGEST_BYTE, f, c, parts, line);
            LOOP(clamp_bytes)(&f->clamp, call->scratch, call->scratch, bytes + at, parts * inner);
            continue;
        }
        fold_parts(SUM_OF_BYTES, f, c, parts, line);
        if (f->result == TN_FOLD_SCALED_SUM)
            scale_to_bytes(line, parts * inner, f->offset, &f->form,
                           (tn_byte_range){f->zero_point, f->clamp.min, f->clamp.max},
                           f->clamp.flips.bits[2], bytes + at);
        else
            for (ptrdiff_t i = 0, offset = f->offset; i < parts * inner; i++)
                numbers[at + i] = line[i] + (int32_t)offset;
    }
    return 0;
}

/* Each of `pixels` runs of `bytes` is the fold of `taps` runs, a pixel apart. */
TEMPLATE void fold_taps(fold kind, int32_t taps, ptrdiff_t pixel, const char *from, ptrdiff_t step,
                        int32_t pixels, ptrdiff_t bytes, char *to)
{
    for (; pixels > 0; pixels--, from += step, to += bytes) {
        ptrdiff_t at = 0;
        do {
            vector result = load(from + at);
            for (int32_t tap = 1; tap < taps; tap++)
                result = joined(kind, result, load(from + at + tap * pixel));
            store(to + at, result);
        } while ((at += VECTOR_BYTES) < bytes);
    }
}

TEMPLATE void fold_pixels(fold kind, int32_t taps, ptrdiff_t pixel, const char *from,
                          int32_t stride, int32_t pixels, char *to)
{
    const ptrdiff_t bytes = stride == 1 ? pixels * pixel : pixel;
    pixels = stride == 1 ? 1 : pixels;
    if (taps == 2)
        fold_taps(kind, 2, pixel, from, stride * pixel, pixels, bytes, to);
    else if (taps == 3)
        fold_taps(kind, 3, pixel, from, stride * pixel, pixels, bytes, to);
    else
        fold_taps(kind, taps, pixel, from, stride * pixel, pixels, bytes, to);
}

/* An average's zero points are operands. */
TEMPLATE void finish_words(fold kind, const tn_call *call, const int32_t *line, ptrdiff_t count,
                           int32_t size, int16_t *to)
{
    const bool averages = kind == SUM_OF_WORDS;
    const tn_scaling_form form = tn_averaging_form(size);
    const scaler s = scaler_of(&form);
    const int32_t offset = averages ? size * *(const int16_t *)call->operands[1] : 0;
    const int32_t zero_point = averages ? *(const int16_t *)call->operands[2] : 0;
    for (ptrdiff_t at = 0; at < count; at += HALF) {
        vs32 values[2];
        UNROLLED (i, 2) {
            const vs32 x = (vs32)(load(line + at + i * LANES) - (uint32_t)offset);
            values[i] = averages ? scaled(&s, x) + zero_point : x;
        }
        store_up_to(to + at, (vector)words_in_order(narrow_to_s16(values[0], values[1])),
                    2 * (count - at));
    }
}

/* Pixels whose windows lie wholly in the row are taken together, and the others one by one. */
TEMPLATE void pool_across(fold kind, const tn_int_pool *pool, const tn_call *call, int32_t rows,
                          int8_t *to)
{
    const tn_pool_s8_layer *layer = &pool->layer;
    const tn_axis x = layer->window.x;
    const ptrdiff_t channels = layer->window.out_channels;
    const ptrdiff_t pixel = kind == LARGEST_BYTE ? channels : 4 * channels;
    const int32_t reach = x.in + x.pad - x.kernel; /* of the last window that fits */
    const int32_t inner_end = reach < 0 ? 0 : tn_least(reach / x.stride + 1, x.out);
    const char *line = call->scratch;
    void *results = (char *)call->scratch + pool->second_line;
    for (int32_t column = 0, pixels; column < x.out; column += pixels) {
        const int32_t origin = column * x.stride - x.pad, first = tn_most(origin, 0);
        const int32_t taps = tn_least(origin + x.kernel, x.in) - first, size = rows * taps;
        pixels = origin >= 0 ? tn_most(inner_end - column, 1) : 1;
        fold_pixels(kind, taps, pixel, line + first * pixel, x.stride, pixels,
                    (char *)results + (kind == LARGEST_BYTE ? column * pixel : 0));
        if (kind == SUM_OF_BYTES) {
            const tn_scaling_form form = tn_averaging_form(size);
            scale_to_bytes(results, pixels * channels, -size * layer->input_zero_point, &form,
                           (tn_byte_range){layer->output_zero_point, layer->min, layer->max},
                           pool->flips[1], to + column * channels);
        } else if (kind != LARGEST_BYTE) {
            finish_words(kind, call, results, pixels * channels, size,
                         (int16_t *)to + column * channels);
        }
    }
    if (kind == LARGEST_BYTE) {
        const tn_byte_clamp clamp = {{{0, 0, pool->flips[1]}}, 0, layer->min, layer->max};
        LOOP(clamp_bytes)(&clamp, results, results, to, x.out * channels);
    }
}

TEMPLATE void pool_rows(fold kind, const tn_int_pool *pool, const tn_call *call)
{
    const tn_window *window = &pool->layer.window;
    const ptrdiff_t size = kind >= LARGEST_WORD ? 2 : 1;
    const ptrdiff_t pitch = size * window->x.in * window->in_channels;
    const int8_t *input = call->operands[0], *end = input + pitch * window->batch * window->y.in;
    int8_t *output = call->operands[kind == SUM_OF_WORDS ? 3 : 1];
    for (int32_t row = call->begin; row < call->end; row++) {
        const tn_taps y = tn_patch_at(window, row, 0).y;
        const columns c = {input + (y.origin + y.first) * pitch, end, y.last - y.first, pitch,
                           pool->flips[0]};
        fold_columns(kind, c, pitch, call->scratch);
        pool_across(kind, pool, call, c.rows, output + size * tn_pixel_index(window, row, 0));
    }
}

int LOOP(pool_integers)(const void *layer, const tn_call *call)
{
    const tn_int_pool *pool = layer;
    if (pool->of_int16 && pool->averages)
        pool_rows(SUM_OF_WORDS, pool, call);
    else if (pool->of_int16)
        pool_rows(LARGEST_WORD, pool, call);
    else if (pool->averages)
        pool_rows(SUM_OF_BYTES, pool, call);
    else
        pool_rows(LARGEST_BYTE, pool, call);
    return 0;
}
