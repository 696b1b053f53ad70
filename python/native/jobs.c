/* check, convert, emit and profile: each hands its arguments to src/jobs, and its results back. */
#include "runner.h"

#include "jobs/convert.h"
#include "jobs/emit.h"
#include "jobs/timing.h"
#include "jobs/verdict.h"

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

static PyObject *judge(const tn_model *model, const tn_options *options, const char *level,
                       const char *features)
{
    tn_check_options target;
    tn_error err;
    if (tn_parse_target(level, (tn_words){&features, features != NULL}, &target, &err) != TN_OK)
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
    const char *level, *features;
    PyObject *result = NULL;
    if (PyArg_ParseTuple(args, "O&sz", py_read_options, &options, &level, &features))
        result = judge(self->model, &options, level, features);
    tn_arena_free(&options.arena);
    return result;
}

static PyObject *convert(const tn_model *model, const tn_options *options, tn_convert_job *job)
{
    tn_error err;
    tn_status status = tn_prepare_conversion(job, &err);
    if (status == TN_OK)
        PY_WITHOUT_GIL(status = tn_convert(model, options, job, &err));
    if (status != TN_OK)
        return py_raise(&err);
    return Py_BuildValue("y#N", tn_buffer_text(&job->contents), (Py_ssize_t)job->contents.size,
                         py_text(tn_buffer_text(&job->notes)));
}

PyObject *py_source_convert(py_source *self, PyObject *args)
{
    tn_options options = {0};
    tn_convert_job job = {0};
    const char *passes;
    int optimise, verify, exact;
    PyObject *result = NULL;
    if (PyArg_ParseTuple(args, "O&yzzppp", py_read_options, &options, &job.path, &job.format_name,
                         &passes, &optimise, &verify, &exact)) {
        job.pass_lists = (tn_words){&passes, passes != NULL};
        job.optimise = optimise;
        job.verify = verify;
        job.exact = exact;
        result = convert(self->model, &options, &job);
    }
    tn_convert_job_free(&job);
    tn_arena_free(&options.arena);
    return result;
}

static tn_status write_with_selftest(tn_context *host, void *job, tn_error *err)
{
    return tn_write_emission(job, host, err);
}

/* `inputs` is NULL without a self-test. */
static bool emit(const tn_model *model, const tn_options *options, tn_emit_job *job,
                 py_runner *host, PyObject *inputs)
{
    tn_error err;
    tn_status status;
    PY_WITHOUT_GIL(status = tn_prepare_emission(model, options, job, &err));
    if (status == TN_OK && inputs)
        return py_work_on(host, inputs, write_with_selftest, job);
    if (status == TN_OK)
        PY_WITHOUT_GIL(status = tn_write_emission(job, NULL, &err));
    return status == TN_OK || py_raise(&err);
}

static PyObject *describe_emission(const tn_emit_job *e)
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
    tn_options options = {0};
    tn_emit_job job = {0};
    int with_main;
    py_runner *host = NULL;
    PyObject *inputs = NULL, *result = NULL;
    if (PyArg_ParseTuple(args, "O&ysyp|O!O!", py_read_options, &options, &job.folder, &job.how.name,
                         &job.how.source, &with_main, py_runner_type, &host, &PyTuple_Type,
                         &inputs)) {
        job.how.main = with_main;
        if (emit(self->model, &options, &job, host, inputs))
            result = describe_emission(&job);
    }
    tn_emit_job_free(&job);
    tn_arena_free(&options.arena);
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
    return tn_time(context, (size_t)p->runs, 0, true, &p->arena, &p->taken, err);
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
