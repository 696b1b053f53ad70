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

static void blend_pixels(const tn_float_resize *job, const float *row, float *to)
{
    const int32_t channels = job->layer->channels, whole = channels & -LANES;
    const lane_mask rest = first_lanes(channels - whole);
    for (int32_t column = 0, end = job->layer->x.out; column < end; column++, to += channels) {
        const float *a = row + job->before[column], *b = row + job->after[column];
        const vf32 share = broadcast_float(job->shares[column]);
        for (int32_t at = 0; at < whole; at += LANES)
            store_floats(to + at, blend(load_floats(a + at), load_floats(b + at), share));
        if (whole < channels)
            store_floats(to + whole, blend((vf32)load_lanes(a + whole, rest),
                                           (vf32)load_lanes(b + whole, rest), share));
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
    float *lines[2] = {call->scratch, (float *)call->scratch + job->pitch};
    int32_t held[2] = {-1, -1}; /* even input rows go to the first line, and odd to the second */
    for (int32_t row = call->begin; row < call->end; row++) {
        const tn_sample y = tn_row_sample(resize, row);
        for (int32_t source = y.before; source <= y.after; source++) {
            if (held[source & 1] != source)
                (job->starts ? blend_lanes : blend_pixels)(
                    job,
                    (const float *)call->operands[0] + source * resize->x.in * resize->channels,
                    lines[source & 1]);
            held[source & 1] = source;
        }
        blend_rows(lines[y.before & 1], lines[y.after & 1],
                   broadcast_float((float)y.part / (float)resize->y.unit), count,
                   (float *)call->operands[1] + row * count);
    }
    return 0;
}
