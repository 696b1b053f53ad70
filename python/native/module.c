#include "native.h"

static PyMethodDef functions[] = {
    {"run_tosa", py_run_tosa, METH_VARARGS},
    {"tosa_interface", py_tosa_interface, METH_VARARGS},
    {0},
};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "tenon._native",
    .m_size = -1,
    .m_methods = functions,
};

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **out_type)
{
    *out_type = (PyTypeObject *)PyType_FromSpec(spec);
    return *out_type && PyModule_AddType(module, *out_type) == 0;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module &&
        (!py_prepare_interrupts() || !add_type(module, &py_source_spec, &py_source_type) ||
         !add_type(module, &py_runner_spec, &py_runner_type) ||
         PyModule_AddStringConstant(module, "version", tn_version()) != 0))
        Py_CLEAR(module);
    return module;
}
