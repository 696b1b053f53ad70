/* The operations of products.h with AVX2, AVX-VNNI and AVX-512. */
#ifndef TN_KERNELS_SIMD_PRODUCTS_X86_H
#define TN_KERNELS_SIMD_PRODUCTS_X86_H

#if VECTOR_BYTES == 64
enum {
    TILE_ROWS = 8,
    TILE_VECTORS = 3,
    ROW_STEP = 4,
    TILE_PIXELS = 8
};
#define DOT_PRODUCT(name) #name
#else
enum {
    TILE_ROWS = 6,
    TILE_VECTORS = 2,
    ROW_STEP = 1,
    TILE_PIXELS = 4
};
#ifdef __AVXVNNI__
#define DOT_PRODUCT(name) "%{vex%} " #name
#endif
#endif

#ifdef DOT_PRODUCT
#define BYTE_FORM TN_FOUR_BYTES
#else
#define BYTE_FORM TN_TWO_INT16
#endif
#define BYTE_TAP_FORM BYTE_FORM
#define WORD_TAP_FORM TN_TWO_INT16

enum {
    VECTOR_STEP = 1,
    BYTE_GAIN = BYTE_FORM == TN_FOUR_BYTES ? 2 : 1,
    BYTE_OFFSET = 128,
    PREFETCHES = true
};

/* A tile fills the registers, and given intrinsics compilers copy its sums about until they spill.
 */
#ifndef ADD_BY
#define ADD_BY(name, text, sum, a, b)                                                              \
    __asm__ volatile(text " %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b))
#endif

TEMPLATE void add_products(tn_step_form form, vector *sums, vector input, vector weights)
{
    vector sum = *sums;
    if (form == TN_ONE_FLOAT)
        ADD_BY(fmadd, "vfmadd231ps", sum, input, weights);
#if VECTOR_BYTES == 64
    else if (form == TN_TWO_BF16)
        ADD_BY(dpbf16, "vdpbf16ps", sum, input, weights);
#endif
#ifdef DOT_PRODUCT
    else if (form == TN_FOUR_BYTES)
        ADD_BY(dpbusd, DOT_PRODUCT(vpdpbusd), sum, input, weights);
    else
        ADD_BY(dpwssd, DOT_PRODUCT(vpdpwssd), sum, input, weights);
#else
    else {
        vector product;
        __asm__ volatile("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
                         : "+x"(sum), "=&x"(product)
                         : "x"(input), "x"(weights));
    }
#endif
    *sums = sum;
}

TEMPLATE void multiply_tile_by(tn_step_form form, int rows, int vectors, int bytes,
                               vector (*tile)[TILE_VECTORS], const char *const *a, ptrdiff_t at,
                               const char *weights, ptrdiff_t panel_bytes)
{
    UNROLLED (step, bytes / 4) {
        vector w[TILE_VECTORS];
        UNROLLED (v, vectors)
            w[v] = load(weights + place_in_strip(v, panel_bytes) + step * TN_STEP_WEIGHTS);
        UNROLLED (row, rows) {
            vector input = broadcast_4(a[row] + at + 4 * step);
            UNROLLED (v, vectors)
                add_products(form, &tile[row][v], input, w[v]);
        }
    }
}

TEMPLATE void reorder_tile(tn_step_form form, int rows, int vectors, vector (*tile)[TILE_VECTORS])
{
    (void)form, (void)rows, (void)vectors, (void)tile;
}

#ifdef DOT_PRODUCT
enum {
    PREPARED_BYTES = VECTOR_BYTES
};

TEMPLATE void prepare_quads(char *to, vector input)
{
    store(to, input ^ 0x80808080U);
}

/* A dot product takes up to 5 cycles, so the steps go to several sums in turn. */
TEMPLATE void add_quads(int steps, vector *sums, const char *input, const char *weights)
{
    const int ways = steps > 1 ? 4 / PANEL_VECTORS : 1;
    UNROLLED (v, PANEL_VECTORS) {
        vector parts[4] = {0};
        UNROLLED (step, steps)
            add_products(TN_FOUR_BYTES, &parts[step % ways], broadcast_4(input + 4 * step),
                         load(weights + step * TN_STEP_WEIGHTS + v * VECTOR_BYTES));
        sums[v] += (parts[0] + parts[1]) + (parts[2] + parts[3]);
    }
}
#else
/* vpmaddubsw takes 32 int8 weights at once but saturates at 16 bits. With the input split into
 * nibbles, a vector's 8 steps (each at most 2 * 15 * 128) still fit. */
enum {
    PREPARED_BYTES = 2 * VECTOR_BYTES
};

TEMPLATE void prepare_quads(char *to, vector input)
{
    input ^= 0x80808080U;
    store(to, input & 0x0f0f0f0f);
    store(to + VECTOR_BYTES, input >> 4 & 0x0f0f0f0f);
}

TEMPLATE void add_quads(int steps, vector *sums, const char *input, const char *weights)
{
    vs16 parts[PANEL_VECTORS][2] = {0};
    UNROLLED (step, steps) {
        const vector nibbles[2] = {broadcast_4(input + 4 * step),
                                   broadcast_4(input + 4 * step + VECTOR_BYTES)};
        UNROLLED (v, PANEL_VECTORS) {
            vector w = load(weights + step * TN_STEP_WEIGHTS + v * VECTOR_BYTES);
            PIN(w); /* one load for both products */
            UNROLLED (n, 2) {
                parts[v][n] += (vs16)_mm256_maddubs_epi16((native)nibbles[n], (native)w);
                PIN(parts[v][n]);
            }
        }
    }
    UNROLLED (v, PANEL_VECTORS)
        UNROLLED (n, 2)
            add_products(TN_TWO_INT16, &sums[v], (vector)parts[v][n],
                         (vector)broadcast_s16(n ? 16 : 1));
}
#endif

#undef DOT_PRODUCT

#endif
