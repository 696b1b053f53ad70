/* check, convert, emit and profile: each hands its arguments to src/api, and its results back. */
#include "runner.h"

#include <string.h>

#include "jobs/emit.h"
#include "jobs/equivalence.h"
#include "jobs/timing.h"
#include "jobs/verdict.h"
#include "tools/model_files.h"

static PyObject *describe_finding(const tn_finding *finding)
{
    const tn_origin *origin = &finding->origin;
    return Py_BuildValue(
        "ssNNNN", tn_verdict_name(finding->status), finding->rule, py_text(finding->message),
        origin->op_name ? PyLong_FromLong(origin->index) : Py_NewRef(Py_None),
        py_text(origin->op_name), py_text(origin->op_name ? origin->layer_name : NULL));
}

static PyObject *feature_names(tn_tosa_features features)
{
    PyObject *names = PyList_New(0);
    for (int i = 0; names && i < TN_FEATURE_COUNT; i++)
        if (features >> i & 1)
            py_append(&names, py_text(tn_tosa_feature_name(i)));
    return names;
}

static PyObject *describe_needs(const tn_tosa_needs *needs)
{
    return Py_BuildValue("zsNN", tn_spec_name(needs->spec), tn_level_name(needs->level),
                         feature_names(needs->features & TN_PROFILES),
                         feature_names(needs->features & ~(tn_tosa_features)TN_PROFILES));
}

static PyObject *judge(const tn_model *model, const tn_options *options, bool is_level_8k,
                       const char *features)
{
    tn_check_options target = {.level = is_level_8k ? TN_LEVEL_8K : TN_LEVEL_NONE};
    tn_error err;
    if (tn_model_check_file(model, &err) != TN_OK ||
        (features && tn_tosa_parse_features(features, &target.features, &err) != TN_OK))
        return py_raise(&err);
    tn_verdict verdict = {0};
    tn_status status;
    PY_WITHOUT_GIL(status = tn_model_judge(model, options, &target, &verdict, &err));
    PyObject *result = status == TN_OK ? PyList_New(0) : py_raise(&err);
    for (size_t i = 0; result && i < verdict.finding_count; i++)
        py_append(&result, describe_finding(&verdict.findings[i]));
    if (result)
        result =
            Py_BuildValue("sNN", tn_verdict_name(verdict.status), result,
                          verdict.has_needs ? describe_needs(&verdict.needs) : Py_NewRef(Py_None));
    tn_verdict_free(&verdict);
    return result;
}

PyObject *py_source_check(py_source *self, PyObject *args)
{
    tn_options options = {0};
    int is_level_8k;
    const char *features;
    PyObject *result = NULL;
    if (PyArg_ParseTuple(args, "O&pz", py_read_options, &options, &is_level_8k, &features))
        result = judge(self->model, &options, is_level_8k, features);
    tn_arena_free(&options.arena);
    return result;
}

typedef struct conversion {
    tn_options options;
    const char *path; /* "" for `contents` */
    const char *format, *passes;
    int optimise, verify, exact;
    tn_buffer contents, notes;
} conversion;

static tn_status write_model(const tn_model *model, const tn_format *format, conversion *c,
                             tn_error *err)
{
    tn_write_options how = {.compile = &c->options, .exact = c->exact, .notes = &c->notes};
    TN_TRY(*c->path ? tn_write_model_file(model, format, &how, c->path, err)
                    : format->write(format, model, &how, &c->contents, err));
    TN_TRY(tn_buffer_status(&c->contents, err));
    return tn_buffer_status(&c->notes, err);
}

static tn_status convert(const tn_model *model, conversion *c, tn_error *err)
{
    const tn_format *format;
    TN_TRY(tn_model_check_file(model, err));
    TN_TRY(tn_choose_output_format(c->format, c->path, &format, err));
    if (!c->optimise && !c->passes)
        return write_model(model, format, c, err);
    tn_pass_options passes = {.standard = c->optimise,
                              .for_tflite = strcmp(format->name, "tflite") == 0,
                              .rounding = c->options.rounding};
    if (c->passes)
        TN_TRY(tn_name_passes(c->passes, &passes, err));
    tn_model *optimised;
    TN_TRY(tn_model_optimise(model, &passes, &optimised, &c->notes, err));
    tn_status status =
        c->verify ? tn_check_passes(model, optimised, &passes, &c->options, &c->notes, err) : TN_OK;
    if (status == TN_OK)
        status = write_model(optimised, format, c, err);
    tn_model_free(optimised);
    return status;
}

PyObject *py_source_convert(py_source *self, PyObject *args)
{
    conversion c = {0};
    PyObject *result = NULL;
    if (PyArg_ParseTuple(args, "O&yzzppp", py_read_options, &c.options, &c.path, &c.format,
                         &c.passes, &c.optimise, &c.verify, &c.exact)) {
        tn_error err;
        tn_status status;
        PY_WITHOUT_GIL(status = convert(self->model, &c, &err));
        result = status != TN_OK ? py_raise(&err)
                                 : Py_BuildValue("y#N", tn_buffer_text(&c.contents),
                                                 (Py_ssize_t)c.contents.size,
                                                 py_text(tn_buffer_text(&c.notes)));
    }
    tn_buffer_free(&c.contents);
    tn_buffer_free(&c.notes);
    tn_arena_free(&c.options.arena);
    return result;
}

