/* `fail_allocations WORDS...` runs `tenon WORDS...` in this process again and again, failing its
 * allocation 1, 2, 3 and on. Each run must report that memory ran out, and hold nothing afterwards.
 * Prints how many allocations there were. The linker puts this in place of the command's main. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

int command_main(int argc, char **argv) __asm__("__real_main");
int sweep_main(int argc, char **argv) __asm__("__wrap_main");

static int lowest_free_descriptor(void)
{
    int descriptor = dup(STDOUT_FILENO);
    close(descriptor);
    return descriptor;
}

/* The end of what the command has printed since the last call. */
static const char *take_output(void)
{
    static char text[4096];
    off_t size = lseek(STDERR_FILENO, 0, SEEK_CUR), room = sizeof text - 1;
    ssize_t got = pread(STDERR_FILENO, text, (size_t)(size < room ? size : room),
                        size > room ? size - room : 0);
    text[got > 0 ? got : 0] = '\0';
    lseek(STDERR_FILENO, 0, SEEK_SET);
    return text;
}

static int run_failing(uint64_t ordinal, int argc, char **argv)
{
    tn_fail_allocation(ordinal);
    int status = command_main(argc, argv);
    tn_fail_allocation(0);
    fflush(NULL);
    return status;
}

int sweep_main(int argc, char **argv)
{
    FILE *report = fdopen(dup(STDOUT_FILENO), "w"), *output = tmpfile();
    if (!report || !output || dup2(fileno(output), STDOUT_FILENO) < 0 ||
        dup2(fileno(output), STDERR_FILENO) < 0)
        return EXIT_FAILURE;
    setvbuf(report, NULL, _IONBF, 0);
    int64_t held = tn_held_bytes();
    int descriptor = lowest_free_descriptor();
    for (uint64_t ordinal = 1;; ordinal++) {
        uint64_t before = tn_allocation_count();
        int status = run_failing(ordinal, argc, argv);
        bool failed = tn_allocation_count() - before >= ordinal;
        const char *text = take_output();
        const char *fault = tn_held_bytes() != held                    ? "leaks memory"
                            : lowest_free_descriptor() != descriptor   ? "leaks a file"
                            : failed && status == 0                    ? "succeeds"
                            : failed && !strstr(text, "out of memory") ? "gives another cause"
                                                                       : NULL;
        if (fault) {
            fprintf(report, "without allocation %" PRIu64 ", it %s:\n%s", ordinal, fault, text);
            return EXIT_FAILURE;
        }
        if (!failed) {
            fprintf(report, "%" PRIu64 " allocations, then status %d\n", ordinal - 1, status);
            return EXIT_SUCCESS;
        }
    }
}
