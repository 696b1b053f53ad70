#include "kernels/job.h"

#include "kernels/arm/neon.h"
#include "kernels/tuned/tuners.h"
#include "kernels/x86/avx2.h"

typedef struct kernel_form {
    const char *name;
    tn_kernel_function *run;
} kernel_form;

/* On x86-64 the portable kernels are compiled again for AVX2. On AArch64 they have NEON already. */
#ifdef __x86_64__
#define TN_KERNEL(id, name, tune) tn_kernel_function tn_##name, tn_##name##_avx2;
#define VECTORISED(name) #name "_avx2", tn_##name##_avx2
#else
#define TN_KERNEL(id, name, tune) tn_kernel_function tn_##name;
#define VECTORISED(name) #name, tn_##name
#endif
#include "kernels/kernels.def"
#undef TN_KERNEL

static const struct {
    kernel_form portable, vectorised;
    tn_tuner *tune;
} kernels[] = {
#define TN_KERNEL(id, name, tune) {{#name, tn_##name}, {VECTORISED(name)}, tune},
#include "kernels/kernels.def"
#undef TN_KERNEL
};

const tn_micro *tn_micro_for(tn_isa isa)
{
    static const tn_micro *const sets[TN_ISA_COUNT] = {
        [TN_ISA_PORTABLE] = NULL,
#if defined(__x86_64__)
        [TN_ISA_AVX2] = &tn_micro_avx2,
#ifndef TN_NO_DOT_PRODUCTS
        [TN_ISA_AVXVNNI] = &tn_micro_avxvnni,
        [TN_ISA_AVX512VNNI] = &tn_micro_avx512vnni,
#endif
#elif defined(__AARCH64EL__)
        [TN_ISA_NEON] = &tn_micro_neon,
#ifndef TN_NO_DOT_PRODUCTS
        [TN_ISA_DOTPROD] = &tn_micro_dotprod,
        [TN_ISA_I8MM] = &tn_micro_i8mm,
#endif
#endif
    };
    return sets[isa];
}

const char *tn_kernel_name(tn_kernel_id kernel)
{
    return kernels[kernel].portable.name;
}

tn_status tn_job_create(tn_kernel_id kernel, const void *layer, int32_t parts,
                        const tn_tuning *tuning, tn_job *job, tn_error *err)
{
    bool portable = tuning->isa == TN_ISA_PORTABLE;
    kernel_form form = portable ? kernels[kernel].portable : kernels[kernel].vectorised;
    *job = (tn_job){form.name, form.run, layer, parts};
    if (portable || !kernels[kernel].tune)
        return TN_OK;
    return kernels[kernel].tune(layer, tuning, job) ? TN_OK : tn_fail_memory(err);
}
