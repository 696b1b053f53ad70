/* Scales for a TOSA model's inputs and outputs, which a .tosa file has no place for. They describe
 * the integers to whoever fills and reads them, and change no arithmetic. */
#ifndef TN_MODEL_IO_QUANT_H
#define TN_MODEL_IO_QUANT_H

#include "model/model.h"

/* For a model that is not yet shared or compiled. `name` is an input's or an output's own, or else
 * its position: "input_0", "output_2". It counts in every signature that it suits.
 * A failure leaves the model as it was. */
tn_status tn_model_set_io_quant(tn_model *model, const char *name, double scale, int64_t zero_point,
                                tn_error *err);

#endif
