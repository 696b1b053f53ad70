/* Finds the file's variables and its entry function. */
#include <string.h>

#include "formats/mlir/importer.h"
#include "formats/mlir/mlir.h"
#include "formats/mlir/scanner.h"

static const tn_mlir_attr *attr_of_kind(const tn_mlir_attrs *attrs, const char *name,
                                        tn_mlir_attr_kind kind)
{
    const tn_mlir_attr *attr = tn_mlir_find(attrs, name);
    return attr && attr->kind == kind ? attr : NULL;
}

/* Converters leave the model's own names in tf.entry_function, or beside each argument. */
static void name_ends(tn_mlir_importer *im, const tn_mlir_op *function, const char *key,
                      const char *dicts_name, tn_mlir_values values)
{
    static const char *const labels[] = {"tf_saved_model.index_path", "iree.abi.name",
                                         "ml_program.identifier"};
    const tn_mlir_attr *entry = attr_of_kind(&function->attrs, "tf.entry_function", TN_MLIR_DICT);
    const tn_mlir_attr *joined = entry ? attr_of_kind(&entry->items, key, TN_MLIR_STRING) : NULL;
    const tn_mlir_attr *dicts = attr_of_kind(&function->attrs, dicts_name, TN_MLIR_LIST);
    const char *list = joined ? joined->text : "";
    for (size_t i = 0; i < values.count; i++) {
        size_t length = strcspn(list, ",");
        if (length)
            values.items[i]->name = tn_build_string(&im->b, list, length);
        list += length + (list[length] == ',');
        for (size_t k = 0; !length && dicts && i < dicts->items.count && k < TN_COUNT_OF(labels);
             k++) {
            const tn_mlir_attr *label = tn_mlir_find(&dicts->items.items[i].items, labels[k]);
            if (label && label->items.count)
                label = label->items.items;
            if (label && label->kind == TN_MLIR_STRING)
                values.items[i]->name = tn_import_name(im, label->text);
        }
    }
}

static void import_entry(tn_mlir_importer *im, const tn_mlir_op *function, const char *name,
                         const tn_mlir_read_options *options)
{
    const tn_mlir_region *body = function->regions;
    im->place = function->place;
    tn_build_graph(&im->b, tn_import_name(im, name));
    tn_mlir_values inputs = tn_import_new_values(im, body->arguments.count);
    for (size_t i = 0; i < inputs.count; i++) {
        const tn_mlir_name *argument = &body->arguments.items[i];
        const tn_shape *given = i < options->input_shape_count ? options->input_shapes[i] : NULL;
        inputs.items[i] = tn_import_value(im, argument->type, given);
        if (given && !tn_shape_equal(given, &inputs.items[i]->shape))
            tn_import_fail(im, argument->place, TN_BAD_ARGUMENT, "%.80s cannot take the shape %s",
                           argument->text, tn_shape_text(given).text);
    }
    tn_build_inputs(&im->b, inputs.items, inputs.count);
    tn_mlir_values outputs = tn_import_region(im, function, body, &(tn_name_map){0}, inputs);
    tn_build_outputs(&im->b, outputs.items, outputs.count);

    const tn_mlir_attr *type = attr_of_kind(&function->attrs, "function_type", TN_MLIR_TYPE);
    if (type && type->type->results.count != outputs.count)
        tn_import_fail(im, function->place, TN_INVALID_MODEL,
                       "@%.80s declares %zu results, but returns %zu", name,
                       type->type->results.count, outputs.count);
    for (size_t i = 0; type && i < outputs.count && tn_import_ok(im); i++)
        tn_import_expect_type(im, type->type->results.items[i], outputs.items[i], "the result");
    name_ends(im, function, "outputs", "res_attrs", outputs);
    name_ends(im, function, "inputs", "arg_attrs", inputs);
}

typedef struct entry_choice {
    const tn_mlir_op *function;
    const char *name;
    int merit;
} entry_choice;

