#include "base/name_map.h"

#include <stdint.h>
#include <string.h>

struct tn_name_entry {
    const char *name;
    void *item;
};

/* The entry that holds `name`, or the empty one where it belongs. */
static struct tn_name_entry *probe(const tn_name_map *map, const char *name)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */
    for (const char *at = name; *at; at++)
        hash = (hash ^ (uint8_t)*at) * UINT64_C(0x100000001b3);
    for (size_t slot = (size_t)(hash ^ (hash >> 32));; slot++) {
        struct tn_name_entry *entry = &map->entries[slot & (map->capacity - 1)];
        if (!entry->name || strcmp(entry->name, name) == 0)
            return entry;
    }
}

void *tn_name_map_get(const tn_name_map *map, const char *name)
{
    return map->capacity ? probe(map, name)->item : NULL;
}

bool tn_name_map_put(tn_name_map *map, tn_arena *arena, const char *name, void *item)
{
    if (map->count >= map->capacity / 2) {
        tn_name_map grown = {NULL, map->count, map->capacity ? map->capacity * 4 : 16};
        grown.entries = TN_NEW(arena, struct tn_name_entry, grown.capacity);
        if (!grown.entries)
            return false;
        for (size_t i = 0; i < map->capacity; i++)
            if (map->entries[i].name)
                *probe(&grown, map->entries[i].name) = map->entries[i];
        *map = grown;
    }
    struct tn_name_entry *entry = probe(map, name);
    map->count += !entry->name;
    *entry = (struct tn_name_entry){name, item};
    return true;
}
