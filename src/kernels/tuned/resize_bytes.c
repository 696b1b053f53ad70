#include "kernels/tuned/resize_bytes.h"

#include "base/numbers.h"
#include "kernels/portable/resize_u8.h"
#include "kernels/tuned/tuners.h"
#include "kernels/vector/loops.h"

enum {
    LONGEST_SIDE = 1 << 20,
    /* With weights of this many bits, no float of the uint8 sum is ever rounded. */
    EXACT_BITS = 7
};

static bool is_too_large(const tn_byte_resize *r)
{
    return tn_most(tn_most(r->in_width, r->out_width) * r->channels, r->out_height) > LONGEST_SIDE;
}

static tn_blend *new_blends(tn_byte_resize *r, const tn_tuning *tuning)
{
    tn_blend *blends = TN_NEW(tuning->arena, tn_blend, (size_t)(r->out_height + r->out_width));
    r->rows = blends;
    r->columns = blends ? blends + r->out_height : NULL;
    return blends;
}

static bool use_resize(const char *name, tn_byte_resize r, const tn_tuning *tuning, tn_job *job)
{
    const tn_loops *loops = tn_loops_for(tuning->isa);
    const size_t vector = (size_t)loops->vector_bytes;
    r.pitch = (int32_t)(tn_round_up((size_t)tn_most(r.in_width, r.out_width) * (size_t)r.channels,
                                    vector) +
                        vector);
    tn_byte_resize *kept = tn_arena_copy(tuning->arena, &r, 1, sizeof r);
    if (!kept)
        return false;
    *job = (tn_job){name,
                    r.shift ? loops->resize_by_integers : loops->resize_by_floats,
                    kept,
                    job->parts,
                    3 * (size_t)r.pitch * sizeof(int32_t),
                    .flips = {&kept->flips[0], &kept->flips[1]}};
    return true;
}

static void blend_axis(const tn_resize_axis *axis, int32_t stride, int32_t factor, tn_blend *blends)
{
    for (int32_t i = 0; i < axis->out; i++) {
        const tn_sample at = tn_sample_at(axis, i);
        blends[i] = (tn_blend){at.before * stride,
                               at.after * stride,
                               {{factor * (axis->unit - at.part), factor * at.part}}};
    }
}

bool tn_tune_resize_rounded_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_resize_rounded_layer *rounded = layer;
    const tn_resize_axis *y = &rounded->resize.y, *x = &rounded->resize.x;
    tn_byte_resize r = {
        y->in,         x->in, y->out, x->out, rounded->resize.channels, .shift = rounded->shift,
        rounded->nudge};
    if (is_too_large(&r))
        return true;
    tn_blend *blends = new_blends(&r, tuning);
    if (!blends)
        return false;
    blend_axis(y, 1, rounded->factor, blends);
    blend_axis(x, r.channels, 1, blends + y->out);
    return use_resize("resize_rounded_s8_vectors", r, tuning, job);
}

bool tn_tune_resize_bilinear_u8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_resize_u8_layer *u8 = layer;
    tn_byte_resize r = {u8->in_height, u8->in_width, u8->out_height, u8->out_width, u8->channels};
    if (is_too_large(&r))
        return true;
    tn_blend *blends = new_blends(&r, tuning);
    if (!blends)
        return false;
    const int32_t count = r.out_height + r.out_width;
    bool exact = true;
    for (int32_t i = 0; i < count; i++) {
        const bool down = i < r.out_height;
        const int32_t stride = down ? 1 : r.channels;
        const tn_float_sample at =
            down ? tn_sample_u8(u8->centres, u8->y_step, r.in_height, i)
                 : tn_sample_u8(u8->centres, u8->x_step, r.in_width, i - r.out_height);
        const float scaled = at.part * (1 << EXACT_BITS);
        blends[i] =
            (tn_blend){at.before * stride, at.after * stride, {.real = {1 - at.part, at.part}}};
        exact &= scaled == floorf(scaled) && at.part <= 1;
    }
    for (tn_blend *blend = blends; exact && blend < blends + count; blend++) {
        const int32_t part = blend->before == blend->after
                                 ? 0
                                 : (int32_t)(blend->weights.real[1] * (1 << EXACT_BITS));
        blend->weights.whole[0] = (1 << EXACT_BITS) - part;
        blend->weights.whole[1] = part;
    }
    r.shift = exact ? 2 * EXACT_BITS : 0;
    return use_resize("resize_bilinear_u8_vectors", r, tuning, job);
}
