/* Reads TFLite and Circle files into the lite dialect. */
#ifndef TN_FORMATS_LITE_READ_H
#define TN_FORMATS_LITE_READ_H

#include "ir/graph.h"

/* Whether the file carries TFLite's or Circle's identifier. */
bool tn_is_lite_file(tn_bytes file);

/* The module borrows names and constants from `file`, which must outlive it. Its graphs are the
 * file's subgraphs, with the file's types and shapes; lite/details.h has the rest. Every value has
 * at most one producer, which comes before its readers. Nothing else is checked, so a model that
 * cannot run can still be described and converted. On failure *out_module is NULL. */
tn_status tn_read_lite(tn_bytes file, tn_module **out_module, tn_error *err);

#endif
