#include "tools/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct ancestor {
    struct stat identity;
    const struct ancestor *parent;
} ancestor;

bool tn_is_folder(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

const char *tn_path_in(tn_arena *arena, const char *folder, const char *name)
{
    const char *slash = *folder && folder[strlen(folder) - 1] == '/' ? "" : "/";
    return name ? tn_arena_printf(arena, "%s%s%s", folder, slash, name) : NULL;
}

static bool append(tn_arena *arena, tn_path_list *list, const char *path)
{
    if (!tn_arena_reserve(arena, &list->items, list->count, &list->capacity, sizeof *list->items))
        return false;
    list->items[list->count++] = path;
    return true;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort_from(tn_path_list *list, size_t first)
{
    if (list->count > first)
        qsort(list->items + first, list->count - first, sizeof *list->items, by_name);
}

tn_status tn_list_folder(tn_arena *arena, const char *folder, tn_path_list *files,
                         tn_path_list *folders, tn_error *err)
{
    DIR *stream = opendir(folder);
    if (!stream)
        return tn_fail(err, TN_IO_ERROR, "%s: cannot list the folder: %s", folder, strerror(errno));
    size_t first_file = files->count, first_folder = folders->count;
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(stream));) {
        if (entry->d_name[0] == '.')
            continue;
        const char *path = tn_path_in(arena, folder, entry->d_name);
        struct stat about;
        if (!path)
            ok = false;
        else if (stat(path, &about) != 0 || S_ISREG(about.st_mode))
            ok = append(arena, files, path);
        else if (S_ISDIR(about.st_mode))
            ok = append(arena, folders, path);
    }
    closedir(stream);
    sort_from(files, first_file);
    sort_from(folders, first_folder);
    return ok ? TN_OK : tn_fail_memory(err);
}

static bool is_above(const ancestor *self)
{
    for (const ancestor *above = self->parent; above; above = above->parent)
        if (above->identity.st_dev == self->identity.st_dev &&
            above->identity.st_ino == self->identity.st_ino)
            return true;
    return false;
}

static tn_status walk(tn_arena *arena, const char *folder, const ancestor *parent,
                      tn_path_list *files, tn_error *err)
{
    ancestor self = {.parent = parent};
    if (stat(folder, &self.identity) == 0 && is_above(&self))
        return TN_OK;
    tn_path_list folders = {0};
    tn_status status = tn_list_folder(arena, folder, files, &folders, err);
    if (status == TN_IO_ERROR && parent)
        return append(arena, files, folder) ? TN_OK : tn_fail_memory(err);
    for (size_t i = 0; i < folders.count && status == TN_OK; i++)
        status = walk(arena, folders.items[i], &self, files, err);
    return status;
}

tn_status tn_list_files(tn_arena *arena, const char *folder, tn_path_list *files, tn_error *err)
{
    return walk(arena, folder, NULL, files, err);
}
