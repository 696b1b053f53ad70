/* A model and its inputs, as a user names them in text. */
#ifndef TN_JOBS_RUN_REQUEST_H
#define TN_JOBS_RUN_REQUEST_H

#include "model/model.h"
#include "tools/inputs.h"

typedef struct tn_model_request {
    const char *path;
    tn_options options;
    tn_words shapes; /* [NAME=]1,224,224,3 */
    tn_words scales; /* NAME=SCALE,ZP */
} tn_model_request;

typedef struct tn_input_request {
    tn_words files; /* [NAME=]FILE */
    tn_input_options reading;
} tn_input_request;

/* The options are the request's with its shapes, and borrow from the model. */
tn_status tn_open_requested_model(const tn_model_request *request, tn_options *out_options,
                                  tn_model **out_model, tn_error *err);

/* Gives each scale to whichever of the models it suits, which must be at least one. `other` may be
 * NULL. */
tn_status tn_apply_scales(tn_words scales, tn_model *model, tn_model *other, tn_error *err);

/* Shares out the [NAME=]VALUE of `flag` among the inputs. Unnamed ones fill the free places in
 * order. The result has a value or NULL for each input. */
tn_status tn_assign_to_inputs(tn_words words, const char *flag, const tn_model *model,
                              const char *signature, tn_arena *arena, const char ***out_values,
                              tn_error *err);

#endif
