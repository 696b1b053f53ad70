/* The matrix products. A is [..., H, C]; B is [..., C, W], or when transposed [..., W, C]. */
#include "reference/ops/sums.h"
#include "reference/walk.h"

/* The step along the axis that is `back` places from the end; 0 if the factor is broadcast. */
static size_t batch_step(const tn_shape *shape, int back)
{
    int axis = shape->rank - back;
    return axis < 0 || shape->dims[axis] == 1 ? 0
                                              : (size_t)tn_shape_span(shape, axis + 1, shape->rank);
}

static tn_status multiply(const tn_ref_call *call, size_t zero_points, bool transposed)
{
    const tn_shape *a = &call->node->inputs[0]->shape, *shape = &call->node->outputs[0]->shape;
    size_t depth = (size_t)a->dims[a->rank - 1], width = (size_t)shape->dims[shape->rank - 1];
    tn_sums sums;
    tn_sums_prepare(&sums, call, zero_points, depth);
    tn_walk rows = {0}; /* a row of A, and a matrix of B */
    for (int back = shape->rank; back >= 2; back--)
        tn_walk_axis(&rows, (size_t)shape->dims[shape->rank - back],
                     (size_t[TN_WALK_OPERANDS]){batch_step(a, back),
                                                back > 2 ? batch_step(sums.w.shape, back) : 0});
    while (tn_walk_next(&rows, 1))
        for (size_t column = 0; column < width; column += TN_RUN) {
            tn_sums_begin(&sums, tn_run_length(column, width));
            if (transposed)
                tn_sums_add_rows(&sums, rows.at[0], rows.at[1] + column * depth, depth, depth);
            else
                for (size_t c = 0; c < depth; c++)
                    tn_sums_add_lanes(&sums, rows.at[0] + c, 0, rows.at[1] + c * width + column);
            TN_TRY(tn_sums_end(&sums, NULL, 0, rows.done * width + column));
        }
    return TN_OK;
}

tn_status tn_ref_matmul(const tn_ref_call *call)
{
    return multiply(call, 2, false);
}

tn_status tn_ref_matmul_t(const tn_ref_call *call)
{
    return multiply(call, 2, true);
}

tn_status tn_ref_matmul_t_block_scaled(const tn_ref_call *call)
{
    return multiply(call, 0, true);
}
