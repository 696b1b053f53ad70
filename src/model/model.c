#include <string.h>

#include "api/formats/mlir.h"
#include "ir/detach.h"
#include "lite/details.h"

/* MLIR text can say 2 GiB of equal weights in one line, and compiling copies them. */
#define SPLAT_ALLOWANCE (UINT64_C(7) << 30)

static const tn_options default_options;

static tn_status create_model(const char *path, tn_model **out_model, tn_error *err)
{
    tn_model *model = *out_model = tn_alloc(1, sizeof *model);
    if (!model)
        return tn_fail_memory(err);
    atomic_init(&model->references, 1);
    model->version = model->evidence = "";
    model->path = tn_arena_string(&model->arena, path, strlen(path));
    return model->path ? TN_OK : tn_fail_memory(err);
}

static tn_status keep_if_ok(tn_status status, tn_model **model)
{
    if (status != TN_OK) {
        tn_model_free(*model);
        *model = NULL;
    }
    return status;
}

tn_status tn_model_read(tn_model *model, tn_bytes bytes, const tn_options *options,
                        const tn_format *more, tn_error *err)
{
    const tn_format *format;
    for (size_t i = 0; (format = tn_format_at(more, i)); i++) {
        if (format->recognise && format->recognise(bytes)) {
            model->format = format;
            return format->read(model, bytes, options ? options : &default_options, err);
        }
    }
    const char *advice = tn_foreign_file_advice(bytes);
    return tn_fail(err, TN_BAD_FILE, "%s",
                   advice ? advice : "is not a TFLite, Circle or TOSA model, or is damaged");
}

void tn_model_open_budget(const tn_model *model, uint64_t max_memory, tn_budget *budget)
{
    tn_budget_open(budget, max_memory ? max_memory : model->max_memory, model->heap_bytes);
    uint64_t size = (model->borrowed_from ? model->borrowed_from : model)->bytes.size;
    if (size == 0) /* built in memory */
        return;
    budget->work_left = (double)(TN_FREE_FOLDING_WORK + TN_FOLDING_WORK_PER_FILE_BYTE * size);
    budget->allowance = TN_FREE_HEAP_BYTES + TN_HEAP_BYTES_PER_FILE_BYTE * size;
    if (model->format ? tn_model_is_mlir(model) : tn_mlir_recognise(model->bytes))
        budget->allowance += SPLAT_ALLOWANCE;
}

tn_status tn_model_check_file(const tn_model *model, tn_error *err)
{
    return tn_mapping_check(model->mapping, err) == TN_OK ? TN_OK : tn_error_in_model(err, model);
}

static void detach_ports(tn_builder *b, tn_mapping *mapping, const tn_lite_port *ports,
                         size_t count)
{
    for (tn_lite_port *port = (tn_lite_port *)ports; count > 0; count--, port++)
        port->name = tn_detached_text(b, mapping, port->name);
}

/* Functions that cannot fail give these out. */
static tn_status detach_descriptions(tn_model *model, tn_error *err)
{
    tn_builder b;
    tn_builder_init(&b, model->module, err);
    tn_detach_descriptions(&b, model->mapping);
    for (size_t i = 0; !model->functions.count && i < tn_model_signature_count(model); i++) {
        tn_lite_signature *s = (tn_lite_signature *)&tn_lite_model_of(model->module)->signatures[i];
        s->key = tn_detached_text(&b, model->mapping, s->key);
        detach_ports(&b, model->mapping, s->inputs, s->input_count);
        detach_ports(&b, model->mapping, s->outputs, s->output_count);
    }
    return b.status;
}

