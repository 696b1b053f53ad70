#include <string.h>

#include "lite/details.h"
#include "model/model.h"

tn_status tn_model_create(const char *path, tn_model **out_model, tn_error *err)
{
    tn_model *model = *out_model = tn_alloc(1, sizeof *model);
    if (!model)
        return tn_fail_memory(err);
    atomic_init(&model->references, 1);
    model->version = model->evidence = "";
    model->path = tn_arena_string(&model->arena, path, strlen(path));
    return model->path ? TN_OK : tn_fail_memory(err);
}

void tn_model_open_budget(const tn_model *model, uint64_t max_memory, tn_budget *budget)
{
    tn_budget_open(budget, max_memory ? max_memory : model->max_memory, model->heap_bytes);
    uint64_t size = (model->borrowed_from ? model->borrowed_from : model)->bytes.size;
    if (size == 0) /* built in memory */
        return;
    budget->work_left = (double)(TN_FREE_FOLDING_WORK + TN_FOLDING_WORK_PER_FILE_BYTE * size);
    budget->allowance = TN_FREE_HEAP_BYTES + TN_HEAP_BYTES_PER_FILE_BYTE * size;
    if (model->format)
        budget->allowance += model->format->more_heap_bytes;
}

tn_status tn_model_check_file(const tn_model *model, tn_error *err)
{
    return tn_mapping_check(model->mapping, err) == TN_OK ? TN_OK : tn_error_in_model(err, model);
}

tn_status tn_model_adopt(tn_module *module, tn_model **out_model, tn_error *err)
{
    static const tn_format built = {.name = "tosa", .title = "TOSA"};
    tn_status status = tn_model_create("", out_model, err);
    if (status == TN_OK) {
        (*out_model)->format = &built;
        (*out_model)->dialect = TN_DIALECT_TOSA;
        (*out_model)->module = module;
    } else {
        tn_module_free(module);
        tn_model_release(*out_model);
        *out_model = NULL;
    }
    return status;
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

void tn_model_release(tn_model *model)
{
    if (!model || atomic_fetch_sub(&model->references, 1) > 1)
        return;
    tn_module_free(model->module);
    for (size_t i = 1; i < model->functions.count; i++)
        tn_module_free(model->functions.items[i].module);
    if (!model->borrowed_from)
        tn_mapping_free(model->mapping);
    tn_model_release(model->borrowed_from);
    tn_file_close(&model->file);
    tn_arena_free(&model->arena);
    tn_free(model);
}

size_t tn_count_signatures(const tn_model *model)
{
    if (model->dialect == TN_DIALECT_LITE)
        return tn_lite_model_of(model->module)->signature_count;
    return model->functions.public_count > 1 ? model->functions.public_count : 0;
}

const char *tn_signature_key(const tn_model *model, size_t index)
{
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

const tn_mlir_function *tn_mlir_function_named(const tn_model *model, const char *name)
{
    for (size_t i = 0; name && i < model->functions.count; i++)
        if (strcmp(model->functions.items[i].name, name) == 0)
            return &model->functions.items[i];
    return NULL;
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
    size_t count = tn_count_signatures(model);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(tn_signature_key(model, i), signature) == 0) {
            *out_graph = tn_model_signature_graph(model, i);
            return TN_OK;
        }
    }
    tn_fail(err, TN_BAD_ARGUMENT, "no signature is named \"%s\"; the model has%s", signature,
            count ? "" : " none");
    for (size_t i = 0; i < count; i++)
        tn_fail(err, TN_BAD_ARGUMENT, "%s%s \"%s\"", err->message, i ? "," : "",
                tn_signature_key(model, i));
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
