/* The library's errors, strings and tensors as Python objects. */
#include "native.h"

#include <string.h>

PyTypeObject *py_source_type, *py_runner_type;

PyObject *py_call_in(const char *module_name, const char *function, PyObject *arguments)
{
    PyObject *module = arguments ? PyImport_ImportModule(module_name) : NULL;
    PyObject *callable = module ? PyObject_GetAttrString(module, function) : NULL;
    PyObject *result = callable ? PyObject_CallObject(callable, arguments) : NULL;
    Py_XDECREF(callable);
    Py_XDECREF(module);
    Py_XDECREF(arguments);
    return result;
}

PyObject *py_raise(const tn_error *err)
{
    PyObject *error = py_call_in("tenon.errors", "_for_status",
                                 Py_BuildValue("(iN)", (int)err->status, py_text(err->message)));
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return NULL;
}

PyObject *py_text(const char *text)
{
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace")
                : Py_NewRef(Py_None);
}

void py_append(PyObject **list, PyObject *item)
{
    if (*list && (!item || PyList_Append(*list, item) != 0))
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

PyObject *py_int_list(const int64_t *items, size_t count)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        py_append(&list, PyLong_FromLongLong(items[i]));
    return list;
}

static PyObject *float_list(const float *items, size_t count)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        py_append(&list, PyFloat_FromDouble(items[i]));
    return list;
}

/* A block-scaled tensor holds two types, so its array is its bytes. */
static const char *array_type_label(const tn_value *value)
{
    return tn_dtype_label(value->block_size ? TN_UINT8 : value->dtype);
}

PyObject *py_array_dtype(const tn_value *value)
{
    return py_call_in("tenon._tensor", "numpy_dtype",
                      Py_BuildValue("(s)", array_type_label(value)));
}

PyObject *py_array_shape(const tn_value *value)
{
    if (value->block_size)
        return Py_BuildValue("(n)", (Py_ssize_t)tn_value_bytes(value));
    PyObject *list = py_int_list(value->shape.dims, (size_t)value->shape.rank);
    PyObject *tuple = list ? PyList_AsTuple(list) : NULL;
    Py_XDECREF(list);
    return tuple;
}

PyObject *py_describe(const tn_value *value)
{
    const tn_quant *quant = &value->quant;
    /* clang-format off */
    return Py_BuildValue("{sN ss sN sN sN si sN}",
        "name", py_text(value->name),
        "type", array_type_label(value),
        "shape", py_array_shape(value),
        "scales", float_list(quant->scales, quant->count),
        "zero_points", py_int_list(quant->zero_points, quant->count),
        "quantized_axis", quant->axis,
        "is_bound", PyBool_FromLong(value->is_bound));
    /* clang-format on */
}

PyObject *py_describe_with(const tn_value *value, const void *contents)
{
    return Py_BuildValue(
        "NN", py_describe(value),
        PyByteArray_FromStringAndSize(contents, (Py_ssize_t)tn_value_bytes(value)));
}

PyObject *py_describe_all(tn_value *const *values, size_t count)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        py_append(&list, py_describe(values[i]));
    return list;
}

bool py_can_read(const py_source *source, const void *data)
{
    tn_error err;
    return !tn_mapping_holds(source->model->mapping, data) ||
           tn_model_check_file(source->model, &err) == TN_OK || py_raise(&err);
}
