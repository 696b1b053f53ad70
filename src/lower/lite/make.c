/* Nodes, constants, graphs and arithmetic. make_layout.c has the operators that move elements. */
#include "lower/lite/make.h"

#include <math.h>
#include <string.h>

#include "base/floats.h"
#include "base/memory.h"
#include "reference/reference.h"
#include "tosa/check.h"
#include "tosa/work.h"

enum {
    /* A result may be this much larger than its operands and still become a constant. Past that,
     * as when a scalar is tiled, it is cheaper to compute it in every run. */
    FOLD_GROWTH = 8,
    FOLD_ALLOWANCE = 64 << 10,
    MOST_FOLDED_OUTPUTS = 8
};

static bool all_constant(tn_value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!tn_value_is_constant(values[i]))
            return false;
    return true;
}

static uint64_t total_bytes(tn_value *const *values, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += tn_value_bytes(values[i]);
    return total;
}

static bool is_foldable(const tn_lowering *l, const tn_node *node)
{
    return !tn_tosa_has(node, TN_HAS_EFFECT | TN_HOLDS_GRAPH | TN_USES_VARIABLE) &&
           all_constant(node->inputs, node->input_count) &&
           node->output_count <= MOST_FOLDED_OUTPUTS &&
           (l->initialising ||
            total_bytes(node->outputs, node->output_count) <=
                FOLD_ALLOWANCE + FOLD_GROWTH * total_bytes(node->inputs, node->input_count)) &&
           tn_budget_spend(tn_tosa_work(node));
}

/* A node that fails, as on a bad index, stays in the graph and fails if a run reaches it. */
static void fold_last_node(tn_builder *b, const tn_node *node)
{
    void *outputs[MOST_FOLDED_OUTPUTS];
    const void **inputs = tn_build_array(b, node->input_count, sizeof *inputs);
    for (size_t i = 0; inputs && i < node->input_count; i++)
        inputs[i] = node->inputs[i]->data;
    for (size_t i = 0; i < node->output_count; i++)
        outputs[i] = tn_build_array(b, tn_value_bytes(node->outputs[i]), 1);
    tn_error ignored;
    if (b->status != TN_OK || tn_reference_node(node, inputs, outputs, true, &ignored) != TN_OK)
        return;
    for (size_t i = 0; i < node->output_count; i++) {
        node->outputs[i]->data = outputs[i];
        node->outputs[i]->producer = NULL;
    }
    b->graph->node_count--;
}

tn_node *tn_start_op(tn_lowering *l, tn_tosa_id id, tn_value *const *inputs, size_t input_count,
                     tn_dtype dtype)
{
    tn_value *outputs[MOST_FOLDED_OUTPUTS];
    int declared = tn_tosa_info_of(id)->output_count;
    size_t count = declared == TN_LIST ? 1 : (size_t)tn_min(declared, MOST_FOLDED_OUTPUTS);
    for (size_t i = 0; i < count; i++)
        outputs[i] = tn_build_value(&l->b, dtype, &(tn_shape){0});
    return tn_build_node(&l->b, tn_tosa_op(id), inputs, input_count, outputs, count);
}

tn_value *tn_finish_op(tn_lowering *l, tn_node *node)
{
    tn_builder *b = &l->b;
    if (b->status == TN_OK)
        tn_tosa_infer(b, node);
    if (b->status != TN_OK)
        return tn_build_value(b, TN_INT8, &(tn_shape){0});
    if (b->graph->nodes[b->graph->node_count - 1] == node && is_foldable(l, node))
        fold_last_node(b, node);
    return node->output_count ? node->outputs[0] : NULL;
}

tn_value *tn_make_int(tn_lowering *l, tn_dtype dtype, int64_t value)
{
    void *data;
    tn_value *constant = tn_build_blank_constant(&l->b, dtype, &(tn_shape){0}, &data);
    if (data && tn_dtype_is_float(dtype))
        tn_store_float(dtype, data, 0, (double)value);
    else if (data)
        tn_store_int(dtype, data, 0, value);
    return constant;
}

tn_value *tn_make_float(tn_lowering *l, double value)
{
    return tn_make_filled(l, TN_FLOAT32, &(tn_shape){0}, value);
}

