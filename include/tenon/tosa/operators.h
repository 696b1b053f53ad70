/* Runs one TOSA operator into the caller's buffer, with the arguments and the meaning that Arm's
 * reference model gave these functions at v0.80.1. docs/tosa-c-api.md is the manual.
 *
 * The output is written only when the result is tosa_status_valid, and may overlap an input.
 * Otherwise tn_last_error() says why. Any number of threads may call at once. */
#ifndef TENON_TOSA_OPERATORS_H
#define TENON_TOSA_OPERATORS_H

#include <stdbool.h>

#include "../base.h"
#include "types.h"

/* Past a limit, the result is unpredictable. All zeros means no limits. */
typedef struct tosa_level_t {
    int32_t MAX_RANK, MAX_KERNEL, MAX_STRIDE, MAX_SCALE;
} tosa_level_t;

/* An initialiser for level 8K, as v0.80 had it. */
#define TOSA_LEVEL_EIGHTK                                                                          \
    {                                                                                              \
        6, 8192, 8192, 64                                                                          \
    }

/* C++ passes the context by reference and C by pointer, which is the same call. */
#ifdef __cplusplus

extern "C++" {
inline bool operator==(const tosa_level_t &a, const tosa_level_t &b)
{
    return a.MAX_RANK == b.MAX_RANK && a.MAX_KERNEL == b.MAX_KERNEL &&
           a.MAX_STRIDE == b.MAX_STRIDE && a.MAX_SCALE == b.MAX_SCALE;
}

inline bool operator!=(const tosa_level_t &a, const tosa_level_t &b)
{
    return !(a == b);
}

/* A template, so that before C++17 too a header can define the constants. */
template <typename Unused> struct tosa_named_levels_t {
    static constexpr tosa_level_t EIGHTK = TOSA_LEVEL_EIGHTK;
    static constexpr tosa_level_t NONE = {0, 0, 0, 0};
};
#if __cplusplus < 201703L
template <typename Unused> constexpr tosa_level_t tosa_named_levels_t<Unused>::EIGHTK;
template <typename Unused> constexpr tosa_level_t tosa_named_levels_t<Unused>::NONE;
#endif
}

struct func_config_t : tosa_named_levels_t<void> {
    tosa_level_t tosa_level = {0, 0, 0, 0};
};

struct func_debug_t {
    int32_t reserved = 0;
};

struct func_ctx_t {
    func_config_t func_config;
    func_debug_t func_debug;
};

typedef const func_ctx_t &tosa_context_t;

