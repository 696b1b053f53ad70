#include "tosa/signs.h"

#include "tosa/ops.h"

enum {
    INPUT_ZP = 3,
    OUTPUT_ZP = 4
};

/* What becomes of a value, through any moves. */
enum {
    READ_UNSIGNED = 1,
    READ_OTHERWISE = 2,
    RETURNED = 4
};

static bool could_be_unsigned(const tn_value *value)
{
    return (value->dtype == TN_INT8 || value->dtype == TN_INT16) && !value->block_size;
}

static bool is_whole(const tn_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (!node->inputs[i])
            return false;
    return node->input_count && node->output_count == 1;
}

static bool is_move(const tn_node *node)
{
    return (tn_is_tosa(node, TN_TOSA_RESHAPE) || tn_is_tosa(node, TN_TOSA_TRANSPOSE) ||
            tn_is_tosa(node, TN_TOSA_SLICE) || tn_is_tosa(node, TN_TOSA_REVERSE) ||
            tn_is_tosa(node, TN_TOSA_TILE)) &&
           is_whole(node) && node->inputs[0]->dtype == node->outputs[0]->dtype;
}

/* Whether the node is a RESCALE that takes the side of this zero point for unsigned. */
static bool says_unsigned(const tn_node *node, size_t zero_point)
{
    if (!tn_is_tosa(node, TN_TOSA_RESCALE) || !is_whole(node) || node->input_count <= OUTPUT_ZP)
        return false;
    const tn_value *side = zero_point == INPUT_ZP ? node->inputs[0] : node->outputs[0];
    return tn_attr_int(&node->attrs,
                       zero_point == INPUT_ZP ? "input_unsigned" : "output_unsigned") &&
           could_be_unsigned(side) && node->inputs[zero_point]->dtype == side->dtype &&
           tn_value_is_constant(node->inputs[zero_point]);
}

static void find_fates(const tn_graph *graph, uint8_t *fates)
{
    for (size_t i = 0; i < graph->output_count; i++)
        fates[graph->outputs[i]->id] |= RETURNED;
    for (size_t n = graph->node_count; n--;) {
        const tn_node *node = graph->nodes[n];
        for (size_t i = 0; i < node->input_count; i++)
            if (node->inputs[i])
                fates[node->inputs[i]->id] |= i > 0           ? READ_OTHERWISE
                                              : is_move(node) ? fates[node->outputs[0]->id]
                                              : says_unsigned(node, INPUT_ZP) ? READ_UNSIGNED
                                                                              : READ_OTHERWISE;
    }
}

const bool *tn_tosa_find_unsigned(tn_builder *b)
{
    uint8_t *fates = tn_build_array(b, b->module->value_count, sizeof *fates);
    bool *is_unsigned = tn_build_array(b, b->module->value_count, sizeof *is_unsigned);
    if (!is_unsigned || !b->module->graph_count)
        return is_unsigned;
    const tn_graph *graph = b->module->graphs[0];
    find_fates(graph, fates);
    for (size_t i = 0; i < graph->input_count; i++)
        is_unsigned[graph->inputs[i]->id] =
            (fates[graph->inputs[i]->id] & ~RETURNED) == READ_UNSIGNED;
    for (size_t n = 0; n < graph->node_count; n++) {
        const tn_node *node = graph->nodes[n];
        if (is_move(node))
            is_unsigned[node->outputs[0]->id] = is_unsigned[node->inputs[0]->id];
        else if (says_unsigned(node, OUTPUT_ZP))
            is_unsigned[node->outputs[0]->id] =
                (fates[node->outputs[0]->id] & ~READ_UNSIGNED) == RETURNED;
    }
    return is_unsigned;
}

static tn_value *make_unsigned(tn_value *value)
{
    value->dtype = value->dtype == TN_INT8 ? TN_UINT8 : TN_UINT16;
    value->sign_is_inferred = true;
    return value;
}

tn_status tn_tosa_infer_signs(tn_module *module, tn_error *err)
{
    tn_builder b;
    tn_builder_init(&b, module, err);
    size_t count = module->value_count;
    const bool *is_unsigned = tn_tosa_find_unsigned(&b);
    for (size_t n = 0; is_unsigned && module->graph_count && n < module->graphs[0]->node_count;
         n++) {
        tn_node *node = module->graphs[0]->nodes[n];
        for (size_t zp = INPUT_ZP; zp <= OUTPUT_ZP; zp++)
            if (says_unsigned(node, zp) &&
                is_unsigned[(zp == INPUT_ZP ? node->inputs : node->outputs)[0]->id])
                node->inputs[zp] = make_unsigned(tn_build_value_like(&b, node->inputs[zp]));
    }
    for (size_t id = 0; is_unsigned && id < count; id++)
        if (is_unsigned[id])
            make_unsigned(module->values[id]);
    return b.status;
}

void tn_tosa_forget_signs(tn_module *module)
{
    for (size_t id = 0; id < module->value_count; id++) {
        tn_value *value = module->values[id];
        if (value->sign_is_inferred)
            value->dtype = value->dtype == TN_UINT8 ? TN_INT8 : TN_INT16;
        value->sign_is_inferred = false;
    }
}
