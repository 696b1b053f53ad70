#include "jobs/inspect/device_dump.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/floats.h"
#include "base/name_map.h"
#include "jobs/inspect/dump.h"
#include "lite/details.h"
#include "tools/inputs.h"
#include "tools/json.h"
#include "tools/listing.h"
#include "tools/npy.h"

typedef struct finder {
    tn_device_dump *dump;
    const tn_module *module;
    const tn_graph *graph;
    size_t first, count;         /* the ids that the file numbers from 0 */
    tn_name_map exact, loosened; /* to `ambiguous`, if several tensors have the name */
    tn_value ambiguous;
    bool out_of_memory;
} finder;

/* Whoever names a file after a tensor replaces what a path cannot hold, each in their own way. */
static const char *loosen(finder *f, const char *name)
{
    char *loose = tn_arena_alloc(&f->dump->arena, strlen(name) + 1, 1), *to = loose;
    f->out_of_memory |= !loose;
    if (!loose)
        return "";
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (isalnum(*at) || *at > 0x7f)
            *to++ = (char)*at;
        else if (to > loose && to[-1] != '_')
            *to++ = '_';
    }
    if (to > loose && to[-1] == '_')
        to[-1] = '\0';
    return loose;
}

static void enter(finder *f, tn_name_map *map, const char *name, tn_value *value)
{
    void *item = tn_name_map_get(map, name) ? &f->ambiguous : value;
    f->out_of_memory |= *name && !tn_name_map_put(map, &f->dump->arena, name, item);
}

static const tn_value *numbered(const finder *f, uint64_t index)
{
    return index < f->count ? f->module->values[f->first + index] : NULL;
}

/* What follows the number in "<word>-12...", "<word>_12..." or "<word>12..."; else NULL. */
static const char *after_number(const char *stem, const char *word, uint64_t *number)
{
    if (strncmp(stem, word, strlen(word)) != 0)
        return NULL;
    stem += strlen(word);
    stem += *word && (*stem == '-' || *stem == '_');
    char *end = NULL;
    if (isdigit((unsigned char)*stem))
        *number = strtoull(stem, &end, 10);
    return end;
}

static bool is_numbered(const char *stem, const char *word, uint64_t *number)
{
    const char *rest = after_number(stem, word, number);
    return rest && !*rest;
}

static const tn_value *output_of_node(const tn_graph *graph, uint64_t index)
{
    for (size_t n = graph->node_count; n-- > 0;) {
        const tn_node *node = graph->nodes[n];
        if ((uint64_t)node->origin.index == index && node->output_count)
            return node->outputs[0];
    }
    return NULL;
}

static const tn_value *tensor_of_stem(finder *f, const char *stem)
{
    const tn_graph *graph = f->graph;
    const tn_value *value = tn_name_map_get(&f->exact, stem);
    uint64_t k = 0;
    if (value)
        return value;
    /* Tenon's own spellings, which are not to be taken for Keras's "input_1". */
    bool has_dash = strchr(stem, '-') != NULL;
    if (!has_dash && (value = tn_name_map_get(&f->loosened, loosen(f, stem))))
        return value;
    if (is_numbered(stem, "tensor", &k) || is_numbered(stem, "", &k))
        return numbered(f, k);
    if (is_numbered(stem, "input", &k))
        return k < graph->input_count ? graph->inputs[k] : NULL;
    if (is_numbered(stem, "output", &k))
        return k < graph->output_count ? graph->outputs[k] : NULL;
    if (is_numbered(stem, "node", &k))
        return output_of_node(graph, k);
    const char *rest = after_number(stem, "", &k);
    if (rest && (value = numbered(f, k)) && strcmp(loosen(f, rest), loosen(f, value->name)) == 0)
        return value;
    return tn_name_map_get(&f->loosened, loosen(f, stem));
}

static void assign(finder *f, const tn_value *value, tn_dump_file file)
{
    const char *objection = !value                           ? "names no tensor of the model"
                            : value == &f->ambiguous         ? "could be several tensors"
                            : f->dump->by_id[value->id].path ? "is a second file for its tensor"
                                                             : NULL;
    if (!objection) {
        f->dump->by_id[value->id] = file;
        return;
    }
    tn_append_name(&f->dump->notes, "", file.path, ": ");
    tn_buffer_printf(&f->dump->notes, "%s, so it is left out\n", objection);
}

static bool is_tensor_file(const char *path)
{
    return tn_has_extension(path, ".npy") || tn_has_extension(path, ".bin") ||
           tn_has_extension(path, ".raw");
}

