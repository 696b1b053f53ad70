/* Ctrl-C. Python's own handler only leaves a note, which nothing reads while the main thread is in
 * a run. So for the length of the run, a handler in front of Python's also cancels it. */
#include "runner.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

static unsigned long main_thread;
static unsigned forks;
static PyObject *get_handler, *default_handler;
static struct sigaction pythons_action;
static _Atomic(tn_context *) watched;
static atomic_int handlers_running;
static atomic_bool was_interrupted;

static void on_interrupt(int number, siginfo_t *info, void *machine)
{
    atomic_fetch_add(&handlers_running, 1);
    if (pythons_action.sa_flags & SA_SIGINFO)
        pythons_action.sa_sigaction(number, info, machine);
    else
        pythons_action.sa_handler(number);
    atomic_store(&was_interrupted, true);
    tn_context_cancel(atomic_load(&watched));
    atomic_fetch_sub(&handlers_running, 1);
}

static void forget_context(void)
{
    tn_context *context = atomic_exchange(&watched, NULL);
    /* The signal may have gone to another thread, whose handler still holds the context. */
    while (atomic_load(&handlers_running))
        sched_yield();
    atomic_store(&context->cancelled, false);
}

/* The thread that forks is the child's main thread, and no run goes on there. */
static void after_fork(void)
{
    main_thread = PyThread_get_thread_ident();
    forks++;
    atomic_store(&handlers_running, 0);
    if (atomic_load(&watched))
        py_stop_watching();
}

unsigned py_fork_count(void)
{
    return forks;
}

/* Steals `object`, which may be NULL. */
static PyObject *attribute_of(PyObject *object, const char *name)
{
    PyObject *attribute = object ? PyObject_GetAttrString(object, name) : NULL;
    Py_XDECREF(object);
    return attribute;
}

/* The public `signal` wraps _signal's answers in enums, which takes longer than a small run. */
bool py_prepare_interrupts(void)
{
    PyObject *ident = attribute_of(py_call_in("threading", "main_thread", PyTuple_New(0)), "ident");
    if (!ident)
        return false;
    main_thread = PyLong_AsUnsignedLong(ident);
    Py_DECREF(ident);
    return !PyErr_Occurred() &&
           (get_handler = attribute_of(PyImport_ImportModule("_signal"), "getsignal")) &&
           (default_handler =
                attribute_of(PyImport_ImportModule("_signal"), "default_int_handler")) &&
           (pthread_atfork(NULL, NULL, after_fork) == 0 || PyErr_NoMemory());
}

static bool raises_keyboard_interrupt(void)
{
    PyObject *handler = PyObject_CallFunction(get_handler, "i", SIGINT);
    bool is_default = handler == default_handler;
    Py_XDECREF(handler);
    return is_default;
}

static bool has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* To save a system call, this expects the action that it found last. If there is another, it notes
 * that one, and leaves it in place. */
static bool step_in_front(tn_context *context)
{
    struct sigaction ours = pythons_action, found;
    ours.sa_sigaction = on_interrupt;
    ours.sa_flags |= SA_SIGINFO;
    atomic_store(&watched, context);
    sigaction(SIGINT, &ours, &found);
    if (found.sa_handler == pythons_action.sa_handler && found.sa_flags == pythons_action.sa_flags)
        return true;
    sigaction(SIGINT, &found, NULL);
    forget_context();
    pythons_action = found;
    return false;
}

bool py_watch_for_interrupt(tn_context *context, bool can_start_again)
{
    if (PyThread_get_thread_ident() != main_thread || atomic_load(&watched) ||
        (!can_start_again && !raises_keyboard_interrupt()))
        return false;
    atomic_store(&was_interrupted, false);
    if (!has_handler(&pythons_action))
        sigaction(SIGINT, NULL, &pythons_action);
    while (has_handler(&pythons_action))
        if (step_in_front(context))
            return true;
    return false;
}

bool py_stop_watching(void)
{
    sigaction(SIGINT, &pythons_action, NULL);
    forget_context();
    return atomic_load(&was_interrupted);
}
