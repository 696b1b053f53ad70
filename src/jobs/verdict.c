#include "jobs/verdict.h"

#include <string.h>
#include <strings.h>

#include "lite/infer.h"
#include "lower/lite/lower.h"
#include "lower/versions/standard.h"
#include "lower/versions/standardising.h"
#include "model/formats/mlir.h"
#include "passes/tosa/constant_faults.h"
#include "tosa/signs.h"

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
    if (verdict->function && !node)
        message = tn_arena_printf(&verdict->arena, "@%s: %s", verdict->function, message);
    verdict->out_of_memory |= !message;
    if (!message || repeats_last(verdict, status, node, message))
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

/* For an error whose message starts by naming the node. */
static void add_placed(tn_verdict *verdict, const tn_node *node, const char *rule,
                       const tn_error *error)
{
    tn_error prefix = {0};
    tn_error_at(&prefix, &node->origin);
    add(verdict, error->status, node, rule, after(error->message, prefix.message));
}

static void on_constant_fault(void *verdict, const tn_node *node, const tn_error *fault)
{
    add_placed(verdict, node, "constant", fault);
}

static tn_status judge_tosa(const tn_module *module, const tn_check_options *target,
                            tn_tosa_spec spec, tn_verdict *verdict, tn_error *err)
{
    tn_check_options options = {.spec = spec,
                                .level = target->level,
                                .features = target->features,
                                .on_violation = on_violation,
                                .context = verdict};
    tn_status before = verdict->status;
    tn_status status = tn_tosa_check(module, &options, &verdict->needs, err);
    bool is_violation = gravity(status) >= gravity(TN_INVALID_MODEL);
    /* Before 1.0 an error takes precedence, so the checker says which finding decides. */
    if (is_violation && gravity(status) >= gravity(before))
        verdict->status = status;
    verdict->has_needs = status != TN_INVALID_MODEL;
    if (status != TN_OK)
        return is_violation ? TN_OK : status;
    return tn_find_constant_faults(module, &(tn_fault_search){true, on_constant_fault, verdict},
                                   err);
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

/* The lowering's errors start with the model's path, which a finding leaves out. */
static tn_status add_lowering_error(const tn_model *model, tn_verdict *verdict, const char *rule,
                                    tn_error *err)
{
    tn_error prefix = {0}, bare;
    tn_error_in_model(&prefix, model);
    tn_fail(&bare, err->status, "%s", after(err->message, prefix.message));
    return tn_verdict_add_error(verdict, rule, &bare);
}

static bool ignores_signs(const tn_node *node)
{
    for (size_t i = 0; i < node->input_count + node->output_count; i++) {
        bool is_input = i < node->input_count;
        const tn_value *value = is_input ? node->inputs[i] : node->outputs[i - node->input_count];
        const char *flag = is_input && i < 4 ? "input_unsigned" : "output_unsigned";
        if (tn_dtype_is_unsigned(value->dtype) && !tn_attr_int(&node->attrs, flag))
            return tn_tosa_has(node, TN_MOVES_DATA | TN_HOLDS_GRAPH | TN_USES_VARIABLE);
    }
    return true;
}

/* MLIR marks a tensor as unsigned where TOSA has only a
 * flag on the operator, so the mark is dropped if no operator depends on it. */
static void drop_mlir_signs(tn_module *module)
{
    for (size_t g = 0; g < module->graph_count; g++)
        for (size_t n = 0; n < module->graphs[g]->node_count; n++)
            if (!ignores_signs(module->graphs[g]->nodes[n]))
                return;
    for (size_t i = 0; i < module->value_count; i++)
        module->values[i]->dtype = tn_signless(module->values[i]->dtype);
}

static tn_status judge_function(const tn_model *model, const tn_options *options,
                                const tn_check_options *target, tn_verdict *verdict, tn_error *err)
{
    tn_program *program;
    verdict->has_needs = false;
    if (tn_program_lower(model, options, &program, err) != TN_OK)
        return add_lowering_error(model, verdict, "structure", err);
    tn_tosa_forget_signs(program->tosa);
    if (tn_model_is_mlir(model))
        drop_mlir_signs(program->tosa);
    tn_tosa_spec spec = target->spec                     ? target->spec
                        : model->tosa_version == TN_V1_0 ? TN_SPEC_1_0
                                                         : TN_SPEC_1_1;
    tn_status status = judge_tosa(program->tosa, target, spec, verdict, err);
    if (status == TN_OK && program->tosa->past && verdict->status == TN_OK)
        status = judge_upgrade(program->tosa, verdict, err);
    tn_program_free(program);
    return status;
}

static tn_tosa_needs joined_needs(tn_tosa_needs a, tn_tosa_needs b)
{
    bool is_standard = a.spec != TN_SPEC_SUPERSET && b.spec != TN_SPEC_SUPERSET;
    return (tn_tosa_needs){!is_standard            ? TN_SPEC_SUPERSET
                           : a.spec == TN_SPEC_1_1 ? a.spec
                                                   : b.spec,
                           a.level == TN_LEVEL_NONE ? a.level : b.level, a.features | b.features};
}

/* Every function, unless a signature names one. Shapes that the user gives are the entry's. */
static tn_status judge_functions(const tn_model *model, const tn_options *options,
                                 const tn_check_options *target, tn_verdict *verdict, tn_error *err)
{
    size_t count = options->signature ? 0 : model->functions.count;
    verdict->function = count > 1 ? model->functions.items[0].name : NULL;
    TN_TRY(judge_function(model, options, target, verdict, err));
    for (size_t i = 1; i < count; i++) {
        tn_tosa_needs needs = verdict->needs;
        bool had_needs = verdict->has_needs;
        tn_options other = {.signature = verdict->function = model->functions.items[i].name,
                            .max_memory = options->max_memory};
        TN_TRY(judge_function(model, &other, target, verdict, err));
        verdict->has_needs &= had_needs;
        verdict->needs = joined_needs(needs, verdict->needs);
    }
    verdict->function = NULL;
    if (model->functions.is_old)
        add(verdict, TN_OK, NULL, "version",
            "the text is in the dialect from before TOSA 1.0, and is judged as upgraded");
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
        /* What TFLite defines is no fault, unless the user asks how it fares as TOSA. */
        standard->wraps = lowered->wraps && !target->level && !target->features;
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
            add_placed(verdict, node, "types-and-shapes", err);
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
    if (status != TN_OK)
        return add_lowering_error(model, verdict, "lowering", err);
    status = judge_lowered(program->tosa, target, verdict, err);
    tn_program_free(program);
    return status;
}

tn_status tn_parse_target(const char *level, tn_words features, tn_check_options *out_target,
                          tn_error *err)
{
    *out_target = (tn_check_options){0};
    if (level && strcasecmp(level, "8k") == 0)
        out_target->level = TN_LEVEL_8K;
    else if (level && strcasecmp(level, "none") != 0)
        return tn_fail(err, TN_BAD_ARGUMENT, "the level is '%.80s'; wanted 8k or none", level);
    for (size_t i = 0; i < features.count; i++)
        TN_TRY(tn_tosa_parse_features(features.items[i], &out_target->features, err));
    return TN_OK;
}

tn_status tn_model_judge(const tn_model *model, const tn_options *options,
                         const tn_check_options *target, tn_verdict *verdict, tn_error *err)
{
    *verdict = (tn_verdict){0};
    TN_TRY(tn_model_check_file(model, err));
    TN_TRY(model->dialect == TN_DIALECT_LITE
               ? judge_lite(model, options, target, verdict, err)
               : judge_functions(model, options, target, verdict, err));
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
