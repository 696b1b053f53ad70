#include "kernels/x86/finish_avx2.h"

/* vpmaddubsw takes 32 int8 weights at once but saturates at 16 bits. With the input split into
 * nibbles, this many of its results (each at most 2 * 15 * 128) still fit. */
enum {
    STEPS_IN_INT16 = 8
};

static void split_nibbles(const char *input, int32_t depth, char *low, char *high)
{
    __m256i nibble = _mm256_set1_epi8(15);
    for (int32_t at = 0; at < depth; at += 32) {
        char last[32] = {0};
        const char *from =
            depth - at < 32 ? memcpy(last, input + at, (size_t)(depth - at)) : input + at;
        __m256i values = _mm256_xor_si256(load(from), _mm256_set1_epi8(INT8_MIN));
        store(low + at, _mm256_and_si256(values, nibble));
        store(high + at, _mm256_and_si256(_mm256_srli_epi16(values, 4), nibble));
    }
}

TEMPLATE void add_steps(int steps, sums *total, const char *low, const char *high,
                        const char *weights)
{
    __m256i parts[2][2] = {0};
    UNROLLED (step, steps) {
        __m256i nibbles[2] = {broadcast_4(low + 4 * step), broadcast_4(high + 4 * step)};
        UNROLLED (h, 2) {
            __m256i w = load(weights + step * TN_STEP_WEIGHTS + 32 * h);
            __asm__("" : "+x"(w)); /* one load for both products */
            UNROLLED (n, 2) {
                parts[h][n] = _mm256_add_epi16(parts[h][n], _mm256_maddubs_epi16(nibbles[n], w));
                __asm__("" : "+x"(parts[h][n]));
            }
        }
    }
    UNROLLED (h, 2) {
        total->half[h] = multiply_add(false, total->half[h], parts[h][0], _mm256_set1_epi16(1));
        total->half[h] = multiply_add(false, total->half[h], parts[h][1], _mm256_set1_epi16(16));
    }
}

void tn_gemv_s8_avx2(const tn_gemv *g)
{
    char *low = g->scratch, *high = low + g->depth + TN_SLACK, *out = g->out;
    const char *weights = g->weights;
    int32_t steps = (g->depth + 3) / 4;
    split_nibbles(g->input, g->depth, low, high);
    for (const tn_finish *finish = g->finishes; finish < g->finishes + g->panels; finish++) {
        sums total = bias_of(finish);
        int32_t step = 0;
        for (; step + STEPS_IN_INT16 <= steps; step += STEPS_IN_INT16)
            add_steps(STEPS_IN_INT16, &total, low + 4 * step, high + 4 * step,
                      weights + (ptrdiff_t)step * TN_STEP_WEIGHTS);
        for (; step < steps; step++)
            add_steps(1, &total, low + 4 * step, high + 4 * step,
                      weights + (ptrdiff_t)step * TN_STEP_WEIGHTS);
        for (int h = 0; h < 2; h++)
            total.half[h] = _mm256_add_epi32(total.half[h], _mm256_set1_epi32(g->correction));
        if (finish->kind == TN_FINISH_INT32 && finish->channels == TN_PANEL)
            store_tile(false, 1, 2, finish, &total, out, 0);
        else
            tn_finish_rows_avx2(finish, FROM_GEMM, (sums[]){total, total}, 1, out, 0);
        weights += (ptrdiff_t)steps * TN_STEP_WEIGHTS;
        out += finish->output_size * TN_PANEL;
    }
}

/* The inputs that matter, and where they lie. */
typedef struct terms {
    const float *input;
    const int32_t *indices;
    int32_t count;
} terms;

TEMPLATE void sum_strip(int panels, const terms *t, const char *weights, const tn_finish *finishes,
                        char *out)
{
    /* Eight chains of additions hide the latency, however narrow the strip. */
    enum {
        CHAINS = TN_STRIP / TN_PANEL
    };
    const int ways = CHAINS / panels;
    sums chains[CHAINS] = {0};
    int32_t i = 0;
    for (; i + ways <= t->count; i += ways) {
        UNROLLED (c, CHAINS) {
            ptrdiff_t k = t->indices[i + c / panels];
            multiply_step(true, 1, 2, &chains[c], &(const char *){(const char *)t->input}, 4 * k,
                          weights + (k * panels + c % panels) * TN_STEP_WEIGHTS);
        }
    }
    for (; ways > 1 && i < t->count; i++) {
        ptrdiff_t k = t->indices[i];
        multiply_step(true, 1, 2, chains, &(const char *){(const char *)t->input}, 4 * k,
                      weights + k * TN_STEP_WEIGHTS);
    }
    UNROLLED (panel, panels) {
        sums total = bias_of(&finishes[panel]);
        UNROLLED (way, ways)
            UNROLLED (h, 2)
                total.half[h] = (__m256i)_mm256_add_ps(
                    (__m256)total.half[h], (__m256)chains[way * panels + panel].half[h]);
        char *to = out + panel * TN_STEP_WEIGHTS;
        sums last;
        bool whole = finishes[panel].channels == TN_PANEL;
        store_tile(true, 1, 2, &finishes[panel], &total, whole ? to : (char *)&last, 0);
        if (!whole)
            tn_finish_rows_avx2(&finishes[panel], FROM_GEMM, &last, 1, to, 0);
    }
}

void tn_gemv_f32_avx2(const tn_gemv *g)
{
    const int32_t depth = g->depth;
    const terms t = {(const float *)g->input, (const int32_t *)g->scratch, list_terms(g)};
    for (int32_t panel = 0, width; panel < g->panels; panel += width) {
        const char *weights = g->weights + (ptrdiff_t)panel * depth * TN_STEP_WEIGHTS;
        char *out = g->out + panel * TN_STEP_WEIGHTS;
        width = g->panels - panel >= TN_STRIP / TN_PANEL ? TN_STRIP / TN_PANEL : 1;
        if (width == 1)
            sum_strip(1, &t, weights, g->finishes + panel, out);
        else
            sum_strip(TN_STRIP / TN_PANEL, &t, weights, g->finishes + panel, out);
    }
}
