#include "kernels/arm/finish.h"

/* Each lane of `pairs` sums two of a channel's four products. Both may be 128 * 128, so they are
 * added only as they are widened. */
void tn_gemv_s8_neon(const tn_gemv *g)
{
    /* The last step may read past the input, where the weights are zeros. */
    const char *input = g->depth % 4 ? memcpy(g->scratch, g->input, (size_t)g->depth) : g->input;
    const char *weights = g->weights, *end = input + g->depth;
    char *out = g->out;
    for (const tn_finish *finish = g->finishes; finish < g->finishes + g->panels; finish++) {
        int32x4_t pairs[4][2] = {0};
        for (const char *at = input; at < end; at += 4, weights += TN_STEP_WEIGHTS) {
            uint32_t bits;
            memcpy(&bits, at, sizeof bits);
            int8x16_t quad = (int8x16_t)vdupq_n_u32(bits);
            int16x8_t products[4][2];
            UNROLLED (q, 4) {
                int8x16_t w = (int8x16_t)load(weights + 16 * q);
                products[q][0] = vmull_s8(vget_low_s8(w), vget_low_s8(quad));
                products[q][1] = vmull_high_s8(w, quad);
            }
            UNROLLED (q, 4)
                UNROLLED (i, 2)
                    pairs[q][i] = vpadalq_s16(pairs[q][i], products[q][i]);
        }
        sums total = load_sums(finish->bias);
        UNROLLED (q, 4)
            total.quarter[q] +=
                vpaddq_u32((vector)pairs[q][0], (vector)pairs[q][1]) + (uint32_t)g->correction;
        tn_finish_rows_neon(finish, &total, 1, out, 0);
        out += finish->output_size * TN_PANEL;
    }
}

TEMPLATE void sum_strip(int panels, const tn_gemv *g, int32_t first, int32_t terms)
{
    const float *input = (const float *)g->input;
    const int32_t *indices = (const int32_t *)g->scratch;
    const char *weights = g->weights + (ptrdiff_t)first * g->depth * TN_STEP_WEIGHTS;
    const tn_finish *finishes = g->finishes + first;
    sums strip[TN_STRIP / TN_PANEL];
    UNROLLED (panel, panels)
        strip[panel] = load_sums(finishes[panel].bias);
    for (int32_t i = 0; i < terms; i++) {
        const char *row = weights + (ptrdiff_t)indices[i] * panels * TN_STEP_WEIGHTS;
        vector value = (vector)broadcast_float(input[indices[i]]);
        UNROLLED (panel, panels) {
            sums w = load_sums(row + panel * TN_STEP_WEIGHTS);
            UNROLLED (q, 4)
                add_float_product(&strip[panel].quarter[q], w.quarter[q], value);
        }
    }
    sums clamped[TN_STRIP / TN_PANEL];
    UNROLLED (panel, panels)
        store_sums(true, broadcast_float(finishes->float_min), broadcast_float(finishes->float_max),
                   strip[panel], (char *)&clamped[panel]);
    int32_t channels = (panels - 1) * TN_PANEL + finishes[panels - 1].channels;
    memcpy(g->out + first * TN_STEP_WEIGHTS, clamped, (size_t)channels * sizeof(float));
}

void tn_gemv_f32_neon(const tn_gemv *g)
{
    int32_t terms = list_terms(g);
    for (int32_t panel = 0, width; panel < g->panels; panel += width) {
        width = g->panels - panel >= TN_STRIP / TN_PANEL ? TN_STRIP / TN_PANEL : 1;
        if (width == 1)
            sum_strip(1, g, panel, terms);
        else
            sum_strip(TN_STRIP / TN_PANEL, g, panel, terms);
    }
}
