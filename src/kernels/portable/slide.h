/* Moves a tensor to a place that may overlap its old one. Operands: the old place, the new one.
 * There is one part. */
#ifndef TN_KERNELS_SLIDE_H
#define TN_KERNELS_SLIDE_H

#include <string.h>

#include "kernel.h"

typedef struct tn_slide_layer {
    int32_t bytes;
} tn_slide_layer;

tn_kernel_function tn_slide;

enum {
    TN_SHORTEST_PIECE = 32
};

/* As memmove, which small C libraries do byte by byte. Their memcpy is usually far faster, so this
 * copies pieces that are too short to overlap. */
static inline void tn_move_bytes(char *to, const char *from, size_t bytes)
{
    size_t distance = (size_t)(to < from ? from - to : to - from);
    if (distance == 0)
        return;
    if (distance < TN_SHORTEST_PIECE) {
        memmove(to, from, bytes);
        return;
    }
    for (size_t left = bytes, piece; left > 0; left -= piece) {
        piece = left < distance ? left : distance;
        size_t at = to < from ? bytes - left : left - piece;
        memcpy(to + at, from + at, piece);
    }
}

#ifdef TN_DESCRIBE
#define S tn_slide_layer
DESCRIBE(NUMBER(bytes));
#undef S
#endif

#endif