static tn_quant indexed_quant(finder *f, const json_t *entry)
{
    const json_t *scale_list = json_object_get(entry, "scales");
    size_t count = json_array_size(scale_list);
    float *scales = TN_NEW(&f->dump->arena, float, count);
    int64_t *zero_points = TN_NEW(&f->dump->arena, int64_t, count);
    f->out_of_memory |= !scales || !zero_points;
    if (f->out_of_memory)
        return (tn_quant){0};
    for (size_t i = 0; i < count; i++) {
        scales[i] = (float)json_number_value(json_array_get(scale_list, i));
        zero_points[i] =
            json_integer_value(json_array_get(json_object_get(entry, "zero_points"), i));
    }
    json_int_t axis = json_integer_value(json_object_get(entry, "quantized_axis"));
    return (tn_quant){count, scales, zero_points, axis >= 0 && axis < TN_MAX_RANK ? (int)axis : 0};
}

/* Where names repeat, the number tells them apart. */
static const tn_value *indexed_tensor(finder *f, const json_t *entry)
{
    const char *name = json_string_value(json_object_get(entry, "name"));
    const json_t *index = json_object_get(entry, "index");
    const tn_value *value =
        json_is_integer(index) ? numbered(f, (uint64_t)json_integer_value(index)) : NULL;
    if (!name)
        return value;
    json_t *own_name = value ? tn_json_text(value->name) : NULL;
    bool is_same = own_name && strcmp(json_string_value(own_name), name) == 0;
    json_decref(own_name);
    return is_same ? value : tn_name_map_get(&f->exact, name);
}

/* Maps the names of files to the entries of the index, if there is one of Tenon's form. */
static tn_status read_index(finder *f, json_t **out_root, tn_name_map *entries, tn_error *err)
{
    const char *path = tn_arena_printf(&f->dump->arena, "%s/" TN_DUMP_INDEX, f->dump->folder);
    if (!path)
        return tn_fail_memory(err);
    if (access(path, F_OK) != 0)
        return TN_OK;
    tn_file file;
    TN_TRY(tn_file_open(path, &file, err));
    tn_status status = tn_json_parse(file.bytes, 0, out_root, err);
    tn_file_close(&file);
    if (status != TN_OK)
        return tn_error_within(err, "%s", path);
    const json_t *list = json_object_get(*out_root, "tensors");
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *entry = json_array_get(list, i);
        const char *name = json_string_value(json_object_get(entry, "file"));
        f->out_of_memory |= name && !tn_name_map_put(entries, &f->dump->arena, name, entry);
    }
    return TN_OK;
}

/* Only files found in the folder are ever read: neither a name nor the index makes a path. */
static tn_status match_files(finder *f, const tn_name_map *entries, tn_error *err)
{
    tn_device_dump *dump = f->dump;
    tn_path_list files = {0};
    TN_TRY(tn_list_files(&dump->arena, dump->folder, &files, err));
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i], *name = path + strlen(dump->folder);
        name += *name == '/';
        const json_t *entry = tn_name_map_get(entries, name);
        if (entry) {
            assign(f, indexed_tensor(f, entry), (tn_dump_file){path, indexed_quant(f, entry)});
        } else if (is_tensor_file(name) && entries->count) {
            tn_append_name(&dump->notes, "", path, ": is not in the index, so it is left out\n");
        } else if (is_tensor_file(name)) {
            const char *stem = tn_arena_string(&dump->arena, name, strlen(name) - strlen(".npy"));
            if (!stem)
                return tn_fail_memory(err);
            assign(f, tensor_of_stem(f, stem), (tn_dump_file){path});
        }
    }
    return f->out_of_memory ? tn_fail_memory(err) : TN_OK;
}

tn_status tn_device_dump_open(const char *folder, const tn_model *model, const tn_graph *graph,
                              tn_device_dump *dump, tn_error *err)
{
    const tn_module *module = model->module;
    *dump = (tn_device_dump){folder};
    if (!(dump->by_id = TN_NEW(&dump->arena, tn_dump_file, module->value_count)))
        return tn_fail_memory(err);
    finder f = {dump, module, graph, 0, module->value_count};
    if (model->dialect == TN_DIALECT_LITE) {
        f.first = tn_lite_graph_of(graph)->first_value;
        f.count = tn_lite_graph_of(graph)->tensor_count;
    }
    for (size_t i = 0; i < f.count; i++) {
        tn_value *value = module->values[f.first + i];
        enter(&f, &f.exact, value->name, value);
        enter(&f, &f.loosened, loosen(&f, value->name), value);
    }
    json_t *index = NULL;
    tn_name_map entries = {0};
    tn_status status = read_index(&f, &index, &entries, err);
    if (status == TN_OK)
        status = match_files(&f, &entries, err);
    json_decref(index);
    return status;
}

void tn_device_dump_close(tn_device_dump *dump)
{
    tn_buffer_free(&dump->notes);
    tn_arena_free(&dump->arena);
}

