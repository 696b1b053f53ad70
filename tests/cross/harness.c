#include "cmocka.h"

#include <stdarg.h>
#include <stdlib.h>

int harness_run(const struct CMUnitTest *tests, size_t count, int (*before)(void **state),
                int (*after)(void **state))
{
    void *state = NULL;
    if (before && before(&state))
        return 1;
    for (size_t i = 0; i < count; i++) {
        printf("%s\n", tests[i].name);
        fflush(stdout);
        tests[i].run(&state);
    }
    printf("%zu tests passed\n", count);
    return after && after(&state);
}

void harness_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("%s:%d: ", file, line);
    vprintf(format, arguments);
    printf("\n");
    va_end(arguments);
    exit(1);
}

void harness_in_range(uintmax_t value, uintmax_t low, uintmax_t high, const char *file, int line)
{
    if (value < low || value > high)
        harness_fail(file, line, "%ju is not within %ju..%ju", value, low, high);
}
