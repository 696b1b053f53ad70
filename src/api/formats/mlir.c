#include "api/formats/mlir.h"

#include <string.h>

#include "api/formats/tosa.h"
#include "ir/rewrite.h"
#include "lower/versions/standardising.h"

tn_status tn_read_mlir_model(tn_model *model, tn_bytes bytes, const tn_options *options,
                             tn_error *err)
{
    (void)options;
    model->dialect = TN_DIALECT_TOSA;
    return tn_mlir_read(bytes, NULL, &model->module, err);
}

/* Open sizes are settled while reading, so other sizes need the text read again. */
tn_status tn_bind_mlir_model(const tn_model *model, const tn_options *options,
                             tn_module **out_module, tn_error *err)
{
    tn_mlir_read_options how = {options->input_shapes, options->input_shape_count};
    return tn_mlir_read(model->bytes, &how, out_module, err);
}

tn_status tn_write_mlir_model(const tn_format *format, const tn_model *model,
                              const tn_write_options *options, tn_buffer *out, tn_error *err)
{
    tn_mlir_write_options how = {.custom_syntax = strcmp(format->name, "mlir-custom") == 0,
                                 .quantized_types = tn_model_is_mlir(model)};
    tn_standard_model standard;
    tn_status status = tn_model_standardise(model, options, tn_model_spec(model), &standard, err);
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

tn_status tn_mlir_model_as_tosa(const tn_model *model, tn_module **out_module, tn_error *err)
{
    TN_TRY(tn_module_clone(model->module, out_module, err));
    tn_module *module = *out_module;
    for (size_t g = 0; g < module->graph_count; g++)
        for (size_t n = 0; n < module->graphs[g]->node_count; n++)
            if (!ignores_signs(module->graphs[g]->nodes[n]))
                return TN_OK;
    for (size_t i = 0; i < module->value_count; i++)
        module->values[i]->dtype = tn_signless(module->values[i]->dtype);
    return TN_OK;
}
