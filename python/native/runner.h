/* Runner: a compiled model, and the contexts that run it. The GIL guards all that is here. */
#ifndef TN_PYTHON_RUNNER_H
#define TN_PYTHON_RUNNER_H

#include "native.h"

/* What one call needs. A model without state has as many as it has had callers at once. */
typedef struct py_seat {
    struct py_seat *next;
    tn_context *context;
    Py_buffer *views; /* of the inputs, then the outputs */
    bool is_taken;
} py_seat;

typedef struct py_port {
    const tn_value *value;
    PyObject *dtype, *shape;
} py_port;

typedef struct py_runner {
    PyObject ob_base;
    py_source *source;
    tn_program *program;
    py_port *ports; /* the inputs, then the outputs */
    size_t input_count, output_count;
    py_seat *seats;
    PyThread_type_lock turn;      /* for a model with state, which has one seat; else NULL */
    PyObject *empty, *dtype_name; /* numpy.empty and "dtype" */
} py_runner;

/* May wait, without the GIL, for another thread to leave. */
py_seat *py_take_seat(py_runner *runner);
void py_leave_seat(py_runner *runner, py_seat *seat);
void py_free_seats(py_runner *runner);

/* Gives the one output, or a tuple of them; NotImplemented, having done nothing, unless the
 * arguments are aligned C-ordered arrays of exactly the inputs' types and shapes (call.c). */
PyObject *py_runner_run(py_runner *self, PyObject *const *args, Py_ssize_t count);

#endif
