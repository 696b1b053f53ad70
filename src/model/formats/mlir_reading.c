#include "model/formats/mlir.h"

#include "lower/versions/standardising.h"
#include "lower/versions/upgrade.h"
#include "tosa/signs.h"

static tn_status finish_reading(tn_module *module, bool is_old, tn_error *err)
{
    tn_builder b;
    tn_builder_init(&b, module, err);
    if (is_old)
        tn_join_epilogues(&b);
    TN_TRY(b.status);
    return tn_tosa_infer_signs(module, err);
}

tn_status tn_read_mlir_model(tn_model *model, tn_bytes bytes, const tn_options *options,
                             tn_error *err)
{
    (void)options;
    tn_mlir_functions *functions = &model->functions;
    tn_status status = tn_mlir_read_all(bytes, &model->arena, functions, err);
    model->dialect = TN_DIALECT_TOSA;
    model->module = functions->count ? functions->items[0].module : NULL;
    TN_TRY(status);
    if (functions->is_old)
        model->version = "before 1.0";
    for (size_t i = 0; i < functions->count; i++)
        if (!functions->items[i].failure)
            TN_TRY(finish_reading(functions->items[i].module, functions->is_old, err));
    return TN_OK;
}

/* Open sizes are settled while reading, so other sizes need the text read again. */
tn_status tn_bind_mlir_model(const tn_model *model, const tn_options *options,
                             tn_module **out_module, tn_error *err)
{
    const tn_mlir_function *function = tn_mlir_function_named(model, options->signature);
    tn_mlir_read_options how = {options->input_shapes, options->input_shape_count,
                                function ? (size_t)(function - model->functions.items) : 0};
    TN_TRY(tn_mlir_read(tn_model_own_bytes(model), &how, out_module, err));
    return finish_reading(*out_module, model->functions.is_old, err);
}
