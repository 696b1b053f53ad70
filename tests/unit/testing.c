#include "testing.h"

#include <string.h>

void assert_ok(tn_status status, const tn_error *err)
{
    if (status != TN_OK)
        fail_msg("status %d: %s", status, err->message);
}

void assert_fails(tn_status status, const tn_error *err, tn_status wanted, const char *words)
{
    if (status != wanted || !strstr(err->message, words))
        fail_msg("status %d (%s), wanted %d (%s)", status, status ? err->message : "", wanted,
                 words);
}

uint64_t random_bits(test_random *random)
{
    uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15); /* SplitMix64 */
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

int64_t random_between(test_random *random, int64_t low, int64_t high)
{
    uint64_t span = (uint64_t)high - (uint64_t)low + 1, bits = random_bits(random);
    return (int64_t)((uint64_t)low + (span ? bits % span : bits));
}

float random_float(test_random *random, float low, float high)
{
    return low + (high - low) * (float)(random_bits(random) >> 40) / (float)(1 << 24);
}

void random_bytes(test_random *random, void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)random_bits(random);
}
