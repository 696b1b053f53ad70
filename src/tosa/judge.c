/* Records violations and needs, and applies an operator's rule to a node. */
#include <stdio.h>

#include "tosa/checker.h"

static void (*const rules[])(tn_judge *) = {
#define TN_TOSA_OP(id, name, inputs, outputs, parameters, rule, ...) tn_rule_##rule,
#include "tosa/ops.def"
#undef TN_TOSA_OP
};

static void keep_if_gravest(tn_judge *j, const tn_violation *violation)
{
    if (violation->status == TN_OK || j->status == TN_UNPREDICTABLE ||
        j->status == violation->status)
        return;
    j->status = tn_fail(j->err, violation->status, "%s", violation->message);
    if (j->inferring)
        return; /* the builder names the place */
    if (j->node && j->node->origin.op_name)
        tn_error_at(j->err, &j->node->origin);
    else if (j->node)
        tn_error_within(j->err, "%s", j->node->op->name);
    else if (j->graph && j->graph->name && *j->graph->name)
        tn_error_within(j->err, "graph \"%s\"", j->graph->name);
}

bool tn_violate(tn_judge *j, tn_status status, const char *rule, const char *format, ...)
{
    tn_error text;
    va_list args;
    va_start(args, format);
    tn_vfail(&text, status, format, args);
    va_end(args);
    tn_violation violation = {status, j->graph, j->node, rule, text.message};
    j->violation_count++;
    if (j->options && j->options->on_violation)
        j->options->on_violation(j->options->context, &violation);
    keep_if_gravest(j, &violation);
    return false;
}

void tn_level_check(tn_judge *j, tn_level_limit limit, int64_t value, const char *what)
{
    if (value > tn_level_maximum(TN_LEVEL_8K, limit))
        j->needs.level = TN_LEVEL_NONE;
    if (!j->strict)
        return;
    const char *name = tn_level_limit_name(limit);
    int64_t maximum = tn_level_maximum(j->options->level, limit);
    TN_REQUIRE(j, value <= maximum, name, "%s is %" PRId64 "; %s of level %s is %" PRId64, what,
               value, name, tn_level_name(j->options->level), maximum);
}

void tn_need(tn_judge *j, tn_tosa_spec spec, tn_tosa_features features, const char *what)
{
    if (spec == TN_SPEC_SUPERSET || (j->needs.spec != TN_SPEC_SUPERSET && spec > j->needs.spec))
        j->needs.spec = spec;
    j->needs.features |= features;
    if (!j->strict)
        return;
    TN_ERROR_IF(j, spec == TN_SPEC_SUPERSET, "not-standard", "%s is not part of TOSA", what);
    TN_ERROR_IF(j, spec > j->options->spec, "version", "%s needs TOSA 1.1, not 1.0", what);
    tn_tosa_features missing = j->options->features ? features & ~j->options->features : 0;
    TN_ERROR_IF(j, missing, "feature", "%s needs %s", what, tn_tosa_features_text(missing).text);
}

void tn_judge_node(tn_judge *j, const tn_node *node)
{
    j->node = node;
    j->in = node ? node->inputs : NULL;
    j->out = node ? node->outputs : NULL;
    j->attrs = node ? &node->attrs : NULL;
}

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
