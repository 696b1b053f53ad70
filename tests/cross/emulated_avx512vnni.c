/* The AVX-512 VNNI kernels, with SIMDe's account of their instructions. Calls, not copies, keep the
 * build short. */
#include <immintrin.h>
#include <simde/x86/avx512/add.h>
#include <simde/x86/avx512/cast.h>
#include <simde/x86/avx512/dpbusd.h>
#include <simde/x86/avx512/dpwssd.h>
#include <simde/x86/avx512/loadu.h>
#include <simde/x86/avx512/set1.h>
#include <simde/x86/avx512/storeu.h>

#define CALLED static __attribute__((noinline))

CALLED simde__m512i emulate(int bytes, simde__m512i sum, simde__m512i a, simde__m512i b)
{
    return bytes ? simde_mm512_dpbusd_epi32(sum, a, b) : simde_mm512_dpwssd_epi32(sum, a, b);
}

CALLED simde__m512i emulate_add(simde__m512i a, simde__m512i b)
{
    return simde_mm512_add_epi32(a, b);
}

CALLED simde__m512i emulate_broadcast(int32_t value)
{
    return simde_mm512_set1_epi32(value);
}

CALLED simde__m512i emulate_load(const void *at)
{
    return simde_mm512_loadu_si512(at);
}

#define __m512i simde__m512i
#define _mm512_dpbusd_epi32(sum, a, b) emulate(1, sum, a, b)
#define _mm512_dpwssd_epi32(sum, a, b) emulate(0, sum, a, b)
#define _mm512_add_epi32 emulate_add
#define _mm512_set1_epi32 emulate_broadcast
#define _mm512_loadu_si512 emulate_load
#define _mm512_storeu_si512 simde_mm512_storeu_si512
#define _mm512_castsi512_si256 simde_mm512_castsi512_si256

#include "kernels/x86/products_avx512vnni.c" // NOLINT(bugprone-suspicious-include)
