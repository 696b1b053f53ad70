#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/folder.h"
#include "tools/nnpackage_parts.h"

enum {
    MOST_MANIFEST_BYTES = 1 << 20
};

bool tn_stays_inside_package(const char *path)
{
    for (const char *part = path; *part; part += strspn(part, "/\\")) {
        size_t length = strcspn(part, "/\\");
        if (length == 0 || (length == 2 && strncmp(part, "..", 2) == 0))
            return false;
        part += length;
    }
    return *path != '\0';
}

const char *tn_plain_package_name(const char *name)
{
    while (strncmp(name, "./", 2) == 0)
        name += 2;
    return name;
}

static tn_status read_fields(tn_arena *arena, tn_manifest *manifest, tn_error *err)
{
    const json_t *root = manifest->root;
    const json_t *models = json_object_get(root, "models");
    const char *name = json_string_value(json_array_get(models, 0));
    if (!name)
        return tn_fail(err, TN_BAD_FILE, "wanted a list of file names under \"models\"");
    if (!tn_stays_inside_package(name))
        return tn_fail(err, TN_BAD_FILE, "the model \"%.200s\" lies outside the package", name);
    if (json_array_size(json_object_get(root, "model-connect")))
        return tn_fail(err, TN_UNSUPPORTED,
                       "the package chains %zu models with \"model-connect\"; give their files one "
                       "at a time",
                       json_array_size(models));
    manifest->model_count = json_array_size(models);
    manifest->first = tn_arena_printf(arena, "%s", tn_plain_package_name(name));
    return manifest->first ? TN_OK : tn_fail_memory(err);
}

static tn_status check_manifest_size(uint64_t size, tn_error *err)
{
    if (size > MOST_MANIFEST_BYTES)
        return tn_fail(err, TN_LIMIT, TN_MANIFEST " is larger than 1 MiB");
    return TN_OK;
}

static tn_status read_manifest(tn_arena *arena, tn_bytes text, tn_manifest *manifest, tn_error *err)
{
    TN_TRY(check_manifest_size(text.size, err));
    tn_status status = tn_text_parse_json(text, 0, &manifest->root, err);
    if (status == TN_OK)
        status = read_fields(arena, manifest, err);
    return status == TN_OK ? TN_OK : tn_error_within(err, TN_MANIFEST);
}

/* Archives are made both of a package's folder and of its contents: the shortest name wins. */
static const tn_zip_entry *find_manifest(const tn_zip *zip)
{
    const tn_zip_entry *found = NULL;
    for (size_t i = 0; i < zip->count; i++) {
        const char *name = zip->entries[i].name;
        size_t length = strlen(name), start = length - strlen(TN_MANIFEST);
        if (length >= strlen(TN_MANIFEST) && strcmp(name + start, TN_MANIFEST) == 0 &&
            (start == 0 || name[start - 1] == '/') && (!found || length < strlen(found->name)))
            found = &zip->entries[i];
    }
    return found;
}

bool tn_is_nnpackage_zip(tn_bytes bytes)
{
    tn_arena arena = {0};
    tn_zip zip;
    tn_error ignored;
    bool found = tn_is_zip_file(bytes) && tn_zip_open(&arena, bytes, &zip, &ignored) == TN_OK &&
                 find_manifest(&zip);
    tn_arena_free(&arena);
    return found;
}

tn_status tn_read_zip_manifest(tn_arena *arena, tn_bytes archive, tn_manifest *manifest,
                               tn_error *err)
{
    tn_zip zip;
    TN_TRY(tn_zip_open(arena, archive, &zip, err));
    const tn_zip_entry *entry = find_manifest(&zip);
    if (!entry)
        return tn_fail(err, TN_BAD_FILE, "the archive has no " TN_MANIFEST);
    manifest->prefix =
        tn_arena_string(arena, entry->name, strlen(entry->name) - strlen(TN_MANIFEST));
    if (!manifest->prefix)
        return tn_fail_memory(err);
    tn_bytes text;
    TN_TRY(check_manifest_size(entry->size, err));
    TN_TRY(tn_zip_unpack(arena, entry, &text, err));
    return read_manifest(arena, text, manifest, err);
}

/* Ends a reading of the manifest, whose result was `status`. */
static tn_status find_first(tn_arena *arena, tn_manifest *manifest, tn_status status,
                            const char **out_path, tn_error *err)
{
    json_decref(manifest->root);
    TN_TRY(status);
    *out_path = tn_arena_printf(arena, "%s%s", manifest->prefix, manifest->first);
    return *out_path ? TN_OK : tn_fail_memory(err);
}

tn_status tn_read_nnpackage_zip(tn_model *model, tn_bytes bytes, const tn_options *options,
                                tn_error *err)
{
    tn_arena *arena = &model->arena;
    tn_manifest manifest = {0};
    tn_bytes contents;
    const char *path = "";
    tn_status status = tn_read_zip_manifest(arena, bytes, &manifest, err);
    TN_TRY(find_first(arena, &manifest, status, &path, err));
    TN_TRY(tn_zip_extract(arena, bytes, path, &contents, err));
    model->packaged_models = manifest.model_count;
    model->unpacked = contents;
    if (tn_model_read(model, contents, options, NULL, err) != TN_OK)
        return tn_error_within(err, "%.200s", path);
    return TN_OK;
}

tn_status tn_read_folder_manifest(tn_arena *arena, const char *folder, tn_manifest *manifest,
                                  tn_error *err)
{
    const char *path = tn_path_in(arena, folder, TN_MANIFEST);
    if (!path || !(manifest->prefix = tn_path_in(arena, folder, "")))
        return tn_fail_memory(err);
    if (access(path, F_OK) != 0)
        return tn_fail(
            err, TN_BAD_FILE,
            "%s: is a folder with no " TN_MANIFEST "; wanted a model file or an nnpackage", folder);
    tn_file file;
    TN_TRY(tn_file_open(path, &file, err));
    tn_status status = read_manifest(arena, file.bytes, manifest, err);
    tn_file_close(&file);
    return status == TN_OK ? TN_OK : tn_error_within(err, "%s", folder);
}

bool tn_is_nnpackage_folder(const char *folder)
{
    tn_arena arena = {0};
    const char *path = tn_path_in(&arena, folder, TN_MANIFEST);
    bool found = path && access(path, F_OK) == 0;
    tn_arena_free(&arena);
    return found;
}

/* The folder is kept by its full path, since the caller may change directory. */
static tn_status note_package(tn_model *model, const char *folder, size_t count, tn_error *err)
{
    char real[PATH_MAX];
    model->packaged_models = count;
    model->package_folder =
        tn_arena_printf(&model->arena, "%s", realpath(folder, real) ? real : folder);
    return model->package_folder ? TN_OK : tn_fail_memory(err);
}

tn_status tn_open_nnpackage_folder(const char *folder, const tn_options *options,
                                   tn_model **out_model, tn_error *err)
{
    tn_arena arena = {0};
    tn_manifest manifest = {0};
    const char *path = "";
    *out_model = NULL;
    tn_status status = tn_read_folder_manifest(&arena, folder, &manifest, err);
    status = find_first(&arena, &manifest, status, &path, err);
    if (status == TN_OK)
        status = tn_model_open(path, options, NULL, out_model, err);
    if (status == TN_OK)
        status = note_package(*out_model, folder, manifest.model_count, err);
    if (status != TN_OK) {
        tn_model_free(*out_model);
        *out_model = NULL;
    }
    tn_arena_free(&arena);
    return status;
}
