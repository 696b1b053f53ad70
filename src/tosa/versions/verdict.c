/* Joins the findings of an old version's rules with what the dialect's checker says of the
 * upgraded module. */
#include <string.h>

#include "tosa/checker.h"
#include "tosa/versions/rules.h"

typedef struct verdict {
    const tn_tosa_past *past;
    const tn_check_options *options;
    tn_status status;
    tn_error *err;
} verdict;

/* The old models stopped at the first error, which they looked for before any REQUIRE. */
static void report(verdict *v, tn_violation violation)
{
    if (v->options->on_violation)
        v->options->on_violation(v->options->context, &violation);
    if (violation.status == TN_OK || v->status == TN_INVALID_MODEL || v->status == violation.status)
        return;
    v->status = tn_fail(v->err, violation.status, "%s", violation.message);
    if (violation.node)
        tn_error_at(v->err, &violation.node->origin);
}

/* A node with a finding was not upgraded, so the checker would only complain of its form. */
static bool has_finding(const tn_tosa_past *past, const tn_violation *violation)
{
    for (const tn_old_finding *found = past->findings;
         found && found < past->findings + past->count; found++)
        if (violation->node && !found->only_at_8k &&
            found->violation.graph->id == violation->graph->id &&
            found->violation.node->origin.index == violation->node->origin.index)
            return true;
    return false;
}

static void on_superset_violation(void *context, tn_violation *violation)
{
    verdict *v = context;
    if (!has_finding(v->past, violation))
        report(v, *violation);
}

/* Of what 1.0 asks beyond the superset, this is what the old versions asked too. */
static void on_strict_violation(void *context, tn_violation *violation)
{
    static const struct {
        const char *rule;
        tn_tosa_version since;
    } kept[] = {{"empty"},
                {"feature"},
                {"MAX_RANK", TN_V0_70},
                {"MAX_KERNEL", TN_V0_70},
                {"MAX_STRIDE", TN_V0_70},
                {"MAX_SCALE", TN_V0_90_DRAFT}};
    verdict *v = context;
    bool is_kept = v->past->version >= TN_V0_40 && violation->status == TN_INVALID_MODEL &&
                   tn_is_tosa(violation->node, TN_TOSA_RESIZE);
    for (size_t i = 0; i < TN_COUNT_OF(kept); i++)
        is_kept |= strcmp(violation->rule, kept[i].rule) == 0 && v->past->version >= kept[i].since;
    if (is_kept)
        report(v, *violation);
}

static void settle_needs(verdict *v, const tn_module *module, tn_tosa_needs *needs)
{
    for (size_t i = 0; i < v->past->count; i++)
        if (v->past->findings[i].only_at_8k)
            needs->level = TN_LEVEL_NONE;
    if (needs->spec != TN_SPEC_SUPERSET || v->status != TN_OK)
        return;
    /* Only integer types that 1.0 spells otherwise take a valid old graph beyond it. */
    needs->spec = TN_SPEC_1_0;
    needs->features |= TN_PRO_INT;
    tn_tosa_features offered = v->options->features;
    if (v->options->spec != TN_SPEC_SUPERSET && offered && !(offered & TN_PRO_INT))
        report(v, (tn_violation){TN_INVALID_MODEL, module->graphs[0], NULL, "feature",
                                 "the graph's integer types need PRO-INT"});
}

static bool is_about_the_graph(tn_status status)
{
    return status == TN_OK || status == TN_INVALID_MODEL || status == TN_UNPREDICTABLE;
}

static tn_status check_with_past(const tn_module *module, const tn_check_options *options,
                                 tn_tosa_needs *out_needs, tn_error *err)
{
    verdict v = {module->past, options ? options : &(tn_check_options){0}, TN_OK, err};
    bool is_strict = v.options->spec != TN_SPEC_SUPERSET;
    for (size_t i = 0; i < v.past->count; i++)
        if (!v.past->findings[i].only_at_8k || (is_strict && v.options->level == TN_LEVEL_8K))
            report(&v, v.past->findings[i].violation);

    tn_error own;
    tn_check_options pass = {.on_violation = on_superset_violation, .context = &v};
    tn_tosa_needs needs = {0};
    tn_status status = tn_check_present(module, &pass, &needs, &own);
    if (is_strict && status == TN_OK) {
        pass = (tn_check_options){TN_SPEC_1_1, v.options->level, v.options->features,
                                  on_strict_violation, &v};
        status = tn_check_present(module, &pass, NULL, &own);
    }
    settle_needs(&v, module, &needs);
    if (out_needs)
        *out_needs = needs;
    if (v.status == TN_INVALID_MODEL && v.past->oldest < v.past->version)
        tn_error_within(err, "as TOSA %s (--tosa-version can name one back to %s)",
                        tn_tosa_version_name(v.past->version),
                        tn_tosa_version_name(v.past->oldest));
    if (is_about_the_graph(status))
        return v.status;
    *err = own;
    return status;
}

tn_status tn_tosa_check(const tn_module *module, const tn_check_options *options,
                        tn_tosa_needs *out_needs, tn_error *err)
{
    return module->past ? check_with_past(module, options, out_needs, err)
                        : tn_check_present(module, options, out_needs, err);
}
