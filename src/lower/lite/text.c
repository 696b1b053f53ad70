#include "lower/lite/text.h"

#include <string.h>

#include "lite/details.h"

bool tn_is_text(const tn_value *source)
{
    return source && source->dtype == TN_OPAQUE && !tn_lite_tensor_of(source)->compression &&
           strcmp(tn_lite_type_label(source), "STRING") == 0;
}

static int32_t number_of(tn_lowering *l, const uint8_t *bytes, size_t size)
{
    /* A string may hold any byte, and a key cannot. */
    char *key = tn_build_array(&l->b, size + 1, 2);
    for (size_t i = 0; key && i < 2 * size; i++)
        key[i] = (char)('a' + (bytes[i / 2] >> i % 2 * 4 & 15));
    int32_t *number = key ? tn_name_map_get(&l->strings, key) : NULL;
    if (!number && (number = tn_build_array(&l->b, 1, sizeof *number))) {
        *number = (int32_t)l->strings.count;
        tn_lowering_put(l, &l->strings, key, number);
    }
    return number ? *number : 0;
}

static size_t word_at(tn_bytes bytes, size_t index)
{
    uint32_t word;
    memcpy(&word, bytes.data + index * sizeof word, sizeof word);
    return word;
}

/* The buffer holds the number of strings, where each starts and the last ends, and their bytes. */
tn_value *tn_lower_text(tn_lowering *l, const tn_value *source)
{
    tn_bytes stored = tn_lite_tensor_of(source)->stored;
    size_t count = tn_value_count(source);
    bool is_whole =
        count == 0 || (stored.size / sizeof(uint32_t) >= count + 2 && word_at(stored, 0) == count);
    for (size_t i = 1; is_whole && i <= count; i++)
        is_whole =
            word_at(stored, i) <= word_at(stored, i + 1) && word_at(stored, i + 1) <= stored.size;
    if (!is_whole)
        return TN_REJECT(l, "tensor \"%.120s\" does not hold the %zu strings of its shape",
                         source->name, count);
    void *data;
    tn_value *numbers = tn_build_blank_constant(&l->b, TN_INT32, &source->shape, &data);
    for (size_t i = 0; data && i < count; i++) {
        size_t start = word_at(stored, i + 1);
        ((int32_t *)data)[i] = number_of(l, stored.data + start, word_at(stored, i + 2) - start);
    }
    return numbers;
}
