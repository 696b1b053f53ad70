#include "kernels/tuned/inner_product.h"

#include "base/memory.h"
#include "kernels/simd/products.h"
#include "kernels/vector/folds.h"

enum {
    ROWS = TN_INNER_ROWS(VECTOR_BYTES),
    STRIP = TN_INNER_STRIP(VECTOR_BYTES),
    BLOCK = TN_INNER_BLOCK(VECTOR_BYTES),
    RUN = 4, /* floats: a pair, and two more */
    RUN_WEIGHTS = RUN * TN_STEP_WEIGHTS
};

/* Finds a row's terms, and returns the sum of its squares. */
TEMPLATE float measure(const float *row, int32_t depth, float *terms)
{
    vf32 squares[2] = {0};
    for (int32_t first = 0; first < depth; first += BLOCK) {
        vf32 products[2] = {0};
        for (int32_t at = first, end = tn_least(first + BLOCK, depth); at < end; at += TN_PANEL) {
            UNROLLED (v, PANEL_VECTORS) {
                const vf32 x = load_floats(row + at + v * LANES);
                squares[v % 2] = multiply_add(x, x, squares[v % 2]);
                products[v % 2] = multiply_add(x, (vf32)((vu64)x >> 32), products[v % 2]);
            }
        }
        *terms++ = -fold_lanes(
            SUM, where(lane_numbers() % RUN == 0, products[0] + products[1], (vf32){0}))[0];
    }
    return fold_lanes(SUM, squares[0] + squares[1])[0];
}

/* The power of two whose square is nearest, for a mean square well within the range. */
TEMPLATE float scale_for(float mean_square)
{
    uint32_t bits;
    memcpy(&bits, &mean_square, sizeof bits);
    bits = ((bits >> 23) + 128) / 2 << 23;
    memcpy(&mean_square, &bits, sizeof bits);
    return mean_square;
}

TEMPLATE void stage_row(const tn_inner_rows *r, int32_t row, int32_t room, const float *from,
                        float factor)
{
    for (int32_t first = 0; first < r->depth; first += BLOCK) {
        const ptrdiff_t length = tn_least(BLOCK, r->depth - first);
        float *to =
            r->staged + (ptrdiff_t)first * room + row / ROWS * ROWS * length + row % ROWS * LANES;
#pragma GCC unroll 2
        for (ptrdiff_t at = 0; at < length; at += LANES)
            store_floats(to + at * ROWS, load_floats(from + first + at) * factor);
    }
}

void LOOP(measure_rows)(tn_inner_rows *rows)
{
    tn_inner_rows r = *rows;
    const int32_t blocks = (r.depth + BLOCK - 1) / BLOCK;
    const int32_t room = r.staged ? (r.count + ROWS - 1) / ROWS * ROWS : r.count;
    /* Apart from the terms, partial sums wander as far as the root of their length. */
    const float wandering = 2 * sqrtf(BLOCK);
    r.all_ordinary = true;
    r.largest_size = 0;
    for (int32_t row = 0; row < room; row++) {
        const float *from = r.input + (ptrdiff_t)tn_least(row, r.count - 1) * r.depth;
        float *terms = r.terms + row * blocks, largest = 0;
        const float mean_square = measure(from, r.depth, terms) / (float)r.depth;
        const bool ordinary = mean_square > 0x1p-80F && mean_square < 0x1p80F;
        /* A huge row is scaled down too, or the scaled weights could make it overflow. */
        const float scale = ordinary ? scale_for(mean_square) : mean_square > 1 ? 0x1p64F : 1;
        const float factor = 1 / scale;
        for (int32_t block = 0; block < blocks; block++) {
            terms[block] *= factor * factor;
            largest = fabsf(terms[block]) > largest ? fabsf(terms[block]) : largest;
        }
        largest = scale * (largest + wandering);
        r.scales[row] = scale;
        r.all_ordinary &= ordinary;
        r.largest_size = largest > r.largest_size ? largest : r.largest_size;
        if (r.staged)
            stage_row(&r, row, room, from, factor);
    }
    *rows = r;
}

TEMPLATE void add_pair(int vectors, vector (*tile)[TILE_VECTORS], const float *x,
                       const char *weights, ptrdiff_t panel_bytes)
{
    vf32 w[2][TILE_VECTORS];
    UNROLLED (i, 2)
        UNROLLED (v, vectors)
            w[i][v] = (vf32)load(weights + i * TN_STEP_WEIGHTS + place_in_strip(v, panel_bytes));
    UNROLLED (row, ROWS) {
        const vf32 x0 = (vf32)broadcast_4(x + row * LANES),
                   x1 = (vf32)broadcast_4(x + row * LANES + 1);
        UNROLLED (v, vectors)
            add_products(TN_ONE_FLOAT, &tile[row][v], (vector)(x0 + w[1][v]),
                         (vector)(x1 + w[0][v]));
    }
}

