/* The AVX-VNNI kernels, with SIMDe's account of their two instructions. SIMDe knows those by their
 * AVX-512 names, which compute the same. Calls, not copies, keep the build short. */
#include <immintrin.h>
#include <simde/x86/avx512/dpbusd.h>
#include <simde/x86/avx512/dpwssd.h>

static __attribute__((noinline)) __m256i emulate(int bytes, __m256i sum, __m256i a, __m256i b)
{
    return bytes ? simde_mm256_dpbusd_epi32(sum, a, b) : simde_mm256_dpwssd_epi32(sum, a, b);
}

#undef _mm256_dpbusd_avx_epi32
#undef _mm256_dpwssd_avx_epi32
#define _mm256_dpbusd_avx_epi32(sum, a, b) emulate(1, sum, a, b)
#define _mm256_dpwssd_avx_epi32(sum, a, b) emulate(0, sum, a, b)

#include "kernels/x86/products_avxvnni.c" // NOLINT(bugprone-suspicious-include)
