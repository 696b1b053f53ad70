#include "fences.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/numbers.h"

#ifdef __SANITIZE_ADDRESS__
void *fenced(size_t bytes, size_t alignment)
{
    void *data = NULL;
    assert_int_equal(posix_memalign(&data, tn_round_up(alignment, sizeof data), bytes + !bytes), 0);
    return data;
}

void release(void *data, size_t bytes)
{
    (void)bytes;
    free(data);
}
#else
void *fenced(size_t bytes, size_t alignment)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), room = tn_round_up(bytes, page);
    char *pages =
        mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED && mprotect(pages + room, page, PROT_NONE) == 0);
    return pages + room - tn_round_up(bytes, alignment);
}

void release(void *data, size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    munmap((char *)data - (uintptr_t)data % page, tn_round_up(bytes, page) + page);
}
#endif
