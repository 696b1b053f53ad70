#include "harness.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/memory.h"
#include "tools/json.h"

enum {
    MOST_SECONDS = 10,
    MOST_BYTES = 12 << 20,
    MOST_ITERATIONS = 40
};

static uint64_t choices;

uint32_t fuzz_choice(uint32_t count)
{
    choices = choices * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(choices >> 33) % count;
}

void fuzz_fail(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fputs("FINDING: ", stderr);
    vfprintf(stderr, format, args);
    fputs("\n", stderr);
    va_end(args);
    abort();
}

bool fuzz_ok(tn_status status, const tn_error *err)
{
    if (status == TN_OK)
        return true;
    if (status != err->status || !err->message[0])
        fuzz_fail("status %d comes with the error %d, \"%s\"", status, err->status, err->message);
    for (const char *c = err->message; *c; c++)
        if ((unsigned char)*c < ' ')
            fuzz_fail("a message has the control character %d", *c);
    return false;
}

void fuzz_touch(const void *data, size_t size)
{
    static volatile int sink;
    if (size)
        sink = memcmp(data, (const char *)data + 1, size - 1);
    (void)sink;
}

tn_options fuzz_options(void)
{
    return (tn_options){.threads = 1, .max_memory = MOST_BYTES, .loop_limit = MOST_ITERATIONS};
}

/* libFuzzer's own limits count wall time, which says little on a busy machine. */
static void on_cpu_time(int signal_number)
{
    static const char message[] = "FINDING: the input takes too long\n";
    if (signal_number == SIGXCPU)
        raise(SIGUSR1); /* the driver's RLIMIT_CPU has passed, and libFuzzer is to finish */
    else if (write(STDERR_FILENO, message, sizeof message - 1) != 0)
        abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    tn_json_use_library_heap();
    signal(SIGXCPU, on_cpu_time);
    signal(SIGPROF, on_cpu_time);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MOST_SECONDS}, NULL);
    choices = 0;
    for (size_t i = 0; i < size; i++)
        choices = choices * 131 + data[i];
    tn_budget budget;
    tn_budget_open(&budget, MOST_BYTES, 0);
    fuzz_one((tn_bytes){data, size});
    fuzz_files = (tn_zip){0};
    tn_budget_close(&budget, TN_OK, &(tn_error){0});
    return 0;
}
