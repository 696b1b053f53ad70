#include "kernels/arm/finish.h"

/* Returns false if the left shift could overflow. */
static bool derive(const tn_requant *requant, int32_t channel, const tn_sum_facts *facts, int lane,
                   tn_finish *finish)
{
    int32_t at = requant->per_channel ? channel : 0, multiplier = requant->multipliers[at];
    int shift = requant->shifts[at];
    int right = tn_most(shift - 31, requant->round_twice ? 0 : 1), left = 31 + right - shift;
    if (left && multiplier && (facts->low < INT32_MIN >> left || facts->high > INT32_MAX >> left))
        return false;
    finish->multipliers[lane] = (uint32_t)multiplier;
    finish->left_shifts[lane] = (uint32_t)left;
    finish->shifts[lane] = (uint32_t)-right;
    if (!requant->round_twice)
        finish->kind = TN_FINISH_ONCE;
    else if (left || (right && requant->min < requant->zero_point))
        finish->kind = TN_FINISH_FULL;
    return true;
}

bool tn_finish_s8_neon(const tn_requant *requant, int32_t output_size, int32_t first,
                       int32_t channels, const tn_sum_facts *facts, const tn_lanes *lanes,
                       tn_finish *finish)
{
    (void)lanes; /* they are in order */
    *finish = (tn_finish){.kind = output_size < 4 ? TN_FINISH_SHORT : TN_FINISH_INT32,
                          .channels = channels,
                          .output_size = output_size,
                          .zero_point = requant->zero_point,
                          .min = requant->min,
                          .max = requant->max};
    for (int32_t i = 0; i < channels; i++) {
        finish->bias[i] = (uint32_t)facts[i].bias;
        if (output_size < 4 && !derive(requant, first + i, &facts[i], i, finish))
            return false;
    }
    return true;
}

/* The first `count` of 16 bytes. */
TEMPLATE void store_bytes(char *out, vector bytes, int32_t count)
{
    if (count >= 16) {
        store(out, bytes);
        return;
    }
    uint64_t rest = vgetq_lane_u64((uint64x2_t)bytes, 0);
    if (count & 8) {
        memcpy(out, &rest, 8);
        rest = vgetq_lane_u64((uint64x2_t)bytes, 1);
        out += 8;
    }
    UNROLLED (i, 3) {
        const int size = 4 >> i;
        if (count & size) {
            memcpy(out, &rest, (size_t)size);
            rest >>= 8 * size;
            out += size;
        }
    }
}

TEMPLATE int16x8_t rescale_half(tn_finish_kind kind, const rescaler *r, const sums *row, int half)
{
    return to_int16(rescale(kind, &r[2 * half], row->quarter[2 * half]),
                    rescale(kind, &r[2 * half + 1], row->quarter[2 * half + 1]));
}

TEMPLATE void finish_integers(tn_finish_kind kind, const tn_finish *finish, const sums *row,
                              int32_t count, char *out, ptrdiff_t stride)
{
    const rescaler r[] = {rescaler_of(finish, 0), rescaler_of(finish, 4), rescaler_of(finish, 8),
                          rescaler_of(finish, 12)};
    const narrower n = narrower_of(finish);
    const int32_t channels = finish->channels;
    const sums *end = row + count;
    if (finish->output_size == 2) {
        int16x8_t min = vdupq_n_s16((int16_t)finish->min), max = vdupq_n_s16((int16_t)finish->max);
        for (; row < end; row++, out += stride)
            UNROLLED (half, 2)
                if (channels > 8 * half)
                    store_bytes(
                        out + 16 * half,
                        (vector)vminq_s16(vmaxq_s16(rescale_half(kind, r, row, half), min), max),
                        2 * channels - 16 * half);
    } else if (channels == TN_PANEL) {
        for (; row < end; row++, out += stride)
            store(out, to_bytes(&n, rescale_half(kind, r, row, 0), rescale_half(kind, r, row, 1)));
    } else {
        for (; row < end; row++, out += stride) {
            int16x8_t low = rescale_half(kind, r, row, 0);
            store_bytes(out, to_bytes(&n, low, channels > 8 ? rescale_half(kind, r, row, 1) : low),
                        channels);
        }
    }
}

static void copy_words(int32_t channels, const sums *row, int32_t count, char *out,
                       ptrdiff_t stride)
{
    for (const sums *end = row + count; row < end; row++, out += stride)
        UNROLLED (q, 4)
            if (channels > 4 * q)
                store_bytes(out + 16 * q, row->quarter[q], 4 * channels - 16 * q);
}

void tn_finish_rows_neon(const tn_finish *finish, const sums *rows, int32_t count, char *out,
                         ptrdiff_t stride)
{
    if (finish->kind == TN_FINISH_SHORT)
        finish_integers(TN_FINISH_SHORT, finish, rows, count, out, stride);
    else if (finish->kind == TN_FINISH_FULL)
        finish_integers(TN_FINISH_FULL, finish, rows, count, out, stride);
    else if (finish->kind == TN_FINISH_ONCE)
        finish_integers(TN_FINISH_ONCE, finish, rows, count, out, stride);
    else
        copy_words(finish->channels, rows, count, out, stride);
}
