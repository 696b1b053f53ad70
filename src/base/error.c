#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* The length of the well-formed UTF-8 character at `at`; 0 if there is none. */
static int decode(const unsigned char *at, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    int length = *at < 0x80 ? 1 : *at < 0xc0 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    *code = length > 1 ? *at & 0xffu >> length : *at;
    for (int i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (at[i] & 0x3fu);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

/* C0 and C1 controls, line separators, and the marks that reorder text. */
static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void tn_make_printable(char *text)
{
    for (char *at = text; *at;) {
        uint32_t code;
        int length = decode((const unsigned char *)at, &code), taken = length ? length : 1;
        if (!length || is_control(code))
            memset(at, '?', (size_t)taken);
        at += taken;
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
