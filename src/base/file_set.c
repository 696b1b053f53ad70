#include "base/file_set.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

/* A signal does not interrupt a write to a disk. */
#define MAX_WRITE_BYTES ((size_t)1 << 22)
#define MAX_LINKS 40

typedef struct tn_file_change {
    const char *path;   /* as the user knows it */
    const char *target; /* where its links lead */
    const char *fresh;  /* the new contents, under a temporary name; NULL for a removal */
    const char *parked; /* the temporary name for the old file */
    bool is_parked, is_in_place;
} change;

static tn_status fail_errno(tn_error *err, const char *path, const char *action)
{
    return tn_fail(err, TN_IO_ERROR, "%s: cannot %s: %s", path, action, strerror(errno));
}

static atomic_int writers; /* sets that may have a temporary file */
static void (*_Atomic when_stopped)(void);

static bool is_stopped(void)
{
    if (!atomic_load(&when_stopped))
        return false;
    errno = ECANCELED;
    return true;
}

/* Closes the descriptor either way. On failure errno says why. */
static bool write_and_close(int descriptor, const tn_bytes *parts, size_t part_count)
{
    for (size_t i = 0; i < part_count; i++) {
        for (size_t done = 0; done < parts[i].size;) {
            size_t size =
                parts[i].size - done < MAX_WRITE_BYTES ? parts[i].size - done : MAX_WRITE_BYTES;
            ssize_t wrote = is_stopped() ? -1 : write(descriptor, parts[i].data + done, size);
            if (wrote < 0 && errno != EINTR) {
                int cause = errno;
                close(descriptor);
                errno = cause;
                return false;
            }
            done += wrote > 0 ? (size_t)wrote : 0;
        }
    }
    return close(descriptor) == 0;
}

/* Links such as /dev/stdout lead to an open file, which a rename would replace unseen. */
static bool names_a_descriptor(const char *path)
{
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           strncmp(path, "/proc/self/fd/", 14) == 0;
}

bool tn_path_is_stream(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && !S_ISDIR(about.st_mode) &&
           (!S_ISREG(about.st_mode) || names_a_descriptor(path));
}

static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* The file that `path` leads to, which need not exist yet. On failure errno says why. */
static bool follow_links(const char *path, char target[PATH_MAX])
{
    struct stat about;
    if (stat(path, &about) != 0 && errno != ENOENT)
        return false; /* such as a link that the system forbids to follow */
    char link[PATH_MAX];
    snprintf(target, PATH_MAX, "%s", path);
    for (int hops = 0; hops < MAX_LINKS; hops++) {
        ssize_t length = readlink(target, link, sizeof link);
        if (length <= 0)
            return true;
        int kept = link[0] == '/' ? 0 : folder_length(target);
        if (kept + length >= PATH_MAX)
            break;
        memcpy(target + kept, link, (size_t)length);
        target[kept + length] = '\0';
    }
    errno = ENAMETOOLONG;
    return false;
}

/* Anything but a regular file cannot be renamed over. Opening a folder gives the right error. */
static bool is_written_directly(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && (!S_ISREG(about.st_mode) || names_a_descriptor(path));
}

static const char *temporary_name(tn_arena *arena, const char *target)
{
    static atomic_uint serial;
    const char *name;
    struct stat about;
    do
        name = tn_arena_printf(arena, "%.*s.tenon-%ld-%u", folder_length(target), target,
                               (long)getpid(), atomic_fetch_add(&serial, 1));
    while (name && lstat(name, &about) == 0);
    return name;
}

/* NULL when memory runs out. */
static change *add_change(tn_file_set *set, const char *path, const char *target)
{
    change added = {.path = tn_arena_printf(&set->arena, "%s", path),
                    .target = tn_arena_printf(&set->arena, "%s", target)};
    if (!added.path || !added.target ||
        !tn_name_map_put(&set->paths, &set->arena, added.path, set) ||
        !tn_arena_reserve(&set->arena, &set->changes, set->count, &set->capacity, sizeof added))
        return NULL;
    if (set->count == 0)
        atomic_fetch_add(&writers, 1);
    set->changes[set->count] = added;
    return &set->changes[set->count++];
}

