#include "ir/shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/checked.h"

int64_t tn_shape_span(const tn_shape *shape, int begin, int end)
{
    /* Zeros are set aside, so that every part of a countable shape is countable too. */
    int64_t product = 1;
    bool empty = false;
    for (int axis = begin; axis < end; axis++) {
        int64_t size = shape->dims[axis];
        empty |= size == 0;
        if (size < 0 || (size > 0 && !tn_mul_i64(product, size, &product)))
            return -1;
    }
    return empty ? 0 : product;
}

int64_t tn_shape_count(const tn_shape *shape)
{
    return tn_shape_span(shape, 0, shape->rank);
}

bool tn_shape_equal(const tn_shape *a, const tn_shape *b)
{
    return a->rank == b->rank && memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims) == 0;
}

bool tn_shape_broadcast(const tn_shape *a, const tn_shape *b, tn_shape *result)
{
    tn_shape joined = {a->rank > b->rank ? a->rank : b->rank};
    for (int back = 1; back <= joined.rank; back++) {
        int64_t from_a = back <= a->rank ? a->dims[a->rank - back] : 1;
        int64_t from_b = back <= b->rank ? b->dims[b->rank - back] : 1;
        if (from_a != from_b && from_a != 1 && from_b != 1)
            return false;
        joined.dims[joined.rank - back] = from_a == 1 ? from_b : from_a;
    }
    *result = joined;
    return true;
}

tn_shape_label tn_list_text(const int64_t *items, size_t count)
{
    enum {
        LONGEST_ITEM_AND_ENDING = 30
    };
    tn_shape_label label = {"["};
    size_t used = 1, shown = 0;
    for (; shown < count && used + LONGEST_ITEM_AND_ENDING < sizeof label.text; shown++)
        used += (size_t)snprintf(label.text + used, sizeof label.text - used, "%s%" PRId64,
                                 shown ? ", " : "", items[shown]);
    snprintf(label.text + used, sizeof label.text - used, "%s]", shown < count ? ", ..." : "");
    return label;
}

tn_shape_label tn_shape_text(const tn_shape *shape)
{
    return tn_list_text(shape->dims, (size_t)shape->rank);
}
