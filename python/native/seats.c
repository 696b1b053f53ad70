/* Shares a runner's contexts among the threads that call it. */
#include "runner.h"

#include "base/memory.h"

static void free_seat(py_seat *seat)
{
    if (!seat)
        return;
    tn_context_free(seat->context);
    tn_free(seat->views);
    tn_free(seat);
}

static py_seat *add_seat(py_runner *runner)
{
    tn_error err;
    py_seat *seat = tn_alloc(1, sizeof *seat);
    if (seat)
        seat->views = tn_alloc(runner->input_count + runner->output_count, sizeof *seat->views);
    tn_status status = seat && seat->views ? tn_context_open(runner->program, &seat->context, &err)
                                           : tn_fail_memory(&err);
    if (status != TN_OK) {
        free_seat(seat);
        py_raise(&err);
        return NULL;
    }
    seat->next = runner->seats;
    return runner->seats = seat;
}

static bool wait_for_turn(py_runner *runner)
{
    PyLockStatus status = PyThread_acquire_lock_timed(runner->turn, 0, 0);
    while (status != PY_LOCK_ACQUIRED) {
        PY_WITHOUT_GIL(status = PyThread_acquire_lock_timed(runner->turn, -1, 1));
        if (status == PY_LOCK_INTR && PyErr_CheckSignals() != 0)
            return false;
    }
    return true;
}

/* A fork leaves the other threads behind, so they never give back their turn or their seats. What
 * they held may be half changed, so it is abandoned, not freed. With it goes a stream's state. */
static bool recover_from_fork(py_runner *runner)
{
    if (runner->turn) {
        PyThread_type_lock turn = PyThread_allocate_lock();
        if (!turn)
            return PyErr_NoMemory();
        runner->turn = turn;
    }
    for (py_seat **link = &runner->seats; *link;) {
        if ((*link)->is_taken) {
            runner->has_lost_state = runner->turn != NULL;
            *link = (*link)->next;
        } else {
            link = &(*link)->next;
        }
    }
    runner->forks = py_fork_count();
    return true;
}

static py_seat *take_seat(py_runner *runner, bool needs_state)
{
    if (runner->forks != py_fork_count() && !recover_from_fork(runner))
        return NULL;
    if (needs_state && runner->has_lost_state) {
        tn_error err;
        tn_fail_state_lost(&err);
        py_raise(&err);
        return NULL;
    }
    if (runner->turn && !wait_for_turn(runner))
        return NULL;
    py_seat *seat = runner->seats;
    while (seat && seat->is_taken)
        seat = seat->next;
    if (!seat)
        seat = add_seat(runner);
    if (seat)
        seat->is_taken = true;
    else if (runner->turn)
        PyThread_release_lock(runner->turn);
    return seat;
}

py_seat *py_take_seat(py_runner *runner)
{
    return take_seat(runner, true);
}

PyObject *py_runner_reset(py_runner *self, PyObject *unused)
{
    (void)unused;
    py_seat *seat = take_seat(self, false);
    if (!seat)
        return NULL;
    tn_context_reset(seat->context);
    self->has_lost_state = false;
    py_leave_seat(self, seat);
    return Py_NewRef(Py_None);
}

void py_leave_seat(py_runner *runner, py_seat *seat)
{
    seat->is_taken = false;
    atomic_store(&seat->context->cancelled, false); /* in case that came after the run's end */
    if (runner->turn)
        PyThread_release_lock(runner->turn);
}

PyObject *py_runner_cancel(py_runner *self, PyObject *unused)
{
    (void)unused;
    for (py_seat *seat = self->seats; seat; seat = seat->next)
        if (seat->is_taken)
            tn_context_cancel(seat->context);
    return Py_NewRef(Py_None);
}

void py_free_seats(py_runner *runner)
{
    while (runner->seats) {
        py_seat *seat = runner->seats;
        runner->seats = seat->next;
        free_seat(seat);
    }
}
