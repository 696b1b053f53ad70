/* A module as MLIR text. Each graph is printed where it is used, with the constants that it needs,
 * so that no region uses a value from around it. */
#include <string.h>

#include "base/floats.h"
#include "base/memory.h"
#include "base/name_map.h"
#include "formats/mlir/names.h"
#include "formats/mlir/writer.h"

static void start_line(tn_mlir_writer *w)
{
    PUT(w, "\n%*s", 2 * w->depth, "");
}

static void define(tn_mlir_writer *w, const tn_value *value)
{
    w->values[value->id].number = w->next_number++;
    w->values[value->id].region = w->region;
    PUT(w, "%%%zu", w->values[value->id].number);
}

static void put_uses(tn_mlir_writer *w, tn_value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        PUT(w, "%s%%%zu", i ? ", " : "", w->values[values[i]->id].number);
}

static void put_constants(tn_mlir_writer *w, tn_value *const *values, size_t count)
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
        tn_mlir_put_elements(w, value);
        PUT(w, "%s : () -> ", custom ? ")" : "}>");
        tn_mlir_put_type(w, value, false);
    }
}

static void put_list(tn_mlir_writer *w, const tn_wire_row *field, tn_ints list)
{
    if (w->options->custom_syntax)
        PUT(w, "[");
    else
        PUT(w, "array<%s%s", strcmp(field->name, "perms") ? "i64" : "i32", list.count ? ": " : "");
    for (size_t i = 0; i < list.count; i++)
        PUT(w, "%s%lld", i ? ", " : "", (long long)list.items[i]);
    PUT(w, "%s", w->options->custom_syntax ? "]" : ">");
}

static void put_bound(tn_mlir_writer *w, const tn_node *node, const char *name)
{
    tn_dtype dtype = node->inputs[0]->dtype;
    int64_t element = 0;
    if (tn_dtype_is_float(dtype))
        tn_store_float(dtype, &element, 0, tn_attr_float(&node->attrs, name));
    else
        tn_store_int(dtype, &element, 0, tn_attr_int(&node->attrs, name));
    tn_mlir_put_number(w, dtype, &element, 0);
    PUT(w, " : %s", tn_mlir_element_name(w, dtype));
}

static void put_member(tn_mlir_writer *w, const tn_node *node, const tn_wire_row *field)
{
    const char *word = tn_spec_member_word(field, tn_attr_int(&node->attrs, field->name));
    if (!word)
        tn_mlir_refuse(w, node, TN_INVALID_MODEL, "an attribute has a value without a name");
    else if (w->options->custom_syntax)
        PUT(w, "%s", word);
    else
        PUT(w, "#tosa.%s<%s>", strcmp(field->name, "mode") ? field->name : "resize_mode", word);
}

static void put_attr_value(tn_mlir_writer *w, const tn_node *node, const tn_wire_row *field)
{
    const tn_attrs *attrs = &node->attrs;
    const char *name = field->name;
    if (field->kind == TN_WIRE_ELEMENT)
        put_bound(w, node, name);
    else if (field->rows == tn_wire_dtypes)
        PUT(w, "%s", tn_mlir_element_name(w, (tn_dtype)tn_attr_int(attrs, name)));
    else if (field->kind == TN_WIRE_ENUM)
        put_member(w, node, field);
    else if (field->type == TN_FB_STRING)
        tn_mlir_put_string(w, tn_attr_string(attrs, name), strlen(tn_attr_string(attrs, name)));
    else if (field->type == TN_FB_U8)
        tn_mlir_put_string(w, tn_attr_bytes(attrs, name).data, tn_attr_bytes(attrs, name).size);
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

static void put_attr(tn_mlir_writer *w, const tn_node *node, const tn_wire_row *field,
                     size_t *count)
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
static void put_attrs(tn_mlir_writer *w, const tn_node *node)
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
static void put_variable_name(tn_mlir_writer *w, const tn_value *variable)
{
    PUT(w, "\"");
    tn_mlir_put_escaped(w, variable->name, strlen(variable->name));
    if (w->values[variable->id].number)
        PUT(w, "_%u", variable->id);
    PUT(w, "\"");
}

static void put_variable_use(tn_mlir_writer *w, const tn_node *node, const char *name)
{
    if (w->options->custom_syntax) {
        PUT(w, "%s @", name);
        put_variable_name(w, node->inputs[0]);
        PUT(w, "%s", node->output_count ? "" : ", ");
        put_uses(w, node->inputs + 1, node->input_count - 1);
        PUT(w, " : ");
        tn_mlir_put_type(w, node->output_count ? node->outputs[0] : node->inputs[1], false);
        return;
    }
    PUT(w, "\"%s\"(", name);
    put_uses(w, node->inputs + 1, node->input_count - 1);
    PUT(w, ") <{name = ");
    put_variable_name(w, node->inputs[0]);
    PUT(w, "}> : ");
    tn_mlir_put_signature(w, node->inputs + 1, node->input_count - 1, node->outputs,
                          node->output_count);
}

static void put_arguments(tn_mlir_writer *w, const tn_graph *graph)
{
    PUT(w, "(");
    for (size_t i = 0; i < graph->input_count; i++) {
        PUT(w, "%s", i ? ", " : "");
        define(w, graph->inputs[i]);
        PUT(w, ": ");
        tn_mlir_put_type(w, graph->inputs[i], false);
    }
    PUT(w, ")");
}

static void put_body(tn_mlir_writer *w, const tn_graph *graph, const char *terminator);

static void put_regions(tn_mlir_writer *w, const tn_node *node)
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

static void put_node(tn_mlir_writer *w, const tn_node *node)
{
    tn_mlir_op_name name = tn_mlir_name_of((tn_tosa_id)node->op->id);
    if (!tn_tosa_is_standard((tn_tosa_id)node->op->id) || tn_attr_int(&node->attrs, "groups") > 1)
        tn_mlir_refuse(w, node, TN_UNSUPPORTED, "the TOSA dialect of MLIR has no such operator");
    if (w->nodes_left-- == 0)
        tn_mlir_refuse(w, node, TN_LIMIT,
                       "with each graph written where it is used, there are too many");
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
        tn_mlir_put_signature(w, node->inputs, node->input_count, node->outputs,
                              node->output_count);
    }
    const char *label = node->output_count ? node->outputs[0]->name : "";
    if (!*label && node->origin.layer_name)
        label = node->origin.layer_name;
    if (*label) {
        PUT(w, " loc(");
        tn_mlir_put_string(w, label, strlen(label));
        PUT(w, ")");
    }
}

