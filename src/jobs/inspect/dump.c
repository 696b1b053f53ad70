#include "jobs/inspect/dump.h"

#include <string.h>

#include "tools/folder.h"
#include "tools/json.h"
#include "tools/results.h"

#define INDEX_START "{\"tensors\": ["

static const tn_result_names tensor_names = {"tensor-", ".npy"};

static json_t *entry_json(const tn_traced *traced, const char *file)
{
    const tn_value *tensor = &traced->tensor;
    json_t *scales = json_array(), *zero_points = json_array();
    for (size_t i = 0; i < tensor->quant.count; i++) {
        scales = tn_json_push(scales, tn_json_number(tensor->quant.scales[i]));
        zero_points = tn_json_push(zero_points, json_integer(tensor->quant.zero_points[i]));
    }
    /* clang-format off */
    return json_pack("{ss sI so so so ss so so so si}",
        "file", file,
        "index", (json_int_t)traced->index,
        "name", tn_json_text(tensor->name),
        "node", traced->node ? json_integer(traced->node->origin.index) : json_null(),
        "operator", tn_json_text(tn_traced_role(traced)),
        "dtype", tn_dtype_label(tensor->dtype),
        "shape", tn_json_shape(&tensor->shape),
        "scales", scales,
        "zero_points", zero_points,
        "quantized_axis", (int)tn_tensor_quantized_axis(tn_tensor_of(tensor)));
    /* clang-format on */
}

static tn_status fail_foreign(const char *path, tn_error *err)
{
    return tn_fail(err, TN_IO_ERROR,
                   "%s: would be overwritten, and is no part of a dump; choose another folder, or "
                   "move the file",
                   path);
}

/* Fills `listed` with the paths that an earlier dump's index names. The first release's files
 * carry no mark of their own. */
static tn_status read_earlier_index(tn_arena *arena, const char *folder, const char *path,
                                    tn_name_map *listed, tn_error *err)
{
    if (tn_file_owner_of(path, INDEX_START "\n", sizeof INDEX_START) != TN_WRITTEN_BY_TENON)
        return TN_OK;
    tn_file file;
    TN_TRY(tn_file_open(path, &file, err));
    json_t *root;
    tn_status status = tn_json_parse(file.bytes, 0, &root, err);
    tn_file_close(&file);
    const json_t *entries = json_object_get(root, "tensors");
    for (size_t i = 0; i < json_array_size(entries) && status == TN_OK; i++) {
        const char *name = json_string_value(json_object_get(json_array_get(entries, i), "file"));
        if (!name || !tn_is_result_name(tensor_names, name))
            continue;
        const char *tensor = tn_path_in(arena, folder, name);
        if (!tensor || !tn_name_map_put(listed, arena, tensor, listed))
            status = tn_fail_memory(err);
    }
    json_decref(root);
    return status == TN_OK ? TN_OK : tn_error_within(err, "%s", path);
}

/* A device's tensors may have the same names, and cannot be made again. */
static tn_status clear_the_way(tn_file_set *results, const char *folder, const char *index,
                               tn_buffer *notes, tn_error *err)
{
    if (tn_file_owner_of(index, INDEX_START "\n", sizeof INDEX_START) == TN_WRITTEN_BY_OTHERS)
        return fail_foreign(index, err);
    tn_name_map listed = {0};
    tn_path_list files = {0}, folders = {0};
    TN_TRY(read_earlier_index(&results->arena, folder, index, &listed, err));
    TN_TRY(tn_list_folder(&results->arena, folder, &files, &folders, err));
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        if (tn_name_map_get(&listed, path))
            TN_TRY(tn_file_set_remove(results, path, err));
        else if (tn_is_result_name(tensor_names, strrchr(path, '/') + 1) &&
                 tn_file_set_has(results, path) && tn_npy_owner_of(path) == TN_WRITTEN_BY_OTHERS)
            return fail_foreign(path, err);
    }
    return tn_remove_earlier_results(results, folder, tensor_names, notes, err);
}

static tn_status add_files(const tn_trace *trace, const char *folder, tn_file_set *results,
                           tn_buffer *index, tn_error *err)
{
    tn_buffer_printf(index, INDEX_START);
    for (size_t i = 0; i < trace->count; i++) {
        const tn_traced *traced = &trace->tensors[i];
        const char *file = tn_arena_printf(&results->arena, "tensor-%zu.npy", traced->index);
        const char *path = tn_path_in(&results->arena, folder, file);
        if (!path)
            return tn_fail_memory(err);
        TN_TRY(tn_npy_write(results, path, traced->tensor.dtype, &traced->tensor.shape,
                            traced->data, err));
        tn_buffer_printf(index, "%s\n  ", i ? "," : "");
        tn_json_print(index, entry_json(traced, file), 0);
    }
    tn_buffer_printf(index, "\n]}\n");
    return tn_buffer_status(index, err);
}

tn_status tn_add_dump(const tn_trace *trace, const char *folder, tn_file_set *results,
                      tn_buffer *notes, tn_error *err)
{
    TN_TRY(tn_make_folder(folder, err));
    const char *path = tn_path_in(&results->arena, folder, TN_DUMP_INDEX);
    if (!path)
        return tn_fail_memory(err);
    tn_buffer index = {0};
    tn_status status = add_files(trace, folder, results, &index, err);
    if (status == TN_OK)
        status = tn_file_set_add(results, path, (tn_bytes[]){tn_buffer_bytes(&index)}, 1, err);
    tn_buffer_free(&index);
    return status == TN_OK ? clear_the_way(results, folder, path, notes, err) : status;
}
