/* The extension module tenon._native: the library's objects, for python/tenon to dress. It keeps to
 * CPython's stable ABI, and reaches NumPy's arrays through the buffer protocol alone. A function
 * that returns NULL or false has set a Python exception. */
#ifndef TN_PYTHON_NATIVE_H
#define TN_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "model/model.h"

/* CPython's tables hold functions of any type as void * or PyCFunction. */
#define PY_SLOT(function) (__extension__(void *)(function))
#define PY_METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* Runs a statement that touches no Python object, while other threads go on. */
#define PY_WITHOUT_GIL(statement)                                                                  \
    do {                                                                                           \
        PyThreadState *saved_ = PyEval_SaveThread();                                               \
        statement;                                                                                 \
        PyEval_RestoreThread(saved_);                                                              \
    } while (0)

/* A model as its file has it (source.c). */
typedef struct py_source {
    PyObject ob_base;
    tn_model *model;
    PyObject *contents; /* the bytes that the model borrows; NULL when it has a file */
} py_source;

/* Fails if `data` lies in a file that has changed since it was loaded. */
bool py_can_read(const py_source *source, const void *data);

/* Made when the module is imported (module.c). */
extern PyTypeObject *py_source_type, *py_runner_type;
extern PyType_Spec py_source_spec, py_runner_spec;

/* Values (values.c). */

/* Steals `arguments`, a tuple, which may be NULL. */
PyObject *py_call_in(const char *module_name, const char *function, PyObject *arguments);
/* Raises the class of tenon.errors that goes with the status. Returns NULL. */
PyObject *py_raise(const tn_error *err);
/* A str, whether or not `text` is valid UTF-8. None for NULL. */
PyObject *py_text(const char *text);
/* Steals `item`, which may be NULL. On failure *list becomes NULL, and stays so. */
void py_append(PyObject **list, PyObject *item);
PyObject *py_int_list(const int64_t *items, size_t count);
/* NumPy's dtype and shape for the arrays that hold this tensor. */
PyObject *py_array_dtype(const tn_value *value);
PyObject *py_array_shape(const tn_value *value);
/* The fields of tenon.Tensor, as a dict; a list of those. */
PyObject *py_describe(const tn_value *value);
PyObject *py_describe_all(tn_value *const *values, size_t count);
/* That dict, and a copy of the contents. */
PyObject *py_describe_with(const tn_value *value, const void *contents);

/* An "O&" converter from a tenon._options.Options to a zeroed tn_options. Free options->arena
 * whatever the result (options.c). */
int py_read_options(PyObject *given, void *options);
/* Reads a tuple of sizes. */
bool py_read_shape(PyObject *sizes, tn_shape *shape);

/* Notes which thread is the main one (interrupt.c). */
bool py_prepare_interrupts(void);

/* Source's methods in other files, which _native.pyi describes. */
PyObject *py_source_check(py_source *self, PyObject *args);
PyObject *py_source_convert(py_source *self, PyObject *args);
PyObject *py_source_emit(py_source *self, PyObject *args);
PyObject *py_source_lite_graphs(py_source *self, PyObject *unused);
PyObject *py_source_lite_tensor(py_source *self, PyObject *id);
PyObject *py_source_lite_nodes(py_source *self, PyObject *graph_index);
PyObject *py_source_constant(py_source *self, PyObject *id);

/* For tenon.reference_model, as _native.pyi describes them (reference_model.c). */
PyObject *py_run_tosa(PyObject *module, PyObject *args);
PyObject *py_tosa_interface(PyObject *module, PyObject *args);

#endif
