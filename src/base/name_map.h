/* A hash table from names to pointers. A zeroed map is empty; keys are borrowed. */
#ifndef TN_BASE_NAME_MAP_H
#define TN_BASE_NAME_MAP_H

#include "base/arena.h"

typedef struct tn_name_map {
    struct tn_name_entry *entries;
    size_t count, capacity;
} tn_name_map;

/* NULL when the name is absent. */
void *tn_name_map_get(const tn_name_map *map, const char *name);
/* Adds or replaces. Returns false when memory runs out. */
bool tn_name_map_put(tn_name_map *map, tn_arena *arena, const char *name, void *item);

#endif
