/* Sparse tensors. The stored form is a tree with one level for each dimension and one more for each
 * dimension that is cut into blocks; a level is dense, or lists its indices as in CSR. */
#include "formats/lite/reader.h"

#include <string.h>

static tn_lite_index_list read_index_list(tn_lite_reader *r, tn_fb_table axis, int type_slot)
{
    int stored_as = (int)tn_fb_int(axis, type_slot, TN_FB_U8, 0);
    if (stored_as < 1 || stored_as > 3)
        return (tn_lite_index_list){0};
    return (tn_lite_index_list){stored_as, tn_lite_read_ints(r, tn_fb_child(axis, type_slot + 1), 0,
                                                             tn_lite_index_type(stored_as))};
}

const tn_lite_sparsity *tn_lite_read_sparsity(tn_lite_reader *r, tn_fb_table table)
{
    if (!table.at)
        return NULL;
    tn_fb_vector list = tn_fb_list(table, TN_SPARSITY_AXES, TN_FB_TABLE);
    tn_lite_sparsity *sparsity = tn_build_array(&r->b, 1, sizeof *sparsity);
    tn_lite_sparse_axis *axes = tn_build_array(&r->b, list.count, sizeof *axes);
    if (!axes)
        return NULL;
    for (size_t i = 0; i < list.count && tn_lite_reader_ok(r); i++) {
        tn_fb_table axis = tn_fb_table_at(list, i);
        axes[i] = (tn_lite_sparse_axis){tn_fb_int(axis, TN_SPARSE_AXIS_FORMAT, TN_FB_I8, 0) == 1,
                                        tn_fb_int(axis, TN_SPARSE_AXIS_DENSE_SIZE, TN_FB_I32, 0),
                                        read_index_list(r, axis, TN_SPARSE_AXIS_SEGMENTS_TYPE),
                                        read_index_list(r, axis, TN_SPARSE_AXIS_INDICES_TYPE)};
    }
    *sparsity = (tn_lite_sparsity){
        tn_lite_read_ints(r, table, TN_SPARSITY_TRAVERSAL_ORDER, TN_FB_I32),
        tn_lite_read_ints(r, table, TN_SPARSITY_BLOCK_MAP, TN_FB_I32), axes, list.count};
    return sparsity;
}

typedef struct expansion {
    const tn_lite_sparsity *sparsity;
    int64_t sizes[2 * TN_MAX_RANK], strides[2 * TN_MAX_RANK]; /* by level; strides in elements */
    tn_bytes elements;                                        /* those not yet placed */
    size_t element_size;
    uint8_t *dense;
} expansion;

static bool lay_out_levels(expansion *e, const tn_shape *shape)
{
    const tn_lite_sparsity *s = e->sparsity;
    size_t rank = (size_t)shape->rank, levels = rank + s->block_map.count;
    if (s->block_map.count > rank || s->axis_count != levels || s->traversal_order.count != levels)
        return false;
    size_t level_of[2 * TN_MAX_RANK] = {0};
    uint64_t ordered = 0, blocked = 0;
    for (size_t level = 0; level < levels; level++) {
        uint64_t axis = (uint64_t)s->traversal_order.items[level];
        if (axis >= levels || ordered >> axis & 1)
            return false;
        ordered |= UINT64_C(1) << axis;
        level_of[axis] = level;
    }
    for (size_t axis = 0; axis < rank; axis++) {
        e->sizes[level_of[axis]] = shape->dims[axis];
        e->strides[level_of[axis]] = tn_shape_span(shape, (int)axis + 1, shape->rank);
    }
    for (size_t i = 0; i < s->block_map.count; i++) {
        uint64_t axis = (uint64_t)s->block_map.items[i];
        size_t inner = level_of[rank + i];
        int64_t block = s->axes[inner].dense_size;
        if (axis >= rank || blocked >> axis & 1 || block <= 0 || shape->dims[axis] % block)
            return false;
        blocked |= UINT64_C(1) << axis;
        size_t outer = level_of[axis];
        e->sizes[inner] = block;
        e->strides[inner] = e->strides[outer];
        e->sizes[outer] /= block;
        e->strides[outer] *= block;
    }
    return true;
}

/* Places the subtree that is number `position` of its level. Every call either uses up an element
 * or reads a segment of its own, so the work is bounded by the file's size. */
static bool expand(expansion *e, size_t level, int64_t position, int64_t offset)
{
    if (level == e->sparsity->axis_count) {
        if (e->elements.size < e->element_size)
            return false;
        memcpy(e->dense + (size_t)offset * e->element_size, e->elements.data, e->element_size);
        e->elements.data += e->element_size;
        e->elements.size -= e->element_size;
        return true;
    }
    const tn_lite_sparse_axis *axis = &e->sparsity->axes[level];
    int64_t size = e->sizes[level], stride = e->strides[level];
    if (!axis->is_compressed) {
        for (int64_t i = 0; i < size; i++)
            if (!expand(e, level + 1, position * size + i, offset + i * stride))
                return false;
        return true;
    }
    tn_ints segments = axis->segments.values, indices = axis->indices.values;
    if ((uint64_t)position + 1 >= segments.count)
        return false;
    int64_t begin = segments.items[position], end = segments.items[position + 1];
    if (begin < 0 || end < begin || end - begin > size || (uint64_t)end > indices.count)
        return false;
    for (int64_t i = begin; i < end; i++)
        if (indices.items[i] < 0 || indices.items[i] >= size ||
            !expand(e, level + 1, i, offset + indices.items[i] * stride))
            return false;
    return true;
}

const void *tn_lite_make_dense(tn_builder *b, const tn_value *value,
                               const tn_lite_sparsity *sparsity, tn_bytes elements)
{
    expansion e = {sparsity, .elements = elements, .element_size = tn_dtype_size(value->dtype)};
    bool sound = lay_out_levels(&e, &value->shape);
    if (sound)
        e.dense = tn_build_array(b, tn_value_count(value), e.element_size);
    if (!e.dense || !expand(&e, 0, 0, 0))
        tn_build_fail(b, TN_INVALID_MODEL, "its sparsity tables do not fit its shape %s and data",
                      tn_shape_text(&value->shape).text);
    return b->status == TN_OK ? e.dense : NULL;
}
