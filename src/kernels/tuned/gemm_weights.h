/* The order in which a GEMM takes a filter's weights, and their packing in that order. */
#ifndef TN_KERNELS_TUNED_GEMM_WEIGHTS_H
#define TN_KERNELS_TUNED_GEMM_WEIGHTS_H

#include "kernels/tuned/filter.h"

/* Neighbouring weights of a filter that make one run or one step. */
typedef struct tn_piece {
    int32_t first, count;
} tn_piece;

typedef struct tn_gemm_weights {
    tn_piece *pieces; /* the runs, and then the steps */
    int32_t runs, steps;
    /* An int8 weight less its zero point may not fit int8. Then it is clipped, and one of these
     * last steps takes the same input again, times what was left over. */
    int32_t repeated_steps;
    int32_t tail_steps;
    bool as_dots; /* for dot_products, whose runs are vectors */
    size_t panel_bytes;
    /* Larger int16 weights are kept as int8, and each strip is widened as it is needed. That halves
     * both the memory and the traffic from the outer caches. */
    bool narrow;
    int32_t zero_point;
    const char *packed;
} tn_gemm_weights;

/* Chooses filter->form too. Each returns false when memory runs out. */
bool tn_order_gemm_weights(tn_filter *filter, tn_gemm_weights *weights);
bool tn_pack_gemm_weights(tn_filter *filter, tn_gemm_weights *weights);

/* One panel in the filter's own order and type, in steps of filter->form. Floats are multiplied by
 * their channel's entry of `factors`, unless that is NULL. */
void tn_pack_straight_panel(const tn_filter *filter, int32_t first, const float *factors, char *to);

/* What one pixel costs with the depth in the lanes, in the time of a GEMM's step for one vector, or
 * infinity if the layer cannot be done so. */
double tn_cost_as_dots(const tn_filter *filter);

/* Those of `count` panels from `first`: where they lie, or else widened into `room`. */
const char *tn_gemm_strip(const tn_gemm_weights *weights, const tn_loops *loops, int32_t first,
                          int32_t count, char *room);

/* For tn_gemm, where the layer has `panels` panels. */
static inline const char *tn_upcoming_strip(const tn_gemm_weights *weights, int32_t first,
                                            int32_t panels)
{
    return first < panels
               ? weights->packed + (size_t)first * (weights->panel_bytes >> weights->narrow)
               : NULL;
}

#endif