/* Raw bytes have the tensor's type. A file of another size becomes a flat list. */
static tn_status parse_raw(tn_bytes bytes, const tn_value *own, tn_array *array, tn_error *err)
{
    size_t size = tn_dtype_size(own->dtype);
    tn_shape flat = TN_SHAPE_OF((int64_t)(bytes.size / size));
    if (bytes.size % size)
        return tn_fail(err, TN_BAD_FILE, "has %zu bytes, and tensor \"%.120s\" (%s %s) takes %zu",
                       bytes.size, own->name, tn_dtype_label(own->dtype),
                       tn_shape_text(&own->shape).text, tn_value_bytes(own));
    TN_TRY(tn_array_create(own->dtype, bytes.size == tn_value_bytes(own) ? &own->shape : &flat,
                           array, err));
    if (bytes.size)
        memcpy(array->data, bytes.data, bytes.size);
    return TN_OK;
}

/* Integers are stored values, on the index's scale or else the model's. Floats are real. */
static tn_value describe_array(const tn_array *array, const tn_value *own, tn_quant indexed)
{
    tn_value found = {.name = own->name, .dtype = array->dtype, .shape = array->shape};
    bool is_same_size = tn_dtype_size(array->dtype) == tn_dtype_size(own->dtype);
    bool is_narrow_float = tn_dtype_is_float(own->dtype) && tn_dtype_size(own->dtype) <= 2;
    if (is_same_size && (array->is_bits || (is_narrow_float && tn_dtype_is_unsigned(array->dtype))))
        found.dtype = own->dtype;
    if (indexed.count)
        found.quant = indexed;
    else if (found.dtype == own->dtype && own->quant.count == 1)
        found.quant = own->quant;
    return found;
}

/* Floats that all lie on the tensor's steps are its integers, dequantised by the device's tools. */
static void restore_integers(tn_traced *found, const tn_value *own)
{
    tn_value *tensor = &found->tensor;
    if (!tn_dtype_is_float(tensor->dtype) || !tn_is_quantised(own) || own->quant.count != 1 ||
        tn_dtype_size(own->dtype) > tn_dtype_size(tensor->dtype))
        return;
    size_t count = tn_value_count(tensor);
    for (size_t i = 0; i < count; i++) {
        double real = tn_load_float(tensor->dtype, found->data, i);
        double steps = real / own->quant.scales[0];
        int64_t stored;
        if (!(fabs(steps - round(steps)) < 0.01) || !tn_store_real(own, &stored, 0, real))
            return;
    }
    for (size_t i = 0; i < count; i++)
        tn_store_real(own, (void *)found->data, i, tn_load_float(tensor->dtype, found->data, i));
    tensor->dtype = own->dtype;
    tensor->quant = own->quant;
}

static tn_status read_file(tn_device_dump *dump, const tn_traced *own, tn_traced *found,
                           tn_error *err)
{
    const tn_dump_file *source = &dump->by_id[own->tensor.id];
    tn_file file;
    tn_array array = {0};
    TN_TRY(tn_file_open(source->path, &file, err));
    tn_status status = tn_has_extension(source->path, ".npy")
                           ? tn_npy_parse(file.bytes, &array, err)
                           : parse_raw(file.bytes, &own->tensor, &array, err);
    tn_file_close(&file);
    if (status == TN_OK) {
        *found = (tn_traced){describe_array(&array, &own->tensor, source->quant),
                             tn_arena_copy(&dump->arena, array.data, tn_array_bytes(&array), 1),
                             .input = -1, .output = -1};
        status = found->data ? TN_OK : tn_fail_memory(err);
    }
    tn_array_free(&array);
    return status == TN_OK ? TN_OK : tn_error_within(err, "%s", source->path);
}

tn_status tn_device_dump_read(tn_device_dump *dump, const tn_trace *trace, tn_partner *partners,
                              tn_error *err)
{
    for (size_t i = 0; i < trace->count; i++) {
        const tn_traced *own = &trace->tensors[i];
        bool is_known = own->tensor.id < trace->model->module->value_count;
        const char *path = is_known ? dump->by_id[own->tensor.id].path : NULL;
        if (!path || own->tensor.block_size)
            continue;
        tn_traced *found = TN_NEW(&dump->arena, tn_traced, 1);
        if (!found)
            return tn_fail_memory(err);
        TN_TRY(read_file(dump, own, found, err));
        restore_integers(found, &own->tensor);
        bool is_planar = !tn_shape_equal(&own->tensor.shape, &found->tensor.shape) &&
                         tn_layouts_fit(&own->tensor, &found->tensor, TN_SECOND_IS_PLANAR);
        partners[i] =
            (tn_partner){found, is_planar ? TN_SECOND_IS_PLANAR : TN_SAME_LAYOUT, "file", path};
    }
    return TN_OK;
}
