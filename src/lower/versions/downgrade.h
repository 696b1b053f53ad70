/* Brings standard TOSA 1.0 to the form of 0.30 or 0.80, with the same results. */
#ifndef TN_LOWER_VERSIONS_DOWNGRADE_H
#define TN_LOWER_VERSIONS_DOWNGRADE_H

#include "builders/tosa/make.h"
#include "ir/rewrite.h"
#include "tosa/versions/version.h"

/* `module` is what tn_tosa_standardise made of `source`. Where the source has an unsigned input or
 * output, so has the result if RESCALE alone touches it. What the version cannot express is
 * TN_UNSUPPORTED, naming the node. Only the writer may take the result. */
tn_status tn_tosa_downgrade(tn_module *module, const tn_module *source, tn_tosa_version version,
                            tn_error *err);

/* Gives a RESIZE, whose scale, offset and border are attributes already, the strides of 0.30. */
void tn_downgrade_to_stepped_resize(tn_builder *b, tn_node *node);

#endif
