/* op(TRANSPOSE(x))  =>  TRANSPOSE(op(x)), and two transposes in a row  =>  one, or none
 *
 * A channels-first network has a transpose on each side of every convolution. Carried forward
 * through what lies between, they cancel. Each element is computed as before. The old transposes
 * stay for any other readers, so the rewrite is kept only if fewer bytes get transposed. */
#include <string.h>

#include "base/memory.h"
#include "plan/match/epilogue.h"
#include "plan/rewrite/rewrites.h"

enum {
    MOST_INPUTS = 16
};

/* Axis i of the tensors as the graph has them is axis perms[i] of those that the new node takes. */
typedef struct turn {
    tn_ints perms;
    int64_t back[TN_MAX_RANK];
} turn;

static const tn_node *transpose_behind(const tn_value *value)
{
    const tn_node *node = value->producer;
    return tn_is_tosa(node, TN_TOSA_TRANSPOSE) && !node->inputs[0]->is_variable &&
                   value->block_size <= 1
               ? node
               : NULL;
}

static tn_ints perms_of(const tn_node *transpose)
{
    return tn_attr_ints(&transpose->attrs, "perms");
}

static bool is_turned_by(const tn_value *value, const turn *t)
{
    const tn_node *transpose = transpose_behind(value);
    return transpose && perms_of(transpose).count == t->perms.count &&
           memcmp(perms_of(transpose).items, t->perms.items, t->perms.count * sizeof(int64_t)) == 0;
}

/* Whether transposing a tensor of this shape leaves its elements where they are. */
static bool moves_nothing(const tn_shape *shape, const int64_t *perms)
{
    for (int64_t axis = 0, last = -1; axis < shape->rank; axis++) {
        if (shape->dims[perms[axis]] == 1)
            continue;
        if (perms[axis] < last)
            return false;
        last = perms[axis];
    }
    return true;
}

static tn_shape turned_back(const tn_shape *shape, const turn *t)
{
    tn_shape result = {shape->rank};
    for (int axis = 0; axis < shape->rank; axis++)
        result.dims[t->perms.items[axis]] = shape->dims[axis];
    return result;
}

/* A list with `each` entries for every axis. */
static tn_value *list_turned_back(tn_builder *b, const tn_value *list, size_t each, const turn *t)
{
    int64_t items[2 * TN_MAX_RANK];
    for (size_t i = 0; i < each * t->perms.count; i++)
        items[i] = tn_constant_int(list, (size_t)t->back[i / each] * each + i % each);
    return tn_build_int_list(b, TN_SHAPE, items, each * t->perms.count);
}

/* How many of the node's first inputs are tensors that a transpose could be taken out of. */
static size_t turnable_inputs(const tn_node *node)
{
    if (node->output_count != 1 || node->input_count > MOST_INPUTS ||
        node->outputs[0]->block_size > 1)
        return 0;
    size_t tensors =
        node->input_count - (size_t)tn_tosa_info_of((tn_tosa_id)node->op->id)->parameter_count;
    switch (node->op->id) {
    case TN_TOSA_PAD:
    case TN_TOSA_SLICE:
    case TN_TOSA_TILE: return tn_constant_from(node, 1);
    case TN_TOSA_CONCAT:
    case TN_TOSA_REVERSE:
    case TN_TOSA_REDUCE_SUM:
    case TN_TOSA_REDUCE_MAX:
    case TN_TOSA_REDUCE_MIN: return tensors;
    case TN_TOSA_COMPOSITE: /* it has a kernel, so its body's shapes no longer matter */
        return strcmp(tn_attr_string(&node->attrs, "name"), "quantized_add") == 0 &&
                       tn_shape_equal(&node->inputs[0]->shape, &node->inputs[1]->shape)
                   ? tensors
                   : 0;
    default:
        return tn_tosa_has(node, TN_ELEMENTWISE) && !tn_attr_int(&node->attrs, "per_channel")
                   ? tensors
                   : 0;
    }
}

