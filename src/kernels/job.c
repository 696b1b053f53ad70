#include "kernels/job.h"

#include <stdio.h>
#include <string.h>

#include "kernels/tuned/tuners.h"
#include "kernels/vector/loops.h"

/* On x86-64 the portable kernels are compiled again for each width of vector. On AArch64 they have
 * NEON already. */
#if !defined(__x86_64__)
#define FORMS(name) tn_##name
#elif defined(TN_NO_DOT_PRODUCTS)
#define FORMS(name) tn_##name, tn_##name##_avx2
#elif defined(TN_EMULATED)
#define FORMS(name) tn_##name, tn_##name##_avx2, tn_##name##_avx2
#else
#define FORMS(name) tn_##name, tn_##name##_avx2, tn_##name##_avx512
#endif

#define TN_KERNEL(id, name, ...) tn_kernel_function FORMS(name);
#include "kernels/kernels.def"
#undef TN_KERNEL

static const struct {
    const char *name;
    tn_kernel_function *forms[3]; /* by the vector's bytes, over 32 */
    tn_tuner *tune;
} kernels[] = {
#define tn_tune_none NULL
#define TN_KERNEL(id, name, layer, work, matcher, tuner) {#name, {FORMS(name)}, tn_tune_##tuner},
#include "kernels/kernels.def"
#undef TN_KERNEL
};

const char *tn_kernel_name(tn_kernel_id kernel)
{
    return kernels[kernel].name;
}

tn_status tn_job_create(tn_kernel_id kernel, const void *layer, int32_t parts,
                        const tn_tuning *tuning, tn_job *job, tn_error *err)
{
    const tn_loops *loops = tn_loops_for(tuning->isa);
    *job = (tn_job){kernels[kernel].name, kernels[kernel].forms[loops->vector_bytes / 32], layer,
                    parts};
    if (tuning->isa == TN_ISA_PORTABLE)
        return TN_OK;
    if (kernels[kernel].tune && !kernels[kernel].tune(layer, tuning, job))
        return tn_fail_memory(err);
    size_t size = strlen(job->name) + strlen(loops->name) + sizeof "_";
    char *name = TN_NEW(tuning->arena, char, size);
    if (!name)
        return tn_fail_memory(err);
    snprintf(name, size, "%s_%s", job->name, loops->name);
    job->name = name;
    return TN_OK;
}
