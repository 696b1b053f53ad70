#include "kernels/arm/neon.h"

/* clang-format off */

#define IN_ORDER {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}

#define ARM_SET(gemv_set)                                                                          \
    .s8 = {tn_stage_s8_neon, tn_gemm_s8_6x16_neon, tn_gemv_s8_##gemv_set,                          \
           tn_winograd_inputs_s8_neon, tn_winograd_panel_s8_neon,                                  \
           tn_stage_plane_s8_neon, tn_depthwise_s8_4x16_neon, NULL,                                \
           {"gemm_s8_6x16_neon", "gemv_s8_" #gemv_set, "winograd2_s8_neon", "winograd4_s8_neon",   \
            "depthwise_s8_4x16_neon"}},                                                            \
    .f32 = {tn_stage_f32_neon, tn_gemm_f32_6x16_neon, tn_gemv_f32_neon,                            \
            tn_winograd_inputs_f32_neon, tn_winograd_panel_f32_neon,                               \
            tn_stage_plane_f32_neon, tn_depthwise_f32_4x16_neon, tn_activate_f32_neon,             \
            {"gemm_f32_6x16_neon", "gemv_f32_neon", "winograd2_f32_neon", "winograd4_f32_neon",    \
             "depthwise_f32_4x16_neon"}},                                                          \
    .peak_floats = tn_peak_floats_neon,                                                            \
    .make_finish = tn_finish_s8_neon,                                                              \
    .gemm_lanes = {IN_ORDER, IN_ORDER},                                                            \
    .depthwise_lanes = {IN_ORDER, IN_ORDER},                                                       \
    .depthwise_f32_row = tn_depthwise_f32_3x3_neon,                                                \
    .depthwise_f32_row_name = "depthwise_f32_3x3_neon"

/* clang-format on */

const tn_micro tn_micro_neon = {ARM_SET(neon), .peak_integers = tn_peak_integers_neon};

#ifndef TN_NO_DOT_PRODUCTS
/* One instruction makes 4 multiply-adds of int16, 16 with sdot, and 32 with smmla. */
const tn_micro tn_micro_dotprod = {
    ARM_SET(dotprod),
    .bytes = {tn_stage_signed_bytes, tn_gemm_s8_6x16c4_dotprod,
              .names.gemm = "gemm_s8_6x16c4_dotprod"},
    .byte_step = 4,
    .byte_gain = 4,
    .peak_integers = tn_peak_integers_dotprod,
};

/* smmla needs two rows, so it has nothing to give a GEMV. */
const tn_micro tn_micro_i8mm = {
    ARM_SET(dotprod),
    .bytes = {tn_stage_signed_bytes, tn_gemm_s8_6x16c8_i8mm, .names.gemm = "gemm_s8_6x16c8_i8mm"},
    .byte_step = 8,
    .byte_gain = 8,
    .peak_integers = tn_peak_integers_i8mm,
};
#endif
