/* Rewrites a module of Tenon's superset as standard TOSA, for the writers of every form.
 *
 * Composites are expanded, groups split, unsigned types made signless, narrow operands widened,
 * and for 1.0 arithmetic on shapes is folded. All that keeps the results. A tenon.* operator takes
 * its nearest standard form, or becomes CUSTOM, and for 1.0 int64 becomes int32; those do not. */
#ifndef TN_LOWER_VERSIONS_STANDARD_H
#define TN_LOWER_VERSIONS_STANDARD_H

#include "ir/graph.h"
#include "tosa/features.h"

typedef struct tn_standard_options {
    tn_tosa_spec spec;       /* 1.0 or 1.1 */
    bool exact;              /* refuse what would not keep the results */
    tn_buffer *notes;        /* receives a line for each such node; may be NULL */
    bool has_unsigned_types; /* an older version will be written, which has uint8 and uint16 */
} tn_standard_options;

/* `module` must have passed tn_tosa_check. The result borrows from it, and passes the check for
 * that version; what cannot is TN_UNSUPPORTED, naming the node. Values keep their ids. Each graph
 * in it is in use, and has distinct outputs, none of which is an input. Every attribute that the
 * specification lists is set. */
tn_status tn_tosa_standardise(const tn_module *module, const tn_standard_options *options,
                              tn_module **out_standard, tn_error *err);

#endif
