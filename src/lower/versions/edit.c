#include "lower/versions/edit.h"

#include "base/floats.h"
#include "base/memory.h"
#include "reference/reference.h"
#include "tosa/check.h"
#include "tosa/work.h"

enum {
    MAX_FOLDED_INPUTS = 5,
    MAX_FOLDED_GROWTH = 1 << 20 /* bytes; a larger result than its inputs by this stays a node */
};

/* The name of a value that the current step has made, and that no other node or graph knows. */
static char fresh[1];

void tn_edit_nodes(tn_builder *b, void (*step)(tn_builder *b, tn_node *node, void *context),
                   void *context)
{
    for (size_t g = 0; b->status == TN_OK && g < b->module->graph_count; g++) {
        tn_graph *graph = b->graph = b->module->graphs[g];
        tn_node **nodes = graph->nodes;
        size_t count = graph->node_count;
        graph->nodes = NULL;
        graph->node_count = graph->node_capacity = 0;
        for (size_t n = 0; n < count && b->status == TN_OK; n++) {
            b->origin = nodes[n]->origin;
            size_t first = b->module->value_count;
            step(b, nodes[n], context);
            for (size_t id = first; id < b->module->value_count; id++)
                if (b->module->values[id]->name == fresh)
                    b->module->values[id]->name = "";
        }
    }
    b->origin = (tn_origin){0};
}

void tn_edit_inputs(tn_builder *b, tn_node *node, size_t first, tn_value *const *inputs,
                    size_t count)
{
    tn_value **all = tn_build_array(b, first + count, sizeof *all);
    if (!all)
        return;
    for (size_t i = 0; i < first + count; i++)
        all[i] = i < first ? node->inputs[i] : inputs[i - first];
    node->inputs = all;
    node->input_count = first + count;
}

tn_value *tn_edit_redirect(tn_builder *b, tn_node *node, tn_dtype dtype, const tn_shape *shape)
{
    tn_value *output = tn_build_value(b, dtype, shape);
    tn_build_append(b, node);
    if (b->status == TN_OK) {
        output->name = fresh;
        output->producer = node;
        node->outputs[0] = output;
    }
    return output;
}

void tn_edit_define(tn_builder *b, tn_value *output, tn_value *result)
{
    const tn_graph *graph = b->graph;
    if (b->status != TN_OK)
        return;
    tn_node *last = graph->node_count ? graph->nodes[graph->node_count - 1] : NULL;
    if (last && last == result->producer && result->name == fresh) {
        last->outputs[0] = output;
        output->producer = last;
    } else {
        tn_build_node(b, tn_tosa_op(TN_TOSA_IDENTITY), &result, 1, &output, 1);
    }
}

tn_node *tn_edit_begin(tn_builder *b, tn_tosa_id id, tn_value *const *inputs, size_t count,
                       tn_dtype dtype)
{
    tn_value *output = tn_build_op(b, tn_tosa_op(id), inputs, count, dtype, &(tn_shape){0});
    output->name = fresh;
    return output->producer;
}

static void fold(tn_builder *b, tn_node *node)
{
    const void *inputs[MAX_FOLDED_INPUTS];
    size_t allowed = MAX_FOLDED_GROWTH;
    for (size_t i = 0; i < node->input_count; i++) {
        if (i == MAX_FOLDED_INPUTS || !tn_value_is_constant(node->inputs[i]))
            return;
        inputs[i] = node->inputs[i]->data;
        allowed += 4 * tn_value_bytes(node->inputs[i]);
    }
    tn_value *output = node->outputs[0];
    bool is_worth_it = tn_value_bytes(output) <= allowed && tn_budget_spend(tn_tosa_work(node));
    void *data = is_worth_it ? tn_build_array(b, tn_value_bytes(output), 1) : NULL;
    tn_error err;
    if (!data || tn_reference_node(node, inputs, &data, b->module->wraps, &err) != TN_OK)
        return; /* a run will meet the failure */
    output->data = data;
    output->producer = NULL;
    b->graph->node_count--;
}

tn_value *tn_edit_end(tn_builder *b, tn_node *node)
{
    tn_tosa_infer(b, node);
    if (b->status == TN_OK)
        fold(b, node);
    return b->status == TN_OK ? node->outputs[0] : tn_build_fail(b, b->status, "failed already");
}

tn_value *tn_edit_op(tn_builder *b, tn_tosa_id id, tn_value *const *inputs, size_t count)
{
    return tn_edit_end(b, tn_edit_begin(b, id, inputs, count, TN_DTYPE_NONE));
}

