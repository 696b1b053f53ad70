#include "kernels/x86/avx2.h"

/* clang-format off */

/* Gathering the products' high halves swaps the middle two of every four lanes. Depthwise sums
 * come from the low and the high interleave of two rows. */
#define X86_SET(set)                                                                               \
    .s8 = {tn_stage_s8_avx2, tn_gemm_s8_6x16_##set, tn_gemv_s8_##set,                              \
           tn_winograd_inputs_s8_avx2, tn_winograd_panel_s8_##set,                                 \
           tn_stage_plane_s8_avx2, tn_depthwise_s8_4x16_avx2, NULL,                                \
           {"gemm_s8_6x16_" #set, "gemv_s8_" #set, "winograd2_s8_" #set, "winograd4_s8_" #set,     \
            "depthwise_s8_4x16_avx2"}},                                                            \
    .f32 = {tn_stage_f32_avx2, tn_gemm_f32_6x16_avx2, tn_gemv_f32_avx2,                            \
            tn_winograd_inputs_f32_avx2, tn_winograd_panel_f32_avx2,                               \
            tn_stage_plane_f32_avx2, tn_depthwise_f32_4x16_avx2, tn_activate_f32_avx2,             \
            {"gemm_f32_6x16_avx2", "gemv_f32_avx2", "winograd2_f32_avx2", "winograd4_f32_avx2",    \
             "depthwise_f32_4x16_avx2"}},                                                          \
    .peak_floats = tn_peak_floats_avx2,                                                            \
    .peak_integers = tn_peak_integers_##set,                                                       \
    .byte_offset = 128,                                                                            \
    .pairs_rows = true,                                                                            \
    .make_finish = tn_finish_s8,                                                                   \
    .gemm_lanes = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},                         \
                   {0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15}},                        \
    .depthwise_lanes = {{0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15},                    \
                        {0, 2, 1, 3, 8, 10, 9, 11, 4, 6, 5, 7, 12, 14, 13, 15}},                   \
    .depthwise_f32_row = tn_depthwise_f32_3x3_avx2,                                                \
    .depthwise_f32_row_name = "depthwise_f32_3x3_avx2"

#define VNNI_SET(set)                                                                              \
    X86_SET(set),                                                                                  \
    .bytes = {tn_stage_unsigned_bytes, tn_gemm_s8_6x16c4_##set,                                    \
              .names.gemm = "gemm_s8_6x16c4_" #set},                                               \
    .byte_step = 4,                                                                                \
    .byte_gain = 2

/* clang-format on */

const tn_micro tn_micro_avx2 = {X86_SET(avx2)};
#ifndef TN_NO_DOT_PRODUCTS
const tn_micro tn_micro_avxvnni = {VNNI_SET(avxvnni)};
const tn_micro tn_micro_avx512vnni = {VNNI_SET(avx512vnni)};
#endif
