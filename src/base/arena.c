#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/checked.h"
#include "base/memory.h"

struct tn_arena_block {
    struct tn_arena_block *previous;
    size_t shared_bytes; /* of the blocks up to this one that hold small requests */
};

/* Under AddressSanitizer every request gets a block of its own, so that overruns are seen. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SHARED_BLOCK_BYTES 0
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define SHARED_BLOCK_BYTES 0
#endif
#ifdef SHARED_BLOCK_BYTES
/* NOLINTNEXTLINE(bugprone-reserved-identifier): its header comes with an optional package */
void __asan_poison_memory_region(const volatile void *address, size_t size);
#define POISON __asan_poison_memory_region
#else
#define SHARED_BLOCK_BYTES 32768
#define POISON(address, size) ((void)0)
#endif

enum {
    PAGE_BYTES = 4096, /* with larger pages, advice about them mostly fails, and does no harm */
    LEAST_POPULATED_BYTES = 4 * PAGE_BYTES,
    LEAST_FRESH_BYTES = 128 << 10, /* from here, allocators ask the system for new pages */
    HUGE_PAGE_BYTES = 2 << 20,
    /* A graph that outgrows the caches is walked faster in huge pages. */
    LARGE_ARENA_BYTES = 3 * HUGE_PAGE_BYTES,
    LARGE_BLOCK_BYTES = 4 * HUGE_PAGE_BYTES
};

static char *align_up(char *address, size_t alignment)
{
    return address + (-(uintptr_t)address & (alignment - 1));
}

/* One call for all of a block's pages costs a third less than a fault for each. Large weights and
 * tensors cost fewer faults and address translations still in huge pages. */
static void ask_for_pages(char *start, size_t bytes, size_t alignment)
{
    (void)start, (void)bytes, (void)alignment;
#ifdef MADV_HUGEPAGE
    if (alignment == HUGE_PAGE_BYTES) {
        madvise(start, bytes - bytes % alignment, MADV_HUGEPAGE);
        start += bytes - bytes % alignment;
        bytes %= alignment;
    }
#endif
#ifdef MADV_POPULATE_WRITE
    char *first_page = align_up(start, PAGE_BYTES);
    if (bytes >= LEAST_POPULATED_BYTES && bytes < HUGE_PAGE_BYTES)
        madvise(first_page, bytes - (size_t)(first_page - start), MADV_POPULATE_WRITE);
#endif
}

static char *new_block(tn_arena *arena, size_t bytes, size_t alignment)
{
    size_t total;
    if (!tn_add_size(bytes, alignment + sizeof(struct tn_arena_block), &total))
        return NULL;
    /* Zeroing would take the faults, so it comes second. A large block comes zeroed for nothing. */
    bool is_large = bytes >= LEAST_FRESH_BYTES;
    struct tn_arena_block *block = is_large ? tn_alloc(total, 1) : tn_resize(NULL, total, 1);
    if (!block)
        return NULL;
    char *start = align_up((char *)(block + 1), alignment);
    ask_for_pages(start, bytes, alignment);
    if (!is_large)
        memset(start, 0, bytes);
    POISON(block + 1, (size_t)(start - (char *)(block + 1)));
    POISON(start + bytes, (size_t)((char *)block + total - start) - bytes);
    *block =
        (struct tn_arena_block){arena->blocks, arena->blocks ? arena->blocks->shared_bytes : 0};
    arena->blocks = block;
    return start;
}

void *tn_arena_alloc(tn_arena *arena, size_t count, size_t item_size)
{
    size_t bytes;
    if (!tn_mul_size(count, item_size, &bytes))
        return NULL;
    size_t alignment = bytes >= 256 ? TN_CACHE_LINE : 16;
    if (SHARED_BLOCK_BYTES && bytes >= HUGE_PAGE_BYTES)
        alignment = HUGE_PAGE_BYTES;
    if (bytes + (bytes == 0) > SHARED_BLOCK_BYTES / 4)
        return new_block(arena, bytes, alignment);
    if (!tn_count_allocation())
        return NULL;
    if (!arena->next || (size_t)(arena->end - arena->next) < bytes + alignment) {
        bool is_large = arena->blocks && arena->blocks->shared_bytes >= LARGE_ARENA_BYTES;
        size_t size = is_large ? LARGE_BLOCK_BYTES : SHARED_BLOCK_BYTES;
        char *start = new_block(arena, size, is_large ? HUGE_PAGE_BYTES : TN_CACHE_LINE);
        if (!start)
            return NULL;
        arena->next = start;
        arena->end = start + size;
        arena->blocks->shared_bytes += size;
    }
    char *result = align_up(arena->next, alignment);
    arena->next = result + bytes;
    return result;
}

void *tn_arena_copy(tn_arena *arena, const void *items, size_t count, size_t item_size)
{
    void *copy = tn_arena_alloc(arena, count, item_size);
    if (copy && count)
        memcpy(copy, items, count * item_size);
    return copy;
}

char *tn_arena_string(tn_arena *arena, const char *text, size_t length)
{
    char *copy = length < SIZE_MAX ? tn_arena_alloc(arena, length + 1, 1) : NULL;
    if (copy && length)
        memcpy(copy, text, length);
    return copy;
}

char *tn_arena_printf(tn_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *text = length < 0 ? NULL : tn_arena_alloc(arena, (size_t)length + 1, 1);
    if (text) {
        va_start(args, format);
        vsnprintf(text, (size_t)length + 1, format, args);
        va_end(args);
    }
    return text;
}

bool tn_arena_reserve(tn_arena *arena, void *array, size_t count, size_t *capacity,
                      size_t item_size)
{
    if (count < *capacity)
        return true;
    size_t grown = count < 2 ? 4 : count * 2;
    void *old_items, *items = tn_arena_alloc(arena, grown, item_size);
    if (!items)
        return false;
    memcpy(&old_items, array, sizeof old_items);
    if (count)
        memcpy(items, old_items, count * item_size);
    memcpy(array, &items, sizeof items);
    *capacity = grown;
    return true;
}

void tn_arena_free(tn_arena *arena)
{
    while (arena->blocks) {
        struct tn_arena_block *previous = arena->blocks->previous;
        tn_free(arena->blocks);
        arena->blocks = previous;
    }
    *arena = (tn_arena){0};
}
