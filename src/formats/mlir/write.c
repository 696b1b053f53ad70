/* A module as MLIR text. Each graph is printed where it is used, with the constants that it needs,
 * so that no region uses a value from around it. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/floats.h"
#include "base/memory.h"
#include "formats/mlir/literals.h"
#include "formats/mlir/mlir.h"
#include "formats/mlir/names.h"

enum {
    MOST_LISTED = 64,              /* elements of a constant that are written as numbers */
    LEAST_RESOURCE_BYTES = 1 << 20 /* a constant this large goes to the end of the file */
};

typedef struct writer {
    tn_buffer *out;
    const tn_mlir_write_options *options;
    struct written {
        size_t number, region; /* its name is %number within that region */
        bool is_resource;
    } * values; /* by id */
    size_t next_number, region, region_count, nodes_left;
    int depth;
    tn_status status;
    tn_error *err;
} writer;

#define PUT(w, ...) tn_buffer_printf((w)->out, __VA_ARGS__)

static void fail(writer *w, const tn_node *node, tn_status status, const char *what)
{
    if (w->status == TN_OK)
        w->status = node ? tn_fail_at(w->err, node, status, "%s", what)
                         : tn_fail(w->err, status, "%s", what);
}

static void start_line(writer *w)
{
    PUT(w, "\n%*s", 2 * w->depth, "");
}

static void put_escaped(writer *w, const void *text, size_t length)
{
    for (const uint8_t *c = text; length--; c++)
        if (*c < ' ' || *c >= 0x7f || *c == '"' || *c == '\\')
            PUT(w, "\\%02X", *c);
        else
            tn_buffer_append(w->out, c, 1);
}

static void put_string(writer *w, const void *text, size_t length)
{
    PUT(w, "\"");
    put_escaped(w, text, length);
    PUT(w, "\"");
}

/* Nine digits hold a float32 exactly. The locale's decimal point is not used. */
static void put_real(writer *w, double value)
{
    char text[40];
    snprintf(text, sizeof text, "%.8e", value);
    int lead = 1 + (text[0] == '-');
    PUT(w, "%.*s.%s", lead, text, text + lead + strcspn(text + lead, "0123456789"));
}

static uint64_t bits_of(tn_dtype dtype, const void *data, size_t index)
{
    static const tn_dtype same_size[] = {
        [1] = TN_UINT8, [2] = TN_UINT16, [4] = TN_UINT32, [8] = TN_INT64};
    return (uint64_t)tn_load_int(same_size[tn_dtype_size(dtype)], data, index) &
           UINT64_MAX >> (64 - tn_dtype_bits(dtype));
}

static void put_number(writer *w, tn_dtype dtype, const void *data, size_t index)
{
    if (dtype == TN_BOOL)
        PUT(w, "%s", tn_load_int(dtype, data, index) ? "true" : "false");
    else if (tn_dtype_is_integer(dtype) && dtype != TN_UINT64)
        PUT(w, "%lld", (long long)tn_load_int(dtype, data, index));
    else if (dtype == TN_MXINT8)
        PUT(w, "%d", ((const int8_t *)data)[index]);
    else if (tn_dtype_size(dtype) < 8 && isfinite(tn_load_float(dtype, data, index)))
        put_real(w, tn_load_float(dtype, data, index));
    else
        PUT(w, "0x%llX", (unsigned long long)bits_of(dtype, data, index));
}

static const char *element_name(writer *w, tn_dtype dtype)
{
    const char *name = tn_mlir_dtype_name(dtype);
    if (!name && w->status == TN_OK)
        w->status = tn_fail(w->err, TN_UNSUPPORTED, "MLIR's TOSA dialect has no %s tensors",
                            tn_dtype_label(dtype));
    return name ? name : "";
}

static void put_quantized(writer *w, const tn_value *value)
{
    const tn_quant *quant = &value->quant;
    PUT(w, "!quant.uniform<%c%d:f32", tn_dtype_is_unsigned(value->dtype) ? 'u' : 'i',
        tn_dtype_bits(value->dtype));
    if (quant->count > 1)
        PUT(w, ":%d", quant->axis);
    for (size_t i = 0; i < quant->count; i++) {
        PUT(w, ", %s", quant->count > 1 && i == 0 ? "{" : "");
        put_real(w, quant->scales[i]);
        PUT(w, ":%lld", (long long)quant->zero_points[i]);
    }
    PUT(w, "%s>", quant->count > 1 ? "}" : "");
}

