/* A 1.0 file may leave sizes open, as -1 or by an unranked tensor. Once the inputs have theirs, all
 * others follow from the operators' rules. */
#include "tosa/open_sizes.h"
#include "builders/fold.h"
#include "formats/tosa/reading.h"
#include "tosa/check.h"

uint32_t tn_open_axes_of(tn_fb_table tensor)
{
    tn_fb_vector dims = tn_fb_list(tensor, TN_TENSOR_SHAPE, TN_FB_I32);
    uint32_t axes = tn_fb_int(tensor, TN_TENSOR_IS_UNRANKED, TN_FB_BOOL, false) ? UINT32_MAX : 0;
    for (size_t i = 0; i < dims.count && i < TN_MAX_RANK; i++)
        axes |= (uint32_t)(tn_fb_int_at(dims, i) == -1) << i;
    return axes;
}

void tn_find_open_inputs(tn_reading *r, tn_fb_table entry, const tn_tosa_read_options *options)
{
    static tn_shape none_given = {-1};
    tn_fb_vector names = tn_fb_list(entry, TN_BLOCK_INPUTS, TN_FB_STRING);
    for (size_t i = 0; i < names.count && tn_reading_ok(r); i++) {
        const tn_shape *given = i < options->input_shape_count ? options->input_shapes[i] : NULL;
        if (!tn_name_map_put(&r->input_shapes, &r->scratch, tn_fb_string_at(names, i),
                             given ? (tn_shape *)given : &none_given))
            tn_build_check(&r->b, tn_fail_memory(r->b.err));
    }
    tn_fb_vector tensors = tn_fb_list(entry, TN_BLOCK_TENSORS, TN_FB_TABLE);
    for (size_t i = 0; i < tensors.count && r->version >= TN_V1_0 && tn_reading_ok(r); i++) {
        tn_fb_table tensor = tn_fb_table_at(tensors, i);
        r->has_open_input |=
            tn_open_axes_of(tensor) &&
            tn_name_map_get(&r->input_shapes, tn_fb_string(tensor, TN_TENSOR_NAME));
    }
}

void tn_bind_input_shape(tn_reading *r, const char *name, bool is_unranked, tn_shape *shape)
{
    const tn_shape *given = tn_name_map_get(&r->input_shapes, name);
    if (!given || given->rank < 0)
        return;
    bool fits = is_unranked || given->rank == shape->rank;
    for (int axis = 0; fits && axis < shape->rank; axis++)
        fits = shape->dims[axis] == given->dims[axis] ||
               (r->has_open_input && shape->dims[axis] == -1);
    if (fits)
        *shape = *given;
    else
        TN_READ_FAIL(r, TN_BAD_ARGUMENT, "it is given the shape %s, and the graph fixes it at %s",
                     tn_shape_text(given).text, tn_shape_text(shape).text);
}

static void close_inner_graphs(tn_builder *b, const tn_node *node)
{
    size_t first = tn_is_tosa(node, TN_TOSA_COND_IF);
    for (size_t a = 0; a < node->attrs.count; a++) {
        if (node->attrs.items[a].kind != TN_ATTR_GRAPH)
            continue;
        tn_graph *inner = node->attrs.items[a].graph;
        for (size_t i = 0; i < inner->input_count && first + i < node->input_count; i++)
            tn_build_retype(b, inner->inputs[i], inner->inputs[i]->dtype,
                            &node->inputs[first + i]->shape);
        tn_close_graph(b, inner);
    }
}

void tn_close_graph(tn_builder *b, tn_graph *graph)
{
    size_t kept = 0;
    for (size_t n = 0; n < graph->node_count && b->status == TN_OK; n++) {
        tn_node *node = graph->nodes[n];
        close_inner_graphs(b, node);
        b->origin = node->origin;
        tn_tosa_close_sizes(b, node);
        if (!tn_is_tosa(node, TN_TOSA_CUSTOM))
            tn_tosa_infer(b, node);
        if (!tn_fold_shape(b, node))
            graph->nodes[kept++] = node;
    }
    graph->node_count = kept;
}
