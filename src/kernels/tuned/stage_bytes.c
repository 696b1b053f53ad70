/* Staging for the 8-bit GEMM, in the 16-byte vectors that every tuned architecture has. */
#include <string.h>

#include "kernels/tuned/templates.h"

typedef uint8_t bytes __attribute__((vector_size(16)));

TEMPLATE void fill(char *to, ptrdiff_t count, bytes value)
{
    for (ptrdiff_t at = 0; at < count; at += 16) {
        memcpy(to + at, &value, 16);
        __asm__(""); /* a call to memset would cost more than these few stores */
    }
}

TEMPLATE void copy_16(uint8_t flip, char *to, const char *from)
{
    bytes values;
    memcpy(&values, from, 16);
    values ^= flip;
    memcpy(to, &values, 16);
}

TEMPLATE void stage(uint8_t flip, const tn_staging *staging)
{
    const tn_staging s = *staging;
    if (s.count == 16 && !s.before && !s.after) {
        for (int32_t row = 0; row < s.rows; row++)
            copy_16(flip, s.to + row * s.to_stride, s.from + row * s.from_stride);
        return;
    }
    const bytes padding = (bytes){0} + (uint8_t)(s.zero_point ^ flip);
    for (int32_t row = 0; row < s.rows; row++) {
        const char *from = s.from + row * s.from_stride;
        char *to = s.to + row * s.to_stride + s.before;
        fill(to - s.before, s.before, padding);
        if (s.count >= 16) {
#pragma GCC unroll 4
            for (ptrdiff_t at = 0; at < s.count - 16; at += 16)
                copy_16(flip, to + at, from + at);
            copy_16(flip, to + s.count - 16, from + s.count - 16);
        } else {
            for (ptrdiff_t at = 0; at < s.count; at++)
                to[at] = (char)(from[at] ^ flip);
        }
        fill(to + s.count, s.after, padding);
    }
}

void tn_stage_signed_bytes(const tn_staging *staging)
{
    stage(0, staging);
}

void tn_stage_unsigned_bytes(const tn_staging *staging)
{
    stage(0x80, staging);
}
