/* Which instructions this CPU offers. */
#ifndef TN_BASE_CPU_H
#define TN_BASE_CPU_H

#include "base/error.h"

/* In rising order: each includes those before it. */
typedef enum tn_isa {
    TN_ISA_PORTABLE,
    TN_ISA_AVX2, /* with FMA */
    TN_ISA_COUNT
} tn_isa;

const char *tn_isa_name(tn_isa isa);
tn_isa tn_isa_of_cpu(void);
/* The CPU's, capped by the environment variable TENON_ISA. An unknown name there is an error. */
tn_status tn_isa_allowed(tn_isa *isa, tn_error *err);

#endif
