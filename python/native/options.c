/* From tenon._options.Options to tn_options. */
#include "native.h"

static bool succeeds(tn_status status, const tn_error *err)
{
    return status == TN_OK || py_raise(err);
}

/* For the public setters, which leave their message with the thread. */
static bool is_set(tn_status status)
{
    tn_error err;
    return status == TN_OK || succeeds(tn_fail(&err, status, "%s", tn_last_error()), &err);
}

bool py_read_shape(PyObject *sizes, tn_shape *shape)
{
    tn_error err;
    Py_ssize_t rank = PyTuple_Size(sizes);
    if (rank > TN_MAX_RANK)
        return succeeds(tn_fail(&err, TN_LIMIT, "rank %zd, wanted at most %d", rank, TN_MAX_RANK),
                        &err);
    *shape = (tn_shape){(int)rank};
    for (int axis = 0; axis < rank && !PyErr_Occurred(); axis++)
        shape->dims[axis] = PyLong_AsLongLong(PyTuple_GetItem(sizes, axis));
    return !PyErr_Occurred();
}

static bool read_shape(PyObject *sizes, size_t index, tn_options *options)
{
    tn_shape shape;
    return py_read_shape(sizes, &shape) &&
           is_set(tn_options_set_input_shape(options, index, shape.dims, (size_t)shape.rank));
}

static bool read_shapes(PyObject *shapes, tn_options *options)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(shapes); i++) {
        PyObject *sizes = PyTuple_GetItem(shapes, i);
        if (sizes != Py_None && !read_shape(sizes, (size_t)i, options))
            return false;
    }
    return true;
}

/* None and 0 leave the default. A str is borrowed. */
static bool read_row(PyObject *value, const tn_option *option, tn_options *options)
{
    if (!value || value == Py_None)
        return true;
    tn_error err;
    const char *text;
    if (PyUnicode_Check(value) && option->kind != TN_OPTION_SWITCH)
        return PyArg_Parse(value, "s", &text) &&
               succeeds(tn_option_set_text(options, option, option->name, text, &err), &err);
    long long number =
        option->kind == TN_OPTION_SWITCH ? PyObject_IsTrue(value) : PyLong_AsLongLong(value);
    if (PyErr_Occurred())
        return false;
    if (number < 0)
        return succeeds(
            tn_fail(&err, TN_BAD_ARGUMENT, "%s is %lld, wanted 0 or more", option->name, number),
            &err);
    return !number || succeeds(tn_option_set_number(options, option, (uint64_t)number, &err), &err);
}

int py_read_options(PyObject *given, void *out_options)
{
    tn_options *options = out_options;
    for (const tn_option *option = tn_option_table; option->name; option++)
        if (!read_row(PyDict_GetItemString(given, option->name), option, options))
            return false;
    options->keep_intermediates = PyDict_GetItemString(given, "keep_intermediates") == Py_True;
    PyObject *shapes = PyDict_GetItemString(given, "shapes");
    return !shapes || read_shapes(shapes, options);
}