static tn_status read_within_limits(tn_model *model, const tn_options *options,
                                    const tn_format *more, tn_error *err)
{
    tn_budget budget;
    tn_model_open_budget(model, 0, &budget);
    tn_callers_mode mode;
    tn_round_to_nearest(&mode);
    tn_status status = tn_model_read(model, model->bytes, options, more, err);
    tn_restore_mode(&mode);
    if (status == TN_OK && model->mapping)
        status = detach_descriptions(model, err);
    if (tn_mapping_check(model->mapping, err) != TN_OK)
        status = err->status;
    model->heap_bytes = tn_budget_held(&budget);
    return tn_budget_close(&budget, status, err) == TN_OK ? TN_OK : tn_error_in_model(err, model);
}

/* From `bytes` if there is no path. */
static tn_status open_model(const char *path, tn_bytes bytes, const tn_options *options,
                            const tn_format *more, tn_model **out_model, tn_error *err)
{
    uint64_t max_memory = options ? options->max_memory : 0;
    tn_budget budget;
    tn_budget_open(&budget, max_memory, 0);
    tn_status status = create_model(path ? path : "", out_model, err);
    tn_model *model = *out_model;
    if (status == TN_OK && path)
        status = tn_file_open(path, &model->file, err);
    if (status == TN_OK)
        status = tn_mapping_create(&model->file, model->path, &model->mapping, err);
    if (status == TN_OK) {
        model->bytes = path ? model->file.bytes : bytes;
        model->max_memory = max_memory;
        model->heap_bytes = tn_budget_held(&budget);
    }
    status = tn_budget_close(&budget, status, err);
    if (status == TN_OK)
        status = read_within_limits(model, options, more, err);
    return keep_if_ok(status, out_model);
}

tn_status tn_model_open(const char *path, const tn_options *options, const tn_format *more,
                        tn_model **out_model, tn_error *err)
{
    return open_model(path, (tn_bytes){0}, options, more, out_model, err);
}

tn_status tn_model_open_bytes(tn_bytes bytes, const tn_options *options, const tn_format *more,
                              tn_model **out_model, tn_error *err)
{
    return open_model(NULL, bytes, options, more, out_model, err);
}

tn_status tn_model_adopt(tn_module *module, tn_model **out_model, tn_error *err)
{
    static const tn_format built = {.name = "tosa", .title = "TOSA"};
    tn_status status = create_model("", out_model, err);
    if (status == TN_OK) {
        (*out_model)->format = &built;
        (*out_model)->dialect = TN_DIALECT_TOSA;
        (*out_model)->module = module;
    } else {
        tn_module_free(module);
    }
    return keep_if_ok(status, out_model);
}

