#include "tools/nnpackage.h"

#include <string.h>
#include <unistd.h>

#include "api/formats/lite.h"
#include "tools/text.h"
#include "tools/zip.h"

#define MANIFEST "metadata/MANIFEST"
#define WRITTEN_MODEL "model.circle"

enum {
    MOST_MANIFEST_BYTES = 1 << 20
};

static const char written_manifest[] = "{\n"
                                       "  \"major-version\": \"1\",\n"
                                       "  \"minor-version\": \"2\",\n"
                                       "  \"patch-version\": \"0\",\n"
                                       "  \"configs\": [],\n"
                                       "  \"models\": [\"" WRITTEN_MODEL "\"],\n"
                                       "  \"model-types\": [\"circle\"]\n"
                                       "}\n";

static bool stays_inside(const char *path)
{
    for (const char *part = path; *part; part += strspn(part, "/\\")) {
        size_t length = strcspn(part, "/\\");
        if (length == 0 || (length == 2 && strncmp(part, "..", 2) == 0))
            return false;
        part += length;
    }
    return *path != '\0';
}

static tn_status read_fields(tn_arena *arena, const json_t *root, const char *prefix,
                             const char **model_path, tn_error *err)
{
    const json_t *models = json_object_get(root, "models");
    const char *name = json_string_value(json_array_get(models, 0));
    if (!name)
        return tn_fail(err, TN_BAD_FILE, "wanted a list of file names under \"models\"");
    if (!stays_inside(name))
        return tn_fail(err, TN_BAD_FILE, "the model \"%.200s\" lies outside the package", name);
    if (json_array_size(json_object_get(root, "model-connect")))
        return tn_fail(err, TN_UNSUPPORTED,
                       "the package chains %zu models with \"model-connect\"; give their files one "
                       "at a time",
                       json_array_size(models));
    while (strncmp(name, "./", 2) == 0)
        name += 2;
    *model_path = tn_arena_printf(arena, "%s%s", prefix, name);
    return *model_path ? TN_OK : tn_fail_memory(err);
}

static tn_status check_manifest_size(uint64_t size, tn_error *err)
{
    if (size > MOST_MANIFEST_BYTES)
        return tn_fail(err, TN_LIMIT, MANIFEST " is larger than 1 MiB");
    return TN_OK;
}

/* Gives the path of the default model, after `prefix`. */
static tn_status read_manifest(tn_arena *arena, tn_bytes text, const char *prefix,
                               const char **model_path, tn_error *err)
{
    TN_TRY(check_manifest_size(text.size, err));
    json_t *root;
    tn_status status = tn_text_parse_json(text, 0, &root, err);
    if (status == TN_OK)
        status = read_fields(arena, root, prefix, model_path, err);
    json_decref(root);
    return status == TN_OK ? TN_OK : tn_error_within(err, MANIFEST);
}

