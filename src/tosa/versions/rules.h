/* What Arm's reference model of each version before 1.0 refused, where that differs from today.
 *
 * An old file is judged in two halves. These rules see each node as the file has it, and leave
 * their findings with the module. The dialect's checker then sees the upgraded nodes, and reports
 * both: so tn_tosa_check gives every module the verdict of its own version. */
#ifndef TN_TOSA_VERSIONS_RULES_H
#define TN_TOSA_VERSIONS_RULES_H

#include "tosa/check.h"
#include "tosa/versions/version.h"

typedef struct tn_old_finding {
    tn_violation violation;
    bool only_at_8k;
} tn_old_finding;

/* Where an upgraded module came from. */
typedef struct tn_tosa_past {
    tn_tosa_version version;
    tn_tosa_version oldest; /* that the file may be of, if it does not say */
    tn_old_finding *findings;
    size_t count, capacity;
} tn_tosa_past;

/* Judges a node of b->graph and adds to the findings. Returns whether its operands and attributes
 * are well enough formed to be upgraded. */
bool tn_judge_old_node(tn_builder *b, tn_tosa_past *past, const tn_node *node);

/* Whether `version` had this node's operator, for the types and ranks of its operands. */
bool tn_old_types_allow(const tn_node *node, tn_tosa_version version);
bool tn_old_ranks_allow(const tn_node *node, tn_tosa_version version, int *out_least,
                        int *out_most);

#endif
