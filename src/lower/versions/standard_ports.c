/* A file has no unsigned types, so its reader learns of an unsigned input or output from a RESCALE
 * (see tosa/signs.h). One that has none gets two, which take it to the signed range and back. */
#include "lower/versions/standardising.h"
#include "tosa/signs.h"

static void change_sign(tn_builder *b, tn_value *from, tn_value *to, bool from_unsigned)
{
    tn_value *middle = tn_make_ranked_int(b, from->dtype, 1, tn_dtype_min(from->dtype));
    tn_value *zero = tn_make_ranked_int(b, from->dtype, 1, 0);
    tn_value *multiplier = tn_make_ranked_int(b, TN_INT32, 1, 1 << 30);
    tn_value *shift = tn_make_ranked_int(b, TN_INT8, 1, 30);
    tn_node *node = tn_build_node(b, tn_tosa_op(TN_TOSA_RESCALE),
                                  TN_VALUES(from, multiplier, shift, from_unsigned ? middle : zero,
                                            from_unsigned ? zero : middle),
                                  &to, 1);
    tn_set_int(b, &node->attrs, "scale32", true);
    tn_set_int(b, &node->attrs, from_unsigned ? "input_unsigned" : "output_unsigned", true);
}

static tn_value *blank_like(tn_builder *b, const tn_value *value)
{
    return tn_build_value(b, value->dtype, &value->shape);
}

/* The new port takes the name. */
static tn_value *state_sign(tn_builder *b, tn_value *inner, bool is_input)
{
    tn_value *port = blank_like(b, inner), *moved = blank_like(b, inner);
    port->name = inner->name;
    port->quant = inner->quant;
    change_sign(b, is_input ? port : inner, moved, true);
    change_sign(b, moved, is_input ? inner : port, false);
    return port;
}

static void state_signs(tn_builder *b, tn_standardising *s, tn_value *const *originals,
                        const bool *is_stated, bool are_inputs)
{
    tn_value **ports = are_inputs ? b->graph->inputs : b->graph->outputs;
    size_t count = are_inputs ? b->graph->input_count : b->graph->output_count;
    const char *role = are_inputs ? "input" : "output";
    for (size_t i = 0; i < count && b->status == TN_OK; i++) {
        tn_dtype dtype = originals[i]->dtype;
        b->origin = (tn_origin){(int)i, role, originals[i]->name};
        if (dtype == TN_UINT32 || dtype == TN_UINT64) {
            tn_note_inexact(b, s, "%s is written as %s, with the same low bits",
                            tn_dtype_label(dtype), tn_dtype_label(ports[i]->dtype));
        } else if ((dtype == TN_UINT8 || dtype == TN_UINT16) && !is_stated[ports[i]->id] &&
                   !s->options->has_unsigned_types) {
            tn_value *inner = ports[i];
            ports[i] = state_sign(b, inner, are_inputs);
            if (are_inputs || inner->producer)
                inner->name = "";
        }
    }
}

void tn_standardise_ports(tn_builder *b, tn_standardising *s, const tn_graph *original)
{
    const bool *is_stated = tn_tosa_find_unsigned(b);
    if (!is_stated)
        return;
    tn_graph *graph = b->graph = b->module->graphs[0];
    tn_node **nodes = graph->nodes;
    size_t count = graph->node_count;
    graph->nodes = NULL;
    graph->node_count = graph->node_capacity = 0;
    state_signs(b, s, original->inputs, is_stated, true);
    for (size_t n = 0; n < count; n++)
        tn_build_append(b, nodes[n]);
    state_signs(b, s, original->outputs, is_stated, false);
}
