/* A block's tensors and shapes become values. */
#include <inttypes.h>
#include <string.h>

#include "base/floats.h"
#include "formats/tosa/dating.h"
#include "formats/tosa/packing.h"
#include "formats/tosa/reading.h"

int tn_read_enum(tn_reading *r, const tn_wire_row *rows, int64_t code, const char *what)
{
    const tn_wire_row *row = tn_wire_by_code(rows, r->version, code);
    if (row)
        return row->value;
    if (r->version == TN_V1_1)
        TN_READ_FAIL(r, TN_UNSUPPORTED,
                     "%s %" PRId64 " is unknown to Tenon; the file may be from a newer writer",
                     what, code);
    else
        TN_READ_FAIL(r, TN_INVALID_MODEL, "TOSA %s has no %s %" PRId64,
                     tn_tosa_version_name(r->version), what, code);
    return 0;
}

/* Bytes in the FlatBuffer, or beyond it where `offset_slot` and the slot after it say so. */
static tn_bytes stored_bytes(tn_reading *r, tn_fb_table tensor, int data_slot, int offset_slot)
{
    uint64_t offset = (uint64_t)tn_fb_int(tensor, offset_slot, TN_FB_U64, 0);
    if (offset > 1)
        return tn_fb_range(&r->fb, offset,
                           (uint64_t)tn_fb_int(tensor, offset_slot + 1, TN_FB_U64, 0));
    return tn_fb_bytes(tn_fb_list(tensor, data_slot, TN_FB_U8));
}

static bool holds(tn_reading *r, tn_bytes stored, uint64_t needed, const char *what)
{
    if (stored.size < needed)
        TN_READ_FAIL(r, TN_INVALID_MODEL, "%s %zu bytes, but its shape needs %" PRIu64, what,
                     stored.size, needed);
    return tn_reading_ok(r);
}

static void fill(tn_reading *r, tn_value *value, tn_bytes stored, tn_bytes scales)
{
    size_t count = tn_value_count(value), size = tn_dtype_size(value->dtype);
    size_t scale_count = value->block_size ? count / value->block_size : 0;
    bool is_late_draft = r->version == TN_V0_100_BYTES && value->dtype == TN_BFLOAT16 &&
                         tn_holds_narrow_floats(stored, count);
    tn_tosa_version packing = is_late_draft ? TN_V1_RC0 : r->version;
    if (!holds(r, stored, tn_packed_size(value->dtype, packing, count), "it holds") ||
        !holds(r, scales, scale_count, "its scales take"))
        return;
    if (tn_packs_as_is(value->dtype, packing) && !scale_count &&
        (uintptr_t)stored.data % size == 0) {
        value->data = stored.data;
        return;
    }
    /* Copies count as work, so tensors that share their bytes cannot multiply the memory. */
    if (stored.size > r->fb.work_left) {
        TN_READ_FAIL(r, TN_BAD_FILE, "damaged: many tensors point at the same data");
        return;
    }
    r->fb.work_left -= stored.size;
    uint8_t *data = tn_build_array(&r->b, tn_value_bytes(value), 1);
    if (!data)
        return;
    tn_unpack(value->dtype, packing, stored.data, count, data);
    if (scale_count)
        memcpy(data + count * size, scales.data, scale_count);
    value->data = data;
}

static tn_shape read_dims(tn_reading *r, tn_fb_table tensor, const char *name)
{
    tn_fb_vector dims = tn_fb_list(tensor, TN_TENSOR_SHAPE, TN_FB_I32);
    bool is_unranked = tn_fb_int(tensor, TN_TENSOR_IS_UNRANKED, TN_FB_BOOL, false);
    tn_shape shape = {0};
    if (is_unranked && !r->has_open_input)
        TN_READ_FAIL(r, TN_UNSUPPORTED, "it is unranked; infer the graph's shapes first");
    else if (dims.count > TN_MAX_RANK)
        TN_READ_FAIL(r, TN_UNPREDICTABLE, "its rank is %zu, and MAX_RANK is %d at most", dims.count,
                     TN_MAX_RANK);
    else if (!is_unranked)
        for (; (size_t)shape.rank < dims.count; shape.rank++)
            shape.dims[shape.rank] = tn_fb_int_at(dims, (size_t)shape.rank);
    if (r->b.graph->id == 0)
        tn_bind_input_shape(r, name, is_unranked, &shape);
    /* An open size is 1 until it is inferred. That of an old RESHAPE's output is 0 until the
     * upgrade. */
    bool is_old = tn_tosa_within(r->version, TN_V0_70, TN_V0_90_DRAFT);
    for (int axis = 0; axis < shape.rank && (is_old || r->has_open_input); axis++)
        if (shape.dims[axis] == -1)
            shape.dims[axis] = is_old ? 0 : 1;
    return shape;
}

