/* A folder of .npy files that each run writes anew, among which a user may keep other files. */
#ifndef TN_TOOLS_RESULTS_H
#define TN_TOOLS_RESULTS_H

#include "tools/npy.h"

/* How such files are named: `before`, a number, and `after`, which a name and ".npy" may follow. */
typedef struct tn_result_names {
    const char *before, *after;
} tn_result_names;

bool tn_is_result_name(tn_result_names names, const char *name);

/* Notes for removal each such file that an earlier run left. Call it when this run's files are in
 * `results`, with paths from tn_path_in. Any that Tenon did not write stays, and gets a line in
 * `notes` unless that is NULL. */
tn_status tn_remove_earlier_results(tn_file_set *results, const char *folder, tn_result_names names,
                                    tn_buffer *notes, tn_error *err);

#endif
