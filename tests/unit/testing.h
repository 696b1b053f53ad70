/* What every unit test includes: cmocka, and seeded random numbers. */
#ifndef TN_TESTS_TESTING_H
#define TN_TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* Defines a test without cmocka's unused argument. */
#define TEST(name) static void name(__attribute__((unused)) void **state)

/* Shows the error's message if `status` is a failure. */
void assert_ok(tn_status status, const tn_error *err);
/* Expects this status, and a message that contains `words`. */
void assert_fails(tn_status status, const tn_error *err, tn_status wanted, const char *words);

typedef struct test_random {
    uint64_t state; /* any seed */
} test_random;

uint64_t random_bits(test_random *random);
int64_t random_between(test_random *random, int64_t low, int64_t high); /* both included */
float random_float(test_random *random, float low, float high);
void random_bytes(test_random *random, void *bytes, size_t size);

#endif
