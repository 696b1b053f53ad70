/* What `emit-c` and `info --memory` share. */
#ifndef TN_CLI_FIRMWARE_H
#define TN_CLI_FIRMWARE_H

#include "cli.h"

/* clang-format off */
#define CLI_FIRMWARE_OPTIONS \
    {"max-ram", 0, "BYTES", "The fastest firmware plan whose arena, state and stack fit in this"}, \
    {"caller-buffers", 0, NULL, "Firmware takes inputs and outputs as pointers, outside the arena"}
/* clang-format on */

tn_status cli_read_firmware(const cli_args *args, tn_firmware *firmware, tn_error *err);

/* Plans the model for firmware, and prints where its RAM goes. */
tn_status cli_print_memory(const cli_args *args, const tn_model *model, tn_options *options,
                           tn_error *err);

#endif
