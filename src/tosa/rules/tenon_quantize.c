#include "tosa/rule.h"

static void expect_quantized_output(tn_judge *j)
{
    int64_t zero_point = tn_attr_int(j->attrs, "zero_point");
    TN_ERROR_IF(j, zero_point < INT32_MIN || zero_point > INT32_MAX, "zero-point",
                "the zero point %" PRId64 " is outside int32", zero_point);
    tn_expect_output_kind(j, 0, TN_KIND_INT, TN_INT8, &j->in[0]->shape);
}

void tn_rule_quantize(tn_judge *j)
{
    float scale = (float)tn_attr_float(j->attrs, "scale");
    tn_expect_type(j, j->in[0], TN_FLOAT32, "the input");
    TN_ERROR_IF(j, !(scale > 0), "scale", "the scale is %g, but must be positive", scale);
    expect_quantized_output(j);
}

void tn_rule_rescale_real(tn_judge *j)
{
    const tn_shape *shape = &j->in[0]->shape;
    int64_t factors = tn_shape_count(&j->in[1]->shape);
    tn_expect_kind(j, j->in[0], TN_KIND_INT, "the input");
    tn_expect_type(j, j->in[1], TN_FLOAT64, "the factor");
    TN_ERROR_IF(j, factors != 1 && (!shape->rank || factors != shape->dims[shape->rank - 1]),
                "shape", "there are %" PRId64 " factors for an input of shape %s", factors,
                tn_shape_text(shape).text);
    expect_quantized_output(j);
}
