/* What the loops of convolutions and matrix products take. Their bodies are in kernels/vector.
 *
 * Integer and float loops share one geometry. A step of a sum takes 4 bytes of the input (one
 * float, two int16 or four int8) and 64 bytes of weights (those for each of a panel's 16 channels),
 * or twice as many of both. So all strides and offsets here count bytes. */
#ifndef TN_KERNELS_TUNED_MICRO_H
#define TN_KERNELS_TUNED_MICRO_H

#include "kernels/tuned/finish.h"
#include "kernels/vector/loops.h"

enum {
    TN_STEP_WEIGHTS = 64,
    TN_RUN_BYTES = 16, /* of the input, in one turn of a GEMM's loop */
    TN_SLACK = 64      /* scratch may be touched this far past its contents */
};

/* What one step multiplies for each channel. */
typedef enum tn_step_form {
    TN_ONE_FLOAT,
    TN_TWO_BF16,
    TN_ONE_INT16,
    TN_TWO_INT16,
    TN_FOUR_BYTES,
    TN_EIGHT_BYTES
} tn_step_form;

static inline int32_t tn_element_bytes(tn_step_form form)
{
    return form == TN_ONE_FLOAT ? 4 : form >= TN_FOUR_BYTES ? 1 : 2;
}

static inline int32_t tn_step_bytes(tn_step_form form)
{
    return form == TN_EIGHT_BYTES ? 8 : form == TN_ONE_INT16 ? 2 : 4;
}

static inline int32_t tn_products_in_step(tn_step_form form)
{
    return tn_step_bytes(form) / tn_element_bytes(form);
}

/* What the tuners must know of an instruction set. */
struct tn_traits {
    int32_t tile_rows, strip_panels; /* the most that a GEMM keeps in registers */
    tn_step_form byte_form;          /* of its best GEMM of int8, which may be TN_TWO_INT16 */
    int32_t byte_gain;   /* that one's multiply-adds in the time of one of the int16 GEMM */
    int32_t byte_offset; /* 128 where 8-bit products need an unsigned input, or else 0 */
    tn_step_form byte_tap_form, word_tap_form; /* of depthwise layers: the best, and with int16 */
    tn_formula formula;
};

typedef enum tn_staging_conversion {
    TN_COPY,
    TN_FLIP_SIGNS, /* int8 to uint8, 128 higher */
    TN_WIDEN,      /* int8 to int16, less the zero point */
    TN_TO_BF16
} tn_staging_conversion;

/* Converts rows of `bytes` bytes, with `before` and `after` bytes of padding around each. It may
 * write up to TN_SLACK bytes more. */
struct tn_staging {
    tn_staging_conversion conversion;
    char *to;
    const char *from;
    ptrdiff_t to_stride, from_stride, bytes, before, after;
    int32_t rows, zero_point;
    int32_t padding; /* each byte of it */
};

/* Where results go. A float layer's residual lies as they do. */
typedef struct tn_outputs {
    char *at;
    ptrdiff_t stride, panel_stride; /* from pixel to pixel, and from panel to panel */
    uintptr_t to_residual;          /* what makes a result's address its residual's */
} tn_outputs;

/* The offsets in a row of the input of `runs` runs of TN_RUN_BYTES, and then of `steps` single
 * steps. A panel's weights lie in the same order. */
typedef struct tn_depth {
    const int32_t *offsets;
    int32_t runs, steps;
} tn_depth;

/* A strip of at most tn_traits.strip_panels panels, of which only the last may be partial. Row r of
 * the input starts at a + row_offsets[r]. Winograd asks for a batch of such products at once, all
 * of whole panels of sums. */
struct tn_gemm {
    tn_step_form form;
    const char *a;
    const int32_t *row_offsets;
    int32_t rows, panels;
    tn_depth depth;
    const char *weights;
    const char
        *upcoming; /* the next strip's, if they are likely to be far from the core, or NULL */
    ptrdiff_t panel_bytes;
    const tn_finish *finishes;
    tn_outputs out;
    /* For dot_products, a run is a vector and `steps` counts the vectors that have only this many
     * steps. The weights of the one panel are [run][channel][vector]. */
    int32_t tail_steps;
    int32_t more; /* products after the first, each of which moves on by these: */
    ptrdiff_t next_a, next_weights, next_out;
};

