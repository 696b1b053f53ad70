/* Files that are wrong unless they match: all of them are replaced, or none. */
#ifndef TN_BASE_FILE_SET_H
#define TN_BASE_FILE_SET_H

#include "base/buffer.h"
#include "base/name_map.h"

/* A zeroed tn_file_set is empty and ready. A signal waits for tn_file_set_finish, so do no long
 * work before that. */
typedef struct tn_file_set {
    struct tn_file_change *changes;
    size_t count, capacity;
    tn_name_map paths;
    tn_arena arena; /* its users may put their paths here too */
} tn_file_set;

/* Writes the parts under a temporary name. A path that is no regular file is written at once. */
tn_status tn_file_set_add(tn_file_set *set, const char *path, const tn_bytes *parts,
                          size_t part_count, tn_error *err);
/* Notes a file that is to go when the others come, unless the set has that path already. */
tn_status tn_file_set_remove(tn_file_set *set, const char *path, tn_error *err);
bool tn_file_set_has(const tn_file_set *set, const char *path);

/* If `status` is TN_OK, puts the files in place in the order in which they were added. Otherwise,
 * or if that fails, every old file stays. Frees the set, and returns the first failure. */
tn_status tn_file_set_finish(tn_file_set *set, tn_status status, tn_error *err);

#endif