tn_value *tn_make_filled(tn_lowering *l, tn_dtype dtype, const tn_shape *shape, double value)
{
    void *data;
    tn_value *constant = tn_build_blank_constant(&l->b, dtype, shape, &data);
    bool is_blank = value == 0 && !signbit(value);
    size_t count = data && !is_blank ? tn_value_count(constant) : 0;
    for (size_t i = 0; i < count; i++)
        tn_store_float(dtype, data, i, value);
    return constant;
}

tn_value *tn_make_zero_point(tn_lowering *l, tn_dtype dtype, int64_t value)
{
    return tn_make_filled(l, dtype, &TN_SHAPE_OF(1), (double)value);
}

tn_value *tn_make_shape(tn_lowering *l, const int64_t *items, size_t count)
{
    return tn_build_int_list(&l->b, TN_SHAPE, items, count);
}

tn_value *tn_make_iota(tn_lowering *l, int64_t count)
{
    void *data;
    tn_value *constant = tn_build_blank_constant(&l->b, TN_INT32, &TN_SHAPE_OF(count), &data);
    for (int64_t i = 0; data && i < count; i++)
        ((int32_t *)data)[i] = (int32_t)i;
    return constant;
}

tn_value *tn_make_unary(tn_lowering *l, tn_tosa_id id, tn_value *x)
{
    if (id != TN_TOSA_NEGATE)
        return tn_finish_op(l, tn_start_op(l, id, &x, 1, TN_DTYPE_NONE));
    tn_value *zero = tn_make_zero_point(l, x->dtype, 0);
    return tn_finish_op(l, tn_start_op(l, id, TN_VALUES(x, zero, zero), TN_DTYPE_NONE));
}

static void match_ranks(tn_lowering *l, tn_value **values, size_t count)
{
    int rank = 0;
    for (size_t i = 0; i < count; i++)
        rank = (int)tn_max(rank, values[i]->shape.rank);
    for (size_t i = 0; i < count; i++)
        values[i] = tn_make_rank(l, values[i], rank);
}

tn_value *tn_make_binary(tn_lowering *l, tn_tosa_id id, tn_value *x, tn_value *y)
{
    if (id == TN_TOSA_MUL)
        return tn_make_mul(l, x, y);
    if (id == TN_TOSA_ARITHMETIC_RIGHT_SHIFT)
        return tn_make_shift_right(l, x, y, false);
    tn_value *operands[] = {x, y};
    match_ranks(l, operands, 2);
    tn_node *node = tn_start_op(l, id, operands, 2, TN_DTYPE_NONE);
    if (id == TN_TOSA_MAXIMUM || id == TN_TOSA_MINIMUM)
        tn_set_int(&l->b, &node->attrs, "nan_mode", TN_NAN_PROPAGATE);
    return tn_finish_op(l, node);
}

tn_value *tn_make_with(tn_lowering *l, tn_tosa_id id, tn_value *x, double y)
{
    if ((y == 0 && (id == TN_TOSA_ADD || id == TN_TOSA_SUB)) ||
        (y == 1 && id == TN_TOSA_MUL && tn_dtype_is_float(x->dtype)))
        return x;
    tn_shape ones = {x->shape.rank};
    for (int axis = 0; axis < ones.rank; axis++)
        ones.dims[axis] = 1;
    return tn_make_binary(l, id, x, tn_make_filled(l, x->dtype, &ones, y));
}

tn_value *tn_make_add(tn_lowering *l, tn_value *x, tn_value *y)
{
    return tn_make_binary(l, TN_TOSA_ADD, x, y);
}

tn_value *tn_make_sub(tn_lowering *l, tn_value *x, tn_value *y)
{
    return tn_make_binary(l, TN_TOSA_SUB, x, y);
}

tn_value *tn_make_mul(tn_lowering *l, tn_value *x, tn_value *y)
{
    return tn_make_mul_shifted(l, x, y, 0);
}

tn_value *tn_make_mul_shifted(tn_lowering *l, tn_value *x, tn_value *y, int shift)
{
    tn_value *operands[] = {x, y, tn_build_int_list(&l->b, TN_INT8, TN_INTS(shift))};
    match_ranks(l, operands, 2);
    bool widens = tn_dtype_is_integer(x->dtype) && tn_dtype_bits(x->dtype) < 32;
    return tn_finish_op(l, tn_start_op(l, TN_TOSA_MUL, operands, 3, widens ? TN_INT32 : x->dtype));
}

