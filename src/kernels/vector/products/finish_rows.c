/* Finishes biased sums that wait in memory, `width` vectors for each pixel. */
#include "kernels/vector/ending.h"

TEMPLATE vector next_bytes(tn_finish_kind kind, int width, const byte_finisher *f, const char *from)
{
    vector sums[4];
    UNROLLED (i, 4)
        sums[i] = load(from + i * VECTOR_BYTES);
    return bytes_of_sums(kind, width, f, sums);
}

TEMPLATE void finish_bytes(tn_finish_kind kind, int width, const tn_finish *finish,
                           const char *from, int32_t count, char *out, ptrdiff_t stride)
{
    const byte_finisher f = finisher_of(finish);
    const int size = width * LANES, pixels = 4 / width;
    const char *end = from + (ptrdiff_t)(count / pixels) * 4 * VECTOR_BYTES;
    if (f.channels == size) {
        if (pixels > 1 && stride == size)
            for (; from != end; from += 4 * VECTOR_BYTES, out += VECTOR_BYTES)
                store(out, next_bytes(kind, width, &f, from));
        for (; from != end; from += 4 * VECTOR_BYTES, out += pixels * stride) {
            const vector bytes = next_bytes(kind, width, &f, from);
            UNROLLED (i, pixels)
                store_part(size, i, out + i * stride, bytes, size);
        }
        count %= pixels;
    }
    for (; count > 0; count -= pixels, from += 4 * VECTOR_BYTES, out += pixels * stride) {
        const vector bytes = next_bytes(kind, width, &f, from);
        UNROLLED (i, pixels)
            if (i < count)
                store_part(size, i, out + i * stride, bytes, f.channels);
    }
}

TEMPLATE void finish_any_bytes(tn_finish_kind kind, int32_t width, const tn_finish *finish,
                               const char *from, int32_t count, const tn_outputs *out)
{
    if (PANEL_VECTORS > 1 && width < PANEL_VECTORS)
        finish_bytes(kind, (PANEL_VECTORS + 1) / 2, finish, from, count, out->at, out->stride);
    else
        finish_bytes(kind, PANEL_VECTORS, finish, from, count, out->at, out->stride);
}

/* The zero point of int16 is 0. */
TEMPLATE void finish_words(tn_finish_kind kind, int32_t width, const tn_finish *finish,
                           const char *from, int32_t count, tn_outputs out)
{
    const vs16 min = broadcast_s16(finish->min), max = broadcast_s16(finish->max);
    const int second = PANEL_VECTORS > 1;
    for (int32_t lane = 0; lane < finish->channels; lane += 2 * LANES) {
        const rescaler r[] = {rescaler_of(finish, lane),
                              rescaler_of(finish, lane + second * LANES)};
        const ptrdiff_t bytes = 2 * (ptrdiff_t)tn_least(finish->channels - lane, 2 * LANES);
        for (ptrdiff_t i = 0; i < count; i++) {
            const char *sums = from + i * width * VECTOR_BYTES + 4 * lane;
            vs16 words = narrow_to_s16(rescale(kind, &r[0], load(sums)),
                                       rescale(kind, &r[1], load(sums + second * VECTOR_BYTES)));
            words = words_in_order(clamp_s16(words, min, max));
            store_up_to(out.at + i * out.stride + 2 * lane, unswapped(kind, 2, (vector)words),
                        bytes);
        }
    }
}

TEMPLATE void finish_vectors(int vectors, bool masked, int32_t lane, int32_t width,
                             const tn_finish *finish, const char *from, int32_t count,
                             tn_outputs out)
{
    const tn_float_ending ending = finish->ending;
    const int32_t lanes = finish->channels - lane;
    out.at += 4 * lane;
    for (ptrdiff_t i = 0; i < count; i++, out.at += out.stride) {
        vector sums[1][TILE_VECTORS];
        UNROLLED (v, vectors)
            sums[0][v] = load(from + (i * width + v) * VECTOR_BYTES + 4 * lane);
        const float_tile tile = {1, vectors, masked, 1, lanes, sums, out};
        end_floats(tile, &ending, finish->slopes + lane);
        store_tile(tile, 1);
    }
}

/* Floats, and int32 with its empty ending. */
static void finish_wide(int32_t width, const tn_finish *finish, const char *from, int32_t count,
                        const tn_outputs *out)
{
    if (finish->channels == TN_PANEL) {
        finish_vectors(PANEL_VECTORS, false, 0, PANEL_VECTORS, finish, from, count, *out);
        return;
    }
    int32_t lane = 0;
    for (; PANEL_VECTORS > 1 && lane + LANES <= finish->channels; lane += LANES)
        finish_vectors(1, false, lane, width, finish, from, count, *out);
    if (lane < finish->channels)
        finish_vectors(1, true, lane, width, finish, from, count, *out);
}

void LOOP(finish_rows)(const tn_finish *finish, const void *sums, int32_t channels, int32_t count,
                       const tn_outputs *out)
{
    const int32_t width = channels / LANES;
    const bool once = FORMULA == TN_DOUBLING && finish->kind == TN_FINISH_ONCE;
    if (finish->output_size == 4)
        finish_wide(width, finish, sums, count, out);
    else if (finish->output_size == 2 && once)
        finish_words(TN_FINISH_ONCE, width, finish, sums, count, *out);
    else if (finish->output_size == 2)
        finish_words(TN_FINISH_FULL, width, finish, sums, count, *out);
    else if (once)
        finish_any_bytes(TN_FINISH_ONCE, width, finish, sums, count, out);
    else if (FORMULA == TN_SPLIT && finish->kind == TN_FINISH_SPLIT)
        finish_any_bytes(TN_FINISH_SPLIT, width, finish, sums, count, out);
    else if (FORMULA == TN_SPLIT && finish->kind == TN_FINISH_SPLIT_BY_SIGN)
        finish_any_bytes(TN_FINISH_SPLIT_BY_SIGN, width, finish, sums, count, out);
    else if (finish->kind == TN_FINISH_SHORT)
        finish_any_bytes(TN_FINISH_SHORT, width, finish, sums, count, out);
    else
        finish_any_bytes(TN_FINISH_FULL, width, finish, sums, count, out);
}
