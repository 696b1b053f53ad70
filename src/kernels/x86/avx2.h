/* The x86-64 microkernels. kernels/tuned/micro.h has their contracts. */
#ifndef TN_KERNELS_X86_AVX2_H
#define TN_KERNELS_X86_AVX2_H

#include "kernels/tuned/micro.h"

extern const tn_micro tn_micro_avx2, tn_micro_avxvnni, tn_micro_avx512vnni;

void tn_stage_s8_avx2(const tn_staging *staging);
void tn_stage_f32_avx2(const tn_staging *staging);
void tn_stage_plane_s8_avx2(const tn_plane *plane);
void tn_stage_plane_f32_avx2(const tn_plane *plane);
void tn_gemm_s8_6x16_avx2(const tn_gemm *gemm);
void tn_gemm_f32_6x16_avx2(const tn_gemm *gemm);
void tn_gemv_s8_avx2(const tn_gemv *gemv);
void tn_gemv_f32_avx2(const tn_gemv *gemv);
void tn_winograd_inputs_s8_avx2(const tn_winograd *winograd);
void tn_winograd_inputs_f32_avx2(const tn_winograd *winograd);
void tn_winograd_outputs_s8_avx2(const tn_winograd *winograd);
void tn_winograd_panel_s8_avx2(const tn_winograd *winograd);
void tn_winograd_panel_f32_avx2(const tn_winograd *winograd);
void tn_depthwise_s8_4x16_avx2(const tn_depthwise *depthwise);
void tn_depthwise_f32_4x16_avx2(const tn_depthwise *depthwise);
void tn_depthwise_f32_3x3_avx2(const tn_depthwise_row *row);
void tn_activate_f32_avx2(const tn_activation *activation);

/* The VNNI sets replace the integer products, and keep the rest. */
void tn_gemm_s8_6x16_avxvnni(const tn_gemm *gemm);
void tn_gemm_s8_6x16c4_avxvnni(const tn_gemm *gemm);
void tn_gemv_s8_avxvnni(const tn_gemv *gemv);
void tn_winograd_panel_s8_avxvnni(const tn_winograd *winograd);
void tn_gemm_s8_6x16_avx512vnni(const tn_gemm *gemm);
void tn_gemm_s8_6x16c4_avx512vnni(const tn_gemm *gemm);
void tn_gemv_s8_avx512vnni(const tn_gemv *gemv);
void tn_winograd_panel_s8_avx512vnni(const tn_winograd *winograd);

#endif
