#ifndef TN_KERNELS_TUNED_SOFTMAX_BYTES_H
#define TN_KERNELS_TUNED_SOFTMAX_BYTES_H

#include "kernels/portable/softmax.h"

enum {
    TN_SOFTMAX_ROWS = 32
};

/* The scratch has two lines of int32, each for `rows` rows and a vector of bytes more. */
typedef struct tn_byte_softmax {
    tn_softmax_s8_layer layer;
    int32_t rows, pitch;
    uint8_t flips[2];
} tn_byte_softmax;

#endif
