#include "base/rounding_mode.h"

/* x86 keeps a mode for SSE and one for x87. A program may set either alone, and fegetround reads
 * only one of them, so the arithmetic is asked too. */
static bool rounds_to_nearest(void)
{
    static const volatile float tiny = 0x1p-30F;
    return fegetround() == FE_TONEAREST && 1 + tiny == 1 - tiny;
}

void tn_round_to_nearest(tn_callers_mode *out_mode)
{
    out_mode->was_changed = !rounds_to_nearest();
    if (out_mode->was_changed) {
        fegetenv(&out_mode->environment);
        fesetround(FE_TONEAREST);
    }
}

void tn_restore_mode(const tn_callers_mode *mode)
{
    if (mode->was_changed)
        fesetenv(&mode->environment);
}