/* The type of a constant's elements is `plain`: no scales, and a shape as a tensor. */
static void put_type(writer *w, const tn_value *value, bool plain)
{
    if (value->dtype == TN_SHAPE && !plain) {
        PUT(w, "!tosa.shape<%zu>", tn_value_count(value));
        return;
    }
    PUT(w, "tensor<");
    for (int axis = 0; axis < value->shape.rank; axis++)
        PUT(w, "%lldx", (long long)value->shape.dims[axis]);
    if (value->block_size)
        PUT(w, "!tosa.block_scaled<BLOCK_SHAPE_%d:f8E8M0FNU:%s>", value->block_size,
            element_name(w, value->dtype));
    else if (value->quant.count && w->options->quantized_types && !plain)
        put_quantized(w, value);
    else
        PUT(w, "%s", element_name(w, value->dtype));
    PUT(w, ">");
}

static void put_types(writer *w, tn_value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        PUT(w, "%s", i ? ", " : "");
        put_type(w, values[i], false);
    }
}

static void put_signature(writer *w, tn_value *const *inputs, size_t input_count,
                          tn_value *const *outputs, size_t output_count)
{
    PUT(w, "(");
    put_types(w, inputs, input_count);
    PUT(w, ") -> %s", output_count == 1 ? "" : "(");
    put_types(w, outputs, output_count);
    PUT(w, "%s", output_count == 1 ? "" : ")");
}

static void put_hexadecimal(writer *w, const tn_value *value)
{
    size_t width = tn_mlir_stored_size(value->dtype), count = tn_value_count(value);
    char *digits = tn_buffer_extend(w->out, 2 * width * count);
    for (size_t i = 0; digits && i < count; i++) {
        uint64_t bits = bits_of(value->dtype, value->data, i);
        for (size_t byte = 0; byte < width; byte++, bits >>= 8) {
            *digits++ = "0123456789ABCDEF"[bits >> 4 & 15];
            *digits++ = "0123456789ABCDEF"[bits & 15];
        }
    }
}

static void put_nested(writer *w, const tn_value *value, int axis, size_t *index)
{
    if (axis == value->shape.rank) {
        put_number(w, value->dtype, value->data, (*index)++);
        return;
    }
    for (int64_t i = 0; i < value->shape.dims[axis]; i++) {
        PUT(w, "%s", i ? ", " : "[");
        put_nested(w, value, axis + 1, index);
    }
    PUT(w, "]");
}

static void put_elements(writer *w, const tn_value *value)
{
    size_t count = tn_value_count(value), size = tn_dtype_size(value->dtype), index = 0;
    if (value->block_size)
        fail(w, NULL, TN_UNSUPPORTED, "a block-scaled constant cannot be written as MLIR");
    if (!*element_name(w, value->dtype))
        return;
    bool is_splat =
        count && memcmp(value->data, (const char *)value->data + size, (count - 1) * size) == 0;
    bool whole_bytes = (size_t)tn_dtype_bits(value->dtype) == 8 * size;
    if (!is_splat && whole_bytes && count * size >= LEAST_RESOURCE_BYTES) {
        w->values[value->id].is_resource = true;
        PUT(w, "dense_resource<constant_%u> : ", value->id);
        put_type(w, value, true);
        return;
    }
    PUT(w, "dense<");
    if (is_splat) {
        put_number(w, value->dtype, value->data, 0);
    } else if (count > MOST_LISTED && value->dtype != TN_BOOL && value->dtype != TN_SHAPE) {
        PUT(w, "\"0x"); /* not for i1, which some releases pack and others do not */
        put_hexadecimal(w, value);
        PUT(w, "\"");
    } else if (count) {
        put_nested(w, value, 0, &index);
    }
    PUT(w, "> : ");
    put_type(w, value, true);
}

static void define(writer *w, const tn_value *value)
{
    w->values[value->id].number = w->next_number++;
    w->values[value->id].region = w->region;
    PUT(w, "%%%zu", w->values[value->id].number);
}

static void put_uses(writer *w, tn_value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        PUT(w, "%s%%%zu", i ? ", " : "", w->values[values[i]->id].number);
}

