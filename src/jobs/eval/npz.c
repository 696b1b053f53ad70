/* A data set as numpy.savez writes it: arrays with a row for each sample. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/floats.h"
#include "jobs/eval/data_set.h"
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

/* Leaves both places empty for two arrays whose names do not tell. */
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
        if (chosen[i] && chosen[i] == chosen[inputs])
            return false;
    }
    if (inputs == 1 && zip->count == 2) {
        for (int i = 0; i < 2; i++)
            if (!chosen[i] && chosen[!i])
                chosen[i] = zip->entries + (chosen[!i] == zip->entries);
        return true;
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

/* One array of the archive. */
typedef struct column {
    tn_array array;     /* only its shape, if it holds texts */
    const char **texts; /* NULL if it holds numbers */
} column;

/* With `texts_arena` NULL, it must hold numbers. */
static tn_status read_column(const tn_zip_entry *entry, tn_arena *texts_arena, column *c,
                             tn_error *err)
{
    tn_arena arena = {0};
    tn_bytes bytes;
    tn_status status = tn_zip_unpack(&arena, entry, &bytes, err);
    if (status == TN_OK && texts_arena)
        status = tn_npy_parse_texts(texts_arena, bytes, &c->texts, &c->array.shape, err);
    if (status == TN_OK && !c->texts)
        status = tn_npy_parse(bytes, &c->array, err);
    tn_arena_free(&arena);
    return status == TN_OK ? TN_OK
                           : tn_error_within(err, "\"%.*s\"", key_length(entry), entry->name);
}

static size_t row_count(const tn_array *array)
{
    return array->shape.rank ? (size_t)array->shape.dims[0] : 0;
}

static size_t row_width(const tn_array *array)
{
    return row_count(array) ? tn_array_count(array) / row_count(array) : 0;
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

static tn_status check_rows(const column *truths, size_t classes, const tn_data_set *set,
                            tn_error *err)
{
    const tn_array *array = &truths->array;
    size_t width = row_width(array);
    if ((width != 1 && (width != classes || truths->texts)) || array->dtype == TN_COMPLEX64 ||
        array->is_bits)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "%s: the classes are %s %s, wanted a number or a name for each sample, or "
                       "%zu numbers for one-hot",
                       set->path, truths->texts ? "text" : tn_dtype_label(array->dtype),
                       tn_shape_text(&array->shape).text, classes);
    for (size_t i = 0; i < set->array_count; i++)
        if (row_count(&set->arrays[i]) != row_count(array))
            return tn_fail(
                err, TN_BAD_ARGUMENT,
                "%s: the samples have shape %s, wanted a row for each of %zu classes given",
                set->path, tn_shape_text(&set->arrays[i].shape).text, row_count(array));
    return TN_OK;
}

static tn_status add_numbered(const tn_array *truths, size_t classes, tn_data_set *set,
                              tn_error *err)
{
    size_t width = row_width(truths);
    set->is_numbered = true;
    for (size_t row = 0, truth; row < row_count(truths); row++) {
        double number = width == 1 ? tn_load_float(truths->dtype, truths->data, row)
                                   : hot_index(truths, row, width);
        if (width > 1 && isnan(number))
            return tn_fail(err, TN_BAD_ARGUMENT, "%s: the class of sample %zu is not one-hot",
                           set->path, row);
        if (!tn_class_of_number(set, number, classes, &truth))
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "%s: sample %zu has class %g, and the model has 0 to %zu%s", set->path,
                           row, number + set->offset, classes - 1,
                           number == (double)classes && !set->has_offset
                               ? "; if they count from 1, give --class-offset -1"
                               : "");
        TN_TRY(tn_data_set_add(set, NULL, truth, err));
    }
    return TN_OK;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static tn_status add_named(const char **texts, size_t rows, tn_classes classes, tn_data_set *set,
                           tn_error *err)
{
    tn_class_names names = {tn_arena_copy(&set->arena, texts, rows, sizeof *texts), 0, "text",
                            tn_arena_printf(&set->arena, "%s: class ", set->path)};
    size_t *class_of = TN_NEW(&set->arena, size_t, rows);
    if (!names.items || !names.within || !class_of)
        return tn_fail_memory(err);
    qsort(names.items, rows, sizeof *texts, by_text);
    for (size_t row = 0; row < rows; row++)
        if (!row || strcmp(names.items[row], names.items[names.count - 1]) != 0)
            names.items[names.count++] = names.items[row];
    TN_TRY(tn_match_class_names(set, classes, &names, class_of, err));
    for (size_t row = 0; row < rows; row++) {
        const char **name = bsearch(&texts[row], names.items, names.count, sizeof *texts, by_text);
        TN_TRY(tn_data_set_add(set, NULL, class_of[name - names.items], err));
    }
    return TN_OK;
}

/* How well two arrays serve as the samples and their classes: 0 if they cannot, and 2 if the
 * classes are texts, class numbers or strictly one-hot. */
static int fitness(const column *samples, const column *truths, const tn_value *input,
                   size_t classes, const tn_data_set *set)
{
    const tn_array *array = &truths->array;
    size_t width = row_width(array), truth;
    if (samples->texts || row_width(&samples->array) != tn_value_count(input))
        return 0;
    if (truths->texts)
        return 2;
    if ((width != 1 && width != classes) || array->dtype == TN_COMPLEX64)
        return 0;
    for (size_t i = 0, count = tn_array_count(array); i < count; i++) {
        double value = tn_load_float(array->dtype, array->data, i);
        if (width == 1 ? !tn_class_of_number(set, value, classes, &truth)
                       : value != 0 && value != 1)
            return 1;
    }
    return 2;
}

/* numpy.savez(f, x, y) names them arr_0 and arr_1, and is the order to take where both would do. */
static tn_status read_pair(const tn_zip *zip, const tn_graph *graph, size_t classes,
                           tn_data_set *set, column pair[2], tn_error *err)
{
    const tn_zip_entry *second = find_array(zip, "arr_1", strlen("arr_1"));
    bool is_ordered = second && find_array(zip, "arr_0", strlen("arr_0"));
    size_t first = is_ordered && second == zip->entries;
    TN_TRY(read_column(&zip->entries[first], &set->arena, &pair[0], err));
    TN_TRY(read_column(&zip->entries[!first], &set->arena, &pair[1], err));
    int straight = fitness(&pair[0], &pair[1], graph->inputs[0], classes, set);
    int swapped = fitness(&pair[1], &pair[0], graph->inputs[0], classes, set);
    if ((straight == swapped && !is_ordered) || (pair[0].texts && !swapped))
        return fail_to_choose(zip, 1, err);
    if (swapped > straight) {
        column classes_first = pair[0];
        pair[0] = pair[1];
        pair[1] = classes_first;
        first = !first;
    }
    tn_append_name(&set->notes, "took ", zip->entries[first].name,
                   " as the samples; --arrays chooses otherwise\n");
    return TN_OK;
}

/* `columns` has a place for each input, and then one for the classes. */
static tn_status read_archive(tn_bytes file, const char *names, const tn_graph *graph,
                              size_t classes, tn_data_set *set, column *columns, tn_error *err)
{
    if (!tn_is_zip_file(file))
        return tn_fail(err, TN_BAD_FILE, "is neither a folder nor an .npz of samples and classes");
    tn_zip zip;
    TN_TRY(tn_zip_open(&set->arena, file, &zip, err));
    size_t inputs = graph->input_count;
    const tn_zip_entry **chosen = TN_NEW(&set->arena, const tn_zip_entry *, inputs + 1);
    if (!chosen)
        return tn_fail_memory(err);
    if (!(names ? choose_named(&zip, names, inputs + 1, chosen)
                : choose_usual(&zip, graph, chosen)))
        return fail_to_choose(&zip, inputs, err);
    if (!chosen[0])
        return read_pair(&zip, graph, classes, set, columns, err);
    if (!names && zip.count > inputs + 1) {
        for (size_t i = 0; i <= inputs; i++)
            tn_append_name(&set->notes, i ? ", " : "took ", chosen[i]->name, "");
        tn_buffer_printf(&set->notes, "; --arrays chooses others\n");
    }
    for (size_t i = 0; i <= inputs; i++)
        TN_TRY(read_column(chosen[i], i == inputs ? &set->arena : NULL, &columns[i], err));
    return TN_OK;
}

tn_status tn_data_set_from_npz(const char *path, const char *names, const tn_graph *graph,
                               tn_classes classes, tn_data_set *set, tn_error *err)
{
    TN_TRY(tn_data_set_start(path, classes, set, err));
    size_t inputs = graph->input_count;
    column *columns = TN_NEW(&set->arena, column, inputs + 1);
    if (!columns || !(set->arrays = TN_NEW(&set->arena, tn_array, inputs)))
        return tn_fail_memory(err);
    tn_file file;
    TN_TRY(tn_file_open(path, &file, err));
    tn_status status = read_archive(file.bytes, names, graph, classes.count, set, columns, err);
    tn_file_close(&file);
    for (; set->array_count < inputs; set->array_count++)
        set->arrays[set->array_count] = columns[set->array_count].array;
    column *truths = &columns[inputs];
    status = status == TN_OK ? check_rows(truths, classes.count, set, err)
                             : tn_error_within(err, "%s", path);
    if (status == TN_OK)
        status = truths->texts
                     ? add_named(truths->texts, row_count(&truths->array), classes, set, err)
                     : add_numbered(&truths->array, classes.count, set, err);
    tn_array_free(&truths->array);
    return status;
}
