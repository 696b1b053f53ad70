#include "base/cpu.h"

#include <stdlib.h>
#include <string.h>

static const char *const names[TN_ISA_COUNT] = {"portable", "avx2"};

const char *tn_isa_name(tn_isa isa)
{
    return names[isa];
}

tn_isa tn_isa_of_cpu(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return TN_ISA_AVX2;
#endif
    return TN_ISA_PORTABLE;
}

tn_status tn_isa_allowed(tn_isa *isa, tn_error *err)
{
    const char *cap = getenv("TENON_ISA");
    *isa = tn_isa_of_cpu();
    if (!cap || !*cap)
        return TN_OK;
    for (tn_isa named = 0; named < TN_ISA_COUNT; named++) {
        if (strcmp(cap, names[named]) == 0) {
            *isa = named < *isa ? named : *isa;
            return TN_OK;
        }
    }
    return tn_fail(err, TN_BAD_ARGUMENT, "TENON_ISA is \"%.40s\", wanted portable or avx2", cap);
}
