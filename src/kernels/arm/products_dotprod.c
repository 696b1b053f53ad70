#include "kernels/arm/gemm.h"

TEMPLATE void add_quads(vector *sum, vector w, vector input, int step){
#define ADD(lane) __asm__("sdot %0.4s, %1.16b, %2.4b[" #lane "]" : "+w"(*sum) : "w"(w), "w"(input))
    WITH_STEP(step, ADD)
#undef ADD
}

TEMPLATE void multiply_step(step_form form, int rows, int quarters, sums *tile,
                            const vector *inputs, int step, const char *weights)
{
    (void)form;
    UNROLLED (half, quarters / 2) {
        vector w[] = {load(weights + 32 * half), load(weights + 32 * half + 16)};
        UNROLLED (i, 2)
            UNROLLED (row, rows)
                add_quads(&tile[row].quarter[2 * half + i], w[i], inputs[row], step);
    }
}

void tn_gemm_s8_6x16c4_dotprod(const tn_gemm *g)
{
    gemm(FOUR_BYTES, g);
}

void tn_gemv_s8_dotprod(const tn_gemv *g)
{
    /* The last step may read past the input, where the weights are zeros. */
    const char *input = g->depth % 4 ? memcpy(g->scratch, g->input, (size_t)g->depth) : g->input;
    const char *weights = g->weights;
    char *out = g->out;
    for (const tn_finish *finish = g->finishes; finish < g->finishes + g->panels; finish++) {
        sums total = load_sums(finish->bias);
        weights =
            multiply_segment(FOUR_BYTES, 1, 4, &total, &input, 0, (g->depth + 3) & ~3, weights);
        sums corrected;
        UNROLLED (q, 4)
            corrected.quarter[q] = total.quarter[q] + (uint32_t)g->correction;
        tn_finish_rows_neon(finish, &corrected, 1, out, 0);
        out += finish->output_size * TN_PANEL;
    }
}

int64_t tn_peak_integers_dotprod(int32_t repeats)
{
    return repeat_step(FOUR_BYTES, repeats);
}
