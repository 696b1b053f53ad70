/* What tenon.lite needs to know of a TFLite or Circle graph. */
#include "native.h"

#include "lite/details.h"

static PyObject *ints(tn_ints list)
{
    return py_int_list(list.items, list.count);
}

static PyObject *describe_sparsity(const tn_lite_sparsity *sparsity)
{
    if (!sparsity)
        return Py_NewRef(Py_None);
    PyObject *axes = PyList_New(0);
    for (size_t i = 0; axes && i < sparsity->axis_count; i++) {
        const tn_lite_sparse_axis *axis = &sparsity->axes[i];
        py_append(&axes, axis->is_compressed ? Py_BuildValue("NN", ints(axis->segments.values),
                                                             ints(axis->indices.values))
                                             : PyLong_FromLongLong(axis->dense_size));
    }
    return Py_BuildValue("NNN", ints(sparsity->traversal_order), ints(sparsity->block_map), axes);
}

static PyObject *describe_tensor(const tn_value *value)
{
    const tn_lite_tensor *details = tn_lite_tensor_of(value);
    /* clang-format off */
    return Py_BuildValue("{sN sI ss sN sN sL sN}",
        "tensor", py_describe(value),
        "id", (unsigned)value->id,
        "file_type", tn_lite_type_label(value),
        "shape_signature", ints(details->shape_signature),
        "is_variable", PyBool_FromLong(value->is_variable),
        "block_size", (long long)tn_attr_int(&details->scheme_fields, "block_size"),
        "sparsity", describe_sparsity(details->sparsity));
    /* clang-format on */
}

/* An absent operand is -1. */
static PyObject *indices(const tn_graph *graph, tn_value *const *values, size_t count)
{
    long long first = tn_lite_graph_of(graph)->first_value;
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        py_append(&list, PyLong_FromLongLong(values[i] ? values[i]->id - first : -1));
    return list;
}

static PyObject *describe_node(const tn_graph *graph, const tn_node *node)
{
    const char *custom = tn_attr_string(&node->attrs, "custom_code");
    return Py_BuildValue("NNN", py_text(*custom ? custom : node->op->name),
                         indices(graph, node->inputs, node->input_count),
                         indices(graph, node->outputs, node->output_count));
}

static PyObject *describe_graph(const tn_module *module, const tn_graph *graph)
{
    const tn_lite_graph *details = tn_lite_graph_of(graph);
    PyObject *shapes = PyList_New(0);
    for (uint32_t i = 0; shapes && i < details->tensor_count; i++)
        py_append(&shapes, py_array_shape(module->values[details->first_value + i]));
    return Py_BuildValue("INNN", (unsigned)details->first_value, shapes,
                         indices(graph, graph->inputs, graph->input_count),
                         indices(graph, graph->outputs, graph->output_count));
}

/* SIZE_MAX, with an exception, unless it is a lite model's and below `count`. */
static size_t index_below(const py_source *self, PyObject *number, size_t count)
{
    size_t index = PyLong_AsSize_t(number);
    if (!PyErr_Occurred() && (index >= count || self->model->dialect != TN_DIALECT_LITE))
        PyErr_SetObject(PyExc_IndexError, number);
    return PyErr_Occurred() ? SIZE_MAX : index;
}

PyObject *py_source_lite_tensor(py_source *self, PyObject *id)
{
    const tn_module *module = self->model->module;
    size_t index = index_below(self, id, module->value_count);
    return index == SIZE_MAX ? NULL : describe_tensor(module->values[index]);
}

PyObject *py_source_lite_nodes(py_source *self, PyObject *graph_index)
{
    const tn_module *module = self->model->module;
    size_t index = index_below(self, graph_index, module->graph_count);
    PyObject *nodes = index == SIZE_MAX ? NULL : PyList_New(0);
    for (size_t i = 0; nodes && i < module->graphs[index]->node_count; i++)
        py_append(&nodes, describe_node(module->graphs[index], module->graphs[index]->nodes[i]));
    return nodes;
}

PyObject *py_source_lite_graphs(py_source *self, PyObject *unused)
{
    (void)unused;
    if (self->model->dialect != TN_DIALECT_LITE)
        return Py_NewRef(Py_None);
    const tn_module *module = self->model->module;
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < module->graph_count; i++)
        py_append(&list, describe_graph(module, module->graphs[i]));
    return list;
}

PyObject *py_source_constant(py_source *self, PyObject *id)
{
    size_t index = PyLong_AsSize_t(id);
    if (PyErr_Occurred())
        return NULL;
    const tn_value *value = tn_value_of(tn_model_tensor(self->model, index));
    bool has_contents = value && tn_value_is_constant(value) && value->dtype != TN_OPAQUE;
    if (has_contents && !py_can_read(self, value->data))
        return NULL;
    return has_contents ? py_describe_with(value, value->data) : Py_NewRef(Py_None);
}