typedef struct emission {
    tn_options options;
    tn_firmware firmware;
    tn_emit_options how;
    const tn_model *model;
    const char *folder;
    tn_emitted emitted;
    tn_buffer paths[TN_FILE_COUNT];
} emission;

/* `host` is NULL without a self-test. */
static tn_status emit(tn_context *host, void *data, tn_error *err)
{
    emission *e = data;
    TN_TRY(tn_emit_check_name(e->how.name, err));
    e->options.firmware = &e->firmware;
    tn_program *program;
    TN_TRY(tn_program_compile(e->model, &e->options, &program, err));
    e->how.interface = program->interface;
    tn_status status = host ? tn_prepare_selftest(program, host, &e->how, err) : TN_OK;
    if (status == TN_OK)
        status = tn_emit_folder(program, &e->how, e->folder, &e->emitted, e->paths, err);
    tn_program_free(program);
    return status;
}

static bool emit_alone(emission *e)
{
    tn_error err;
    tn_status status;
    PY_WITHOUT_GIL(status = emit(NULL, e, &err));
    return status == TN_OK || py_raise(&err);
}

static PyObject *describe_emission(const emission *e)
{
    PyObject *paths = PyList_New(0);
    for (int file = 0; paths && file < TN_FILE_COUNT; file++)
        if (e->paths[file].size)
            py_append(&paths, PyUnicode_DecodeFSDefault(e->paths[file].data));
    return Py_BuildValue("nnnN", (Py_ssize_t)e->emitted.arena_bytes,
                         (Py_ssize_t)e->emitted.state_bytes, (Py_ssize_t)e->emitted.weight_bytes,
                         paths);
}

PyObject *py_source_emit(py_source *self, PyObject *args)
{
    emission e = {.model = self->model};
    int with_main, caller_buffers;
    Py_ssize_t max_ram;
    py_runner *host = NULL;
    PyObject *inputs = NULL, *result = NULL;
    if (PyArg_ParseTuple(args, "O&ysyppn|O!O!", py_read_options, &e.options, &e.folder, &e.how.name,
                         &e.how.source, &with_main, &caller_buffers, &max_ram, py_runner_type,
                         &host, &PyTuple_Type, &inputs)) {
        e.how.main = with_main;
        e.firmware = (tn_firmware){.caller_buffers = caller_buffers, .max_ram = (size_t)max_ram};
        if (inputs ? py_work_on(host, inputs, emit, &e) : emit_alone(&e))
            result = describe_emission(&e);
    }
    for (int file = 0; file < TN_FILE_COUNT; file++)
        tn_buffer_free(&e.paths[file]);
    tn_emitted_free(&e.emitted);
    tn_arena_free(&e.options.arena);
    return result;
}

typedef struct profile {
    Py_ssize_t runs;
    tn_arena arena;
    tn_timings taken;
} profile;

static tn_status measure(tn_context *context, void *data, tn_error *err)
{
    profile *p = data;
    if (p->runs < 0 || p->runs > TN_MAX_TIMED_RUNS)
        return tn_fail(err, TN_BAD_ARGUMENT, "runs is %zd, wanted 0 to %d", p->runs,
                       TN_MAX_TIMED_RUNS);
    if (!context->program->plan)
        return tn_fail(err, TN_BAD_ARGUMENT, "a profile times the steps of the fast engine");
    TN_TRY(tn_time_runs(context, (size_t)p->runs, 0, &p->arena, &p->taken, err));
    return tn_time_steps(context, &p->arena, &p->taken, err);
}

static PyObject *describe_profile(const tn_plan *plan, const tn_timings *taken)
{
    tn_plan_summary summary = tn_plan_summarise(plan);
    PyObject *steps = PyList_New(0);
    for (size_t i = 0; steps && i < summary.step_count; i++) {
        tn_step_summary step = tn_plan_summarise_step(plan, i);
        py_append(&steps,
                  Py_BuildValue("iNNsdK", step.origin.index,
                                py_text(step.origin.op_name ? step.origin.op_name : ""),
                                py_text(step.origin.layer_name ? step.origin.layer_name : ""),
                                step.kernel, taken->steps[i] * 1e6,
                                (unsigned long long)step.multiply_adds));
    }
    return Py_BuildValue("(ddnnns)N", tn_median_seconds(taken) * 1e6, taken->runs[0] * 1e6,
                         (Py_ssize_t)taken->run_count, (Py_ssize_t)summary.arena_bytes,
                         (Py_ssize_t)summary.packed_bytes, summary.isa, steps);
}

PyObject *py_runner_profile(py_runner *self, PyObject *args)
{
    profile p = {0};
    PyObject *inputs, *result = NULL;
    if (PyArg_ParseTuple(args, "O!n", &PyTuple_Type, &inputs, &p.runs) &&
        py_work_on(self, inputs, measure, &p))
        result = describe_profile(self->program->plan, &p.taken);
    tn_arena_free(&p.arena);
    return result;
}

PyObject *py_runner_invent_inputs(py_runner *self, PyObject *unused)
{
    (void)unused;
    tn_arena arena = {0};
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < self->input_count; i++) {
        const tn_value *input = self->ports[i].value;
        void *data = tn_arena_alloc(&arena, tn_value_bytes(input), 1);
        tn_error err;
        tn_status status =
            data ? tn_invent_input(self->program, i, input, data, &err) : tn_fail_memory(&err);
        py_append(&list, status == TN_OK ? py_describe_with(input, data) : py_raise(&err));
    }
    tn_arena_free(&arena);
    return list;
}
