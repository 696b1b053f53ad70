#include "formats/flexbuffer.h"

#include <string.h>

/* A type byte holds one of these above two bits that give the log of a width. */
enum {
    FLEX_INT = 1,
    FLEX_UINT = 2,
    FLEX_FLOAT = 3,
    FLEX_STRING = 5,
    FLEX_MAP = 9,
    FLEX_VECTOR_INT = 11,
    FLEX_BOOL = 26
};

enum {
    LONGEST_KEY = 100
};

static bool is_width(uint64_t width)
{
    return width == 1 || width == 2 || width == 4 || width == 8;
}

static uint64_t load(tn_bytes bytes, size_t at, size_t width)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < width; i++)
        bits |= (uint64_t)bytes.data[at + i] << (8 * i);
    return bits;
}

/* Offsets count backwards from where they are stored. */
static bool follow(tn_bytes bytes, size_t at, size_t width, size_t *target)
{
    uint64_t offset = load(bytes, at, width);
    *target = at - (size_t)offset;
    return offset <= at;
}

tn_flex_map tn_flex_root_map(tn_bytes bytes)
{
    tn_flex_map empty = {bytes}, map = {bytes};
    if (bytes.size < 3)
        return empty;
    size_t root_width = bytes.data[bytes.size - 1], type = bytes.data[bytes.size - 2];
    if (!is_width(root_width) || bytes.size < root_width + 2 || type >> 2 != FLEX_MAP)
        return empty;
    /* Before the values lie the offset of the keys, their width and the count; types follow. */
    size_t width = map.value_width = (size_t)1 << (type & 3);
    if (!follow(bytes, bytes.size - 2 - root_width, root_width, &map.values_at) ||
        map.values_at < 3 * width || !follow(bytes, map.values_at - 3 * width, width, &map.keys_at))
        return empty;
    uint64_t key_width = load(bytes, map.values_at - 2 * width, width);
    uint64_t count = load(bytes, map.values_at - width, width);
    if (!is_width(key_width) || count > (bytes.size - map.values_at) / (width + 1) ||
        count > (bytes.size - map.keys_at) / key_width)
        return empty;
    map.key_width = (size_t)key_width;
    map.count = (size_t)count;
    return map;
}

static double as_float(uint64_t bits, size_t width)
{
    uint32_t low_bits = (uint32_t)bits;
    float narrow;
    double wide;
    memcpy(&narrow, &low_bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return width == 8 ? wide : narrow;
}

static int64_t as_signed(uint64_t bits, size_t width)
{
    uint64_t sign = UINT64_C(1) << (8 * width - 1);
    return (int64_t)((bits ^ sign) - sign);
}

/* NULL unless the key is sound and short. */
static const char *key_of(const tn_flex_map *map, size_t index)
{
    size_t at;
    if (!follow(map->bytes, map->keys_at + index * map->key_width, map->key_width, &at))
        return NULL;
    size_t room = map->bytes.size - at;
    const char *key = (const char *)map->bytes.data + at;
    return memchr(key, 0, room < LONGEST_KEY ? room : LONGEST_KEY) ? key : NULL;
}

bool tn_flex_number_at(const tn_flex_map *map, size_t index, const char **key, double *number)
{
    tn_bytes bytes = map->bytes;
    size_t width = map->value_width;
    if (!(*key = key_of(map, index)))
        return false;
    uint64_t bits = load(bytes, map->values_at + index * width, width);
    switch (bytes.data[map->values_at + map->count * width + index] >> 2) {
    case FLEX_INT: *number = (double)as_signed(bits, width); return true;
    case FLEX_UINT:
    case FLEX_BOOL: *number = (double)bits; return true;
    case FLEX_FLOAT: *number = as_float(bits, width); return width >= 4;
    default: return false;
    }
}

/* Finds a key whose value lies elsewhere, after its length. Gives the value's type, or 0. */
static int find_sequence(const tn_flex_map *map, const char *wanted, size_t *at, size_t *width,
                         uint64_t *length)
{
    tn_bytes bytes = map->bytes;
    for (size_t i = 0; i < map->count; i++) {
        const char *key = key_of(map, i);
        if (!key || strcmp(key, wanted) != 0)
            continue;
        int type = bytes.data[map->values_at + map->count * map->value_width + i];
        *width = (size_t)1 << (type & 3);
        if (!follow(bytes, map->values_at + i * map->value_width, map->value_width, at) ||
            *at < *width)
            return 0;
        *length = load(bytes, *at - *width, *width);
        return type >> 2;
    }
    return 0;
}

bool tn_flex_ints(const tn_flex_map *map, const char *key, int64_t *items, size_t count)
{
    size_t at = 0, width = 1;
    uint64_t length = 0;
    if (find_sequence(map, key, &at, &width, &length) != FLEX_VECTOR_INT || length != count ||
        count > (map->bytes.size - at) / width)
        return false;
    for (size_t i = 0; i < count; i++)
        items[i] = as_signed(load(map->bytes, at + i * width, width), width);
    return true;
}

bool tn_flex_is_text(const tn_flex_map *map, const char *key, const char *text)
{
    size_t at = 0, width = 1;
    uint64_t length = 0;
    return find_sequence(map, key, &at, &width, &length) == FLEX_STRING && length == strlen(text) &&
           length <= map->bytes.size - at && memcmp(map->bytes.data + at, text, strlen(text)) == 0;
}
