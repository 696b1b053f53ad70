/* Whole files, in and out. Errors start with the path. */
#ifndef TN_BASE_FILE_H
#define TN_BASE_FILE_H

#include "base/buffer.h"

typedef struct tn_file {
    tn_bytes bytes;
    bool mapped;
    int descriptor; /* open while it is mapped */
} tn_file;

/* Maps a regular file read-only, and reads a small one or a pipe to its end. */
tn_status tn_file_open(const char *path, tn_file *file, tn_error *err);
/* Safe on a zeroed tn_file. */
void tn_file_close(tn_file *file);

/* A pipe, a device, or a name such as /dev/stdout. */
bool tn_path_is_stream(const char *path);

/* Writes the parts aside and renames the result, so `path` holds the old file or the whole new
 * one, even after a power cut. A path that is no regular file (a pipe, /dev/stdout) is written
 * directly. */
tn_status tn_file_write(const char *path, const tn_bytes *parts, size_t part_count, tn_error *err);

/* For the signal handler of a program that is about to end. Every write gives up, and `then` is
 * called as soon as no temporary file is left: at once, or by the last thread that was writing. */
void tn_file_stop_writing(void (*then)(void));

typedef enum tn_file_owner {
    TN_NOTHING_TO_LOSE, /* there is no regular file, or it is empty */
    TN_WRITTEN_BY_TENON,
    TN_WRITTEN_BY_OTHERS
} tn_file_owner;

/* For a file whose name Tenon chose, and the user did not. It is Tenon's if it has `mark` within
 * its first `reach` bytes, which are 2,048 at most. */
tn_file_owner tn_file_owner_of(const char *path, const char *mark, size_t reach);

/* Makes a folder and its missing parents. */
tn_status tn_make_folder(const char *path, tn_error *err);

#endif
