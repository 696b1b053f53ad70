#include "kernels/simd/products.h"

TEMPLATE char *fill(char *to, ptrdiff_t bytes, vector value)
{
    for (ptrdiff_t at = 0; at < bytes; at += VECTOR_BYTES) {
        store(to + at, value);
        __asm__(""); /* a call to memset would cost more than these few stores */
    }
    return to + bytes;
}

/* How many bytes one conversion reads, and what `bytes` of them become. */
TEMPLATE ptrdiff_t bytes_read(tn_staging_conversion conversion)
{
    return conversion == TN_WIDEN && VECTOR_BYTES > 16 ? VECTOR_BYTES / 2 : VECTOR_BYTES;
}

TEMPLATE ptrdiff_t converted(tn_staging_conversion conversion, ptrdiff_t bytes)
{
    return conversion == TN_WIDEN ? 2 * bytes : conversion == TN_TO_BF16 ? bytes / 2 : bytes;
}

TEMPLATE void convert(tn_staging_conversion conversion, char *to, const char *from, vs16 zero_point)
{
    if (conversion == TN_WIDEN)
        store_widened(to, from, zero_point);
#if VECTOR_BYTES == 64
    else if (conversion == TN_TO_BF16)
        store_as_bf16(to, (vf32)load(from));
#endif
    else
        store(to, load(from) ^ (conversion == TN_FLIP_SIGNS ? 0x80808080U : 0));
    __asm__("");
}

TEMPLATE void stage(tn_staging_conversion conversion, const tn_staging *staging)
{
    const tn_staging s = *staging;
    const ptrdiff_t step = bytes_read(conversion), last = s.bytes - step;
    const vs16 zero_point = broadcast_s16(s.zero_point);
    const vector padding = (vector)broadcast_s8(s.padding);
    for (int32_t row = 0; row < s.rows; row++) {
        const char *from = s.from + row * s.from_stride;
        char *to = fill(s.to + row * s.to_stride, s.before, padding);
        if (last >= 0) {
#pragma GCC unroll 4
            for (ptrdiff_t at = 0; at < last; at += step)
                convert(conversion, to + converted(conversion, at), from + at, zero_point);
            convert(conversion, to + converted(conversion, last), from + last, zero_point);
        } else if ((s.rows - 1 - row) * s.from_stride >=
                   -last) { /* later rows make it safe to read on */
            convert(conversion, to, from, zero_point);
        } else {
            const vector few = load_bytes(from, s.bytes);
            convert(conversion, to, (const char *)&few, zero_point);
        }
        fill(to + converted(conversion, s.bytes), s.after, padding);
    }
}

void LOOP(stage)(const tn_staging *staging)
{
    if (staging->conversion == TN_WIDEN)
        stage(TN_WIDEN, staging);
    else if (BYTE_OFFSET > 0 && staging->conversion == TN_FLIP_SIGNS)
        stage(TN_FLIP_SIGNS, staging);
    else if (VECTOR_BYTES == 64 && staging->conversion == TN_TO_BF16)
        stage(TN_TO_BF16, staging);
    else
        stage(TN_COPY, staging);
}
