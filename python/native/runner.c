#include "runner.h"

#include "base/memory.h"
#include "tosa/ops.h"

static bool has_branches(const tn_module *module)
{
    for (size_t g = 0; g < module->graph_count; g++)
        for (size_t n = 0; n < module->graphs[g]->node_count; n++) {
            int id = module->graphs[g]->nodes[n]->op->id;
            if (id == TN_TOSA_COND_IF || id == TN_TOSA_WHILE_LOOP)
                return true;
        }
    return false;
}

static bool make_ports(py_runner *self)
{
    const tn_graph *graph = self->program->interface;
    if (!(self->ports = tn_alloc(graph->input_count + graph->output_count, sizeof *self->ports)))
        return PyErr_NoMemory();
    self->input_count = graph->input_count;
    self->output_count = graph->output_count;
    for (size_t i = 0; i < self->input_count + self->output_count; i++) {
        py_port *port = &self->ports[i];
        port->value =
            i < graph->input_count ? graph->inputs[i] : graph->outputs[i - graph->input_count];
        if (!(port->dtype = py_array_dtype(port->value)) ||
            !(port->shape = py_array_shape(port->value)))
            return false;
    }
    return true;
}

static bool prepare(py_runner *self)
{
    PyObject *numpy = PyImport_ImportModule("numpy");
    self->empty = numpy ? PyObject_GetAttrString(numpy, "empty") : NULL;
    Py_XDECREF(numpy);
    if (!self->empty || !(self->dtype_name = PyUnicode_InternFromString("dtype")))
        return false;
    if (tn_program_has_state(self->program) && !(self->turn = PyThread_allocate_lock()))
        return PyErr_NoMemory();
    self->has_branches = has_branches(self->program->tosa);
    return make_ports(self);
}

/* Takes over `program`. */
static PyObject *wrap(py_source *source, tn_program *program)
{
    PyObject *object = PyType_GenericAlloc(py_runner_type, 0);
    if (!object) {
        tn_program_free(program);
        return NULL;
    }
    py_runner *self = (py_runner *)object;
    self->source = (py_source *)Py_NewRef(&source->ob_base);
    self->program = program;
    self->forks = py_fork_count();
    if (!prepare(self))
        Py_CLEAR(object);
    return object;
}

static PyObject *runner_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)type, (void)keywords;
    py_source *source;
    tn_options options = {0};
    PyObject *self = NULL;
    if (PyArg_ParseTuple(args, "O!O&", py_source_type, &source, py_read_options, &options)) {
        tn_program *program;
        tn_error err;
        tn_status status;
        PY_WITHOUT_GIL(status = tn_program_compile(source->model, &options, &program, &err));
        self = status == TN_OK ? wrap(source, program) : py_raise(&err);
    }
    tn_arena_free(&options.arena);
    return self;
}

static void runner_free(py_runner *self)
{
    PyTypeObject *type = Py_TYPE(&self->ob_base);
    py_free_seats(self);
    py_release_views(self->bound, self->bound ? self->input_count + self->output_count : 0);
    for (size_t i = 0; i < self->input_count + self->output_count; i++) {
        Py_XDECREF(self->ports[i].dtype);
        Py_XDECREF(self->ports[i].shape);
    }
    tn_free(self->ports);
    if (self->turn)
        PyThread_free_lock(self->turn);
    tn_program_free(self->program);
    Py_DECREF(&self->source->ob_base);
    Py_XDECREF(self->empty);
    Py_XDECREF(self->dtype_name);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *runner_copy(py_runner *self, PyObject *unused)
{
    (void)unused;
    return wrap(self->source, tn_program_retain(self->program));
}

static PyObject *runner_interface(py_runner *self, PyObject *unused)
{
    (void)unused;
    const tn_graph *graph = self->program->interface;
    return Py_BuildValue("NN", py_describe_all(graph->inputs, graph->input_count),
                         py_describe_all(graph->outputs, graph->output_count));
}

static PyObject *runner_is_running(py_runner *self, PyObject *unused)
{
    (void)unused;
    const py_seat *seat = self->seats;
    while (seat && !seat->is_taken)
        seat = seat->next;
    return PyBool_FromLong(seat != NULL);
}

static PyObject *runner_has_state(py_runner *self, PyObject *unused)
{
    (void)unused;
    return PyBool_FromLong(self->turn != NULL);
}

/* The shape that compiling has found for each value of a lite model, by id. */
static PyObject *runner_shapes(py_runner *self, PyObject *unused)
{
    (void)unused;
    const tn_module *source = self->program->source;
    PyObject *list = PyList_New(0);
    for (size_t id = 0; list && source && id < source->value_count; id++)
        py_append(&list, py_array_shape(source->values[id]));
    return list;
}

static PyMethodDef methods[] = {
    {"run", PY_METHOD(py_runner_run), METH_FASTCALL},
    {"bind", PY_METHOD(py_runner_bind), METH_FASTCALL},
    {"run_bound", PY_METHOD(py_runner_run_bound), METH_NOARGS},
    {"copy", PY_METHOD(runner_copy), METH_NOARGS},
    {"interface", PY_METHOD(runner_interface), METH_NOARGS},
    {"is_running", PY_METHOD(runner_is_running), METH_NOARGS},
    {"has_state", PY_METHOD(runner_has_state), METH_NOARGS},
    {"shapes", PY_METHOD(runner_shapes), METH_NOARGS},
    {"cancel", PY_METHOD(py_runner_cancel), METH_NOARGS},
    {"variables", PY_METHOD(py_runner_variables), METH_NOARGS},
    {"variable_id", PY_METHOD(py_runner_variable_id), METH_O},
    {"set_variables", PY_METHOD(py_runner_set_variables), METH_O},
    {"reset", PY_METHOD(py_runner_reset), METH_NOARGS},
    {"kept", PY_METHOD(py_runner_kept), METH_O},
    {"profile", PY_METHOD(py_runner_profile), METH_VARARGS},
    {"invent_inputs", PY_METHOD(py_runner_invent_inputs), METH_NOARGS},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, PY_SLOT(runner_new)},
    {Py_tp_dealloc, PY_SLOT(runner_free)},
    {Py_tp_methods, methods},
    {0},
};

PyType_Spec py_runner_spec = {"tenon._native.Runner", sizeof(py_runner), 0, Py_TPFLAGS_DEFAULT,
                              slots};
