#include "base/error.h"

#include <stdio.h>
#include <string.h>

void tn_make_printable(char *text)
{
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] <= 0x9f) /* a C1 control in UTF-8 */
            at[0] = at[1] = '?';
        else if (*at < ' ' || *at == 0x7f)
            *at = '?';
    }
}

tn_status tn_vfail(tn_error *err, tn_status status, const char *format, va_list args)
{
    char message[sizeof err->message]; /* the arguments may point into `err` */
    vsnprintf(message, sizeof message, format, args);
    tn_make_printable(message);
    memcpy(err->message, message, strlen(message) + 1);
    err->status = status;
    return status;
}

tn_status tn_fail(tn_error *err, tn_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tn_vfail(err, status, format, args);
    va_end(args);
    return status;
}

tn_status tn_fail_memory(tn_error *err)
{
    return tn_fail(err, TN_NO_MEMORY, "out of memory");
}

tn_status tn_error_within(tn_error *err, const char *format, ...)
{
    char context[sizeof err->message / 2];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    return tn_fail(err, err->status, "%s: %s", context, err->message);
}
