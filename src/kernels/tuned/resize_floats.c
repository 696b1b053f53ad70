#include "kernels/tuned/resize_floats.h"

#include "base/numbers.h"
#include "kernels/tuned/tuners.h"
#include "kernels/vector/loops.h"

enum {
    LONGEST_ROW = 1 << 20
};

/* Whether each vector of an output row blends floats that one vector of the input holds. */
static bool fits_lanes(const tn_resize_layer *resize, int32_t lanes)
{
    const int32_t channels = resize->channels, count = resize->x.out * channels;
    for (int32_t at = 0; at < count; at += lanes) {
        int32_t first = tn_sample_at(&resize->x, at / channels).before;
        int32_t last = tn_sample_at(&resize->x, (tn_least(at + lanes, count) - 1) / channels).after;
        if ((last - first + 1) * channels > lanes)
            return false;
    }
    return true;
}

bool tn_tune_resize_bilinear_f32(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_resize_layer *resize = layer;
    const tn_loops *loops = tn_loops_for(tuning->isa);
    const int32_t lanes = loops->vector_bytes / 4, channels = resize->channels;
    if (resize->x.out * channels > LONGEST_ROW)
        return true;
    const size_t pitch =
        tn_round_up((size_t)resize->x.out * (size_t)channels + (size_t)lanes, (size_t)lanes);
    const bool by_lanes = fits_lanes(resize, lanes);
    const int32_t each = by_lanes ? channels : 1;
    const size_t entries = by_lanes ? pitch : (size_t)resize->x.out;
    tn_float_resize *tuned = TN_NEW(tuning->arena, tn_float_resize, 1);
    int32_t *before = TN_NEW(tuning->arena, int32_t, entries);
    int32_t *after = TN_NEW(tuning->arena, int32_t, entries);
    int32_t *starts = TN_NEW(tuning->arena, int32_t, by_lanes ? pitch / (size_t)lanes : 0);
    float *shares = TN_NEW(tuning->arena, float, entries);
    if (!tuned || !before || !after || !starts || !shares)
        return false;
    for (int32_t column = 0, at = 0, start = 0; column < resize->x.out; column++) {
        const tn_sample x = tn_sample_at(&resize->x, column);
        for (int32_t channel = 0; channel < each; channel++, at++) {
            if (by_lanes && at % lanes == 0)
                start = starts[at / lanes] = x.before * channels;
            before[at] = x.before * channels + channel - start;
            after[at] = x.after * channels + channel - start;
            shares[at] = (float)x.part / (float)resize->x.unit;
        }
    }
    *tuned =
        (tn_float_resize){resize, before, after, by_lanes ? starts : NULL, shares, (int32_t)pitch};
    *job = (tn_job){"resize_vectors", loops->resize_floats, tuned, job->parts,
                    2 * pitch * sizeof(float)};
    return true;
}
