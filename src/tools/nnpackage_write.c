/* Writing replaces a package's first model, and keeps its other models, its configuration and every
 * other file. They come from the package that was read or, for a lone model, from the one that is
 * being replaced. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/file_set.h"
#include "model/formats/lite.h"
#include "tools/folder.h"
#include "tools/nnpackage_parts.h"

static const char new_manifest[] =
    "{\"major-version\": \"1\", \"minor-version\": \"2\", \"patch-version\": \"0\", \"configs\": "
    "[], \"models\": [\"model.circle\"], \"model-types\": [\"circle\"]}";

typedef struct package {
    tn_arena arena;
    tn_manifest manifest;
    const char *prefix; /* of the entries that belong to the package */
    tn_zip_entry *entries;
    size_t count, capacity;
    tn_file *files; /* that entries borrow from */
    size_t file_count;
    bool is_in_place; /* the files lie where they are to go, so only their names are known */
    tn_buffer circle, listing;
} package;

static void free_package(package *p)
{
    for (size_t i = 0; i < p->file_count; i++)
        tn_file_close(&p->files[i]);
    json_decref(p->manifest.root);
    tn_buffer_free(&p->circle);
    tn_buffer_free(&p->listing);
    tn_arena_free(&p->arena);
}

static tn_status add_entry(package *p, tn_zip_entry entry, tn_error *err)
{
    if (!entry.name ||
        !tn_arena_reserve(&p->arena, &p->entries, p->count, &p->capacity, sizeof *p->entries))
        return tn_fail_memory(err);
    p->entries[p->count++] = entry;
    return TN_OK;
}

/* An entry's name within the package; NULL if it lies beside the package in an archive. */
static const char *own_name(const package *p, const tn_zip_entry *entry)
{
    size_t length = strlen(p->prefix);
    return strncmp(entry->name, p->prefix, length) == 0 ? entry->name + length : NULL;
}

static bool is_named(const package *p, const tn_zip_entry *entry, const char *name)
{
    return own_name(p, entry) && strcmp(own_name(p, entry), name) == 0;
}

static void drop_entry(package *p, const char *name)
{
    size_t kept = 0;
    for (size_t i = 0; i < p->count; i++)
        if (!is_named(p, &p->entries[i], name))
            p->entries[kept++] = p->entries[i];
    p->count = kept;
}

static tn_status put_entry(package *p, const char *name, const tn_buffer *contents, tn_error *err)
{
    TN_TRY(tn_buffer_status(contents, err));
    drop_entry(p, name);
    name = tn_arena_printf(&p->arena, "%s%s", p->prefix, name);
    return add_entry(p, tn_zip_stored(name, tn_buffer_bytes(contents)), err);
}

static tn_status take_archive(package *p, tn_bytes archive, tn_error *err)
{
    tn_zip zip;
    TN_TRY(tn_read_zip_manifest(&p->arena, archive, &p->manifest, err));
    TN_TRY(tn_zip_open(&p->arena, archive, &zip, err));
    p->prefix = p->manifest.prefix;
    for (size_t i = 0; i < zip.count; i++) {
        if (zip.entries[i].is_encrypted)
            return tn_fail(err, TN_UNSUPPORTED, "the package's file %.200s is encrypted",
                           zip.entries[i].name);
        TN_TRY(add_entry(p, zip.entries[i], err));
    }
    return TN_OK;
}

/* Whether `path`, with its links followed, is the folder or lies within it. */
static bool lies_in(const char *path, const char *folder, bool is_itself)
{
    char real[PATH_MAX], real_folder[PATH_MAX];
    if (!realpath(path, real) || !realpath(folder, real_folder))
        return false;
    size_t length = strlen(real_folder);
    return strncmp(real, real_folder, length) == 0 && real[length] == (is_itself ? '\0' : '/');
}

static tn_status take_folder(package *p, const char *folder, const char *target, tn_error *err)
{
    tn_path_list paths = {0};
    TN_TRY(tn_read_folder_manifest(&p->arena, folder, &p->manifest, err));
    TN_TRY(tn_list_files(&p->arena, folder, &paths, err));
    if (!(p->files = TN_NEW(&p->arena, tn_file, paths.count)))
        return tn_fail_memory(err);
    p->is_in_place = target && lies_in(target, folder, true);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i], *name = path + strlen(p->manifest.prefix);
        tn_file *file = &p->files[p->file_count++];
        if (!p->is_in_place && strcmp(name, p->manifest.first) != 0 &&
            strcmp(name, TN_MANIFEST) != 0 && !lies_in(path, folder, false))
            return tn_fail(err, TN_BAD_FILE,
                           "%s: is a link that leaves the package; put the file in its place",
                           path);
        if (!p->is_in_place)
            TN_TRY(tn_file_open(path, file, err));
        TN_TRY(add_entry(p, tn_zip_stored(name, file->bytes), err));
    }
    return TN_OK;
}

