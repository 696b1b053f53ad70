/* The microkernels that an instruction set supplies. Packing, blocking and the choice between
 * algorithms are the same for all sets, and live in this folder.
 *
 * Integer and float kernels share one geometry. A step of a sum takes 4 bytes of the input (two
 * int16, or one float) and 64 bytes of weights (those for each of a panel's 16 channels). So all
 * strides and offsets here count bytes. A set with 8-bit dot products also has a GEMM whose step
 * takes 4 or 8 bytes of input as they are, and as many int8 weights for each channel. */
#ifndef TN_KERNELS_TUNED_MICRO_H
#define TN_KERNELS_TUNED_MICRO_H

#include "base/cpu.h"
#include "kernels/peak.h"
#include "kernels/tuned/finish.h"

enum {
    TN_STEP_INPUT = 4,
    TN_STEP_WEIGHTS = 64,
    TN_TILE_ROWS = 6,
    TN_SLACK = 64 /* scratch may be touched this far past its contents */
};

/* Copies rows of `count` elements, with `before` and `after` bytes of zeros around each. Integers
 * become int16, less the zero point. Zeros may spill up to TN_SLACK bytes forward. */
typedef struct tn_staging {
    char *to;
    const char *from;
    ptrdiff_t to_stride, from_stride, count, before, after;
    int32_t rows, zero_point;
    int32_t size; /* of an integer that is read: 1 or 2 */
} tn_staging;

/* For the 8-bit GEMM, bytes stay bytes and the padding is the zero point. The second adds 128. */
void tn_stage_signed_bytes(const tn_staging *staging);
void tn_stage_unsigned_bytes(const tn_staging *staging);

/* One panel of a product. Row r reads `segment_bytes` at a + row_offsets[r] + each segment's
 * offset, and its results go to out + r * out_stride. */
typedef struct tn_gemm {
    const char *a;
    const int32_t *row_offsets, *segment_offsets;
    int32_t rows, segments, segment_bytes;
    const char *panel;
    const tn_finish *finish;
    char *out;
    ptrdiff_t out_stride;
} tn_gemm;

/* One row of input times whole panels. Integer weights are int8 in groups of 4 along the depth,
 * and the set's byte_offset is added to the input; float weights lie in strips of TN_STRIP
 * channels, then of 16. */
enum {
    TN_STRIP = 64
};
typedef struct tn_gemv {
    const char *input, *weights;
    const tn_finish *finishes;
    int32_t depth, panels;
    int32_t correction;  /* integers: added to every sum */
    bool skip_zeros;     /* floats */
    char *out, *scratch; /* scratch: 8 * depth + 4 * TN_SLACK bytes */
} tn_gemv;

/* Winograd's F(size x size, 3 x 3) on `tiles` tiles. With n = (size + 2)^2 positions, column
 * by column, `inputs` is [n][tiles][depth_bytes], `panel` is [n][steps][64], and `products` is
 * [tiles][n][64]. */
typedef struct tn_winograd {
    int32_t size, tiles, depth_bytes;
    int32_t first_tile, tiles_across; /* where they lie in the band */
    const char *band;                 /* the staged image */
    ptrdiff_t pitch;
    char *inputs, *products;
    const char *panel;
    const tn_finish *finish;
    char *out; /* of the band's first pixel */
    ptrdiff_t out_stride;
    int32_t out_rows, out_columns;
} tn_winograd;

/* Fills `products` by a set's own GEMM, to which it gives a finish of kind TN_FINISH_INT32. */
void tn_winograd_products(const tn_winograd *winograd, void (*gemm)(const tn_gemm *gemm));

/* Stages 16 channels of a padded image. A pixel is 16 floats, or 16 int16, or in a set that pairs
 * rows the int16 of two rows for each channel. Integer padding is the zero point. Lane i takes
 * channel sources[i]. */
typedef struct tn_plane {
    char *to;
    const char *from, *from_end; /* from: the first channel of the image's first pixel */
    ptrdiff_t pixel_stride;
    const tn_axis *y, *x;
    int32_t first_row, rows, columns; /* of the padded image */
    int32_t zero_point, size;
    const uint8_t *sources; /* NULL for 16 channels in order */
} tn_plane;

/* The rows of a plane that one output row reads, as offsets from its first, and their weights as
 * [row][kernel column][pixel]. With paired rows, an output that starts on an odd row has a list of
 * its own. */
typedef struct tn_tap_rows {
    const int32_t *offsets;
    int32_t count;
    const char *weights;
} tn_tap_rows;

typedef struct tn_depthwise {
    const char *plane;
    ptrdiff_t pitch;
    const tn_axis *y, *x;
    int32_t rows;
    tn_tap_rows taps[2];
    const tn_finish *finish;
    char *out;
    ptrdiff_t out_stride;
} tn_depthwise;

/* One output row of a float 3x3 depthwise layer of at least 8 channels, from dense input rows. The
 * middle column of every window lies inside them. */
typedef struct tn_depthwise_row {
    const float *rows[3], *weights, *bias;
    float *out;
    tn_axis x;
    int32_t channels;
    float min, max;
} tn_depthwise_row;

/* Pixels are taken in runs whose three input rows stay in the first-level cache while one group of
 * 8 channels after another passes over them. Returns the end of the run that starts at `first`. */
static inline int32_t tn_depthwise_run_end(const tn_depthwise_row *row, int32_t first)
{
    const int32_t run_bytes = 4096, shortest = 8;
    int32_t run = tn_most(run_bytes / (4 * row->channels * row->x.stride), shortest);
    return row->x.out - first < 2 * run ? row->x.out : first + run;
}

/* A tn_afterwards, in place, on at most a panel of channels. The residual lies as `out` does. */
typedef struct tn_activation {
    char *out;
    const char *residual;
    const float *slopes;
    ptrdiff_t stride;
    int32_t pixels, channels;
    float min, max;
} tn_activation;

typedef struct tn_typed_micro {
    void (*stage)(const tn_staging *staging);
    void (*gemm)(const tn_gemm *gemm);
    void (*gemv)(const tn_gemv *gemv);
    void (*winograd_inputs)(const tn_winograd *winograd);
    void (*winograd_panel)(const tn_winograd *winograd);
    void (*stage_plane)(const tn_plane *plane);
    void (*depthwise)(const tn_depthwise *depthwise);
    void (*activate)(const tn_activation *activation); /* floats only */
    struct {
        const char *gemm, *gemv, *winograd2, *winograd4, *depthwise;
    } names;
} tn_typed_micro;

typedef struct tn_micro {
    tn_typed_micro s8, f32;
    tn_typed_micro bytes; /* the 8-bit GEMM, if there is one: only `stage`, `gemm` and its name */
    int32_t byte_step;    /* 4 or 8 */
    int32_t byte_gain;    /* its multiply-adds in the time that the int16 GEMM takes for one */
    int32_t byte_offset;  /* 128 where 8-bit products need an unsigned input, or else 0 */
    bool pairs_rows;      /* in integer depthwise planes */
    tn_finish_maker *make_finish;
    tn_lanes gemm_lanes, depthwise_lanes;
    void (*depthwise_f32_row)(const tn_depthwise_row *row); /* may be NULL */
    const char *depthwise_f32_row_name;
    tn_peak_loop *peak_floats, *peak_integers;
} tn_micro;

/* For any set but the portable one. */
const tn_micro *tn_micro_for(tn_isa isa);

#endif
