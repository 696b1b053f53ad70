#include "builders/fold.h"

#include "base/memory.h"
#include "reference/reference.h"
#include "tosa/work.h"

enum {
    FREE_BYTES = 1 << 20,
    SPARING_FREE_BYTES = 64 << 10,
    MOST_GROWTH = 8 /* from 4-bit weights to floats */
};

static uint64_t total_bytes(tn_value *const *values, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i] ? tn_value_bytes(values[i]) : 0;
    return total;
}

bool tn_is_worth_folding(const tn_builder *b, const tn_node *node, uint64_t result_bytes)
{
    uint64_t free_bytes = b->folding == TN_FOLD_SPARINGLY ? SPARING_FREE_BYTES : FREE_BYTES;
    return b->folding == TN_FOLD_ANY_SIZE ||
           result_bytes <= free_bytes + MOST_GROWTH * total_bytes(node->inputs, node->input_count);
}

static bool is_empty(const tn_value *value)
{
    for (int axis = 0; axis < value->shape.rank; axis++)
        if (value->shape.dims[axis] == 0)
            return true;
    return false;
}

bool tn_has_known_inputs(const tn_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (!tn_value_is_constant(node->inputs[i]) && !is_empty(node->inputs[i]))
            return tn_is_tosa(node, TN_TOSA_DIM);
    return true;
}

static void make_constant(tn_value *value, const void *data)
{
    value->data = data;
    value->producer = NULL;
}

static tn_status compute(tn_builder *b, const tn_node *node, tn_error *err)
{
    static const int64_t unread;
    const void **inputs = tn_build_array(b, node->input_count, sizeof *inputs);
    void **outputs = tn_build_array(b, node->output_count, sizeof *outputs);
    for (size_t i = 0; inputs && i < node->input_count; i++)
        inputs[i] = node->inputs[i]->data ? node->inputs[i]->data : &unread;
    for (size_t i = 0; outputs && i < node->output_count; i++)
        outputs[i] = tn_build_array(b, tn_value_bytes(node->outputs[i]), 1);
    if (!outputs || b->status != TN_OK)
        return b->status;
    TN_TRY(tn_reference_node(node, inputs, outputs, b->module->wraps, err));
    for (size_t i = 0; i < node->output_count; i++)
        make_constant(node->outputs[i], outputs[i]);
    return TN_OK;
}

bool tn_fold_node(tn_builder *b, const tn_node *node)
{
    if (!tn_has_known_inputs(node) || b->folding == TN_FOLD_NOTHING)
        return false;
    if (tn_tosa_has(node, TN_HAS_EFFECT | TN_HOLDS_GRAPH | TN_USES_VARIABLE) &&
        !tn_tosa_has(node, TN_SHAPE_OPERATOR))
        return false;
    if ((tn_is_tosa(node, TN_TOSA_RESHAPE) || tn_is_tosa(node, TN_TOSA_IDENTITY)) &&
        node->inputs[0]->data) {
        make_constant(node->outputs[0], node->inputs[0]->data);
        return true;
    }
    tn_error later;
    return tn_is_worth_folding(b, node, total_bytes(node->outputs, node->output_count)) &&
           tn_budget_spend(tn_tosa_work(node)) && compute(b, node, &later) == TN_OK;
}

bool tn_fold_shape(tn_builder *b, const tn_node *node)
{
    if (b->status != TN_OK || !tn_tosa_has(node, TN_SHAPE_OPERATOR) || !tn_has_known_inputs(node))
        return false;
    tn_build_check(b, compute(b, node, b->err));
    return true;
}
