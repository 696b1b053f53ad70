/* Cuts a part out of a graph, and puts one graph into another. A part is a tn_graph that belongs to
 * no module: it lists values and nodes of the graph that it is cut from. */
#ifndef TN_IR_PART_H
#define TN_IR_PART_H

#include "ir/builder.h"

/* Fills part->nodes with those of `nodes`, in b->module, that compute the part's outputs from its
 * inputs. False if the outputs need anything else but constants and variables, or more nodes than
 * part->node_capacity. */
bool tn_find_part(tn_builder *b, tn_node *const *nodes, size_t count, tn_graph *part);

/* Copies a part into a new graph, which becomes b->graph. Nodes keep their origins. A part of
 * another module brings its constants and variables, and borrows their contents and the graphs
 * that its nodes hold. */
tn_graph *tn_extract_part(tn_builder *b, const tn_graph *part);

/* Appends to b->graph a copy of `body`, a graph of the same module, that reads `inputs` and
 * defines the existing values `outputs`. Where an output cannot be defined directly (it is an
 * input or a constant of the body, or repeated), an `identity` node does so. Copies take
 * b->origin. */
void tn_inline_graph(tn_builder *b, const tn_graph *body, tn_value *const *inputs,
                     tn_value *const *outputs, const tn_op *identity);

#endif
