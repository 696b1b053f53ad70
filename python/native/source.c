/* Source: a model as its file has it. */
#include "native.h"

#include "model/io_quant.h"
#include "model/ports.h"
#include "tools/model_files.h"

static bool open_path(py_source *self, PyObject *path, const tn_options *options)
{
    PyObject *encoded;
    if (!PyUnicode_FSConverter(path, &encoded))
        return false;
    const char *text = PyBytes_AsString(encoded);
    tn_error err;
    tn_status status;
    PY_WITHOUT_GIL(status = tn_open_model_file(text, options, &self->model, &err));
    Py_DECREF(encoded);
    return status == TN_OK || py_raise(&err);
}

static bool open_bytes(py_source *self, PyObject *contents, const tn_options *options)
{
    self->contents = Py_NewRef(contents);
    tn_bytes bytes = {(const void *)PyBytes_AsString(contents), (size_t)PyBytes_Size(contents)};
    tn_error err;
    tn_status status;
    PY_WITHOUT_GIL(status =
                       tn_model_open_bytes(bytes, options, tn_tool_formats, &self->model, &err));
    return status == TN_OK || py_raise(&err);
}

static bool set_io_quant(py_source *self, PyObject *options)
{
    PyObject *rows = PyDict_GetItemString(options, "io_quant");
    for (Py_ssize_t i = 0; rows && !PyErr_Occurred() && i < PyTuple_Size(rows); i++) {
        const char *name;
        double scale;
        long long zero_point;
        tn_error err;
        if (PyArg_ParseTuple(PyTuple_GetItem(rows, i), "sdL", &name, &scale, &zero_point) &&
            tn_model_set_io_quant(self->model, name, scale, zero_point, &err) != TN_OK)
            py_raise(&err);
    }
    return !PyErr_Occurred();
}

static PyObject *source_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    PyObject *given, *self = NULL;
    tn_options options = {0};
    if (PyArg_ParseTuple(args, "OO&", &given, py_read_options, &options))
        self = PyType_GenericAlloc(type, 0);
    if (self &&
        !(PyBytes_Check(given) ? open_bytes : open_path)((py_source *)self, given, &options))
        Py_CLEAR(self);
    if (self && !set_io_quant((py_source *)self, PyTuple_GetItem(args, 1)))
        Py_CLEAR(self);
    tn_arena_free(&options.arena);
    return self;
}

