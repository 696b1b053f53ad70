/* The options of custom operators. fuzz_lite.c takes them on through the lowerings. */
#include <string.h>

#include "formats/flexbuffer.h"
#include "mutate.h"

MUTATOR(mutate_bytes(m))

void fuzz_one(tn_bytes input)
{
    tn_flex_map map = tn_flex_root_map(input);
    for (size_t i = 0; i < map.count; i++) {
        const char *key;
        double number;
        if (tn_flex_number_at(&map, i, &key, &number))
            fuzz_touch(key, strlen(key));
    }
    int64_t items[4];
    tn_flex_ints(&map, "strides", items, TN_COUNT_OF(items));
    tn_flex_is_text(&map, "padding", "SAME");
}
