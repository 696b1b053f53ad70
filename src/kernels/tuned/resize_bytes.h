/* Bilinear resizes of bytes. The scratch has three lines of 32-bit elements, `pitch` apart. */
#ifndef TN_KERNELS_TUNED_RESIZE_BYTES_H
#define TN_KERNELS_TUNED_RESIZE_BYTES_H

#include "kernels/portable/kernel.h"

/* An output lies between these two rows, or these two bytes of a row. */
typedef struct tn_blend {
    int32_t before, after;
    union {
        int32_t whole[2];
        float real[2];
    } weights;
} tn_blend;

/* By integers, an input row is blended across once, and each output row is a flat blend of two such
 * rows, shifted as in tn_resize_rounded_layer. By floats, it keeps the order of TFLite's uint8. */
typedef struct tn_byte_resize {
    int32_t in_height, in_width, out_height, out_width, channels, pitch;
    const tn_blend *rows, *columns;
    int32_t shift, nudge;
    uint8_t flips[2];
} tn_byte_resize;

#endif