static void source_free(py_source *self)
{
    PyTypeObject *type = Py_TYPE(&self->ob_base);
    tn_model_free(self->model);
    Py_XDECREF(self->contents);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *source_contents(py_source *self, PyObject *unused)
{
    (void)unused;
    if (self->contents)
        return Py_NewRef(self->contents);
    tn_bytes bytes = self->model->bytes;
    if (!py_can_read(self, bytes.data))
        return NULL;
    PyObject *copy = PyBytes_FromStringAndSize((const char *)bytes.data, (Py_ssize_t)bytes.size);
    if (copy && !py_can_read(self, bytes.data))
        Py_CLEAR(copy);
    return copy;
}

static PyObject *source_path(py_source *self, PyObject *unused)
{
    (void)unused;
    return PyUnicode_DecodeFSDefault(self->model->path);
}

static PyObject *source_format(py_source *self, PyObject *unused)
{
    (void)unused;
    return py_text(self->model->format->name);
}

static PyObject *source_port_names(py_source *self, PyObject *args)
{
    const char *signature;
    int are_outputs;
    tn_ports ports;
    tn_error err;
    if (!PyArg_ParseTuple(args, "zp", &signature, &are_outputs))
        return NULL;
    if (tn_model_ports(self->model, signature, are_outputs, &ports, &err) != TN_OK)
        return py_raise(&err);
    PyObject *names = PyList_New(0);
    for (size_t i = 0; names && i < ports.count; i++)
        py_append(&names, py_text(tn_port_name(&ports, i)));
    return names;
}

static PyObject *source_find_input(py_source *self, PyObject *args)
{
    const char *signature, *name;
    Py_ssize_t length;
    size_t index;
    tn_ports inputs;
    tn_error err;
    if (!PyArg_ParseTuple(args, "zs#", &signature, &name, &length))
        return NULL;
    if (tn_model_ports(self->model, signature, false, &inputs, &err) != TN_OK ||
        tn_find_port(&inputs, name, (size_t)length, &index, &err) != TN_OK)
        return py_raise(&err);
    return PyLong_FromSize_t(index);
}

static PyObject *source_leaves_open(py_source *self, PyObject *args)
{
    const char *signature;
    Py_ssize_t index;
    PyObject *sizes;
    tn_shape shape;
    const tn_graph *graph;
    tn_error err;
    if (!PyArg_ParseTuple(args, "znO", &signature, &index, &sizes) || !py_read_shape(sizes, &shape))
        return NULL;
    if (tn_model_entry(self->model, signature, &graph, &err) != TN_OK)
        return py_raise(&err);
    if ((size_t)index >= graph->input_count)
        return Py_NewRef(Py_False);
    const tn_value *input = graph->inputs[index];
    return PyBool_FromLong(tn_shape_equal(&shape, &input->shape) ||
                           tn_model_leaves_open(self->model, input, &shape));
}

/* Each port as its name, its place among `values` (or -1), and its index in the graph. */
static PyObject *describe_ports(const tn_graph *graph, const tn_lite_port *ports, size_t port_count,
                                tn_value *const *values, size_t count)
{
    PyObject *list = PyList_New(0);
    for (size_t p = 0; list && p < port_count; p++) {
        size_t place = 0;
        while (place < count && values[place]->id != ports[p].value)
            place++;
        py_append(&list, Py_BuildValue(
                             "NnI", py_text(ports[p].name), place < count ? (Py_ssize_t)place : -1,
                             (unsigned)(ports[p].value - tn_lite_graph_of(graph)->first_value)));
    }
    return list;
}

static PyObject *describe_signature(const tn_module *module, const tn_lite_signature *s)
{
    const tn_graph *graph = module->graphs[s->graph];
    return Py_BuildValue(
        "NINN", py_text(s->key), (unsigned)s->graph,
        describe_ports(graph, s->inputs, s->input_count, graph->inputs, graph->input_count),
        describe_ports(graph, s->outputs, s->output_count, graph->outputs, graph->output_count));
}

static PyObject *source_signatures(py_source *self, PyObject *unused)
{
    (void)unused;
    const tn_module *module = self->model->module;
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < tn_model_signature_count(self->model); i++)
        py_append(&list,
                  self->model->dialect == TN_DIALECT_LITE
                      ? describe_signature(module, &tn_lite_model_of(module)->signatures[i])
                      : Py_BuildValue("Nn[][]", py_text(tn_model_signature_name(self->model, i)),
                                      (Py_ssize_t)i));
    return list;
}

static PyMethodDef methods[] = {
    {"contents", PY_METHOD(source_contents), METH_NOARGS},
    {"path", PY_METHOD(source_path), METH_NOARGS},
    {"format", PY_METHOD(source_format), METH_NOARGS},
    {"port_names", PY_METHOD(source_port_names), METH_VARARGS},
    {"find_input", PY_METHOD(source_find_input), METH_VARARGS},
    {"signatures", PY_METHOD(source_signatures), METH_NOARGS},
    {"leaves_open", PY_METHOD(source_leaves_open), METH_VARARGS},
    {"check", PY_METHOD(py_source_check), METH_VARARGS},
    {"convert", PY_METHOD(py_source_convert), METH_VARARGS},
    {"emit", PY_METHOD(py_source_emit), METH_VARARGS},
    {"lite_graphs", PY_METHOD(py_source_lite_graphs), METH_NOARGS},
    {"lite_tensor", PY_METHOD(py_source_lite_tensor), METH_O},
    {"lite_nodes", PY_METHOD(py_source_lite_nodes), METH_O},
    {"constant", PY_METHOD(py_source_constant), METH_O},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, PY_SLOT(source_new)},
    {Py_tp_dealloc, PY_SLOT(source_free)},
    {Py_tp_methods, methods},
    {0},
};

PyType_Spec py_source_spec = {"tenon._native.Source", sizeof(py_source), 0, Py_TPFLAGS_DEFAULT,
                              slots};
