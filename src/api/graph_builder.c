/* include/tenon/builder.h, over the IR's own builder. */
#include <string.h>

#include "api/graph_builder.h"
#include "base/floats.h"
#include "base/memory.h"
#include "formats/tosa/spec_attrs.h"
#include "tosa/check.h"

typedef struct value_list {
    tn_value **items;
    size_t count, capacity;
} value_list;

/* What the builders of a model's graphs share. */
typedef struct workshop {
    tn_builder b;
    tn_error err;
    tn_arena handles; /* apart from the module, which they outlive */
    tn_graph_builder *entry;
} workshop;

struct tn_graph_builder {
    workshop *shop;
    tn_graph *graph;
    value_list inputs, outputs;
    tn_operator *open; /* the last operator, while it may be changed */
    tn_graph_builder *next;
    int depth;
};

struct tn_operator {
    tn_graph_builder *owner;
    const tn_tosa_info *info;
    const tn_wire_row *fields;
    value_list inputs, results;
    bool needs_inference;
    tn_attrs attrs;
    tn_graph_builder *graphs[2];
    size_t graph_count;
};

/* The IR builder, aimed at this graph; NULL if there is nothing to do. */
static tn_builder *begin(tn_graph_builder *builder)
{
    if (!builder || builder->shop->b.status != TN_OK)
        return NULL;
    tn_builder *b = &builder->shop->b;
    b->graph = builder->graph;
    b->origin = (tn_origin){0};
    return b;
}

/* Ends a call that has begun. */
static void *end(tn_builder *b, void *result)
{
    return tn_publish(b->status, b->err) == TN_OK ? result : NULL;
}

void tn_graph_builder_fail(tn_graph_builder *builder, tn_status status, const char *format, ...)
{
    tn_builder *b = begin(builder);
    if (!b)
        return;
    va_list args;
    va_start(args, format);
    b->status = tn_vfail(b->err, status, format, args);
    va_end(args);
    end(b, NULL);
}

static void *new_handle(workshop *shop, size_t size)
{
    void *handle = shop->b.status == TN_OK ? tn_arena_alloc(&shop->handles, 1, size) : NULL;
    if (!handle && shop->b.status == TN_OK)
        shop->b.status = tn_fail_memory(&shop->err);
    return handle;
}

static void push(workshop *shop, value_list *list, tn_value *value)
{
    if (shop->b.status != TN_OK)
        return;
    if (tn_arena_reserve(&shop->handles, &list->items, list->count, &list->capacity, sizeof value))
        list->items[list->count++] = value;
    else
        shop->b.status = tn_fail_memory(&shop->err);
}

static tn_graph_builder *new_graph(workshop *shop, const char *name)
{
    tn_graph *graph = tn_build_graph(&shop->b, name);
    tn_graph_builder *builder = new_handle(shop, sizeof *builder);
    if (builder)
        *builder = (tn_graph_builder){shop, graph};
    return builder;
}

static void free_workshop(workshop *shop)
{
    tn_module_free(shop->b.module);
    tn_arena_free(&shop->handles);
    tn_free(shop);
}

tn_status tn_graph_builder_create(tn_graph_builder **out_builder)
{
    TN_NEED(out_builder);
    *out_builder = NULL;
    workshop *shop = tn_alloc(1, sizeof *shop);
    if (shop) {
        tn_builder_init(&shop->b, tn_module_create(), &shop->err);
        *out_builder = shop->entry = new_graph(shop, "main");
        if (shop->entry)
            return TN_OK;
        free_workshop(shop);
    }
    tn_error err;
    return tn_publish(tn_fail_memory(&err), &err);
}

void tn_graph_builder_free(tn_graph_builder *builder)
{
    if (builder && builder == builder->shop->entry)
        free_workshop(builder->shop);
}

static tn_value *new_value(tn_builder *b, const char *name, tn_dtype dtype, const int64_t *dims,
                           size_t rank)
{
    if ((int)dtype <= TN_DTYPE_NONE || dtype >= TN_OPAQUE)
        return tn_build_fail(b, TN_BAD_ARGUMENT, "%d is not an element type", (int)dtype);
    if (rank > TN_MAX_RANK)
        return tn_build_fail(b, TN_LIMIT, "a rank of %zu is over %d", rank, TN_MAX_RANK);
    if (rank && !dims)
        return tn_build_fail(b, TN_BAD_ARGUMENT, "a shape of rank %zu is NULL", rank);
    tn_shape shape = {(int)rank};
    for (size_t axis = 0; axis < rank; axis++)
        shape.dims[axis] = dims[axis];
    tn_value *value = tn_build_value(b, dtype, &shape);
    if (name)
        value->name = tn_build_string(b, name, strlen(name));
    return value;
}

