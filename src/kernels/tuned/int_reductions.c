#include "kernels/tuned/int_reductions.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "kernels/portable/general.h"
#include "kernels/portable/reduce.h"
#include "kernels/tuned/tuners.h"
#include "kernels/vector/loops.h"

enum {
    LONGEST_LINE = 1 << 20,
    SHORTEST_LINE = 512,
    MOST_BYTES_SUMMED = 1 << 22, /* within the range of tuned/scaling.h */
    MOST_WORDS_SUMMED = 1 << 14
};

static size_t line_bytes(int32_t elements)
{
    return tn_round_up((size_t)(elements + TN_LINE_SLACK) * sizeof(int32_t), TN_CACHE_LINE);
}

static bool use_fold(const char *name, tn_byte_fold fold, const tn_tuning *tuning, tn_job *job)
{
    const tn_loops *loops = tn_loops_for(tuning->isa);
    const int32_t step = 2 * loops->vector_bytes;
    if (fold.inner > LONGEST_LINE ||
        (fold.result >= TN_FOLD_SUM && fold.length > MOST_BYTES_SUMMED))
        return true;
    fold.group = fold.inner < step ? step / (fold.inner & -fold.inner) : 1;
    if (fold.inner == 1 || fold.group * fold.inner > fold.length)
        fold.group = 1;
    fold.batch = tn_least(tn_most(SHORTEST_LINE / fold.inner, 1), job->parts);
    tn_byte_fold *kept = tn_arena_copy(tuning->arena, &fold, 1, sizeof fold);
    if (!kept)
        return false;
    *job = (tn_job){name, loops->reduce_bytes, kept, job->parts,
                    line_bytes((fold.batch + fold.group - 1) * fold.inner)};
    job->flips[0] = &kept->input_flip;
    if (fold.result == TN_FOLD_LARGEST || fold.result == TN_FOLD_SCALED_SUM)
        job->flips[1] = &kept->clamp.flips.bits[2];
    return true;
}

bool tn_tune_reduce_int(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_reduce_layer *reduce = layer;
    const bool finds = reduce->reduction >= TN_REDUCE_ARG_MAX;
    if (reduce->element > TN_U8 || reduce->reduction < TN_REDUCE_MAX ||
        (finds && reduce->inner > 1))
        return true;
    const bool least = reduce->reduction == TN_REDUCE_MIN || reduce->reduction == TN_REDUCE_ARG_MIN;
    const int32_t order = (least ? -1 : 0) ^ (reduce->element == TN_U8 ? INT8_MIN : 0);
    const tn_byte_fold fold = {{.flip = order, INT8_MIN, INT8_MAX},
                               .result = finds ? TN_FOLD_POSITION : TN_FOLD_LARGEST,
                               reduce->length,
                               reduce->inner};
    return use_fold("reduce_int_vectors", fold, tuning, job);
}

bool tn_tune_sum_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_sum_s8_layer *sum = layer;
    const tn_byte_fold fold = {
        .result = TN_FOLD_SUM, sum->length, sum->inner, .offset = -sum->length * sum->zero_point};
    return use_fold("sum_s8_vectors", fold, tuning, job);
}

static bool spans(const tn_axis *axis)
{
    return axis->out == 1 && axis->pad >= 0 && axis->kernel - axis->pad >= axis->in;
}

static bool use_pool(const char *name, tn_int_pool pool, const tn_tuning *tuning, tn_job *job)
{
    const tn_window *window = &pool.layer.window;
    const int32_t in = window->x.in * window->in_channels,
                  out = window->x.out * window->out_channels;
    if (tn_most(in, out) > LONGEST_LINE)
        return true;
    pool.second_line = line_bytes(in);
    tn_int_pool *kept = tn_arena_copy(tuning->arena, &pool, 1, sizeof pool);
    if (!kept)
        return false;
    *job = (tn_job){name, tn_loops_for(tuning->isa)->pool_integers, kept, job->parts,
                    pool.second_line + line_bytes(out)};
    for (int i = 0; i < 2 && !pool.of_int16; i++)
        job->flips[i] = &kept->flips[i];
    return true;
}

/* A window over the whole image is a reduction. */
static bool tune_pool_s8(const char *name, const tn_pool_s8_layer *pool, bool averages,
                         const tn_tuning *tuning, tn_job *job)
{
    const tn_window *window = &pool->window;
    if (!spans(&window->y) || !spans(&window->x))
        return pool->multiplier || use_pool(name, (tn_int_pool){*pool, averages}, tuning, job);
    const int32_t size = window->y.in * window->x.in;
    const tn_byte_fold fold = {{.min = pool->min, pool->max},
                               .result = averages ? TN_FOLD_SCALED_SUM : TN_FOLD_LARGEST,
                               size,
                               window->in_channels,
                               .offset = (int32_t)(-(int64_t)size * pool->input_zero_point),
                               pool->multiplier
                                   ? tn_scaling_form_of(pool->multiplier, pool->shift, true)
                                   : tn_averaging_form(size),
                               pool->output_zero_point};
    return use_fold(name, fold, tuning, job);
}

bool tn_tune_max_pool_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    return tune_pool_s8("max_pool_s8_vectors", layer, false, tuning, job);
}

bool tn_tune_average_pool_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    return tune_pool_s8("average_pool_s8_vectors", layer, true, tuning, job);
}

bool tn_tune_pool_s16(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_any_pool_layer *pool = layer;
    const tn_window *window = &pool->window;
    if (pool->averages && window->y.kernel * window->x.kernel > MOST_WORDS_SUMMED)
        return true;
    return use_pool("pool_s16_vectors", (tn_int_pool){{*window}, pool->averages, true}, tuning,
                    job);
}
