#include "kernels/arm/vectors.h"

TEMPLATE char *fill(char *to, ptrdiff_t bytes, vector value)
{
    for (ptrdiff_t at = 0; at < bytes; at += 32) {
        store(to + at, value);
        store(to + at + 16, value);
        __asm__(""); /* a call to memset would cost more than these few stores */
    }
    return to + bytes;
}

TEMPLATE void widen_16(char *to, int8x16_t values, int8x16_t zero_point)
{
    store(to, (vector)vsubl_s8(vget_low_s8(values), vget_low_s8(zero_point)));
    store(to + 16, (vector)vsubl_high_s8(values, zero_point));
}

TEMPLATE void widen_row(char *to, const char *from, ptrdiff_t count, int32_t zero_point)
{
    if (count < 16) {
        for (ptrdiff_t at = 0; at < count; at++)
            ((int16_t *)to)[at] = (int16_t)(((const int8_t *)from)[at] - zero_point);
        return;
    }
    int8x16_t zero_points = vdupq_n_s8((int8_t)zero_point);
#pragma GCC unroll 2
    for (ptrdiff_t at = 0; at < count - 16; at += 16)
        widen_16(to + 2 * at, (int8x16_t)load(from + at), zero_points);
    widen_16(to + 2 * (count - 16), (int8x16_t)load(from + count - 16), zero_points);
}

/* `size` is that of an element as it is read. */
TEMPLATE void stage(int size, const tn_staging *staging)
{
    const tn_staging s = *staging;
    if (size == 1 && s.count == 16 && !s.before && !s.after) {
        for (int32_t row = 0; row < s.rows; row++)
            widen_row(s.to + row * s.to_stride, s.from + row * s.from_stride, 16, s.zero_point);
        return;
    }
    for (int32_t row = 0; row < s.rows; row++) {
        const char *from = s.from + row * s.from_stride;
        char *to = fill(s.to + row * s.to_stride, s.before, vdupq_n_u32(0));
        if (size == 1)
            widen_row(to, from, s.count, s.zero_point);
        else
            memcpy(to, from, (size_t)(s.count * size));
        fill(to + s.count * (size == 4 ? 4 : 2), s.after, vdupq_n_u32(0));
    }
}

void tn_stage_s8_neon(const tn_staging *staging)
{
    if (staging->size == 2)
        stage(2, staging);
    else
        stage(1, staging);
}

void tn_stage_f32_neon(const tn_staging *staging)
{
    stage(4, staging);
}

TEMPLATE void stage_pixel(int size, bool gathers, const tn_plane *p, char *to, const char *from)
{
    if (size == 1 && (!gathers || p->from_end - from >= 16)) {
        int8x16_t values = (int8x16_t)load(from);
        widen_16(to, gathers ? vqtbl1q_s8(values, vld1q_u8(p->sources)) : values, vdupq_n_s8(0));
    } else if (size == 1) {
        for (int lane = 0; lane < TN_PANEL; lane++)
            ((int16_t *)to)[lane] = ((const int8_t *)from)[p->sources[lane]];
    } else if (gathers) {
        for (int lane = 0; lane < TN_PANEL; lane++)
            memcpy(to + size * lane, from + size * p->sources[lane], (size_t)size);
    } else {
        memcpy(to, from, (size_t)size * TN_PANEL);
    }
}

TEMPLATE void stage_rows(int size, bool gathers, const tn_plane *plane)
{
    const tn_plane p = *plane;
    const ptrdiff_t pixel_bytes = TN_PANEL * (size == 4 ? 4 : 2);
    const int32_t left = tn_least(p.x->pad, p.columns),
                  inside = tn_least(p.x->in, p.columns - left);
    const vector padding = (vector)vdupq_n_s16((int16_t)p.zero_point);
    char *to = p.to;
    for (int32_t row = 0; row < p.rows; row++) {
        const char *from = plane_row(&p, row);
        int32_t width = from ? inside : 0;
        to = fill(to, left * pixel_bytes, padding);
        for (int32_t x = 0; x < width; x++, to += pixel_bytes)
            stage_pixel(size, gathers, &p, to, from + x * p.pixel_stride);
        to = fill(to, (p.columns - left - width) * pixel_bytes, padding);
    }
}

TEMPLATE void stage_plane(int size, const tn_plane *plane)
{
    if (plane->sources)
        stage_rows(size, true, plane);
    else
        stage_rows(size, false, plane);
}

void tn_stage_plane_s8_neon(const tn_plane *plane)
{
    if (plane->size == 2)
        stage_plane(2, plane);
    else
        stage_plane(1, plane);
}

void tn_stage_plane_f32_neon(const tn_plane *plane)
{
    stage_plane(4, plane);
}
