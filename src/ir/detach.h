/* Makes a module independent of the mapped file that it borrows from: see base/mapping.h. Copies go
 * to the builder's module. With a NULL mapping these do nothing. */
#ifndef TN_IR_DETACH_H
#define TN_IR_DETACH_H

#include "base/mapping.h"
#include "ir/builder.h"

/* Each gives its argument if that lies outside the file, or after a failure. */
const void *tn_detached(tn_builder *b, tn_mapping *mapping, const void *data, size_t size);
const char *tn_detached_text(tn_builder *b, tn_mapping *mapping, const char *text);

/* Names, quantisation and attributes: all but the constants' contents and the source_details. */
void tn_detach_descriptions(tn_builder *b, tn_mapping *mapping);

/* Whether this use of a constant can do without a copy. */
typedef bool tn_spares_input(const tn_node *node, size_t input);
/* The constants that graphs use, and the variables' starts. `spares` may be NULL. */
void tn_detach_constants(tn_builder *b, tn_mapping *mapping, tn_spares_input *spares);

#endif