static void put_body(tn_mlir_writer *w, const tn_graph *graph, const char *terminator)
{
    w->depth++;
    for (size_t n = 0; n < graph->node_count && w->status == TN_OK; n++)
        put_node(w, graph->nodes[n]);
    put_constants(w, graph->outputs, graph->output_count);
    start_line(w);
    PUT(w, "%s ", terminator);
    put_uses(w, graph->outputs, graph->output_count);
    PUT(w, "%s", graph->output_count ? " : " : "");
    tn_mlir_put_types(w, graph->outputs, graph->output_count);
    w->depth--;
    start_line(w);
    PUT(w, "}");
}

static void put_variables(tn_mlir_writer *w, const tn_module *module)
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
            tn_mlir_put_elements(w, variable);
        else
            tn_mlir_put_type(w, variable, true);
    }
    tn_arena_free(&arena);
}

/* As tf.entry_function lists them, which leaves no room for a comma within a name. */
static void put_names(tn_mlir_writer *w, const char *key, tn_value *const *values, size_t count)
{
    PUT(w, "%ss = \"", key);
    for (size_t i = 0; i < count; i++) {
        PUT(w, "%s", i ? "," : "");
        for (const char *c = values[i]->name; *c; c++)
            tn_mlir_put_escaped(w, *c == ',' ? "_" : c, 1);
        if (!*values[i]->name)
            PUT(w, "%s_%zu", key, i);
    }
    PUT(w, "\"");
}

static void put_function(tn_mlir_writer *w, const tn_graph *graph)
{
    start_line(w);
    PUT(w, "func.func @main");
    put_arguments(w, graph);
    PUT(w, " -> (");
    tn_mlir_put_types(w, graph->outputs, graph->output_count);
    PUT(w, ") attributes {tf.entry_function = {");
    put_names(w, "input", graph->inputs, graph->input_count);
    PUT(w, ", ");
    put_names(w, "output", graph->outputs, graph->output_count);
    PUT(w, "}} {");
    put_body(w, graph, "return");
}

tn_status tn_mlir_write(const tn_module *module, const tn_mlir_write_options *options,
                        tn_buffer *out, tn_error *err)
{
    tn_mlir_writer w = {
        out,         options,           tn_alloc(module->value_count, sizeof *w.values),
        .region = 1, .region_count = 1, .nodes_left = TN_MAX_VALUES,
        .depth = 1,  .err = err};
    if (!w.values)
        return tn_fail_memory(err);
    PUT(&w, "module {");
    put_variables(&w, module);
    put_function(&w, module->graphs[0]);
    PUT(&w, "\n}\n");
    tn_mlir_put_resources(&w, module);
    tn_free(w.values);
    return w.status != TN_OK ? w.status : tn_buffer_status(out, err);
}
