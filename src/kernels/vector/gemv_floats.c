#include "kernels/vector/ending.h"

enum {
    STRIP_PANELS = TN_GEMV_STRIP / TN_PANEL,
    LEAST_CHAINS = 8, /* of additions, to hide their latency however narrow the strip */
    MOST_CHAINS = 16
};

/* Lists in the scratch which inputs matter, and returns how many do. */
static int32_t list_terms(const tn_gemv *g)
{
    int32_t *indices = (int32_t *)g->scratch, count = 0;
    const char *input = g->input;
    bool keep_all = !g->skip_zeros;
    for (int32_t k = 0, depth = g->depth; k < depth; k++) {
        uint32_t bits;
        memcpy(&bits, input + (size_t)k * sizeof bits, sizeof bits);
        indices[count] = k;
        count += (bits << 1 | keep_all) != 0;
    }
    return count;
}

TEMPLATE void add_term(int vectors, vector *sums, const char *input, const char *weights,
                       ptrdiff_t k)
{
    const vector value = broadcast_4(input + 4 * k);
    UNROLLED (v, vectors)
        add_products(TN_ONE_FLOAT, &sums[v], value,
                     load(weights + (k * vectors + v) * VECTOR_BYTES));
}

TEMPLATE void sum_strip(int panels, const tn_gemv *g, int32_t first, int32_t terms)
{
    const int vectors = panels * PANEL_VECTORS;
    const int ways = vectors < LEAST_CHAINS ? LEAST_CHAINS / vectors : 1;
    const char *input = g->input;
    const char *weights = g->weights + (ptrdiff_t)first * g->depth * TN_STEP_WEIGHTS;
    const int32_t *indices = (const int32_t *)g->scratch;
    vector chains[MOST_CHAINS] = {0};
    int32_t i = 0;
    for (; i + ways <= terms; i += ways)
        UNROLLED (way, ways)
            add_term(vectors, chains + way * vectors, input, weights, indices[i + way]);
    for (; ways > 1 && i < terms; i++)
        add_term(vectors, chains, input, weights, indices[i]);

    const tn_finish *finishes = g->finishes + first;
    UNROLLED (panel, panels) {
        vector totals[1][TILE_VECTORS], row[PANEL_VECTORS];
        UNROLLED (v, PANEL_VECTORS) {
            vf32 total = (vf32)load(finishes[panel].bias + v * LANES);
            UNROLLED (way, ways)
                total += (vf32)chains[way * vectors + panel * PANEL_VECTORS + v];
            totals[0][v] = (vector)total;
        }
        float_tile tile = {1, PANEL_VECTORS, false, 1, LANES, totals, g->out};
        tile.out.at += (first + panel) * TN_STEP_WEIGHTS;
        if (panel < panels - 1 || finishes[panel].channels == TN_PANEL) {
            end_floats(tile, &finishes->ending, finishes[panel].slopes);
            store_tile(tile, 1);
            continue;
        }
        const tn_outputs out = tile.out;
        UNROLLED (v, PANEL_VECTORS)
            row[v] = totals[0][v];
        LOOP(finish_rows)(&finishes[panel], row, TN_PANEL, 1, &out);
    }
}

void LOOP(gemv_floats)(const tn_gemv *gemv)
{
    const int32_t terms = list_terms(gemv);
    int32_t panel = 0;
    for (; panel + STRIP_PANELS <= gemv->panels; panel += STRIP_PANELS)
        sum_strip(STRIP_PANELS, gemv, panel, terms);
    for (; panel < gemv->panels; panel++)
        sum_strip(1, gemv, panel, terms);
}
