/* Folding lowers the node by itself and runs the reference interpreter, so a folded constant is
 * what the model would have computed. */
#include "builders/lite/make.h"

#include <string.h>

#include "base/memory.h"
#include "builders/fold.h"
#include "ir/part.h"
#include "lower/lite/lower.h"
#include "reference/reference.h"
#include "tosa/check.h"
#include "tosa/work.h"

/* Whether the node reads only the shape of its input, and that is the same in every run. */
static bool measures_fixed_shape(const tn_node *node)
{
    if (tn_lite_axes_of(node) != TN_AXES_MEASURED || node->inputs[0]->is_bound)
        return false;
    for (int axis = 0; axis < node->inputs[0]->shape.rank; axis++)
        if (tn_lite_is_dynamic(node->inputs[0], axis) && !tn_is_lite(node, TN_LITE_RANK))
            return false;
    return true;
}

static bool has_constant_inputs(const tn_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !tn_value_is_constant(node->inputs[i]))
            return false;
    return node->input_count > 0;
}

static double work_of(const tn_module *tosa)
{
    double work = 0;
    for (size_t g = 0; g < tosa->graph_count; g++)
        for (size_t n = 0; n < tosa->graphs[g]->node_count; n++)
            work += tn_tosa_work(tosa->graphs[g]->nodes[n]);
    return work;
}

/* Lowering has computed all but the largest results already. */
static tn_status compute(const tn_module *tosa, void *const *data, tn_error *err)
{
    const tn_graph *graph = tosa->graphs[0];
    size_t known = 0;
    for (; known < graph->output_count && tn_value_is_constant(graph->outputs[known]); known++)
        memcpy(data[known], graph->outputs[known]->data, tn_value_bytes(graph->outputs[known]));
    if (known == graph->output_count)
        return TN_OK;
    if (graph->input_count || !tn_budget_spend(work_of(tosa)))
        return TN_LIMIT;
    tn_interpreter *interpreter;
    TN_TRY(tn_tosa_check(tosa, NULL, NULL, err));
    TN_TRY(tn_interpreter_create(tosa, NULL, &interpreter, err));
    tn_status status = tn_interpreter_run(interpreter, NULL, data, err);
    tn_interpreter_free(interpreter);
    return status;
}

static tn_status take_results(tn_builder *b, const tn_node *node, const tn_module *tosa,
                              tn_value *const *results, tn_error *err)
{
    const tn_graph *graph = tosa->graphs[0];
    uint64_t bytes = 0;
    if (graph->output_count != node->output_count) /* a size depends on data */
        return TN_LIMIT;
    for (size_t i = 0; i < node->output_count; i++) {
        if (tn_value_count(graph->outputs[i]) == 0 || graph->outputs[i]->dtype != results[i]->dtype)
            return TN_LIMIT;
        bytes += tn_value_bytes(graph->outputs[i]);
    }
    if (!tn_is_worth_folding(b, node, bytes))
        return TN_LIMIT;
    void **data = tn_build_array(b, node->output_count, sizeof *data);
    for (size_t i = 0; data && i < node->output_count; i++)
        data[i] = tn_build_array(b, tn_value_bytes(graph->outputs[i]), 1);
    if (!data || b->status != TN_OK)
        return b->status;
    TN_TRY(compute(tosa, data, err));
    for (size_t i = 0; i < node->output_count; i++) {
        results[i]->shape = graph->outputs[i]->shape;
        results[i]->data = data[i];
        results[i]->producer = NULL;
    }
    return TN_OK;
}

bool tn_lite_fold(tn_builder *b, const tn_node *node, tn_value *const *results)
{
    bool is_constant = has_constant_inputs(node);
    if (b->status != TN_OK || !node->output_count || tn_lite_has(node, TN_LITE_HAS_EFFECT) ||
        tn_is_lite(node, TN_LITE_CUSTOM) || !(is_constant || measures_fixed_shape(node)))
        return false;
    tn_error verdict;
    tn_builder alone;
    tn_builder_init(&alone, tn_module_create(), &verdict);
    tn_node member = *node;
    tn_extract_part(&alone, &(tn_graph){.name = "",
                                        .inputs = node->inputs,
                                        .input_count = is_constant ? 0 : 1,
                                        .outputs = node->outputs,
                                        .output_count = node->output_count,
                                        .nodes = (tn_node *[]){&member},
                                        .node_count = 1});
    tn_module *tosa = NULL;
    tn_status status = alone.status;
    if (status == TN_OK)
        status = tn_lower_lite(alone.module, &(tn_lower_options){.rounding = b->rounding}, &tosa,
                               NULL, &verdict);
    if (status == TN_OK)
        status = take_results(b, node, tosa, results, &verdict);
    tn_module_free(tosa);
    tn_module_free(alone.module);
    if (status == TN_NO_MEMORY)
        tn_build_check(b, tn_fail_memory(b->err));
    return status == TN_OK;
}
