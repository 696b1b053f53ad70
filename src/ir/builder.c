#include "ir/builder.h"

#include <string.h>

void tn_builder_init(tn_builder *b, tn_module *module, tn_error *err)
{
    *b = (tn_builder){.module = module, .err = err};
    b->graph = module && module->graph_count ? module->graphs[0] : &b->stand_in.graph;
    if (!module)
        b->status = tn_fail_memory(err);
}

/* Made afresh each time, because callers write to what they are given. Its sizes are 1, not 0,
 * so that code which goes on after a failure can divide by them. */
static tn_value *stand_in(tn_builder *b)
{
    tn_value *value = &b->stand_in.value;
    *value = (tn_value){.name = "", .dtype = TN_INT8, .producer = &b->stand_in.node};
    for (int axis = 0; axis < TN_MAX_RANK; axis++)
        value->shape.dims[axis] = 1;
    b->stand_in.values[0] = value;
    static const tn_op no_op = {.id = -1, .name = ""};
    b->stand_in.node = (tn_node){.op = &no_op, .outputs = b->stand_in.values, .output_count = 1};
    return value;
}

tn_value *tn_build_fail(tn_builder *b, tn_status status, const char *format, ...)
{
    if (b->status == TN_OK) {
        va_list args;
        va_start(args, format);
        b->status = tn_vfail(b->err, status, format, args);
        va_end(args);
        tn_error_at(b->err, &b->origin);
    }
    return stand_in(b);
}

bool tn_build_check(tn_builder *b, tn_status status)
{
    if (b->status == TN_OK)
        b->status = status;
    return b->status == TN_OK;
}

void *tn_build_array(tn_builder *b, size_t count, size_t item_size)
{
    if (b->status != TN_OK)
        return NULL;
    void *items = tn_arena_alloc(&b->module->arena, count, item_size);
    if (!items)
        b->status = tn_fail_memory(b->err);
    return items;
}

static void *copy_array(tn_builder *b, const void *items, size_t count, size_t item_size)
{
    void *copy = tn_build_array(b, count, item_size);
    if (copy && count)
        memcpy(copy, items, count * item_size);
    return copy;
}

static bool reserve(tn_builder *b, void *array, size_t count, size_t *capacity, size_t item_size)
{
    if (b->status == TN_OK &&
        !tn_arena_reserve(&b->module->arena, array, count, capacity, item_size))
        b->status = tn_fail_memory(b->err);
    return b->status == TN_OK;
}

const char *tn_build_string(tn_builder *b, const char *text, size_t length)
{
    char *copy = tn_build_array(b, length + 1, 1);
    if (copy && length)
        memcpy(copy, text, length);
    return copy ? copy : "";
}

tn_graph *tn_build_graph(tn_builder *b, const char *name)
{
    tn_module *module = b->module;
    tn_graph *graph = tn_build_array(b, 1, sizeof *graph);
    if (!graph ||
        !reserve(b, &module->graphs, module->graph_count, &module->graph_capacity, sizeof graph))
        return b->graph = &b->stand_in.graph;
    graph->id = (uint32_t)module->graph_count;
    graph->name = name;
    return b->graph = module->graphs[module->graph_count++] = graph;
}

void tn_build_inputs(tn_builder *b, tn_value *const *values, size_t count)
{
    tn_value **copy = copy_array(b, values, count, sizeof *values);
    if (copy) {
        b->graph->inputs = copy;
        b->graph->input_count = count;
    }
}

void tn_build_outputs(tn_builder *b, tn_value *const *values, size_t count)
{
    tn_value **copy = copy_array(b, values, count, sizeof *values);
    if (copy) {
        b->graph->outputs = copy;
        b->graph->output_count = count;
    }
}

static bool admit_size(tn_builder *b, tn_dtype dtype, const tn_shape *shape)
{
    /* An empty tensor's other sizes are bounded too, since loops and strides still use them. */
    tn_shape filled = *shape;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->dims[axis] < 0)
            tn_build_fail(b, TN_INVALID_MODEL, "shape %s has a negative size",
                          tn_shape_text(shape).text);
        filled.dims[axis] += shape->dims[axis] == 0;
    }
    size_t item_size = tn_dtype_size(dtype);
    if ((uint64_t)tn_shape_count(&filled) > TN_MAX_TENSOR_BYTES / (item_size ? item_size : 1))
        tn_build_fail(b, TN_LIMIT, "a %s tensor of shape %s is past the limit of %d GiB",
                      tn_dtype_label(dtype), tn_shape_text(shape).text,
                      (int)(TN_MAX_TENSOR_BYTES >> 30));
    return b->status == TN_OK;
}

tn_value *tn_build_value(tn_builder *b, tn_dtype dtype, const tn_shape *shape)
{
    if (!admit_size(b, dtype, shape))
        return stand_in(b);
    tn_module *module = b->module;
    if (module->value_count >= TN_MAX_VALUES)
        return tn_build_fail(b, TN_LIMIT, "the model is past the limit of %d tensors",
                             TN_MAX_VALUES);
    tn_value *value = tn_build_array(b, 1, sizeof *value);
    if (!reserve(b, &module->values, module->value_count, &module->value_capacity, sizeof value))
        return stand_in(b);
    *value = (tn_value){(uint32_t)module->value_count, "", dtype, *shape};
    return module->values[module->value_count++] = value;
}

