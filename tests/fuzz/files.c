/* The linker routes the library's files through here (--wrap), so no path that an input names is
 * ever opened or written. */
#include <string.h>

#include "base/file_set.h"
#include "base/memory.h"
#include "harness.h"

tn_zip fuzz_files;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
__typeof__(tn_file_open) __wrap_tn_file_open;
__typeof__(tn_file_write) __wrap_tn_file_write;
__typeof__(tn_file_set_add) __wrap_tn_file_set_add;
__typeof__(tn_make_folder) __wrap_tn_make_folder;

tn_status __wrap_tn_file_open(const char *path, tn_file *file, tn_error *err)
{
    const tn_zip_entry *entry = tn_zip_find(&fuzz_files, path);
    entry = entry ? entry : tn_zip_find(&fuzz_files, "*");
    void *copy = entry ? tn_alloc(entry->packed.size, 1) : NULL;
    *file = (tn_file){0};
    if (!copy)
        return tn_fail(err, TN_IO_ERROR, "%s: cannot open", path);
    file->bytes =
        (tn_bytes){memcpy(copy, entry->packed.data, entry->packed.size), entry->packed.size};
    return TN_OK;
}

tn_status __wrap_tn_file_write(const char *path, const tn_bytes *parts, size_t count, tn_error *err)
{
    for (size_t i = 0; i < count; i++)
        fuzz_touch(parts[i].data, parts[i].size);
    return __wrap_tn_make_folder(path, err);
}

tn_status __wrap_tn_file_set_add(tn_file_set *set, const char *path, const tn_bytes *parts,
                                 size_t count, tn_error *err)
{
    (void)set;
    return __wrap_tn_file_write(path, parts, count, err);
}

tn_status __wrap_tn_make_folder(const char *path, tn_error *err)
{
    (void)err;
    fuzz_touch(path, strlen(path));
    return TN_OK;
}
/* NOLINTEND(bugprone-reserved-identifier) */
