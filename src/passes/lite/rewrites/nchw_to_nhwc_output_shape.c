/* An NCHW output  =>  a transpose for convert_nchw_to_nhwc, and an NHWC output of the same name
 *
 * Applies to each output of four axes that a node computes. The caller receives the same elements,
 * with the channels last. */
#include "passes/lite/pass.h"

bool tn_pass_nchw_to_nhwc_output_shape(tn_rewriter *r, const tn_node *node)
{
    tn_graph *graph = r->b.graph;
    size_t count = graph->node_count;
    (void)node;
    for (size_t i = 0; i < graph->output_count; i++) {
        tn_value *output = graph->outputs[i];
        tn_node *producer = output->producer;
        if (!producer || !tn_is_picture(output) || tn_facts_of(r, output)->replacement)
            continue;
        r->b.origin = producer->origin;
        tn_value *as_before = tn_lite_value_like(&r->b, output);
        tn_redirect_output(r, output, as_before);
        tn_permute_shape(r, output, &TN_TO_NHWC);
        tn_define_transposed(r, output, as_before, &TN_TO_NHWC);
        tn_replace(r, output, as_before);
    }
    for (size_t n = 0; n < count; n++)
        tn_apply_replacements(r, graph->nodes[n]);
    return graph->node_count > count;
}
