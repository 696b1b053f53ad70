/* An operator's attributes as the specification has them. They are the fields of the newest .tosa
 * files, under the same names, so those rows serve MLIR and the graph builder too. */
#ifndef TN_FORMATS_TOSA_SPEC_ATTRS_H
#define TN_FORMATS_TOSA_SPEC_ATTRS_H

#include "formats/tosa/wire.h"

/* NULL when there are no more. */
const tn_wire_row *tn_spec_first_attr(tn_tosa_id id);
const tn_wire_row *tn_spec_next_attr(const tn_wire_row *field);

/* For a field that is an enumeration. Each gives 0 or NULL where there is no such member. */
int tn_spec_member_value(const tn_wire_row *field, const char *word);
const char *tn_spec_member_word(const tn_wire_row *field, int64_t value);

#endif
