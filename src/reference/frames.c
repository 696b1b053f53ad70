#include "reference/frames.h"

#include <string.h>

#include "base/checked.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "ir/rewrite.h"
#include "tosa/ops.h"

enum {
    ALIGNMENT = 16,
    MOST_TRACKED = 256 /* live values whose room can be reused; bounds the search */
};

typedef struct layout {
    const tn_interpreter_options *options;
    tn_frames *frames;
    uint32_t *uses_left; /* by value id */
    size_t *depth;       /* by graph id: bytes with all frames below; 0 until known */
    bool overflowed;

    struct {
        size_t start, end;
    } live[MOST_TRACKED]; /* sorted */
    size_t live_count;
    size_t floor, top; /* nothing below `floor` is handed out again */
} layout;

size_t tn_stored_bytes(const tn_value *value, bool precise)
{
    if (!precise || !tn_dtype_is_float(value->dtype))
        return tn_value_bytes(value);
    size_t numbers = tn_value_bytes(value) / tn_dtype_size(value->dtype), bytes;
    return tn_mul_size(numbers, sizeof(double), &bytes) ? bytes : SIZE_MAX - ALIGNMENT;
}

size_t tn_stored_room(const tn_value *value, bool precise)
{
    size_t bytes = tn_stored_bytes(value, precise);
    return tn_round_up(bytes ? bytes : 1, ALIGNMENT);
}

static size_t add(layout *l, size_t a, size_t b)
{
    size_t sum;
    l->overflowed |= !tn_add_size(a, b, &sum);
    return sum;
}

static void take(layout *l, const tn_value *value)
{
    if (l->live_count == MOST_TRACKED) {
        l->live_count = 0;
        l->floor = l->top;
    }
    size_t size = tn_stored_room(value, l->options->precise), start = l->floor, slot = 0;
    for (; slot < l->live_count && l->live[slot].start - start < size; slot++)
        start = l->live[slot].end;
    memmove(&l->live[slot + 1], &l->live[slot], (l->live_count++ - slot) * sizeof *l->live);
    l->live[slot].start = l->frames->offsets[value->id] = start;
    l->live[slot].end = add(l, start, size);
    if (l->live[slot].end > l->top)
        l->top = l->live[slot].end;
}

static void release_if_unused(layout *l, const tn_value *value)
{
    if (l->options->keep_intermediates || l->uses_left[value->id] > 0)
        return;
    for (size_t slot = 0; slot < l->live_count; slot++)
        if (l->live[slot].start == l->frames->offsets[value->id]) {
            memmove(&l->live[slot], &l->live[slot + 1], (--l->live_count - slot) * sizeof *l->live);
            return;
        }
}

static void lay_out_graph(layout *l, const tn_graph *graph)
{
    bool keeps = l->options->keep_intermediates;
    l->live_count = 0;
    l->floor = l->top = keeps ? l->top : 0;
    size_t spare = 0;
    for (size_t n = 0; n < graph->node_count; n++) {
        const tn_node *node = graph->nodes[n];
        size_t state = 0;
        for (size_t i = 0; i < node->output_count; i++) {
            take(l, node->outputs[i]);
            state = add(l, state, tn_stored_room(node->outputs[i], l->options->precise));
        }
        if (tn_is_tosa(node, TN_TOSA_WHILE_LOOP) && state > spare)
            spare = state;
        for (size_t i = 0; i < node->input_count; i++) {
            l->uses_left[node->inputs[i]->id]--;
            release_if_unused(l, node->inputs[i]);
        }
        for (size_t i = 0; i < node->output_count; i++)
            release_if_unused(l, node->outputs[i]);
    }
    tn_frame *frame = &l->frames->of_graph[graph->id];
    frame->spare = l->top;
    l->top = add(l, l->top, spare + ALIGNMENT);
    frame->size = keeps ? 0 : l->top;
}

/* The checker has bounded this recursion. */
static size_t depth_of(layout *l, const tn_graph *graph)
{
    if (l->depth[graph->id])
        return l->depth[graph->id];
    size_t deepest = 0;
    for (size_t n = 0; n < graph->node_count; n++) {
        const tn_attrs *attrs = &graph->nodes[n]->attrs;
        for (size_t a = 0; a < attrs->count; a++) {
            const tn_attr *attr = &attrs->items[a];
            size_t depth =
                attr->kind == TN_ATTR_GRAPH && attr->graph ? depth_of(l, attr->graph) : 0;
            deepest = depth > deepest ? depth : deepest;
        }
    }
    return l->depth[graph->id] = add(l, l->frames->of_graph[graph->id].size, deepest);
}

tn_status tn_lay_out_frames(const tn_module *module, const tn_interpreter_options *options,
                            tn_arena *arena, tn_frames *out_frames, tn_error *err)
{
    *out_frames = (tn_frames){TN_NEW(arena, tn_frame, module->graph_count),
                              TN_NEW(arena, size_t, module->value_count)};
    layout l = {options, out_frames, tn_count_uses(module),
                TN_NEW(arena, size_t, module->graph_count)};
    bool allocated = out_frames->of_graph && out_frames->offsets && l.uses_left && l.depth;
    if (allocated) {
        /* A value that no node defines has no offset, and so frees nothing. */
        memset(out_frames->offsets, 0xff, module->value_count * sizeof(size_t));
        for (size_t g = 0; g < module->graph_count; g++)
            lay_out_graph(&l, module->graphs[g]);
        out_frames->total = options->keep_intermediates ? l.top : depth_of(&l, module->graphs[0]);
    }
    tn_free(l.uses_left);
    return allocated && !l.overflowed ? TN_OK : tn_fail_memory(err);
}
