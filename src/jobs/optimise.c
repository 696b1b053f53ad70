#include "jobs/optimise.h"

static size_t count_nodes(const tn_module *module)
{
    size_t count = 0;
    for (size_t g = 0; g < module->graph_count; g++)
        count += module->graphs[g]->node_count;
    return count;
}

tn_status tn_model_optimise(const tn_model *model, const tn_pass_options *passes,
                            tn_model **out_model, tn_buffer *report, tn_error *err)
{
    *out_model = NULL;
    if (model->dialect != TN_DIALECT_LITE) {
        tn_fail(err, TN_UNSUPPORTED, "passes work on TFLite and Circle models, and this is TOSA");
        return tn_error_in_model(err, model);
    }
    tn_module *module = NULL;
    size_t rewrites[TN_PASS_COUNT];
    tn_budget budget;
    tn_model_open_budget(model, 0, &budget);
    tn_callers_mode mode;
    tn_round_to_nearest(&mode);
    tn_status status = tn_optimise(model->module, passes, &module, rewrites, err);
    tn_restore_mode(&mode);
    uint64_t heap_bytes = tn_budget_held(&budget);
    if (tn_budget_close(&budget, status, err) != TN_OK) {
        tn_module_free(status == TN_OK ? module : NULL);
        return tn_error_in_model(err, model);
    }
    TN_TRY(tn_model_adopt(module, out_model, err));
    tn_model *result = *out_model;
    result->borrowed_from = tn_model_retain(model);
    result->mapping = model->mapping;
    result->path = model->path;
    result->heap_bytes = heap_bytes;
    result->max_memory = model->max_memory;
    result->format = model->format;
    result->dialect = model->dialect;
    if (!report)
        return TN_OK;
    for (size_t id = 0; id < TN_PASS_COUNT; id++)
        if (rewrites[id] || passes->named[id])
            tn_buffer_printf(report, "%-40s %zu rewrite%s\n", tn_pass_name((tn_pass_id)id),
                             rewrites[id], rewrites[id] == 1 ? "" : "s");
    tn_buffer_printf(report, "operators: %zu before, %zu after\n", count_nodes(model->module),
                     count_nodes(module));
    return TN_OK;
}
