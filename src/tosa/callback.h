/* tenon.callback {name, options}: an operator that the library's user has registered.
 *
 * The function is reached through the node's `op`, which is a row of the node's own. A reader can
 * only give a node the table's row, so no file can name code to run. */
#ifndef TN_TOSA_CALLBACK_H
#define TN_TOSA_CALLBACK_H

#include "ir/builder.h"
#include "tosa/ops.h"

typedef struct tn_callback {
    tn_tosa_info row;
    tn_custom_function *run;
    void *user_data;
} tn_callback;

struct tn_custom_call {
    const tn_node *node;
    const void *const *inputs; /* these two while running */
    void *const *outputs;
    tn_builder *builder; /* this while preparing */
};

#endif
