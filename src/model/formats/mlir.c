#include "model/formats/mlir.h"

#include <string.h>

#include "lower/versions/standardising.h"
#include "lower/versions/upgrade.h"
#include "model/formats/tosa.h"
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

tn_status tn_write_mlir_model(const tn_format *format, const tn_model *model,
                              const tn_write_options *options, tn_buffer *out, tn_error *err)
{
    tn_mlir_write_options how = {.custom_syntax = strcmp(format->name, "mlir-custom") == 0,
                                 .quantized_types = tn_model_is_mlir(model)};
    TN_TRY(tn_check_tosa_choices(model, options, err));
    tn_standard_model standard;
    tn_status status =
        tn_model_standardise(model, options, tn_model_spec(model, options), &standard, err);
    if (status == TN_OK && tn_mlir_write(standard.module, &how, out, err) != TN_OK)
        status = tn_error_in_model(err, model);
    tn_standard_model_free(&standard);
    return status;
}

static bool ignores_signs(const tn_node *node)
{
    for (size_t i = 0; i < node->input_count + node->output_count; i++) {
        bool is_input = i < node->input_count;
        const tn_value *value = is_input ? node->inputs[i] : node->outputs[i - node->input_count];
        const char *flag = is_input && i < 4 ? "input_unsigned" : "output_unsigned";
        if (tn_dtype_is_unsigned(value->dtype) && !tn_attr_int(&node->attrs, flag))
            return tn_tosa_has(node, TN_MOVES_DATA | TN_HOLDS_GRAPH | TN_USES_VARIABLE);
    }
    return true;
}

void tn_drop_mlir_signs(tn_module *module)
{
    for (size_t g = 0; g < module->graph_count; g++)
        for (size_t n = 0; n < module->graphs[g]->node_count; n++)
            if (!ignores_signs(module->graphs[g]->nodes[n]))
                return;
    for (size_t i = 0; i < module->value_count; i++)
        module->values[i]->dtype = tn_signless(module->values[i]->dtype);
}
