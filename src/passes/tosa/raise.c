#include "passes/tosa/raise.h"

#include "base/memory.h"
#include "ir/rewrite.h"

enum {
    MOST_NODES = 128 /* of one pattern */
};

bool tn_read_scaling(const tn_value *value, tn_dtype from, tn_dtype to, tn_scaling *out_scaling)
{
    const tn_node *node = tn_made_by(value, TN_TOSA_RESCALE);
    if (!node || node->inputs[0]->dtype != from || value->dtype != to ||
        !tn_attr_int(&node->attrs, "scale32") || tn_attr_int(&node->attrs, "input_unsigned") ||
        tn_attr_int(&node->attrs, "output_unsigned"))
        return false;
    int64_t numbers[4];
    for (size_t i = 0; i < 4; i++) {
        const tn_value *parameter = node->inputs[1 + i];
        if (!tn_value_is_constant(parameter) || tn_value_count(parameter) != 1)
            return false;
        numbers[i] = tn_constant_int(parameter, 0);
    }
    *out_scaling = (tn_scaling){node->inputs[0], numbers[0], numbers[1], numbers[2], numbers[3]};
    /* Up to a shift of 31, rounding once and twice are the same. */
    int64_t rounding = tn_attr_int(&node->attrs, "rounding_mode");
    return (from != TN_INT32 || !numbers[2]) && (to != TN_INT32 || !numbers[3]) &&
           (rounding == TN_DOUBLE_ROUND || (rounding == TN_SINGLE_ROUND && numbers[1] <= 31));
}

int tn_scaling_left_shift(const tn_scaling *scaling)
{
    /* Below a shift of 9, a difference of 255 breaks a REQUIRE. */
    bool exact = scaling->multiplier == 1 << 30 && scaling->shift >= 9 && scaling->shift <= 30;
    return exact ? 30 - (int)scaling->shift : -1;
}

/* A pattern's inputs and then its nodes' outputs, in an order that they can run in. */
typedef struct members {
    tn_value *values[MOST_NODES], *twins[MOST_NODES];
    size_t count;
} members;

static tn_value *twin_of(const members *m, tn_value *value)
{
    for (size_t i = 0; i < m->count; i++)
        if (m->values[i] == value)
            return m->twins[i];
    return tn_value_is_constant(value) ? value : NULL;
}

static bool gather(members *m, tn_value *value, size_t depth)
{
    if (twin_of(m, value))
        return true;
    const tn_node *node = value->producer;
    if (!node || node->output_count != 1 || depth == MOST_NODES)
        return false;
    for (size_t i = 0; i < node->input_count; i++)
        if (!gather(m, node->inputs[i], depth + 1))
            return false;
    if (m->count == MOST_NODES)
        return false;
    m->values[m->count] = m->twins[m->count] = value;
    m->count++;
    return true;
}

static tn_graph *copy_as_body(tn_builder *b, members *m, const tn_pattern *pattern)
{
    tn_graph *body = tn_build_graph(b, pattern->name);
    for (size_t i = 0; i < m->count; i++) {
        m->twins[i] = tn_build_value_like(b, m->values[i]);
        m->twins[i]->data = NULL;
        if (i < pattern->input_count)
            continue;
        const tn_node *node = m->values[i]->producer;
        b->origin = node->origin;
        tn_node *copy =
            tn_build_node(b, node->op, node->inputs, node->input_count, &m->twins[i], 1);
        for (size_t k = 0; k < copy->input_count; k++)
            copy->inputs[k] = twin_of(m, node->inputs[k]);
        tn_copy_attrs(b, &copy->attrs, &node->attrs);
    }
    tn_build_inputs(b, m->twins, pattern->input_count);
    tn_build_outputs(b, &m->twins[m->count - 1], 1);
    return body;
}

/* Turns `last` into the composite. Its other nodes lose their operator unless still needed. */
static void wrap(tn_builder *b, tn_node *last, tn_pattern *pattern, uint32_t *uses)
{
    members m = {.count = pattern->input_count};
    for (size_t i = 0; i < m.count; i++)
        m.values[i] = m.twins[i] = pattern->inputs[i];
    if (!gather(&m, last->outputs[0], 0))
        return;
    tn_set_string(b, &pattern->parameters, "name", pattern->name);
    tn_set_graph(b, &pattern->parameters, "body", copy_as_body(b, &m, pattern));
    if (b->status != TN_OK)
        return;
    for (size_t i = 0; i < pattern->input_count; i++)
        uses[pattern->inputs[i]->id]++;
    for (size_t i = m.count; i-- > pattern->input_count;) {
        tn_node *node = m.values[i]->producer;
        if (node != last && uses[m.values[i]->id])
            continue;
        for (size_t k = 0; k < node->input_count; k++)
            uses[node->inputs[k]->id]--;
        node->op = NULL;
    }
    last->op = tn_tosa_op(TN_TOSA_COMPOSITE);
    last->attrs = pattern->parameters;
    last->input_count = pattern->input_count; /* a RESCALE's list has room */
    for (size_t i = 0; i < pattern->input_count; i++)
        last->inputs[i] = pattern->inputs[i];
}

static void raise_graph(tn_builder *b, tn_graph *graph, bool checked, uint32_t *uses)
{
    for (size_t n = 0; n < graph->node_count && b->status == TN_OK; n++) {
        tn_node *node = graph->nodes[n];
        tn_pattern found = {0};
        if (tn_is_tosa(node, TN_TOSA_RESCALE) && node->outputs[0]->dtype == TN_INT8 &&
            (tn_find_quantized_add(b, node, &found) || tn_find_quantized_mean(b, node, &found) ||
             (!checked && tn_find_quantized_softmax(b, node, &found))))
            wrap(b, node, &found, uses);
    }
    size_t kept = 0;
    for (size_t n = 0; n < graph->node_count; n++)
        if (graph->nodes[n]->op)
            graph->nodes[kept++] = graph->nodes[n];
        else
            graph->nodes[n]->outputs[0]->producer = NULL;
    graph->node_count = kept;
}

tn_status tn_raise_composites(tn_module *module, bool checked, tn_error *err)
{
    uint32_t *uses = tn_count_uses(module);
    if (!uses)
        return tn_fail_memory(err);
    tn_builder b;
    tn_builder_init(&b, module, err);
    for (size_t g = 0, count = module->graph_count; g < count; g++)
        raise_graph(&b, module->graphs[g], checked, uses);
    tn_free(uses);
    return b.status;
}
