#include "compat/refmodel/test_case.h"

#include <string.h>
#include <unistd.h>

static const char *folder_of(tn_arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return !slash          ? "."
           : slash == path ? "/"
                           : tn_arena_string(arena, path, (size_t)(slash - path));
}

static const char *path_in(tn_arena *arena, const char *folder, const char *file)
{
    if (file[0] == '/' || strcmp(folder, ".") == 0)
        return file;
    return tn_arena_printf(arena, "%s/%s", folder, file);
}

const char *tn_decorate_path(tn_arena *arena, const char *path, const char *prefix,
                             const char *suffix)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.'), *extension = dot ? dot : name + strlen(name);
    return tn_arena_printf(arena, "%.*s%s%.*s%s%s", (int)(name - path), path, prefix,
                           (int)(extension - name), name, suffix, extension);
}

static bool leaves_folder(const char *file)
{
    for (const char *part = file; *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        if (length == 2 && strncmp(part, "..", 2) == 0)
            return true;
        part += length;
    }
    return file[0] == '/';
}

static tn_status read_list(tn_test_case *test, const char *flag, const char *key,
                           tn_text_list *list, tn_error *err)
{
    return flag ? tn_split_commas(&test->arena, flag, list, err)
                : tn_desc_list(&test->arena, test->desc, key, list, err);
}

/* Generators make file names of tensor names, which must not get to choose the folder. */
static bool name_escapes(const char *name, const char *file)
{
    return leaves_folder(file) && strstr(file, name) && (strchr(name, '/') || strstr(name, ".."));
}

static tn_status read_files(tn_test_case *test, const char *key, const tn_tensor_flags *flags,
                            const char *folder, bool is_written, tn_named_files *files,
                            tn_error *err)
{
    char name_key[32], file_key[32];
    snprintf(name_key, sizeof name_key, "%s_name", key);
    snprintf(file_key, sizeof file_key, "%s_file", key);
    files->key = key;
    TN_TRY(read_list(test, flags->names, name_key, &files->names, err));
    TN_TRY(read_list(test, flags->files, file_key, &files->paths, err));
    for (size_t i = 0; i < files->paths.count; i++) {
        const char *file = files->paths.items[i];
        if (is_written && !flags->files && i < files->names.count &&
            name_escapes(files->names.items[i], file))
            return tn_fail(err, TN_BAD_FILE,
                           "%s \"%s\" comes from a tensor's name and lies outside %s; choose "
                           "another with --%s",
                           file_key, file, folder, file_key);
        if (!(files->paths.items[i] = path_in(&test->arena, folder, file)))
            return tn_fail_memory(err);
    }
    return TN_OK;
}

static tn_status read_fields(const tn_refmodel_options *options, const char *desc_path,
                             tn_test_case *test, tn_error *err)
{
    const char *home = folder_of(&test->arena, desc_path);
    if (!home)
        return tn_fail_memory(err);
    const char *source = options->flatbuffer_dir ? options->flatbuffer_dir : home;
    test->output_dir = options->output_dir ? options->output_dir : home;

    const char *graph = options->tosa_file;
    if (!graph && !(graph = json_string_value(json_object_get(test->desc, "tosa_file"))))
        return tn_fail(err, TN_BAD_FILE, "has no \"tosa_file\", and there is no --tosa_file");
    if (!(test->graph_path = path_in(&test->arena, source, graph)))
        return tn_fail_memory(err);
    TN_TRY(read_files(test, "ifm", &options->inputs, source, false, &test->inputs, err));
    TN_TRY(read_files(test, "ofm", &options->outputs, test->output_dir, true, &test->outputs, err));
    return read_files(test, "variable", &options->variables, source, true, &test->variables, err);
}

tn_status tn_test_case_open(const tn_refmodel_options *options, tn_test_case *test, tn_error *err)
{
    *test = (tn_test_case){0};
    const char *desc_path = options->test_desc ? options->test_desc : "desc.json";
    bool flags_suffice = options->tosa_file && (options->outputs.files || !options->test_desc);
    if (!flags_suffice || access(desc_path, F_OK) == 0)
        TN_TRY(tn_desc_read(desc_path, &test->desc, err));
    if (read_fields(options, desc_path, test, err) != TN_OK)
        return tn_error_within(err, "%s", desc_path);
    return TN_OK;
}

void tn_test_case_free(tn_test_case *test)
{
    json_decref(test->desc);
    tn_arena_free(&test->arena);
}
