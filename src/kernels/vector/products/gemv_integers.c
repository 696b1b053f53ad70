#include "kernels/vector/ending.h"

/* The last step may take bytes past the input, where the weights are zeros. */
void LOOP(gemv_integers)(const tn_gemv *gemv)
{
    const tn_gemv g = *gemv;
    const char *input = BYTE_OFFSET > 0 || g.depth % 4 ? g.scratch : g.input;
    char *prepared = g.scratch;
    for (ptrdiff_t at = 0; input != g.input && at < g.depth;
         at += VECTOR_BYTES, prepared += PREPARED_BYTES)
        prepare_quads(prepared, load_up_to(g.input + at, g.depth - at));
    const int32_t steps = (g.depth + 3) / 4;
    const char *weights = g.weights, *end = input + steps / LANES * PREPARED_BYTES;
    tn_outputs out = g.out;
    for (const tn_finish *finish = g.finishes; finish < g.finishes + g.panels; finish++) {
        vector sums[PANEL_VECTORS], row[PANEL_VECTORS + SPARE_ROWS];
        UNROLLED (v, PANEL_VECTORS)
            sums[v] = load(finish->bias + v * LANES) + (uint32_t)g.correction;
#if VECTOR_BYTES == 16 /* where a vector is few steps */
#pragma GCC unroll 2
#endif
        for (const char *at = input; at != end; at += PREPARED_BYTES) {
            add_quads(LANES, sums, at, weights);
            weights += LANES * TN_STEP_WEIGHTS;
        }
        for (int32_t step = 0; step < steps % LANES; step++, weights += TN_STEP_WEIGHTS)
            add_quads(1, sums, end + 4 * step, weights);
        const bool as_they_are = finish->kind == TN_FINISH_SUMS && finish->channels == TN_PANEL;
        UNROLLED (v, PANEL_VECTORS)
            store((as_they_are ? out.at : (char *)row) + v * VECTOR_BYTES, sums[v]);
        if (!as_they_are)
            LOOP(finish_rows)(finish, row, TN_PANEL, 1, &out);
        out.at += out.panel_stride;
    }
}
