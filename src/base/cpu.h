/* Which instructions this CPU offers. */
#ifndef TN_BASE_CPU_H
#define TN_BASE_CPU_H

#include <stdbool.h>

#include "base/error.h"
#include "base/instruction_sets.h"

/* The sets of this architecture, slowest first. A CPU may offer one without the one before it:
 * many have AVX-512 VNNI and no AVX-VNNI. */
typedef enum tn_isa {
    TN_ISA_PORTABLE,
#define TN_ISA_OF(id, ...) TN_ISA_##id,
    TN_ALL_SETS(TN_ISA_OF) TN_ISA_COUNT
#undef TN_ISA_OF
} tn_isa;

const char *tn_isa_name(tn_isa isa);
/* Whether the CPU, the operating system and this build all support the set. */
bool tn_isa_offered(tn_isa isa);
static inline bool tn_isa_has_bf16(tn_isa isa)
{
#if defined(__x86_64__)
    return isa == TN_ISA_AVX512BF16;
#else
    return isa == TN_ISA_COUNT;
#endif
}
/* Whether floats can be added at full speed beside two multiply-adds, as from Zen 3 on. */
bool tn_cpu_has_spare_adders(void);
/* The last set offered, up to the one that the environment variable TENON_ISA names. An unknown
 * name there is an error. */
tn_status tn_isa_allowed(tn_isa *isa, tn_error *err);

#endif
