/* A tenon.* operator with no standard form is written as CUSTOM of the domain "tenon". Its
 * attributes go along as text, "k=3 combiner=1", for whoever implements it. */
#ifndef TN_LOWER_VERSIONS_OWN_CUSTOMS_H
#define TN_LOWER_VERSIONS_OWN_CUSTOMS_H

#include "ir/builder.h"

void tn_turn_into_custom(tn_builder *b, tn_node *node);
/* Turns each such node back, so that the module can run. Any other CUSTOM stays. */
tn_status tn_restore_own_customs(tn_module *module, tn_error *err);

#endif
