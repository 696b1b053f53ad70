#include "ir/detach.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

const void *tn_detached(tn_builder *b, tn_mapping *mapping, const void *data, size_t size)
{
    if (b->status != TN_OK || !tn_mapping_holds(mapping, data))
        return data;
    const void *copy = tn_mapping_copy(mapping, data, size, &b->module->arena);
    return tn_build_check(b, copy ? TN_OK : tn_fail_memory(b->err)) ? copy : data;
}

const char *tn_detached_text(tn_builder *b, tn_mapping *mapping, const char *text)
{
    return b->status == TN_OK && tn_mapping_holds(mapping, text)
               ? tn_detached(b, mapping, text, strlen(text) + 1)
               : text;
}

static void detach_quant(tn_builder *b, tn_mapping *mapping, tn_quant *quant)
{
    /* Most weights have a 0 for each channel. Never written, and not const, to be in no file. */
    static int64_t zeros[8192];
    size_t bytes = quant->count * sizeof *zeros;
    quant->scales = tn_detached(b, mapping, quant->scales, quant->count * sizeof *quant->scales);
    if (!tn_mapping_holds(mapping, quant->zero_points))
        return;
    const int64_t *points = quant->zero_points;
    bool all_zero = bytes && points[0] == 0 && !memcmp(points, points + 1, bytes - sizeof *zeros);
    quant->zero_points =
        all_zero && bytes <= sizeof zeros ? zeros : tn_detached(b, mapping, points, bytes);
}

static void detach_attr(tn_builder *b, tn_mapping *mapping, tn_attr *attr)
{
    if (attr->kind == TN_ATTR_STRING)
        attr->string = tn_detached(b, mapping, attr->string, attr->count + 1);
    else if (attr->kind == TN_ATTR_BYTES)
        attr->bytes = tn_detached(b, mapping, attr->bytes, attr->count);
    else if (attr->kind == TN_ATTR_INTS)
        attr->integers = tn_detached(b, mapping, attr->integers, attr->count * sizeof(int64_t));
    else if (attr->kind == TN_ATTR_FLOATS)
        attr->reals = tn_detached(b, mapping, attr->reals, attr->count * sizeof(double));
}

static void detach_node(tn_builder *b, tn_mapping *mapping, tn_node *node)
{
    tn_origin *origin = &node->origin;
    bool is_outputs_name = node->output_count && origin->layer_name == node->outputs[0]->name;
    origin->op_name = tn_detached_text(b, mapping, origin->op_name);
    origin->layer_name = tn_detached_text(b, mapping, origin->layer_name);
    if (is_outputs_name)
        node->outputs[0]->name = origin->layer_name;
    for (size_t i = 0; i < node->attrs.count; i++)
        detach_attr(b, mapping, &node->attrs.items[i]);
}

void tn_detach_descriptions(tn_builder *b, tn_mapping *mapping)
{
    tn_module *module = b->module;
    for (size_t g = 0; mapping && g < module->graph_count; g++) {
        tn_graph *graph = module->graphs[g];
        graph->name = tn_detached_text(b, mapping, graph->name);
        for (size_t n = 0; n < graph->node_count; n++)
            detach_node(b, mapping, graph->nodes[n]);
    }
    for (size_t id = 0; mapping && id < module->value_count && b->status == TN_OK; id++) {
        tn_value *value = module->values[id];
        value->name = tn_detached_text(b, mapping, value->name);
        detach_quant(b, mapping, &value->quant);
    }
}

/* Values that share contents become neighbours, the largest first. */
static int by_contents(const void *left, const void *right)
{
    const tn_value *a = *(tn_value *const *)left, *b = *(tn_value *const *)right;
    if (a->data != b->data)
        return (uintptr_t)a->data < (uintptr_t)b->data ? -1 : 1;
    return (tn_value_bytes(a) < tn_value_bytes(b)) - (tn_value_bytes(a) > tn_value_bytes(b));
}

/* By id; NULL for one that is not needed. */
static void find_needed(const tn_module *module, tn_spares_input *spares, tn_value **needed)
{
    for (size_t id = 0; id < module->value_count; id++)
        if (module->values[id]->is_variable)
            needed[id] = module->values[id];
    for (size_t g = 0; g < module->graph_count; g++) {
        const tn_graph *graph = module->graphs[g];
        for (size_t i = 0; i < graph->output_count; i++)
            needed[graph->outputs[i]->id] = graph->outputs[i];
        for (size_t n = 0; n < graph->node_count; n++) {
            const tn_node *node = graph->nodes[n];
            for (size_t i = 0; i < node->input_count; i++)
                if (node->inputs[i]->data && !(spares && spares(node, i)))
                    needed[node->inputs[i]->id] = node->inputs[i];
        }
    }
}

void tn_detach_constants(tn_builder *b, tn_mapping *mapping, tn_spares_input *spares)
{
    if (!mapping || b->status != TN_OK)
        return;
    tn_value **values = tn_alloc(b->module->value_count, sizeof *values);
    if (!values) {
        tn_build_check(b, tn_fail_memory(b->err));
        return;
    }
    find_needed(b->module, spares, values);
    size_t count = 0;
    for (size_t id = 0; id < b->module->value_count; id++)
        if (values[id] && tn_mapping_holds(mapping, values[id]->data))
            values[count++] = values[id];
    qsort(values, count, sizeof *values, by_contents);
    const void *original = NULL, *copy = NULL;
    for (size_t i = 0; i < count; i++) {
        if (values[i]->data != original) {
            original = values[i]->data;
            copy = tn_detached(b, mapping, original, tn_value_bytes(values[i]));
        }
        values[i]->data = copy;
    }
    tn_free(values);
}