static tn_status take_rest(package *p, const tn_model *model, const char *target, tn_error *err)
{
    if (model->package_folder)
        return take_folder(p, model->package_folder, target, err);
    if (model->packaged_models)
        return take_archive(p, model->bytes, err);
    if (target && tn_is_nnpackage_folder(target))
        return take_folder(p, target, target, err);
    if (!(p->files = TN_NEW(&p->arena, tn_file, 1)))
        return tn_fail_memory(err);
    tn_error absent;
    if (target && !tn_path_is_stream(target) &&
        tn_file_open(target, &p->files[p->file_count++], &absent) == TN_OK &&
        tn_is_nnpackage_zip(p->files[0].bytes))
        return take_archive(p, p->files[0].bytes, err);
    p->manifest = (tn_manifest){json_loads(new_manifest, 0, NULL), "", "model.circle", 1};
    return p->manifest.root ? TN_OK : tn_fail_memory(err);
}

static bool is_another_model(const package *p, const char *name)
{
    const json_t *models = json_object_get(p->manifest.root, "models");
    for (size_t i = 1; i < json_array_size(models); i++) {
        const char *listed = json_string_value(json_array_get(models, i));
        if (listed && strcmp(tn_plain_package_name(listed), name) == 0)
            return true;
    }
    return false;
}

static bool is_taken(const package *p, const char *name)
{
    for (size_t i = 0; i < p->count && strcmp(name, p->manifest.first) != 0; i++)
        if (is_named(p, &p->entries[i], name))
            return true;
    return is_another_model(p, name);
}

/* The first model's own name with Circle's extension, unless another file has that. A package's
 * only model becomes model.circle, unless that would leave the old one lying beside it. */
static const char *name_for_model(package *p)
{
    const char *first = p->is_in_place || p->manifest.model_count > 1 ? p->manifest.first : "model";
    bool has_extension = tn_has_extension(first, ".circle") || tn_has_extension(first, ".tflite");
    int stem = (int)(strlen(first) - (has_extension ? strlen(".circle") : 0));
    const char *name = tn_arena_printf(&p->arena, "%.*s.circle", stem, first);
    for (int number = 2; name && is_taken(p, name); number++)
        name = tn_arena_printf(&p->arena, "%.*s-%d.circle", stem, first, number);
    return name;
}

static int append_text(const char *text, size_t length, void *buffer)
{
    tn_buffer_append(buffer, text, length);
    return 0;
}

static tn_status list_first(package *p, const char *name, tn_error *err)
{
    json_t *root = p->manifest.root, *types = json_object_get(root, "model-types");
    if (json_array_set_new(json_object_get(root, "models"), 0, json_string(name)) ||
        (json_array_size(types) && json_array_set_new(types, 0, json_string("circle"))) ||
        json_dump_callback(root, append_text, &p->listing, JSON_INDENT(2)))
        return tn_fail_memory(err);
    tn_buffer_printf(&p->listing, "\n");
    return TN_OK;
}

/* The model and the manifest are the last two entries. */
static tn_status assemble(package *p, const tn_model *model, const char *target, tn_error *err)
{
    p->prefix = "";
    TN_TRY(tn_write_circle_model(NULL, model, NULL, &p->circle, err));
    TN_TRY(take_rest(p, model->borrowed_from ? model->borrowed_from : model, target, err));
    const char *name = name_for_model(p);
    if (!name)
        return tn_fail_memory(err);
    if (!is_another_model(p, p->manifest.first))
        drop_entry(p, p->manifest.first);
    TN_TRY(list_first(p, name, err));
    TN_TRY(put_entry(p, name, &p->circle, err));
    return put_entry(p, TN_MANIFEST, &p->listing, err);
}

tn_status tn_write_nnpackage_zip(const tn_format *format, const tn_model *model,
                                 const tn_write_options *options, tn_buffer *out, tn_error *err)
{
    (void)format;
    package p = {0};
    tn_status status = assemble(&p, model, options->path, err);
    if (status == TN_OK)
        status = tn_zip_append(&(tn_zip){p.entries, p.count}, out, err);
    free_package(&p);
    return status;
}

static tn_status add_file(package *p, const tn_zip_entry *entry, const char *folder,
                          tn_file_set *set, tn_error *err)
{
    const char *name = own_name(p, entry);
    if (!name || !tn_stays_inside_package(name))
        return TN_OK;
    const char *path = tn_path_in(&p->arena, folder, name);
    const char *end = path ? strrchr(path, '/') : NULL;
    const char *parent = end ? tn_arena_string(&p->arena, path, (size_t)(end + 1 - path)) : NULL;
    if (!parent)
        return tn_fail_memory(err);
    TN_TRY(tn_make_folder(parent, err));
    if (!end[1])
        return TN_OK;
    tn_bytes contents;
    TN_TRY(tn_zip_unpack(&p->arena, entry, &contents, err));
    TN_TRY(tn_file_set_add(set, path, &contents, 1, err));
    if (tn_file_owner_of(path, "", 0) == TN_NOTHING_TO_LOSE || tn_is_nnpackage_folder(folder))
        return TN_OK;
    return tn_fail(err, TN_IO_ERROR,
                   "%s: would be overwritten, and is no part of a package; choose another folder, "
                   "or move the file",
                   path);
}

tn_status tn_write_nnpackage_folder(const tn_model *model, const char *folder, tn_error *err)
{
    package p = {0};
    tn_file_set set = {0};
    tn_status status = assemble(&p, model, folder, err);
    for (size_t i = p.is_in_place ? p.count - 2 : 0; status == TN_OK && i < p.count; i++)
        status = add_file(&p, &p.entries[i], folder, &set, err);
    status = tn_file_set_finish(&set, status, err);
    free_package(&p);
    return status;
}
