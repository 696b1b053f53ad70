#include "passes/lite/optimise.h"

#include <string.h>

#include "base/memory.h"
#include "ir/rewrite.h"
#include "lite/infer.h"
#include "lite/versions.h"
#include "passes/lite/pass.h"

enum {
    STANDARD = 1,
    REORDERS = 2,
    CIRCLE = 4,
    INTERFACE = 8
};

enum {
    MOST_ROUNDS = 32 /* real models settle in a few; stopping early leaves a valid graph */
};

static const struct {
    const char *name;
    tn_pass *run;
    int traits;
} passes[] = {
#define TN_PASS(name, traits) {#name, tn_pass_##name, traits},
#include "passes/lite/passes.def"
#undef TN_PASS
};

const char *tn_pass_name(tn_pass_id id)
{
    return passes[id].name;
}

bool tn_pass_changes_interface(tn_pass_id id)
{
    return passes[id].traits & INTERFACE;
}

tn_status tn_name_passes(const char *list, tn_pass_options *options, tn_error *err)
{
    for (const char *name = list;; name++) {
        size_t length = strcspn(name, ","), id = 0;
        while (id < TN_PASS_COUNT &&
               (strncmp(passes[id].name, name, length) != 0 || passes[id].name[length]))
            id++;
        if (id == TN_PASS_COUNT)
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "there is no pass '%.*s'; docs/circle.md lists them",
                           (int)(length < 100 ? length : 100), name);
        options->named[id] = true;
        name += length;
        if (!*name)
            return TN_OK;
    }
}

static bool is_chosen(const tn_pass_options *options, size_t id)
{
    int traits = passes[id].traits;
    return options->named[id] ||
           (options->standard && traits & STANDARD && !(options->for_tflite && traits & CIRCLE));
}

static void count_reads(tn_rewriter *r, const tn_node *node, int change)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i])
            tn_facts_of(r, node->inputs[i])->uses += (uint32_t)change;
}

/* A custom node's shapes are never checked, so they may not suit the builtin that replaces it. */
static bool are_valid(tn_rewriter *r, size_t first_new)
{
    if (r->b.status == TN_INVALID_MODEL || r->b.status == TN_UNSUPPORTED) {
        r->b.status = TN_OK;
        return false;
    }
    for (size_t n = first_new; n < r->b.graph->node_count && r->b.status == TN_OK; n++) {
        tn_error verdict;
        tn_survey_node(r, r->b.graph->nodes[n]);
        tn_status status = tn_lite_check_node(r->b.graph->nodes[n], &verdict);
        if (status == TN_NO_MEMORY)
            tn_build_check(&r->b, tn_fail_memory(r->b.err));
        if (status != TN_OK)
            return false;
    }
    return true;
}

/* Offers a node to a pass, and brings the facts up to date if the pass takes it. */
static bool offer(tn_rewriter *r, size_t id, bool is_named, tn_node *node)
{
    if (!node->output_count || !tn_facts_of(r, node->outputs[0])->is_sound)
        return false;
    bool decides_integers = tn_facts_of(r, node->outputs[0])->decides_integers;
    size_t first_new = r->b.graph->node_count;
    r->node = node;
    r->b.origin = node->origin;
    r->may_reorder = is_named || !decides_integers;
    if ((passes[id].traits & REORDERS && !r->may_reorder) || !passes[id].run(r, node))
        return false;
    if (!are_valid(r, first_new)) {
        r->b.graph->node_count = first_new;
        for (size_t i = 0; i < node->output_count; i++)
            node->outputs[i]->producer = node;
        tn_survey_node(r, node);
        return false;
    }
    for (size_t n = first_new; n < r->b.graph->node_count; n++) {
        tn_node *made = r->b.graph->nodes[n];
        count_reads(r, made, 1);
        if (tn_lite_version_of(made) < tn_lite_needed_version(made)) /* copied, and outgrown */
            tn_attr_remove(&made->attrs, "op_version");
    }
    count_reads(r, node, -1);
    return true;
}

