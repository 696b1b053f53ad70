#include "api/verdict.h"

#include <string.h>

#include "api/formats/mlir.h"
#include "lite/infer.h"
#include "lower/lite/lower.h"
#include "lower/versions/standard.h"

static int gravity(tn_status status)
{
    return status == TN_UNPREDICTABLE ? 3 : status == TN_INVALID_MODEL ? 2 : status != TN_OK;
}

static const char *keep(tn_verdict *verdict, const char *text)
{
    const char *copy = tn_arena_printf(&verdict->arena, "%s", text ? text : "");
    verdict->out_of_memory |= !copy;
    return copy ? copy : "";
}

/* One source operator becomes several nodes, which may all have the same fault. */
static bool repeats_last(const tn_verdict *verdict, tn_status status, const tn_node *node,
                         const char *message)
{
    if (verdict->finding_count == 0)
        return false;
    const tn_finding *last = &verdict->findings[verdict->finding_count - 1];
    return last->status == status && last->origin.index == (node ? node->origin.index : 0) &&
           strcmp(last->message, message) == 0;
}

static void add(tn_verdict *verdict, tn_status status, const tn_node *node, const char *rule,
                const char *message)
{
    if (gravity(status) > gravity(verdict->status))
        verdict->status = status;
    if (repeats_last(verdict, status, node, message))
        return;
    if (!tn_arena_reserve(&verdict->arena, &verdict->findings, verdict->finding_count,
                          &verdict->finding_capacity, sizeof *verdict->findings)) {
        verdict->out_of_memory = true;
        return;
    }
    tn_finding *finding = &verdict->findings[verdict->finding_count++];
    *finding = (tn_finding){status, {0}, keep(verdict, rule), keep(verdict, message)};
    if (node)
        finding->origin = (tn_origin){node->origin.index, keep(verdict, node->origin.op_name),
                                      keep(verdict, node->origin.layer_name)};
}

/* A finding keeps its place apart from its message, so the place is taken off again. */
static const char *after(const char *message, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(message, prefix, length) == 0 ? message + length : message;
}

tn_status tn_verdict_add_error(tn_verdict *verdict, const char *rule, tn_error *err)
{
    if (gravity(err->status) < gravity(TN_INVALID_MODEL) && err->status != TN_UNSUPPORTED)
        return err->status;
    add(verdict, err->status, NULL, rule, err->message);
    return TN_OK;
}

static void on_violation(void *verdict, tn_violation *violation)
{
    add(verdict, violation->status, violation->node, violation->rule, violation->message);
}

static tn_status judge_tosa(const tn_module *module, const tn_check_options *target,
                            tn_tosa_spec spec, tn_verdict *verdict, tn_error *err)
{
    tn_check_options options = {.spec = spec,
                                .level = target->level,
                                .features = target->features,
                                .on_violation = on_violation,
                                .context = verdict};
    tn_status status = tn_tosa_check(module, &options, &verdict->needs, err);
    bool is_violation = gravity(status) >= gravity(TN_INVALID_MODEL);
    /* Before 1.0 an error takes precedence, so the checker says which finding decides. */
    if (is_violation)
        verdict->status = status;
    verdict->has_needs = verdict->status != TN_INVALID_MODEL;
    return is_violation ? TN_OK : status;
}

static tn_status judge_mlir(const tn_model *model, const tn_check_options *target,
                            tn_verdict *verdict, tn_error *err)
{
    tn_module *module;
    TN_TRY(tn_mlir_model_as_tosa(model, &module, err));
    tn_status status = judge_tosa(module, target, TN_SPEC_1_1, verdict, err);
    tn_module_free(module);
    return status;
}

/* An old graph may be valid and yet have no form in the version that its operators suggest. */
static tn_status judge_upgrade(const tn_module *module, tn_verdict *verdict, tn_error *err)
{
    tn_module *standard = NULL;
    tn_standard_options how = {.spec = verdict->needs.spec, .exact = true};
    tn_status status = tn_tosa_standardise(module, &how, &standard, err);
    tn_module_free(standard);
    if (status != TN_UNSUPPORTED)
        return status;
    add(verdict, TN_OK, NULL, "not-standard", err->message);
    verdict->needs.spec = TN_SPEC_SUPERSET;
    return TN_OK;
}

