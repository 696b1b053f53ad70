#include "tools/refmodel/session.h"
#include "tosa/check.h"

tn_status tn_session_compile(tn_session *session, tn_engine engine, tn_error *err)
{
    const tn_refmodel_options *options = session->options;
    tn_tosa_level usual = session->model->tosa_version >= TN_V1_0 ? TN_LEVEL_8K : TN_LEVEL_NONE;
    tn_check_options rules = {.spec = TN_SPEC_1_1,
                              .level = options->has_level ? options->level : usual};
    tn_session_log(session, TN_LOG_CONFIG, "%s: TOSA %s, level %s, %s engine%s",
                   session->model->path, session->model->version, tn_level_name(rules.level),
                   engine == TN_ENGINE_FAST ? "fast" : "reference",
                   options->precise ? ", precise" : "");
    if (tn_tosa_check(session->model->module, &rules, NULL, err) != TN_OK)
        return tn_error_in_model(err, session->model);
    tn_options how = {.engine = engine, .threads = options->threads, .checked = true};
    return tn_program_compile(session->model, &how, &session->program, err);
}
