/* A data set as numpy.savez writes it: arrays with a row for each sample. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/floats.h"
#include "tools/eval/data_set.h"
#include "tools/listing.h"
#include "tools/npy.h"
#include "tools/zip.h"

static int key_length(const tn_zip_entry *entry)
{
    return (int)(strlen(entry->name) -
                 (tn_has_extension(entry->name, ".npy") ? strlen(".npy") : 0));
}

static const tn_zip_entry *find_array(const tn_zip *zip, const char *key, size_t length)
{
    for (const tn_zip_entry *entry = zip->entries; entry < zip->entries + zip->count; entry++)
        if ((size_t)key_length(entry) == length && strncasecmp(entry->name, key, length) == 0)
            return entry;
    return NULL;
}

static const tn_zip_entry *find_any(const tn_zip *zip, const char *const *keys)
{
    const tn_zip_entry *found = NULL;
    for (; *keys && !found; keys++)
        found = find_array(zip, *keys, strlen(*keys));
    return found;
}

/* `chosen` has a place for each input, and then one for the classes. */
static bool choose_named(const tn_zip *zip, const char *names, size_t count,
                         const tn_zip_entry **chosen)
{
    for (size_t i = 0; i < count; i++) {
        size_t length = strcspn(names, ",");
        if (!(chosen[i] = find_array(zip, names, length)) || !names[length] != (i + 1 == count))
            return false;
        names += length + 1;
    }
    return true;
}

static bool choose_usual(const tn_zip *zip, const tn_graph *graph, const tn_zip_entry **chosen)
{
    static const char *const samples[] = {"x_test", "test_images", "x", "images",
                                          "inputs", "data",        NULL};
    static const char *const classes[] = {"y_test",  "test_labels", "y", "labels",
                                          "targets", "label",       NULL};
    size_t inputs = graph->input_count;
    chosen[inputs] = find_any(zip, classes);
    for (size_t i = 0; i < inputs; i++) {
        const char *name = graph->inputs[i]->name;
        chosen[i] = inputs == 1 ? find_any(zip, samples) : NULL;
        chosen[i] = chosen[i] ? chosen[i] : find_array(zip, name, strlen(name));
    }
    if (inputs == 1 && zip->count == 2 && (!chosen[0] || !chosen[1])) {
        const tn_zip_entry *both = zip->entries;
        bool is_swapped = chosen[0]   ? chosen[0] == both + 1
                          : chosen[1] ? chosen[1] == both
                                      : both[1].size > both[0].size;
        chosen[0] = both + is_swapped;
        chosen[1] = both + !is_swapped;
    }
    for (size_t i = 0; i <= inputs; i++)
        if (!chosen[i])
            return false;
    return true;
}

static tn_status fail_to_choose(const tn_zip *zip, size_t inputs, tn_error *err)
{
    tn_buffer held = {0};
    for (size_t i = 0; i < zip->count && i < 20; i++)
        tn_buffer_printf(&held, "%s\"%.*s\"", i ? ", " : "", key_length(&zip->entries[i]),
                         zip->entries[i].name);
    tn_fail(err, TN_BAD_ARGUMENT,
            "holds %s; --arrays must name %zu of them, with commas: the input%s, then the classes",
            zip->count ? tn_buffer_text(&held) : "no arrays", inputs + 1, inputs == 1 ? "" : "s");
    tn_buffer_free(&held);
    return TN_BAD_ARGUMENT;
}

static tn_status read_array(const tn_zip_entry *entry, tn_array *array, tn_error *err)
{
    tn_arena arena = {0};
    tn_bytes bytes;
    tn_status status = tn_zip_unpack(&arena, entry, &bytes, err);
    if (status == TN_OK && (status = tn_npy_parse(bytes, array, err)) != TN_OK)
        tn_error_within(err, "\"%.*s\"", key_length(entry), entry->name);
    tn_arena_free(&arena);
    return status;
}

