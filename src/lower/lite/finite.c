#include "lower/lite/finite.h"

#include <float.h>

#include "lower/lite/make.h"

static bool is_arithmetic(const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_ADD) || tn_is_lite(node, TN_LITE_SUB) ||
           tn_is_lite(node, TN_LITE_MUL) || tn_is_lite(node, TN_LITE_DIV);
}

static bool only_rearranges(const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_RESHAPE) || tn_is_lite(node, TN_LITE_SQUEEZE) ||
           tn_is_lite(node, TN_LITE_EXPAND_DIMS) || tn_is_lite(node, TN_LITE_TRANSPOSE) ||
           tn_is_lite(node, TN_LITE_CAST);
}

/* A softmax that is spelt out starts with REDUCE_MAX. */
static bool reads_scores(const tn_lowering *l, const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_SOFTMAX) || tn_is_lite(node, TN_LITE_LOG_SOFTMAX) ||
           tn_is_lite(node, TN_LITE_REDUCE_MAX) ||
           (only_rearranges(node) && node->output_count && l->is_score[node->outputs[0]->id]);
}

void tn_mark_scores(tn_lowering *l)
{
    for (size_t g = 0; g < l->lite->graph_count; g++) {
        const tn_graph *graph = l->lite->graphs[g];
        for (size_t n = graph->node_count; n-- > 0;) {
            const tn_node *node = graph->nodes[n];
            if (node->input_count && node->inputs[0] && reads_scores(l, node))
                l->is_score[node->inputs[0]->id] = true;
        }
    }
}

tn_value *tn_keep_scores_finite(tn_lowering *l, tn_value *result)
{
    const tn_node *node = l->source;
    if (!is_arithmetic(node) || result->dtype != TN_FLOAT32 || !l->is_score[node->outputs[0]->id])
        return result;
    return tn_make_clamp(l, result, -FLT_MAX, FLT_MAX);
}
