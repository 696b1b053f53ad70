/* Repeats a step over a sequence, carrying state: the frame of every recurrent layer. */
#ifndef TN_LOWER_LITE_SCAN_H
#define TN_LOWER_LITE_SCAN_H

#include "lower/lite/lowering.h"

enum {
    TN_MOST_SCAN_STATES = 4
};

/* Builds one step: returns its result and replaces `states`, keeping their shapes. */
typedef tn_value *tn_scan_step(tn_lowering *l, const void *context, tn_value *item,
                               tn_value **states);

typedef struct tn_scan {
    tn_scan_step *step;
    const void *context;
    int64_t length;
    tn_value *sequence; /* [length, ...], whose items lose that axis; NULL gives NULL items */
    bool backwards;
    bool sees_only_constants; /* through `context`; only then may the step be a loop's body */
    tn_dtype result_type;
    int64_t result_count; /* elements in one step's result */
    tn_value *states[TN_MOST_SCAN_STATES];
    size_t state_count;
} tn_scan;

/* Returns [length, result_count] in the sequence's order, and leaves the final states in `scan`. */
tn_value *tn_make_scan(tn_lowering *l, tn_scan *scan);

/* Whether every input of the node, apart from the first and its variables, is constant. */
bool tn_has_constant_weights(const tn_lowering *l, const tn_node *node);

/* Between a layer's input, which is [batch, depth] or a sequence of those in either order, and
 * [time, batch, depth]. The result keeps x's quantisation. */
tn_value *tn_make_time_major(tn_lowering *l, const tn_node *node, tn_value *x);
/* From [time, batch * units] back to the layer's order, with the units last. */
tn_value *tn_make_layer_order(tn_lowering *l, const tn_node *node, tn_value *x, int64_t units);
/* Returns output 0 of a bidirectional layer, and sets output 1 unless they are merged. */
tn_value *tn_join_directions(tn_lowering *l, const tn_node *node, tn_value *results[2]);

#endif