static tn_value *single(tn_builder *b, tn_dtype dtype, int rank, void **data)
{
    tn_shape shape = {rank};
    for (int axis = 0; axis < rank; axis++)
        shape.dims[axis] = 1;
    return tn_build_blank_constant(b, dtype, &shape, data);
}

tn_value *tn_edit_int(tn_builder *b, tn_dtype dtype, int rank, int64_t value)
{
    if (tn_dtype_is_float(dtype))
        return tn_edit_float(b, dtype, rank, (double)value);
    void *data;
    tn_value *constant = single(b, dtype, rank, &data);
    if (data)
        tn_store_int(dtype, data, 0, dtype == TN_BOOL ? value != 0 : value);
    return constant;
}

tn_value *tn_edit_float(tn_builder *b, tn_dtype dtype, int rank, double value)
{
    void *data;
    tn_value *constant = single(b, dtype, rank, &data);
    if (data)
        tn_store_float(dtype, data, 0, value);
    return constant;
}

tn_value *tn_edit_shape(tn_builder *b, const int64_t *items, size_t count)
{
    return tn_build_int_list(b, TN_SHAPE, items, count);
}

tn_value *tn_edit_reshape(tn_builder *b, tn_value *x, const tn_shape *shape)
{
    if (tn_shape_equal(&x->shape, shape))
        return x;
    if (tn_value_is_constant(x) && !x->block_size &&
        tn_shape_count(shape) == tn_shape_count(&x->shape))
        return tn_build_constant(b, x->dtype, shape, x->data);
    return tn_edit_op(b, TN_TOSA_RESHAPE,
                      TN_VALUES(x, tn_edit_shape(b, shape->dims, (size_t)shape->rank)));
}

tn_value *tn_edit_cast(tn_builder *b, tn_value *x, tn_dtype dtype)
{
    return x->dtype == dtype ? x : tn_edit_end(b, tn_edit_begin(b, TN_TOSA_CAST, &x, 1, dtype));
}

tn_value *tn_edit_slice(tn_builder *b, tn_value *x, int axis, int64_t start, int64_t size)
{
    if (start == 0 && size == x->shape.dims[axis])
        return x;
    tn_shape starts = {x->shape.rank}, sizes = x->shape;
    starts.dims[axis] = start;
    sizes.dims[axis] = size;
    return tn_edit_op(b, TN_TOSA_SLICE,
                      TN_VALUES(x, tn_edit_shape(b, starts.dims, (size_t)starts.rank),
                                tn_edit_shape(b, sizes.dims, (size_t)sizes.rank)));
}

tn_value *tn_edit_with(tn_builder *b, tn_tosa_id id, tn_value *x, int64_t y)
{
    return tn_edit_op(b, id, TN_VALUES(x, tn_edit_int(b, x->dtype, x->shape.rank, y)));
}

tn_value *tn_edit_saturate(tn_builder *b, tn_value *x, tn_dtype range, tn_dtype dtype)
{
    if (tn_dtype_min(range) > tn_dtype_min(x->dtype))
        x = tn_edit_with(b, TN_TOSA_MAXIMUM, x, tn_dtype_min(range));
    if (tn_dtype_max(range) < tn_dtype_max(x->dtype))
        x = tn_edit_with(b, TN_TOSA_MINIMUM, x, tn_dtype_max(range));
    return tn_edit_cast(b, x, dtype);
}

tn_value *tn_edit_mul(tn_builder *b, tn_value *x, tn_value *y)
{
    return tn_edit_op(b, TN_TOSA_MUL, TN_VALUES(x, y, tn_edit_int(b, TN_INT8, 1, 0)));
}

tn_value *tn_edit_along(tn_builder *b, tn_tosa_id id, tn_value *const *inputs, size_t count,
                        int axis)
{
    tn_node *node = tn_edit_begin(b, id, inputs, count, TN_DTYPE_NONE);
    tn_set_int(b, &node->attrs, "axis", axis);
    return tn_edit_end(b, node);
}

bool tn_takes_nan_mode(const tn_node *node)
{
    static const tn_tosa_id takers[] = {
        TN_TOSA_ARGMAX,    TN_TOSA_ARGMIN,  TN_TOSA_MAX_POOL2D, TN_TOSA_MAX_POOL2D_ADAPTIVE,
        TN_TOSA_CLAMP,     TN_TOSA_MAXIMUM, TN_TOSA_MINIMUM,    TN_TOSA_REDUCE_MAX,
        TN_TOSA_REDUCE_MIN};
    for (size_t i = 0; i < TN_COUNT_OF(takers); i++)
        if (tn_is_tosa(node, takers[i]))
            return true;
    return false;
}
