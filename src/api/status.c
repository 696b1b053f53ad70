#include "api/api.h"

static _Thread_local tn_error last_error;

const char *tn_version(void)
{
    return TN_VERSION_TEXT;
}

const char *tn_last_error(void)
{
    return last_error.message;
}

tn_status tn_publish(tn_status status, const tn_error *err)
{
    if (status != TN_OK)
        last_error = *err;
    return status;
}

tn_status tn_publish_misuse(const char *function, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tn_vfail(&last_error, TN_BAD_ARGUMENT, format, args);
    va_end(args);
    return tn_error_within(&last_error, "%s", function);
}