static void declare(tn_mlir_importer *im, const tn_mlir_region *region, entry_choice *entry)
{
    for (tn_mlir_op *op = region->first; op && tn_import_ok(im); op = op->next) {
        im->place = op->place;
        const tn_mlir_attr *name = attr_of_kind(&op->attrs, "sym_name", TN_MLIR_STRING);
        if (tn_mlir_is(op, "builtin.module")) {
            declare(im, op->regions, entry);
        } else if (tn_mlir_is(op, "tosa.variable")) {
            tn_import_variable(im, op);
        } else if (!tn_mlir_is(op, "func.func") || !name) {
            tn_import_fail(im, op->place, TN_BAD_FILE, "expected a function, found %.80s",
                           op->name);
        } else if (op->regions[0].first) {
            tn_import_got_memory(im, tn_name_map_put(&im->functions, im->scratch, name->text, op));
            const tn_mlir_attr *seen = attr_of_kind(&op->attrs, "sym_visibility", TN_MLIR_STRING);
            bool is_public = !seen || strcmp(seen->text, "public") == 0;
            int merit = strcmp(name->text, "main") == 0 ? 3 : 1 + is_public;
            if (merit > entry->merit)
                *entry = (entry_choice){op, name->text, merit};
        }
    }
}

static bool is_bytecode(tn_bytes file)
{
    return file.size >= 4 && memcmp(file.data, "ML\xEFR", 4) == 0;
}

bool tn_mlir_recognise(tn_bytes file)
{
    static const char *const openings[] = {"module", "builtin.module", "func.func", "func",
                                           "tosa.variable"};
    tn_error ignored;
    tn_mlir_file text = {file};
    tn_scanner s = tn_scan_start(&text, NULL, NULL, &ignored);
    tn_scan_accept(&s, "\xEF\xBB\xBF");
    tn_scan_accept(&s, "\"");
    for (size_t i = 0; i < TN_COUNT_OF(openings); i++)
        if (tn_scan_accept_word(&s, openings[i]))
            return true;
    if (!tn_scan_accept(&s, "#") && !tn_scan_accept(&s, "!"))
        return is_bytecode(file);
    while (s.at<s.end && * s.at> ' ' && *s.at != '=') /* an alias's name */
        s.at++;
    return tn_scan_accept(&s, "=");
}

tn_status tn_mlir_read(tn_bytes file, const tn_mlir_read_options *options, tn_module **out_module,
                       tn_error *err)
{
    *out_module = NULL;
    if (is_bytecode(file))
        return tn_fail(err, TN_UNSUPPORTED,
                       "is MLIR bytecode; turn it into text with `tosa-opt FILE -o model.mlir` (or "
                       "mlir-opt), or give tosa-converter-for-tflite the flag --text");
    tn_arena scratch = {0};
    tn_mlir_file parsed;
    tn_mlir_importer im = {.file = &parsed,
                           .scratch = &scratch,
                           .place = {.line = 1, .column = 1},
                           .ops_left = file.size + TN_MAX_VALUES / 4,
                           .bytes_left = (uint64_t)file.size * 4 + (UINT64_C(1) << 31)};
    tn_builder_init(&im.b, tn_module_create(), err);
    im.placed =
        !tn_import_ok(&im) || !tn_build_check(&im.b, tn_mlir_parse(&scratch, file, &parsed, err));
    entry_choice entry = {0};
    if (tn_import_ok(&im))
        declare(&im, &parsed.top, &entry);
    if (entry.function && tn_import_ok(&im))
        import_entry(&im, entry.function, entry.name,
                     options ? options : &(tn_mlir_read_options){0});
    else
        tn_import_fail(&im, im.place, TN_BAD_FILE, "the module has no function with a body");
    tn_arena_free(&scratch);
    if (tn_import_ok(&im)) {
        *out_module = im.b.module;
        return TN_OK;
    }
    tn_module_free(im.b.module);
    return im.placed ? im.b.status : tn_mlir_error_at(err, im.place);
}