/* How many of `left` panels the next strip takes. Two of two beat one of three and one of one. */
static inline int32_t tn_strip_panels(const tn_traits *traits, int32_t left)
{
    int32_t most = traits->strip_panels;
    return most > 2 && left == most + 1 ? most - 1 : tn_least(left, most);
}

/* One row of input times whole panels. Integer weights are int8 in groups of 4 along the depth,
 * and the set's byte_offset is added to the input; float weights lie in strips of TN_GEMV_STRIP
 * channels, then of 16. */
enum {
    TN_GEMV_STRIP = 64
};
struct tn_gemv {
    const char *input, *weights;
    const tn_finish *finishes;
    int32_t depth, panels;
    int32_t correction; /* integers: added to every sum */
    bool skip_zeros;    /* floats */
    tn_outputs out;
    char *scratch; /* 4 * depth + 2 * TN_SLACK bytes */
};

/* Winograd's F(size x size, 3 x 3) on `tiles` tiles. With n = (size + 2)^2 positions, column by
 * column, `inputs` is [n][tiles][input_stride], and one panel's `products` is [tiles][n][64]. */
struct tn_winograd {
    bool floats;
    int32_t size, tiles;
    int32_t first_tile, tiles_across; /* where they lie in the band */
    const char *band;                 /* the staged image */
    ptrdiff_t pitch, pixel_bytes;
    char *inputs;
    ptrdiff_t input_stride; /* whole vectors */
    const char *products;
    const tn_finish *finish;
    tn_outputs out; /* of the band's first pixel */
    int32_t out_rows, out_columns;
};

/* Stages 16 channels of a padded image. For each of them, a staged pixel holds what one step of
 * `form` takes, from as many neighbouring rows. Integer padding is the zero point, and int8 gets
 * the set's byte_offset. Lane i takes channel sources[i]. It may write 4 pixels too many. */
struct tn_plane {
    tn_step_form form;
    char *to;
    const char *from, *from_end; /* from: the first channel of the image's first pixel */
    ptrdiff_t pixel_stride;
    const tn_axis *y, *x;
    int32_t first_row, rows, columns; /* of the padded image */
    int32_t zero_point, size;
    const uint8_t *sources; /* NULL for 16 channels in order */
};

/* Rows of the image from one staged row to the next. Rows of four bytes overlap, so that any three
 * neighbours are in one of them. */
static inline int32_t tn_plane_advance(tn_step_form form)
{
    return tn_least(tn_products_in_step(form), 2);
}

/* The rows of a plane that one output row reads, as offsets from its first, and their weights as
 * [row][kernel column][pixel]. */
typedef struct tn_tap_rows {
    const int32_t *offsets;
    int32_t count;
    const char *weights;
} tn_tap_rows;

/* It may read as if each output row had 3 pixels more. */
struct tn_depthwise {
    tn_step_form form;
    const char *plane;
    ptrdiff_t pitch;
    const tn_axis *y, *x;
    int32_t rows;
    tn_tap_rows taps[2]; /* for outputs that start on an even row of the image, and on an odd one */
    const tn_finish *finish;
    tn_outputs out;
};

/* One output row of a float depthwise layer, from the dense input. Its channels are taken in blocks
 * of a vector or a panel; where there is more than one, the last ends at the last channel. A
 * block's `weights` are its bias, its slopes, and its taps. */
struct tn_depthwise_row {
    const char *input; /* the first row under the kernel that is not padding */
    ptrdiff_t row_stride;
    int32_t first_row, rows; /* of the kernel */
    tn_axis x;
    int32_t channels, block_channels;
    const char *weights;
    ptrdiff_t block_bytes;
    tn_float_ending ending;
    tn_outputs out;
};

#endif
