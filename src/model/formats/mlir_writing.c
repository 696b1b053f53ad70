#include <string.h>

#include "model/formats/mlir.h"
#include "model/formats/tosa.h"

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
