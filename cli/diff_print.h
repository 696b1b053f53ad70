#ifndef TN_CLI_DIFF_PRINT_H
#define TN_CLI_DIFF_PRINT_H

#include "cli.h"
#include "jobs/inspect/diff.h"

/* `titles` say what the two sides are. */
tn_status cli_print_diff(const tn_diff *diff, const char *const titles[2], tn_error *err);
json_t *cli_diff_json(const tn_diff *diff, const char *const titles[2]);

#endif
