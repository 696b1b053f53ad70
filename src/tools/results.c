#include "tools/results.h"

#include <string.h>

#include "model/formats/formats.h"
#include "tools/folder.h"
#include "tools/listing.h"

bool tn_is_result_name(tn_result_names names, const char *name)
{
    if (strncmp(name, names.before, strlen(names.before)) != 0 || strchr(name, '/'))
        return false;
    const char *number = name + strlen(names.before);
    size_t digits = strspn(number, "0123456789");
    return digits && strncmp(number + digits, names.after, strlen(names.after)) == 0 &&
           tn_has_extension(name, ".npy");
}

tn_status tn_remove_earlier_results(tn_file_set *results, const char *folder, tn_result_names names,
                                    tn_buffer *notes, tn_error *err)
{
    tn_path_list files = {0}, folders = {0};
    TN_TRY(tn_list_folder(&results->arena, folder, &files, &folders, err));
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        if (!tn_is_result_name(names, strrchr(path, '/') + 1) || tn_file_set_has(results, path))
            continue;
        if (tn_npy_owner_of(path) == TN_WRITTEN_BY_TENON)
            TN_TRY(tn_file_set_remove(results, path, err));
        else if (notes)
            tn_append_name(notes, "", path,
                           ": is not from this run, and stays, since it may be your own\n");
    }
    return TN_OK;
}
