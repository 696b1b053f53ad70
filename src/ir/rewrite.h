/* What passes share: copying graphs, counting uses, and dropping what nothing needs. */
#ifndef TN_IR_REWRITE_H
#define TN_IR_REWRITE_H

#include "ir/builder.h"

/* A copy of a module's structure that may be rewritten freely. Values keep their ids. It borrows
 * constants, names and the contents of attributes, so `module` must outlive it. */
tn_status tn_module_clone(const tn_module *module, tn_module **out_copy, tn_error *err);

typedef struct tn_node_list {
    tn_node **nodes;
    size_t count;
} tn_node_list;

/* Empties b->graph, and returns the nodes that it had. */
tn_node_list tn_take_nodes(tn_builder *b);
/* Empties each graph and calls `step` for each of its old nodes, with b->graph, b->origin and
 * b->first_new set. The step appends the node again, or what replaces it. */
void tn_rewrite_nodes(tn_builder *b, void (*step)(tn_builder *b, tn_node *node, void *context),
                      void *context);
/* Replaces the inputs of `node` from position `first` on. */
void tn_replace_inputs(tn_builder *b, tn_node *node, size_t first, tn_value *const *inputs,
                       size_t count);
/* Gives `node` a new output of this type and shape, appends it, and returns that output. */
tn_value *tn_redirect_node(tn_builder *b, tn_node *node, tn_dtype dtype, const tn_shape *shape);

/* For each value id, how often nodes read it and graphs return it. The caller frees the result
 * with tn_free; NULL when memory runs out. */
uint32_t *tn_count_uses(const tn_module *module);

/* Removes nodes whose outputs nothing uses. A node with no outputs stays, and so does one for
 * which `has_effect` (which may be NULL) is true. */
tn_status tn_remove_dead_nodes(tn_module *module, bool (*has_effect)(const tn_node *),
                               tn_error *err);

#endif
