#include "kernels/job.h"

#include "kernels/tuned/micro.h"
#include "kernels/tuned/tuners.h"
#include "kernels/x86/avx2.h"

#ifdef __x86_64__
#define FORMS(name)                                                                                \
    {tn_##name, tn_##name##_avx2},                                                                 \
    {                                                                                              \
#name, #name "_avx2"                                                                       \
    }
#define TN_KERNEL(id, name, tune) tn_kernel_function tn_##name, tn_##name##_avx2;
#else
#define FORMS(name)                                                                                \
    {tn_##name},                                                                                   \
    {                                                                                              \
#name                                                                                      \
    }
#define TN_KERNEL(id, name, tune) tn_kernel_function tn_##name;
#endif
#include "kernels/kernels.def"
#undef TN_KERNEL

static const struct {
    tn_kernel_function *forms[TN_ISA_COUNT];
    const char *names[TN_ISA_COUNT];
    tn_tuner *tune;
} kernels[] = {
#define TN_KERNEL(id, name, tune) {FORMS(name), tune},
#include "kernels/kernels.def"
#undef TN_KERNEL
};

const tn_micro *tn_micro_for(tn_isa isa)
{
    static const tn_micro *const sets[TN_ISA_COUNT] = {
        [TN_ISA_PORTABLE] = NULL,
#ifdef __x86_64__
        [TN_ISA_AVX2] = &tn_micro_avx2,
#endif
    };
    return sets[isa];
}

const char *tn_kernel_name(tn_kernel_id kernel)
{
    return kernels[kernel].names[TN_ISA_PORTABLE];
}

tn_status tn_job_create(tn_kernel_id kernel, const void *layer, int32_t parts,
                        const tn_tuning *tuning, tn_job *job, tn_error *err)
{
    tn_isa isa = tuning->isa;
    *job = (tn_job){kernels[kernel].names[isa], kernels[kernel].forms[isa], layer, parts};
    if (isa == TN_ISA_PORTABLE || !kernels[kernel].tune)
        return TN_OK;
    return kernels[kernel].tune(layer, tuning, job) ? TN_OK : tn_fail_memory(err);
}
