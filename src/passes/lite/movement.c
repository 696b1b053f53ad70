#include "passes/lite/pass.h"

#include <string.h>

#include "lite/slicing.h"

bool tn_is_picture(const tn_value *value)
{
    return value->shape.rank == 4 && value->quant.count <= 1 && value->dtype != TN_OPAQUE &&
           !value->is_variable;
}

tn_shape tn_permutation_of(const tn_node *transpose)
{
    tn_shape permutation = {transpose->inputs[0]->shape.rank};
    for (int axis = 0; axis < permutation.rank; axis++) {
        int64_t from = tn_constant_int(transpose->inputs[1], (size_t)axis);
        permutation.dims[axis] = from < 0 ? from + permutation.rank : from;
    }
    return permutation;
}

tn_shape tn_inverse_permutation(const tn_shape *permutation)
{
    tn_shape inverse = {permutation->rank};
    for (int axis = 0; axis < inverse.rank; axis++)
        inverse.dims[permutation->dims[axis]] = axis;
    return inverse;
}

bool tn_keeps_order(const tn_shape *permutation, uint32_t ignored)
{
    int64_t last = -1;
    for (int axis = 0; axis < permutation->rank; axis++) {
        if (ignored >> axis & 1)
            continue;
        if (permutation->dims[axis] < last)
            return false;
        last = permutation->dims[axis];
    }
    return true;
}

tn_value *tn_transposed_constant(tn_rewriter *r, const tn_value *constant,
                                 const tn_shape *permutation)
{
    tn_shape shape = {permutation->rank};
    int64_t strides[TN_MAX_RANK];
    for (int axis = 0; axis < shape.rank; axis++) {
        int from = (int)permutation->dims[axis] - (shape.rank - constant->shape.rank);
        shape.dims[axis] = from < 0 ? 1 : constant->shape.dims[from];
        strides[axis] =
            from < 0 ? 0 : tn_shape_span(&constant->shape, from + 1, constant->shape.rank);
    }
    tn_value *result = tn_lite_value(&r->b, constant->dtype, &shape);
    tn_lite_encode_like(&r->b, result, constant);
    size_t size = tn_dtype_size(constant->dtype), count = tn_value_count(constant);
    uint8_t *data = tn_build_array(&r->b, count, size);
    if (!data)
        return result;
    for (size_t i = 0; i < count; i++) {
        int64_t rest = (int64_t)i, from = 0;
        for (int axis = shape.rank; axis-- > 0; rest /= shape.dims[axis])
            from += rest % shape.dims[axis] * strides[axis];
        memcpy(data + i * size, (const uint8_t *)constant->data + (size_t)from * size, size);
    }
    result->data = data;
    return result;
}

void tn_define_transposed(tn_rewriter *r, tn_value *output, tn_value *x,
                          const tn_shape *permutation)
{
    tn_redirect_output(r, tn_lite_transpose(&r->b, x, permutation), output);
}

void tn_permute_shape(tn_rewriter *r, tn_value *value, const tn_shape *permutation)
{
    tn_value old = *value;
    int64_t *signature = tn_build_array(&r->b, (size_t)old.shape.rank, sizeof *signature);
    tn_lite_tensor *details = tn_lite_own_details(&r->b, value);
    if (!details)
        return;
    for (int axis = 0; axis < old.shape.rank; axis++) {
        int from = (int)permutation->dims[axis];
        value->shape.dims[axis] = old.shape.dims[from];
        signature[axis] = tn_lite_is_dynamic(&old, from) ? -1 : old.shape.dims[from];
    }
    if (details->shape_signature.count)
        details->shape_signature = (tn_ints){signature, (size_t)old.shape.rank};
}

tn_value *tn_before_transpose(tn_rewriter *r, const tn_value *value, const tn_shape *permutation)
{
    const tn_node *transpose = tn_sound_producer(r, value, TN_LITE_TRANSPOSE);
    if (!transpose || value->quant.count > 1 || !tn_same_encoding(value, transpose->inputs[0]))
        return NULL;
    tn_shape found = tn_permutation_of(transpose);
    return tn_shape_equal(&found, permutation) ? transpose->inputs[0] : NULL;
}

size_t tn_elementwise_operands(const tn_node *node)
{
    return tn_lite_has(node, TN_LITE_IS_ARITHMETIC) ? node->input_count : 0;
}

bool tn_slices_nothing_off(tn_rewriter *r, const tn_node *node)
{
    const tn_shape *shape = &node->inputs[0]->shape;
    tn_slicing slicing;
    tn_error ignored;
    if (!tn_is_static(r, node->outputs[0]) || tn_resolve_slicing(node, &slicing, &ignored) != TN_OK)
        return false;
    for (int i = 0; i < shape->rank; i++) {
        const tn_slice_axis *axis = &slicing.axes[i];
        if (axis->run_time_start != TN_START_KNOWN || axis->count != shape->dims[i] ||
            (axis->count > 1 && axis->step != 1))
            return false;
    }
    return true;
}

bool tn_replace_with_reshape(tn_rewriter *r, tn_value *x)
{
    tn_value *output = r->node->outputs[0];
    if (!tn_is_static(r, output) || output->shape.rank == 0 || tn_value_count(output) == 0 ||
        !tn_same_encoding(x, output) || x->quant.count > 1)
        return false;
    tn_redirect_output(r, tn_lite_reshape(&r->b, x, &output->shape), output);
    return true;
}
