/* A tuner packs a layer's weights and replaces `job` with a faster one, or leaves it as it is
 * for a layer that it does not suit. It returns false only when memory runs out. */
#ifndef TN_KERNELS_TUNED_TUNERS_H
#define TN_KERNELS_TUNED_TUNERS_H

#include "kernels/job.h"

typedef bool tn_tuner(const void *layer, const tn_tuning *tuning, tn_job *job);

#define TN_KERNEL(id, name, layer, work, matcher, tuner) tn_tuner tn_tune_##tuner;
#include "kernels/kernels.def"
#undef TN_KERNEL

#endif
