/* Applies an operator's rule to a node, to check it or to infer its outputs. */
#include "tosa/checker.h"

static void (*const rules[])(tn_judge *) = {
#define TN_TOSA_OP(id, name, inputs, outputs, parameters, rule, ...) tn_rule_##rule,
#include "tosa/ops.def"
#undef TN_TOSA_OP
};

static bool expect_count(tn_judge *j, size_t found, int wanted, const char *what)
{
    return TN_ERROR_IF(j, wanted != TN_LIST && found != (size_t)wanted, "operands",
                       "has %zu %s; %s takes %d", found, what, j->node->op->name, wanted);
}

bool tn_apply_rule(tn_judge *j)
{
    const tn_tosa_info *info = tn_tosa_info_of(j->node->op->id);
    size_t before = j->violation_count;
    expect_count(j, j->node->input_count, info->input_count, "inputs");
    expect_count(j, j->node->output_count, info->output_count, "outputs");
    if (j->violation_count == before)
        rules[info->op.id](j);
    return j->violation_count == before;
}

tn_status tn_tosa_check_parameters(const tn_node *node, const void *const *inputs, bool wraps,
                                   bool precise, tn_error *err)
{
    size_t parameter_count = (size_t)tn_tosa_info_of(node->op->id)->parameter_count;
    for (size_t i = node->input_count - parameter_count; i < node->input_count; i++) {
        if (tn_value_is_constant(node->inputs[i]))
            continue;
        tn_judge j = {.wraps = wraps, .run_time_inputs = inputs, .precise = precise, .err = err};
        tn_judge_node(&j, node);
        tn_apply_rule(&j);
        return j.status;
    }
    return TN_OK;
}

void tn_tosa_infer(tn_builder *b, tn_node *node)
{
    if (b->status != TN_OK)
        return;
    tn_error err;
    tn_judge j = {.wraps = b->module->wraps, .inferring = b, .err = &err};
    tn_judge_node(&j, node);
    if (!tn_apply_rule(&j))
        tn_build_fail(b, j.status, "%s", err.message);
}
