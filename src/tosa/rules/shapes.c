/* Rules of the shape operators. tosa/shape_values.c has their arithmetic. */
#include "tosa/combinations.h"
#include "tosa/rule.h"

/* clang-format off */
TYPES(shapes, {V11, TN_EXT_SHAPE});
TYPES(dim, {V11, TN_EXT_SHAPE, BOOL | I64}, {V11, INT | TN_EXT_SHAPE, INTS},
      {V11, FP | TN_EXT_SHAPE, FLOATS | MX | ONLY(TN_FP8UE8M0) | BLOCKS});
/* clang-format on */

enum {
    LONGEST_SHAPE = 1024 /* well above any level; it bounds what the checker computes */
};

static bool expect_length(tn_judge *j, int64_t length)
{
    tn_level_check(j, TN_LEVEL_SHAPE_LEN, length, "a shape's length");
    return TN_ERROR_IF(j, length > LONGEST_SHAPE, "shape",
                       "a shape has %" PRId64 " values; Tenon's limit is %d", length,
                       LONGEST_SHAPE);
}

static bool expect_shapes(tn_judge *j, size_t count)
{
    bool formed = true;
    for (size_t i = 0; i < count; i++)
        formed &= tn_expect_type(j, j->in[i], TN_SHAPE, "an input") &&
                  tn_expect_rank(j, j->in[i], 1, "an input") &&
                  expect_length(j, j->in[i]->shape.dims[0]);
    return formed;
}

static bool expect_equal_lengths(tn_judge *j)
{
    size_t count = j->node->input_count;
    return expect_shapes(j, count) &&
           tn_expect_shape(j, j->in[count - 1], &j->in[0]->shape, "the second input");
}

void tn_rule_shape_arithmetic(tn_judge *j)
{
    if (expect_equal_lengths(j))
        tn_expect_output(j, 0, TN_SHAPE, &j->in[0]->shape);
}

void tn_rule_assert_equal_shape(tn_judge *j)
{
    expect_equal_lengths(j);
}

void tn_rule_dim(tn_judge *j)
{
    int axis;
    tn_expect_axis(j, j->in[0], &axis);
    tn_expect_output(j, 0, TN_SHAPE, &TN_SHAPE_OF(1));
}

void tn_rule_concat_shape(tn_judge *j)
{
    size_t count = j->node->input_count;
    tn_level_check(j, TN_LEVEL_TENSOR_LIST_SIZE, (int64_t)count, "the number of inputs");
    if (!TN_ERROR_IF(j, count == 0, "operands", "has no inputs; it takes at least one") ||
        !expect_shapes(j, count))
        return;
    int64_t length = 0;
    for (size_t i = 0; i < count; i++) {
        TN_ERROR_IF(j, j->strict && j->in[i]->shape.dims[0] == 0, "shape", "input %zu is empty", i);
        length += j->in[i]->shape.dims[0];
    }
    if (expect_length(j, length))
        tn_expect_output(j, 0, TN_SHAPE, &TN_SHAPE_OF(length));
}

void tn_rule_slice_shape(tn_judge *j)
{
    bool formed = expect_shapes(j, 1);
    for (size_t i = 1; i < 3; i++)
        formed &= tn_expect_type(j, j->in[i], TN_INT32, i == 1 ? "start" : "size") &&
                  tn_expect_shape(j, j->in[i], &TN_SHAPE_OF(1), i == 1 ? "start" : "size");
    const int32_t *start = tn_known_input(j, 1), *size = tn_known_input(j, 2);
    if (!formed || (!size && !tn_declared_shape(j, 1)))
        return;
    int64_t first = start ? *start : 0, length = size ? *size : j->out[0]->shape.dims[0];
    int64_t whole = j->in[0]->shape.dims[0];
    if (TN_ERROR_IF(j, length < 1 || first < 0 || first + length > whole, "shape",
                    "%" PRId64 " values from %" PRId64 " are not a part of a shape of %" PRId64,
                    length, first, whole))
        tn_expect_output(j, 0, TN_SHAPE, &TN_SHAPE_OF(length));
}
