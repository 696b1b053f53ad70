#include "kernels/arm/finish.h"

enum {
    SPARE_ROWS = 0
};

TEMPLATE vector add(lane_type type, vector a, vector b)
{
    if (type == FLOAT)
        return (vector)vaddq_f32((float_vector)a, (float_vector)b);
    return type == INT16 ? (vector)vaddq_u16((uint16x8_t)a, (uint16x8_t)b) : vaddq_u32(a, b);
}

TEMPLATE vector subtract(lane_type type, vector a, vector b)
{
    if (type == FLOAT)
        return (vector)vsubq_f32((float_vector)a, (float_vector)b);
    return type == INT16 ? (vector)vsubq_u16((uint16x8_t)a, (uint16x8_t)b) : vsubq_u32(a, b);
}

/* a + factor * b, for a factor of plus or minus 2, 4 or 8. */
TEMPLATE vector add_times(lane_type type, vector a, int factor, vector b)
{
    if (type == FLOAT)
        return (vector)vfmaq_n_f32((float_vector)a, (float_vector)b, (float)factor);
    int bits = __builtin_ctz((unsigned)factor);
    b = type == INT16 ? (vector)((uint16x8_t)b << bits) : b << bits;
    return factor > 0 ? add(type, a, b) : subtract(type, a, b);
}

/* From a transformed product to a biased sum. */
TEMPLATE vector true_sum(lane_type type, int size, vector scaled, vector bias)
{
    const uint32_t inverse_of_9 = 0x38e38e39;
    if (type != FLOAT && size == 2)
        scaled = (vector)vshrq_n_s32((int32x4_t)scaled, 2);
    else if (type != FLOAT)
        scaled = (vector)vshrq_n_s32((int32x4_t)vmulq_n_u32(scaled, inverse_of_9), 6);
    return add(type, scaled, bias);
}

TEMPLATE void finish_rows(const tn_finish *finish, const sums *rows, int32_t count, char *out,
                          ptrdiff_t stride)
{
    tn_finish_rows_neon(finish, rows, count, out, stride);
}

#include "kernels/tuned/winograd_transforms.h"

void tn_winograd_inputs_s8_neon(const tn_winograd *winograd)
{
    if (winograd->size == 2)
        transform_inputs(INT16, 2, winograd);
    else
        transform_inputs(INT16, 4, winograd);
}

void tn_winograd_inputs_f32_neon(const tn_winograd *winograd)
{
    if (winograd->size == 2)
        transform_inputs(FLOAT, 2, winograd);
    else
        transform_inputs(FLOAT, 4, winograd);
}

void tn_winograd_panel_s8_neon(const tn_winograd *winograd)
{
    tn_winograd_products(winograd, tn_gemm_s8_6x16_neon);
    if (winograd->size == 2)
        transform_outputs(INT32, 2, winograd);
    else
        transform_outputs(INT32, 4, winograd);
}

void tn_winograd_panel_f32_neon(const tn_winograd *winograd)
{
    tn_winograd_products(winograd, tn_gemm_f32_6x16_neon);
    if (winograd->size == 2)
        transform_outputs(FLOAT, 2, winograd);
    else
        transform_outputs(FLOAT, 4, winograd);
}
