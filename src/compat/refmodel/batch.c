/* A tree of tests, run by a few threads that each take the next case. */
#include <dirent.h>
#include <errno.h>
#include <jansson.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "compat/refmodel/refmodel.h"

#define DESC_FILE "desc.json"

enum {
    WORKER_STACK_BYTES = 8 << 20 /* some systems' default is too small for deeply nested graphs */
};

/* The folders being searched, innermost first: a link back to one of them is not followed. */
typedef struct ancestor {
    struct stat identity;
    const struct ancestor *parent;
} ancestor;

static bool is_new_folder(const char *path, ancestor *self)
{
    if (stat(path, &self->identity) != 0 || !S_ISDIR(self->identity.st_mode))
        return false;
    for (const ancestor *other = self->parent; other; other = other->parent)
        if (other->identity.st_ino == self->identity.st_ino &&
            other->identity.st_dev == self->identity.st_dev)
            return false;
    return true;
}

static tn_status add_case(tn_batch *batch, const char *path, tn_error *err)
{
    if (!tn_arena_reserve(&batch->arena, &batch->cases, batch->count, &batch->capacity,
                          sizeof *batch->cases))
        return tn_fail_memory(err);
    const char *below_root = path + strlen(batch->root);
    batch->cases[batch->count++] = (tn_batch_case){.name = *below_root ? below_root + 1 : "."};
    return TN_OK;
}

static tn_status search(tn_batch *batch, const char *path, const ancestor *self, tn_error *err)
{
    DIR *folder = opendir(path);
    if (!folder)
        return tn_fail(err, TN_IO_ERROR, "%s: %s", path, strerror(errno));
    tn_status status = TN_OK;
    for (const struct dirent *entry; status == TN_OK && (entry = readdir(folder));) {
        if (strcmp(entry->d_name, DESC_FILE) == 0) {
            status = add_case(batch, path, err);
        } else if (entry->d_name[0] != '.' && entry->d_type != DT_REG) {
            const char *inner = tn_arena_printf(&batch->arena, "%s/%s", path, entry->d_name);
            ancestor child = {.parent = self};
            if (!inner)
                status = tn_fail_memory(err);
            else if (is_new_folder(inner, &child))
                status = search(batch, inner, &child, err);
        }
    }
    closedir(folder);
    return status;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const tn_batch_case *)a)->name, ((const tn_batch_case *)b)->name);
}

tn_status tn_batch_find(const char *root, tn_batch *batch, tn_error *err)
{
    *batch = (tn_batch){.root = root};
    ancestor top = {0};
    is_new_folder(root, &top);
    TN_TRY(search(batch, root, &top, err));
    if (!batch->count)
        return tn_fail(err, TN_BAD_ARGUMENT, "%s: no folder in it has a " DESC_FILE, root);
    qsort(batch->cases, batch->count, sizeof *batch->cases, by_name);
    return TN_OK;
}

static void run_case(const char *root, tn_refmodel_options options, tn_batch_case *test)
{
    double start = tn_seconds_now();
    tn_arena arena = {0};
    tn_error err;
    bool has_output_dir = options.output_dir != NULL;
    options.shared.threads = 1;
    options.test_desc = tn_arena_printf(&arena, "%s/%s/" DESC_FILE, root, test->name);
    if (has_output_dir)
        options.output_dir = tn_arena_printf(&arena, "%s/%s", options.output_dir, test->name);
    test->outcome = !options.test_desc || (has_output_dir && !options.output_dir)
                        ? tn_fail_memory(&err)
                        : tn_refmodel_run(&options, &test->expected, &err);
    if (test->outcome != TN_OK && (test->message = tn_alloc(strlen(err.message) + 1, 1)))
        memcpy(test->message, err.message, strlen(err.message) + 1);
    tn_arena_free(&arena);
    test->seconds = tn_seconds_now() - start;
}

typedef struct queue {
    tn_batch *batch;
    const tn_refmodel_options *options;
    tn_batch_progress *progress;
    atomic_size_t next;
    pthread_mutex_t lock; /* over the rest, and calls to `progress` */
    size_t done, failed;
} queue;

static void *work(void *shared)
{
    queue *q = shared;
    for (size_t i; (i = atomic_fetch_add(&q->next, 1)) < q->batch->count;) {
        tn_batch_case *test = &q->batch->cases[i];
        run_case(q->batch->root, *q->options, test);
        if (!q->progress)
            continue;
        pthread_mutex_lock(&q->lock);
        q->failed += test->outcome != test->expected;
        q->progress(++q->done, q->failed, q->batch->count);
        pthread_mutex_unlock(&q->lock);
    }
    return NULL;
}

void tn_batch_run(tn_batch *batch, const tn_refmodel_options *options, tn_batch_progress *progress)
{
    double start = tn_seconds_now();
    queue q = {batch, options, progress, .lock = PTHREAD_MUTEX_INITIALIZER};
    int64_t wanted = options->shared.threads ? options->shared.threads : tn_cpu_count();
    wanted = tn_min(tn_min(wanted, TN_MAX_THREADS), (int64_t)batch->count);
    json_object_seed(0);

    /* The caller works too, so the batch finishes even if no thread can be started. */
    pthread_t helpers[TN_MAX_THREADS];
    pthread_attr_t attributes;
    int started = 0;
    if (pthread_attr_init(&attributes) == 0) {
        pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
        while (started + 1 < wanted &&
               pthread_create(&helpers[started], &attributes, work, &q) == 0)
            started++;
        pthread_attr_destroy(&attributes);
    }
    work(&q);
    while (started)
        pthread_join(helpers[--started], NULL);
    batch->seconds = tn_seconds_now() - start;
}

void tn_batch_free(tn_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        tn_free(batch->cases[i].message);
    tn_arena_free(&batch->arena);
}
