/* A product with so few channels that they would leave most lanes idle. The depth goes in the lanes
 * instead, and each result is their sum. */
#include "kernels/vector/ending.h"

enum {
    PIXELS = 4,
    MOST_CHANNELS = VECTOR_BYTES == 32 ? 3 : 4, /* of a tile */
    BUFFER_PIXELS = 48
};

TEMPLATE vector plus(bool floats, vector a, vector b)
{
    return floats ? (vector)((vf32)a + (vf32)b) : a + b;
}

/* The sums of four vectors, in the first four lanes. */
TEMPLATE vector fold_four(bool floats, vector a, vector b, vector c, vector d)
{
    const vector ab = plus(floats, zip(4, 0, a, b), zip(4, 1, a, b));
    const vector cd = plus(floats, zip(4, 0, c, d), zip(4, 1, c, d));
    vector sums = plus(floats, zip(8, 0, ab, cd), zip(8, 1, ab, cd));
    UNROLLED (level, SEGMENTS / 2)
        sums = plus(floats, sums, (vector)pick_floats((vf32)sums, lane_numbers() ^ 4 << level));
    return sums;
}

TEMPLATE void add_piece(tn_step_form form, int channels, bool whole, vector (*tile)[MOST_CHANNELS],
                        const char *const *a, ptrdiff_t at, lane_mask mask, const char *weights)
{
    vector w[MOST_CHANNELS];
    UNROLLED (c, channels)
        w[c] = load(weights + c * VECTOR_BYTES);
    UNROLLED (i, PIXELS) {
        const vector input = whole ? load(a[i] + at) : load_lanes(a[i] + at, mask);
        UNROLLED (c, channels)
            add_products(form, &tile[i][c], input, w[c]);
    }
}

/* Channels from `first` of `count` pixels from `row`. */
TEMPLATE void sum_channels(tn_step_form form, int channels, const tn_gemm *g, int32_t first,
                           int32_t row, int32_t count, uint32_t (*sums)[TN_PANEL])
{
    const ptrdiff_t piece_bytes = (ptrdiff_t)g->finishes->channels * VECTOR_BYTES;
    const int32_t *tails = g->depth.offsets + g->depth.runs, *end = tails + g->depth.steps;
    const lane_mask mask = first_lanes(g->tail_steps);
    for (int32_t done = 0; done < count; done += PIXELS) {
        const char *a[PIXELS], *weights = g->weights + first * VECTOR_BYTES;
        vector tile[PIXELS][MOST_CHANNELS] = {0};
        UNROLLED (i, PIXELS) {
            a[i] = g->a + g->row_offsets[row + tn_least(done + i, count - 1)];
            OPAQUE(a[i]);
        }
        const int32_t *offset = g->depth.offsets;
        for (; offset != tails; offset++, weights += piece_bytes)
            add_piece(form, channels, true, tile, a, *offset, mask, weights);
        for (; offset != end; offset++, weights += piece_bytes)
            add_piece(form, channels, false, tile, a, *offset, mask, weights);
        UNROLLED (c, channels) {
            const bool floats = form == TN_ONE_FLOAT;
            const vector four =
                plus(floats, fold_four(floats, tile[0][c], tile[1][c], tile[2][c], tile[3][c]),
                     broadcast(g->finishes->bias[first + c]));
            UNROLLED (i, PIXELS)
                sums[done + i][first + c] = four[i];
        }
    }
}

TEMPLATE void multiply(tn_step_form form, const tn_gemm *gemm)
{
    const tn_gemm g = *gemm;
    uint32_t sums[BUFFER_PIXELS + SPARE_ROWS][TN_PANEL] = {0};
    for (int32_t row = 0; row < g.rows; row += BUFFER_PIXELS) {
        const int32_t count = tn_least(BUFFER_PIXELS, g.rows - row);
        for (int32_t first = 0, some; first < g.finishes->channels; first += some) {
            const int32_t left = g.finishes->channels - first;
            some = left == MOST_CHANNELS + 1 ? MOST_CHANNELS - 1 : tn_least(left, MOST_CHANNELS);
#define CHANNELS(channels) sum_channels(form, channels, &g, first, row, count, sums)
            WITH_SIZE(some, 1, MOST_CHANNELS, CHANNELS);
#undef CHANNELS
        }
        tn_outputs out = g.out;
        out.at += row * out.stride;
        LOOP(finish_rows)(g.finishes, sums, TN_PANEL, count, &out);
    }
}

void LOOP(dot_products)(const tn_gemm *gemm)
{
    if (gemm->form == TN_ONE_FLOAT)
        multiply(TN_ONE_FLOAT, gemm);
    else if (BYTE_TAP_FORM != TN_ONE_INT16)
        multiply(BYTE_TAP_FORM, gemm);
}
