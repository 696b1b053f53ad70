/* The linker sends the library's questions about the CPU here, in a program whose later sets are
 * emulated. Where the CPU has AVX2, it offers those and no other. */
#include <stdlib.h>
#include <string.h>

#include "base/cpu.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
bool __real_tn_isa_offered(tn_isa isa);
bool __wrap_tn_isa_offered(tn_isa isa);
tn_status __wrap_tn_isa_allowed(tn_isa *isa, tn_error *err);

bool __wrap_tn_isa_offered(tn_isa isa)
{
    return isa == TN_ISA_PORTABLE || (isa > TN_ISA_AVX2 && __real_tn_isa_offered(TN_ISA_AVX2));
}

tn_status __wrap_tn_isa_allowed(tn_isa *isa, tn_error *err)
{
    const char *cap = getenv("TENON_ISA");
    for (tn_isa set = 0; set < TN_ISA_COUNT; set++) {
        if (__wrap_tn_isa_offered(set))
            *isa = set;
        if (cap && strcmp(cap, tn_isa_name(set)) == 0)
            break;
    }
    (void)err;
    return TN_OK;
}
// NOLINTEND(bugprone-reserved-identifier)
