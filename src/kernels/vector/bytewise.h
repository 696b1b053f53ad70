/* The frame of the loops of tuned/bytewise.h. */
#ifndef TN_KERNELS_VECTOR_BYTEWISE_H
#define TN_KERNELS_VECTOR_BYTEWISE_H

#include "kernels/tuned/bytewise.h"
#include "kernels/vector/loops.h"
#include "kernels/vector/scaling.h"

#define BYTE_LOOP(name)                                                                            \
    void LOOP(name)(const void *constants, const int8_t *a, const int8_t *b, int8_t *out,          \
                    ptrdiff_t count)

#define MAP_VECTOR(flips, left, expression)                                                        \
    do {                                                                                           \
        const vs8 x = (vs8)load_up_to(a + at, left) ^ (int8_t)(flips).bits[0];                     \
        const vs8 y = (vs8)load_up_to(b + at, left) ^ (int8_t)(flips).bits[1];                     \
        (void)y;                                                                                   \
        store_up_to(out + at, (vector)((expression) ^ (int8_t)(flips).bits[2]), left);             \
    } while (0)

/* The body of a BYTE_LOOP, from an expression in the vectors `x` of a and `y` of b. */
#define MAP_VECTORS(expression)                                                                    \
    do {                                                                                           \
        const tn_byte_flips flips = *(const tn_byte_flips *)constants, none = {{0}};               \
        ptrdiff_t at = 0;                                                                          \
        if (!(flips.bits[0] | flips.bits[1] | flips.bits[2]))                                      \
            for (; at + VECTOR_BYTES <= count; at += VECTOR_BYTES)                                 \
                MAP_VECTOR(none, VECTOR_BYTES, expression);                                        \
        for (; at + VECTOR_BYTES <= count; at += VECTOR_BYTES)                                     \
            MAP_VECTOR(flips, VECTOR_BYTES, expression);                                           \
        if (at < count)                                                                            \
            MAP_VECTOR(flips, count % VECTOR_BYTES, expression);                                   \
    } while (0)

#endif
