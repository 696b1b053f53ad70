/* tflite-micro's CIRCULAR_BUFFER: [1, 1, width, depth] enters a window of [1, slots, width, depth].
 *
 * It stands for a stride in time: on all but every `cycles_max`th run, tflite-micro stops at the
 * buffer. Here the run goes on, but no later state changes. */
#include "lower/lite/custom/custom.h"

#include <math.h>

static int64_t cycle_length(const tn_node *node)
{
    double stated = tn_custom_option(node, "custom.cycles_max", 0);
    if (stated >= 1)
        return (int64_t)fmin(stated, INT32_MAX);
    /* tflite-micro's rule for files older than that option. */
    int64_t slots = node->outputs[0]->shape.dims[1];
    return slots == 5 || slots == 13 || slots == 25 ? 1 : 2;
}

static void stop_between_cycles(tn_lowering *l, const tn_node *node, int64_t length)
{
    tn_value *counter =
        tn_make_variable(&l->b, node->outputs[0]->name, tn_make_int(&l->b, TN_INT32, 0), 0);
    tn_value *count = tn_make_with(&l->b, TN_TOSA_ADD, tn_make_variable_read(&l->b, counter), 1);
    tn_value *is_due = tn_make_with(&l->b, TN_TOSA_EQUAL, count, (double)length);
    tn_write_variable(l, counter,
                      tn_make_select(&l->b, is_due, tn_make_int(&l->b, TN_INT32, 0), count));
    l->is_running =
        l->is_running ? tn_make_binary(&l->b, TN_TOSA_LOGICAL_AND, l->is_running, is_due) : is_due;
}

tn_value *tn_lower_circular_buffer(tn_lowering *l, const tn_node *node)
{
    const tn_value *output = node->outputs[0];
    tn_value *x = node->inputs[0];
    tn_shape slot = output->shape;
    slot.dims[1] = 1;
    if (slot.rank != 4 || !tn_shape_equal(&slot, &x->shape) || output->shape.dims[1] < 1)
        return TN_REJECT(l, "an input of shape %s is not one slot of %s",
                         tn_shape_text(&x->shape).text, tn_shape_text(&output->shape).text);
    if (l->b.graph->id != 0)
        return TN_REFUSE(l, "is not supported inside a branch or a loop");
    tn_value *window = tn_make_variable(&l->b, output->name, output, 0);
    tn_value *kept = tn_make_slice_axis(&l->b, tn_make_variable_read(&l->b, window), 1, 1,
                                        output->shape.dims[1] - 1);
    x = tn_make_concat(&l->b, TN_VALUES(kept, x), 1);
    tn_write_variable(l, window, x);
    if (cycle_length(node) > 1)
        stop_between_cycles(l, node, cycle_length(node));
    return x;
}
