/* Whether a rewritten model still computes what its original does. */
#ifndef TN_JOBS_EQUIVALENCE_H
#define TN_JOBS_EQUIVALENCE_H

#include "jobs/optimise.h"

/* Runs both on the same seeded inputs, three times in a row so that state counts. Integers must be
 * identical, and floats within 1e-4 of the output's largest value. Every signature is tried unless
 * `options` choose a signature or shapes. A difference is TN_UNSUPPORTED, naming the output and the
 * element. Otherwise appends a line to `report`. The original is given the new interface first, if
 * one of the passes changes that. */
tn_status tn_check_passes(const tn_model *original, const tn_model *optimised,
                          const tn_pass_options *passes, const tn_options *options,
                          tn_buffer *report, tn_error *err);

#endif
