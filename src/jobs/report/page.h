/* The page of `tenon report`: the files of page/, which the build embeds, around a model's facts.
 */
#ifndef TN_JOBS_REPORT_PAGE_H
#define TN_JOBS_REPORT_PAGE_H

#include "emit/sources.h"
#include "tools/json.h"

/* Ends with a row that has no name. */
extern const tn_source tn_page_files[];

/* Releases `facts`. NULL stands for a failed allocation. */
tn_status tn_write_page(json_t *facts, const char *path, tn_error *err);

#endif
