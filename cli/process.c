/* Settings of the whole process, which a library must leave to its host. */
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "cli.h"
#include "tools/json.h"

static atomic_int received;

/* Ending by the signal itself tells a shell to stop its script too. */
static void end_by_signal(void)
{
    int number = atomic_load(&received);
    signal(number, SIG_DFL);
    raise(number);
    _exit(128 + number); /* a container's first process outlives its own signals */
}

static void on_signal(int number)
{
    atomic_store(&received, number);
    tn_file_stop_writing(end_by_signal);
}

void cli_prepare_process(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < TN_COUNT_OF(endings); i++) {
        struct sigaction handled = {.sa_handler = on_signal, .sa_flags = SA_NODEFER}, before;
        if (sigaction(endings[i], &handled, &before) == 0 && before.sa_handler == SIG_IGN)
            sigaction(endings[i], &before, NULL); /* as under nohup */
    }
    signal(SIGXFSZ, SIG_IGN); /* the write then fails, and is cleaned up */
    tn_json_use_library_heap();
}
