/* The custom operator SplitV(x, sizes, axis)  =>  SPLIT_V(x, sizes as int32, axis)
 *
 * Applies when the sizes are constant and fit in int32. Converters left the operator custom only
 * because its sizes were int64. */
#include "passes/lite/pass.h"

bool tn_pass_resolve_customop_splitv(tn_rewriter *r, const tn_node *node)
{
    size_t count = node->output_count;
    if (!tn_is_custom_call(node, "SplitV", 3, count))
        return false;
    const tn_value *sizes = node->inputs[1];
    if (!tn_value_is_constant(sizes) || !tn_dtype_is_integer(sizes->dtype) ||
        tn_value_count(sizes) != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (tn_constant_int(sizes, i) < -1 || tn_constant_int(sizes, i) > INT32_MAX)
            return false;
    void *data;
    tn_value *narrow = tn_lite_blank(&r->b, TN_INT32, &TN_SHAPE_OF((int64_t)count), &data);
    for (size_t i = 0; data && i < count; i++)
        tn_store_int(TN_INT32, data, i, tn_constant_int(sizes, i));
    tn_node *split =
        tn_rewrite_as(r, TN_LITE_SPLIT_V, TN_VALUES(node->inputs[0], narrow, node->inputs[2]));
    tn_set_int(&r->b, &split->attrs, "num_splits", (int64_t)count);
    return true;
}