tn_value *tn_make_shift_right(tn_lowering *l, tn_value *x, tn_value *amount, bool round)
{
    tn_value *operands[] = {x, amount};
    match_ranks(l, operands, 2);
    tn_node *node = tn_start_op(l, TN_TOSA_ARITHMETIC_RIGHT_SHIFT, operands, 2, TN_DTYPE_NONE);
    tn_set_int(&l->b, &node->attrs, "round", round);
    return tn_finish_op(l, node);
}

tn_value *tn_make_select(tn_lowering *l, tn_value *condition, tn_value *yes, tn_value *no)
{
    tn_value *operands[] = {condition, yes, no};
    match_ranks(l, operands, 3);
    return tn_finish_op(l, tn_start_op(l, TN_TOSA_SELECT, operands, 3, TN_DTYPE_NONE));
}

tn_value *tn_make_cast(tn_lowering *l, tn_value *x, tn_dtype dtype)
{
    return x->dtype == dtype ? x : tn_finish_op(l, tn_start_op(l, TN_TOSA_CAST, &x, 1, dtype));
}

static tn_value *clamp_integers(tn_lowering *l, tn_value *x, double low, double high)
{
    int64_t least = tn_dtype_min(x->dtype), most = tn_dtype_max(x->dtype);
    bool cuts_below = low > (double)least, cuts_above = high < (double)most;
    /* TOSA's CLAMP takes only narrow integers. */
    if (tn_dtype_bits(x->dtype) > 16 || (!cuts_below && !cuts_above)) {
        x = cuts_below ? tn_make_with(l, TN_TOSA_MAXIMUM, x, low) : x;
        return cuts_above ? tn_make_with(l, TN_TOSA_MINIMUM, x, high) : x;
    }
    tn_node *node = tn_start_op(l, TN_TOSA_CLAMP, &x, 1, TN_DTYPE_NONE);
    tn_set_int(&l->b, &node->attrs, "min_val", cuts_below ? (int64_t)fmin(low, most) : least);
    tn_set_int(&l->b, &node->attrs, "max_val", cuts_above ? (int64_t)fmax(high, least) : most);
    tn_set_int(&l->b, &node->attrs, "nan_mode", TN_NAN_PROPAGATE);
    return tn_finish_op(l, node);
}

tn_value *tn_make_clamp(tn_lowering *l, tn_value *x, double low, double high)
{
    if (!tn_dtype_is_float(x->dtype))
        return clamp_integers(l, x, low, high);
    if (low == -INFINITY && high == INFINITY)
        return x;
    tn_node *node = tn_start_op(l, TN_TOSA_CLAMP, &x, 1, TN_DTYPE_NONE);
    tn_set_float(&l->b, &node->attrs, "min_val", tn_round_float(x->dtype, low));
    tn_set_float(&l->b, &node->attrs, "max_val", tn_round_float(x->dtype, high));
    tn_set_int(&l->b, &node->attrs, "nan_mode", TN_NAN_PROPAGATE);
    return tn_finish_op(l, node);
}

tn_value *tn_make_table(tn_lowering *l, tn_value *x, const int8_t table[256])
{
    void *data;
    tn_value *entries = tn_build_blank_constant(&l->b, TN_INT8, &TN_SHAPE_OF(256), &data);
    if (data)
        memcpy(data, table, 256);
    return tn_finish_op(l, tn_start_op(l, TN_TOSA_TABLE, TN_VALUES(x, entries), TN_INT8));
}

tn_value *tn_make_reduce(tn_lowering *l, tn_tosa_id id, tn_value *x, uint32_t axes)
{
    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (!(axes >> axis & 1) || x->shape.dims[axis] == 1)
            continue;
        tn_node *node = tn_start_op(l, id, &x, 1, TN_DTYPE_NONE);
        tn_set_int(&l->b, &node->attrs, "axis", axis);
        if (id == TN_TOSA_REDUCE_MAX || id == TN_TOSA_REDUCE_MIN)
            tn_set_int(&l->b, &node->attrs, "nan_mode", TN_NAN_PROPAGATE);
        x = tn_finish_op(l, node);
    }
    return x;
}

