/* What `info --memory` prints. */
#ifndef TN_CLI_MEMORY_PRINT_H
#define TN_CLI_MEMORY_PRINT_H

#include "cli.h"

/* Plans the model for firmware, and prints where its RAM goes. */
tn_status cli_print_memory(const cli_args *args, const tn_model *model, const tn_options *options,
                           tn_error *err);

#endif
