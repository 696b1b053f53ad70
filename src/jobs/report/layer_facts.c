/* A layer is one operator of the file, which an upgrade may have spelt as several nodes. */
#include <string.h>

#include "jobs/report/facts.h"
#include "tools/listing.h"
#include "tools/summary.h"

typedef struct layer {
    const tn_node *node; /* the one that stands for it; NULL for an input */
    double multiply_adds;
    json_t *sources, *tensors, *constants;
} layer;

typedef struct collector {
    const tn_trace *trace;
    layer *layers;
    size_t count;
    layer **by_origin, **by_input; /* by a node's number in the file, and by a value's id */
    tn_arena arena;
} collector;

static layer *add_layer(collector *c, const tn_node *node)
{
    c->layers[c->count] = (layer){node, 0, json_array(), json_array(), json_array()};
    return &c->layers[c->count++];
}

static bool is_constant(const collector *c, const tn_value *value)
{
    const tn_traced *traced = c->trace->by_id[value->id];
    return traced ? traced->is_constant && traced->output < 0 : tn_value_is_constant(value);
}

/* Such as DEQUANTIZE of weights: it does not run, and its reader shows the constant. */
static bool is_folded(const collector *c, const tn_node *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (!is_constant(c, node->outputs[i]))
            return false;
    return node->output_count > 0;
}

static layer *layer_of(const collector *c, const tn_value *value)
{
    const tn_traced *traced = c->trace->by_id[value->id];
    const tn_node *node = traced ? traced->node : value->producer;
    return node ? c->by_origin[node->origin.index] : c->by_input[value->id];
}

static json_t *text_json(tn_buffer *text)
{
    json_t *json = text->failed ? NULL : tn_json_text(tn_buffer_text(text));
    tn_buffer_free(text);
    return json;
}

static json_t *constant_json(const tn_value *value)
{
    tn_buffer type = {0};
    tn_describe_type(&type, value);
    return json_pack("{so so sb}", "name", tn_json_text(value->name), "type", text_json(&type),
                     "is_state", value->is_variable);
}

static void add_node(collector *c, const tn_node *node)
{
    layer **place = &c->by_origin[node->origin.index];
    layer *own = *place = *place ? *place : add_layer(c, node);
    if (node->origin.op_name && strcmp(node->op->name, node->origin.op_name) == 0)
        own->node = node;
    own->multiply_adds += tn_node_multiply_adds(node);
    for (size_t i = 0; i < node->input_count; i++) {
        const tn_value *input = node->inputs[i];
        const layer *source = input ? layer_of(c, input) : NULL;
        if (source && source < own)
            own->sources = tn_json_push(own->sources, json_integer(source - c->layers));
        else if (input && (input->is_variable || is_constant(c, input)))
            own->constants = tn_json_push(own->constants, constant_json(input));
    }
}

static json_t *attrs_json(const tn_node *node)
{
    json_t *list = json_array();
    for (size_t i = 0; node && i < node->attrs.count; i++) {
        const tn_attr *attr = &node->attrs.items[i];
        tn_buffer value = {0};
        tn_describe_attr(&value, node->op, attr);
        list = tn_json_push(list, json_pack("[oo]", tn_json_text(attr->name), text_json(&value)));
    }
    return list;
}

static json_t *layer_json(const layer *l)
{
    const tn_origin *origin = l->node ? &l->node->origin : NULL;
    /* clang-format off */
    return json_pack("{so so so so so so so}",
        "node", origin ? json_integer(origin->index) : json_null(),
        "operator", tn_json_text(!origin ? "input" : origin->op_name ? origin->op_name : l->node->op->name),
        "attributes", attrs_json(l->node),
        "multiply_adds", tn_json_number(l->multiply_adds),
        "sources", l->sources,
        "constants", l->constants,
        "tensors", l->tensors);
    /* clang-format on */
}

static json_t *collect(collector *c)
{
    const tn_trace *trace = c->trace;
    const tn_graph *graph = trace->graph;
    for (size_t i = 0; i < graph->input_count; i++)
        c->by_input[graph->inputs[i]->id] = add_layer(c, NULL);
    for (size_t n = 0; n < graph->node_count; n++)
        if (!is_folded(c, graph->nodes[n]))
            add_node(c, graph->nodes[n]);
    for (const tn_traced *traced = trace->tensors; traced < trace->tensors + trace->count;
         traced++) {
        layer *own = layer_of(c, &traced->tensor);
        if (own)
            own->tensors = tn_json_push(own->tensors, tn_tensor_facts(traced));
    }
    json_t *list = json_array();
    for (size_t i = 0; i < c->count; i++)
        list = tn_json_push(list, layer_json(&c->layers[i]));
    return list;
}

json_t *tn_layer_facts(const tn_trace *trace)
{
    const tn_graph *graph = trace->graph;
    size_t origins = 0;
    for (size_t n = 0; n < graph->node_count; n++)
        if ((size_t)graph->nodes[n]->origin.index >= origins)
            origins = (size_t)graph->nodes[n]->origin.index + 1;
    collector c = {trace};
    c.layers = TN_NEW(&c.arena, layer, graph->input_count + graph->node_count);
    c.by_origin = TN_NEW(&c.arena, layer *, origins);
    c.by_input = TN_NEW(&c.arena, layer *, trace->module->value_count);
    json_t *list = c.layers && c.by_origin && c.by_input ? collect(&c) : NULL;
    tn_arena_free(&c.arena);
    return list;
}
