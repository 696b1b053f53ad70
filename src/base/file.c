#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

/* An endless stream such as /dev/zero must not fill the memory. */
#define MAX_STREAM_BYTES ((size_t)1 << 30)
/* Below this, reading costs less than mapping, and unmapping interrupts the other threads. */
#define MIN_MAPPED_BYTES 16384
/* A signal does not interrupt a write to a disk. */
#define MAX_WRITE_BYTES ((size_t)1 << 22)
#define MAX_LINKS 40
#define ASIDE_MAX (PATH_MAX + 64)

static tn_status fail_errno(tn_error *err, const char *path, const char *action)
{
    return tn_fail(err, TN_IO_ERROR, "%s: cannot %s: %s", path, action, strerror(errno));
}

static tn_status read_stream(int descriptor, const char *path, tn_file *file, tn_error *err)
{
    tn_buffer buffer = {0};
    tn_status status = TN_OK;
    char chunk[16384];
    tn_buffer_extend(&buffer, 0);
    for (ssize_t got = 1; got != 0 && status == TN_OK;) {
        got = read(descriptor, chunk, sizeof chunk);
        if (got < 0 && errno != EINTR)
            status = fail_errno(err, path, "read");
        else if (buffer.size > MAX_STREAM_BYTES)
            status =
                tn_fail(err, TN_LIMIT,
                        "%s: is past the limit of 1 GiB for a stream; save it to a file", path);
        else {
            tn_buffer_append(&buffer, chunk, got > 0 ? (size_t)got : 0);
            status = tn_buffer_status(&buffer, err);
        }
    }
    if (status == TN_OK)
        file->bytes = tn_buffer_bytes(&buffer);
    else
        tn_buffer_free(&buffer);
    return status;
}

tn_status tn_file_open(const char *path, tn_file *file, tn_error *err)
{
    *file = (tn_file){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(err, path, "open");
    struct stat about;
    void *start = MAP_FAILED;
    bool is_large = fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode) &&
                    about.st_size >= MIN_MAPPED_BYTES;
    errno = ENOMEM;
    if (is_large && (uintmax_t)about.st_size <= PTRDIFF_MAX)
        start = mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    tn_status status = TN_OK;
    if (start != MAP_FAILED)
        *file = (tn_file){{start, (size_t)about.st_size}, true};
    else if (is_large && errno == ENOMEM)
        status = tn_fail(err, TN_NO_MEMORY,
                         "%s: its %jd bytes are past the process's memory limit (ulimit -v)", path,
                         (intmax_t)about.st_size);
    else
        status = read_stream(descriptor, path, file, err);
    close(descriptor);
    return status;
}

void tn_file_close(tn_file *file)
{
    if (file->mapped)
        munmap((void *)file->bytes.data, file->bytes.size);
    else
        tn_free((void *)file->bytes.data);
    *file = (tn_file){0};
}

void tn_file_release_pages(const tn_file *file)
{
    if (file->mapped)
        madvise((void *)file->bytes.data, file->bytes.size, MADV_DONTNEED);
}

static atomic_int writers; /* threads that may have a temporary file */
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

/* Makes a new file beside `target`, with its permissions if it exists. */
static int open_aside(const char *target, char aside[ASIDE_MAX])
{
    static atomic_uint serial;
    int descriptor;
    do {
        snprintf(aside, ASIDE_MAX, "%.*s.tenon-%ld-%u", folder_length(target), target,
                 (long)getpid(), atomic_fetch_add(&serial, 1));
        descriptor = is_stopped() ? -1 : open(aside, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor < 0 && errno == EEXIST);
    struct stat old;
    if (descriptor >= 0 && stat(target, &old) == 0)
        fchmod(descriptor, old.st_mode & 0777);
    return descriptor;
}

/* Anything but a regular file cannot be renamed over. Opening a folder gives the right error. */
static bool is_written_directly(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && (!S_ISREG(about.st_mode) || names_a_descriptor(path));
}

/* The first is renamed only after the others are in place, and so on down the list. */
static tn_status replace_files(const tn_file_contents *files, size_t count, tn_error *err)
{
    if (count == 0)
        return TN_OK;
    if (is_written_directly(files->path))
        return replace_files(files + 1, count - 1, err);
    char target[PATH_MAX], aside[ASIDE_MAX];
    int descriptor = follow_links(files->path, target) ? open_aside(target, aside) : -1;
    if (descriptor < 0)
        return fail_errno(err, files->path, "write");
    tn_status status = write_and_close(descriptor, files->parts, files->part_count)
                           ? replace_files(files + 1, count - 1, err)
                           : fail_errno(err, files->path, "write");
    if (status == TN_OK && rename(aside, target) != 0)
        status = fail_errno(err, files->path, "write");
    if (status != TN_OK)
        unlink(aside);
    return status;
}

tn_status tn_file_write_together(const tn_file_contents *files, size_t count, tn_error *err)
{
    /* A pipe may block, so it is not among the writers that a signal waits for. */
    for (const tn_file_contents *file = files; file < files + count; file++) {
        if (!is_written_directly(file->path))
            continue;
        int descriptor = open(file->path, O_WRONLY | O_APPEND | O_CLOEXEC);
        if (descriptor < 0 || !write_and_close(descriptor, file->parts, file->part_count))
            return fail_errno(err, file->path, "write");
    }
    atomic_fetch_add(&writers, 1);
    tn_status status = replace_files(files, count, err);
    if (atomic_fetch_sub(&writers, 1) == 1 && atomic_load(&when_stopped))
        atomic_load (&when_stopped)();
    return status;
}

tn_status tn_file_write(const char *path, const tn_bytes *parts, size_t part_count, tn_error *err)
{
    return tn_file_write_together(&(tn_file_contents){path, parts, part_count}, 1, err);
}

void tn_file_stop_writing(void (*then)(void))
{
    atomic_store(&when_stopped, then);
    if (atomic_load(&writers) == 0)
        then();
}

tn_status tn_make_folder(const char *path, tn_error *err)
{
    char prefix[PATH_MAX];
    size_t length = strlen(path);
    if (length == 0 || length >= sizeof prefix)
        return tn_fail(err, TN_BAD_ARGUMENT, "a folder's path has %zu characters, wanted 1 to %zu",
                       length, sizeof prefix - 1);
    struct stat about;
    if (stat(path, &about) == 0 && S_ISDIR(about.st_mode))
        return TN_OK;
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        memcpy(prefix, path, end);
        prefix[end] = '\0';
        if (mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return fail_errno(err, prefix, "make the folder");
    }
    if (stat(path, &about) != 0 || !S_ISDIR(about.st_mode))
        return tn_fail(err, TN_IO_ERROR, "%s: is a file, wanted a folder", path);
    return TN_OK;
}
