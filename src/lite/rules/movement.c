/* Rules for operators that move elements to places known before the run. */
#include "base/checked.h"
#include "lite/rules.h"

/* *size *= factor, for a factor from the file. */
static tn_status grow(int64_t *size, int64_t factor, tn_error *err)
{
    TN_EXPECT(factor >= 0, "a size cannot be multiplied by %" PRId64, factor);
    if (!tn_mul_i64(*size, factor, size))
        return tn_fail(err, TN_LIMIT, "a size multiplied by %" PRId64 " is too large", factor);
    return TN_OK;
}

static tn_status shrink(int64_t *size, int64_t parts, const char *what, tn_error *err)
{
    TN_EXPECT(parts > 0 && *size % parts == 0,
              "%s of %" PRId64 " cannot be divided into %" PRId64 " equal parts", what, *size,
              parts);
    *size /= parts;
    return TN_OK;
}

static tn_status one_for_each_axis(const tn_value *list, int rank, const char *what,
                                   tn_shape *items, tn_error *err)
{
    TN_TRY(tn_want_shape(list, &TN_SHAPE_OF(rank), what, err));
    return tn_constant_dims(list, what, items, err);
}

tn_status tn_infer_transpose(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0];
    tn_shape order;
    bool used[TN_MAX_RANK] = {false};
    TN_TRY(one_for_each_axis(node->inputs[1], input->shape.rank, "the permutation", &order, err));
    *out = (tn_inferred){input->dtype, input->shape};
    for (int i = 0; i < order.rank; i++) {
        int axis;
        TN_TRY(tn_resolve_axis(order.dims[i], order.rank, &axis, err));
        TN_EXPECT(!used[axis], "%s is not a permutation", tn_shape_text(&order).text);
        used[axis] = true;
        out->shape.dims[i] = input->shape.dims[axis];
    }
    return TN_OK;
}

tn_status tn_infer_tile(const tn_node *node, tn_inferred *out, tn_error *err)
{
    tn_shape times;
    *out = (tn_inferred){node->inputs[0]->dtype, node->inputs[0]->shape};
    TN_TRY(one_for_each_axis(node->inputs[1], out->shape.rank, "the multiples", &times, err));
    for (int axis = 0; axis < times.rank; axis++)
        TN_TRY(grow(&out->shape.dims[axis], times.dims[axis], err));
    return TN_OK;
}

tn_status tn_infer_reverse(const tn_node *node, tn_inferred *out, tn_error *err)
{
    uint32_t axes;
    TN_TRY(tn_reduced_axes(node, &axes, err));
    return tn_infer_same(node, out, err);
}

tn_status tn_infer_mirror_pad(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *amounts = node->inputs[1];
    bool repeats_edge = tn_attr_int(&node->attrs, "mode");
    TN_TRY(tn_infer_pad(node, out, err));
    for (size_t i = 0; i < tn_value_count(amounts); i++) {
        int64_t amount = tn_constant_int(amounts, i), size = node->inputs[0]->shape.dims[i / 2];
        TN_EXPECT(amount == 0 || amount < size + repeats_edge,
                  "an axis of %" PRId64 " is too short to mirror %" PRId64 " elements", size,
                  amount);
    }
    return TN_OK;
}

tn_status tn_infer_dilate(const tn_node *node, tn_inferred *out, tn_error *err)
{
    tn_shape steps;
    *out = (tn_inferred){node->inputs[0]->dtype, node->inputs[0]->shape};
    TN_TRY(tn_want_same_type(node->inputs[0], node->inputs[2], err));
    TN_TRY(tn_want_single(node->inputs[2], "the value to pad with", err));
    TN_TRY(one_for_each_axis(node->inputs[1], out->shape.rank, "the dilations", &steps, err));
    for (int axis = 0; axis < steps.rank; axis++) {
        int64_t *size = &out->shape.dims[axis];
        TN_EXPECT(steps.dims[axis] > 0, "the dilations are %s", tn_shape_text(&steps).text);
        TN_TRY(grow(size, steps.dims[axis], err));
        *size -= *size ? steps.dims[axis] - 1 : 0;
    }
    return TN_OK;
}

