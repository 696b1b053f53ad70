#include "refmodel_batch.h"

#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "cli.h"

#define FULL_BAR "##############################"

static void draw_progress(size_t done, size_t failed, size_t count)
{
    enum {
        WIDTH = sizeof FULL_BAR - 1,
        MOST_REDRAWS = 500
    };
    if (done == count)
        fputs("\r\033[K", stderr);
    else if (done % (count / MOST_REDRAWS + 1) == 0)
        fprintf(stderr, "\r[%-*.*s] %zu of %zu, %zu failed", WIDTH, (int)(WIDTH * done / count),
                FULL_BAR, done, count, failed);
}

/* Returns the gravest status among the failures. */
static tn_status print_results(const tn_batch *batch)
{
    size_t failed = 0;
    tn_status gravest = TN_OK;
    for (const tn_batch_case *test = batch->cases; test < batch->cases + batch->count; test++) {
        if (test->outcome == test->expected)
            continue;
        failed++;
        cli_print(stdout, "FAIL %s: %s, expected %s%s%s\n", test->name,
                  tn_outcome_name(test->outcome), tn_outcome_name(test->expected),
                  test->message ? ": " : "", test->message ? test->message : "");
        tn_status status = test->outcome == TN_OK ? TN_BAD_ARGUMENT : test->outcome;
        gravest = status > gravest ? status : gravest;
    }
    printf("%zu passed, %zu failed, in %s\n", batch->count - failed, failed,
           cli_seconds_text(batch->seconds).text);
    return gravest;
}

/* Otherwise each case gives its memory back to the system, and the next faults it in again. */
static void keep_freed_memory(void)
{
#ifdef __GLIBC__
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
#endif
}

static tn_status run_and_report(tn_batch *batch, const char *junit,
                                const tn_refmodel_options *options, tn_error *err)
{
    const char *folder = options->output_dir ? options->output_dir : batch->root;
    TN_TRY(tn_make_folder(folder, err));
    bool is_named = junit != NULL;
    if (!is_named && !(junit = tn_arena_printf(&batch->arena, "%s/junit.xml", folder)))
        return tn_fail_memory(err);
    if (!is_named && tn_junit_owner_of(junit) == TN_WRITTEN_BY_OTHERS)
        return tn_fail(
            err, TN_IO_ERROR,
            "%s: would be overwritten, and is another program's; --junit names the report", junit);
    keep_freed_memory();
    tn_batch_run(batch, options, isatty(STDERR_FILENO) ? draw_progress : NULL);
    tn_status gravest = print_results(batch);
    fflush(stdout);
    TN_TRY(tn_batch_write_junit(batch, junit, err));
    *err = (tn_error){gravest};
    return gravest;
}

tn_status cli_run_batch(const char *root, const char *junit, const tn_refmodel_options *options,
                        tn_error *err)
{
    tn_batch batch;
    tn_status status = tn_batch_find(root, &batch, err);
    if (status == TN_OK)
        status = run_and_report(&batch, junit, options, err);
    tn_batch_free(&batch);
    return status;
}
