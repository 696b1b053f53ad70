/* The formulas of tuned/formula_high_half.c and, with AVX-512, of formula_split.c. */
#ifndef TN_KERNELS_SIMD_RESCALE_X86_H
#define TN_KERNELS_SIMD_RESCALE_X86_H

#if VECTOR_BYTES == 64
#define FORMULA TN_SPLIT
#define INTRINSIC(name) _mm512_##name
#define ROUNDING_DOWN (_MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)
#else
#define FORMULA TN_HIGH_HALF
#define INTRINSIC(name) _mm256_##name
#endif

typedef struct rescaler {
    vector left_shifts, even, odd, addends, shifts;
    vs32 thresholds;
    vf32 high, low, from_zero, below_zero;
} rescaler;

TEMPLATE rescaler rescaler_of(const tn_finish *f, int lane)
{
    return (rescaler){load(f->left_shifts + lane),     load(f->multipliers + lane),
                      load(f->multipliers + lane + 1), load(f->addends + lane),
                      load(f->shifts + lane),          (vs32)load(f->thresholds + lane),
                      (vf32)load(f->high + lane),      (vf32)load(f->low + lane),
                      (vf32)load(f->from_zero + lane), (vf32)load(f->below_zero + lane)};
}

TEMPLATE vs32 rescale(tn_finish_kind kind, const rescaler *r, vector sums)
{
#if VECTOR_BYTES == 64
    if (kind >= TN_FINISH_SPLIT) {
        vf32 v = __builtin_convertvector((vs32)sums, vf32), addend = r->from_zero;
        if (kind == TN_FINISH_SPLIT_BY_SIGN)
            addend = where_negative(v, r->below_zero, addend);
        addend = _mm512_fmadd_round_ps(v, r->low, addend, ROUNDING_DOWN);
        v = _mm512_fmadd_round_ps(v, r->high, addend, ROUNDING_DOWN);
        return (vs32)_mm512_cvt_roundps_epi32(v, ROUNDING_DOWN);
    }
#endif
    if (kind == TN_FINISH_FULL)
        sums = (vector)INTRINSIC(sllv_epi32)((native)sums, (native)r->left_shifts);
    vf32 even = (vf32)INTRINSIC(mul_epu32)((native)sums, (native)r->even);
    vf32 odd = (vf32)INTRINSIC(mul_epu32)((native)((vu64)sums >> 32), (native)r->odd);
    vector x = (vector)INTRINSIC(shuffle_ps)(even, odd, 0xdd) + r->addends;
    if (kind == TN_FINISH_FULL)
        x += (vector)(r->thresholds > (vs32)x);
    return (vs32)x >> (vs32)r->shifts;
}

TEMPLATE bool lacks_zero_point(tn_finish_kind kind)
{
    return kind != TN_FINISH_SHORT;
}

/* Gathering the products' high halves swaps the middle two of every four lanes. */
TEMPLATE vector unswapped(tn_finish_kind kind, int size, vector narrowed)
{
    if (kind >= TN_FINISH_SPLIT)
        return narrowed;
    const vector lane = (vector)lane_numbers() % 4;
    const vector bytes = 0x03010200 + 0x04040404 * lane;
    const vector words = 0x05040100 + 0x02020202 * (lane % 2) + 0x08080808 * (lane / 2);
    return shuffle_segments(narrowed, size == 1 ? bytes : words);
}

#undef INTRINSIC

#endif
