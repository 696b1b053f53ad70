/* A picture at an input's size, a row at a time. stb's resizers treat the edges otherwise than
 * Pillow, with which most models are trained, and change their interface between Debian releases.
 */
#include <math.h>

#include "base/arena.h"
#include "base/numbers.h"
#include "tools/input/picture.h"

/* Of 255: a drawing that is nowhere darker would be lost on white. */
#define PALE 224

static float sample_at(const tn_picture *picture, size_t index)
{
    return picture->white > UINT8_MAX ? (float)((const uint16_t *)picture->samples)[index]
                                      : (float)((const uint8_t *)picture->samples)[index];
}

static bool has_alpha(const tn_picture *picture)
{
    return picture->channels % 2 == 0;
}

tn_ground tn_picture_ground(const tn_picture *picture, tn_ground asked)
{
    size_t size = (size_t)picture->channels;
    size_t end = has_alpha(picture) ? (size_t)picture->width * (size_t)picture->height * size : 0;
    float white = (float)picture->white;
    bool is_see_through = false, is_visible = false, shows_on_white = false;
    for (size_t at = 0; at < end && !(is_see_through && shows_on_white); at += size) {
        float alpha = sample_at(picture, at + size - 1);
        is_see_through |= alpha < white;
        is_visible |= alpha > 0;
        for (size_t c = 0; c + 1 < size; c++)
            shows_on_white |= alpha > 0 && sample_at(picture, at + c) * UINT8_MAX < white * PALE;
    }
    /* Some programs leave the fourth byte of an opaque picture 0. */
    if (!is_see_through || (!is_visible && asked == TN_GROUND_UNSAID))
        return TN_GROUND_NONE;
    return asked != TN_GROUND_UNSAID ? asked : shows_on_white ? TN_GROUND_WHITE : TN_GROUND_BLACK;
}

/* Row `y`, with `channels` floats of 0 to 255 for each pixel. */
static void read_row(const tn_picture *picture, size_t y, size_t channels, tn_ground ground,
                     float *row)
{
    size_t size = (size_t)picture->channels, width = (size_t)picture->width;
    size_t at = y * width * size, green = size > 2, blue = 2 * green;
    if (size == channels && picture->white == UINT8_MAX) {
        for (size_t i = 0; i < width * size; i++)
            row[i] = ((const uint8_t *)picture->samples)[at + i];
        return;
    }
    float unit = (float)picture->white / UINT8_MAX;
    float behind = ground == TN_GROUND_WHITE ? UINT8_MAX : 0;
    for (size_t x = 0; x < width; x++, at += size, row += channels) {
        float alpha = has_alpha(picture) ? sample_at(picture, at + size - 1) / unit : UINT8_MAX;
        float cover = ground == TN_GROUND_NONE ? 1 : alpha / UINT8_MAX;
        float rgba[] = {sample_at(picture, at), sample_at(picture, at + green),
                        sample_at(picture, at + blue), alpha};
        if (channels == 1 && green) /* ITU-R BT.601's luma */
            rgba[0] = (299 * rgba[0] + 587 * rgba[1] + 114 * rgba[2]) / 1000;
        for (size_t c = 0; c < channels; c++)
            row[c] = c == 3 ? alpha : rgba[c] / unit * cover + behind * (1 - cover);
    }
}

/* The source positions that make one target position. */
typedef struct taps {
    size_t first, count;
    float *weights;
} taps;

/* NULL when memory runs out. */
static const taps *make_filter(tn_arena *arena, size_t from, size_t to)
{
    double step = (double)from / (double)to, reach = fmax(step, 1);
    taps *filter = TN_NEW(arena, taps, to);
    for (size_t position = 0; filter && position < to; position++) {
        double centre = ((double)position + 0.5) * step, total = 0;
        int64_t first = tn_max((int64_t)(centre - reach + 0.5), 0);
        size_t count = (size_t)(tn_min((int64_t)(centre + reach + 0.5), (int64_t)from) - first);
        float *weights = TN_NEW(arena, float, count);
        if (!weights)
            return NULL;
        for (size_t i = 0; i < count; i++)
            total += weights[i] = (float)(reach - fabs((double)first + (double)i + 0.5 - centre));
        for (size_t i = 0; i < count; i++)
            weights[i] = (float)(weights[i] / total);
        filter[position] = (taps){(size_t)first, count, weights};
    }
    return filter;
}