static void put_constants(writer *w, tn_value *const *values, size_t count)
{
    bool custom = w->options->custom_syntax;
    for (size_t i = 0; i < count; i++) {
        const tn_value *value = values[i];
        if (!tn_value_is_constant(value) || w->values[value->id].region == w->region)
            continue;
        start_line(w);
        define(w, value);
        PUT(w, custom ? " = tosa.const%s values(" : " = \"tosa.const%s\"() <{values = ",
            value->dtype == TN_SHAPE ? "_shape" : "");
        put_elements(w, value);
        PUT(w, "%s : () -> ", custom ? ")" : "}>");
        put_type(w, value, false);
    }
}

static void put_list(writer *w, const tn_wire_row *field, tn_ints list)
{
    if (w->options->custom_syntax)
        PUT(w, "[");
    else
        PUT(w, "array<%s%s", strcmp(field->name, "perms") ? "i64" : "i32", list.count ? ": " : "");
    for (size_t i = 0; i < list.count; i++)
        PUT(w, "%s%lld", i ? ", " : "", (long long)list.items[i]);
    PUT(w, "%s", w->options->custom_syntax ? "]" : ">");
}

static void put_bound(writer *w, const tn_node *node, const char *name)
{
    tn_dtype dtype = node->inputs[0]->dtype;
    int64_t element = 0;
    if (tn_dtype_is_float(dtype))
        tn_store_float(dtype, &element, 0, tn_attr_float(&node->attrs, name));
    else
        tn_store_int(dtype, &element, 0, tn_attr_int(&node->attrs, name));
    put_number(w, dtype, &element, 0);
    PUT(w, " : %s", element_name(w, dtype));
}

static void put_member(writer *w, const tn_node *node, const tn_wire_row *field)
{
    const char *word = tn_spec_member_word(field, tn_attr_int(&node->attrs, field->name));
    if (!word)
        fail(w, node, TN_INVALID_MODEL, "an attribute has a value without a name");
    else if (w->options->custom_syntax)
        PUT(w, "%s", word);
    else
        PUT(w, "#tosa.%s<%s>", strcmp(field->name, "mode") ? field->name : "resize_mode", word);
}

static void put_attr_value(writer *w, const tn_node *node, const tn_wire_row *field)
{
    const tn_attrs *attrs = &node->attrs;
    const char *name = field->name;
    if (field->kind == TN_WIRE_ELEMENT)
        put_bound(w, node, name);
    else if (field->rows == tn_wire_dtypes)
        PUT(w, "%s", element_name(w, (tn_dtype)tn_attr_int(attrs, name)));
    else if (field->kind == TN_WIRE_ENUM)
        put_member(w, node, field);
    else if (field->type == TN_FB_STRING)
        put_string(w, tn_attr_string(attrs, name), strlen(tn_attr_string(attrs, name)));
    else if (field->type == TN_FB_U8)
        put_string(w, tn_attr_bytes(attrs, name).data, tn_attr_bytes(attrs, name).size);
    else if (field->is_list)
        put_list(w, field, tn_attr_ints(attrs, name));
    else if (field->type == TN_FB_BOOL)
        PUT(w, "%s", tn_attr_int(attrs, name) ? "true" : "false");
    else
        PUT(w, "%lld%s", (long long)tn_attr_int(attrs, name),
            w->options->custom_syntax ? "" : " : i32");
}

static bool is_default(const tn_node *node, const tn_wire_row *field)
{
    int64_t value = tn_attr_int(&node->attrs, field->name);
    if (strcmp(field->name, "nan_mode") == 0)
        return value != TN_NAN_IGNORE;
    return (strcmp(field->name, "local_bound") == 0 || tn_is_tosa(node, TN_TOSA_CAST)) && !value;
}

static void put_attr(writer *w, const tn_node *node, const tn_wire_row *field, size_t *count)
{
    bool is_member = field->kind == TN_WIRE_ENUM && field->rows != tn_wire_dtypes;
    if (field->kind == TN_WIRE_GRAPH_NAME || is_default(node, field))
        return;
    if (w->options->custom_syntax)
        PUT(w, " %s%s", field->name, is_member ? "<" : "(");
    else
        PUT(w, "%s%s = ", (*count)++ ? ", " : " <{", field->name);
    put_attr_value(w, node, field);
    if (w->options->custom_syntax)
        PUT(w, "%s", is_member ? ">" : ")");
}

