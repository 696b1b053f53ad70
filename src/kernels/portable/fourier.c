#include <string.h>

#include "fourier.h"

static inline void butterflies(float *TN_RESTRICT real, float *TN_RESTRICT imaginary, int32_t apart,
                               const float *cosines, const float *sines, int32_t turn_step,
                               int32_t count)
{
    float *TN_RESTRICT far_real = real + apart, *TN_RESTRICT far_imaginary = imaginary + apart;
    for (int32_t i = 0; i < count; i++) {
        float cosine = cosines[i * turn_step], sine = sines[i * turn_step];
        float x = real[i] - far_real[i], y = imaginary[i] - far_imaginary[i];
        real[i] += far_real[i];
        imaginary[i] += far_imaginary[i];
        far_real[i] = x * cosine - y * sine;
        far_imaginary[i] = x * sine + y * cosine;
    }
}

/* Leaves both axes in bit-reversed order. */
static void transform_image(const tn_fourier_layer *f, float *real, float *imaginary)
{
    int32_t width = f->width, size = f->height * width;
    for (int32_t half = width / 2; half >= 1; half /= 2) {
        for (int32_t at = 0; at < size; at += 2 * half) {
            if (half == 1)
                butterflies(real + at, imaginary + at, 1, f->cosines + 1, f->sines + 1, 1, 1);
            else if (half == 2)
                butterflies(real + at, imaginary + at, 2, f->cosines + 2, f->sines + 2, 1, 2);
            else
                butterflies(real + at, imaginary + at, half, f->cosines + half, f->sines + half, 1,
                            half);
        }
    }
    for (int32_t half = f->height / 2; half >= 1; half /= 2)
        for (int32_t row = 0; row < f->height; row++)
            if (!(row & half))
                butterflies(real + row * width, imaginary + row * width, half * width,
                            f->cosines + half + row % half, f->sines + half + row % half, 0, width);
}

/* The successor of `index` when counting with the bits reversed. */
static inline int32_t next_reversed(int32_t index, int32_t size)
{
    int32_t bit = size / 2;
    for (; index & bit; bit /= 2)
        index ^= bit;
    return index | bit;
}

int tn_fourier(const void *layer, const tn_call *call)
{
    const tn_fourier_layer *f = (const tn_fourier_layer *)layer;
    int32_t size = f->height * f->width, columns = f->real_input ? f->width / 2 + 1 : f->width;
    void *const *outputs = call->operands + (f->real_input ? 1 : 2);
    float *real = (float *)call->scratch, *imaginary = real + size;
    size_t bytes = (size_t)size * sizeof(float);
    for (int32_t image = call->begin, at = image * f->height * columns; image < call->end;
         image++) {
        memcpy(real, (const float *)call->operands[0] + image * size, bytes);
        if (f->real_input)
            memset(imaginary, 0, bytes);
        else
            memcpy(imaginary, (const float *)call->operands[1] + image * size, bytes);
        transform_image(f, real, imaginary);
        for (int32_t row = 0, y = 0; row < f->height; row++, y = next_reversed(y, f->height)) {
            for (int32_t column = 0, x = 0; column < columns;
                 column++, x = next_reversed(x, f->width)) {
                ((float *)outputs[0])[at] = real[y * f->width + x];
                ((float *)outputs[1])[at++] = imaginary[y * f->width + x];
            }
        }
    }
    return 0;
}
