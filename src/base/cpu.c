#include "base/cpu.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define SET(name) (1U << TN_ISA_##name)
#define NAME(id, name, ...) #name,
#define CHOICE(id, name, ...) " or " #name

static const char *const names[] = {"portable", TN_ALL_SETS(NAME)};
static const char choices[] = "portable" TN_ALL_SETS(CHOICE);

#if defined(__x86_64__)
#include <cpuid.h>

/* __builtin_cpu_supports also asks whether the operating system saves the registers. */
static unsigned detect(void)
{
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return 0;
    unsigned sets = SET(AVX2);
#ifndef TN_NO_DOT_PRODUCTS
    /* Few compilers know AVX-VNNI by name there. It needs no registers beyond AVX2's. */
    unsigned last_subleaf, features = 0, b, c, d;
    if (__get_cpuid_count(7, 0, &last_subleaf, &b, &c, &d) && last_subleaf >= 1)
        __get_cpuid_count(7, 1, &features, &b, &c, &d);
    const unsigned avxvnni = 1U << 4, bf16 = 1U << 5;
    if (features & avxvnni)
        sets |= SET(AVXVNNI);
    if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512vnni") ||
        !__builtin_cpu_supports("bmi2"))
        return sets;
    sets |= SET(AVX512VNNI);
    if (__builtin_cpu_supports("avx512vbmi"))
        sets |= SET(AVX512VBMI) | (features & bf16 ? SET(AVX512BF16) : 0);
#endif
    return sets;
}

static bool detect_spare_adders(void)
{
    unsigned version = 0, b, c, d;
    const unsigned zen3 = 0x19;
    return __builtin_cpu_is("amd") && __get_cpuid(1, &version, &b, &c, &d) &&
           (version >> 8 & 15) + (version >> 20 & 255) >= zen3;
}

#elif defined(__AARCH64EL__)
#ifdef __linux__
#include <sys/auxv.h>
#endif

static unsigned detect(void)
{
    unsigned sets = SET(NEON);
#if defined(__linux__) && !defined(TN_NO_DOT_PRODUCTS)
    /* HWCAP_ASIMDDP and HWCAP2_I8MM, which older C libraries do not define. */
    const unsigned long dotprod = 1UL << 20, i8mm = 1UL << 13;
    if (getauxval(AT_HWCAP) & dotprod)
        sets |= SET(DOTPROD) | (getauxval(AT_HWCAP2) & i8mm ? SET(I8MM) : 0);
#elif defined(__ARM_FEATURE_DOTPROD) && !defined(TN_NO_DOT_PRODUCTS)
    sets |= SET(DOTPROD); /* the whole build assumes it, as on macOS */
#endif
    return sets;
}

#else
static unsigned detect(void)
{
    return 0;
}
#endif

const char *tn_isa_name(tn_isa isa)
{
    return names[isa];
}

bool tn_isa_offered(tn_isa isa)
{
    static atomic_uint sets; /* kept, because asking is slow in a virtual machine */
    if (!sets)
        sets = SET(PORTABLE) | detect();
    return sets >> isa & 1;
}

bool tn_cpu_has_spare_adders(void)
{
#if defined(__x86_64__)
    static atomic_int answer; /* 1 more */
    if (!answer)
        answer = 1 + detect_spare_adders();
    return answer > 1;
#else
    return false;
#endif
}

tn_status tn_isa_allowed(tn_isa *isa, tn_error *err)
{
    const char *cap = getenv("TENON_ISA");
    for (tn_isa set = 0; set < TN_ISA_COUNT; set++) {
        if (tn_isa_offered(set))
            *isa = set;
        if (cap && strcmp(cap, names[set]) == 0)
            return TN_OK;
    }
    if (cap && *cap)
        return tn_fail(err, TN_BAD_ARGUMENT, "TENON_ISA is \"%.40s\", wanted %s", cap, choices);
    return TN_OK;
}
