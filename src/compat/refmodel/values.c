/* A graph's values, to and from their files. */
#include <string.h>

#include "compat/refmodel/session.h"

static tn_value_part part_at(size_t offset, tn_tensor_form form, const char *file_suffix)
{
    size_t bytes = (size_t)tn_shape_count(&form.shape) * tn_dtype_size(tn_held_dtype(&form));
    return (tn_value_part){form, offset, bytes, file_suffix};
}

size_t tn_value_parts(const tn_session *session, const tn_value *value, tn_value_part parts[2])
{
    tn_tensor_form form = {value->dtype, value->shape, session->model->tosa_version,
                           session->options->precise};
    parts[0] = part_at(0, form, "");
    if (!value->block_size || !value->shape.rank)
        return 1;
    form.dtype = TN_FP8UE8M0;
    form.shape.dims[form.shape.rank - 1] /= value->block_size;
    parts[1] = part_at(parts[0].bytes, form, "_scale");
    return 2;
}

tn_status tn_read_value(tn_session *session, const char *path, const tn_value *value, void *data,
                        tn_error *err)
{
    tn_value_part parts[2];
    for (size_t i = 0, count = tn_value_parts(session, value, parts); i < count; i++) {
        const char *file = tn_decorate_path(&session->test.arena, path, "", parts[i].file_suffix);
        if (!file)
            return tn_fail_memory(err);
        tn_session_log(session, TN_LOG_GT, "reading \"%s\" from %s", value->name, file);
        if (tn_read_tensor_file(file, &parts[i].form, (char *)data + parts[i].offset, err) != TN_OK)
            return tn_error_within(err, "tensor \"%s\"", value->name);
    }
    return TN_OK;
}

static tn_status make_parent(tn_arena *arena, const char *path, tn_error *err)
{
    const char *slash = strrchr(path, '/');
    if (!slash || slash == path)
        return TN_OK;
    const char *folder = tn_arena_string(arena, path, (size_t)(slash - path));
    return folder ? tn_make_folder(folder, err) : tn_fail_memory(err);
}

tn_status tn_write_value(tn_session *session, const char *path, const char *prefix,
                         const tn_value *value, const void *data, tn_error *err)
{
    tn_arena *arena = &session->test.arena;
    TN_TRY(make_parent(arena, path, err));
    tn_value_part parts[2];
    for (size_t i = 0, count = tn_value_parts(session, value, parts); i < count; i++) {
        const char *file = tn_decorate_path(arena, path, prefix, parts[i].file_suffix);
        if (!file)
            return tn_fail_memory(err);
        tn_session_log(session, TN_LOG_GT, "writing \"%s\" to %s", value->name, file);
        TN_TRY(tn_write_tensor_file(session->results, file, &parts[i].form,
                                    (const char *)data + parts[i].offset, err));
    }
    return TN_OK;
}
