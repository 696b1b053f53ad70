/* Rules for the operators that nearly every model has, apart from its layers. */
#include "lite/rules.h"

#include "base/checked.h"
#include "lite/details.h"

tn_status tn_infer_quantize(const tn_node *node, tn_inferred *out, tn_error *err)
{
    TN_EXPECT(tn_dtype_is_integer(out->dtype), "the output must be of an integer type, not %s",
              tn_lite_type_label(node->outputs[0]));
    out->shape = node->inputs[0]->shape;
    return TN_OK;
}

tn_status tn_infer_dequantize(const tn_node *node, tn_inferred *out, tn_error *err)
{
    (void)err;
    bool is_narrow = out->dtype == TN_FLOAT16 || out->dtype == TN_BFLOAT16;
    *out = (tn_inferred){is_narrow ? out->dtype : TN_FLOAT32, node->inputs[0]->shape};
    return TN_OK;
}

tn_status tn_infer_softmax(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0];
    TN_EXPECT(input->shape.rank > 0, "the input must not be a scalar");
    out->shape = input->shape;
    if (tn_dtype_size(input->dtype) != 1 || out->dtype != TN_INT16)
        out->dtype = input->dtype;
    return TN_OK;
}

tn_status tn_infer_reduce(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0];
    bool keep_dims = tn_attr_int(&node->attrs, "keep_dims");
    uint32_t mask;
    TN_TRY(tn_reduced_axes(node, &mask, err));
    *out = (tn_inferred){input->dtype};
    for (int axis = 0; axis < input->shape.rank; axis++) {
        bool reduced = mask >> axis & 1;
        if (!reduced || keep_dims)
            out->shape.dims[out->shape.rank++] = reduced ? 1 : input->shape.dims[axis];
    }
    return TN_OK;
}

static tn_status requested_shape(const tn_node *node, tn_shape *shape, tn_error *err)
{
    const tn_value *operand = tn_optional_input(node, 1);
    if (operand && operand->shape.rank == 1 && tn_dtype_is_integer(operand->dtype))
        return tn_constant_dims(operand, "the new shape", shape, err);
    tn_ints option = tn_attr_ints(&node->attrs, "new_shape");
    TN_EXPECT(option.count <= TN_MAX_RANK, "the new shape has %zu dimensions", option.count);
    /* Old converters wrote a scalar's shape as [0]. */
    shape->rank = option.count == 1 && option.items[0] == 0 ? 0 : (int)option.count;
    for (int axis = 0; axis < shape->rank; axis++)
        shape->dims[axis] = option.items[axis];
    return TN_OK;
}

static int64_t product_of_positive_sizes(const tn_shape *shape)
{
    int64_t product = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] > 0 && !tn_mul_i64(product, shape->dims[axis], &product))
            return INT64_MAX;
    return product;
}

tn_status tn_infer_reshape(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0];
    tn_shape asked = {0};
    TN_TRY(requested_shape(node, &asked, err));
    *out = (tn_inferred){input->dtype, asked};
    int open_axis = -1;
    bool asks_for_zero = false;
    for (int axis = 0; axis < asked.rank; axis++) {
        asks_for_zero |= asked.dims[axis] == 0;
        if (asked.dims[axis] == -1 && open_axis < 0)
            open_axis = axis;
    }
    if (open_axis >= 0) {
        int64_t total = asks_for_zero ? product_of_positive_sizes(&input->shape)
                                      : tn_shape_count(&input->shape);
        out->shape.dims[open_axis] = total / product_of_positive_sizes(&asked);
    }
    TN_EXPECT(tn_shape_count(&out->shape) == tn_shape_count(&input->shape),
              "shape %s cannot be made into %s", tn_shape_text(&input->shape).text,
              tn_shape_text(&asked).text);
    return TN_OK;
}

tn_status tn_infer_pad(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0], *amounts = node->inputs[1];
    const tn_value *filler = tn_optional_input(node, 2);
    TN_TRY(tn_want_shape(amounts, &TN_SHAPE_OF(input->shape.rank, 2), "the padding", err));
    TN_TRY(tn_want_constant_ints(amounts, "the padding", err));
    if (filler) {
        TN_TRY(tn_want_same_type(input, filler, err));
        TN_EXPECT(tn_value_count(filler) == 1, "the value to pad with has shape %s",
                  tn_shape_text(&filler->shape).text);
    }
    *out = (tn_inferred){input->dtype, input->shape};
    for (size_t i = 0; i < tn_value_count(amounts); i++) {
        int64_t amount = tn_constant_int(amounts, i);
        TN_EXPECT(amount >= 0 && amount <= INT32_MAX, "cannot pad by %" PRId64, amount);
        out->shape.dims[i / 2] += amount;
    }
    return TN_OK;
}
