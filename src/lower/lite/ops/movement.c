/* Operators that move elements to places known before the run. */
#include <math.h>

#include "lite/rules.h"
#include "lower/lite/tables.h"

/* The rule has checked that it is in range. */
static int axis_of(int64_t axis, int rank)
{
    return (int)(axis < 0 ? axis + rank : axis);
}

tn_value *tn_lower_transpose(tn_lowering *l, const tn_node *node)
{
    int rank = node->inputs[0]->shape.rank;
    int64_t order[TN_MAX_RANK];
    for (int i = 0; i < rank; i++)
        order[i] = axis_of(tn_constant_int(node->inputs[1], (size_t)i), rank);
    return tn_make_transpose(&l->b, node->inputs[0], order, (size_t)rank);
}

tn_value *tn_lower_tile(tn_lowering *l, const tn_node *node)
{
    int64_t times[TN_MAX_RANK];
    for (size_t i = 0; i < tn_value_count(node->inputs[1]); i++)
        times[i] = tn_constant_int(node->inputs[1], i);
    return tn_make_tile(&l->b, node->inputs[0], times);
}

tn_value *tn_lower_reverse(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    uint32_t axes = 0;
    tn_lowering_check(l, tn_reduced_axes(node, &axes, l->b.err));
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (axes >> axis & 1)
            x = tn_make_reverse(&l->b, x, axis);
    return x;
}

tn_value *tn_lower_mirror_pad(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    int64_t edge = !tn_attr_int(&node->attrs, "mode"); /* REFLECT leaves it out of the image */
    for (int axis = 0; axis < x->shape.rank; axis++) {
        int64_t before = tn_constant_int(node->inputs[1], 2 * (size_t)axis);
        int64_t after = tn_constant_int(node->inputs[1], 2 * (size_t)axis + 1);
        int64_t tail = x->shape.dims[axis] - edge - after;
        tn_value *parts[3];
        size_t count = 0;
        if (before)
            parts[count++] =
                tn_make_reverse(&l->b, tn_make_slice_axis(&l->b, x, axis, edge, before), axis);
        parts[count++] = x;
        if (after)
            parts[count++] =
                tn_make_reverse(&l->b, tn_make_slice_axis(&l->b, x, axis, tail, after), axis);
        x = tn_make_concat(&l->b, parts, count, axis);
    }
    return x;
}

tn_value *tn_lower_dilate(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    for (int axis = 0; axis < x->shape.rank; axis++)
        x = tn_make_dilate(l, x, axis, tn_constant_int(node->inputs[1], (size_t)axis),
                           node->inputs[2]);
    return x;
}

/* TFLite rescales uint8 parts in floats. It refuses int8 ones that would need it, and copies int16
 * ones whatever their scales. */
static tn_value *on_output_scale(tn_lowering *l, tn_value *x, const tn_value *like)
{
    if (x->dtype != TN_INT8 || x->quant.count != 1 || like->quant.count != 1 ||
        (x->quant.scales[0] == like->quant.scales[0] &&
         x->quant.zero_points[0] == like->quant.zero_points[0]))
        return x;
    if (!tn_output_is_uint8(l))
        return tn_make_requantize(l, x, like);
    float scale = tn_scale_of(l, x) * (1 / tn_scale_of(l, like));
    float bias = (float)-(tn_zero_point_of(l, x) + 128) * scale;
    double zero_point = tn_zero_point_of(l, like);
    int8_t table[256];
    for (int stored = 0; stored < 256; stored++)
        table[stored] = (int8_t)fmin(
            fmax(roundf((float)stored * scale + bias) + zero_point, INT8_MIN), INT8_MAX);
    return tn_make_lookup(l, x, table);
}

/* CONCATENATION and PACK. */
tn_value *tn_lower_join(tn_lowering *l, const tn_node *node)
{
    const tn_value *like = node->outputs[0];
    int axis = axis_of(tn_attr_int(&node->attrs, "axis"), like->shape.rank);
    tn_shape layer = like->shape;
    layer.dims[axis] = 1;
    tn_value **parts = tn_build_array(&l->b, node->input_count, sizeof *parts);
    size_t count = 0;
    if (!parts)
        return node->inputs[0];
    for (size_t i = 0; i < node->input_count; i++) {
        if (tn_value_count(node->inputs[i]) == 0)
            continue;
        tn_value *part = on_output_scale(l, node->inputs[i], like);
        parts[count++] =
            part->shape.rank < layer.rank ? tn_make_reshape(&l->b, part, &layer) : part;
    }
    return tn_make_fused_activation(l, node, tn_make_concat(&l->b, parts, count, axis));
}