tn_value *tn_make_matmul(tn_lowering *l, tn_value *x, tn_value *y, int64_t x_zero_point,
                         int64_t y_zero_point)
{
    tn_value *x_zero = tn_make_zero_point(l, x->dtype, x_zero_point);
    tn_value *y_zero = tn_make_zero_point(l, y->dtype, y_zero_point);
    tn_dtype dtype = x->dtype == TN_INT8 ? TN_INT32 : x->dtype == TN_INT16 ? TN_INT48 : x->dtype;
    return tn_finish_op(l, tn_start_op(l, TN_TOSA_MATMUL, TN_VALUES(x, y, x_zero, y_zero), dtype));
}

tn_value *tn_make_variable(tn_lowering *l, const char *name, const tn_value *like, double start)
{
    tn_value *variable = tn_make_filled(l, like->dtype, &like->shape, start);
    variable->name = name;
    variable->quant = like->quant;
    variable->is_variable = true;
    return variable;
}

tn_value *tn_make_variable_read(tn_lowering *l, tn_value *variable)
{
    tn_value *contents = tn_build_op(&l->b, tn_tosa_op(TN_TOSA_VARIABLE_READ), &variable, 1,
                                     variable->dtype, &variable->shape);
    contents->quant = variable->quant;
    return contents;
}

void tn_make_variable_write(tn_lowering *l, tn_value *variable, tn_value *contents)
{
    if (l->is_running && l->b.graph->id == 0)
        contents = tn_make_select(l, l->is_running, contents, tn_make_variable_read(l, variable));
    tn_build_node(&l->b, tn_tosa_op(TN_TOSA_VARIABLE_WRITE), TN_VALUES(variable, contents), NULL,
                  0);
}

tn_value **tn_begin_graph(tn_lowering *l, const char *name, tn_value *const *operands, size_t count,
                          tn_graph **out_outer)
{
    tn_builder *b = &l->b;
    *out_outer = b->graph;
    tn_build_graph(b, name);
    tn_value **inputs = tn_build_array(b, count, sizeof *inputs);
    for (size_t i = 0; inputs && i < count; i++) {
        inputs[i] = tn_build_value(b, operands[i]->dtype, &operands[i]->shape);
        inputs[i]->quant = operands[i]->quant;
    }
    tn_build_inputs(b, inputs, count);
    return b->status == TN_OK ? inputs : NULL;
}

tn_graph *tn_end_graph(tn_lowering *l, tn_graph *outer, tn_value *const *results, size_t count)
{
    tn_graph *graph = l->b.graph;
    tn_build_outputs(&l->b, results, count);
    l->b.graph = outer;
    return graph;
}

tn_composite tn_begin_composite(tn_lowering *l, const char *name, tn_value *const *operands,
                                size_t count)
{
    tn_composite composite = {.operand_count = count};
    tn_value **inputs = NULL;
    if (!all_constant(operands, count))
        inputs = tn_begin_graph(l, name, operands, count, &composite.outer);
    for (size_t i = 0; i < count; i++) {
        composite.operands[i] = operands[i];
        composite.inputs[i] = inputs ? inputs[i] : operands[i];
    }
    tn_set_string(&l->b, &composite.parameters, "name", name);
    return composite;
}

void tn_end_composite_list(tn_lowering *l, const tn_composite *composite, tn_value **results,
                           size_t count)
{
    if (!composite->outer)
        return;
    tn_graph *body = tn_end_graph(l, composite->outer, results, count);
    for (size_t i = 0; i < count; i++)
        results[i] = tn_build_value(&l->b, results[i]->dtype, &results[i]->shape);
    tn_node *node = tn_build_node(&l->b, tn_tosa_op(TN_TOSA_COMPOSITE), composite->operands,
                                  composite->operand_count, results, count);
    tn_copy_attrs(&l->b, &node->attrs, &composite->parameters);
    tn_set_graph(&l->b, &node->attrs, "body", body);
}

tn_value *tn_end_composite(tn_lowering *l, const tn_composite *composite, tn_value *result)
{
    tn_end_composite_list(l, composite, &result, 1);
    return result;
}
