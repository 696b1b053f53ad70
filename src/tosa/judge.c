/* Records violations and needs. */
#include <stdio.h>

#include "tosa/checker.h"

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
