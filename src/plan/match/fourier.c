#include "kernels/portable/fourier.h"

#include <math.h>

#include "plan/matchers.h"

bool tn_match_fourier(tn_planner *p, const tn_node *node)
{
    /* The precision rules are stated on direct sums, so a checked plan keeps to those. */
    if ((!tn_is_tosa(node, TN_TOSA_FFT2D) && !tn_is_tosa(node, TN_TOSA_RFFT2D)) || p->checked ||
        node->inputs[0]->dtype != TN_FLOAT32)
        return false;
    const int64_t *dims = node->inputs[0]->shape.dims;
    int32_t longest = tn_most((int32_t)dims[1], (int32_t)dims[2]);
    double direction = tn_attr_int(&node->attrs, "inverse") ? M_PI : -M_PI;
    float *turns = tn_build_array(&p->b, 2 * (size_t)longest, sizeof *turns);
    if (!turns)
        return false;
    for (int32_t n = 1; n < longest; n *= 2) {
        for (int32_t k = 0; k < n; k++) {
            turns[n + k] = 2 * k == n ? 0 : (float)cos(direction * k / n);
            turns[longest + n + k] = (float)sin(direction * k / n);
        }
    }
    tn_fourier_layer fourier = {(int32_t)dims[1], (int32_t)dims[2], node->input_count == 1, turns,
                                turns + longest};
    tn_step *step =
        tn_add_step(p, TN_STEP_KERNEL, node->inputs, node->input_count, node->outputs, 2);
    tn_set_kernel(p, step, TN_KERNEL_FOURIER, &fourier, sizeof fourier, dims[0]);
    step->visits = 0; /* those of the direct sums say nothing of its time */
    step->scratch_bytes = 2 * (size_t)(dims[1] * dims[2]) * sizeof(float);
    return true;
}