/* The custom syntax has a fixed order: that of a .tosa file, but with local_bound last. */
static void put_attrs(writer *w, const tn_node *node)
{
    size_t count = 0;
    const tn_wire_row *last = NULL;
    for (const tn_wire_row *field = tn_spec_first_attr((tn_tosa_id)node->op->id); field;
         field = tn_spec_next_attr(field)) {
        if (strcmp(field->name, "local_bound") == 0)
            last = field;
        else
            put_attr(w, node, field, &count);
    }
    if (last)
        put_attr(w, node, last, &count);
    PUT(w, "%s", count ? "}>" : "");
}

/* Names need not be unique, so the id goes after one that an earlier variable has. */
static void put_variable_name(writer *w, const tn_value *variable)
{
    PUT(w, "\"");
    put_escaped(w, variable->name, strlen(variable->name));
    if (w->values[variable->id].number)
        PUT(w, "_%u", variable->id);
    PUT(w, "\"");
}

static void put_variable_use(writer *w, const tn_node *node, const char *name)
{
    if (w->options->custom_syntax) {
        PUT(w, "%s @", name);
        put_variable_name(w, node->inputs[0]);
        PUT(w, "%s", node->output_count ? "" : ", ");
        put_uses(w, node->inputs + 1, node->input_count - 1);
        PUT(w, " : ");
        put_type(w, node->output_count ? node->outputs[0] : node->inputs[1], false);
        return;
    }
    PUT(w, "\"%s\"(", name);
    put_uses(w, node->inputs + 1, node->input_count - 1);
    PUT(w, ") <{name = ");
    put_variable_name(w, node->inputs[0]);
    PUT(w, "}> : ");
    put_signature(w, node->inputs + 1, node->input_count - 1, node->outputs, node->output_count);
}

static void put_arguments(writer *w, const tn_graph *graph)
{
    PUT(w, "(");
    for (size_t i = 0; i < graph->input_count; i++) {
        PUT(w, "%s", i ? ", " : "");
        define(w, graph->inputs[i]);
        PUT(w, ": ");
        put_type(w, graph->inputs[i], false);
    }
    PUT(w, ")");
}

static void put_body(writer *w, const tn_graph *graph, const char *terminator);

static void put_regions(writer *w, const tn_node *node)
{
    size_t count = 0, outer = w->region;
    for (const tn_wire_row *field = tn_spec_first_attr((tn_tosa_id)node->op->id); field;
         field = tn_spec_next_attr(field)) {
        const tn_graph *graph = tn_attr_graph(&node->attrs, field->name);
        PUT(w, "%s", count++ ? ", {" : " ({");
        w->region = ++w->region_count;
        start_line(w);
        PUT(w, "^bb0");
        put_arguments(w, graph);
        PUT(w, ":");
        put_body(w, graph, "tosa.yield");
    }
    PUT(w, ")");
    w->region = outer;
}

static void put_node(writer *w, const tn_node *node)
{
    tn_mlir_op_name name = tn_mlir_name_of((tn_tosa_id)node->op->id);
    if (!tn_tosa_is_standard((tn_tosa_id)node->op->id) || tn_attr_int(&node->attrs, "groups") > 1)
        fail(w, node, TN_UNSUPPORTED, "the TOSA dialect of MLIR has no such operator");
    if (w->nodes_left-- == 0)
        fail(w, node, TN_LIMIT, "with each graph written where it is used, there are too many");
    put_constants(w, node->inputs, node->input_count);
    start_line(w);
    for (size_t i = 0; i < node->output_count; i++) {
        define(w, node->outputs[i]);
        PUT(w, "%s", i + 1 < node->output_count ? ", " : " = ");
    }
    if (tn_tosa_has(node, TN_USES_VARIABLE)) {
        put_variable_use(w, node, name.text);
    } else {
        bool has_regions = tn_tosa_has(node, TN_HOLDS_GRAPH) && w->status == TN_OK;
        bool custom = w->options->custom_syntax && !has_regions;
        PUT(w, custom ? "%s " : "\"%s\"(", name.text);
        put_uses(w, node->inputs, node->input_count);
        PUT(w, "%s", custom ? "" : ")");
        (has_regions ? put_regions : put_attrs)(w, node);
        PUT(w, " : ");
        put_signature(w, node->inputs, node->input_count, node->outputs, node->output_count);
    }
    const char *label = node->output_count ? node->outputs[0]->name : "";
    if (!*label && node->origin.layer_name)
        label = node->origin.layer_name;
    if (*label) {
        PUT(w, " loc(");
        put_string(w, label, strlen(label));
        PUT(w, ")");
    }
}