static void fill(tn_builder *b, tn_value *value, const void *data, size_t size)
{
    if (size != tn_value_bytes(value) || (size && !data))
        tn_build_fail(b, TN_BAD_ARGUMENT, "the data has %zu bytes; %s %s takes %zu",
                      data ? size : 0, tn_dtype_label(value->dtype),
                      tn_shape_text(&value->shape).text, tn_value_bytes(value));
    void *copy = tn_build_array(b, size, 1);
    if (copy && size)
        memcpy(copy, data, size);
    value->data = copy;
}

static tn_value *own_value(tn_builder *b, const tn_tensor *tensor)
{
    const tn_value *value = tn_value_of(tensor);
    if (value && value->id < b->module->value_count && b->module->values[value->id] == value)
        return b->module->values[value->id];
    return tn_build_fail(b, TN_BAD_ARGUMENT, "a tensor is %s",
                         value ? "from another model" : "NULL");
}

const tn_tensor *tn_graph_add_input(tn_graph_builder *builder, const char *name, tn_dtype dtype,
                                    const int64_t *shape, size_t rank)
{
    tn_builder *b = begin(builder);
    if (!b)
        return NULL;
    tn_value *value = new_value(b, name, dtype, shape, rank);
    push(builder->shop, &builder->inputs, value);
    return end(b, value);
}

const tn_tensor *tn_graph_add_constant(tn_graph_builder *builder, tn_dtype dtype,
                                       const int64_t *shape, size_t rank, const void *data,
                                       size_t size)
{
    tn_builder *b = begin(builder);
    if (!b)
        return NULL;
    tn_value *value = new_value(b, NULL, dtype, shape, rank);
    fill(b, value, data, size);
    return end(b, value);
}

const tn_tensor *tn_graph_add_shape(tn_graph_builder *builder, const int64_t *values, size_t count)
{
    return tn_graph_add_constant(builder, TN_SHAPE, &(int64_t){(int64_t)count}, 1, values,
                                 count * sizeof *values);
}

const tn_tensor *tn_graph_add_variable(tn_graph_builder *builder, const char *name, tn_dtype dtype,
                                       const int64_t *shape, size_t rank, const void *data,
                                       size_t size)
{
    tn_builder *b = begin(builder);
    if (!b)
        return NULL;
    tn_value *value = new_value(b, name, dtype, shape, rank);
    value->is_variable = true;
    if (data)
        fill(b, value, data, size);
    return end(b, value);
}

void tn_graph_add_output(tn_graph_builder *builder, const char *name, const tn_tensor *tensor)
{
    tn_builder *b = begin(builder);
    if (!b)
        return;
    tn_value *value = own_value(b, tensor);
    if (name && !*value->name)
        value->name = tn_build_string(b, name, strlen(name));
    push(builder->shop, &builder->outputs, value);
    end(b, NULL);
}

static void close_graph(tn_graph_builder *builder);

static size_t result_count(const tn_operator *op)
{
    if (op->info->output_count != TN_LIST)
        return (size_t)op->info->output_count;
    if (op->info->op.id == TN_TOSA_WHILE_LOOP)
        return op->inputs.count;
    return op->graph_count ? op->graphs[0]->outputs.count : op->results.count;
}

/* Appends the graph's open operator, whose results are now settled. */
static void close_operator(tn_graph_builder *builder)
{
    tn_operator *op = builder->open;
    if (!op)
        return;
    builder->open = NULL;
    for (size_t i = 0; i < op->graph_count; i++)
        close_graph(op->graphs[i]);
    tn_builder *b = begin(builder);
    if (!b)
        return;
    b->origin = (tn_origin){(int)b->graph->node_count, op->info->op.name};
    while (op->results.count < result_count(op) && b->status == TN_OK) {
        op->needs_inference = true;
        push(builder->shop, &op->results, tn_build_value(b, TN_DTYPE_NONE, &(tn_shape){0}));
    }
    tn_node *node = tn_build_node(b, &op->info->op, op->inputs.items, op->inputs.count,
                                  op->results.items, op->results.count);
    node->attrs = op->attrs;
    if (op->needs_inference && b->status == TN_OK)
        tn_tosa_infer(b, node);
    b->origin = (tn_origin){0};
}

static void close_graph(tn_graph_builder *builder)
{
    close_operator(builder);
    tn_builder *b = begin(builder);
    if (!b)
        return;
    tn_build_inputs(b, builder->inputs.items, builder->inputs.count);
    tn_build_outputs(b, builder->outputs.items, builder->outputs.count);
}

