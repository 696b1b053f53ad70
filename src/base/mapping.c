#include "base/mapping.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

enum {
    LEAST_SHARED_BYTES = 1 << 16
};

typedef struct shared_copy {
    struct shared_copy *next;
    tn_bytes original;
    uint8_t *data;
    tn_arena arena; /* that holds `data` */
} shared_copy;

struct tn_mapping {
    const tn_file *file;
    const char *path;
    struct stat at_first;
    _Atomic(shared_copy *) copies; /* without a lock, which a fork could leave held */
};

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* Linux stamps files by a clock that ticks every few milliseconds, so a second write within one
 * tick would go unnoticed. */
static void wait_for_next_stamp(struct timespec stamp)
{
#ifdef CLOCK_REALTIME_COARSE
    struct timespec now;
    while (clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0 && same_time(now, stamp))
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
#else
    (void)stamp;
#endif
}

tn_status tn_mapping_create(const tn_file *file, const char *path, tn_mapping **out_mapping,
                            tn_error *err)
{
    *out_mapping = NULL;
    if (!file->mapped)
        return TN_OK;
    tn_mapping *mapping = *out_mapping = tn_alloc(1, sizeof *mapping);
    if (!mapping)
        return tn_fail_memory(err);
    mapping->file = file;
    mapping->path = path;
    atomic_init(&mapping->copies, NULL);
    if (fstat(file->descriptor, &mapping->at_first) == 0)
        wait_for_next_stamp(mapping->at_first.st_ctim);
    return TN_OK;
}

void tn_mapping_free(tn_mapping *mapping)
{
    if (!mapping)
        return;
    for (shared_copy *copy = atomic_load(&mapping->copies), *next; copy; copy = next) {
        next = copy->next;
        tn_arena_free(&copy->arena);
        tn_free(copy);
    }
    tn_free(mapping);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* A writer can put the time of writing back, as `cp -p` does, but not the time of the last change.
 * That one also moves for these harmless causes. */
static bool change_is_explained(const tn_mapping *mapping, const struct stat *now)
{
    const struct stat *first = &mapping->at_first;
    struct stat named;
    return now->st_nlink != first->st_nlink || now->st_mode != first->st_mode ||
           now->st_uid != first->st_uid || now->st_gid != first->st_gid ||
           stat(mapping->path, &named) != 0 || !same_file(&named, first);
}

tn_status tn_mapping_check(const tn_mapping *mapping, tn_error *err)
{
    if (!mapping)
        return TN_OK;
    const struct stat *first = &mapping->at_first;
    struct stat now;
    if (fstat(mapping->file->descriptor, &now) == 0 && same_file(&now, first) &&
        (uintmax_t)now.st_size == mapping->file->bytes.size &&
        same_time(now.st_mtim, first->st_mtim) &&
        (same_time(now.st_ctim, first->st_ctim) || change_is_explained(mapping, &now)))
        return TN_OK;
    return tn_fail(err, TN_IO_ERROR, "the file has changed since it was loaded; load it again");
}

bool tn_mapping_holds(const tn_mapping *mapping, const void *address)
{
    return mapping &&
           (uintptr_t)address - (uintptr_t)mapping->file->bytes.data < mapping->file->bytes.size;
}

/* Reading leaves the mapping's pages out of memory. Should it fail, they serve. */
static void read_part(const tn_file *file, tn_bytes part, uint8_t *to)
{
    size_t done = 0;
    for (ssize_t got = 1; got > 0 && done<part.size; done += got> 0 ? (size_t)got : 0)
        got = pread(file->descriptor, to + done, part.size - done,
                    (off_t)(part.data + done - file->bytes.data));
    memcpy(to + done, part.data + done, part.size - done);
}

static const void *share_copy(tn_mapping *mapping, tn_bytes part)
{
    shared_copy *copy = atomic_load(&mapping->copies);
    for (; copy; copy = copy->next)
        if (copy->original.data == part.data && copy->original.size >= part.size)
            return copy->data;
    if (!(copy = tn_alloc(1, sizeof *copy)) ||
        !(copy->data = tn_arena_alloc(&copy->arena, part.size, 1))) {
        tn_free(copy);
        return NULL;
    }
    copy->original = part;
    read_part(mapping->file, part, copy->data);
    copy->next = atomic_load(&mapping->copies);
    while (!atomic_compare_exchange_weak(&mapping->copies, &copy->next, copy))
        continue;
    return copy->data;
}

const void *tn_mapping_copy(tn_mapping *mapping, const void *data, size_t size, tn_arena *arena)
{
    if (!tn_mapping_holds(mapping, data))
        return data;
    return size < LEAST_SHARED_BYTES ? tn_arena_copy(arena, data, size, 1)
                                     : share_copy(mapping, (tn_bytes){data, size});
}

void tn_mapping_release_pages(const tn_mapping *mapping)
{
    if (mapping)
        madvise((void *)mapping->file->bytes.data, mapping->file->bytes.size, MADV_DONTNEED);
}
