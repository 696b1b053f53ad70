/* A graph's verdict before it runs, as Arm's model would give it. */
#include "compat/arm_verdict.h"
#include "compat/refmodel/session.h"
#include "ir/rewrite.h"
#include "tosa/check.h"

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
    if (tn_judge_as_arm_does(model, level, err) != TN_OK)
        return tn_error_in_model(err, model);
    tn_options how = options->shared;
    how.engine = engine;
    how.threads = how.threads ? how.threads : 1;
    how.checked = true;
    return tn_program_compile(model, &how, &session->program, err);
}
