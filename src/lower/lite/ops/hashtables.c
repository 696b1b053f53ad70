/* Hash tables. A table is filled once, from constants, so it is a sorted list that is searched. */
#include <inttypes.h>
#include <stdlib.h>

#include "lower/lite/idioms.h"
#include "lower/lite/text.h"

typedef struct table {
    tn_value *keys, *values; /* lists, in the order of the keys */
    bool has_text_keys, has_text_values;
} table;

typedef struct entry {
    int64_t key;
    int32_t place;
} entry;

/* A handle is an opaque value that bears its table's name. */
tn_value *tn_lower_hashtable(tn_lowering *l, const tn_node *node)
{
    tn_value *handle = tn_build_value(&l->b, TN_OPAQUE, &(tn_shape){0});
    handle->name = TN_PRINT_NAME(l, "[table %" PRId64 "]", tn_attr_int(&node->attrs, "table_id"));
    return handle;
}

static int compare_entries(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->place - b->place;
}

/* The places of the keys in rising order. Of equal keys only the first counts. */
static tn_value *sorting_order(tn_lowering *l, const tn_value *keys)
{
    size_t count = tn_value_count(keys), kept = 0;
    entry *entries = tn_build_array(&l->b, count, sizeof *entries);
    int32_t *places = tn_build_array(&l->b, count, sizeof *places);
    for (size_t i = 0; places && i < count; i++)
        entries[i] = (entry){tn_constant_int(keys, i), (int32_t)i};
    if (places)
        qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; places && i < count; i++)
        if (i == 0 || entries[i].key != entries[i - 1].key)
            places[kept++] = entries[i].place;
    return tn_build_constant(&l->b, TN_INT32, &TN_SHAPE_OF((int64_t)kept), places);
}

static tn_value *as_list(tn_lowering *l, tn_value *x)
{
    return tn_make_reshape(&l->b, x, &TN_SHAPE_OF((int64_t)tn_value_count(x)));
}

/* As in TFLite, a table that is filled stays as it is. */
tn_value *tn_lower_hashtable_import(tn_lowering *l, const tn_node *node)
{
    tn_value *handle = node->inputs[0], *keys = node->inputs[1], *values = node->inputs[2];
    if (handle->dtype != TN_OPAQUE || !tn_dtype_is_integer(keys->dtype) ||
        values->dtype == TN_OPAQUE)
        return tn_refuse_types(l);
    if (tn_name_map_get(&l->tables, handle->name))
        return NULL;
    if (!tn_value_is_constant(keys) || !tn_value_is_constant(values) || l->b.graph->id != 0)
        return TN_REFUSE(l, "a table must be filled from constants, outside branches and loops");
    if (!tn_shape_equal(&keys->shape, &values->shape) || tn_value_count(keys) > INT32_MAX / 2)
        return TN_REJECT(l, "the keys have shape %s, and the values %s",
                         tn_shape_text(&keys->shape).text, tn_shape_text(&values->shape).text);
    table *t = tn_build_array(&l->b, 1, sizeof *t);
    if (!t)
        return NULL;
    *t = (table){as_list(l, keys), as_list(l, values), tn_is_text(l->source->inputs[1]),
                 tn_is_text(l->source->inputs[2])};
    if (tn_value_count(keys) > 0) {
        tn_value *order = sorting_order(l, keys);
        t->keys = tn_make_take(l, t->keys, 0, order);
        t->values = tn_make_take(l, t->values, 0, order);
    }
    tn_lowering_put(l, &l->tables, handle->name, t);
    return NULL;
}

/* NULL after a failure. */
static const table *table_of(tn_lowering *l, const tn_value *handle)
{
    const table *t = handle->dtype == TN_OPAQUE ? tn_name_map_get(&l->tables, handle->name) : NULL;
    if (!t)
        TN_REFUSE(l, "its table is not filled before it; convert the model with the table's "
                     "initialiser");
    return t;
}

/* Searches sorted `keys` for each of the list `wanted`. Gives the place of the last key that is no
 * greater, or 0, and says whether it is equal. */
static tn_value *search(tn_lowering *l, tn_value *keys, tn_value *wanted, tn_value **out_found)
{
    int64_t left = keys->shape.dims[0];
    tn_value *place = tn_make_filled(&l->b, TN_INT32, &wanted->shape, 0);
    for (int64_t half; (half = left / 2) > 0; left -= half) {
        tn_value *middle = tn_make_with(&l->b, TN_TOSA_ADD, place, (double)half);
        tn_value *key = tn_make_take(l, keys, 0, middle);
        tn_value *is_past = tn_make_binary(&l->b, TN_TOSA_GREATER_EQUAL, wanted, key);
        place = tn_make_select(&l->b, is_past, middle, place);
    }
    *out_found = tn_make_binary(&l->b, TN_TOSA_EQUAL, tn_make_take(l, keys, 0, place), wanted);
    return place;
}

tn_value *tn_lower_hashtable_find(tn_lowering *l, const tn_node *node)
{
    const table *t = table_of(l, node->inputs[0]);
    tn_value *wanted = node->inputs[1], *otherwise = node->inputs[2], *found;
    if (!t || wanted->dtype != t->keys->dtype || otherwise->dtype != t->values->dtype ||
        tn_is_text(l->source->inputs[1]) != t->has_text_keys ||
        tn_is_text(l->source->inputs[2]) != t->has_text_values)
        return tn_refuse_types(l);
    wanted = as_list(l, wanted);
    otherwise = tn_make_slice_axis(&l->b, as_list(l, otherwise), 0, 0, 1);
    if (tn_value_count(t->keys) == 0)
        return tn_make_broadcast(&l->b, otherwise, &wanted->shape);
    tn_value *values = tn_make_take(l, t->values, 0, search(l, t->keys, wanted, &found));
    return tn_make_select(&l->b, found, values, otherwise);
}

tn_value *tn_lower_hashtable_size(tn_lowering *l, const tn_node *node)
{
    const table *t = table_of(l, node->inputs[0]);
    return tn_make_int(&l->b, TN_INT64, t ? (int64_t)tn_value_count(t->keys) : 0);
}

/* The older operator, which is given its sorted keys. A row that is missing has all bits clear. */
tn_value *tn_lower_hashtable_lookup(tn_lowering *l, const tn_node *node)
{
    tn_value *values = node->inputs[2], *found;
    int64_t count = node->inputs[0]->shape.dims[0];
    if (count == 0) {
        tn_set_result(l, 1, tn_make_filled(&l->b, TN_INT8, &node->outputs[1]->shape, 0));
        return tn_make_filled(&l->b, values->dtype, &node->outputs[0]->shape, 0);
    }
    tn_value *places = search(l, node->inputs[1], node->inputs[0], &found);
    tn_value *rows = tn_make_take(l, tn_make_around(l, values, 0), 1, places);
    tn_value *hit = tn_make_int(&l->b, TN_INT8, 1 - 128),
             *miss = tn_make_int(&l->b, TN_INT8, 0 - 128);
    tn_set_result(l, 1, tn_make_select(&l->b, found, hit, miss));
    found = tn_make_reshape(&l->b, found, &TN_SHAPE_OF(count, 1));
    return tn_make_select(&l->b, found, rows, tn_make_stored_zero(l, node));
}