static void resample_row(const float *row, const taps *filter, size_t width, size_t channels,
                         float *result)
{
    for (const taps *t = filter; t < filter + width; t++, result += channels) {
        const float *pixel = row + t->first * channels;
        /* Four sums, whatever the channels, make one vector. A row has room to be overread. */
        float sums[4] = {0};
        for (size_t i = 0; i < t->count; i++, pixel += channels)
            for (size_t c = 0; c < 4; c++)
                sums[c] += t->weights[i] * pixel[c];
        for (size_t c = 0; c < channels; c++)
            result[c] = sums[c];
    }
}

static float to_depth(const tn_picture *picture, float value)
{
    return picture->white > UINT8_MAX ? value : (float)(int)(value + 0.5F);
}

/* Pillow's order is across and then down, with rounding between. Widening last keeps the work for a
 * tall, thin picture in proportion to its size. NULL when memory runs out. */
static const float *resize(const tn_picture *picture, size_t width, size_t height, size_t channels,
                           tn_ground ground, tn_arena *arena)
{
    size_t old_width = (size_t)picture->width, old_height = (size_t)picture->height;
    bool widens_last = old_width < width && old_height > 4 * height;
    size_t length = (widens_last ? old_width : width) * channels;
    const taps *across = make_filter(arena, old_width, width);
    const taps *down = make_filter(arena, old_height, height);
    float *row = TN_NEW(arena, float, old_width *channels + 3);
    float *narrow = widens_last ? row : TN_NEW(arena, float, length);
    float *sums = tn_arena_alloc(arena, height + 3, length * sizeof *sums);
    float *result =
        widens_last ? tn_arena_alloc(arena, height, width * channels * sizeof *result) : sums;
    if (!across || !down || !row || !narrow || !sums || !result)
        return NULL;
    for (size_t y = 0, open = 0; y < old_height; y++) {
        read_row(picture, y, channels, ground, row);
        if (!widens_last)
            resample_row(row, across, width, channels, narrow);
        for (size_t i = 0; i < length; i++)
            narrow[i] = to_depth(picture, narrow[i]);
        while (open < height && down[open].first + down[open].count <= y)
            open++;
        for (size_t to = open; to < height && down[to].first <= y; to++) {
            float weight = down[to].weights[y - down[to].first];
            for (size_t i = 0; i < length; i++)
                sums[to * length + i] += weight * narrow[i];
        }
    }
    for (size_t y = 0; widens_last && y < height; y++)
        resample_row(sums + y * length, across, width, channels, result + y * width * channels);
    return result;
}

tn_status tn_picture_render(const tn_picture *picture, const tn_picture_layout *layout,
                            tn_ground ground, float *pixels, tn_error *err)
{
    int orientation = picture->orientation;
    bool swaps = orientation >= 5;
    bool mirrors_x = orientation == 2 || orientation == 3 || orientation >= 7;
    bool mirrors_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    size_t width = (size_t)(swaps ? layout->height : layout->width);
    size_t height = (size_t)(swaps ? layout->width : layout->height);
    size_t channels = (size_t)layout->channels;
    size_t channel_step = layout->channels_first ? width * height : 1;
    size_t pixel_step = layout->channels_first ? 1 : channels;
    tn_arena arena = {0};
    const float *resized = resize(picture, width, height, channels, ground, &arena);
    for (size_t y = 0; resized && y < (size_t)layout->height; y++) {
        for (size_t x = 0; x < (size_t)layout->width; x++, pixels += pixel_step) {
            size_t column = swaps ? y : x, row = swaps ? x : y;
            column = mirrors_x ? width - 1 - column : column;
            row = mirrors_y ? height - 1 - row : row;
            for (size_t c = 0; c < channels; c++)
                pixels[c * channel_step] =
                    to_depth(picture, resized[(row * width + column) * channels + c]);
        }
    }
    tn_status status = resized ? TN_OK : tn_fail_memory(err);
    tn_arena_free(&arena);
    return status;
}