/* SPLIT, SPLIT_V and UNPACK. */
tn_value *tn_lower_split(tn_lowering *l, const tn_node *node)
{
    bool unpacks = tn_is_lite(node, TN_LITE_UNPACK),
         axis_is_first = tn_is_lite(node, TN_LITE_SPLIT);
    tn_value *x = node->inputs[axis_is_first];
    int axis = axis_of(unpacks ? tn_attr_int(&node->attrs, "axis")
                               : tn_constant_int(node->inputs[axis_is_first ? 0 : 2], 0),
                       x->shape.rank);
    int64_t start = 0;
    for (size_t i = 0; i < node->output_count; i++) {
        int64_t size = unpacks ? 1 : node->outputs[i]->shape.dims[axis];
        tn_set_result(l, i, tn_make_slice_axis(&l->b, x, axis, start, size));
        start += size;
    }
    return NULL;
}

tn_value *tn_lower_depth_and_space(tn_lowering *l, const tn_node *node)
{
    bool to_depth = tn_is_lite(node, TN_LITE_SPACE_TO_DEPTH);
    const int64_t *deep = (to_depth ? node->outputs[0] : node->inputs[0])->shape.dims;
    int64_t block = tn_attr_int(&node->attrs, "block_size");
    /* A block's row is contiguous on both sides, so two axes change places. */
    tn_shape shape = TN_SHAPE_OF(deep[0] * deep[1], to_depth ? block : deep[2],
                                 to_depth ? deep[2] : block, deep[3] / block);
    return tn_make_transpose(&l->b, tn_make_reshape(&l->b, node->inputs[0], &shape),
                             TN_INTS(0, 2, 1, 3));
}

/* The same elements, seen as [blocks..., batch, sides..., rest] and as
 * [batch, side, block, side, block..., rest]. */
typedef struct blocking {
    tn_shape batched, interleaved, padded;
    int64_t to_batched[TN_MAX_RANK], to_interleaved[TN_MAX_RANK];
    int64_t margins[2 * TN_MAX_RANK];
} blocking;

static blocking blocking_of(const tn_node *node, const tn_shape *spatial)
{
    int count = (int)tn_value_count(node->inputs[1]), rank = 2 * count + 2;
    blocking b = {.interleaved = {rank, {spatial->dims[0]}}, .padded = *spatial};
    for (int i = 0; i < count; i++) {
        int64_t block = tn_constant_int(node->inputs[1], (size_t)i);
        for (int end = 2 * i; end < 2 * i + 2; end++) {
            b.margins[end + 2] = tn_constant_int(node->inputs[2], (size_t)end);
            b.padded.dims[i + 1] += b.margins[end + 2];
        }
        b.interleaved.dims[2 * i + 1] = b.padded.dims[i + 1] / block;
        b.interleaved.dims[2 * i + 2] = block;
        b.to_batched[i] = 2 * i + 2;
        b.to_batched[count + 1 + i] = 2 * i + 1;
    }
    b.interleaved.dims[rank - 1] = tn_shape_span(spatial, count + 1, spatial->rank);
    b.to_batched[rank - 1] = rank - 1;
    b.batched.rank = rank;
    for (int axis = 0; axis < rank; axis++) {
        b.batched.dims[axis] = b.interleaved.dims[b.to_batched[axis]];
        b.to_interleaved[b.to_batched[axis]] = axis;
    }
    return b;
}

tn_value *tn_lower_space_to_batch(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    blocking b = blocking_of(node, &x->shape);
    tn_value *zero = tn_make_zero_point(&l->b, x->dtype, tn_zero_point_of(l, node->outputs[0]));
    x = tn_make_reshape(&l->b, tn_make_pad(&l->b, x, b.margins, zero), &b.interleaved);
    return tn_make_transpose(&l->b, x, b.to_batched, (size_t)b.batched.rank);
}

tn_value *tn_lower_batch_to_space(tn_lowering *l, const tn_node *node)
{
    const tn_shape *shape = &node->outputs[0]->shape;
    blocking b = blocking_of(node, shape);
    int64_t start[TN_MAX_RANK];
    for (int axis = 0; axis < shape->rank; axis++)
        start[axis] = b.margins[2 * axis];
    tn_value *x = tn_make_reshape(&l->b, node->inputs[0], &b.batched);
    x = tn_make_transpose(&l->b, x, b.to_interleaved, (size_t)b.batched.rank);
    return tn_make_slice(&l->b, tn_make_reshape(&l->b, x, &b.padded), start, shape);
}
