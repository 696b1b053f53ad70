/* Winograd's inner product, for CPUs that add floats on other pipes than they multiply on:
 *
 *     x0 * w0 + x1 * w1 = (x0 + w1) * (x1 + w0) - x0 * x1 - w0 * w1
 *
 * The last two terms are summed once for each row and for each channel, so two additions take the
 * place of a multiply. Of every four inputs the first two are paired so, which loads all pipes
 * alike. The sums would lose the smaller of x and w, so each row and each channel is first scaled
 * by a power of two to a mean square near 1. */
#ifndef TN_KERNELS_TUNED_INNER_PRODUCT_H
#define TN_KERNELS_TUNED_INNER_PRODUCT_H

#include "kernels/tuned/micro.h"

/* A tile's rows and panels. The depth is summed in blocks, whose weights stay in the first-level
 * cache. The loops need these as constants. */
#define TN_INNER_ROWS(vector_bytes) ((vector_bytes) == 64 ? 8 : 4)
#define TN_INNER_STRIP(vector_bytes) ((vector_bytes) == 64 ? 2 : 1)
#define TN_INNER_BLOCK(vector_bytes) (16 * 1024 / TN_STEP_WEIGHTS / TN_INNER_STRIP(vector_bytes))

/* Rows of `depth` floats, a multiple of 16, and what measuring finds. Arrays of rows have room for
 * whole tiles. */
struct tn_inner_rows {
    const float *input;
    int32_t count, depth;
    float *scales;      /* what a row's scaled floats must be multiplied by */
    float *terms;       /* [row][block]: minus the sum of x0 * x1, scaled */
    float *staged;      /* [block][tile][vector of the depth][row of the tile], scaled; or NULL */
    bool all_ordinary;  /* no row has a NaN, an infinity, or a size near the ends of the range */
    float largest_size; /* over rows: its scale times the size that its partial sums may reach */
};

typedef struct tn_inner_panel {
    float scales[TN_PANEL], terms[TN_PANEL];
} tn_inner_panel;

/* Writes biased sums as [panel][row][16]. */
struct tn_inner_product {
    const tn_inner_rows *rows;
    const char *weights; /* [panel][depth][16], scaled */
    int32_t panels;
    bool pairs; /* or else it sums one panel the plain way */
    const tn_inner_panel *constants;
    const tn_finish *finishes;
    float *sums;
    ptrdiff_t panel_stride;
    float largest[2]; /* it finds each panel's largest magnitude, before the bias */
};

#endif
