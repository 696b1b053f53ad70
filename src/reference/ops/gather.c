/* The operators that take indices: values are [N, K, C] and indices [N, W]. */
#include <string.h>

#include "reference/ops/planes.h"

/* Element `position` of the indices, which must leave room for `rows` of the `limit`. */
static tn_status read_index(const tn_ref_call *call, const tn_tensor_view *indices, size_t position,
                            int64_t rows, int64_t limit, size_t *out_index)
{
    int64_t index = tn_load_int(indices->dtype, indices->data, position);
    *out_index = (size_t)index;
    if (index < 0 || index > limit - rows)
        return tn_unpredictable(call, "index %zu is %" PRId64 "; it must be from 0 to %" PRId64,
                                position, index, limit - rows);
    return TN_OK;
}

static tn_status gather_rows(const tn_ref_call *call, const tn_ref_plane *from,
                             const tn_ref_plane *to, size_t indices_input)
{
    tn_tensor_view indices = tn_input(call, indices_input);
    size_t width = (size_t)indices.shape->dims[1], row = (size_t)from->shape.dims[2] * from->size;
    int64_t limit = from->shape.dims[1], rows = to->shape.dims[1] / (int64_t)width;
    for (size_t i = 0, k; i < indices.count; i++) {
        TN_TRY(read_index(call, &indices, i, rows, limit, &k));
        memcpy(to->data + i * (size_t)rows * row,
               from->data + (i / width * (size_t)limit + k) * row, (size_t)rows * row);
    }
    return TN_OK;
}

/* ROW_GATHER too: the output's shape tells how many rows an index takes. */
tn_status tn_ref_gather(const tn_ref_call *call)
{
    size_t tensors = call->node->output_count;
    for (size_t i = 0; i < tensors; i++)
        for (int plane = 0; plane < tn_plane_count(call); plane++) {
            tn_ref_plane from = tn_plane_of(tn_input(call, i), plane);
            tn_ref_plane to = tn_plane_of(tn_output(call, i), plane);
            TN_TRY(gather_rows(call, &from, &to, tensors));
        }
    return TN_OK;
}

/* The output is not yet written, so it lends a byte for each row to mark those already named. */
static tn_status require_distinct(const tn_ref_call *call, const tn_tensor_view *indices,
                                  size_t limit)
{
    uint8_t *named = call->outputs[0];
    size_t width = (size_t)indices->shape->dims[1];
    for (size_t i = 0, k; i < indices->count; i++) {
        if (i % width == 0)
            memset(named, 0, limit);
        TN_TRY(read_index(call, indices, i, 1, (int64_t)limit, &k));
        if (named[k])
            return tn_unpredictable(call, "index %zu is %zu, as an earlier one of its batch is", i,
                                    k);
        named[k] = true;
    }
    return TN_OK;
}

static tn_status scatter_rows(const tn_ref_call *call, const tn_tensor_view *indices, int plane)
{
    tn_ref_plane to = tn_plane_of(tn_output(call, 0), plane);
    const char *updates = tn_plane_of(tn_input(call, 2), plane).data;
    size_t width = (size_t)indices->shape->dims[1], limit = (size_t)to.shape.dims[1];
    size_t row = (size_t)to.shape.dims[2] * to.size;
    memcpy(to.data, tn_plane_of(tn_input(call, 0), plane).data,
           (size_t)to.shape.dims[0] * limit * row);
    for (size_t i = 0, k; i < indices->count; i++) {
        TN_TRY(read_index(call, indices, i, 1, (int64_t)limit, &k));
        memcpy(to.data + (i / width * limit + k) * row, updates + i * row, row);
    }
    return TN_OK;
}

/* Where overflow wraps, indices may repeat, and the last one counts. */
tn_status tn_ref_scatter(const tn_ref_call *call)
{
    tn_tensor_view indices = tn_input(call, 1);
    if (!call->wraps)
        TN_TRY(require_distinct(call, &indices, (size_t)call->node->outputs[0]->shape.dims[1]));
    for (int plane = 0; plane < tn_plane_count(call); plane++)
        TN_TRY(scatter_rows(call, &indices, plane));
    return TN_OK;
}
