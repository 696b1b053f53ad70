#include "kernels/tuned/resize_floats.h"

#include "kernels/vector/floats.h"

/* Both are multiplied, so that an infinity or a NaN spreads as it does in the plain form. */
TEMPLATE vf32 blend(vf32 a, vf32 b, vf32 share)
{
    return multiply_add(b, share, a * (1 - share));
}

static void blend_lanes(const tn_float_resize *job, const float *row, float *to)
{
    const tn_resize_layer *resize = job->layer;
    const int32_t count = resize->x.out * resize->channels, end = resize->x.in * resize->channels;
    for (int32_t at = 0, i = 0; at < count; at += LANES, i++) {
        const vf32 near = load_first_floats(row + job->starts[i], end - job->starts[i]);
        store_floats(to + at, blend(pick_floats(near, (vs32)load(job->before + at)),
                                    pick_floats(near, (vs32)load(job->after + at)),
                                    load_floats(job->shares + at)));
    }
}

/* The four input pixels around an output pixel, and their weights. */
typedef struct corners {
    const float *pixels[4];
    vf32 weights[4];
} corners;

TEMPLATE vf32 weighted_sum(bool masked, const corners *c, ptrdiff_t at, lane_mask mask)
{
    vf32 sum;
    UNROLLED (i, 4) {
        const vf32 x = (vf32)(masked ? load_lanes(c->pixels[i], mask) : load(c->pixels[i] + at));
        sum = i ? multiply_add(x, c->weights[i], sum) : x * c->weights[i];
    }
    return sum;
}

/* A narrow pixel's vector spills into the next ones, and a wide pixel's last overlaps its own. */
TEMPLATE void blend_pixels(bool narrow, const tn_float_resize *job, const float *const rows[2],
                           float down, float *to)
{
    const int32_t channels = job->layer->channels, last = channels - LANES;
    const lane_mask mask = first_lanes(tn_least(channels, LANES));
    const float *end = to + job->layer->x.out * channels;
    for (int32_t column = 0; to < end; column++, to += channels) {
        const vf32 across = broadcast_float(job->shares[column]);
        corners c;
        UNROLLED (i, 4) {
            c.pixels[i] = rows[i / 2] + (i % 2 ? job->after : job->before)[column];
            c.weights[i] = (i % 2 ? across : 1 - across) * (i / 2 ? down : 1 - down);
        }
        for (ptrdiff_t at = 0; !narrow && at < last; at += LANES)
            store_floats(to + at, weighted_sum(false, &c, at, mask));
        if (narrow && end - to < LANES)
            store_lanes(to, (vector)weighted_sum(true, &c, 0, mask), mask);
        else
            store_floats(narrow ? to : to + last, weighted_sum(narrow, &c, last, mask));
    }
}

static void blend_rows(const float *a, const float *b, vf32 share, int32_t count, float *to)
{
    int32_t at = 0;
    for (; at + LANES <= count; at += LANES)
        store_floats(to + at, blend(load_floats(a + at), load_floats(b + at), share));
    if (at < count)
        store_first_floats(to + at, blend(load_floats(a + at), load_floats(b + at), share),
                           count - at);
}

int LOOP(resize_floats)(const void *layer, const tn_call *call)
{
    const tn_float_resize *job = layer;
    const tn_resize_layer *resize = job->layer;
    const int32_t count = resize->x.out * resize->channels;
    const int32_t pitch = resize->x.in * resize->channels;
    const float *input = call->operands[0];
    float *lines[2] = {call->scratch, (float *)call->scratch + job->pitch};
    int32_t held[2] = {-1, -1}; /* even input rows go to the first line, and odd to the second */
    for (int32_t row = call->begin; row < call->end; row++) {
        const tn_sample y = tn_row_sample(resize, row);
        const float *rows[2] = {input + y.before * pitch, input + y.after * pitch};
        const float down = (float)y.part / (float)resize->y.unit;
        float *to = (float *)call->operands[1] + row * count;
        for (int32_t source = y.before; job->starts && source <= y.after; source++) {
            if (held[source & 1] != source)
                blend_lanes(job, input + source * pitch, lines[source & 1]);
            held[source & 1] = source;
        }
        if (job->starts)
            blend_rows(lines[y.before & 1], lines[y.after & 1], broadcast_float(down), count, to);
        else if (resize->channels < LANES)
            blend_pixels(true, job, rows, down, to);
        else
            blend_pixels(false, job, rows, down, to);
    }
    return 0;
}
