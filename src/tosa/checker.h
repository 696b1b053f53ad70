/* What the parts of the checker share. */
#ifndef TN_TOSA_CHECKER_H
#define TN_TOSA_CHECKER_H

#include "tosa/rule.h"

/* As tn_tosa_check, by today's rules alone. */
tn_status tn_check_present(const tn_module *module, const tn_check_options *options,
                           tn_tosa_needs *out_needs, tn_error *err);

/* Points the judge at a node, or with NULL at the graph itself. */
void tn_judge_node(tn_judge *j, const tn_node *node);
/* Checks the operand counts, then applies the operator's rule. Returns whether all held. */
bool tn_apply_rule(tn_judge *j);

/* Looks the node's types up among those that the specification allows its operator. */
void tn_check_type_combination(tn_judge *j);
/* The same for a value that no operator vouches for: a graph's input or output. */
void tn_check_lone_type(tn_judge *j, const tn_value *value);

/* Refuses graphs that run themselves or nest too deeply. Fails only for want of memory. */
tn_status tn_check_nesting(tn_judge *j, const tn_module *module);

#endif
