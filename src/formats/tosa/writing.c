#include "formats/tosa/writing.h"

void tn_cannot_write(tn_writing *w, const char *format, ...)
{
    if (w->status != TN_OK)
        return;
    tn_error text;
    va_list args;
    va_start(args, format);
    tn_vfail(&text, TN_UNSUPPORTED, format, args);
    va_end(args);
    w->status = tn_fail(w->err, TN_UNSUPPORTED, "TOSA %s %s", tn_tosa_version_name(w->version),
                        text.message);
    if (w->node)
        tn_error_at(w->err, &w->node->origin);
}
