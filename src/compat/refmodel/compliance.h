/* Checks result files by the rules in desc.json's compliance block, as Arm's tosa_verify does. */
#ifndef TN_COMPAT_REFMODEL_COMPLIANCE_H
#define TN_COMPAT_REFMODEL_COMPLIANCE_H

#include <stdbool.h>

#include "base/error.h"

/* Each list of files has one, or the values and then the scales with a comma between. */
typedef struct tn_compliance_request {
    const char *test_desc;
    const char *output_name; /* may be NULL if the test has one output */
    const char *result_files, *reference_files;
    const char *bounds_files; /* may be NULL */
} tn_compliance_request;

/* Fails only when there is no verdict. When the result does not comply, `err` says why. */
tn_status tn_check_compliance(const tn_compliance_request *request, bool *out_complies,
                              tn_error *err);

#endif
