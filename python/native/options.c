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

int py_read_options(PyObject *given, void *out_options)
{
    tn_options *options = out_options;
    int engine, threads, rounding, keep_intermediates, precision;
    const char *signature, *tosa_version;
    PyObject *shapes, *io_quant; /* the latter is for source.c */
    long long max_memory, loop_limit;
    if (!PyArg_ParseTuple(given, "iiizzO!LLpOi", &engine, &threads, &rounding, &signature,
                          &tosa_version, &PyTuple_Type, &shapes, &max_memory, &loop_limit,
                          &keep_intermediates, &io_quant, &precision))
        return false;
    options->keep_intermediates = keep_intermediates;
    options->max_memory = (uint64_t)max_memory;
    options->loop_limit = (uint64_t)loop_limit;
    tn_error err;
    return is_set(tn_options_set_engine(options, (tn_engine)engine)) &&
           (!threads || is_set(tn_options_set_threads(options, threads))) &&
           is_set(tn_options_set_rounding(options, (tn_rounding)rounding)) &&
           is_set(tn_options_set_precision(options, (tn_precision)precision)) &&
           is_set(tn_options_set_signature(options, signature)) &&
           (!tosa_version ||
            succeeds(tn_tosa_parse_version(tosa_version, &options->tosa_versions, &err), &err)) &&
           read_shapes(shapes, options);
}
