/* One test: judge the graph, read its inputs, run it, and write what came out. */
#include <string.h>

#include "compat/refmodel/session.h"
#include "tools/model_files.h"
#include "tosa/signs.h"

const char *tn_outcome_name(tn_status status)
{
    static const char *const names[] = {"valid", "unpredictable", "error"};
    return (size_t)status < TN_COUNT_OF(names) ? names[status] : "not run";
}

static tn_status check_lengths(const tn_named_files *files, tn_error *err)
{
    if (files->names.count == files->paths.count)
        return TN_OK;
    return tn_fail(err, TN_BAD_ARGUMENT, "%s_name lists %zu, but %s_file lists %zu", files->key,
                   files->names.count, files->key, files->paths.count);
}

/* The position of the first value called `name`. */
static tn_status find_value(const tn_named_files *files, const char *name, tn_value *const *values,
                            size_t count, size_t *out_index, tn_error *err)
{
    for (*out_index = 0; *out_index < count; ++*out_index)
        if (strcmp(values[*out_index]->name, name) == 0)
            return TN_OK;
    tn_buffer names = {0};
    for (size_t i = 0; i < count && names.size < sizeof err->message; i++)
        tn_buffer_printf(&names, "%s\"%s\"", i ? ", " : "", values[i]->name);
    tn_fail(err, TN_BAD_ARGUMENT, "%s_name has \"%s\", but the graph has %s", files->key, name,
            count ? tn_buffer_text(&names) : "none");
    tn_buffer_free(&names);
    return TN_BAD_ARGUMENT;
}

static void *new_buffer(tn_session *session, const tn_value *value)
{
    tn_value_part parts[2];
    const tn_value_part *last = &parts[tn_value_parts(session, value, parts) - 1];
    return tn_arena_alloc(&session->test.arena, last->offset + last->bytes, 1);
}

static tn_status read_inputs(tn_session *session, tn_error *err)
{
    const tn_graph *graph = session->program->interface;
    const tn_named_files *files = &session->test.inputs;
    TN_TRY(check_lengths(files, err));
    if (!(session->inputs = TN_NEW(&session->test.arena, void *, graph->input_count)))
        return tn_fail_memory(err);
    for (size_t i = 0, at; i < files->names.count; i++) {
        TN_TRY(
            find_value(files, files->names.items[i], graph->inputs, graph->input_count, &at, err));
        if (!(session->inputs[at] = new_buffer(session, graph->inputs[at])))
            return tn_fail_memory(err);
        TN_TRY(tn_read_value(session, files->paths.items[i], graph->inputs[at], session->inputs[at],
                             err));
    }
    for (size_t i = 0; i < graph->input_count; i++)
        if (!session->inputs[i])
            return tn_fail(err, TN_BAD_ARGUMENT, "ifm_name lacks the graph's input \"%s\"",
                           graph->inputs[i]->name);
    return TN_OK;
}

static tn_status allocate_outputs(tn_session *session, void ***out_buffers, tn_error *err)
{
    const tn_graph *graph = session->program->interface;
    void **buffers = *out_buffers = TN_NEW(&session->test.arena, void *, graph->output_count);
    for (size_t i = 0; buffers && i < graph->output_count; i++)
        if (!(buffers[i] = new_buffer(session, graph->outputs[i])))
            return tn_fail_memory(err);
    return buffers ? TN_OK : tn_fail_memory(err);
}

static tn_status write_outputs(tn_session *session, void *const *buffers, const char *prefix,
                               tn_error *err)
{
    const tn_graph *graph = session->program->interface;
    const tn_named_files *files = &session->test.outputs;
    TN_TRY(check_lengths(files, err));
    for (size_t i = 0, at; i < files->names.count; i++) {
        TN_TRY(find_value(files, files->names.items[i], graph->outputs, graph->output_count, &at,
                          err));
        TN_TRY(tn_write_value(session, files->paths.items[i], prefix, graph->outputs[at],
                              buffers[at], err));
    }
    return TN_OK;
}

static const tn_value *find_variable(const tn_module *module, const char *name)
{
    for (size_t i = 0; i < module->value_count; i++)
        if (module->values[i]->is_variable && strcmp(module->values[i]->name, name) == 0)
            return module->values[i];
    return NULL;
}

static tn_status transfer_variables(tn_session *session, bool is_reading, tn_error *err)
{
    const tn_named_files *files = &session->test.variables;
    TN_TRY(check_lengths(files, err));
    if (is_reading && !files->names.count)
        tn_session_log(session, 0, "warning: variable_name lists no variable to initialise");
    for (size_t i = 0; i < files->names.count; i++) {
        const char *name = files->names.items[i], *path = files->paths.items[i];
        const tn_value *variable = find_variable(session->program->tosa, name);
        void *data = !variable           ? NULL
                     : session->executor ? tn_executor_variable(session->executor, variable)
                                         : tn_interpreter_value(session->interpreter, variable);
        if (!data && is_reading)
            return tn_fail(err, TN_BAD_ARGUMENT, "the graph has no variable \"%s\"", name);
        if (!data)
            tn_session_log(session, 0, "warning: the graph has no variable \"%s\" to write", name);
        else if (is_reading)
            TN_TRY(tn_read_value(session, path, variable, data, err));
        else
            TN_TRY(tn_write_value(session, path, "", variable, data, err));
    }
    return TN_OK;
}

