/* Where TFLite's bilinear resize of uint8 takes its samples. */
#ifndef TN_KERNELS_RESIZE_U8_H
#define TN_KERNELS_RESIZE_U8_H

#include <math.h>

#include "resize.h"

typedef struct tn_float_sample {
    int32_t before, after;
    float part;
} tn_float_sample;

static inline tn_float_sample tn_sample_u8(int32_t centres, float step, int32_t size, int32_t index)
{
    float place = centres ? ((float)index + 0.5F) * step - 0.5F : (float)index * step;
    int32_t before = tn_least(tn_most((int32_t)floorf(place), 0), size - 1);
    tn_float_sample sample = {before, tn_least((int32_t)ceilf(place), size - 1),
                              place - (float)before};
    return sample;
}

#endif
