/* Rules for Tenon's general operators on arrays. tosa/tenon_arrays.h says what they compute. */
#include "tosa/tenon_arrays.h"

#include "tosa/rule.h"

void tn_rule_float_quotient(tn_judge *j)
{
    tn_shape shape;
    if (tn_expect_type(j, j->in[0], TN_FLOAT32, "the dividend") &&
        tn_expect_type(j, j->in[1], TN_FLOAT32, "the divisor") && tn_expect_broadcast(j, 2, &shape))
        tn_expect_output(j, 0, TN_FLOAT32, &shape);
}

void tn_rule_bitcast(tn_judge *j)
{
    unsigned kinds = TN_KIND_NUMBER | TN_KIND_OTHER;
    tn_dtype dtype = tn_output_type(j, 0, j->in[0]->dtype);
    size_t size = tn_dtype_size(dtype), bytes = tn_value_bytes(j->in[0]);
    TN_ERROR_IF(j, (size_t)tn_dtype_bits(dtype) != 8 * size, "types",
                "not every pattern of bytes is an element of %s", tn_dtype_label(dtype));
    if (tn_expect_kind(j, j->in[0], kinds | TN_KIND_BOOL, "the input") &&
        TN_ERROR_IF(j, size == 0 || bytes % size != 0, "shape",
                    "%zu bytes do not make elements of %zu", bytes, size) &&
        size > 0)
        tn_expect_output_kind(j, 0, kinds, j->in[0]->dtype, &TN_SHAPE_OF((int64_t)(bytes / size)));
}

static bool expect_int32_length(tn_judge *j, int64_t length)
{
    return TN_ERROR_IF(j, length > INT32_MAX, "shape",
                       "%" PRId64 " elements cannot be numbered in int32", length);
}

void tn_rule_top_k(tn_judge *j)
{
    const tn_value *input = j->in[0];
    if (!tn_expect_kind(j, input, TN_KIND_NUMBER, "the input") ||
        !tn_expect_rank(j, input, 2, "the input"))
        return;
    int64_t k = tn_attr_int(j->attrs, "k"), length = input->shape.dims[1];
    if (!expect_int32_length(j, length) ||
        !TN_ERROR_IF(j, k < 0 || k > length, "attribute",
                     "k is %" PRId64 ", and a row has %" PRId64 " elements", k, length))
        return;
    tn_expect_output(j, 0, TN_INT32, &TN_SHAPE_OF(input->shape.dims[0], k));
}

void tn_rule_scatter_reduce(tn_judge *j)
{
    const tn_value *base = j->in[0], *indices = j->in[1], *updates = j->in[2];
    int64_t combiner = tn_attr_int(j->attrs, "combiner");
    if (tn_expect_kind(j, base, TN_KIND_NUMBER, "the base") &&
        tn_expect_rank(j, base, 2, "the base") &&
        tn_expect_type(j, indices, TN_INT32, "the indices") &&
        tn_expect_rank(j, indices, 1, "the indices") &&
        tn_expect_same_type(j, updates, base, "the updates") &&
        tn_expect_shape(j, updates, &TN_SHAPE_OF(indices->shape.dims[0], base->shape.dims[1]),
                        "the updates") &&
        TN_ERROR_IF(j, combiner < 0 || combiner > TN_COMBINE_MIN, "attribute",
                    "there is no combiner %" PRId64, combiner))
        tn_expect_output(j, 0, base->dtype, &base->shape);
}

void tn_rule_non_max_suppression(tn_judge *j)
{
    const tn_value *boxes = j->in[0], *scores = j->in[1], *settings = j->in[2];
    if (!tn_expect_type(j, scores, TN_FLOAT32, "the scores") ||
        !tn_expect_rank(j, scores, 1, "the scores"))
        return;
    int64_t count = scores->shape.dims[0], most = tn_attr_int(j->attrs, "max_count");
    if (!expect_int32_length(j, count) || !tn_expect_type(j, boxes, TN_FLOAT32, "the boxes") ||
        !tn_expect_shape(j, boxes, &TN_SHAPE_OF(count, 4), "the boxes") ||
        !tn_expect_type(j, settings, TN_FLOAT32, "the settings") ||
        !tn_expect_shape(j, settings, &TN_SHAPE_OF(3), "the settings") ||
        !TN_ERROR_IF(j, most < 0, "attribute", "max_count is %" PRId64, most))
        return;
    tn_expect_output(j, 0, TN_INT32, &TN_SHAPE_OF(most));
    tn_expect_output(j, 1, TN_FLOAT32, &TN_SHAPE_OF(most));
    tn_expect_output(j, 2, TN_INT32, &TN_SHAPE_OF(1));
    tn_expect_output(j, 3, TN_INT32, &TN_SHAPE_OF(count, 3));
}
