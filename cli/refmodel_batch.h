#ifndef TN_CLI_REFMODEL_BATCH_H
#define TN_CLI_REFMODEL_BATCH_H

#include "compat/refmodel/refmodel.h"

/* Runs the tree and prints how it went. `junit` may be NULL for the usual place. Cases that end
 * otherwise than they expect fail the batch, with an empty message. */
tn_status cli_run_batch(const char *root, const char *junit, const tn_refmodel_options *options,
                        tn_error *err);

#endif
