/* The MLIR rows of the table of formats. */
#ifndef TN_MODEL_FORMATS_MLIR_H
#define TN_MODEL_FORMATS_MLIR_H

#include "formats/mlir/mlir.h"
#include "model/model.h"

tn_status tn_read_mlir_model(tn_model *model, tn_bytes bytes, const tn_options *options,
                             tn_error *err);
tn_status tn_bind_mlir_model(const tn_model *model, const tn_options *options,
                             tn_module **out_module, tn_error *err);
tn_status tn_write_mlir_model(const tn_format *format, const tn_model *model,
                              const tn_write_options *options, tn_buffer *out, tn_error *err);

static inline bool tn_model_is_mlir(const tn_model *model)
{
    return model->functions.count > 0;
}

#endif
