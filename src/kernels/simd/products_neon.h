/* The operations of products.h on AArch64. A tile of 6 rows holds 24 registers of sums and 6 of
 * input, which leaves two for the weights. The multiplies are written in assembly, because given
 * intrinsics compilers copy the sums about until they spill. */
#ifndef TN_KERNELS_SIMD_PRODUCTS_NEON_H
#define TN_KERNELS_SIMD_PRODUCTS_NEON_H

#if defined(__ARM_FEATURE_MATMUL_INT8)
#define BYTE_FORM TN_EIGHT_BYTES
#elif defined(__ARM_FEATURE_DOTPROD)
#define BYTE_FORM TN_FOUR_BYTES
#else
#define BYTE_FORM TN_TWO_INT16
#endif
#define BYTE_TAP_FORM (BYTE_FORM == TN_TWO_INT16 ? TN_ONE_INT16 : TN_FOUR_BYTES)
#define WORD_TAP_FORM TN_ONE_INT16

enum {
    TILE_ROWS = 6,
    TILE_VECTORS = 4,
    ROW_STEP = 2,
    VECTOR_STEP = 2,
    TILE_PIXELS = 4,
    /* One instruction makes 4 multiply-adds of int16, 16 with sdot, and 32 with smmla. */
    BYTE_GAIN = BYTE_FORM == TN_EIGHT_BYTES ? 8 : BYTE_FORM == TN_FOUR_BYTES ? 4 : 1,
    BYTE_OFFSET = 0,
    PREFETCHES = false,
    PREPARED_BYTES = VECTOR_BYTES
};

#define ADD_TO(sum, text, a, b) __asm__(text : "+w"(sum) : "w"(a), "w"(b))

TEMPLATE void add_products(tn_step_form form, vector *sums, vector input, vector weights)
{
    if (form == TN_ONE_FLOAT) {
        ADD_TO(sums[0], "fmla %0.4s, %1.4s, %2.4s", input, weights);
#ifdef __ARM_FEATURE_DOTPROD
    } else if (form == TN_FOUR_BYTES) {
        ADD_TO(sums[0], "sdot %0.4s, %1.16b, %2.16b", input, weights);
#endif
#ifdef __ARM_FEATURE_MATMUL_INT8
    } else if (form == TN_EIGHT_BYTES) {
        ADD_TO(sums[0], "smmla %0.4s, %1.16b, %2.16b", input, weights);
#endif
    } else {
        ADD_TO(sums[0], "smlal %0.4s, %1.4h, %2.4h", input, weights);
        ADD_TO(sums[1], "smlal2 %0.4s, %1.8h, %2.8h", input, weights);
    }
}

/* Runs `statement(step)` with the step as a literal, which an instruction's lane must be. */
#define WITH_STEP(step, statement)                                                                 \
    switch (step) {                                                                                \
    case 0: statement(0); break;                                                                   \
    case 1: statement(1); break;                                                                   \
    case 2: statement(2); break;                                                                   \
    default: statement(3); break;                                                                  \
    }

/* Adds weights times lane `step` of the input. */
TEMPLATE void add_lane_products(tn_step_form form, int step, vector *sum, vector input, vector w)
{
#define FLOATS(lane) ADD_TO(*sum, "fmla %0.4s, %1.4s, %2.s[" #lane "]", w, input)
#define BYTES(lane) ADD_TO(*sum, "sdot %0.4s, %1.16b, %2.4b[" #lane "]", w, input)
    if (form == TN_ONE_FLOAT) {
        WITH_STEP(step, FLOATS)
#ifdef __ARM_FEATURE_DOTPROD
    } else {
        WITH_STEP(step, BYTES)
#endif
    }
#undef FLOATS
#undef BYTES
}

/* Adds 8 channels' weights times one element of the input's pair number `step`. */
TEMPLATE void add_int16(int step, bool second, vector *sums, vector input, int16x8_t w)
{
#define ADD(lane)                                                                                  \
    __asm__("smlal %0.4s, %1.4h, %2.h[%3]" : "+w"(sums[0]) : "w"(w), "x"(input), "i"(lane));       \
    __asm__("smlal2 %0.4s, %1.8h, %2.h[%3]" : "+w"(sums[1]) : "w"(w), "x"(input), "i"(lane))
#define FIRST(pair) ADD(2 * (pair))
#define SECOND(pair) ADD(2 * (pair) + 1)
    if (second) {
        WITH_STEP(step, SECOND)
    } else {
        WITH_STEP(step, FIRST)
    }
#undef ADD
#undef FIRST
#undef SECOND
}

/* smmla's registers each hold 8 bytes of two rows. Doing this twice undoes it. */
TEMPLATE void interleave(vector *upper, vector *lower)
{
    const vector a = *upper, b = *lower;
    *upper = zip(8, 0, a, b);
    *lower = zip(8, 1, a, b);
}

