/* A graph's verdict before it runs, as Arm's model would give it. */
#include <string.h>

#include "ir/rewrite.h"
#include "tools/refmodel/session.h"
#include "tosa/check.h"

/* The specification calls these unpredictable. Arm's model calls them errors, and tests from its
 * generator expect that: a tensor that it cannot even make, always; too large a scale, if there is
 * an error as well. `held_back` keeps the latter until that is known. */
static void as_arm_does(void *held_back, tn_violation *violation)
{
    if (strcmp(violation->rule, "MAX_RANK") == 0 || strcmp(violation->rule, "empty") == 0) {
        violation->status = TN_INVALID_MODEL;
    } else if (strcmp(violation->rule, "MAX_SCALE") == 0) {
        tn_fail_at(held_back, violation->node, violation->status, "%s", violation->message);
        violation->status = TN_OK;
    }
}

static tn_status judge(const tn_model *model, tn_tosa_level level, tn_error *err)
{
    tn_error held_back = {0};
    /* Arm's model applies the newest rules, whichever 1.x version a file states. */
    tn_check_options rules = {.spec = TN_SPEC_1_1, .level = level, .context = &held_back};
    if (model->tosa_version >= TN_V1_0)
        rules.on_violation = as_arm_does;
    TN_TRY(tn_tosa_check(model->module, &rules, NULL, err));
    *err = held_back;
    return held_back.status;
}

static tn_tosa_level level_of(const tn_session *session)
{
    tn_tosa_level usual = session->model->tosa_version >= TN_V1_0 ? TN_LEVEL_8K : TN_LEVEL_NONE;
    return session->options->has_level ? session->options->level : usual;
}

tn_status tn_session_judge_shapes(tn_session *session, tn_error *err)
{
    const tn_model *model = session->model;
    if (!tn_tosa_within(model->tosa_version, TN_V0_90_DRAFT, TN_V1_NO_YIELD))
        return TN_OK;
    tn_module *known;
    TN_TRY(tn_module_clone(model->module, &known, err));
    tn_graph *graph = known->graphs[0];
    size_t count = graph->input_count;
    graph->input_count = 0;
    for (size_t i = 0; i < count; i++)
        if (graph->inputs[i]->dtype == TN_SHAPE)
            graph->inputs[i]->data = session->inputs[i];
        else
            graph->inputs[graph->input_count++] = graph->inputs[i];
    tn_check_options rules = {.spec = TN_SPEC_1_1, .level = level_of(session)};
    tn_status status = graph->input_count < count ? tn_tosa_check(known, &rules, NULL, err) : TN_OK;
    tn_module_free(known);
    return status == TN_OK ? TN_OK : tn_error_in_model(err, model);
}

tn_status tn_session_compile(tn_session *session, tn_engine engine, tn_error *err)
{
    const tn_refmodel_options *options = session->options;
    const tn_model *model = session->model;
    tn_tosa_level level = level_of(session);
    tn_session_log(session, TN_LOG_CONFIG, "%s: TOSA %s, level %s, %s engine%s", model->path,
                   model->version, tn_level_name(level),
                   engine == TN_ENGINE_FAST ? "fast" : "reference",
                   options->precise ? ", precise" : "");
    if (judge(model, level, err) != TN_OK)
        return tn_error_in_model(err, model);
    tn_options how = {.engine = engine,
                      .threads = options->threads ? options->threads : 1,
                      .checked = true,
                      .loop_limit = options->loop_limit};
    return tn_program_compile(model, &how, &session->program, err);
}
