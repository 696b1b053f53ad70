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
    Py_buffer *bound;  /* by port, once arrays have been bound; else NULL */
    unsigned forks;    /* py_fork_count when a seat was last taken */
    bool has_branches; /* or loops, so that one run says nothing of the next one's length */
    bool is_short;
    bool has_lost_state;          /* in a fork, and has not been reset since */
    PyThread_type_lock turn;      /* for a model with state, which has one seat; else NULL */
    PyObject *empty, *dtype_name; /* numpy.empty and "dtype" */
} py_runner;

/* Seats (seats.c). Taking one may wait, without the GIL, for another thread to leave. */

py_seat *py_take_seat(py_runner *runner);
void py_leave_seat(py_runner *runner, py_seat *seat);
void py_free_seats(py_runner *runner);

/* Calls (call.c). */

/* Runs without the GIL, on a context whose buffers are bound. Ctrl-C cancels the context. */
typedef tn_status py_work(tn_context *context, void *data, tn_error *err);
/* `inputs` is a tuple of what Runner.run takes. */
bool py_work_on(py_runner *runner, PyObject *inputs, py_work *work, void *data);

/* Frees a list of views too. */
void py_release_views(Py_buffer *views, size_t count);

/* Ctrl-C (interrupt.c). */

/* Whether Ctrl-C now cancels `context`. It does only in the main thread and, unless the work can
 * start again, only if it is sure to raise KeyboardInterrupt. May set an exception. */
bool py_watch_for_interrupt(tn_context *context, bool can_start_again);
/* Whether Ctrl-C came. */
bool py_stop_watching(void);
/* How many forks lie between this process and the one that imported the module. */
unsigned py_fork_count(void);

/* Runner's methods, which _native.pyi describes. */

PyObject *py_runner_run(py_runner *self, PyObject *const *args, Py_ssize_t count);
PyObject *py_runner_bind(py_runner *self, PyObject *const *args, Py_ssize_t count);
PyObject *py_runner_run_bound(py_runner *self, PyObject *unused);
PyObject *py_runner_cancel(py_runner *self, PyObject *unused);
PyObject *py_runner_variables(py_runner *self, PyObject *unused);
PyObject *py_runner_variable_id(py_runner *self, PyObject *id);
PyObject *py_runner_set_variables(py_runner *self, PyObject *pairs);
PyObject *py_runner_reset(py_runner *self, PyObject *unused);
PyObject *py_runner_kept(py_runner *self, PyObject *id);
PyObject *py_runner_profile(py_runner *self, PyObject *args);
PyObject *py_runner_invent_inputs(py_runner *self, PyObject *unused);

#endif
