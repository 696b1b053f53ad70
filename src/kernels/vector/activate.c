#include "kernels/tuned/micro.h"
#include "kernels/vector/loops.h"

void LOOP(activate)(const tn_activation *activation)
{
    const tn_activation a = *activation;
    const vf32 min = broadcast_float(a.min), max = broadcast_float(a.max);
    for (int32_t first = 0; first < a.channels; first += LANES) {
        const lane_mask mask = first_lanes(a.channels - first);
        const vf32 slopes = a.slopes ? (vf32)load_lanes(a.slopes + first, mask) : min;
        for (ptrdiff_t pixel = 0, at = 4 * first; pixel < a.pixels; pixel++, at += a.stride) {
            vf32 value = (vf32)load_lanes(a.out + at, mask);
            if (a.residual)
                value += (vf32)load_lanes(a.residual + at, mask);
            if (a.slopes)
                value = where_negative(value, value * slopes, value);
            store_lanes(a.out + at, (vector)clamp_floats(value, min, max), mask);
        }
    }
}
