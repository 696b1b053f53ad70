/* ONE's nnpackage: a folder or a zip archive with models and metadata/MANIFEST, which lists them.
 * Reading gives the first model, which is the package's default. */
#ifndef TN_TOOLS_NNPACKAGE_H
#define TN_TOOLS_NNPACKAGE_H

#include "model/model.h"

/* The archive's row in the table of formats. */
bool tn_is_nnpackage_zip(tn_bytes bytes);
tn_status tn_read_nnpackage_zip(tn_model *model, tn_bytes bytes, const tn_options *options,
                                tn_error *err);
tn_status tn_write_nnpackage_zip(const tn_format *format, const tn_model *model,
                                 const tn_write_options *options, tn_buffer *out, tn_error *err);

bool tn_is_nnpackage_folder(const char *folder);
tn_status tn_open_nnpackage_folder(const char *folder, const tn_options *options,
                                   tn_model **out_model, tn_error *err);
tn_status tn_write_nnpackage_folder(const tn_model *model, const char *folder, tn_error *err);

#endif