/* Archives are made both of a package's folder and of its contents: the shortest name wins. */
static const tn_zip_entry *find_manifest(const tn_zip *zip)
{
    const tn_zip_entry *found = NULL;
    for (size_t i = 0; i < zip->count; i++) {
        const char *name = zip->entries[i].name;
        size_t length = strlen(name), start = length - strlen(MANIFEST);
        if (length >= strlen(MANIFEST) && strcmp(name + start, MANIFEST) == 0 &&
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

tn_status tn_read_nnpackage_zip(tn_model *model, tn_bytes bytes, const tn_options *options,
                                tn_error *err)
{
    tn_arena *arena = &model->arena;
    tn_zip zip;
    TN_TRY(tn_zip_open(arena, bytes, &zip, err));
    const tn_zip_entry *entry = find_manifest(&zip);
    if (!entry)
        return tn_fail(err, TN_BAD_FILE, "the archive has no " MANIFEST);
    const char *prefix =
        tn_arena_string(arena, entry->name, strlen(entry->name) - strlen(MANIFEST));
    if (!prefix)
        return tn_fail_memory(err);
    tn_bytes text, contents;
    const char *model_path = "";
    TN_TRY(check_manifest_size(entry->size, err));
    TN_TRY(tn_zip_unpack(arena, entry, &text, err));
    TN_TRY(read_manifest(arena, text, prefix, &model_path, err));
    TN_TRY(tn_zip_extract(arena, bytes, model_path, &contents, err));
    if (tn_model_read(model, contents, options, NULL, err) != TN_OK)
        return tn_error_within(err, "%.200s", model_path);
    return TN_OK;
}

static const char *path_in(tn_arena *arena, const char *folder, const char *name)
{
    bool has_slash = *folder && folder[strlen(folder) - 1] == '/';
    return tn_arena_printf(arena, "%s%s%s", folder, has_slash ? "" : "/", name);
}

static tn_status read_folder_manifest(tn_arena *arena, const char *folder, const char **model_path,
                                      tn_error *err)
{
    const char *prefix = path_in(arena, folder, ""), *path = path_in(arena, folder, MANIFEST);
    if (!prefix || !path)
        return tn_fail_memory(err);
    if (access(path, F_OK) != 0)
        return tn_fail(err, TN_BAD_FILE,
                       "%s: is a folder with no " MANIFEST "; wanted a model file or an nnpackage",
                       folder);
    tn_file file;
    TN_TRY(tn_file_open(path, &file, err));
    tn_status status = read_manifest(arena, file.bytes, prefix, model_path, err);
    tn_file_close(&file);
    return status == TN_OK ? TN_OK : tn_error_within(err, "%s", folder);
}

bool tn_is_nnpackage_folder(const char *folder)
{
    tn_arena arena = {0};
    const char *path = path_in(&arena, folder, MANIFEST);
    bool found = path && access(path, F_OK) == 0;
    tn_arena_free(&arena);
    return found;
}

tn_status tn_open_nnpackage_folder(const char *folder, const tn_options *options,
                                   tn_model **out_model, tn_error *err)
{
    tn_arena arena = {0};
    const char *model_path = "";
    *out_model = NULL;
    tn_status status = read_folder_manifest(&arena, folder, &model_path, err);
    if (status == TN_OK)
        status = tn_model_open(model_path, options, NULL, out_model, err);
    tn_arena_free(&arena);
    return status;
}

static tn_bytes manifest_bytes(void)
{
    return (tn_bytes){(const uint8_t *)written_manifest, strlen(written_manifest)};
}

tn_status tn_write_nnpackage_zip(const tn_format *format, const tn_model *model,
                                 const tn_write_options *options, tn_buffer *out, tn_error *err)
{
    tn_buffer circle = {0};
    tn_status status = tn_write_circle_model(format, model, options, &circle, err);
    if (status == TN_OK) {
        tn_zip_entry entries[] = {tn_zip_stored(MANIFEST, manifest_bytes()),
                                  tn_zip_stored(WRITTEN_MODEL, tn_buffer_bytes(&circle))};
        status = tn_zip_append(&(tn_zip){entries, TN_COUNT_OF(entries)}, out, err);
    }
    tn_buffer_free(&circle);
    return status;
}

/* The manifest goes last, so a folder that has one has its model too. */
static tn_status fill_folder(tn_arena *arena, const char *folder, tn_bytes circle, tn_error *err)
{
    const char *metadata = path_in(arena, folder, "metadata");
    const char *model = path_in(arena, folder, WRITTEN_MODEL);
    const char *listing = path_in(arena, folder, MANIFEST);
    if (!metadata || !model || !listing)
        return tn_fail_memory(err);
    TN_TRY(tn_make_folder(folder, err));
    TN_TRY(tn_make_folder(metadata, err));
    TN_TRY(tn_file_write(model, &circle, 1, err));
    return tn_file_write(listing, (tn_bytes[]){manifest_bytes()}, 1, err);
}

tn_status tn_write_nnpackage_folder(const tn_model *model, const char *folder, tn_error *err)
{
    tn_arena arena = {0};
    tn_buffer circle = {0};
    tn_status status = tn_write_circle_model(NULL, model, NULL, &circle, err);
    if (status == TN_OK)
        status = fill_folder(&arena, folder, tn_buffer_bytes(&circle), err);
    tn_buffer_free(&circle);
    tn_arena_free(&arena);
    return status;
}
