/* What a runner's context holds between runs: variables, and kept intermediates. */
#include "runner.h"

#include <string.h>

#include "model/intermediates.h"

/* NULL unless `value` is a variable that runs use. */
static void *contents_of(tn_context *context, const tn_value *value)
{
    if (!value->is_variable)
        return NULL;
    return context->executor ? tn_executor_variable(context->executor, value)
                             : tn_interpreter_value(context->interpreter, value);
}

PyObject *py_runner_variables(py_runner *self, PyObject *unused)
{
    (void)unused;
    py_seat *seat = py_take_seat(self);
    if (!seat)
        return NULL;
    const tn_module *module = self->program->tosa;
    PyObject *list = PyList_New(0);
    for (size_t id = 0; list && id < module->value_count; id++) {
        const void *contents = contents_of(seat->context, module->values[id]);
        if (contents)
            py_append(&list, Py_BuildValue("nN", (Py_ssize_t)id,
                                           py_describe_with(module->values[id], contents)));
    }
    py_leave_seat(self, seat);
    return list;
}

PyObject *py_runner_variable_id(py_runner *self, PyObject *id)
{
    const tn_program *program = self->program;
    size_t index = PyLong_AsSize_t(id);
    if (PyErr_Occurred())
        return NULL;
    bool is_known = program->variables && index < program->source->value_count;
    const tn_value *variable = is_known ? program->variables[index] : NULL;
    return variable ? PyLong_FromSize_t(variable->id) : Py_NewRef(Py_None);
}

static bool set_variable(tn_context *context, PyObject *pair)
{
    const tn_module *module = context->program->tosa;
    Py_ssize_t id, size;
    const char *bytes;
    if (!PyArg_ParseTuple(pair, "ny#", &id, &bytes, &size))
        return false;
    const tn_value *value = (size_t)id < module->value_count ? module->values[id] : NULL;
    void *contents = value ? contents_of(context, value) : NULL;
    if (!contents || tn_value_bytes(value) != (size_t)size)
        return PyErr_Format(PyExc_ValueError, "value %zd is no variable of %zd bytes", id, size);
    memcpy(contents, bytes, (size_t)size);
    return true;
}

PyObject *py_runner_set_variables(py_runner *self, PyObject *pairs)
{
    Py_ssize_t count = PyList_Size(pairs), i = 0;
    py_seat *seat = count < 0 ? NULL : py_take_seat(self);
    if (!seat)
        return NULL;
    while (i < count && set_variable(seat->context, PyList_GetItem(pairs, i)))
        i++;
    py_leave_seat(self, seat);
    return i == count ? Py_NewRef(Py_None) : NULL;
}

PyObject *py_runner_kept(py_runner *self, PyObject *id)
{
    size_t index = PyLong_AsSize_t(id);
    py_seat *seat = PyErr_Occurred() ? NULL : py_take_seat(self);
    if (!seat)
        return NULL;
    tn_value tensor;
    const void *contents = tn_context_tensor(seat->context, index, &tensor);
    PyObject *result = contents ? NULL : Py_NewRef(Py_None);
    if (contents && py_can_read(self->source, contents))
        result = py_describe_with(&tensor, contents);
    py_leave_seat(self, seat);
    return result;
}
