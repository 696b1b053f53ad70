/* What a TFLite model's TFLITE_METADATA says of its inputs and outputs. It is only advice, so
 * metadata that is absent or damaged gives an empty answer and never a failure. */
#ifndef TN_TOOLS_METADATA_H
#define TN_TOOLS_METADATA_H

#include "model/model.h"
#include "tools/inputs.h"
#include "tools/labels.h"

tn_normalisation tn_metadata_normalisation(const tn_model *model, size_t input);
uint32_t tn_metadata_sample_rate(const tn_model *model, size_t input);
tn_labels tn_metadata_labels(const tn_model *model, size_t output, tn_arena *arena);

#endif
