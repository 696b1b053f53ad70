#include "reference/call.h"

#include <math.h>

static void store_rounded(const tn_tensor_view *output, size_t index, double value,
                          double zero_point)
{
    tn_store_float(output->dtype, output->result, index,
                   (isnan(value) ? 0 : round(value)) + zero_point);
}

tn_status tn_ref_quantize(const tn_ref_call *call)
{
    tn_tensor_view input = tn_input(call, 0), output = tn_output(call, 0);
    float scale = (float)tn_attr_float(&call->node->attrs, "scale");
    double zero_point = (double)tn_attr_int(&call->node->attrs, "zero_point");
    for (size_t i = 0; i < input.count; i++) {
        float quotient = (float)tn_load_float(input.dtype, input.data, i) / scale;
        store_rounded(&output, i, quotient, zero_point);
    }
    return TN_OK;
}

tn_status tn_ref_rescale_real(const tn_ref_call *call)
{
    tn_tensor_view input = tn_input(call, 0), factors = tn_input(call, 1),
                   output = tn_output(call, 0);
    double zero_point = (double)tn_attr_int(&call->node->attrs, "zero_point");
    for (size_t i = 0; i < input.count; i++) {
        double factor = ((const double *)factors.data)[i % factors.count];
        store_rounded(&output, i, (double)tn_load_int(input.dtype, input.data, i) * factor,
                      zero_point);
    }
    return TN_OK;
}