/* Profiles and levels apply to the standard TOSA that `convert` would write. */
static tn_status judge_lowered(const tn_module *lowered, const tn_check_options *target,
                               tn_verdict *verdict, tn_error *err)
{
    TN_TRY(judge_tosa(lowered, &(tn_check_options){0}, TN_SPEC_SUPERSET, verdict, err));
    if (verdict->status != TN_OK)
        return TN_OK;
    tn_buffer notes = {0};
    tn_module *standard = NULL;
    tn_standard_options how = {.spec = TN_SPEC_1_0, .notes = &notes};
    tn_status status = tn_tosa_standardise(lowered, &how, &standard, err);
    for (char *line = notes.data, *end; line && (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        add(verdict, TN_OK, NULL, "not-standard", after(line, "note: "));
    }
    tn_buffer_free(&notes);
    if (status == TN_OK) {
        status = judge_tosa(standard, target, TN_SPEC_1_0, verdict, err);
        tn_module_free(standard);
    } else if (status == TN_UNSUPPORTED) {
        bool has_target = target->level != TN_LEVEL_NONE || target->features;
        add(verdict, has_target ? status : TN_OK, NULL, "not-standard", err->message);
        status = TN_OK;
    }
    return status;
}

/* Nodes are judged against the file's own shapes, so one fault does not cause others. */
static tn_status judge_lite_nodes(const tn_module *module, tn_verdict *verdict, bool *lacks_builtin,
                                  tn_error *err)
{
    for (size_t g = 0; g < module->graph_count; g++) {
        for (size_t n = 0; n < module->graphs[g]->node_count; n++) {
            const tn_node *node = module->graphs[g]->nodes[n];
            if (!tn_lite_can_lower(node)) {
                *lacks_builtin |= !tn_is_lite(node, TN_LITE_CUSTOM);
                continue;
            }
            tn_status status = tn_lite_check_node(node, err);
            if (status == TN_OK)
                continue;
            if (status == TN_NO_MEMORY)
                return status;
            tn_error prefix = {0};
            tn_error_at(&prefix, &node->origin);
            add(verdict, status, node, "types-and-shapes", after(err->message, prefix.message));
        }
    }
    return TN_OK;
}

static tn_status judge_lite(const tn_model *model, const tn_options *options,
                            const tn_check_options *target, tn_verdict *verdict, tn_error *err)
{
    bool lacks_builtin = false;
    TN_TRY(judge_lite_nodes(model->module, verdict, &lacks_builtin, err));
    const tn_graph *entry;
    TN_TRY(tn_model_entry(model, options->signature, &entry, err));
    if (tn_lite_check_support(model->module, &(tn_lower_options){.entry = entry->id}, err) !=
        TN_OK) {
        if (lacks_builtin || err->status != TN_UNSUPPORTED)
            return tn_verdict_add_error(verdict, "operators", err);
        add(verdict, TN_OK, NULL, "custom", err->message);
        return TN_OK;
    }
    if (verdict->status != TN_OK)
        return TN_OK;
    tn_program *program;
    tn_status status = tn_program_lower(model, options, &program, err);
    if (status != TN_OK) {
        tn_error prefix = {0};
        tn_error_in_model(&prefix, model);
        tn_fail(err, status, "%s", after(err->message, prefix.message));
        return tn_verdict_add_error(verdict, "lowering", err);
    }
    status = judge_lowered(program->tosa, target, verdict, err);
    tn_program_free(program);
    return status;
}

tn_status tn_model_judge(const tn_model *model, const tn_options *options,
                         const tn_check_options *target, tn_verdict *verdict, tn_error *err)
{
    *verdict = (tn_verdict){0};
    tn_tosa_spec spec = model->tosa_version == TN_V1_0 ? TN_SPEC_1_0 : TN_SPEC_1_1;
    TN_TRY(model->dialect == TN_DIALECT_LITE ? judge_lite(model, options, target, verdict, err)
           : tn_model_is_mlir(model)         ? judge_mlir(model, target, verdict, err)
                                     : judge_tosa(model->module, target, spec, verdict, err));
    if (model->dialect == TN_DIALECT_TOSA && model->module->past && verdict->status == TN_OK)
        TN_TRY(judge_upgrade(model->module, verdict, err));
    return verdict->out_of_memory ? tn_fail_memory(err) : TN_OK;
}

void tn_verdict_free(tn_verdict *verdict)
{
    tn_arena_free(&verdict->arena);
    *verdict = (tn_verdict){0};
}

const char *tn_verdict_name(tn_status status)
{
    switch (status) {
    case TN_OK: return "valid";
    case TN_UNPREDICTABLE: return "unpredictable";
    case TN_INVALID_MODEL: return "error";
    default: return "unsupported";
    }
}

const char *tn_spec_name(tn_tosa_spec spec)
{
    return spec == TN_SPEC_1_0 ? "1.0" : spec == TN_SPEC_1_1 ? "1.1" : NULL;
}
