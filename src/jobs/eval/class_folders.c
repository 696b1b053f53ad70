/* A data set with one folder for each class. */
#include <string.h>
#include <strings.h>

#include "jobs/eval/data_set.h"
#include "tools/folder.h"

static const char *name_of(const char *path)
{
    return strrchr(path, '/') + 1;
}

/* What Windows and macOS put among a user's files, beside the hidden ones. */
static bool is_systems_own(const char *path)
{
    static const char *const names[] = {"Thumbs.db", "desktop.ini", "__MACOSX", "Icon\r"};
    for (size_t i = 0; i < TN_COUNT_OF(names); i++)
        if (strcasecmp(name_of(path), names[i]) == 0)
            return true;
    return false;
}

static tn_status add_samples(tn_data_set *set, const char *path, size_t truth, tn_error *err)
{
    tn_path_list files = {0};
    tn_status status = tn_list_files(&set->arena, path, &files, err);
    /* It is then reported with the files that cannot be read. */
    if (status == TN_IO_ERROR)
        return tn_data_set_add(set, path, truth, err);
    for (size_t i = 0; i < files.count && status == TN_OK; i++)
        if (!is_systems_own(files.items[i]))
            status = tn_data_set_add(set, files.items[i], truth, err);
    return status;
}

tn_status tn_data_set_from_folder(const char *path, const tn_graph *graph, tn_classes classes,
                                  tn_data_set *set, tn_error *err)
{
    if (graph->input_count != 1)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "%s: a folder gives one input, and the model takes %zu; use an .npz", path,
                       graph->input_count);
    TN_TRY(tn_data_set_start(path, classes, set, err));
    tn_path_list strays = {0}, folders = {0};
    TN_TRY(tn_list_folder(&set->arena, path, &strays, &folders, err));
    tn_class_names names = {TN_NEW(&set->arena, const char *, folders.count), 0, "folder",
                            tn_path_in(&set->arena, path, "")};
    size_t *class_of = TN_NEW(&set->arena, size_t, folders.count);
    if (!names.items || !names.within || !class_of)
        return tn_fail_memory(err);
    for (size_t i = 0; i < folders.count; i++) {
        if (is_systems_own(folders.items[i]))
            continue;
        folders.items[names.count] = folders.items[i];
        names.items[names.count++] = name_of(folders.items[i]);
    }
    if (!names.count)
        return tn_fail(err, TN_BAD_ARGUMENT, "%s: holds no folders, wanted one for each class",
                       path);
    TN_TRY(tn_match_class_names(set, classes, &names, class_of, err));
    if (strays.count)
        tn_buffer_printf(&set->notes, "left out %zu file%s in no class's folder\n", strays.count,
                         strays.count == 1 ? "" : "s");
    for (size_t i = 0; i < names.count; i++)
        TN_TRY(add_samples(set, folders.items[i], class_of[i], err));
    return set->count ? TN_OK
                      : tn_fail(err, TN_BAD_ARGUMENT, "%s: its folders hold no files", path);
}