tn_status tn_infer_concatenation(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *first = node->inputs[0];
    /* TFLite joins scalars into a list. */
    tn_shape part = first->shape.rank ? first->shape : TN_SHAPE_OF(1);
    int axis;
    TN_TRY(tn_resolve_axis(tn_attr_int(&node->attrs, "axis"), part.rank, &axis, err));
    *out = (tn_inferred){first->dtype, part};
    for (size_t i = 1; i < node->input_count; i++) {
        const tn_value *input = node->inputs[i];
        TN_TRY(tn_want_same_type(first, input, err));
        TN_TRY(tn_want_rank(input, first->shape.rank, "every input", err));
        if (input->shape.rank > 0) {
            part.dims[axis] = input->shape.dims[axis];
            TN_EXPECT(tn_shape_equal(&part, &input->shape),
                      "shapes %s and %s cannot be joined along axis %d",
                      tn_shape_text(&first->shape).text, tn_shape_text(&input->shape).text, axis);
        }
        if (!tn_add_i64(out->shape.dims[axis], part.dims[axis], &out->shape.dims[axis]))
            return tn_fail(err, TN_LIMIT, "the joined axis is too long");
    }
    return TN_OK;
}

tn_status tn_infer_add_n(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *first = node->inputs[0];
    for (size_t i = 1; i < node->input_count; i++) {
        TN_TRY(tn_want_same_type(first, node->inputs[i], err));
        TN_TRY(tn_want_shape(node->inputs[i], &first->shape, "every input", err));
    }
    return tn_infer_same(node, out, err);
}

tn_status tn_infer_pack(const tn_node *node, tn_inferred *out, tn_error *err)
{
    int axis;
    TN_TRY(tn_infer_add_n(node, out, err));
    TN_TRY(tn_resolve_axis(tn_attr_int(&node->attrs, "axis"), out->shape.rank + 1, &axis, err));
    return tn_insert_axis(&out->shape, axis, (int64_t)node->input_count, err);
}

tn_status tn_infer_unpack(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0];
    int axis;
    TN_TRY(tn_resolve_axis(tn_attr_int(&node->attrs, "axis"), input->shape.rank, &axis, err));
    TN_EXPECT(input->shape.dims[axis] == (int64_t)node->output_count,
              "axis %d of shape %s does not make %zu outputs", axis,
              tn_shape_text(&input->shape).text, node->output_count);
    for (size_t i = 0; i < node->output_count; i++) {
        out[i] = (tn_inferred){input->dtype, input->shape};
        tn_remove_axis(&out[i].shape, axis);
    }
    return TN_OK;
}

tn_status tn_infer_split(const tn_node *node, tn_inferred *out, tn_error *err)
{
    tn_inferred part = {node->inputs[1]->dtype, node->inputs[1]->shape};
    int axis;
    TN_TRY(tn_constant_axis(node->inputs[0], part.shape.rank, &axis, err));
    TN_TRY(shrink(&part.shape.dims[axis], (int64_t)node->output_count, "an axis", err));
    for (size_t i = 0; i < node->output_count; i++)
        out[i] = part;
    return TN_OK;
}

tn_status tn_infer_split_v(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0], *sizes = node->inputs[1];
    int axis;
    TN_TRY(tn_want_shape(sizes, &TN_SHAPE_OF((int64_t)node->output_count), "the sizes", err));
    TN_TRY(tn_want_constant_ints(sizes, "the sizes", err));
    TN_TRY(tn_constant_axis(node->inputs[2], input->shape.rank, &axis, err));
    int64_t length = input->shape.dims[axis], left = length, *open = NULL;
    for (size_t i = 0; i < node->output_count; i++) {
        int64_t size = tn_constant_int(sizes, i);
        out[i] = (tn_inferred){input->dtype, input->shape};
        out[i].shape.dims[axis] = size;
        if (size == -1 && !open) {
            open = &out[i].shape.dims[axis];
            continue;
        }
        TN_EXPECT(size >= 0 && size <= left,
                  "a part of %" PRId64 " does not fit an axis of %" PRId64, size, length);
        left -= size;
    }
    if (open)
        *open = left;
    TN_EXPECT(open || left == 0, "the parts leave %" PRId64 " of an axis of %" PRId64, left,
              length);
    return TN_OK;
}

