/* Finds the file's variables and its functions. */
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

static uint32_t open_axes_of(const tn_mlir_type *type)
{
    uint32_t axes = type->rank == TN_MLIR_UNRANKED ? UINT32_MAX : 0;
    for (int axis = 0; axis < type->rank; axis++)
        axes |= (uint32_t)(type->dims[axis] == TN_MLIR_DYNAMIC) << axis;
    return axes;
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
        inputs.items[i]->open_axes = open_axes_of(argument->type);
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

typedef struct op_list {
    tn_mlir_op **items;
    size_t count, capacity;
} op_list;

/* The parsed file, and what is common to the modules made of it. */
typedef struct reading {
    tn_arena scratch;
    tn_mlir_file file;
    tn_mlir_importer im;
    op_list variables, functions; /* in the text's order */
    op_list roots;                /* in that of tn_mlir_functions */
    size_t public_count;
    const tn_mlir_read_options *options;
    const char *name; /* of the function imported last */
} reading;

static const char *symbol_of(const tn_mlir_op *op)
{
    const tn_mlir_attr *name = attr_of_kind(&op->attrs, "sym_name", TN_MLIR_STRING);
    return name ? name->text : NULL;
}

static void add_op(tn_mlir_importer *im, op_list *list, tn_mlir_op *op)
{
    if (tn_import_got_memory(im, tn_arena_reserve(im->scratch, &list->items, list->count,
                                                  &list->capacity, sizeof *list->items)))
        list->items[list->count++] = op;
}

static void declare(reading *r, const tn_mlir_region *region)
{
    tn_mlir_importer *im = &r->im;
    for (tn_mlir_op *op = region->first; op && tn_import_ok(im); op = op->next) {
        im->place = op->place;
        const char *name = symbol_of(op);
        if (tn_mlir_is(op, "builtin.module")) {
            if (name)
                tn_import_declare(im, &im->modules, op, name, op);
            declare(r, op->regions);
        } else if (tn_mlir_is(op, "tosa.variable")) {
            add_op(im, &r->variables, op);
        } else if (!tn_mlir_is(op, "func.func") || !name) {
            tn_import_fail(im, op->place, TN_BAD_FILE, "expected a function, found %.80s",
                           op->name);
        } else if (op->regions[0].first) {
            tn_import_declare(im, &im->functions, op, name, op);
            add_op(im, &r->functions, op);
        }
    }
}

static void mark_callees(tn_mlir_importer *im, const tn_mlir_op *owner)
{
    for (size_t i = 0; i < owner->region_count; i++) {
        for (const tn_mlir_op *op = owner->regions[i].first; op; op = op->next) {
            const tn_mlir_attr *symbol = attr_of_kind(&op->attrs, "callee", TN_MLIR_STRING);
            tn_mlir_op *callee = symbol ? tn_import_find(im, &im->functions, op, symbol) : NULL;
            if (callee)
                callee->is_called = true;
            mark_callees(im, op);
        }
    }
}

static bool is_public(const tn_mlir_op *function)
{
    const tn_mlir_attr *seen = attr_of_kind(&function->attrs, "sym_visibility", TN_MLIR_STRING);
    return !seen || strcmp(seen->text, "public") == 0;
}

static int merit_as_entry(const tn_mlir_op *function)
{
    if (strcmp(symbol_of(function), "main") != 0)
        return is_public(function);
    int merit = 2 * TN_MAX_NESTING;
    for (const tn_mlir_op *around = function->parent; around; around = around->parent)
        merit--;
    return merit;
}

static void list_roots(reading *r)
{
    tn_mlir_op **all = r->functions.items, *entry = all[0];
    for (size_t i = 0; i < r->functions.count; i++) {
        mark_callees(&r->im, all[i]);
        entry = merit_as_entry(all[i]) > merit_as_entry(entry) ? all[i] : entry;
    }
    add_op(&r->im, &r->roots, entry);
    for (size_t i = 0; i < r->functions.count; i++)
        if (all[i] != entry && is_public(all[i]))
            add_op(&r->im, &r->roots, all[i]);
    r->public_count = r->roots.count;
    for (size_t i = 0; i < r->functions.count; i++)
        if (all[i] != entry && !is_public(all[i]) && !all[i]->is_called)
            add_op(&r->im, &r->roots, all[i]);
}

static tn_status outcome(const tn_mlir_importer *im)
{
    return tn_import_ok(im) || im->placed ? im->b.status : tn_mlir_error_at(im->b.err, im->place);
}

/* Whatever the result, the caller frees *out_module. */
static tn_status import_root(reading *r, size_t index, tn_module **out_module, tn_error *err)
{
    tn_mlir_importer *im = &r->im;
    const tn_mlir_op *function = r->roots.items[index];
    tn_builder_init(&im->b, *out_module = tn_module_create(), err);
    im->placed = !tn_import_ok(im);
    im->variables = (tn_name_map){0};
    const char *name = r->name = tn_import_full_name(im, function, symbol_of(function));
    for (size_t i = 0; i < r->variables.count && tn_import_ok(im); i++) {
        im->place = r->variables.items[i]->place;
        tn_import_variable(im, r->variables.items[i]);
    }
    if (tn_import_ok(im))
        import_entry(im, function, name, r->options);
    return outcome(im);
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

static tn_status start_reading(reading *r, tn_bytes file, tn_error *err)
{
    if (is_bytecode(file))
        return tn_fail(err, TN_UNSUPPORTED,
                       "is MLIR bytecode; turn it into text with `tosa-opt FILE -o model.mlir` (or "
                       "mlir-opt), or give tosa-converter-for-tflite the flag --text");
    TN_TRY(tn_mlir_parse(&r->scratch, file, &r->file, err));
    r->im = (tn_mlir_importer){.b.err = err,
                               .file = &r->file,
                               .scratch = &r->scratch,
                               .place = {.line = 1, .column = 1},
                               .ops_left = file.size + TN_MAX_VALUES / 4,
                               .bytes_left = (uint64_t)file.size * 4 + (UINT64_C(1) << 31)};
    declare(r, &r->file.top);
    if (r->functions.count)
        list_roots(r);
    if (r->options->function >= r->roots.count)
        tn_import_fail(&r->im, r->im.place, TN_BAD_FILE, "the module has no function with a body");
    return outcome(&r->im);
}

tn_status tn_mlir_read(tn_bytes file, const tn_mlir_read_options *options, tn_module **out_module,
                       tn_error *err)
{
    *out_module = NULL;
    reading r = {.options = options ? options : &(tn_mlir_read_options){0}};
    tn_status status = start_reading(&r, file, err);
    if (status == TN_OK)
        status = import_root(&r, r.options->function, out_module, err);
    tn_arena_free(&r.scratch);
    if (status != TN_OK) {
        tn_module_free(*out_module);
        *out_module = NULL;
    }
    return status;
}

static tn_status import_roots(reading *r, tn_arena *arena, tn_mlir_functions *functions,
                              tn_error *err)
{
    if (!(functions->items = TN_NEW(arena, tn_mlir_function, r->roots.count)))
        return tn_fail_memory(err);
    functions->is_old = tn_mlir_is_old(&r->file);
    for (size_t i = 0; i < r->roots.count; i++) {
        tn_mlir_function *function = &functions->items[functions->count++];
        tn_status status = import_root(r, i, &function->module, err);
        function->name = r->name;
        if (status == TN_OK)
            continue;
        if (i == 0 || status == TN_NO_MEMORY)
            return status;
        if (!(function->failure = tn_arena_copy(arena, err, 1, sizeof *err)))
            return tn_fail_memory(err);
    }
    functions->public_count = r->public_count;
    return TN_OK;
}

tn_status tn_mlir_read_all(tn_bytes file, tn_arena *arena, tn_mlir_functions *out_functions,
                           tn_error *err)
{
    *out_functions = (tn_mlir_functions){0};
    reading r = {.options = &(tn_mlir_read_options){0}};
    tn_status status = start_reading(&r, file, err);
    if (status == TN_OK)
        status = import_roots(&r, arena, out_functions, err);
    tn_arena_free(&r.scratch);
    return status;
}