static void set_defaults(tn_builder *b, tn_operator *op)
{
    for (const tn_wire_row *field = tn_spec_first_attr((tn_tosa_id)op->info->op.id); field;
         field = tn_spec_next_attr(field)) {
        if (field->type == TN_FB_BOOL)
            tn_set_int(b, &op->attrs, field->name, false);
        else if (strcmp(field->name, "nan_mode") == 0)
            tn_set_int(b, &op->attrs, field->name, TN_NAN_PROPAGATE);
        else if (strcmp(field->name, "rounding_mode") == 0)
            tn_set_int(b, &op->attrs, field->name, TN_SINGLE_ROUND);
    }
}

tn_operator *tn_graph_add_operator(tn_graph_builder *builder, const char *name,
                                   const tn_tensor *const *inputs, size_t input_count)
{
    tn_builder *b = begin(builder);
    if (!b)
        return NULL;
    close_operator(builder);
    const tn_wire_row *row = name ? tn_wire_by_name(tn_wire_ops, TN_V1_1, name, NULL) : NULL;
    if (!row || row->value == TN_WIRE_NO_OP) {
        tn_build_fail(b, TN_BAD_ARGUMENT, "TOSA has no operator \"%.80s\"; names are in capitals",
                      name ? name : "");
        return end(b, NULL);
    }
    tn_operator *op = new_handle(builder->shop, sizeof *op);
    if (!op)
        return end(b, NULL);
    *op = (tn_operator){builder, tn_tosa_info_of((tn_tosa_id)row->value), row->rows};
    b->origin = (tn_origin){(int)builder->graph->node_count, row->name};
    if (op->info->input_count != TN_LIST && input_count != (size_t)op->info->input_count)
        tn_build_fail(b, TN_INVALID_MODEL, "it has %zu operands; wanted %d", input_count,
                      op->info->input_count);
    for (size_t i = 0; i < input_count && b->status == TN_OK; i++)
        push(builder->shop, &op->inputs, own_value(b, inputs ? inputs[i] : NULL));
    set_defaults(b, op);
    builder->open = op;
    return end(b, op);
}

static tn_builder *begin_change(tn_operator *op)
{
    tn_builder *b = op ? begin(op->owner) : NULL;
    if (b && op->owner->open != op) {
        tn_build_fail(b, TN_BAD_ARGUMENT,
                      "%s was changed after a result was asked of it or another operator added",
                      op->info->op.name);
        return end(b, NULL);
    }
    if (b)
        b->origin = (tn_origin){(int)b->graph->node_count, op->info->op.name};
    return b;
}

static const char *setter_of(const tn_wire_row *field)
{
    if (field->kind == TN_WIRE_GRAPH_NAME)
        return "add_graph";
    if (field->kind == TN_WIRE_ELEMENT)
        return "set_float";
    if (field->type == TN_FB_STRING)
        return "set_text";
    if (field->kind == TN_WIRE_ENUM)
        return field->rows == tn_wire_dtypes ? "set_int" : "set_text";
    if (field->is_list)
        return field->type == TN_FB_U8 ? "set_bytes" : "set_ints";
    return "set_int";
}

/* The attribute's row, or NULL if `setter` cannot set it. CLAMP's bounds take any number. */
static const tn_wire_row *begin_setting(tn_operator *op, const char *attribute, const char *setter,
                                        bool has_value, tn_builder **out_b)
{
    tn_builder *b = *out_b = begin_change(op);
    if (!b)
        return NULL;
    const tn_wire_row *field =
        attribute ? tn_wire_by_name(op->fields, TN_V1_1, attribute, NULL) : NULL;
    if (!field)
        tn_build_fail(b, TN_BAD_ARGUMENT, "it has no attribute \"%.80s\"",
                      attribute ? attribute : "");
    else if (strcmp(setter, setter_of(field)) != 0 &&
             (field->kind != TN_WIRE_ELEMENT || strcmp(setter, "set_int") != 0))
        tn_build_fail(b, TN_BAD_ARGUMENT, "%s is set with tn_operator_%s", attribute,
                      setter_of(field));
    else if (!has_value)
        tn_build_fail(b, TN_BAD_ARGUMENT, "the value of %s is NULL", attribute);
    return end(b, (void *)field);
}

static void set_bound(tn_builder *b, tn_operator *op, const char *name, double value)
{
    tn_dtype dtype = op->inputs.items[0]->dtype;
    if (tn_dtype_is_float(dtype))
        tn_set_float(b, &op->attrs, name, tn_round_float(dtype, value));
    else if (value >= -0x1p53 && value <= 0x1p53 && value == (double)(int64_t)value)
        tn_set_int(b, &op->attrs, name, (int64_t)value);
    else
        tn_build_fail(b, TN_BAD_ARGUMENT, "%s is %g; wanted a whole number", name, value);
}

