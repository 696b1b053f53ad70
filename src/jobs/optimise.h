/* Passes, for a model. */
#ifndef TN_JOBS_OPTIMISE_H
#define TN_JOBS_OPTIMISE_H

#include "model/model.h"
#include "passes/lite/optimise.h"

/* Makes another model, which keeps `model` alive. Appends to `report`, which may be NULL, a line
 * for each pass that changed something, and a total. */
tn_status tn_model_optimise(const tn_model *model, const tn_pass_options *passes,
                            tn_model **out_model, tn_buffer *report, tn_error *err);

#endif
