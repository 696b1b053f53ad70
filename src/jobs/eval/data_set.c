#include "jobs/eval/data_set.h"

#include <math.h>
#include <string.h>

tn_status tn_data_set_start(const char *path, tn_classes classes, tn_data_set *set, tn_error *err)
{
    set->path = path;
    if (!(set->class_names = TN_NEW(&set->arena, const char *, classes.count)))
        return tn_fail_memory(err);
    for (size_t i = 0; classes.labels && i < classes.count; i++)
        set->class_names[i] = classes.labels[i];
    return TN_OK;
}

tn_status tn_data_set_add(tn_data_set *set, const char *path, size_t truth, tn_error *err)
{
    if (!tn_arena_reserve(&set->arena, &set->samples, set->count, &set->capacity,
                          sizeof *set->samples))
        return tn_fail_memory(err);
    set->samples[set->count++] = (tn_labelled_sample){path, (uint32_t)truth};
    return TN_OK;
}

bool tn_class_of_number(const tn_data_set *set, double number, size_t class_count, size_t *truth)
{
    number += set->offset;
    bool is_class = number >= 0 && number < (double)class_count && number == floor(number);
    *truth = is_class ? (size_t)number : 0;
    return is_class;
}

void tn_data_set_free(tn_data_set *set)
{
    for (size_t i = 0; i < set->array_count; i++)
        tn_array_free(&set->arrays[i]);
    tn_buffer_free(&set->notes);
    tn_arena_free(&set->arena);
    *set = (tn_data_set){0};
}

tn_status tn_error_in_sample(tn_error *err, const tn_data_set *set, size_t sample)
{
    const char *path = set->samples[sample].path;
    return path ? tn_error_within(err, "%s", path)
                : tn_error_within(err, "%s: sample %zu", set->path, sample);
}

static tn_status copy_row(const tn_array *all, size_t index, tn_array *row, tn_error *err)
{
    tn_shape shape = {all->shape.rank - 1};
    memcpy(shape.dims, all->shape.dims + 1, (size_t)shape.rank * sizeof *shape.dims);
    TN_TRY(tn_array_create(all->dtype, &shape, row, err));
    row->is_bits = all->is_bits;
    memcpy(row->data, (const char *)all->data + index * tn_array_bytes(row), tn_array_bytes(row));
    return TN_OK;
}

tn_status tn_data_set_read(const tn_data_set *set, size_t sample, size_t input,
                           const tn_value *tensor, const tn_input_options *options, tn_array *array,
                           tn_buffer *notes, tn_error *err)
{
    *array = (tn_array){0};
    tn_status status;
    if (set->arrays) {
        TN_TRY(copy_row(&set->arrays[input], sample, array, err));
        status = tn_holds_pixels(array, tensor) ? tn_fit_pixels(array, tensor, options, notes, err)
                                                : tn_fit_values(array, tensor, options, notes, err);
    } else {
        tn_file file;
        TN_TRY(tn_file_open(set->samples[sample].path, &file, err));
        status = tn_parse_input((tn_input_file){set->samples[sample].path, file.bytes}, tensor,
                                options, array, notes, err);
        tn_file_close(&file);
    }
    return status == TN_OK ? TN_OK : tn_error_in_sample(err, set, sample);
}
