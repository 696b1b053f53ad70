#include "lower/versions/standardising.h"

const char *tn_standard_name(tn_tosa_spec spec)
{
    return spec == TN_SPEC_1_1 ? "1.1" : "1.0";
}

void tn_note_inexact(tn_builder *b, tn_standardising *s, const char *format, ...)
{
    tn_error text;
    va_list args;
    va_start(args, format);
    tn_vfail(&text, TN_UNSUPPORTED, format, args);
    va_end(args);
    if (s->options->exact) {
        tn_build_fail(b, TN_UNSUPPORTED, "TOSA %s has no exact form; without --exact, %s",
                      tn_standard_name(s->options->spec), text.message);
    } else if (s->options->notes) {
        tn_error_at(&text, &b->origin);
        tn_buffer_printf(s->options->notes, "note: %s\n", text.message);
    }
}