static void stop_engine(tn_session *session)
{
    if (session->executor)
        tn_executor_free(session->executor);
    if (session->interpreter)
        tn_interpreter_free(session->interpreter);
    session->executor = NULL;
    session->interpreter = NULL;
}

static tn_status evaluate(tn_session *session, bool for_bounds, void ***out_buffers, tn_error *err)
{
    const tn_refmodel_options *options = session->options;
    const tn_program *program = session->program;
    tn_interpreter_options how = {.keep_intermediates = options->dump_intermediates && !for_bounds,
                                  .precise = options->precise,
                                  .bounds = for_bounds,
                                  .iteration_limit = options->shared.loop_limit};
    TN_TRY(allocate_outputs(session, out_buffers, err));
    stop_engine(session);
    tn_status status =
        program->plan ? tn_executor_create(program->plan,
                                           options->shared.threads ? options->shared.threads : 1,
                                           &session->executor, err)
                      : tn_interpreter_create(program->tosa, &how, &session->interpreter, err);
    if (status != TN_OK)
        return tn_error_in_model(err, session->model);
    if (options->read_variables)
        TN_TRY(transfer_variables(session, true, err));

    const void *const *inputs = (const void *const *)session->inputs;
    status = session->executor
                 ? tn_executor_run(session->executor, inputs, *out_buffers, NULL, err)
                 : tn_interpreter_run(session->interpreter, inputs, *out_buffers, err);
    return status == TN_OK ? TN_OK : tn_error_in_model(err, session->model);
}

static tn_status run_graph(tn_session *session, tn_error *err)
{
    const tn_refmodel_options *options = session->options;
    void **outputs = NULL, **bounds = NULL;
    /* Bounds come first, so that the engine is left with the variables of the real run. */
    if (options->precise && tn_desc_needs_bounds(session->test.desc) && !options->skip_outputs)
        TN_TRY(evaluate(session, true, &bounds, err));
    TN_TRY(evaluate(session, false, &outputs, err));
    if (options->dump_intermediates)
        TN_TRY(tn_dump_intermediates(session, err));
    if (options->skip_outputs)
        return TN_OK;
    TN_TRY(write_outputs(session, outputs, "", err));
    if (bounds)
        TN_TRY(write_outputs(session, bounds, "bounds_", err));
    return transfer_variables(session, false, err);
}

static tn_status run_test(tn_session *session, tn_error *err)
{
    const tn_refmodel_options *options = session->options;
    tn_options reading = options->shared;
    TN_TRY(tn_open_model_file(session->test.graph_path, &reading, &session->model, err));
    if (session->model->dialect != TN_DIALECT_TOSA)
        return tn_fail(err, TN_BAD_FILE, "%s: is a %s model; make TOSA of it with `tenon convert`",
                       session->model->path, session->model->format->title);

    tn_tosa_forget_signs(session->model->module);  /* Arm's tools go by the file's own types */
    if (session->model->tosa_version == TN_V_NONE) /* a text form */
        session->model->tosa_version = TN_V1_1;

    bool will_run = !options->validate_only && !options->skip_evaluation;
    bool can_plan = will_run && !options->precise && !options->dump_intermediates;
    TN_TRY(
        tn_session_compile(session, can_plan ? options->shared.engine : TN_ENGINE_REFERENCE, err));
    tn_log_operators(session);
    if (!options->validate_only)
        TN_TRY(read_inputs(session, err));
    if (will_run)
        TN_TRY(tn_session_judge_shapes(session, err));
    return will_run ? run_graph(session, err) : TN_OK;
}

tn_status tn_refmodel_run(const tn_refmodel_options *options, tn_status *out_expected,
                          tn_error *err)
{
    tn_session session = {.options = options};
    tn_budget budget;
    tn_budget_open(&budget, options->shared.max_memory, 0);
    tn_status status = tn_test_case_open(options, &session.test, err);
    if (out_expected)
        *out_expected = tn_desc_expected_outcome(session.test.desc);
    if (status == TN_OK)
        status = run_test(&session, err);
    status = tn_budget_close(&budget, status, err);
    if (status == TN_UNSUPPORTED && options->custom_op_library)
        tn_error_within(err,
                        "cannot use %s, as custom operator libraries are built on the C++ classes "
                        "inside Arm's model",
                        options->custom_op_library);
    stop_engine(&session);
    tn_program_free(session.program);
    tn_model_free(session.model);
    tn_test_case_free(&session.test);
    return status;
}
