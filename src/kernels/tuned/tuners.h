/* A tuner packs a layer's weights and replaces `job` with a faster one, or leaves it as it is
 * for a layer that it does not suit. It returns false only when memory runs out. */
#ifndef TN_KERNELS_TUNED_TUNERS_H
#define TN_KERNELS_TUNED_TUNERS_H

#include "kernels/job.h"

typedef bool tn_tuner(const void *layer, const tn_tuning *tuning, tn_job *job);

tn_tuner tn_tune_map_float, tn_tune_softmax_f32, tn_tune_reduce_f32, tn_tune_quantize_rows;
tn_tuner tn_tune_combine_rows_f32, tn_tune_reduce_min_max_f32, tn_tune_fourier, tn_tune_top_k_f32;
tn_tuner tn_tune_max_pool_f32, tn_tune_average_pool_f32, tn_tune_resize_bilinear_f32;
tn_tuner tn_tune_conv_s8, tn_tune_conv_f32, tn_tune_depthwise_s8, tn_tune_depthwise_f32;
tn_tuner tn_tune_narrow_sums, tn_tune_matmul_s8, tn_tune_matmul_f32, tn_tune_add_s8;

tn_tuner tn_tune_lookup, tn_tune_flip_sign, tn_tune_mul_s8, tn_tune_pair_min_max_s8;
tn_tuner tn_tune_map_int, tn_tune_combine_rows_int, tn_tune_copy, tn_tune_gather,
    tn_tune_resize_nearest;
tn_tuner tn_tune_max_pool_s8, tn_tune_average_pool_s8, tn_tune_pool_s16, tn_tune_reduce_int;
tn_tuner tn_tune_sum_s8, tn_tune_softmax_s8, tn_tune_resize_rounded_s8, tn_tune_resize_bilinear_u8;

#endif
