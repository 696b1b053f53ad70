/* Model files in every format, those that need a third-party library included. */
#ifndef TN_TOOLS_MODEL_FILES_H
#define TN_TOOLS_MODEL_FILES_H

#include "model/model.h"

/* The `more` of model/model.h. */
extern const tn_format tn_tool_formats[];

tn_status tn_open_model_file(const char *path, const tn_options *options, tn_model **out_model,
                             tn_error *err);

/* The format called `name` or, when that is NULL, the one that goes with the path's extension. */
tn_status tn_choose_output_format(const char *name, const char *path, const tn_format **out_format,
                                  tn_error *err);
tn_status tn_write_model_file(const tn_model *model, const tn_format *format,
                              const tn_write_options *options, const char *path, tn_error *err);

#endif
