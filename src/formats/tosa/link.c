/* A file lists operators in any order, and a nested block may read the tensors around it. The IR
 * allows neither. */
#include <stdlib.h>

#include "base/memory.h"
#include "formats/tosa/reading.h"

typedef struct value_list {
    tn_value **items;
    size_t count, capacity;
} value_list;

static void append(tn_builder *b, value_list *list, tn_value *value)
{
    if (b->status == TN_OK && !tn_arena_reserve(&b->module->arena, &list->items, list->count,
                                                &list->capacity, sizeof value))
        b->status = tn_fail_memory(b->err);
    if (b->status == TN_OK)
        list->items[list->count++] = value;
}

/* Lengthens a node's or a graph's list by `more`, and returns where those start. */
static tn_value **extend(tn_builder *b, tn_value ***items, size_t *count, tn_value *const *more,
                         size_t more_count)
{
    tn_value **longer = tn_build_array(b, *count + more_count, sizeof *longer);
    if (!longer)
        return NULL;
    for (size_t i = 0; i < *count + more_count; i++)
        longer[i] = i < *count ? (*items)[i] : more[i - *count];
    *items = longer;
    *count += more_count;
    return longer + *count - more_count;
}

static int by_id(const void *a, const void *b)
{
    uint32_t left = (*(tn_value *const *)a)->id, right = (*(tn_value *const *)b)->id;
    return (left > right) - (left < right);
}

/* Without `twins`, adds to `outer` each outer value that is read. With them, reads the twin. */
static void visit(tn_builder *b, tn_value **uses, size_t count, uint32_t first_id,
                  value_list *outer, tn_value *const *twins)
{
    for (size_t i = 0; i < count; i++) {
        if (uses[i]->id >= first_id || uses[i]->data || uses[i]->is_variable)
            continue;
        if (!twins) {
            append(b, outer, uses[i]);
            continue;
        }
        tn_value **found = bsearch(&uses[i], outer->items, outer->count, sizeof *uses, by_id);
        uses[i] = twins[found - outer->items];
    }
}

static void visit_graph(tn_builder *b, tn_graph *graph, uint32_t first_id, value_list *outer,
                        tn_value *const *twins)
{
    for (size_t n = 0; n < graph->node_count; n++)
        visit(b, graph->nodes[n]->inputs, graph->nodes[n]->input_count, first_id, outer, twins);
    visit(b, graph->outputs, graph->output_count, first_id, outer, twins);
}

static void make_twins(tn_builder *b, tn_value **values, size_t count, tn_node *producer)
{
    for (size_t i = 0; values && i < count; i++) {
        values[i] = tn_build_value_like(b, values[i]);
        values[i]->producer = producer;
    }
}

void tn_capture_outer_values(tn_builder *b, tn_node *node, uint32_t first_id)
{
    value_list outer = {0};
    for (size_t i = 0; i < node->attrs.count; i++)
        if (node->attrs.items[i].kind == TN_ATTR_GRAPH)
            visit_graph(b, node->attrs.items[i].graph, first_id, &outer, NULL);
    if (!outer.count || b->status != TN_OK)
        return;
    qsort(outer.items, outer.count, sizeof *outer.items, by_id);
    size_t count = 0;
    for (size_t i = 0; i < outer.count; i++)
        if (!count || outer.items[i] != outer.items[count - 1])
            outer.items[count++] = outer.items[i];
    outer.count = count;

    /* A loop carries them round unchanged. */
    const tn_graph *body = tn_attr_graph(&node->attrs, "body_graph");
    extend(b, &node->inputs, &node->input_count, outer.items, count);
    if (body)
        make_twins(b, extend(b, &node->outputs, &node->output_count, outer.items, count), count,
                   node);
    for (size_t i = 0; i < node->attrs.count; i++) {
        if (node->attrs.items[i].kind != TN_ATTR_GRAPH)
            continue;
        tn_graph *graph = node->attrs.items[i].graph;
        tn_value **twins = extend(b, &graph->inputs, &graph->input_count, outer.items, count);
        make_twins(b, twins, count, NULL);
        if (b->status != TN_OK)
            return;
        visit_graph(b, graph, first_id, &outer, twins);
        if (graph == body)
            extend(b, &graph->outputs, &graph->output_count, twins, count);
    }
}

enum {
    UNSEEN,
    WAITING,
    PLACED
};

typedef struct visit_frame {
    tn_node *node;
    size_t next_input;
} visit_frame;

/* A depth-first walk with a stack of its own, since a chain of nodes may be very long. A node's
 * state is kept under the id of its first output. */
static void place(tn_builder *b, tn_node *root, uint32_t first_id, uint8_t *states,
                  visit_frame *stack)
{
    size_t depth = 0;
    stack[depth++] = (visit_frame){root};
    while (depth && b->status == TN_OK) {
        visit_frame *top = &stack[depth - 1];
        tn_node *node = top->node;
        bool is_ready = top->next_input == node->input_count;
        if (node->output_count)
            states[node->outputs[0]->id - first_id] = is_ready ? PLACED : WAITING;
        if (is_ready) {
            tn_build_append(b, node);
            depth--;
            continue;
        }
        const tn_value *input = node->inputs[top->next_input++];
        if (input->id < first_id || !input->producer)
            continue;
        uint8_t state = states[input->producer->outputs[0]->id - first_id];
        b->origin = node->origin;
        if (state == WAITING)
            tn_build_fail(b, TN_INVALID_MODEL, "its input \"%s\" depends on its own result",
                          input->name);
        else if (state == UNSEEN)
            stack[depth++] = (visit_frame){input->producer};
    }
}

void tn_order_nodes(tn_builder *b, uint32_t first_id)
{
    if (b->status != TN_OK)
        return;
    tn_graph *graph = b->graph;
    tn_node **nodes = graph->nodes;
    size_t count = graph->node_count;
    uint8_t *states = tn_alloc(b->module->value_count - first_id, 1);
    visit_frame *stack = tn_alloc(count, sizeof *stack);
    if (!states || !stack)
        b->status = tn_fail_memory(b->err);
    graph->nodes = NULL;
    graph->node_count = graph->node_capacity = 0;
    for (size_t n = 0; n < count && states && stack; n++)
        if (!nodes[n]->output_count || states[nodes[n]->outputs[0]->id - first_id] == UNSEEN)
            place(b, nodes[n], first_id, states, stack);
    tn_free(states);
    tn_free(stack);
}
