/* An NCHW input  =>  an NHWC input of the same name, and a transpose for convert_nchw_to_nhwc
 *
 * Applies to each input of four axes that is not also an output. The model gives the same results
 * for the same picture, which the caller now supplies with its channels last. */
#include "passes/lite/pass.h"

bool tn_pass_nchw_to_nhwc_input_shape(tn_rewriter *r, const tn_node *node)
{
    tn_graph *graph = r->b.graph;
    tn_node **nodes = graph->nodes;
    size_t count = graph->node_count;
    (void)node;
    graph->nodes = NULL;
    graph->node_count = graph->node_capacity = 0;
    for (size_t i = 0; i < graph->input_count; i++) {
        tn_value *input = graph->inputs[i];
        if (!tn_is_picture(input) || tn_facts_of(r, input)->is_output)
            continue;
        r->b.origin = (tn_origin){0, "input", input->name};
        tn_value *as_before = tn_temporary(r, input, input);
        tn_permute_shape(r, input, &TN_TO_NHWC);
        tn_emit_transpose(r, input, &TN_TO_NCHW, as_before);
        tn_replace(r, input, as_before);
    }
    for (size_t n = 0; n < count; n++) {
        tn_apply_replacements(r, nodes[n]);
        tn_build_append(&r->b, nodes[n]);
    }
    return graph->node_count > count;
}
