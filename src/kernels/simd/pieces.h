/* The first bytes of a vector, for sets that have no byte masks. */
#ifndef TN_KERNELS_SIMD_PIECES_H
#define TN_KERNELS_SIMD_PIECES_H

/* Copies at most a vector, in pieces whose sizes are constants. */
TEMPLATE void copy_pieces(char *to, const char *from, ptrdiff_t count)
{
    UNROLLED (i, __builtin_ctz(VECTOR_BYTES) + 1) {
        const int size = VECTOR_BYTES >> i;
        if (count & size) {
            memcpy(to, from, (size_t)size);
            to += size;
            from += size;
        }
    }
}

TEMPLATE vector load_bytes(const void *at, ptrdiff_t count)
{
    char bytes[2 * VECTOR_BYTES];
    store(bytes, (vector){0});
    copy_pieces(bytes, at, count);
    return load(bytes);
}

TEMPLATE void store_bytes(void *at, vector value, ptrdiff_t count)
{
    char bytes[2 * VECTOR_BYTES];
    store(bytes, value);
    copy_pieces(at, bytes, count);
}

#endif
