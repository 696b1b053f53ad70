#include <string.h>

#include "resize.h"

int tn_resize_nearest(const void *layer, const tn_call *call)
{
    const tn_resize_layer *resize = (const tn_resize_layer *)layer;
    size_t pixel = (size_t)resize->channels, row_bytes = pixel * (size_t)resize->x.out;
    char *output = (char *)call->operands[1] + (size_t)call->begin * row_bytes;
    for (int32_t row = call->begin, previous = -1; row < call->end; row++, output += row_bytes) {
        int32_t y = tn_nearest_side(&resize->y, tn_row_sample(resize, row));
        const char *input = (const char *)call->operands[0] + (size_t)(y * resize->x.in) * pixel;
        if (y == previous)
            memcpy(output, output - row_bytes, row_bytes);
        for (int32_t column = 0; y != previous && column < resize->x.out; column++) {
            int32_t x = tn_nearest_side(&resize->x, tn_sample_at(&resize->x, column));
            memcpy(output + (size_t)column * pixel, input + (size_t)x * pixel, pixel);
        }
        previous = y;
    }
    return 0;
}
