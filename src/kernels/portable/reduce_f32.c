#include "reduce.h"

TN_DEFINE_REDUCE(reduce_floats, float, float, b != b)

int tn_reduce_f32(const void *layer, const tn_call *call)
{
    reduce_floats((const tn_reduce_layer *)layer, call);
    return 0;
}
