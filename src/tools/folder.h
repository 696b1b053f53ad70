/* What a folder holds, in the order of the names' bytes. Hidden names, pipes and devices are left
 * out. Errors start with the path. */
#ifndef TN_TOOLS_FOLDER_H
#define TN_TOOLS_FOLDER_H

#include "base/arena.h"

/* Zeroed, it is empty. */
typedef struct tn_path_list {
    const char **items; /* each is the folder's path, a slash, and the rest */
    size_t count, capacity;
} tn_path_list;

bool tn_is_folder(const char *path);
/* Spelt as the lists spell it. NULL if `name` is, or when memory runs out. */
const char *tn_path_in(tn_arena *arena, const char *folder, const char *name);

/* Appends to the two lists. A broken link counts as a file, so that reading it tells the user. */
tn_status tn_list_folder(tn_arena *arena, const char *folder, tn_path_list *files,
                         tn_path_list *folders, tn_error *err);
/* Appends the files at any depth. A folder within that cannot be read counts as a file, and a link
 * back to a folder above is not followed. */
tn_status tn_list_files(tn_arena *arena, const char *folder, tn_path_list *files, tn_error *err);

#endif
