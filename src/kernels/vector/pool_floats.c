/* Float pools, in two passes over each row of the output. The first folds the window's rows into
 * one, which is a flat run whatever the channels; the second folds that row's pixels. */
#include "kernels/portable/pool.h"
#include "kernels/portable/reduce.h"
#include "kernels/vector/folds.h"

/* `taps` vectors, `stride` floats apart. */
TEMPLATE vf32 fold_taps(fold kind, bool masked, const float *from, int32_t taps, ptrdiff_t stride,
                        lane_mask mask)
{
    vf32 result = (vf32)(masked ? load_lanes(from, mask) : load(from));
    for (int32_t tap = 1; tap < taps; tap++) {
        from += stride;
        result = combine(kind, result, (vf32)(masked ? load_lanes(from, mask) : load(from)));
    }
    return result;
}

/* What a pixel's fold then undergoes. */
typedef struct ending {
    vf32 size, min, max;
} ending;

TEMPLATE vf32 finished(fold kind, const ending *end, vf32 result)
{
    return !end ? result
                : clamp_floats(kind == SUM ? result / end->size : result, end->min, end->max);
}

/* Folds `taps` runs of `count` floats. With an ending they are in the scratch, which has slack. */
TEMPLATE void fold_runs(fold kind, const ending *end, const float *from, int32_t taps,
                        ptrdiff_t stride, int32_t count, float *to)
{
    const lane_mask all = first_lanes(LANES);
    int32_t at = 0;
    for (; at + 4 * LANES <= count; at += 4 * LANES) {
        vf32 results[4];
        UNROLLED (i, 4)
            results[i] = load_floats(from + at + i * LANES);
        for (int32_t tap = 1; tap < taps; tap++)
            UNROLLED (i, 4)
                results[i] =
                    combine(kind, results[i], load_floats(from + tap * stride + at + i * LANES));
        UNROLLED (i, 4)
            store_floats(to + at + i * LANES, finished(kind, end, results[i]));
    }
    for (; at + LANES <= count; at += LANES)
        store_floats(to + at,
                     finished(kind, end, fold_taps(kind, false, from + at, taps, stride, all)));
    if (at < count) {
        const lane_mask mask = first_lanes(count - at);
        vf32 result = fold_taps(kind, !end, from + at, taps, stride, mask);
        store_lanes(to + at, (vector)finished(kind, end, result), mask);
    }
}

/* Pixels whose windows lie wholly in the row. `taps` is a constant for the commonest windows. */
TEMPLATE void fold_inner_pixels(fold kind, int32_t taps, const ending *end, const float *from,
                                int32_t step, int32_t channels, int32_t pixels, float *to)
{
    /* A masked store can be slow, so a narrow pixel spills into those that follow. */
    for (; channels < LANES && pixels * channels >= LANES; pixels--, from += step, to += channels)
        store_floats(
            to,
            finished(kind, end, fold_taps(kind, false, from, taps, channels, first_lanes(LANES))));
    for (int32_t i = 0; i < pixels; i++, from += step, to += channels)
        fold_runs(kind, end, from, taps, channels, channels, to);
}

TEMPLATE void fold_pixels(fold kind, const tn_pool_f32_layer *pool, const float *line, int32_t rows,
                          float *to)
{
    const tn_axis x = pool->window.x;
    const int32_t channels = pool->window.out_channels;
    const int32_t reach = x.in + x.pad - x.kernel; /* of the last window that fits */
    const int32_t inner_end = reach < 0 ? 0 : tn_least(reach / x.stride + 1, x.out);
    ending end = {.min = broadcast_float(pool->min), .max = broadcast_float(pool->max)};
    for (int32_t column = 0, pixels; column < x.out; column += pixels, to += pixels * channels) {
        const int32_t origin = column * x.stride - x.pad, first = tn_most(origin, 0);
        const int32_t taps = tn_least(origin + x.kernel, x.in) - first;
        const float *from = line + first * channels;
        pixels = origin >= 0 ? tn_most(inner_end - column, 1) : 1;
        end.size = broadcast_float((float)(rows * taps));
        if (x.stride == 1 || pixels == 1)
            fold_runs(kind, &end, from, taps, channels, pixels * channels, to);
        else if (taps == 2)
            fold_inner_pixels(kind, 2, &end, from, x.stride * channels, channels, pixels, to);
        else
            fold_inner_pixels(kind, taps, &end, from, x.stride * channels, channels, pixels, to);
    }
}

/* Whole rows lie together, so a window that spans them is a reduction. */
TEMPLATE void fold_whole_rows(fold kind, const tn_pool_f32_layer *pool, const float *from,
                              int32_t pixels, float *scratch, float *to)
{
    const int32_t channels = pool->window.out_channels;
    const tn_reduce_layer reduce = {kind == SUM ? TN_REDUCE_SUM : TN_REDUCE_MAX, TN_F32, pixels,
                                    channels};
    const ending end = {broadcast_float((float)pixels), broadcast_float(pool->min),
                        broadcast_float(pool->max)};
    LOOP(reduce_floats)(&reduce, &(tn_call){(void *[]){(void *)from, scratch}, NULL, 0, 1});
    fold_runs(kind, &end, scratch, 1, 0, channels, to);
}

TEMPLATE void pool_rows(fold kind, const tn_pool_f32_layer *pool, const tn_call *call)
{
    const tn_window *window = &pool->window;
    const tn_axis *x = &window->x;
    const int32_t pitch = x->in * window->in_channels;
    for (int32_t row = call->begin; row < call->end; row++) {
        const tn_taps y = tn_patch_at(window, row, 0).y;
        const int32_t rows = y.last - y.first;
        const float *from = (const float *)call->operands[0] + (y.origin + y.first) * pitch;
        float *to = (float *)call->operands[1] + tn_pixel_index(window, row, 0);
        if (x->out == 1 && x->pad >= 0 && x->kernel - x->pad >= x->in) {
            fold_whole_rows(kind, pool, from, rows * x->in, call->scratch, to);
        } else {
            fold_runs(kind, NULL, from, rows, pitch, pitch, call->scratch);
            fold_pixels(kind, pool, call->scratch, rows, to);
        }
    }
}

int LOOP(max_pool_floats)(const void *layer, const tn_call *call)
{
    pool_rows(MAX, layer, call);
    return 0;
}

int LOOP(average_pool_floats)(const void *layer, const tn_call *call)
{
    pool_rows(SUM, layer, call);
    return 0;
}