void tn_operator_set_int(tn_operator *op, const char *attribute, int64_t value)
{
    tn_builder *b;
    const tn_wire_row *field = begin_setting(op, attribute, "set_int", true, &b);
    if (!field)
        return;
    if (field->kind == TN_WIRE_ELEMENT && tn_dtype_is_float(op->inputs.items[0]->dtype))
        set_bound(b, op, field->name, (double)value);
    else
        tn_set_int(b, &op->attrs, field->name, field->type == TN_FB_BOOL ? value != 0 : value);
    end(b, NULL);
}

void tn_operator_set_ints(tn_operator *op, const char *attribute, const int64_t *values,
                          size_t count)
{
    tn_builder *b;
    const tn_wire_row *field = begin_setting(op, attribute, "set_ints", values || !count, &b);
    if (!field)
        return;
    tn_set_ints(b, &op->attrs, field->name, values, count);
    end(b, NULL);
}

void tn_operator_set_float(tn_operator *op, const char *attribute, double value)
{
    tn_builder *b;
    const tn_wire_row *field = begin_setting(op, attribute, "set_float", true, &b);
    if (!field)
        return;
    set_bound(b, op, field->name, value);
    end(b, NULL);
}

void tn_operator_set_text(tn_operator *op, const char *attribute, const char *text)
{
    tn_builder *b;
    const tn_wire_row *field = begin_setting(op, attribute, "set_text", text, &b);
    if (!field)
        return;
    int member = field->kind == TN_WIRE_ENUM ? tn_spec_member_value(field, text) : 0;
    if (field->kind != TN_WIRE_ENUM)
        tn_set_string(b, &op->attrs, field->name, text);
    else if (member)
        tn_set_int(b, &op->attrs, field->name, member);
    else
        tn_build_fail(b, TN_BAD_ARGUMENT, "%s has no value \"%.80s\"", attribute, text);
    end(b, NULL);
}

void tn_operator_set_bytes(tn_operator *op, const char *attribute, const void *data, size_t size)
{
    tn_builder *b;
    const tn_wire_row *field = begin_setting(op, attribute, "set_bytes", data || !size, &b);
    if (!field)
        return;
    tn_set_bytes(b, &op->attrs, field->name, (tn_bytes){data, size});
    end(b, NULL);
}

tn_graph_builder *tn_operator_add_graph(tn_operator *op, const char *attribute)
{
    tn_builder *b;
    const tn_wire_row *field = begin_setting(op, attribute, "add_graph", true, &b);
    if (!field)
        return NULL;
    if (tn_attr_find(&op->attrs, field->name))
        tn_build_fail(b, TN_BAD_ARGUMENT, "it has a %s already", attribute);
    if (op->owner->depth >= TN_MAX_NESTING)
        tn_build_fail(b, TN_LIMIT, "graphs nest more than %d deep", TN_MAX_NESTING);
    workshop *shop = op->owner->shop;
    tn_graph_builder *builder = new_graph(shop, field->name);
    if (builder) {
        builder->depth = op->owner->depth + 1;
        builder->next = shop->entry->next;
        shop->entry->next = op->graphs[op->graph_count++] = builder;
        tn_set_graph(b, &op->attrs, field->name, builder->graph);
    }
    return end(b, builder);
}

void tn_operator_declare_result(tn_operator *op, tn_dtype dtype, const int64_t *shape, size_t rank)
{
    tn_builder *b = begin_change(op);
    if (!b)
        return;
    op->needs_inference |= !shape;
    push(op->owner->shop, &op->results, new_value(b, NULL, dtype, shape, shape ? rank : 0));
    end(b, NULL);
}

const tn_tensor *tn_operator_result(tn_operator *op, size_t index)
{
    tn_builder *b = op ? begin(op->owner) : NULL;
    if (!b)
        return NULL;
    if (op->owner->open == op)
        close_operator(op->owner);
    if (index < op->results.count)
        return end(b, op->results.items[index]);
    return end(b, tn_build_fail(b, TN_BAD_ARGUMENT, "%s has no result %zu; it has %zu",
                                op->info->op.name, index, op->results.count));
}

tn_status tn_graph_builder_finish(tn_graph_builder *builder, tn_model **out_model)
{
    TN_NEED(out_model);
    *out_model = NULL;
    TN_NEED(builder);
    tn_builder *b = &builder->shop->b;
    if (builder != builder->shop->entry)
        return tn_publish_misuse(__func__, "this builder is part of another; finish that one");
    for (tn_graph_builder *each = builder; each; each = each->next)
        close_graph(each);
    if (b->status != TN_OK)
        return tn_publish(b->status, b->err);
    tn_status status = tn_publish(tn_model_adopt(b->module, out_model, b->err), b->err);
    b->module = NULL;
    b->status = tn_fail(b->err, TN_BAD_ARGUMENT, "the builder is finished");
    return status;
}
