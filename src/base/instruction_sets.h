/* One row for each instruction set of this architecture, slowest first. An old compiler builds only
 * the first. The columns are its id, its name for TENON_ISA, the end of its jobs' names, the bytes
 * of a vector, and whose copy it runs of each family of kernels/vector/loops.def: width, products
 * and permutes. cpu.c says what each needs of the CPU. */
#ifndef TN_BASE_INSTRUCTION_SETS_H
#define TN_BASE_INSTRUCTION_SETS_H

/* clang-format off */
#if defined(__x86_64__)
#define TN_FIRST_SET(X, ...) \
    X(AVX2,       avx2,       "avx2",    32, (avx2,   avx2,    avx2),       __VA_ARGS__)
#define TN_LATER_SETS(X, ...) \
    X(AVXVNNI,    avxvnni,    "avxvnni", 32, (avx2,   avxvnni, avx2),       __VA_ARGS__) \
    X(AVX512VNNI, avx512vnni, "avx512",  64, (avx512, avx512,  avx512),     __VA_ARGS__) \
    X(AVX512VBMI, avx512vbmi, "avx512",  64, (avx512, avx512,  avx512vbmi), __VA_ARGS__) \
    X(AVX512BF16, avx512bf16, "avx512",  64, (avx512, avx512,  avx512vbmi), __VA_ARGS__)
#elif defined(__AARCH64EL__)
#define TN_FIRST_SET(X, ...) \
    X(NEON,       neon,       "neon",    16, (neon,   neon,    neon),       __VA_ARGS__)
#define TN_LATER_SETS(X, ...) \
    X(DOTPROD,    dotprod,    "dotprod", 16, (neon,   dotprod, neon),       __VA_ARGS__) \
    X(I8MM,       i8mm,       "i8mm",    16, (neon,   i8mm,    neon),       __VA_ARGS__)
#else
#define TN_FIRST_SET(X, ...)
#define TN_LATER_SETS(X, ...)
#endif
/* clang-format on */

#define TN_ALL_SETS(X) TN_FIRST_SET(X, 0) TN_LATER_SETS(X, 0)

#endif
