#include "model/model.h"

tn_status tn_options_bind(tn_options *options, tn_arena *arena, size_t index, const tn_shape *shape,
                          tn_error *err)
{
    if (index >= options->input_shape_count) {
        const tn_shape **longer = TN_NEW(arena, const tn_shape *, 2 * index + 1);
        if (!longer)
            return tn_fail_memory(err);
        for (size_t i = 0; i < options->input_shape_count; i++)
            longer[i] = options->input_shapes[i];
        options->input_shapes = longer;
        options->input_shape_count = 2 * index + 1;
    }
    const tn_shape *copy = tn_arena_copy(arena, shape, 1, sizeof *shape);
    if (!copy)
        return tn_fail_memory(err);
    options->input_shapes[index] = copy;
    return TN_OK;
}
