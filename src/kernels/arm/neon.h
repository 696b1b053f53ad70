/* The AArch64 microkernels. kernels/tuned/micro.h has their contracts. */
#ifndef TN_KERNELS_ARM_NEON_H
#define TN_KERNELS_ARM_NEON_H

#include "kernels/tuned/micro.h"

extern const tn_micro tn_micro_neon, tn_micro_dotprod, tn_micro_i8mm;

tn_finish_maker tn_finish_s8_neon;
void tn_stage_s8_neon(const tn_staging *staging);
void tn_stage_f32_neon(const tn_staging *staging);
void tn_stage_plane_s8_neon(const tn_plane *plane);
void tn_stage_plane_f32_neon(const tn_plane *plane);
void tn_gemm_s8_6x16_neon(const tn_gemm *gemm);
void tn_gemm_f32_6x16_neon(const tn_gemm *gemm);
void tn_gemv_s8_neon(const tn_gemv *gemv);
void tn_gemv_f32_neon(const tn_gemv *gemv);
void tn_winograd_inputs_s8_neon(const tn_winograd *winograd);
void tn_winograd_inputs_f32_neon(const tn_winograd *winograd);
void tn_winograd_panel_s8_neon(const tn_winograd *winograd);
void tn_winograd_panel_f32_neon(const tn_winograd *winograd);
void tn_depthwise_s8_4x16_neon(const tn_depthwise *depthwise);
void tn_depthwise_f32_4x16_neon(const tn_depthwise *depthwise);
void tn_depthwise_f32_3x3_neon(const tn_depthwise_row *row);
void tn_activate_f32_neon(const tn_activation *activation);

void tn_gemm_s8_6x16c4_dotprod(const tn_gemm *gemm);
void tn_gemv_s8_dotprod(const tn_gemv *gemv);
void tn_gemm_s8_6x16c8_i8mm(const tn_gemm *gemm);

#endif
