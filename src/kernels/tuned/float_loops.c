/* Float kernels whose vector loops read the layer as it is. */
#include "kernels/portable/pool.h"
#include "kernels/portable/reduce.h"
#include "kernels/portable/softmax.h"
#include "kernels/tuned/tuners.h"
#include "kernels/vector/loops.h"

enum {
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

bool tn_tune_reduce_f32(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_reduce_layer *reduce = layer;
    return tuning->plain_floats || reduce->reduction == TN_REDUCE_PRODUCT ||
           use_loop(job, "reduce_vectors", tn_loops_for(tuning->isa)->reduce_floats);
}

bool tn_tune_quantize_rows(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    (void)layer;
    return use_loop(job, "quantize_vectors", tn_loops_for(tuning->isa)->quantize_floats);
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
