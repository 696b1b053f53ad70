/* An NCHW input  =>  an NHWC input of the same name, and a transpose for convert_nchw_to_nhwc
 *
 * Applies to each input of four axes that is not also an output. The model gives the same results
 * for the same picture, which the caller now supplies with its channels last. */
#include "ir/rewrite.h"
#include "passes/lite/pass.h"

bool tn_pass_nchw_to_nhwc_input_shape(tn_rewriter *r, const tn_node *node)
{
    tn_graph *graph = r->b.graph;
    tn_node_list old = tn_take_nodes(&r->b);
    (void)node;
    for (size_t i = 0; i < graph->input_count; i++) {
        tn_value *input = graph->inputs[i];
        if (!tn_is_picture(input) || tn_facts_of(r, input)->is_output)
            continue;
        r->b.origin = (tn_origin){0, "input", input->name};
        tn_value *as_before = tn_lite_value_like(&r->b, input);
        tn_permute_shape(r, input, &TN_TO_NHWC);
        tn_define_transposed(r, as_before, input, &TN_TO_NCHW);
        tn_replace(r, input, as_before);
    }
    for (size_t n = 0; n < old.count; n++) {
        tn_apply_replacements(r, old.nodes[n]);
        tn_build_append(&r->b, old.nodes[n]);
    }
    return graph->node_count > old.count;
}
