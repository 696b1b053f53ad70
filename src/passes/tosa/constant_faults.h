/* Finds the REQUIREs that a module's constants break whatever its inputs are: indices, divisors,
 * shifts and powers, and any fault of a node that has only constants to work on. */
#ifndef TN_PASSES_CONSTANT_FAULTS_H
#define TN_PASSES_CONSTANT_FAULTS_H

#include "ir/graph.h"

/* A zeroed search is quick enough for every compilation. It computes only small constants, and
 * looks at the entry alone, since a run may never reach another graph. */
typedef struct tn_fault_search {
    bool is_thorough;
    /* Sees each fault, whose message starts by naming the node. Without it, the first one fails. */
    void (*on_fault)(void *context, const tn_node *node, const tn_error *fault);
    void *context;
} tn_fault_search;

/* The module must have passed tn_tosa_check. */
tn_status tn_find_constant_faults(const tn_module *module, const tn_fault_search *search,
                                  tn_error *err);

#endif
