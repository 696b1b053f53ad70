/* Which inputs have a picture's shape, and where their channels are. */
#include "tools/input/readers.h"

enum {
    MAX_SIDE = 1 << 16
};

static bool counts_channels(int64_t size)
{
    return size == 1 || size == 3 || size == 4;
}

/* Takes [1, H, W, C] and [1, C, H, W], with or without the batch. */
static bool find_layout(const tn_shape *shape, tn_picture_layout *layout)
{
    if (shape->rank != 3 && (shape->rank != 4 || shape->dims[0] != 1))
        return false;
    const int64_t *dims = shape->dims + shape->rank - 3;
    bool first = !counts_channels(dims[2]);
    int64_t height = dims[first], width = dims[first + 1], channels = dims[first ? 0 : 2];
    *layout = (tn_picture_layout){(int)height, (int)width, (int)channels, first};
    return counts_channels(channels) && height > 1 && height <= MAX_SIDE && width > 1 &&
           width <= MAX_SIDE;
}

bool tn_takes_a_picture(const tn_value *tensor)
{
    tn_picture_layout layout;
    return find_layout(&tensor->shape, &layout) && tn_takes_real_numbers(tensor) &&
           tn_dtype_bits(tensor->dtype) >= 8;
}

tn_picture_layout tn_picture_layout_of(const tn_value *tensor)
{
    tn_picture_layout layout = {0};
    return find_layout(&tensor->shape, &layout) ? layout : (tn_picture_layout){0};
}

int tn_channel_axis(const tn_value *tensor)
{
    return tensor->shape.rank - (tn_picture_layout_of(tensor).channels_first ? 3 : 1);
}
