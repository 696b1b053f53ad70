/* Computes one node by its row's function. */
#include "reference/call.h"
#include "reference/reference.h"
#include "tosa/check.h"
#include "tosa/shape_values.h"

static tn_status (*const functions[])(const tn_ref_call *) = {
#define TN_TOSA_OP(id, name, inputs, outputs, parameters, rule, types, reference, ...)             \
    tn_ref_##reference,
#include "tosa/ops.def"
#undef TN_TOSA_OP
};

tn_status tn_call_node(const tn_ref_call *call)
{
    const tn_node *node = call->node;
    TN_TRY(tn_tosa_check_parameters(node, call->inputs, call->wraps, call->precise, call->err));
    /* Skipping empty results spares the functions from loops over the axes of nothing. */
    bool has_work = node->output_count == 0;
    for (size_t i = 0; i < node->output_count; i++)
        has_work |= tn_value_count(node->outputs[i]) > 0;
    return has_work ? functions[node->op->id](call) : TN_OK;
}

tn_status tn_reference_node(const tn_node *node, const void *const *inputs, void *const *outputs,
                            bool wraps, tn_error *err)
{
    return tn_call_node(&(tn_ref_call){node, inputs, outputs, .wraps = wraps, .err = err});
}

tn_status tn_reference_step(const tn_node *node, const void *const *inputs, void *const *outputs,
                            bool wraps, const atomic_bool *cancelled, tn_error *err)
{
    return tn_call_node(
        &(tn_ref_call){node, inputs, outputs, .wraps = wraps, .err = err, .cancelled = cancelled});
}

tn_status tn_ref_none(const tn_ref_call *call)
{
    return tn_fail_at(call->err, call->node, TN_UNSUPPORTED,
                      "%s cannot be computed from its inputs alone", call->node->op->name);
}

tn_status tn_ref_shape(const tn_ref_call *call)
{
    int64_t *result = call->node->output_count ? call->outputs[0] : NULL;
    if (tn_tosa_evaluate_shape(call->node, call->inputs, result, call->err) == TN_OK)
        return TN_OK;
    return tn_error_at(call->err, &call->node->origin);
}
