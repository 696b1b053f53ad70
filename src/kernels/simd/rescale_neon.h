/* The formula of tuned/formula_doubling.c. */
#ifndef TN_KERNELS_SIMD_RESCALE_NEON_H
#define TN_KERNELS_SIMD_RESCALE_NEON_H

#define FORMULA TN_DOUBLING

typedef struct rescaler {
    int32x4_t left_shifts, multipliers, shifts;
} rescaler;

TEMPLATE rescaler rescaler_of(const tn_finish *finish, int lane)
{
    return (rescaler){(int32x4_t)load(finish->left_shifts + lane),
                      (int32x4_t)load(finish->multipliers + lane),
                      (int32x4_t)load(finish->shifts + lane)};
}

TEMPLATE vs32 rescale(tn_finish_kind kind, const rescaler *r, vector sums)
{
    int32x4_t v = (int32x4_t)sums;
    if (kind != TN_FINISH_SHORT)
        v = vshlq_s32(v, r->left_shifts);
    int32x4_t x =
        kind == TN_FINISH_ONCE ? vqdmulhq_s32(v, r->multipliers) : vqrdmulhq_s32(v, r->multipliers);
    if (kind == TN_FINISH_FULL)
        x = vsraq_n_s32(x, vandq_s32(v, r->shifts), 31);
    return (vs32)vrshlq_s32(x, r->shifts);
}

TEMPLATE bool lacks_zero_point(tn_finish_kind kind)
{
    (void)kind;
    return true;
}

TEMPLATE vector unswapped(tn_finish_kind kind, int size, vector narrowed)
{
    (void)kind, (void)size;
    return narrowed;
}

#endif