TEMPLATE void add_run(bool pairs, int vectors, vector (*tile)[TILE_VECTORS], const float *x,
                      const char *weights, ptrdiff_t panel_bytes)
{
    const char *rows[ROWS];
    UNROLLED (row, ROWS)
        rows[row] = (const char *)(x + row * LANES);
    if (pairs)
        add_pair(vectors, tile, x, weights, panel_bytes);
    UNROLLED (step, RUN)
        if (!pairs || step >= 2)
            multiply_tile_by(TN_ONE_FLOAT, ROWS, vectors, 4, tile, rows, 4 * step,
                             weights + step * TN_STEP_WEIGHTS, panel_bytes);
}

/* Adds one block of the depth to the sums of all rows. */
TEMPLATE void add_block(bool pairs, int vectors, const tn_inner_product *product, int32_t block)
{
    const tn_inner_rows r = *product->rows;
    const ptrdiff_t first = (ptrdiff_t)block * BLOCK, blocks = (r.depth + BLOCK - 1) / BLOCK;
    const ptrdiff_t room = (r.count + ROWS - 1) / ROWS * ROWS,
                    sums_stride = 4 * product->panel_stride;
    const ptrdiff_t panel_bytes = (ptrdiff_t)r.depth * TN_STEP_WEIGHTS;
    const char *start = product->weights + first * TN_STEP_WEIGHTS;
    const char *end = start + tn_least(BLOCK, r.depth - (int32_t)first) * TN_STEP_WEIGHTS;
    /* The first tiles each prefetch a share of the weights that come next, and the rest what they
     * have. */
    const ptrdiff_t to_next = end - start + (block == blocks - 1 ? (STRIP - 1) * panel_bytes : 0);
    const float *x = r.staged + first * room;
    char *sums = (char *)product->sums;
    for (ptrdiff_t turn = 0; turn < room / ROWS; turn++, sums += ROWS * TN_STEP_WEIGHTS) {
        const ptrdiff_t ahead =
            turn < RUN * STRIP ? to_next + turn % RUN * TN_CACHE_LINE + turn / RUN * panel_bytes
                               : 0;
        vector tile[ROWS][TILE_VECTORS];
        UNROLLED (row, ROWS)
            UNROLLED (v, vectors)
                tile[row][v] = pairs ? broadcast_4(r.terms + (turn * ROWS + row) * blocks + block)
                                     : (vector){0};
        for (const char *weights = start; weights != end; x += (ROWS - 1) * LANES) {
            for (int run = 0; run < LANES / RUN; run++, x += RUN, weights += RUN_WEIGHTS) {
                add_run(pairs, vectors, tile, x, weights, panel_bytes);
                __builtin_prefetch((const void *)((uintptr_t)weights + (uintptr_t)ahead), 0, 2);
            }
        }
        UNROLLED (row, ROWS) {
            UNROLLED (v, vectors) {
                char *at = sums + row * TN_STEP_WEIGHTS + place_in_strip(v, sums_stride);
                store(at, block ? (vector)((vf32)load(at) + (vf32)tile[row][v]) : tile[row][v]);
            }
        }
    }
}

/* Undoes the scaling and adds the bias. Returns the largest magnitude before that. */
static float unscale(const tn_inner_product *product, int32_t panel)
{
    const tn_inner_panel *constants = &product->constants[panel];
    const float *row_scales = product->rows->scales;
    float *sums = product->sums + panel * product->panel_stride;
    vf32 terms[PANEL_VECTORS], scales[PANEL_VECTORS], bias[PANEL_VECTORS], largest = {0};
    UNROLLED (v, PANEL_VECTORS) {
        terms[v] = product->pairs ? load_floats(constants->terms + v * LANES) : (vf32){0};
        scales[v] = load_floats(constants->scales + v * LANES);
        bias[v] = load_floats(product->finishes[panel].float_bias + v * LANES);
    }
    for (int32_t row = 0, count = product->rows->count; row < count; row++, sums += TN_PANEL) {
        const vf32 row_scale = broadcast_float(row_scales[row]);
        UNROLLED (v, PANEL_VECTORS) {
            const vf32 sum = (load_floats(sums + v * LANES) + terms[v]) * scales[v] * row_scale;
            largest = larger(largest, magnitude_of(sum));
            store_floats(sums + v * LANES, sum + bias[v]);
        }
    }
    return fold_lanes(LARGEST, largest)[0];
}

void LOOP(inner_product)(tn_inner_product *product)
{
    for (int32_t block = 0; block * BLOCK < product->rows->depth; block++) {
        if (!product->pairs)
            add_block(false, PANEL_VECTORS, product, block);
        else if (STRIP > 1 && product->panels > 1)
            add_block(true, STRIP * PANEL_VECTORS, product, block);
        else
            add_block(true, PANEL_VECTORS, product, block);
    }
    for (int32_t panel = 0; panel < product->panels; panel++)
        product->largest[panel] = unscale(product, panel);
}