tn_status tn_infer_depth_and_space(const tn_node *node, tn_inferred *out, tn_error *err)
{
    int64_t block = tn_attr_int(&node->attrs, "block_size"), *dims = out->shape.dims;
    TN_TRY(tn_want_rank(node->inputs[0], 4, "the input", err));
    *out = (tn_inferred){node->inputs[0]->dtype, node->inputs[0]->shape};
    bool to_depth = tn_is_lite(node, TN_LITE_SPACE_TO_DEPTH);
    for (int axis = 1; axis <= 2; axis++) {
        TN_TRY(shrink(&dims[to_depth ? axis : 3], block, to_depth ? "a side" : "a depth", err));
        TN_TRY(grow(&dims[to_depth ? 3 : axis], block, err));
    }
    return TN_OK;
}

tn_status tn_infer_batch_and_space(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *margins = node->inputs[2];
    bool to_batch = tn_is_lite(node, TN_LITE_SPACE_TO_BATCH_ND);
    const char *what = to_batch ? "the padding" : "the crops";
    tn_shape blocks;
    *out = (tn_inferred){node->inputs[0]->dtype, node->inputs[0]->shape};
    TN_TRY(tn_constant_dims(node->inputs[1], "the block", &blocks, err));
    TN_EXPECT(blocks.rank < out->shape.rank && blocks.rank + out->shape.rank <= TN_MAX_RANK,
              "block %s does not suit shape %s", tn_shape_text(&blocks).text,
              tn_shape_text(&out->shape).text);
    TN_TRY(tn_want_shape(margins, &TN_SHAPE_OF(blocks.rank, 2), what, err));
    TN_TRY(tn_want_constant_ints(margins, what, err));
    for (size_t i = 0; i < (size_t)blocks.rank; i++) {
        int64_t before = tn_constant_int(margins, 2 * i),
                after = tn_constant_int(margins, 2 * i + 1);
        int64_t *batch = &out->shape.dims[0], *side = &out->shape.dims[i + 1];
        TN_EXPECT(before >= 0 && after >= 0 && before <= INT32_MAX && after <= INT32_MAX &&
                      *side <= INT32_MAX,
                  "%s of %" PRId64 " and %" PRId64 " are out of range", what, before, after);
        *side += to_batch ? before + after : 0;
        TN_TRY(shrink(to_batch ? side : batch, blocks.dims[i],
                      to_batch ? "a padded side" : "a batch", err));
        TN_TRY(grow(to_batch ? batch : side, blocks.dims[i], err));
        *side -= to_batch ? 0 : before + after;
    }
    return TN_OK;
}

tn_status tn_infer_resize(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0];
    tn_shape size;
    TN_TRY(tn_want_rank(input, 4, "the input", err));
    TN_TRY(tn_constant_dims(node->inputs[1], "the size", &size, err));
    TN_EXPECT(size.rank == 2, "the size must be a height and a width, not %s",
              tn_shape_text(&size).text);
    *out = (tn_inferred){input->dtype, input->shape};
    for (int i = 0; i < 2; i++) {
        TN_EXPECT(size.dims[i] > 0 && size.dims[i] <= INT32_MAX && input->shape.dims[i + 1] > 0,
                  "shape %s cannot be resized to %s", tn_shape_text(&input->shape).text,
                  tn_shape_text(&size).text);
        out->shape.dims[i + 1] = size.dims[i];
    }
    TN_EXPECT(!tn_is_lite(node, TN_LITE_RESIZE_BILINEAR) ||
                  !tn_attr_int(&node->attrs, "align_corners") ||
                  !tn_attr_int(&node->attrs, "half_pixel_centers"),
              "align_corners and half_pixel_centers are both set");
    return TN_OK;
}
