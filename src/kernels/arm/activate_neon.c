#include "kernels/arm/vectors.h"

/* Four channels, or else one, which lies in the first lane. */
TEMPLATE float_vector load_lanes(bool single, const void *at)
{
    return (float_vector)(single ? load_4(at) : load(at));
}

TEMPLATE void activate(bool single, int vectors, const tn_activation *activation, int32_t first)
{
    const tn_activation a = *activation;
    const float_vector min = broadcast_float(a.min), max = broadcast_float(a.max);
    float_vector slopes[4];
    UNROLLED (v, vectors)
        slopes[v] = a.slopes ? load_lanes(single, a.slopes + first + 4 * v) : broadcast_float(1);
    for (ptrdiff_t pixel = 0, at = 4 * first; pixel < a.pixels; pixel++, at += a.stride) {
        UNROLLED (v, vectors) {
            char *out = a.out + at + 16 * v;
            float_vector value = load_lanes(single, out);
            if (a.residual)
                value = vaddq_f32(value, load_lanes(single, a.residual + at + 16 * v));
            if (a.slopes)
                value = vbslq_f32(vcltzq_f32(value), vmulq_f32(value, slopes[v]), value);
            vector result = clamp_floats(min, max, (vector)value);
            memcpy(out, &result, single ? sizeof(float) : sizeof result);
        }
    }
}

void tn_activate_f32_neon(const tn_activation *activation)
{
    if (activation->channels == TN_PANEL) {
        activate(false, 4, activation, 0);
        return;
    }
    int32_t first = 0;
    for (; first + 4 <= activation->channels; first += 4)
        activate(false, 1, activation, first);
    for (; first < activation->channels; first++)
        activate(true, 1, activation, first);
}
