/* What passes share: copying graphs, counting uses, and dropping what nothing needs. */
#ifndef TN_IR_REWRITE_H
#define TN_IR_REWRITE_H

#include "ir/builder.h"

/* A copy of a module's structure that may be rewritten freely. Values keep their ids. It borrows
 * constants, names and the contents of attributes, so `module` must outlive it. */
tn_status tn_module_clone(const tn_module *module, tn_module **out_copy, tn_error *err);

/* Appends to b->graph a copy of `body`, a graph of the same module, that reads `inputs` and
 * defines the existing values `outputs`. Where an output cannot be defined directly (it is an
 * input or a constant of the body, or repeated), an `identity` node does so. Copies take
 * b->origin. */
void tn_inline_graph(tn_builder *b, const tn_graph *body, tn_value *const *inputs,
                     tn_value *const *outputs, const tn_op *identity);

/* For each value id, how often nodes read it and graphs return it. The caller frees the result
 * with tn_free; NULL when memory runs out. */
uint32_t *tn_count_uses(const tn_module *module);

/* Removes nodes whose outputs nothing uses. A node with no outputs stays, and so does one for
 * which `has_effect` (which may be NULL) is true. */
tn_status tn_remove_dead_nodes(tn_module *module, bool (*has_effect)(const tn_node *),
                               tn_error *err);

#endif
