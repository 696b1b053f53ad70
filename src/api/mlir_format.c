#include "api/mlir_format.h"

#include <string.h>

#include "tosa/check.h"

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
    tn_program *program;
    TN_TRY(tn_program_lower(model, options->compile, &program, err));
    tn_mlir_write_options how = {.custom_syntax = strcmp(format->name, "mlir-custom") == 0,
                                 .quantized_types = model->format->read == tn_read_mlir_model};
    tn_status status = tn_tosa_check(program->tosa, NULL, NULL, err);
    if (status == TN_OK)
        status = tn_mlir_write(program->tosa, &how, out, err);
    tn_program_free(program);
    return status == TN_OK ? TN_OK : tn_error_in_model(err, model);
}
