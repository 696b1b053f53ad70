/* One checked run of a TOSA graph, for tenon.reference_model. */
#include "runner.h"

#include "base/memory.h"
#include "compat/arm_verdict.h"
#include "tosa/signs.h"

typedef struct trial {
    tn_options options;
    tn_interpreter_options how; /* any of these needs the reference engine */
    int level;
    tn_program *program;
    tn_context *context;
    Py_buffer *views; /* of the inputs, then the outputs */
    void **buffers;
    size_t view_count;
} trial;

static tn_status start(trial *t, const tn_model *model, tn_error *err)
{
    TN_TRY(tn_judge_as_arm_does(model, (tn_tosa_level)t->level, err));
    bool interprets = t->how.precise || t->how.keep_intermediates;
    t->options.engine = interprets ? TN_ENGINE_REFERENCE : TN_ENGINE_FAST;
    t->options.checked = true;
    TN_TRY(tn_program_compile(model, &t->options, &t->program, err));
    TN_TRY(tn_context_open(t->program, &t->context, err));
    if (!interprets)
        return TN_OK;
    /* A context's own interpreter has none of these modes. */
    tn_interpreter_free(t->context->interpreter);
    t->context->interpreter = NULL;
    t->how.cancelled = &t->context->cancelled;
    return tn_interpreter_create(t->program->tosa, &t->how, &t->context->interpreter, err);
}

static size_t bytes_of(const trial *t, const tn_value *value)
{
    return t->context->interpreter ? tn_interpreter_bytes(t->context->interpreter, value)
                                   : tn_value_bytes(value);
}

static bool take_views(trial *t, PyObject *arrays)
{
    const tn_graph *graph = t->program->interface;
    size_t inputs = graph->input_count, count = inputs + graph->output_count;
    t->views = tn_alloc(count, sizeof *t->views);
    t->buffers = tn_alloc(count, sizeof *t->buffers);
    if (!t->views || !t->buffers)
        return PyErr_NoMemory();
    for (size_t i = 0; i < count; i++) {
        const tn_value *value = i < inputs ? graph->inputs[i] : graph->outputs[i - inputs];
        PyObject *array = PyTuple_GetItem(arrays, (Py_ssize_t)i);
        if (!array ||
            PyObject_GetBuffer(array, &t->views[i], i < inputs ? PyBUF_SIMPLE : PyBUF_WRITABLE))
            return false;
        t->view_count++;
        t->buffers[i] = t->views[i].buf;
        if ((size_t)t->views[i].len != bytes_of(t, value)) {
            tn_error err;
            tn_fail(&err, TN_BAD_ARGUMENT, "\"%s\" is given %zd bytes, wanted %zu", value->name,
                    t->views[i].len, bytes_of(t, value));
            return py_raise(&err);
        }
    }
    return true;
}

static PyObject *describe_node(const trial *t, const tn_graph *graph, const tn_node *node)
{
    PyObject *contents = PyList_New(0);
    for (size_t i = 0; contents && i < node->output_count; i++) {
        const tn_value *value = node->outputs[i];
        const char *data =
            t->how.keep_intermediates ? tn_interpreter_value(t->context->interpreter, value) : NULL;
        py_append(&contents, Py_BuildValue("y#", data, (Py_ssize_t)bytes_of(t, value)));
    }
    return Py_BuildValue("NisNNN", py_text(graph->name), node->origin.index, node->op->name,
                         py_describe_all(node->inputs, node->input_count),
                         py_describe_all(node->outputs, node->output_count), contents);
}

/* A plan has rewritten the program's graph, so it is then the file's that is listed. */
static PyObject *describe_nodes(const trial *t)
{
    const tn_module *module =
        t->context->interpreter ? t->program->tosa : t->program->model->module;
    PyObject *list = PyList_New(0);
    for (size_t g = 0; g < module->graph_count; g++)
        for (size_t n = 0; list && n < module->graphs[g]->node_count; n++)
            py_append(&list, describe_node(t, module->graphs[g], module->graphs[g]->nodes[n]));
    return list;
}

static PyObject *run(trial *t, const tn_model *model, PyObject *arrays, bool lists_nodes)
{
    tn_error err;
    tn_status status;
    PY_WITHOUT_GIL(status = start(t, model, &err));
    if (status == TN_UNPREDICTABLE)
        return Py_BuildValue("iN[]", (int)status, py_text(err.message));
    if (status != TN_OK)
        return py_raise(&err);
    if (!take_views(t, arrays))
        return NULL;
    bool is_watched = py_watch_for_interrupt(t->context, false);
    if (PyErr_Occurred())
        return NULL;
    PY_WITHOUT_GIL(status = tn_context_execute(t->context, (const void *const *)t->buffers,
                                               t->buffers + t->program->interface->input_count,
                                               NULL, &err));
    if (is_watched && py_stop_watching() && PyErr_CheckSignals() != 0)
        return NULL;
    if (status > TN_INVALID_MODEL)
        return py_raise(&err);
    return Py_BuildValue("iNN", (int)status, py_text(status == TN_OK ? "" : err.message),
                         lists_nodes && status == TN_OK ? describe_nodes(t) : PyList_New(0));
}

PyObject *py_run_tosa(PyObject *module, PyObject *args)
{
    (void)module;
    py_source *source;
    PyObject *arrays;
    trial t = {0};
    int precise, bounds, keeps, lists_nodes;
    if (!PyArg_ParseTuple(args, "O!O!iipppp", py_source_type, &source, &PyTuple_Type, &arrays,
                          &t.level, &t.options.threads, &precise, &bounds, &keeps, &lists_nodes))
        return NULL;
    t.how =
        (tn_interpreter_options){.keep_intermediates = keeps, .precise = precise, .bounds = bounds};
    PyObject *result = run(&t, source->model, arrays, lists_nodes);
    for (size_t i = 0; i < t.view_count; i++)
        PyBuffer_Release(&t.views[i]);
    tn_free(t.views);
    tn_free(t.buffers);
    tn_context_free(t.context);
    tn_program_free(t.program);
    return result;
}

PyObject *py_tosa_interface(PyObject *module, PyObject *args)
{
    (void)module;
    py_source *source;
    if (!PyArg_ParseTuple(args, "O!", py_source_type, &source))
        return NULL;
    const tn_model *model = source->model;
    if (model->dialect != TN_DIALECT_TOSA) {
        tn_error err;
        tn_fail(&err, TN_BAD_FILE, "is a %s model; make TOSA of it with tenon.convert",
                model->format->title);
        return py_raise(&err);
    }
    tn_tosa_forget_signs(model->module); /* Arm's module gives the file's own types */
    const tn_graph *graph = tn_model_graph(model);
    return Py_BuildValue("NN", py_describe_all(graph->inputs, graph->input_count),
                         py_describe_all(graph->outputs, graph->output_count));
}