static void put_body(writer *w, const tn_graph *graph, const char *terminator)
{
    w->depth++;
    for (size_t n = 0; n < graph->node_count && w->status == TN_OK; n++)
        put_node(w, graph->nodes[n]);
    put_constants(w, graph->outputs, graph->output_count);
    start_line(w);
    PUT(w, "%s ", terminator);
    put_uses(w, graph->outputs, graph->output_count);
    PUT(w, "%s", graph->output_count ? " : " : "");
    put_types(w, graph->outputs, graph->output_count);
    w->depth--;
    start_line(w);
    PUT(w, "}");
}

static void put_variables(writer *w, const tn_module *module)
{
    tn_arena arena = {0};
    tn_name_map names = {0};
    for (size_t i = 0; i < module->value_count; i++) {
        tn_value *variable = module->values[i];
        if (!variable->is_variable)
            continue;
        w->values[i].number = !*variable->name || strcmp(variable->name, "main") == 0 ||
                              tn_name_map_get(&names, variable->name);
        w->out->failed |= !tn_name_map_put(&names, &arena, variable->name, variable);
        start_line(w);
        PUT(w, "tosa.variable @");
        put_variable_name(w, variable);
        PUT(w, "%s", variable->data ? " = " : " : ");
        if (variable->data)
            put_elements(w, variable);
        else
            put_type(w, variable, true);
    }
    tn_arena_free(&arena);
}

/* As tf.entry_function lists them, which leaves no room for a comma within a name. */
static void put_names(writer *w, const char *key, tn_value *const *values, size_t count)
{
    PUT(w, "%ss = \"", key);
    for (size_t i = 0; i < count; i++) {
        PUT(w, "%s", i ? "," : "");
        for (const char *c = values[i]->name; *c; c++)
            put_escaped(w, *c == ',' ? "_" : c, 1);
        if (!*values[i]->name)
            PUT(w, "%s_%zu", key, i);
    }
    PUT(w, "\"");
}

static void put_function(writer *w, const tn_graph *graph)
{
    start_line(w);
    PUT(w, "func.func @main");
    put_arguments(w, graph);
    PUT(w, " -> (");
    put_types(w, graph->outputs, graph->output_count);
    PUT(w, ") attributes {tf.entry_function = {");
    put_names(w, "input", graph->inputs, graph->input_count);
    PUT(w, ", ");
    put_names(w, "output", graph->outputs, graph->output_count);
    PUT(w, "}} {");
    put_body(w, graph, "return");
}

static void put_resources(writer *w, const tn_module *module)
{
    size_t count = 0;
    for (size_t i = 0; i < module->value_count; i++) {
        if (!w->values[i].is_resource)
            continue;
        PUT(w, "%s", count++ ? ",\n" : "\n{-#\n  dialect_resources: {\n    builtin: {\n");
        PUT(w, "      constant_%zu: \"0x08000000", i); /* its alignment comes first */
        put_hexadecimal(w, module->values[i]);
        PUT(w, "\"");
    }
    PUT(w, "%s", count ? "\n    }\n  }\n#-}\n" : "");
}

tn_status tn_mlir_write(const tn_module *module, const tn_mlir_write_options *options,
                        tn_buffer *out, tn_error *err)
{
    writer w = {out,         options,           tn_alloc(module->value_count, sizeof *w.values),
                .region = 1, .region_count = 1, .nodes_left = TN_MAX_VALUES,
                .depth = 1,  .err = err};
    if (!w.values)
        return tn_fail_memory(err);
    PUT(&w, "module {");
    put_variables(&w, module);
    put_function(&w, module->graphs[0]);
    PUT(&w, "\n}\n");
    put_resources(&w, module);
    tn_free(w.values);
    return w.status != TN_OK ? w.status : tn_buffer_status(out, err);
}
