#include "lower/lite/scan.h"

#include "lite/recurrent.h"

enum {
    /* Up to here the steps are laid out one after another, which saves the loop's copies. */
    MOST_UNROLLED_STEPS = 8
};

static tn_shape item_shape(const tn_value *sequence)
{
    tn_shape shape = {(int)tn_max(sequence->shape.rank - 1, 0)};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = sequence->shape.dims[axis + 1];
    return shape;
}

static tn_value *take_step(tn_lowering *l, const tn_scan *scan, tn_value *item, tn_value **states)
{
    if (item) {
        tn_shape shape = item_shape(scan->sequence);
        item = tn_make_reshape(&l->b, item, &shape);
    }
    tn_value *result = scan->step(l, scan->context, item, states);
    return tn_make_reshape(&l->b, result, &TN_SHAPE_OF(1, 1, scan->result_count));
}

static tn_value *unroll(tn_lowering *l, tn_scan *scan)
{
    tn_value **results = tn_build_array(&l->b, (size_t)scan->length, sizeof *results);
    for (int64_t i = 0; i < scan->length && tn_lowering_ok(l); i++) {
        int64_t at = scan->backwards ? scan->length - 1 - i : i;
        tn_value *item =
            scan->sequence ? tn_make_slice_axis(&l->b, scan->sequence, 0, at, 1) : NULL;
        results[at] = take_step(l, scan, item, scan->states);
    }
    return tn_lowering_ok(l) ? tn_make_concat(&l->b, results, (size_t)scan->length, 1)
                             : tn_make_int(&l->b, TN_INT8, 0);
}

enum {
    POSITION,
    RESULTS,
    FIRST_STATE
};

static tn_graph *loop_test(tn_lowering *l, const tn_scan *scan, tn_value **carried, size_t count)
{
    tn_graph *outer;
    tn_value **inputs = tn_begin_graph(&l->b, "scan_test", carried, count, &outer);
    tn_value *position = inputs ? inputs[POSITION] : carried[POSITION];
    tn_value *goes_on = scan->backwards
                            ? tn_make_with(&l->b, TN_TOSA_GREATER_EQUAL, position, 0)
                            : tn_make_binary(&l->b, TN_TOSA_GREATER,
                                             tn_make_int(&l->b, TN_INT32, scan->length), position);
    return tn_end_graph(&l->b, outer, &goes_on, 1);
}

static tn_graph *loop_body(tn_lowering *l, const tn_scan *scan, tn_value **carried, size_t count)
{
    tn_graph *outer;
    tn_value **next = tn_begin_graph(&l->b, "scan_step", carried, count, &outer);
    if (next) {
        tn_value *item =
            scan->sequence ? tn_make_gather(&l->b, next[count - 1], next[POSITION]) : NULL;
        tn_value *result = take_step(l, scan, item, next + FIRST_STATE);
        next[RESULTS] = tn_make_scatter(&l->b, next[RESULTS], next[POSITION], result);
        next[POSITION] = tn_make_with(&l->b, TN_TOSA_ADD, next[POSITION], scan->backwards ? -1 : 1);
    }
    return tn_end_graph(&l->b, outer, next, count);
}

static tn_value *loop(tn_lowering *l, tn_scan *scan)
{
    tn_value *carried[FIRST_STATE + TN_MOST_SCAN_STATES + 1], *outputs[TN_COUNT_OF(carried)];
    size_t count = FIRST_STATE;
    carried[POSITION] = tn_make_filled(&l->b, TN_INT32, &TN_SHAPE_OF(1, 1),
                                       scan->backwards ? (double)scan->length - 1 : 0);
    carried[RESULTS] = tn_make_broadcast(&l->b, tn_make_int(&l->b, scan->result_type, 0),
                                         &TN_SHAPE_OF(1, scan->length, scan->result_count));
    for (size_t i = 0; i < scan->state_count; i++)
        carried[count++] = scan->states[i];
    if (scan->sequence) {
        int64_t item_count = (int64_t)tn_value_count(scan->sequence) / scan->length;
        carried[count++] =
            tn_make_reshape(&l->b, scan->sequence, &TN_SHAPE_OF(1, scan->length, item_count));
    }
    tn_graph *test = loop_test(l, scan, carried, count), *body = loop_body(l, scan, carried, count);
    for (size_t i = 0; i < count; i++)
        outputs[i] = tn_build_value(&l->b, carried[i]->dtype, &carried[i]->shape);
    tn_node *node =
        tn_build_node(&l->b, tn_tosa_op(TN_TOSA_WHILE_LOOP), carried, count, outputs, count);
    tn_set_graph(&l->b, &node->attrs, "cond_graph", test);
    tn_set_graph(&l->b, &node->attrs, "body_graph", body);
    for (size_t i = 0; i < scan->state_count; i++)
        scan->states[i] = outputs[FIRST_STATE + i];
    return outputs[RESULTS];
}

tn_value *tn_make_scan(tn_lowering *l, tn_scan *scan)
{
    tn_shape shape = TN_SHAPE_OF(scan->length, scan->result_count);
    if (scan->length == 0)
        return tn_make_filled(&l->b, scan->result_type, &shape, 0);
    bool loops = scan->sees_only_constants && scan->length > MOST_UNROLLED_STEPS;
    return tn_make_reshape(&l->b, loops ? loop(l, scan) : unroll(l, scan), &shape);
}

bool tn_has_constant_weights(const tn_lowering *l, const tn_node *node)
{
    for (size_t i = 1; i < node->input_count; i++)
        if (node->inputs[i] && !node->inputs[i]->data && !l->source->inputs[i]->is_variable)
            return false;
    return true;
}

tn_value *tn_make_time_major(tn_lowering *l, const tn_node *node, tn_value *x)
{
    tn_value *ordered = tn_is_time_major(node) ? tn_make_rank(&l->b, x, 3)
                                               : tn_make_transpose(&l->b, x, TN_INTS(1, 0, 2));
    if (ordered != x)
        ordered->quant = x->quant;
    return ordered;
}

tn_value *tn_make_layer_order(tn_lowering *l, const tn_node *node, tn_value *x, int64_t units)
{
    x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(x->shape.dims[0], x->shape.dims[1] / units, units));
    return tn_is_time_major(node) ? x : tn_make_transpose(&l->b, x, TN_INTS(1, 0, 2));
}

tn_value *tn_join_directions(tn_lowering *l, const tn_node *node, tn_value *results[2])
{
    if (node->output_count == 1)
        return tn_make_concat(&l->b, results, 2, 2);
    tn_set_result(l, 1, results[1]);
    return results[0];
}
