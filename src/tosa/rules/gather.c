/* Rules of the operators that take indices: values are [N, K, C] and indices [N, W]. */
#include "tosa/combinations.h"
#include "tosa/rules/families.h"

/* clang-format off */
TYPES(gather, {V10, INT, INTS, .second = I32}, {V10, FP, FLOATS | FP8, .second = I32},
      {V11, EITHER, BOOL | INTS, .second = I32 | I64}, {V11, EITHER, I64, .second = I64},
      {V11, FP, FLOATS | FP8 | BLOCKS, .second = I32 | I64});
TYPES(row_gather, {V11, EITHER, BOOL | INTS | I64, .second = I32 | I64},
      {V11, FP, FLOATS | FP8 | BLOCKS, .second = I32 | I64});
TYPES_AT(block_gather, 0, -2, {V11, EITHER, BOOL | INTS, .second = I32 | I64},
         {V11, EITHER, I64, .second = I64}, {V11, FP, FLOATS | MX, .second = I32 | I64});
/* clang-format on */

/* Gives [N, W, C]. */
static bool expect_indexed(tn_judge *j, const tn_value *indices, tn_shape *out_shape)
{
    const tn_value *values = j->in[0];
    tn_expect_kind(j, indices, TN_KIND_INT, "the indices");
    bool ranked = tn_expect_rank(j, values, 3, "the values");
    if (!tn_expect_rank(j, indices, 2, "the indices") || !ranked)
        return false;
    TN_ERROR_IF(j, indices->shape.dims[0] != values->shape.dims[0], "shape",
                "the values have a batch of %" PRId64 " and the indices of %" PRId64,
                values->shape.dims[0], indices->shape.dims[0]);
    *out_shape = values->shape;
    out_shape->dims[1] = indices->shape.dims[1];
    return true;
}

void tn_rule_gather(tn_judge *j)
{
    tn_shape shape;
    if (expect_indexed(j, j->in[1], &shape))
        tn_expect_output_like(j, 0, j->in[0], &shape);
}

void tn_rule_scatter(tn_judge *j)
{
    tn_shape shape;

    tn_expect_same_type(j, j->in[2], j->in[0], "the input");
    if (expect_indexed(j, j->in[1], &shape))
        tn_expect_shape(j, j->in[2], &shape, "the input");
    tn_expect_output_like(j, 0, j->in[0], &j->in[0]->shape);
}

/* The indices are input `indices`, and row_count follows them. */
static bool expect_rows(tn_judge *j, size_t indices, tn_shape *out_shape)
{
    const tn_value *row_count = j->in[indices + 1];
    if (!expect_indexed(j, j->in[indices], out_shape) ||
        !tn_expect_type(j, row_count, TN_INT32, "row_count") ||
        !tn_expect_shape(j, row_count, &TN_SHAPE_OF(1), "row_count"))
        return false;
    const int32_t *rows = tn_known_input(j, indices + 1);
    if (rows) {
        if (!TN_ERROR_IF(j, *rows < 1, "shape", "row_count is %d; it must be at least 1", *rows))
            return false;
        out_shape->dims[1] = tn_saturating_mul(out_shape->dims[1], *rows);
    } else {
        const tn_shape *declared = tn_declared_shape(j, 3);
        if (!declared)
            return false;
        out_shape->dims[1] = declared->dims[1];
    }
    return tn_expect_output_like(j, 0, j->in[0], out_shape);
}

void tn_rule_row_gather(tn_judge *j)
{
    tn_shape shape;
    expect_rows(j, 1, &shape);
}

void tn_rule_row_gather_block_scaled(tn_judge *j)
{
    size_t tensors = j->node->output_count;
    tn_shape shape, scales;
    if (!TN_ERROR_IF(j, tensors < 1 || tensors > 2 || j->node->input_count != tensors + 2,
                     "operands", "has %zu inputs and %zu outputs; it takes 3 and 1, or 4 and 2",
                     j->node->input_count, tensors))
        return;
    tn_expect_block_size(j, tensors == 2);
    if (tensors == 2 && !tn_expect_scaled_pair(j, 0, "the values"))
        return;
    if (expect_rows(j, tensors, &shape) && tensors == 2 &&
        tn_expect_whole_blocks(j, &shape, &scales))
        tn_expect_output_like(j, 1, j->in[1], &scales);
}
