#include "tools/inspect/dump.h"

#include "tools/json.h"
#include "tools/npy.h"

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

static tn_status write_files(const tn_trace *trace, const char *folder, tn_arena *arena,
                             tn_buffer *index, tn_error *err)
{
    tn_buffer_printf(index, "{\"tensors\": [");
    for (size_t i = 0; i < trace->count; i++) {
        const tn_traced *traced = &trace->tensors[i];
        const char *file = tn_arena_printf(arena, "tensor-%zu.npy", traced->index);
        const char *path = file ? tn_arena_printf(arena, "%s/%s", folder, file) : NULL;
        if (!path)
            return tn_fail_memory(err);
        TN_TRY(tn_npy_write(path, traced->tensor.dtype, &traced->tensor.shape, traced->data, err));
        tn_buffer_printf(index, "%s\n  ", i ? "," : "");
        tn_json_print(index, entry_json(traced, file), 0);
    }
    tn_buffer_printf(index, "\n]}\n");
    TN_TRY(tn_buffer_status(index, err));
    const char *path = tn_arena_printf(arena, "%s/" TN_DUMP_INDEX, folder);
    tn_bytes text = tn_buffer_bytes(index);
    return path ? tn_file_write(path, &text, 1, err) : tn_fail_memory(err);
}

tn_status tn_write_dump(const tn_trace *trace, const char *folder, tn_error *err)
{
    TN_TRY(tn_make_folder(folder, err));
    tn_arena arena = {0};
    tn_buffer index = {0};
    tn_status status = write_files(trace, folder, &arena, &index, err);
    tn_buffer_free(&index);
    tn_arena_free(&arena);
    return status;
}
