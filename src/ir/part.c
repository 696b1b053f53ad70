#include "ir/part.h"

#include <stdlib.h>

#include "base/memory.h"

/* The values that a body defines, and those that it takes from another module, sorted by id. Each
 * gets a twin in the copy. Its size follows the body, so inlining every composite of a large model
 * stays linear. */
typedef struct renaming {
    struct renamed {
        uint32_t id;
        tn_value *twin;
    } * entries;
    size_t count;
} renaming;

static int by_id(const void *a, const void *b)
{
    uint32_t left = ((const struct renamed *)a)->id, right = ((const struct renamed *)b)->id;
    return (left > right) - (left < right);
}

static struct renamed *entry_of(const renaming *map, const tn_value *value)
{
    if (!value)
        return NULL;
    return bsearch(&(struct renamed){value->id}, map->entries, map->count, sizeof *map->entries,
                   by_id);
}

static bool belongs_to(const tn_module *module, const tn_value *value)
{
    return value->id < module->value_count && module->values[value->id] == value;
}

static tn_value *renamed(tn_builder *b, const renaming *map, tn_value *value)
{
    if (!value || b->status != TN_OK)
        return value;
    struct renamed *entry = entry_of(map, value);
    if (entry && !entry->twin)
        entry->twin = tn_build_value_like(b, value);
    return entry ? entry->twin : value;
}

/* A value may be listed twice; a search for it always finds the same entry. */
static void add_foreign(const tn_module *module, renaming *map, tn_value *const *values,
                        size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] && !belongs_to(module, values[i]))
            map->entries[map->count++] = (struct renamed){values[i]->id};
}

static renaming start_renaming(tn_builder *b, const tn_graph *body, tn_value *const *inputs,
                               bool is_foreign)
{
    size_t total = body->input_count + (is_foreign ? body->output_count : 0);
    for (size_t n = 0; n < body->node_count; n++)
        total += body->nodes[n]->output_count + (is_foreign ? body->nodes[n]->input_count : 0);
    renaming map = {tn_build_array(b, total, sizeof *map.entries)};
    if (!map.entries)
        return map;
    for (size_t i = 0; i < body->input_count; i++)
        map.entries[map.count++] = (struct renamed){body->inputs[i]->id};
    for (size_t n = 0; n < body->node_count; n++) {
        const tn_node *node = body->nodes[n];
        for (size_t i = 0; i < node->output_count; i++)
            map.entries[map.count++] = (struct renamed){node->outputs[i]->id};
        add_foreign(b->module, &map, node->inputs, is_foreign ? node->input_count : 0);
    }
    add_foreign(b->module, &map, body->outputs, is_foreign ? body->output_count : 0);
    qsort(map.entries, map.count, sizeof *map.entries, by_id);
    for (size_t i = 0; i < body->input_count; i++)
        entry_of(&map, body->inputs[i])->twin = inputs[i];
    return map;
}

static void copy_node(tn_builder *b, const renaming *map, const tn_node *node)
{
    tn_value **inputs = tn_build_array(b, node->input_count + node->output_count, sizeof *inputs);
    if (!inputs)
        return;
    tn_value **outputs = inputs + node->input_count;
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = renamed(b, map, node->inputs[i]);
    for (size_t i = 0; i < node->output_count; i++)
        outputs[i] = renamed(b, map, node->outputs[i]);
    tn_node *copy =
        tn_build_node(b, node->op, inputs, node->input_count, outputs, node->output_count);
    tn_copy_attrs(b, &copy->attrs, &node->attrs);
}

void tn_inline_graph(tn_builder *b, const tn_graph *body, tn_value *const *inputs,
                     tn_value *const *outputs, const tn_op *identity)
{
    renaming map = start_renaming(b, body, inputs, false);
    if (b->status != TN_OK)
        return;
    for (size_t i = 0; i < body->output_count; i++) {
        struct renamed *entry = entry_of(&map, body->outputs[i]);
        if (entry && !entry->twin)
            entry->twin = outputs[i];
    }
    for (size_t n = 0; n < body->node_count; n++)
        copy_node(b, &map, body->nodes[n]);
    for (size_t i = 0; i < body->output_count; i++) {
        tn_value *result = renamed(b, &map, body->outputs[i]);
        if (result != outputs[i])
            tn_build_node(b, identity, &result, 1, &outputs[i], 1);
    }
}

enum {
    UNSEEN,
    WANTED,
    GIVEN
};

static void want(uint8_t *marks, size_t *missing, const tn_value *value)
{
    if (value && marks[value->id] == UNSEEN && !value->data && !value->is_variable &&
        !value->is_elided) {
        marks[value->id] = WANTED;
        ++*missing;
    }
}

bool tn_find_part(tn_builder *b, tn_node *const *nodes, size_t count, tn_graph *part)
{
    uint8_t *marks = b->status == TN_OK ? tn_alloc(b->module->value_count, 1) : NULL;
    if (!marks)
        return b->status == TN_OK && tn_build_check(b, tn_fail_memory(b->err));
    size_t missing = 0;
    part->node_count = 0;
    for (size_t i = 0; i < part->input_count; i++)
        marks[part->inputs[i]->id] = GIVEN;
    for (size_t i = 0; i < part->output_count; i++)
        want(marks, &missing, part->outputs[i]);
    while (missing && count-- && part->node_count < part->node_capacity) {
        tn_node *node = nodes[count];
        size_t given = 0;
        for (size_t i = 0; i < node->output_count; i++)
            given += marks[node->outputs[i]->id] == WANTED;
        if (!given)
            continue;
        missing -= given;
        for (size_t i = 0; i < node->input_count; i++)
            want(marks, &missing, node->inputs[i]);
        part->nodes[part->node_count++] = node;
    }
    tn_free(marks);
    for (size_t low = 0, high = part->node_count; low + 1 < high; low++, high--) {
        tn_node *later = part->nodes[low];
        part->nodes[low] = part->nodes[high - 1];
        part->nodes[high - 1] = later;
    }
    return missing == 0;
}

tn_graph *tn_extract_part(tn_builder *b, const tn_graph *part)
{
    tn_graph *graph = tn_build_graph(b, part->name);
    tn_value **ports = tn_build_array(b, part->input_count + part->output_count, sizeof *ports);
    for (size_t i = 0; ports && i < part->input_count; i++) {
        ports[i] = tn_build_value_like(b, part->inputs[i]);
        ports[i]->data = NULL;
    }
    renaming map = start_renaming(b, part, ports, true);
    if (!ports || b->status != TN_OK)
        return graph;
    tn_origin outer = b->origin;
    for (size_t n = 0; n < part->node_count; n++) {
        b->origin = part->nodes[n]->origin;
        copy_node(b, &map, part->nodes[n]);
    }
    b->origin = outer;
    for (size_t i = 0; i < part->output_count; i++)
        ports[part->input_count + i] = renamed(b, &map, part->outputs[i]);
    tn_build_inputs(b, ports, part->input_count);
    tn_build_outputs(b, ports + part->input_count, part->output_count);
    return graph;
}