tn_status tn_file_set_add(tn_file_set *set, const char *path, const tn_bytes *parts,
                          size_t part_count, tn_error *err)
{
    int descriptor;
    char target[PATH_MAX];
    if (is_written_directly(path)) {
        /* A pipe may block, so it is not among the writers that a signal waits for. */
        descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    } else if (follow_links(path, target)) {
        change *added = add_change(set, path, target);
        if (!added)
            return tn_fail_memory(err);
        const char *name;
        do {
            if (!(name = temporary_name(&set->arena, target)))
                return tn_fail_memory(err);
            descriptor =
                is_stopped() ? -1 : open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        } while (descriptor < 0 && errno == EEXIST);
        added->fresh = descriptor >= 0 ? name : NULL;
        struct stat old;
        if (descriptor >= 0 && stat(target, &old) == 0)
            fchmod(descriptor, (old.st_mode & 0777) | S_IRUSR);
    } else {
        descriptor = -1;
    }
    if (descriptor < 0 || !write_and_close(descriptor, parts, part_count))
        return fail_errno(err, path, "write");
    return TN_OK;
}

tn_status tn_file_set_remove(tn_file_set *set, const char *path, tn_error *err)
{
    return tn_file_set_has(set, path) || add_change(set, path, path) ? TN_OK : tn_fail_memory(err);
}

bool tn_file_set_has(const tn_file_set *set, const char *path)
{
    return tn_name_map_get(&set->paths, path) != NULL;
}

/* On Linux this advice starts the writing, so that many files then share one wait for the disk. */
static void start_syncing(const char *path)
{
#ifdef POSIX_FADV_DONTNEED
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
        close(descriptor);
    }
#else
    (void)path;
#endif
}

/* On failure errno says why. */
static bool sync_file(const char *path)
{
    int descriptor = is_stopped() ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_synced = fsync(descriptor) == 0 || errno == EINVAL; /* some file systems cannot */
    int cause = errno;
    close(descriptor);
    errno = cause;
    return is_synced;
}

/* Without this, a power cut could keep the rename and lose both the old and the new contents. Files
 * that replace nothing can lose nothing, and need not wait. */
static tn_status sync_replacements(const tn_file_set *set, tn_error *err)
{
    const change *end = set->changes + set->count;
    bool replaces = false;
    for (const change *c = set->changes; c < end && !replaces; c++)
        replaces = access(c->target, F_OK) == 0;
    for (const change *c = set->changes; c < end && replaces && set->count > 1; c++)
        if (c->fresh)
            start_syncing(c->fresh);
    for (const change *c = set->changes; c < end && replaces; c++)
        if (c->fresh && !sync_file(c->fresh))
            return fail_errno(err, c->path, "write");
    return TN_OK;
}

/* All the old files leave before a new one comes, so not even a kill mixes the two. A lone file
 * needs only its rename. */
static tn_status exchange(tn_file_set *set, tn_error *err)
{
    bool is_lone = set->count == 1 && set->changes->fresh;
    for (size_t i = set->count; !is_lone && i-- > 0;) {
        change *c = &set->changes[i];
        if (!(c->parked = temporary_name(&set->arena, c->target)))
            return tn_fail_memory(err);
        c->is_parked = rename(c->target, c->parked) == 0;
        if (!c->is_parked && errno != ENOENT)
            return fail_errno(err, c->path, c->fresh ? "write" : "remove");
    }
    for (change *c = set->changes; c < set->changes + set->count; c++) {
        c->is_in_place = c->fresh && rename(c->fresh, c->target) == 0;
        if (c->fresh && !c->is_in_place)
            return fail_errno(err, c->path, "write");
    }
    return TN_OK;
}

static void clean_up(const tn_file_set *set, bool keeps_new)
{
    const change *end = set->changes + set->count;
    for (const change *c = set->changes; c < end && !keeps_new; c++)
        if (c->fresh)
            unlink(c->is_in_place ? c->target : c->fresh);
    for (const change *c = set->changes; c < end; c++)
        if (c->is_parked && keeps_new)
            unlink(c->parked);
        else if (c->is_parked)
            rename(c->parked, c->target);
}

tn_status tn_file_set_finish(tn_file_set *set, tn_status status, tn_error *err)
{
    if (set->count) {
        if (status == TN_OK)
            status = sync_replacements(set, err);
        if (status == TN_OK)
            status = exchange(set, err);
        clean_up(set, status == TN_OK);
        if (atomic_fetch_sub(&writers, 1) == 1 && atomic_load(&when_stopped))
            atomic_load (&when_stopped)();
    }
    tn_arena_free(&set->arena);
    *set = (tn_file_set){0};
    return status;
}

tn_status tn_file_write(const char *path, const tn_bytes *parts, size_t part_count, tn_error *err)
{
    tn_file_set set = {0};
    return tn_file_set_finish(&set, tn_file_set_add(&set, path, parts, part_count, err), err);
}

void tn_file_stop_writing(void (*then)(void))
{
    atomic_store(&when_stopped, then);
    if (atomic_load(&writers) == 0)
        then();
}