/* Builds the graph's list of nodes again, in place of each node that the pass takes. */
static size_t sweep(tn_rewriter *r, size_t id, bool is_named, tn_graph *graph)
{
    size_t count = graph->node_count, rewrites = 0;
    tn_node **nodes = tn_arena_copy(&r->scratch, graph->nodes, count, sizeof *nodes);
    if (!nodes)
        tn_build_check(&r->b, tn_fail_memory(r->b.err));
    r->b.graph = graph;
    graph->node_count = 0;
    for (size_t n = 0; nodes && n < count && r->b.status == TN_OK; n++) {
        tn_node *node = nodes[n];
        if (rewrites) {
            tn_apply_replacements(r, node);
            tn_survey_node(r, node);
        }
        if (offer(r, id, is_named, node))
            rewrites++;
        else
            tn_build_append(&r->b, node);
    }
    tn_arena_free(&r->scratch);
    r->seen = (tn_name_map){0};
    return rewrites;
}

static size_t run_pass(tn_rewriter *r, size_t id, bool is_named)
{
    tn_module *module = r->b.module;
    size_t rewrites = 0;
    if (passes[id].traits & INTERFACE) {
        r->b.graph = module->graphs[0];
        rewrites = passes[id].run(r, NULL);
    } else {
        for (size_t g = 0; g < module->graph_count && r->b.status == TN_OK; g++)
            rewrites += sweep(r, id, is_named, module->graphs[g]);
    }
    if (rewrites)
        tn_survey(r);
    return rewrites;
}

/* Metadata that speaks of tensors or operators by their numbers, which passes change. */
static bool goes_stale(const char *name)
{
    static const char *const names[] = {"OfflineMemoryAllocation", "model_control_dependencies",
                                        "ONE_execution_plan_table", "ONE_op_table",
                                        "ONE_source_table"};
    for (size_t i = 0; name && i < TN_COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

void tn_mark_rewritten(tn_builder *b)
{
    tn_module *module = b->module;
    const tn_lite_model *old = tn_lite_model_of(module);
    tn_lite_graph *graphs = tn_build_array(b, module->graph_count, sizeof *graphs);
    tn_lite_metadata *metadata = tn_build_array(b, old->metadata_count, sizeof *metadata);
    tn_lite_model *model = tn_build_array(b, 1, sizeof *model);
    if (!model)
        return;
    for (size_t g = 0; g < module->graph_count; g++) {
        graphs[g] = *tn_lite_graph_of(module->graphs[g]);
        /* A field that Tenon does not know may name a tensor by its number. */
        graphs[g].is_rewritten = !old->has_unknown_fields;
        module->graphs[g]->source_details = &graphs[g];
    }
    *model = *old;
    model->metadata = metadata;
    model->metadata_count = 0;
    for (size_t i = 0; i < old->metadata_count; i++)
        if (!goes_stale(old->metadata[i].name))
            metadata[model->metadata_count++] = old->metadata[i];
    module->source_details = model;
}

tn_status tn_optimise(const tn_module *module, const tn_pass_options *options,
                      tn_module **out_module, size_t rewrites[TN_PASS_COUNT], tn_error *err)
{
    memset(rewrites, 0, TN_PASS_COUNT * sizeof *rewrites);
    TN_TRY(tn_module_clone(module, out_module, err));
    tn_rewriter r = {0};
    tn_builder_init(&r.b, *out_module, err);
    r.b.rounding = options->rounding;
    r.b.folding = TN_FOLD_NOTHING;
    tn_survey(&r);
    bool changed = false;
    for (size_t round = 0, in_round = 1; in_round && round < MOST_ROUNDS; round++) {
        in_round = 0;
        for (size_t id = 0; id < TN_PASS_COUNT && r.b.status == TN_OK; id++) {
            if (!is_chosen(options, id) || (round > 0 && passes[id].traits & INTERFACE))
                continue;
            size_t count = run_pass(&r, id, options->named[id]);
            rewrites[id] += count;
            in_round += count;
        }
        changed |= in_round > 0;
    }
    for (size_t g = 0; g < module->graph_count; g++)
        changed |= module->graphs[g]->node_count != r.b.module->graphs[g]->node_count;
    if (changed)
        tn_mark_rewritten(&r.b);
    tn_free(r.facts);
    if (r.b.status != TN_OK) {
        tn_module_free(*out_module);
        *out_module = NULL;
    }
    return r.b.status;
}