tn_value *tn_build_value_like(tn_builder *b, const tn_value *model)
{
    tn_value *value = tn_build_value(b, model->dtype, &model->shape);
    if (b->status == TN_OK) {
        uint32_t id = value->id;
        *value = *model;
        value->id = id;
        value->producer = NULL;
    }
    return value;
}

void tn_build_retype(tn_builder *b, tn_value *value, tn_dtype dtype, const tn_shape *shape)
{
    if (admit_size(b, dtype, shape)) {
        value->dtype = dtype;
        value->shape = *shape;
    }
}

tn_value *tn_build_constant(tn_builder *b, tn_dtype dtype, const tn_shape *shape, const void *data)
{
    tn_value *value = tn_build_value(b, dtype, shape);
    if (b->status != TN_OK)
        return value;
    size_t item_size = tn_dtype_size(dtype);
    if (!data || (item_size > 1 && (uintptr_t)data % item_size))
        data = copy_array(b, data, tn_value_count(value), item_size);
    value->data = data;
    return b->status == TN_OK ? value : stand_in(b);
}

tn_value *tn_build_blank_constant(tn_builder *b, tn_dtype dtype, const tn_shape *shape, void **data)
{
    tn_value *value = tn_build_value(b, dtype, shape);
    value->data = *data = tn_build_array(b, tn_value_count(value), tn_dtype_size(dtype));
    return *data ? value : stand_in(b);
}

tn_value *tn_build_int_list(tn_builder *b, tn_dtype dtype, const int64_t *items, size_t count)
{
    void *data;
    tn_value *value = tn_build_blank_constant(b, dtype, &TN_SHAPE_OF((int64_t)count), &data);
    for (size_t i = 0; data && i < count; i++)
        tn_store_int(dtype, data, i, items[i]);
    return value;
}

void tn_build_append(tn_builder *b, tn_node *node)
{
    tn_graph *graph = b->graph;
    if (graph->node_count >= TN_MAX_NODES)
        tn_build_fail(b, TN_LIMIT, "a graph is past the limit of %d nodes", TN_MAX_NODES);
    if (reserve(b, &graph->nodes, graph->node_count, &graph->node_capacity, sizeof node))
        graph->nodes[graph->node_count++] = node;
}

tn_node *tn_build_node(tn_builder *b, const tn_op *op, tn_value *const *inputs, size_t input_count,
                       tn_value *const *outputs, size_t output_count)
{
    tn_node *node = tn_build_array(b, 1, sizeof *node);
    tn_value **own_inputs = copy_array(b, inputs, input_count, sizeof *inputs);
    tn_value **own_outputs = copy_array(b, outputs, output_count, sizeof *outputs);
    tn_build_append(b, node);
    if (b->status != TN_OK)
        return stand_in(b)->producer;
    *node = (tn_node){op, own_inputs, own_outputs, input_count, output_count, .origin = b->origin};
    for (size_t i = 0; i < output_count; i++)
        outputs[i]->producer = node;
    return node;
}

tn_value *tn_build_op(tn_builder *b, const tn_op *op, tn_value *const *inputs, size_t input_count,
                      tn_dtype dtype, const tn_shape *shape)
{
    tn_value *output = tn_build_value(b, dtype, shape);
    return tn_build_node(b, op, inputs, input_count, &output, 1)->outputs[0];
}

void tn_set_attr(tn_builder *b, tn_attrs *attrs, tn_attr attr)
{
    if (b->status != TN_OK)
        return;
    const tn_attr *old = tn_attr_find(attrs, attr.name);
    if (old)
        attrs->items[old - attrs->items] = attr;
    else if (reserve(b, &attrs->items, attrs->count, &attrs->capacity, sizeof attr))
        attrs->items[attrs->count++] = attr;
}

void tn_set_int(tn_builder *b, tn_attrs *attrs, const char *name, int64_t value)
{
    tn_set_attr(b, attrs, (tn_attr){name, TN_ATTR_INT, .integer = value});
}

void tn_set_float(tn_builder *b, tn_attrs *attrs, const char *name, double value)
{
    tn_set_attr(b, attrs, (tn_attr){name, TN_ATTR_FLOAT, .real = value});
}

void tn_set_ints(tn_builder *b, tn_attrs *attrs, const char *name, const int64_t *items,
                 size_t count)
{
    const int64_t *copy = copy_array(b, items, count, sizeof *items);
    tn_set_attr(b, attrs, (tn_attr){name, TN_ATTR_INTS, count, .integers = copy});
}

void tn_set_bytes(tn_builder *b, tn_attrs *attrs, const char *name, tn_bytes bytes)
{
    const uint8_t *copy = copy_array(b, bytes.data, bytes.size, 1);
    tn_set_attr(b, attrs, (tn_attr){name, TN_ATTR_BYTES, bytes.size, .bytes = copy});
}

void tn_set_string(tn_builder *b, tn_attrs *attrs, const char *name, const char *text)
{
    size_t length = strlen(text);
    const char *copy = tn_build_string(b, text, length);
    tn_set_attr(b, attrs, (tn_attr){name, TN_ATTR_STRING, length, .string = copy});
}

void tn_set_graph(tn_builder *b, tn_attrs *attrs, const char *name, tn_graph *graph)
{
    tn_set_attr(b, attrs, (tn_attr){name, TN_ATTR_GRAPH, .graph = graph});
}

void tn_copy_attrs(tn_builder *b, tn_attrs *to, const tn_attrs *from)
{
    for (size_t i = 0; i < from->count; i++)
        tn_set_attr(b, to, from->items[i]);
}
