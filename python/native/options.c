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

static bool read_shape(PyObject *sizes, size_t index, tn_options *options)
{
    int64_t dims[TN_MAX_RANK];
    Py_ssize_t rank = PyTuple_Size(sizes);
    for (Py_ssize_t axis = 0; axis < rank && axis < TN_MAX_RANK && !PyErr_Occurred(); axis++)
        dims[axis] = PyLong_AsLongLong(PyTuple_GetItem(sizes, axis));
    return !PyErr_Occurred() &&
           is_set(tn_options_set_input_shape(options, index, dims, (size_t)rank));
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

int py_read_options(PyObject *given, void *out_options)
{
    tn_options *options = out_options;
    int engine, threads, rounding;
    const char *signature, *tosa_version;
    PyObject *shapes;
    tn_error err;
    return PyArg_ParseTuple(given, "iiizzO!", &engine, &threads, &rounding, &signature,
                            &tosa_version, &PyTuple_Type, &shapes) &&
           is_set(tn_options_set_engine(options, (tn_engine)engine)) &&
           (!threads || is_set(tn_options_set_threads(options, threads))) &&
           is_set(tn_options_set_rounding(options, (tn_rounding)rounding)) &&
           is_set(tn_options_set_signature(options, signature)) &&
           (!tosa_version ||
            succeeds(tn_tosa_parse_version(tosa_version, &options->tosa_versions, &err), &err)) &&
           read_shapes(shapes, options);
}