/* The place of the one largest element; NaN if there is no such. */
static double hot_index(const tn_array *truths, size_t row, size_t width)
{
    double most = -INFINITY, index = NAN;
    for (size_t k = 0; k < width; k++) {
        double value = tn_load_float(truths->dtype, truths->data, row * width + k);
        index = value > most ? (double)k : value == most ? NAN : index;
        most = fmax(most, value);
    }
    return index;
}

static tn_status add_samples(const tn_array *truths, size_t classes, tn_data_set *set,
                             tn_error *err)
{
    size_t rows = truths->shape.rank ? (size_t)truths->shape.dims[0] : 0;
    size_t width = rows ? tn_array_count(truths) / rows : 0;
    if ((width != 1 && width != classes) || truths->dtype == TN_COMPLEX64 || truths->is_bits)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "the classes are %s %s, wanted a number for each sample, or %zu for one-hot",
                       tn_dtype_label(truths->dtype), tn_shape_text(&truths->shape).text, classes);
    for (size_t i = 0; i < set->array_count; i++) {
        const tn_shape *shape = &set->arrays[i].shape;
        if (!shape->rank || (size_t)shape->dims[0] != rows)
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "the samples have shape %s, wanted a row for each of %zu classes given",
                           tn_shape_text(shape).text, rows);
    }
    for (size_t row = 0; row < rows; row++) {
        double truth = width == 1 ? tn_load_float(truths->dtype, truths->data, row)
                                  : hot_index(truths, row, width);
        if (width > 1 && isnan(truth))
            return tn_fail(err, TN_BAD_ARGUMENT, "the class of sample %zu is not one-hot", row);
        if (!(truth >= 0 && truth < (double)classes) || truth != floor(truth))
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "sample %zu has class %g, and the model has 0 to %zu", row, truth,
                           classes - 1);
        TN_TRY(tn_data_set_add(set, NULL, (size_t)truth, err));
    }
    return TN_OK;
}

static tn_status read_archive(tn_bytes file, const char *names, const tn_graph *graph,
                              size_t classes, tn_data_set *set, tn_error *err)
{
    if (!tn_is_zip_file(file))
        return tn_fail(err, TN_BAD_FILE, "is neither a folder nor an .npz of samples and classes");
    tn_zip zip;
    TN_TRY(tn_zip_open(&set->arena, file, &zip, err));
    size_t inputs = graph->input_count;
    const tn_zip_entry **chosen = TN_NEW(&set->arena, const tn_zip_entry *, inputs + 1);
    if (!chosen || !(set->arrays = TN_NEW(&set->arena, tn_array, inputs)))
        return tn_fail_memory(err);
    if (!(names ? choose_named(&zip, names, inputs + 1, chosen)
                : choose_usual(&zip, graph, chosen)))
        return fail_to_choose(&zip, inputs, err);
    if (!names && zip.count > inputs + 1) {
        for (size_t i = 0; i <= inputs; i++)
            tn_append_name(&set->notes, i ? ", " : "took ", chosen[i]->name, "");
        tn_buffer_printf(&set->notes, "; --arrays chooses others\n");
    }
    set->array_count = inputs;
    for (size_t i = 0; i < inputs; i++)
        TN_TRY(read_array(chosen[i], &set->arrays[i], err));
    tn_array truths = {0};
    tn_status status = read_array(chosen[inputs], &truths, err);
    if (status == TN_OK)
        status = add_samples(&truths, classes, set, err);
    tn_array_free(&truths);
    return status;
}

tn_status tn_data_set_from_npz(const char *path, const char *names, const tn_graph *graph,
                               tn_classes classes, tn_data_set *set, tn_error *err)
{
    TN_TRY(tn_data_set_start(path, classes, set, err));
    tn_file file;
    TN_TRY(tn_file_open(path, &file, err));
    tn_status status = read_archive(file.bytes, names, graph, classes.count, set, err);
    tn_file_close(&file);
    return status == TN_OK ? TN_OK : tn_error_within(err, "%s", path);
}