static bool find_turn(const tn_node *node, size_t tensors, turn *t)
{
    const tn_value *largest = NULL;
    for (size_t i = 0; i < tensors; i++)
        if (transpose_behind(node->inputs[i]) &&
            (!largest || tn_value_count(node->inputs[i]) > tn_value_count(largest)))
            largest = node->inputs[i];
    if (!largest)
        return false;
    t->perms = perms_of(largest->producer);
    for (size_t axis = 0; axis < t->perms.count; axis++)
        t->back[t->perms.items[axis]] = (int64_t)axis;
    for (size_t i = 0; i < tensors; i++) {
        const tn_value *input = node->inputs[i];
        if (input->shape.rank != largest->shape.rank || input->block_size > 1 ||
            !(is_turned_by(input, t) || tn_value_is_constant(input) ||
              moves_nothing(&input->shape, t->back)))
            return false;
    }
    return true;
}

static bool sink_past(tn_builder *b, const tn_node *node)
{
    size_t tensors = turnable_inputs(node);
    turn t;
    if (!find_turn(node, tensors, &t))
        return false;
    tn_value *inputs[MOST_INPUTS];
    for (size_t i = 0; i < node->input_count; i++) {
        tn_value *input = inputs[i] = node->inputs[i];
        if (i < tensors && is_turned_by(input, &t))
            inputs[i] = input->producer->inputs[0];
        else if (i < tensors)
            inputs[i] = tn_make_transpose(b, input, t.back, t.perms.count);
        else if (input->dtype == TN_SHAPE)
            inputs[i] = list_turned_back(b, input, tn_is_tosa(node, TN_TOSA_PAD) ? 2 : 1, &t);
    }
    tn_shape shape = turned_back(&node->outputs[0]->shape, &t);
    tn_value *result = tn_repeat_op(b, node, inputs, &shape);
    if (tn_attr_find(&node->attrs, "axis") && !tn_tosa_has(node, TN_ELEMENTWISE))
        tn_set_int(b, &result->producer->attrs, "axis",
                   t.perms.items[tn_attr_int(&node->attrs, "axis")]);
    tn_define_as(b, node->outputs[0], tn_make_transpose(b, result, t.perms.items, t.perms.count));
    return true;
}

/* What `value` has become: the input of transposes that cancel, or else itself. */
static tn_value *past_cancelled(tn_value *value)
{
    const tn_node *transpose = transpose_behind(value);
    for (int axis = 0; transpose && axis < value->shape.rank; axis++)
        if (perms_of(transpose).items[axis] != axis)
            return value;
    return transpose ? transpose->inputs[0] : value;
}

/* The strides, in the transpose's input, of its result taken in another shape. There are none if
 * that joins axes that are not neighbours there. */
static bool find_strides(const tn_node *transpose, const tn_shape *shape, int64_t *strides)
{
    const tn_shape *stored = &transpose->inputs[0]->shape;
    int64_t left = 1, stride = 1; /* of a run of elements that is not yet shared out */
    for (int axis = shape->rank, next = stored->rank; axis-- > 0;) {
        while (left % shape->dims[axis] != 0) {
            int from = (int)perms_of(transpose).items[--next];
            int64_t own = tn_shape_span(stored, from + 1, stored->rank);
            if (left == 1)
                stride = own;
            else if (stored->dims[from] > 1 && own != left * stride)
                return false;
            left *= stored->dims[from];
        }
        strides[axis] = stride;
        stride *= shape->dims[axis];
        left /= shape->dims[axis];
    }
    return true;
}

/* RESHAPE(TRANSPOSE(x))  =>  TRANSPOSE(RESHAPE(x)). Returns the new transpose, or NULL. */
static const tn_node *transpose_behind_reshape(tn_builder *b, const tn_value *value)
{
    const tn_value *source = value;
    while (tn_is_tosa(source->producer, TN_TOSA_RESHAPE))
        source = source->producer->inputs[0];
    const tn_node *transpose = transpose_behind(source);
    if (!transpose || source == value)
        return transpose;
    const tn_shape *shape = &value->shape;
    tn_shape stored = {shape->rank};
    int64_t strides[TN_MAX_RANK], perms[TN_MAX_RANK] = {0};
    if (tn_value_count(value) == 0 || !find_strides(transpose, shape, strides))
        return NULL;
    for (int axis = 0; axis < shape->rank; axis++) {
        for (int other = 0; other < shape->rank; other++)
            perms[axis] +=
                strides[other] > strides[axis] || (strides[other] == strides[axis] && other < axis);
        stored.dims[perms[axis]] = shape->dims[axis];
    }
    tn_value *reshaped = tn_make_reshape(b, transpose->inputs[0], &stored);
    return tn_make_transpose(b, reshaped, perms, (size_t)shape->rank)->producer;
}

