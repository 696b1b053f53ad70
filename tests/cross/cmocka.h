/* Stands in for cmocka where it is not packaged, as for Debian's cross compilers. It has the calls
 * that the unit tests use. The first failure ends the program with status 1. */
#ifndef TN_TESTS_CROSS_CMOCKA_H
#define TN_TESTS_CROSS_CMOCKA_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
};

int harness_run(const struct CMUnitTest *tests, size_t count, int (*before)(void **state),
                int (*after)(void **state));
void harness_in_range(uintmax_t value, uintmax_t low, uintmax_t high, const char *file, int line);
_Noreturn void harness_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define cmocka_unit_test(test)                                                                     \
    {                                                                                              \
#test, test                                                                                \
    }
#define cmocka_run_group_tests(tests, before, after)                                               \
    harness_run(tests, sizeof(tests) / sizeof *(tests), before, after)
#define print_message printf
#define fail_msg(...) harness_fail(__FILE__, __LINE__, __VA_ARGS__)

#define assert_true(condition) ((condition) ? (void)0 : fail_msg("not true: %s", #condition))
#define assert_false(condition) assert_true(!(condition))
#define assert_null(pointer) assert_ptr_equal(pointer, NULL)
#define assert_non_null(pointer) assert_ptr_not_equal(pointer, NULL)
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define assert_int_not_equal(a, b) assert_true((uintmax_t)(a) != (uintmax_t)(b))
#define assert_in_range(value, low, high) harness_in_range(value, low, high, __FILE__, __LINE__)
#define assert_ptr_equal(a, b) assert_true((const void *)(a) == (const void *)(b))
#define assert_ptr_not_equal(a, b) assert_true((const void *)(a) != (const void *)(b))
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)
#define assert_memory_equal(a, b, size) assert_true(memcmp(a, b, size) == 0)

#endif
