/* One row for each instruction set: whose copy of each family of loops it runs. */
#include "kernels/vector/loops.h"

// NOLINTBEGIN(bugprone-macro-parentheses): these are parts of names and declarations
#define PICK_WIDTH(width, products, permutes) width
#define PICK_PRODUCTS(width, products, permutes) products
#define PICK_PERMUTES(width, products, permutes) permutes
#define JOINED(name, set) tn_##name##_##set
#define NAMED(name, set) JOINED(name, set)
#define APPLIED(macro, arguments) macro arguments
#define COPY_OF(family, name, copies) NAMED(name, APPLIED(PICK_##family, copies))

/* clang-format off */
#if defined(__x86_64__)
/*    id          name       bytes  width   products  permutes */
#define FIRST_SET(X, ...)                                                                          \
    X(AVX2,       "avx2",    32,    (avx2,   avx2,    avx2),       __VA_ARGS__)
#define LATER_SETS(X, ...)                                                                         \
    X(AVXVNNI,    "avxvnni", 32,    (avx2,   avxvnni, avx2),       __VA_ARGS__)                    \
    X(AVX512VNNI, "avx512",  64,    (avx512, avx512,  avx512),     __VA_ARGS__)                    \
    X(AVX512VBMI, "avx512",  64,    (avx512, avx512,  avx512vbmi), __VA_ARGS__)                    \
    X(AVX512BF16, "avx512",  64,    (avx512, avx512,  avx512vbmi), __VA_ARGS__)
#elif defined(__AARCH64EL__)
#define FIRST_SET(X, ...)                                                                          \
    X(NEON,       "neon",    16,    (neon,   neon,    neon),       __VA_ARGS__)
#define LATER_SETS(X, ...)                                                                         \
    X(DOTPROD,    "dotprod", 16,    (neon,   dotprod, neon),       __VA_ARGS__)                    \
    X(I8MM,       "i8mm",    16,    (neon,   i8mm,    neon),       __VA_ARGS__)
#else
#define FIRST_SET(X, ...)
#endif
/* clang-format on */

#ifdef TN_NO_DOT_PRODUCTS
#define EACH_SET FIRST_SET
#else
#define EACH_SET(...) FIRST_SET(__VA_ARGS__) LATER_SETS(__VA_ARGS__)
#endif

#define DECLARE(id, label, bytes, copies, family, name)                                            \
    tn_##name##_loop COPY_OF(family, name, copies);
#define TN_LOOP(family, result, name, parameters) EACH_SET(DECLARE, family, name)
#include "kernels/vector/loops.def"
#undef TN_LOOP

#define DESCRIBE(id, label, bytes, copies, unused)                                                 \
    [TN_ISA_##id].name = label, [TN_ISA_##id].vector_bytes = bytes,
#define ASSIGN(id, label, bytes, copies, family, name)                                             \
    [TN_ISA_##id].name = COPY_OF(family, name, copies),

static const tn_loops sets[TN_ISA_COUNT] = {[TN_ISA_PORTABLE].name = "portable",
                                            EACH_SET(DESCRIBE, 0)
#define TN_LOOP(family, result, name, parameters) EACH_SET(ASSIGN, family, name)
#include "kernels/vector/loops.def"
#undef TN_LOOP
};
// NOLINTEND(bugprone-macro-parentheses)

const tn_loops *tn_loops_for(tn_isa isa)
{
    return &sets[isa];
}
