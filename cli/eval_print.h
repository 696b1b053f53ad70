#ifndef TN_CLI_EVAL_PRINT_H
#define TN_CLI_EVAL_PRINT_H

#include "cli.h"
#include "jobs/eval/evaluate.h"

/* A bar on standard error, which is to be a terminal, and its removal. */
void cli_draw_progress(size_t done, size_t total);
void cli_clear_progress(void);

tn_status cli_print_evaluation(const tn_eval_job *job, tn_evaluation *result, tn_error *err);
json_t *cli_evaluation_json(const tn_eval_job *job, const tn_evaluation *result);

#endif