extern "C" {

#else

typedef struct func_config_t {
    tosa_level_t tosa_level;
} func_config_t;

typedef struct func_debug_t {
    int32_t reserved;
} func_debug_t;

typedef struct func_ctx_t {
    func_config_t func_config;
    func_debug_t func_debug;
} func_ctx_t;

typedef const func_ctx_t *tosa_context_t; /* NULL is the same as a zeroed one */

#endif

/* Windows and products. */

TN_API tosa_status_t tosa_run_avg_pool2d(tosa_tensor_t input, const int32_t kernel[2],
                                         const int32_t stride[2], const int32_t pad[4],
                                         tosa_acc_size_t acc_size, int32_t input_zp,
                                         int32_t output_zp, tosa_tensor_t output,
                                         tosa_context_t context);
/* The zero points have no effect. */
TN_API tosa_status_t tosa_run_max_pool2d(tosa_tensor_t input, const int32_t kernel[2],
                                         const int32_t stride[2], const int32_t pad[4],
                                         int32_t input_zp, int32_t output_zp, tosa_tensor_t output,
                                         tosa_context_t context);
TN_API tosa_status_t tosa_run_conv2d(tosa_tensor_t input, tosa_tensor_t weight, tosa_tensor_t bias,
                                     const int32_t pad[4], const int32_t stride[2],
                                     const int32_t dilation[2], int32_t input_zp, int32_t weight_zp,
                                     bool local_bound, tosa_tensor_t output,
                                     tosa_context_t context);
TN_API tosa_status_t tosa_run_conv3d(tosa_tensor_t input, tosa_tensor_t weight, tosa_tensor_t bias,
                                     const int32_t pad[6], const int32_t stride[3],
                                     const int32_t dilation[3], int32_t input_zp, int32_t weight_zp,
                                     bool local_bound, tosa_tensor_t output,
                                     tosa_context_t context);
TN_API tosa_status_t tosa_run_depthwise_conv2d(tosa_tensor_t input, tosa_tensor_t weight,
                                               tosa_tensor_t bias, const int32_t pad[4],
                                               const int32_t stride[2], const int32_t dilation[2],
                                               int32_t input_zp, int32_t weight_zp,
                                               bool local_bound, tosa_tensor_t output,
                                               tosa_context_t context);
TN_API tosa_status_t tosa_run_transpose_conv2d(tosa_tensor_t input, tosa_tensor_t weight,
                                               tosa_tensor_t bias, const int32_t out_pad[4],
                                               const int32_t stride[2], const int32_t out_shape[4],
                                               int32_t input_zp, int32_t weight_zp,
                                               bool local_bound, tosa_tensor_t output,
                                               tosa_context_t context);
TN_API tosa_status_t tosa_run_fully_connected(tosa_tensor_t input, tosa_tensor_t weight,
                                              tosa_tensor_t bias, int32_t input_zp,
                                              int32_t weight_zp, tosa_tensor_t output,
                                              tosa_context_t context);
TN_API tosa_status_t tosa_run_matmul(tosa_tensor_t a, tosa_tensor_t b, int32_t a_zp, int32_t b_zp,
                                     tosa_tensor_t output, tosa_context_t context);
/* `scale`, `offset` and `border` hold int16_t. */
TN_API tosa_status_t tosa_run_resize(tosa_tensor_t input, tosa_tensor_t scale, tosa_tensor_t offset,
                                     tosa_tensor_t border, tosa_mode_t mode, tosa_tensor_t output,
                                     tosa_context_t context);

/* One operand. */

TN_API tosa_status_t tosa_run_erf(tosa_tensor_t input, tosa_tensor_t output,
                                  tosa_context_t context);
TN_API tosa_status_t tosa_run_sigmoid(tosa_tensor_t input, tosa_tensor_t output,
                                      tosa_context_t context);
TN_API tosa_status_t tosa_run_tanh(tosa_tensor_t input, tosa_tensor_t output,
                                   tosa_context_t context);
TN_API tosa_status_t tosa_run_abs(tosa_tensor_t input, tosa_tensor_t output,
                                  tosa_context_t context);
TN_API tosa_status_t tosa_run_bitwise_not(tosa_tensor_t input, tosa_tensor_t output,
                                          tosa_context_t context);
TN_API tosa_status_t tosa_run_ceil(tosa_tensor_t input, tosa_tensor_t output,
                                   tosa_context_t context);
TN_API tosa_status_t tosa_run_clz(tosa_tensor_t input, tosa_tensor_t output,
                                  tosa_context_t context);
TN_API tosa_status_t tosa_run_exp(tosa_tensor_t input, tosa_tensor_t output,
                                  tosa_context_t context);
TN_API tosa_status_t tosa_run_floor(tosa_tensor_t input, tosa_tensor_t output,
                                    tosa_context_t context);
TN_API tosa_status_t tosa_run_log(tosa_tensor_t input, tosa_tensor_t output,
                                  tosa_context_t context);
TN_API tosa_status_t tosa_run_logical_not(tosa_tensor_t input, tosa_tensor_t output,
                                          tosa_context_t context);
TN_API tosa_status_t tosa_run_reciprocal(tosa_tensor_t input, tosa_tensor_t output,
                                         tosa_context_t context);
TN_API tosa_status_t tosa_run_rsqrt(tosa_tensor_t input, tosa_tensor_t output,
                                    tosa_context_t context);
TN_API tosa_status_t tosa_run_cast(tosa_tensor_t input, tosa_tensor_t output,
                                   tosa_context_t context);
TN_API tosa_status_t tosa_run_identity(tosa_tensor_t input, tosa_tensor_t output,
                                       tosa_context_t context);
TN_API tosa_status_t tosa_run_clamp(tosa_tensor_t input, int32_t min_int, int32_t max_int,
                                    float min_fp, float max_fp, tosa_tensor_t output,
                                    tosa_context_t context);
TN_API tosa_status_t tosa_run_negate(tosa_tensor_t input, int32_t input_zp, int32_t output_zp,
                                     tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_table(tosa_tensor_t input, int32_t table_len, const int16_t table[],
                                    tosa_tensor_t output, tosa_context_t context);
/* The output comes second here. */
TN_API tosa_status_t tosa_run_rescale(tosa_tensor_t input, tosa_tensor_t output, int32_t input_zp,
                                      int32_t output_zp, int32_t multiplier_len,
                                      const int32_t multiplier[], int32_t shift_len,
                                      const int32_t shift[], bool scale32, bool double_round,
                                      bool input_unsigned, bool output_unsigned, bool per_channel,
                                      tosa_context_t context);

/* Operands that broadcast. */

TN_API tosa_status_t tosa_run_add(tosa_tensor_t input1, tosa_tensor_t input2, tosa_tensor_t output,
                                  tosa_context_t context);
TN_API tosa_status_t tosa_run_bitwise_and(tosa_tensor_t input1, tosa_tensor_t input2,
                                          tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_bitwise_or(tosa_tensor_t input1, tosa_tensor_t input2,
                                         tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_bitwise_xor(tosa_tensor_t input1, tosa_tensor_t input2,
                                          tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_intdiv(tosa_tensor_t input1, tosa_tensor_t input2,
                                     tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_logical_and(tosa_tensor_t input1, tosa_tensor_t input2,
                                          tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_logical_left_shift(tosa_tensor_t input1, tosa_tensor_t input2,
                                                 tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_logical_right_shift(tosa_tensor_t input1, tosa_tensor_t input2,
                                                  tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_logical_or(tosa_tensor_t input1, tosa_tensor_t input2,
                                         tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_logical_xor(tosa_tensor_t input1, tosa_tensor_t input2,
                                          tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_maximum(tosa_tensor_t input1, tosa_tensor_t input2,
                                      tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_minimum(tosa_tensor_t input1, tosa_tensor_t input2,
                                      tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_pow(tosa_tensor_t input1, tosa_tensor_t input2, tosa_tensor_t output,
                                  tosa_context_t context);
TN_API tosa_status_t tosa_run_sub(tosa_tensor_t input1, tosa_tensor_t input2, tosa_tensor_t output,
                                  tosa_context_t context);
TN_API tosa_status_t tosa_run_equal(tosa_tensor_t input1, tosa_tensor_t input2,
                                    tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_greater(tosa_tensor_t input1, tosa_tensor_t input2,
                                      tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_greater_equal(tosa_tensor_t input1, tosa_tensor_t input2,
                                            tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_arithmetic_right_shift(tosa_tensor_t input1, tosa_tensor_t input2,
                                                     bool round, tosa_tensor_t output,
                                                     tosa_context_t context);
TN_API tosa_status_t tosa_run_mul(tosa_tensor_t input1, tosa_tensor_t input2, int32_t shift,
                                  tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_select(tosa_tensor_t input1, tosa_tensor_t input2,
                                     tosa_tensor_t input3, tosa_tensor_t output,
                                     tosa_context_t context);

/* Along an axis. */

TN_API tosa_status_t tosa_run_argmax(tosa_tensor_t input, int32_t axis, tosa_tensor_t output,
                                     tosa_context_t context);
TN_API tosa_status_t tosa_run_reduce_all(tosa_tensor_t input, int32_t axis, tosa_tensor_t output,
                                         tosa_context_t context);
TN_API tosa_status_t tosa_run_reduce_any(tosa_tensor_t input, int32_t axis, tosa_tensor_t output,
                                         tosa_context_t context);
TN_API tosa_status_t tosa_run_reduce_max(tosa_tensor_t input, int32_t axis, tosa_tensor_t output,
                                         tosa_context_t context);
TN_API tosa_status_t tosa_run_reduce_min(tosa_tensor_t input, int32_t axis, tosa_tensor_t output,
                                         tosa_context_t context);
TN_API tosa_status_t tosa_run_reduce_product(tosa_tensor_t input, int32_t axis,
                                             tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_reduce_sum(tosa_tensor_t input, int32_t axis, tosa_tensor_t output,
                                         tosa_context_t context);
TN_API tosa_status_t tosa_run_concat(tosa_tensor_t input, int32_t axis, tosa_tensor_t output,
                                     tosa_context_t context);
TN_API tosa_status_t tosa_run_reverse(tosa_tensor_t input, int32_t axis, tosa_tensor_t output,
                                      tosa_context_t context);
TN_API tosa_status_t tosa_run_dim(tosa_tensor_t input, int32_t axis, tosa_tensor_t output,
                                  tosa_context_t context);

/* Moving elements. `padding`, `shape` and `multiples` hold int32_t. */

TN_API tosa_status_t tosa_run_pad(tosa_tensor_t input, tosa_tensor_t padding, int32_t pad_const_int,
                                  float pad_const_fp, tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_reshape(tosa_tensor_t input, tosa_tensor_t shape,
                                      tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_slice(tosa_tensor_t input, int32_t start_len, const int32_t start[],
                                    int32_t size_len, const int32_t size[], tosa_tensor_t output,
                                    tosa_context_t context);
TN_API tosa_status_t tosa_run_tile(tosa_tensor_t input, tosa_tensor_t multiples,
                                   tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_transpose(tosa_tensor_t input, int32_t perms_len,
                                        const int32_t perms[], tosa_tensor_t output,
                                        tosa_context_t context);
TN_API tosa_status_t tosa_run_gather(tosa_tensor_t values, tosa_tensor_t indices,
                                     tosa_tensor_t output, tosa_context_t context);
TN_API tosa_status_t tosa_run_scatter(tosa_tensor_t values_in, tosa_tensor_t indices,
                                      tosa_tensor_t input, tosa_tensor_t values_out,
                                      tosa_context_t context);

#ifdef __cplusplus
}
#endif

#endif
