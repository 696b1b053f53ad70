/* One call of a model: the caller's arrays are read in place, and results go straight into new
 * ones, or into those that were bound. */
#include "runner.h"

#include "base/clock.h"
#include "base/memory.h"

#define SHORT_SECONDS 0.01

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

/* Sets no exception. */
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

/* A signal handler that raises nothing wants the run to go on, so it starts again. */
static bool work_watched(py_runner *self, py_seat *seat, py_work *work, void *data)
{
    for (;;) {
        bool is_watched = py_watch_for_interrupt(seat->context, !self->turn);
        if (PyErr_Occurred())
            return false;
        tn_error err;
        tn_status status;
        PY_WITHOUT_GIL(status = work(seat->context, data, &err));
        bool was_interrupted = is_watched && py_stop_watching();
        if (status != TN_CANCELLED || !was_interrupted)
            return status == TN_OK || py_raise(&err);
        if (PyErr_CheckSignals() != 0)
            return false;
    }
}

static tn_status run_once(tn_context *context, void *seconds, tn_error *err)
{
    double start = seconds ? tn_seconds_now() : 0;
    TN_TRY(tn_context_run_bound(context, NULL, err));
    if (seconds)
        *(double *)seconds = tn_seconds_now() - start;
    return TN_OK;
}

/* Watching for Ctrl-C takes system calls, which a model that has proved short is spared. */
static bool run(py_runner *self, py_seat *seat)
{
    if (self->is_short) {
        tn_error err;
        tn_status status;
        PY_WITHOUT_GIL(status = run_once(seat->context, NULL, &err));
        return status == TN_OK || py_raise(&err);
    }
    double seconds = 0;
    if (!work_watched(self, seat, run_once, &seconds))
        return false;
    self->is_short = !self->has_branches && seconds < SHORT_SECONDS;
    return true;
}

/* Counts in *held the views that the caller must release. Sets no exception for an unfit input. */
static bool bind_arrays(py_runner *self, py_seat *seat, PyObject *const *args, size_t *held)
{
    for (size_t i = 0; i < self->input_count; i++, ++*held) {
        if (!view_input(self, &self->ports[i], args[i], &seat->views[i]))
            return false;
        tn_context_use_input(seat->context, i, seat->views[i].buf);
    }
    for (size_t i = 0; i < self->output_count; i++, ++*held) {
        if (!view_output(self, &self->ports[*held], &seat->views[*held]))
            return false;
        tn_context_use_output(seat->context, i, seat->views[*held].buf);
    }
    return true;
}

/* With a NULL `work`, this is a plain run. */
static PyObject *call(py_runner *self, PyObject *const *args, size_t count, py_work *work,
                      void *data)
{
    if (count != self->input_count)
        return Py_NewRef(Py_NotImplemented);
    py_seat *seat = py_take_seat(self);
    if (!seat)
        return NULL;
    size_t held = 0;
    PyObject *result = NULL;
    if (!bind_arrays(self, seat, args, &held))
        result = PyErr_Occurred() ? NULL : Py_NewRef(Py_NotImplemented);
    else if (work ? work_watched(self, seat, work, data) : run(self, seat))
        result = outputs(self, seat);
    while (held)
        PyBuffer_Release(&seat->views[--held]);
    py_leave_seat(self, seat);
    return result;
}

PyObject *py_runner_run(py_runner *self, PyObject *const *args, Py_ssize_t count)
{
    return call(self, args, (size_t)count, NULL, NULL);
}

void py_release_views(Py_buffer *views, size_t count)
{
    while (count)
        PyBuffer_Release(&views[--count]);
    tn_free(views);
}

PyObject *py_runner_bind(py_runner *self, PyObject *const *args, Py_ssize_t count)
{
    size_t ports = self->input_count + self->output_count, held = 0;
    Py_buffer *views = tn_alloc(ports, sizeof *views);
    if (!views)
        return PyErr_NoMemory();
    bool may_bind = !self->bound && (size_t)count == ports;
    while (may_bind && held < ports &&
           view_input(self, &self->ports[held], args[held], &views[held]))
        may_bind = !views[held++].readonly;
    if (!may_bind || held < ports) {
        py_release_views(views, held);
        return PyErr_Format(PyExc_ValueError, "wanted a writable array for each port, once");
    }
    self->bound = views;
    return Py_NewRef(Py_None);
}

static PyObject *row_counts(const py_runner *self, const py_seat *seat)
{
    PyObject *counts = NULL;
    for (size_t i = 0; i < self->output_count; i++) {
        if (!self->ports[self->input_count + i].value->is_bound)
            continue;
        if (!counts)
            counts = PyList_New(0);
        py_append(&counts, Py_BuildValue("nn", (Py_ssize_t)i,
                                         (Py_ssize_t)tn_context_output_rows(seat->context, i)));
        if (!counts)
            return NULL;
    }
    return counts ? counts : Py_NewRef(Py_None);
}

PyObject *py_runner_run_bound(py_runner *self, PyObject *unused)
{
    (void)unused;
    if (!self->bound)
        return PyErr_Format(PyExc_ValueError, "no arrays are bound");
    py_seat *seat = py_take_seat(self);
    if (!seat)
        return NULL;
    for (size_t i = 0; i < self->input_count; i++)
        tn_context_use_input(seat->context, i, self->bound[i].buf);
    for (size_t i = 0; i < self->output_count; i++)
        tn_context_use_output(seat->context, i, self->bound[self->input_count + i].buf);
    PyObject *result = run(self, seat) ? row_counts(self, seat) : NULL;
    py_leave_seat(self, seat);
    return result;
}

bool py_work_on(py_runner *runner, PyObject *inputs, py_work *work, void *data)
{
    size_t count = (size_t)PyTuple_Size(inputs);
    PyObject **args = tn_alloc(count, sizeof *args);
    for (size_t i = 0; args && i < count; i++)
        args[i] = PyTuple_GetItem(inputs, (Py_ssize_t)i);
    PyObject *result = args ? call(runner, args, count, work, data) : PyErr_NoMemory();
    tn_free(args);
    if (result == Py_NotImplemented)
        PyErr_SetString(PyExc_ValueError, "the arrays are not the model's inputs");
    Py_XDECREF(result);
    return !PyErr_Occurred();
}
