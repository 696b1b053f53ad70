/* Brings a module from the form of a version before 1.0 to the current one, with the same results.
 *
 * The module keeps its past, so tn_tosa_check still judges it as its own version did. A node that
 * breaks that version's rules is left as it is, for the check to report. What comes out is TOSA
 * 1.0, but for unsigned types and arithmetic on shapes, which lower/versions/standard.h removes. */
#ifndef TN_LOWER_VERSIONS_UPGRADE_H
#define TN_LOWER_VERSIONS_UPGRADE_H

#include "builders/tosa/make.h"
#include "ir/rewrite.h"
#include "tosa/versions/version.h"

/* `possible` holds the versions that may have written it; it was read as the likeliest. */
tn_status tn_tosa_upgrade(tn_module *module, tn_tosa_versions possible, tn_error *err);

/* The larger steps. Each takes a node that its version's rules found sound, and appends it. */
void tn_upgrade_convolution(tn_builder *b, tn_node *node, tn_tosa_version version);
void tn_upgrade_pool(tn_builder *b, tn_node *node, tn_tosa_version version);
void tn_upgrade_stepped_resize(tn_builder *b, tn_node *node);
/* These take it with today's operands. */
void tn_upgrade_logical_shift(tn_builder *b, tn_node *node, tn_tosa_version version);
void tn_upgrade_pow(tn_builder *b, tn_node *node, tn_tosa_version version);
void tn_upgrade_table(tn_builder *b, tn_node *node, tn_tosa_version version);
void tn_upgrade_rescale_range(tn_builder *b, tn_node *node, tn_tosa_version version);

/* Moves the RESHAPE that ends an upgraded FULLY_CONNECTED below the RESCALE
 * and CLAMP that follow. Those then fuse with the convolution, and 1.0 cannot reshape int48. */
void tn_join_epilogues(tn_builder *b);

/* Removes the attribute, and gives its value as a constant of shape [1]. */
static inline tn_value *tn_take_scalar(tn_builder *b, tn_node *node, const char *name,
                                       tn_dtype dtype)
{
    tn_value *constant = tn_make_ranked_int(b, dtype, 1, tn_attr_int(&node->attrs, name));
    tn_attr_remove(&node->attrs, name);
    return constant;
}

#endif
