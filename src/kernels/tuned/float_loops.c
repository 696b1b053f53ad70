/* Float kernels whose vector loops read the layer as it is. */
#include "kernels/portable/fourier.h"
#include "kernels/portable/general.h"
#include "kernels/portable/indexing.h"
#include "kernels/portable/pool.h"
#include "kernels/portable/reduce.h"
#include "kernels/portable/softmax.h"
#include "kernels/tuned/find_floats.h"
#include "kernels/tuned/top_k.h"
#include "kernels/tuned/tuners.h"
#include "kernels/vector/loops.h"

enum {
    SHORTEST_RANKED_ROW = 256, /* inserting is quicker below this */
    LONGEST_POOLED_ROW = 1 << 20
};

static bool use_loop(tn_job *job, const char *name, tn_kernel_function *loop)
{
    job->name = name;
    job->run = loop;
    return true;
}

bool tn_tune_softmax_f32(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_softmax_f32_layer *softmax = layer;
    return !(softmax->beta > 1e-30F && softmax->beta < 1e30F) ||
           use_loop(job, "softmax_vectors", tn_loops_for(tuning->isa)->softmax_floats);
}

static bool use_search(tn_float_search search, const tn_tuning *tuning, tn_job *job)
{
    job->layer = tn_arena_copy(tuning->arena, &search, 1, sizeof search);
    return job->layer && use_loop(job, "find_vectors", tn_loops_for(tuning->isa)->find_floats);
}

bool tn_tune_reduce_f32(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_reduce_layer *reduce = layer;
    if (reduce->reduction >= TN_REDUCE_ARG_MAX)
        return use_search((tn_float_search){reduce->length, reduce->inner,
                                            reduce->reduction == TN_REDUCE_ARG_MIN, true},
                          tuning, job);
    return tuning->plain_floats ||
           use_loop(job, "reduce_vectors", tn_loops_for(tuning->isa)->reduce_floats);
}

bool tn_tune_reduce_min_max_f32(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_reduce_min_max_layer *extreme = layer;
    const tn_general_reduce_layer *fold = &extreme->fold;
    if (!fold->finds || fold->result.element != TN_S32)
        return true;
    job->parts /= fold->inner;
    return use_search(
        (tn_float_search){fold->length, fold->inner, fold->join == TN_JOIN_MIN, extreme->nan_wins},
        tuning, job);
}

bool tn_tune_quantize_rows(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    (void)layer;
    return use_loop(job, "quantize_vectors", tn_loops_for(tuning->isa)->quantize_floats);
}

bool tn_tune_combine_rows_f32(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_combine_layer *combine = layer;
    const tn_loops *loops = tn_loops_for(tuning->isa);
    return combine->width < loops->vector_bytes / 4 ||
           use_loop(job, "combine_rows_vectors", loops->combine_floats);
}

bool tn_tune_fourier(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_fourier_layer *fourier = layer;
    const tn_loops *loops = tn_loops_for(tuning->isa);
    if (fourier->height > 1 || fourier->width < loops->vector_bytes / 2)
        return true;
    job->scratch_bytes = 4 * (size_t)fourier->width * sizeof(float);
    return use_loop(job, "fourier_vectors", loops->fourier_floats);
}

bool tn_tune_top_k_f32(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_top_k_layer *top = layer;
    if (top->length < SHORTEST_RANKED_ROW)
        return true;
    job->scratch_bytes = (size_t)tn_top_k_candidates(top) * sizeof(uint64_t);
    return use_loop(job, "top_k_vectors", tn_loops_for(tuning->isa)->top_floats);
}

static bool tune_pool(const tn_pool_f32_layer *pool, const tn_tuning *tuning, const char *name,
                      tn_kernel_function *loop, tn_job *job)
{
    const int32_t pitch = pool->window.x.in * pool->window.in_channels;
    if (tuning->plain_floats || pitch > LONGEST_POOLED_ROW)
        return true;
    job->scratch_bytes =
        (size_t)pitch * sizeof(float) + (size_t)tn_loops_for(tuning->isa)->vector_bytes;
    return use_loop(job, name, loop);
}

bool tn_tune_max_pool_f32(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    return tune_pool(layer, tuning, "max_pool_vectors", tn_loops_for(tuning->isa)->max_pool_floats,
                     job);
}

bool tn_tune_average_pool_f32(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    return tune_pool(layer, tuning, "average_pool_vectors",
                     tn_loops_for(tuning->isa)->average_pool_floats, job);
}
