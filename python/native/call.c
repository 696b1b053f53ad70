/* One call of a model: the caller's arrays are read in place, and results go straight into new
 * ones. */
#include "runner.h"

static bool fits(const Py_buffer *view, const tn_value *value)
{
    if (value->block_size)
        return view->ndim == 1 && (size_t)view->len == tn_value_bytes(value);
    if (view->ndim != value->shape.rank || (size_t)view->len != tn_value_bytes(value))
        return false;
    for (int axis = 0; axis < view->ndim; axis++)
        if (view->shape[axis] != value->shape.dims[axis])
            return false;
    return view->itemsize && (uintptr_t)view->buf % (size_t)view->itemsize == 0;
}

/* Sets no exception. NumPy keeps one dtype object for each plain type. */
static bool view_input(const py_runner *self, const py_port *port, PyObject *array, Py_buffer *view)
{
    PyObject *dtype = PyObject_GetAttr(array, self->dtype_name);
    bool has_type = dtype && PyObject_RichCompareBool(dtype, port->dtype, Py_EQ) == 1;
    Py_XDECREF(dtype);
    if (!has_type || PyObject_GetBuffer(array, view, PyBUF_C_CONTIGUOUS) != 0) {
        PyErr_Clear();
        return false;
    }
    if (fits(view, port->value))
        return true;
    PyBuffer_Release(view);
    return false;
}

/* The view holds the only reference to its new array. */
static bool view_output(const py_runner *self, const py_port *port, Py_buffer *view)
{
    PyObject *array = PyObject_CallFunctionObjArgs(self->empty, port->shape, port->dtype, NULL);
    bool ok = array && PyObject_GetBuffer(array, view, PyBUF_WRITABLE) == 0;
    Py_XDECREF(array);
    return ok;
}

static PyObject *output(const py_runner *self, const py_seat *seat, size_t index)
{
    size_t port = self->input_count + index;
    PyObject *array = seat->views[port].obj;
    if (!self->ports[port].value->is_bound)
        return Py_NewRef(array);
    return PySequence_GetSlice(array, 0, (Py_ssize_t)tn_context_output_rows(seat->context, index));
}

static PyObject *outputs(const py_runner *self, const py_seat *seat)
{
    if (self->output_count == 1)
        return output(self, seat, 0);
    PyObject *tuple = PyTuple_New((Py_ssize_t)self->output_count);
    for (size_t i = 0; tuple && i < self->output_count; i++) {
        PyObject *array = output(self, seat, i);
        if (!array || PyTuple_SetItem(tuple, (Py_ssize_t)i, array) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static bool execute(py_seat *seat)
{
    tn_context *context = seat->context;
    tn_error err;
    tn_status status;
    PY_WITHOUT_GIL(status =
                       tn_context_execute(context, context->inputs, context->outputs, NULL, &err));
    return status == TN_OK || py_raise(&err);
}

/* Counts in *held the views that the caller must release. */
static PyObject *run_seated(py_runner *self, py_seat *seat, PyObject *const *args, size_t *held)
{
    for (size_t i = 0; i < self->input_count; i++, ++*held) {
        if (!view_input(self, &self->ports[i], args[i], &seat->views[i]))
            return Py_NewRef(Py_NotImplemented);
        seat->context->inputs[i] = seat->views[i].buf;
    }
    for (size_t i = 0; i < self->output_count; i++, ++*held) {
        if (!view_output(self, &self->ports[*held], &seat->views[*held]))
            return NULL;
        seat->context->outputs[i] = seat->views[*held].buf;
    }
    return execute(seat) ? outputs(self, seat) : NULL;
}

PyObject *py_runner_run(py_runner *self, PyObject *const *args, Py_ssize_t count)
{
    if ((size_t)count != self->input_count)
        return Py_NewRef(Py_NotImplemented);
    py_seat *seat = py_take_seat(self);
    if (!seat)
        return NULL;
    size_t held = 0;
    PyObject *result = run_seated(self, seat, args, &held);
    while (held)
        PyBuffer_Release(&seat->views[--held]);
    py_leave_seat(self, seat);
    return result;
}
