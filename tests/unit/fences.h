/* Buffers of exact sizes, so that under AddressSanitizer any access past them fails a test. Without
 * it, as under QEMU, they end at a page that may not be touched. */
#ifndef TESTS_UNIT_FENCES_H
#define TESTS_UNIT_FENCES_H

#include "testing.h"

void *fenced(size_t bytes, size_t alignment);
void release(void *data, size_t bytes);

#endif
