#include "formats/flexbuffer.h"

#include <string.h>

/* A type byte holds one of these above two bits that give the log of a width. */
enum {
    FLEX_INT = 1,
    FLEX_UINT = 2,
    FLEX_FLOAT = 3,
    FLEX_MAP = 9,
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

bool tn_flex_number_at(const tn_flex_map *map, size_t index, const char **key, double *number)
{
    tn_bytes bytes = map->bytes;
    size_t key_at, width = map->value_width;
    if (!follow(bytes, map->keys_at + index * map->key_width, map->key_width, &key_at))
        return false;
    size_t room = bytes.size - key_at;
    *key = (const char *)bytes.data + key_at;
    if (!memchr(*key, 0, room < LONGEST_KEY ? room : LONGEST_KEY))
        return false;
    uint64_t bits = load(bytes, map->values_at + index * width, width);
    uint64_t sign = UINT64_C(1) << (8 * width - 1);
    switch (bytes.data[map->values_at + map->count * width + index] >> 2) {
    case FLEX_INT: *number = (double)(int64_t)((bits ^ sign) - sign); return true;
    case FLEX_UINT:
    case FLEX_BOOL: *number = (double)bits; return true;
    case FLEX_FLOAT: *number = as_float(bits, width); return width >= 4;
    default: return false;
    }
}
