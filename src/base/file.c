#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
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
        *file = (tn_file){{start, (size_t)about.st_size}, true, descriptor};
    else if (is_large && errno == ENOMEM)
        status = tn_fail(err, TN_NO_MEMORY,
                         "%s: its %jd bytes are past the process's memory limit (ulimit -v)", path,
                         (intmax_t)about.st_size);
    else
        status = read_stream(descriptor, path, file, err);
    if (!file->mapped)
        close(descriptor);
    return status;
}

void tn_file_close(tn_file *file)
{
    if (file->mapped) {
        munmap((void *)file->bytes.data, file->bytes.size);
        close(file->descriptor);
    } else {
        tn_free((void *)file->bytes.data);
    }
    *file = (tn_file){0};
}

tn_file_owner tn_file_owner_of(const char *path, const char *mark, size_t reach)
{
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size == 0)
        return TN_NOTHING_TO_LOSE;
    char start[2048];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return TN_WRITTEN_BY_OTHERS;
    ssize_t size = read(descriptor, start, reach < sizeof start ? reach : sizeof start);
    close(descriptor);
    for (ssize_t at = 0, length = (ssize_t)strlen(mark); at + length <= size; at++)
        if (memcmp(start + at, mark, (size_t)length) == 0)
            return TN_WRITTEN_BY_TENON;
    return TN_WRITTEN_BY_OTHERS;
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
