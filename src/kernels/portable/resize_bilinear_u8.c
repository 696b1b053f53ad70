#include "resize_u8.h"

static inline void blend_u8(int32_t count, const float *upper, const float *lower, int32_t second,
                            float right, int8_t *TN_RESTRICT output)
{
    /* The sum is rounded to an integer, so its terms must come in TFLite's order. */
    TN_KEEP_LOOP
    for (int32_t i = 0; i < count; i++) {
        float sum = upper[i] * (1 - right) + lower[i] * (1 - right) + upper[second + i] * right +
                    lower[second + i] * right;
        output[i] = (int8_t)(tn_least((int32_t)(sum + 0.5F), 255) - 128);
    }
}

int tn_resize_bilinear_u8(const void *layer, const tn_call *call)
{
    const tn_resize_u8_layer resize = *(const tn_resize_u8_layer *)layer;
    const int32_t channels = resize.channels, pitch = resize.in_width * channels;
    float *upper = (float *)call->scratch, *lower = upper + pitch;
    int8_t *output = (int8_t *)call->operands[1] + call->begin * resize.out_width * channels;
    for (int32_t row = call->begin; row < call->end; row++) {
        tn_float_sample y =
            tn_sample_u8(resize.centres, resize.y_step, resize.in_height, row % resize.out_height);
        const int8_t *image =
            (const int8_t *)call->operands[0] + row / resize.out_height * resize.in_height * pitch;
        for (int32_t i = 0; i < pitch; i++) {
            upper[i] = (float)(image[y.before * pitch + i] + 128) * (1 - y.part);
            lower[i] = (float)(image[y.after * pitch + i] + 128) * y.part;
        }
        for (int32_t column = 0; column < resize.out_width; column++, output += channels) {
            tn_float_sample x =
                tn_sample_u8(resize.centres, resize.x_step, resize.in_width, column);
            int32_t first = x.before * channels, second = (x.after - x.before) * channels;
            if (channels < 16)
                blend_u8(channels, upper + first, lower + first, second, x.part, output);
            /* The last run of 16 overlaps the one before, which spares a loop for the rest. */
            for (int32_t next = 0; channels >= 16 && next < channels; next += 16) {
                int32_t at = tn_least(next, channels - 16);
                blend_u8(16, upper + first + at, lower + first + at, second, x.part, output + at);
            }
        }
    }
    return 0;
}
