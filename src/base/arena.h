/* Memory that is freed all at once. A zeroed tn_arena is empty and ready. */
#ifndef TN_BASE_ARENA_H
#define TN_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

typedef struct tn_arena {
    struct tn_arena_block *blocks;
    char *next, *end;
} tn_arena;

/* Each returns NULL when memory runs out. Memory is zeroed and 16-byte aligned; 256 bytes or more
 * start on a cache line. */
void *tn_arena_alloc(tn_arena *arena, size_t count, size_t item_size);
void *tn_arena_copy(tn_arena *arena, const void *items, size_t count, size_t item_size);
char *tn_arena_string(tn_arena *arena, const char *text, size_t length);
char *tn_arena_printf(tn_arena *arena, const char *format, ...) TN_PRINTF(2, 3);

/* Makes room for item number `count` in a growing array, moving it if need be.
 * `array` is the address of the array's pointer. Returns false when memory runs out. */
bool tn_arena_reserve(tn_arena *arena, void *array, size_t count, size_t *capacity,
                      size_t item_size);

void tn_arena_free(tn_arena *arena);

#define TN_NEW(arena, type, count) ((type *)tn_arena_alloc(arena, count, sizeof(type)))

#endif
