/* Folding lowers the node by itself and runs the reference interpreter, so a folded constant is
 * what the model would have computed. */
#include "passes/lite/pass.h"

#include "base/memory.h"
#include "lower/lite/lower.h"
#include "reference/reference.h"
#include "tosa/check.h"
#include "tosa/work.h"

enum {
    ALLOWED_BYTES = 1 << 20,
    ALLOWED_GROWTH = 8 /* from 4-bit weights to floats */
};

/* A module that holds only `node`, and borrows its constants. */
static tn_status isolate(const tn_node *node, tn_builder *b)
{
    tn_build_graph(b, "");
    tn_value **inputs = tn_build_array(b, node->input_count, sizeof *inputs);
    for (size_t i = 0; inputs && i < node->input_count; i++)
        inputs[i] = node->inputs[i] ? tn_build_value_like(b, node->inputs[i]) : NULL;
    tn_value *output = tn_build_value_like(b, node->outputs[0]);
    b->origin = node->origin;
    tn_node *copy = tn_build_node(b, node->op, inputs, node->input_count, &output, 1);
    tn_copy_attrs(b, &copy->attrs, &node->attrs);
    tn_build_outputs(b, &output, 1);
    return b->status;
}

static double work_of(const tn_module *tosa)
{
    double work = 0;
    for (size_t g = 0; g < tosa->graph_count; g++)
        for (size_t n = 0; n < tosa->graphs[g]->node_count; n++)
            work += tn_tosa_work(tosa->graphs[g]->nodes[n]);
    return work;
}

static tn_status compute(tn_rewriter *r, const tn_module *tosa, uint64_t most_bytes,
                         tn_value **result, tn_error *err)
{
    const tn_value *lowered = tosa->graphs[0]->outputs[0];
    if (tn_value_count(lowered) == 0 || tn_value_bytes(lowered) > most_bytes ||
        lowered->dtype != r->node->outputs[0]->dtype)
        return TN_LIMIT;
    tn_interpreter *interpreter;
    if (!tn_budget_spend(work_of(tosa)))
        return TN_LIMIT;
    TN_TRY(tn_tosa_check(tosa, NULL, NULL, err));
    TN_TRY(tn_interpreter_create(tosa, NULL, &interpreter, err));
    *result = tn_temporary(r, r->node->outputs[0], &(tn_value){.shape = lowered->shape});
    void *data = tn_build_array(&r->b, tn_value_bytes(lowered), 1);
    tn_status status = data ? tn_interpreter_run(interpreter, NULL, &data, err) : TN_LIMIT;
    tn_interpreter_free(interpreter);
    if (status == TN_OK) {
        (*result)->data = data;
        (*result)->name = r->node->outputs[0]->name;
    }
    return status;
}

bool tn_fold(tn_rewriter *r, const tn_node *node)
{
    uint64_t most_bytes = ALLOWED_BYTES;
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i] && !tn_value_is_constant(node->inputs[i]))
            return false;
        most_bytes += node->inputs[i] ? ALLOWED_GROWTH * tn_value_bytes(node->inputs[i]) : 0;
    }
    if (node->output_count != 1 || tn_facts_of(r, node->outputs[0])->is_output)
        return false;

    /* A node that cannot be computed stays, and fails in its own words if the model is run. */
    tn_error verdict;
    tn_builder alone;
    tn_module *tosa = NULL;
    tn_value *result = NULL;
    tn_builder_init(&alone, tn_module_create(), &verdict);
    tn_status status = isolate(node, &alone);
    if (status == TN_OK)
        status = tn_lower_lite(alone.module, &(tn_lower_options){.rounding = r->rounding}, &tosa,
                               NULL, &verdict);
    if (status == TN_OK)
        status = compute(r, tosa, most_bytes, &result, &verdict);
    tn_module_free(tosa);
    tn_module_free(alone.module);
    if (status == TN_NO_MEMORY)
        tn_build_check(&r->b, tn_fail_memory(r->b.err));
    if (status == TN_OK)
        tn_replace(r, node->outputs[0], result);
    return status == TN_OK;
}