TEMPLATE void reorder_tile(tn_step_form form, int rows, int vectors, vector (*tile)[TILE_VECTORS])
{
    UNROLLED (pair, rows / 2)
        UNROLLED (v, vectors)
            if (form == TN_EIGHT_BYTES)
                interleave(&tile[2 * pair][v], &tile[2 * pair + 1][v]);
}

/* With smmla, 16 bytes of weights serve two channels, and `inputs[2 * pair + step]` has 8 bytes of
 * two rows. Of those rows, the first holds the sums for the first two channels of each vector. */
TEMPLATE void multiply_step(tn_step_form form, int rows, int vectors, int step,
                            vector (*tile)[TILE_VECTORS], const vector *inputs, const char *weights)
{
    const int pairs_of_vectors = form == TN_EIGHT_BYTES ? vectors : vectors / 2;
    UNROLLED (v, pairs_of_vectors) {
        const char *at = weights + 32 * v;
        if (form == TN_TWO_INT16) {
            int16x8x2_t w = vld2q_s16((const int16_t *)at); /* parts each channel's pair */
            UNROLLED (i, 2)
                UNROLLED (row, rows)
                    add_int16(step, i, &tile[row][2 * v], inputs[row], w.val[i]);
            continue;
        }
        const vector w[] = {load(at), load(at + 16)};
        UNROLLED (i, 2) {
            UNROLLED (row, rows) {
                if (form != TN_EIGHT_BYTES)
                    add_lane_products(form, step, &tile[row][2 * v + i], inputs[row], w[i]);
                else if (row % 2 == 0)
                    add_products(form, &tile[row + i][v], inputs[row + step], w[i]);
            }
        }
    }
}

TEMPLATE vector load_first(int bytes, const char *at)
{
    vector value;
    if (bytes == 4)
        __asm__("ldr %s0, %1" : "=w"(value) : "m"(*(const char(*)[4])at));
    else if (bytes == 8)
        __asm__("ldr %d0, %1" : "=w"(value) : "m"(*(const char(*)[8])at));
    else
        value = load(at);
    return value;
}

TEMPLATE void multiply_tile_by(tn_step_form form, int rows, int vectors, int bytes,
                               vector (*tile)[TILE_VECTORS], const char *const *a, ptrdiff_t at,
                               const char *weights, ptrdiff_t panel_bytes)
{
    (void)panel_bytes; /* a strip is one panel */
    vector inputs[TILE_ROWS];
    UNROLLED (row, rows) {
        inputs[row] = load_first(bytes, a[row] + at);
        if (form == TN_TWO_INT16) /* its lanes can only be taken from the first 16 registers */
            __asm__("" : "+x"(inputs[row]));
    }
    UNROLLED (pair, rows / 2)
        if (form == TN_EIGHT_BYTES)
            interleave(&inputs[2 * pair], &inputs[2 * pair + 1]);
    const int steps = bytes / tn_step_bytes(form);
    UNROLLED (step, steps)
        multiply_step(form, rows, vectors, step, tile, inputs,
                      weights + step * tn_step_bytes(form) * TN_PANEL);
}

TEMPLATE void prepare_quads(char *to, vector input)
{
    store(to, input);
}

#ifdef __ARM_FEATURE_DOTPROD
TEMPLATE void add_quads(int steps, vector *sums, const char *input, const char *weights)
{
    multiply_tile_by(TN_FOUR_BYTES, 1, PANEL_VECTORS, 4 * steps, (vector(*)[TILE_VECTORS])sums,
                     &input, 0, weights, 0);
}
#else
/* Each lane of `pairs` sums two of a channel's four products. Both may be 128 * 128, so they are
 * added only as they are widened. */
TEMPLATE void add_quads(int steps, vector *sums, const char *input, const char *weights)
{
    int32x4_t pairs[PANEL_VECTORS][2];
    UNROLLED (step, steps) {
        const int8x16_t quad = (int8x16_t)broadcast_4(input + 4 * step);
        const int8x16x4_t all = vld1q_s8_x4((const int8_t *)weights + step * TN_STEP_WEIGHTS);
        int16x8_t products[PANEL_VECTORS][2];
        UNROLLED (v, PANEL_VECTORS) {
            const int8x16_t w = all.val[v];
            products[v][0] = vmull_s8(vget_low_s8(w), vget_low_s8(quad));
            products[v][1] = vmull_high_s8(w, quad);
        }
        UNROLLED (v, PANEL_VECTORS)
            UNROLLED (i, 2)
                pairs[v][i] =
                    step ? vpadalq_s16(pairs[v][i], products[v][i]) : vpaddlq_s16(products[v][i]);
    }
    UNROLLED (v, PANEL_VECTORS)
        sums[v] += (vector)vpaddq_s32(pairs[v][0], pairs[v][1]);
}
#endif

#undef ADD_TO
#undef WITH_STEP

#endif
