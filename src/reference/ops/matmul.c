/* The matrix products. A is [N, H, C]; B is [N, C, W], or when transposed [N or 1, W, C]. */
#include "reference/ops/sums.h"

static tn_status multiply(const tn_call *call, size_t zero_points, bool transposed)
{
    const int64_t *a = call->node->inputs[0]->shape.dims;
    size_t height = (size_t)a[1], depth = (size_t)a[2];
    tn_sums sums;
    tn_sums_prepare(&sums, call, zero_points, depth);
    size_t width = (size_t)sums.output.shape->dims[2];
    size_t batch_step = sums.w.shape->dims[0] == 1 ? 0 : width * depth;
    for (size_t row = 0; row < sums.output.count / width; row++) {
        size_t b = row / height * batch_step;
        for (size_t column = 0; column < width; column += TN_RUN) {
            tn_sums_begin(&sums, tn_run_length(column, width));
            if (transposed)
                tn_sums_add_rows(&sums, row * depth, b + column * depth, depth, depth);
            else
                for (size_t c = 0; c < depth; c++)
                    tn_sums_add_lanes(&sums, row * depth + c, 0, b + c * width + column);
            TN_TRY(tn_sums_end(&sums, NULL, 0, row * width + column));
        }
    }
    return TN_OK;
}

tn_status tn_ref_matmul(const tn_call *call)
{
    return multiply(call, 2, false);
}

tn_status tn_ref_matmul_t(const tn_call *call)
{
    return multiply(call, 2, true);
}

tn_status tn_ref_matmul_t_block_scaled(const tn_call *call)
{
    return multiply(call, 0, true);
}