tn_model *tn_model_retain(const tn_model *model)
{
    tn_model *shared = (tn_model *)model;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

tn_status tn_error_in_model(tn_error *err, const tn_model *model)
{
    return model->path[0] ? tn_error_within(err, "%s", model->path) : err->status;
}

tn_status tn_model_load(const char *path, const tn_options *options, tn_model **out_model)
{
    TN_NEED(out_model);
    *out_model = NULL;
    TN_NEED(path);
    tn_error err;
    return tn_publish(tn_model_open(path, options, NULL, out_model, &err), &err);
}

tn_status tn_model_load_memory(const void *data, size_t size, const tn_options *options,
                               tn_model **out_model)
{
    TN_NEED(out_model);
    *out_model = NULL;
    TN_NEED(data);
    tn_error err;
    return tn_publish(tn_model_open_bytes((tn_bytes){data, size}, options, NULL, out_model, &err),
                      &err);
}

void tn_model_free(tn_model *model)
{
    if (!model || atomic_fetch_sub(&model->references, 1) > 1)
        return;
    tn_module_free(model->module);
    for (size_t i = 1; i < model->functions.count; i++)
        tn_module_free(model->functions.items[i].module);
    if (!model->borrowed_from)
        tn_mapping_free(model->mapping);
    tn_model_free(model->borrowed_from);
    tn_file_close(&model->file);
    tn_arena_free(&model->arena);
    tn_free(model);
}

size_t tn_model_input_count(const tn_model *model)
{
    return model ? tn_model_graph(model)->input_count : 0;
}

const tn_tensor *tn_model_input(const tn_model *model, size_t index)
{
    if (index >= tn_model_input_count(model))
        return NULL;
    return tn_tensor_of(tn_model_graph(model)->inputs[index]);
}

size_t tn_model_output_count(const tn_model *model)
{
    return model ? tn_model_graph(model)->output_count : 0;
}

const tn_tensor *tn_model_output(const tn_model *model, size_t index)
{
    if (index >= tn_model_output_count(model))
        return NULL;
    return tn_tensor_of(tn_model_graph(model)->outputs[index]);
}

size_t tn_model_tensor_count(const tn_model *model)
{
    return model ? model->module->value_count : 0;
}

const tn_tensor *tn_model_tensor(const tn_model *model, size_t index)
{
    return index < tn_model_tensor_count(model) ? tn_tensor_of(model->module->values[index]) : NULL;
}

const tn_tensor *tn_model_find_tensor(const tn_model *model, const char *name)
{
    for (size_t i = 0; name && i < tn_model_tensor_count(model); i++)
        if (strcmp(model->module->values[i]->name, name) == 0)
            return tn_model_tensor(model, i);
    return NULL;
}

size_t tn_model_signature_count(const tn_model *model)
{
    if (model && model->dialect == TN_DIALECT_LITE)
        return tn_lite_model_of(model->module)->signature_count;
    return model && model->functions.public_count > 1 ? model->functions.public_count : 0;
}

const char *tn_model_signature_name(const tn_model *model, size_t index)
{
    if (index >= tn_model_signature_count(model))
        return NULL;
    return model->functions.count ? model->functions.items[index].name
                                  : tn_lite_model_of(model->module)->signatures[index].key;
}

const tn_graph *tn_model_signature_graph(const tn_model *model, size_t index)
{
    if (!model->functions.count)
        return model->module->graphs[tn_lite_model_of(model->module)->signatures[index].graph];
    const tn_mlir_function *function = &model->functions.items[index];
    return function->failure ? NULL : function->module->graphs[0];
}

const tn_module *tn_model_module(const tn_model *model, const char *signature)
{
    const tn_mlir_function *function = tn_mlir_function_named(model, signature);
    return function && !function->failure ? function->module : model->module;
}

tn_status tn_model_entry(const tn_model *model, const char *signature, const tn_graph **out_graph,
                         tn_error *err)
{
    const tn_mlir_function *function = tn_mlir_function_named(model, signature);
    *out_graph = tn_model_module(model, signature)->graphs[0];
    if (function && function->failure)
        return (*err = *function->failure).status;
    if (!signature || function)
        return TN_OK;
    size_t count = tn_model_signature_count(model);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(tn_model_signature_name(model, i), signature) == 0) {
            *out_graph = tn_model_signature_graph(model, i);
            return TN_OK;
        }
    }
    tn_fail(err, TN_BAD_ARGUMENT, "no signature is named \"%s\"; the model has%s", signature,
            count ? "" : " none");
    for (size_t i = 0; i < count; i++)
        tn_fail(err, TN_BAD_ARGUMENT, "%s%s \"%s\"", err->message, i ? "," : "",
                tn_model_signature_name(model, i));
    return TN_BAD_ARGUMENT;
}

bool tn_model_is_open(const tn_model *model, const tn_value *input, int axis)
{
    return model->dialect == TN_DIALECT_LITE ? tn_lite_is_dynamic(input, axis)
                                             : input->open_axes >> axis & 1;
}

bool tn_model_leaves_open(const tn_model *model, const tn_value *tensor, const tn_shape *shape)
{
    if (model->dialect == TN_DIALECT_TOSA)
        return model->format->bind && tn_shape_count(shape) != tn_shape_count(&tensor->shape);
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        if (shape->dims[axis] != tensor->shape.dims[axis] && !tn_lite_is_dynamic(tensor, axis))
            return false;
    return shape->rank == tensor->shape.rank && !tn_shape_equal(shape, &tensor->shape);
}