static void read_block_scaling(tn_reading *r, tn_fb_table tensor, tn_value *value)
{
    int64_t scale_code = tn_fb_int(tensor, TN_TENSOR_SCALE_TYPE, TN_FB_U32, 0);
    int64_t block = tn_fb_int(tensor, TN_TENSOR_BLOCK_SHAPE, TN_FB_U32, 0);
    if (!scale_code && !block)
        return;
    tn_dtype scale = (tn_dtype)tn_read_enum(r, tn_wire_dtypes, scale_code, "scale type");
    if (scale != TN_FP8UE8M0 || block != TN_BLOCK_SIZE)
        TN_READ_FAIL(r, TN_UNSUPPORTED,
                     "it has %s scales for blocks of shape %" PRId64
                     ", and Tenon knows only fp8ue8m0 scales for blocks of 32",
                     tn_dtype_label(scale), block);
    else
        value->block_size = TN_BLOCK_SIZE;
}

static tn_value *read_tensor(tn_reading *r, tn_fb_table tensor, const char *name)
{
    bool is_variable = tn_fb_int(tensor, TN_TENSOR_VARIABLE, TN_FB_BOOL, false);
    tn_value *value = is_variable ? tn_name_map_get(&r->variables, name) : NULL;
    if (value)
        return value;

    int64_t code = tn_fb_int(tensor, TN_TENSOR_TYPE, TN_FB_U32, 0);
    tn_dtype dtype = (tn_dtype)tn_read_enum(r, tn_wire_dtypes, code, "element type");
    if (dtype == TN_DTYPE_NONE)
        TN_READ_FAIL(r, TN_INVALID_MODEL, "it has no element type");
    tn_shape shape = read_dims(r, tensor, name);
    tn_bytes data = stored_bytes(r, tensor, TN_TENSOR_DATA, TN_TENSOR_OFFSET);
    /* With no sizes, a shape is empty; or it is the single number that DIM gave in 0.80. */
    if (dtype == TN_SHAPE && shape.rank == 0)
        shape = TN_SHAPE_OF(r->version <= TN_V0_90_DRAFT);
    tn_reading_ok(r);
    value = tn_build_value(&r->b, dtype, &shape);
    read_block_scaling(r, tensor, value);
    value->open_axes = r->has_open_input ? tn_open_axes_of(tensor) : 0;
    if (!tn_reading_ok(r))
        return value;

    if (r->version == TN_V0_22 && tn_names_npy_file(data))
        tn_read_side_file(r, data, value);
    else if (data.size)
        fill(r, value, data, stored_bytes(r, tensor, TN_TENSOR_SCALE_DATA, TN_TENSOR_SCALE_OFFSET));
    value->is_variable = is_variable;
    if (is_variable && tn_reading_ok(r) &&
        !tn_name_map_put(&r->variables, &r->scratch, name, value))
        tn_build_check(&r->b, tn_fail_memory(r->b.err));
    return value;
}

static tn_value *read_shape(tn_reading *r, tn_fb_table table, const char *name)
{
    (void)name;
    int64_t count = tn_fb_int(table, TN_SHAPE_RANK, TN_FB_U32, 0);
    tn_bytes data = tn_fb_bytes(tn_fb_list(table, TN_SHAPE_DATA, TN_FB_U8));
    tn_reading_ok(r);
    tn_value *value = tn_build_value(&r->b, TN_SHAPE, &TN_SHAPE_OF(count));
    if (data.size && tn_reading_ok(r))
        fill(r, value, data, (tn_bytes){0});
    return value;
}

static void read_list(tn_reading *r, tn_scope *scope, int slot,
                      tn_value *(*read)(tn_reading *, tn_fb_table, const char *))
{
    tn_fb_vector list = tn_fb_list(scope->block, slot, TN_FB_TABLE);
    for (size_t i = 0; i < list.count && tn_reading_ok(r); i++) {
        tn_fb_table table = tn_fb_table_at(list, i);
        const char *name = tn_fb_string(table, TN_TENSOR_NAME);
        /* Arm's writers may list a tensor again each time it is used; the first entry counts. */
        if (tn_name_map_get(&scope->values, name))
            continue;
        tn_value *value = read(r, table, name);
        value->name = name;
        if (!tn_reading_ok(r))
            tn_error_within(r->b.err, "tensor \"%s\"", name);
        else if (!tn_name_map_put(&scope->values, &r->scratch, name, value))
            tn_build_check(&r->b, tn_fail_memory(r->b.err));
    }
}

void tn_read_tensors(tn_reading *r, tn_scope *scope)
{
    read_list(r, scope, TN_BLOCK_TENSORS, read_tensor);
    read_list(r, scope, TN_BLOCK_SHAPES, read_shape);
}