static bool merge(tn_builder *b, const tn_node *node)
{
    const tn_node *first =
        tn_is_tosa(node, TN_TOSA_TRANSPOSE) ? transpose_behind_reshape(b, node->inputs[0]) : NULL;
    if (!first || b->status != TN_OK)
        return false;
    int64_t perms[TN_MAX_RANK];
    for (size_t axis = 0; axis < perms_of(node).count; axis++)
        perms[axis] = perms_of(first).items[perms_of(node).items[axis]];
    tn_value *source = first->inputs[0], *output = node->outputs[0];
    bool only_reshapes = first != node->inputs[0]->producer && moves_nothing(&source->shape, perms);
    tn_define_as(b, output,
                 only_reshapes ? tn_make_reshape(b, source, &output->shape)
                               : tn_make_transpose(b, source, perms, perms_of(node).count));
    return true;
}

/* Of the transposes that an output of the graph, or any node but a transpose or a reshape, needs.
 */
static uint64_t transposed_bytes(tn_builder *b, const tn_graph *graph)
{
    bool *needed = tn_alloc(b->module->value_count, sizeof *needed);
    uint64_t bytes = 0;
    if (!needed)
        return !tn_build_check(b, tn_fail_memory(b->err));
    for (size_t i = 0; i < graph->output_count; i++)
        needed[graph->outputs[i]->id] = true;
    for (size_t n = graph->node_count; n-- > 0;) {
        const tn_node *node = graph->nodes[n];
        if (tn_is_tosa(node, TN_TOSA_RESHAPE) && !needed[node->outputs[0]->id])
            continue;
        if (tn_is_tosa(node, TN_TOSA_TRANSPOSE)) {
            const tn_value *input = node->inputs[0];
            if (!needed[node->outputs[0]->id])
                continue;
            if (!tn_value_is_constant(input) && !moves_nothing(&input->shape, perms_of(node).items))
                bytes += tn_value_bytes(input);
        }
        for (size_t i = 0; i < node->input_count; i++)
            needed[node->inputs[i]->id] = true;
    }
    tn_free(needed);
    return bytes;
}

static size_t count_transposes(const tn_graph *graph)
{
    size_t count = 0;
    for (size_t n = 0; n < graph->node_count; n++)
        count += tn_is_tosa(graph->nodes[n], TN_TOSA_TRANSPOSE);
    return count;
}

void tn_sink_transposes(tn_builder *b)
{
    tn_graph *graph = b->graph;
    if (count_transposes(graph) < 2)
        return;
    uint64_t before = transposed_bytes(b, graph);
    tn_node_list old = tn_take_nodes(b);
    for (size_t n = 0; n < old.count && b->status == TN_OK; n++) {
        const tn_node *node = old.nodes[n];
        b->origin = node->origin;
        tn_node *copy = tn_build_node(b, node->op, node->inputs, node->input_count, node->outputs,
                                      node->output_count);
        if (b->status != TN_OK)
            return;
        copy->attrs = node->attrs;
        for (size_t i = 0; i < copy->input_count; i++)
            copy->inputs[i] = past_cancelled(copy->inputs[i]);
        graph->node_count--;
        if (copy->input_count == 0 || (!merge(b, copy) && !sink_past(b, copy)))
            tn_build_append(b, copy);
    }
    if (b->status != TN_OK || transposed_bytes(b, graph) < before)
        return;
    tn_take_nodes(b);
    for (size_t n = 0; n < old.count; n++) {
        tn_build_append(b, old.nodes[n]);
        for (size_t i = 0; i < old.nodes[n]->output_count; i++)
            old.nodes[n]->outputs[i]->producer = old.nodes[n];
    }
}
