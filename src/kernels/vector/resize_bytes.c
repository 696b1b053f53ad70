#include "kernels/tuned/resize_bytes.h"

#include "kernels/vector/floats.h"
#include "kernels/vector/loops.h"
#include "kernels/vector/scaling.h"

TEMPLATE const int8_t *input_row(const tn_byte_resize *r, const tn_call *call, int32_t row)
{
    return (const int8_t *)call->operands[0] + (ptrdiff_t)row * r->in_width * r->channels;
}

/* The row, flipped, where vectors may run past it. */
TEMPLATE const int8_t *staged_row(const tn_byte_resize *r, const tn_call *call, int32_t row)
{
    const int8_t *from = input_row(r, call, row);
    const ptrdiff_t count = r->in_width * r->channels;
    int8_t *to = (int8_t *)((int32_t *)call->scratch + 2 * r->pitch);
    if (!r->flips[0] && (r->in_height - 1 - row % r->in_height) * count >= LANES)
        return from;
    for (ptrdiff_t at = 0; at < count; at += VECTOR_BYTES)
        store(to + at, (vector)((vu8)load_up_to(from + at, count - at) ^ r->flips[0]));
    return to;
}

static void blend_across(const tn_byte_resize *r, const int8_t *from, int32_t *to)
{
    const ptrdiff_t channels = r->channels;
    for (const tn_blend *x = r->columns, *end = x + r->out_width; x < end; x++, to += channels) {
        const vector left = broadcast_4(&x->weights.whole[0]),
                     right = broadcast_4(&x->weights.whole[1]);
        const int8_t *before = from + x->before, *after = from + x->after;
        ptrdiff_t at = 0;
        do {
            store(to + at, (vector)(small_products(load_as_s32(before + at), (vs32)left) +
                                    small_products(load_as_s32(after + at), (vs32)right)));
        } while ((at += LANES) < channels);
    }
}

TEMPLATE void blend_down(bool nudges, const tn_byte_resize *r, const tn_blend *y,
                         const int32_t *upper, const int32_t *lower, int8_t *to)
{
    const ptrdiff_t count = r->out_width * r->channels;
    const vector above = broadcast_4(&y->weights.whole[0]),
                 below = broadcast_4(&y->weights.whole[1]);
    const vector half = broadcast((UINT32_C(1) << (r->shift - 1)) + nudges);
    const vs32 shift = shift_counts(r->shift);
    const vs8 flip = broadcast_s8(r->flips[1]);
    for (ptrdiff_t at = 0; at < count; at += VECTOR_BYTES) {
        vs32 values[4];
        UNROLLED (q, 4) {
            const vector sum =
                load(upper + at + q * LANES) * above + load(lower + at + q * LANES) * below;
            values[q] = (vs32)(sum + half - (nudges ? sum >> 31 << 1 : (vector){0})) >> shift;
        }
        const vs8 bytes =
            narrow_to_s8(narrow_to_s16(values[0], values[1]), narrow_to_s16(values[2], values[3]));
        store_up_to(to + at, (vector)(bytes_in_order(bytes) ^ flip), count - at);
    }
}

/* Neighbouring rows differ in parity, which says where each is kept. */
int LOOP(resize_by_integers)(const void *layer, const tn_call *call)
{
    const tn_byte_resize *r = layer;
    int32_t held[2] = {-1, -1};
    for (int32_t row = call->begin; row < call->end; row++) {
        const tn_blend *y = &r->rows[row % r->out_height];
        const int32_t *lines[2];
        for (int k = 0; k < 2; k++) {
            const bool needs_after = k && y->weights.whole[1];
            const int32_t source =
                row / r->out_height * r->in_height + (needs_after ? y->after : y->before);
            int32_t *line = (int32_t *)call->scratch + source % 2 * r->pitch;
            if (held[source % 2] != source)
                blend_across(r, staged_row(r, call, source), line);
            held[source % 2] = source;
            lines[k] = line;
        }
        int8_t *to = (int8_t *)call->operands[1] + (ptrdiff_t)row * r->out_width * r->channels;
        if (r->nudge)
            blend_down(true, r, y, lines[0], lines[1], to);
        else
            blend_down(false, r, y, lines[0], lines[1], to);
    }
    return 0;
}

static void weigh_row(const tn_byte_resize *r, const int8_t *from, float weight, float *to)
{
    for (ptrdiff_t at = 0, count = r->in_width * r->channels; at < count; at += LANES)
        store_floats(to + at, floats_of(load_as_s32(from + at) - INT8_MIN) * weight);
}

int LOOP(resize_by_floats)(const void *layer, const tn_call *call)
{
    const tn_byte_resize *r = layer;
    const ptrdiff_t channels = r->channels, count = r->out_width * channels;
    float *upper = call->scratch, *lower = upper + r->pitch, *results = lower + r->pitch;
    for (int32_t row = call->begin; row < call->end; row++) {
        const tn_blend *y = &r->rows[row % r->out_height];
        const int32_t top = row / r->out_height * r->in_height;
        weigh_row(r, staged_row(r, call, top + y->before), y->weights.real[0], upper);
        weigh_row(r, staged_row(r, call, top + y->after), y->weights.real[1], lower);
        float *next = results;
        for (const tn_blend *x = r->columns, *end = x + r->out_width; x < end;
             x++, next += channels) {
            const vf32 left = broadcast_float(x->weights.real[0]),
                       right = broadcast_float(x->weights.real[1]);
            for (ptrdiff_t at = 0, before = x->before, after = x->after; at < channels;
                 at += LANES) {
                const vf32 sum = load_floats(upper + before + at) * left +
                                 load_floats(lower + before + at) * left +
                                 load_floats(upper + after + at) * right +
                                 load_floats(lower + after + at) * right;
                store(next + at, (vector)integers_of(sum + 0.5F));
            }
        }
        int8_t *to = (int8_t *)call->operands[1] + row * count;
        for (ptrdiff_t at = 0; at < count; at += VECTOR_BYTES)
            store_up_to(to + at,
                        (vector)(load_as_bytes(results + at, INT8_MIN) ^ (int8_t)r->flips[1]),
                        count - at);
    }
    return 0;
}
