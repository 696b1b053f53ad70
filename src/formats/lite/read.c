#include "formats/lite/read.h"

#include <inttypes.h>
#include <string.h>

#include "formats/flexbuffer.h"
#include "formats/lite/reader.h"

bool tn_is_lite_file(tn_bytes file)
{
    return tn_fb_has_identifier(file, TN_TFLITE_IDENTIFIER) ||
           tn_fb_has_identifier(file, TN_CIRCLE_IDENTIFIER);
}

/* NULL after a failure. */
static tn_value *tensor_at(tn_lite_reader *r, const tn_graph *graph, int64_t index)
{
    const tn_lite_graph *details = tn_lite_graph_of(graph);
    if (index < 0 || index >= details->tensor_count)
        tn_build_fail(&r->b, TN_INVALID_MODEL,
                      "tensor %" PRId64 " is named, but subgraph %" PRIu32 " has %" PRIu32, index,
                      graph->id, details->tensor_count);
    return tn_lite_reader_ok(r) ? r->b.module->values[details->first_value + index] : NULL;
}

typedef struct value_list {
    tn_value **items;
    size_t count;
} value_list;

static value_list read_tensor_list(tn_lite_reader *r, tn_fb_table table, int slot, bool optional)
{
    tn_fb_vector indices = tn_fb_list(table, slot, TN_FB_I32);
    tn_value **items = tn_build_array(&r->b, indices.count, sizeof *items);
    for (size_t i = 0; i < indices.count && tn_lite_reader_ok(r); i++) {
        int64_t index = tn_fb_int_at(indices, i);
        items[i] = optional && index == -1 ? NULL : tensor_at(r, r->b.graph, index);
    }
    return (value_list){items, tn_lite_reader_ok(r) ? indices.count : 0};
}

static int64_t builtin_code(const tn_lite_reader *r, tn_fb_table code)
{
    int64_t narrow = tn_fb_int(code, TN_CODE_DEPRECATED_BUILTIN, TN_FB_I8, 0);
    int64_t wide = tn_fb_int(code, TN_CODE_BUILTIN, TN_FB_I32, 0);
    /* Circle's own codes are negative, and its oldest files have only the narrow field. */
    if (r->format == TN_LITE_FORMAT_CIRCLE && (narrow < 0 || wide < 0))
        return narrow < 0 ? narrow : wide;
    return narrow > wide ? narrow : wide;
}

static void read_custom_options(tn_lite_reader *r, tn_fb_table table, tn_attrs *attrs)
{
    enum {
        MOST_KEYS = 64
    };
    tn_bytes bytes = tn_fb_bytes(tn_fb_list(table, TN_OPERATOR_CUSTOM_OPTIONS, TN_FB_U8));
    uint64_t offset = (uint64_t)tn_fb_int(table, TN_OPERATOR_LARGE_OPTIONS_OFFSET, TN_FB_U64, 0);
    if (offset > 1)
        bytes = tn_lite_read_outside(
            r, offset, (uint64_t)tn_fb_int(table, TN_OPERATOR_LARGE_OPTIONS_SIZE, TN_FB_U64, 0));
    if (!bytes.data)
        return;
    tn_set_attr(&r->b, attrs,
                (tn_attr){"custom_options", TN_ATTR_BYTES, bytes.size, .bytes = bytes.data});
    tn_flex_map map = tn_flex_root_map(bytes);
    for (size_t i = 0; i < map.count && i < MOST_KEYS && tn_lite_reader_ok(r); i++) {
        const char *key;
        double number;
        if (!tn_flex_number_at(&map, i, &key, &number))
            continue;
        const char *name = tn_arena_printf(&r->b.module->arena, "custom.%s", key);
        if (tn_build_check(&r->b, name ? TN_OK : tn_fail_memory(r->b.err)))
            tn_set_float(&r->b, attrs, name, number);
    }
}

/* Without a table, TFLite's parser leaves its own fields at zero. These then differ from the
 * schema's defaults: its first mirror mode is "unknown", which pads as SYMMETRIC. */
static void set_parser_defaults(tn_builder *b, tn_node *node)
{
    if (tn_is_lite(node, TN_LITE_ADD) || tn_is_lite(node, TN_LITE_SUB))
        tn_set_int(b, &node->attrs, "pot_scale_int16", false);
    else if (tn_is_lite(node, TN_LITE_BIDIRECTIONAL_SEQUENCE_LSTM))
        tn_set_int(b, &node->attrs, "time_major", false);
    else if (tn_is_lite(node, TN_LITE_MIRROR_PAD))
        tn_set_int(b, &node->attrs, "mode", 1);
}

/* Notes each table of options that the node's attributes do not stand for. */
static void note_unknown_options(tn_lite_reader *r, tn_fb_table table, tn_node *node)
{
    static const int union_slots[] = {TN_OPERATOR_OPTIONS_TYPE, TN_OPERATOR_OPTIONS_2_TYPE};
    const tn_lite_options *own = tn_lite_options_of((tn_lite_id)node->op->id);
    for (size_t i = 0, noted = 0; i < TN_COUNT_OF(union_slots); i++) {
        int slot = union_slots[i];
        int64_t type = tn_fb_int(table, slot, TN_FB_U8, 0);
        bool is_own = own->type_slot == slot && own->type == type;
        bool is_new = !tn_lite_knows_options(slot, type) || tn_is_lite(node, TN_LITE_UNKNOWN);
        if (!type || !(is_own || is_new))
            continue;
        tn_fb_table options = tn_fb_child(table, slot + 1);
        int field =
            is_own ? tn_fb_unknown_field(options, own->fields) : tn_fb_next_field(options, 0);
        if (!options.at || (field < 0 && !tn_is_lite(node, TN_LITE_UNKNOWN)))
            continue;
        r->model->has_unknown_fields = true;
        tn_set_ints(&r->b, &node->attrs, tn_unknown_options_names[noted++],
                    (int64_t[]){slot, type, (int64_t)options.at, field}, TN_UNKNOWN_ITEMS);
    }
}

static void read_attributes(tn_lite_reader *r, tn_fb_table table, tn_node *node)
{
    static const tn_fb_field mutating[] = {
        {"mutating_variable_inputs", TN_OPERATOR_MUTATING_INPUTS, TN_FB_BOOL, true}, {NULL}};
    tn_builder *b = &r->b;
    const tn_lite_options *options = tn_lite_options_of((tn_lite_id)node->op->id);
    /* As in TFLite, a table of another kind counts as none. */
    tn_fb_table fields = {&r->file};
    if (options->type && tn_fb_int(table, options->type_slot, TN_FB_U8, 0) == options->type)
        fields = tn_fb_child(table, options->type_slot + 1);
    tn_fb_read_fields(b, fields, options->fields, &node->attrs);
    if (!fields.at)
        set_parser_defaults(b, node);
    note_unknown_options(r, table, node);
    tn_fb_read_fields(b, table, mutating, &node->attrs);
    read_custom_options(r, table, &node->attrs);

    int64_t debug_index = tn_fb_int(table, TN_OPERATOR_DEBUG_INDEX, TN_FB_I32, -1);
    if (debug_index != -1)
        tn_set_int(b, &node->attrs, "debug_metadata_index", debug_index);
    value_list intermediates = read_tensor_list(r, table, TN_OPERATOR_INTERMEDIATES, false);
    if (!intermediates.count)
        return;
    int64_t *ids = tn_build_array(b, intermediates.count, sizeof *ids);
    for (size_t i = 0; ids && i < intermediates.count; i++)
        ids[i] = intermediates.items[i]->id;
    tn_set_attr(b, &node->attrs,
                (tn_attr){"intermediates", TN_ATTR_INTS, intermediates.count, .integers = ids});
}

/* `seen` marks, by index in the subgraph, the tensors that have been read or defined. */
static void define_tensors(tn_lite_reader *r, value_list values, bool *seen)
{
    for (size_t i = 0; i < values.count; i++) {
        tn_value *value = values.items[i];
        bool *mark = &seen[value->id - tn_lite_graph_of(r->b.graph)->first_value];
        if (*mark)
            tn_build_fail(&r->b, TN_INVALID_MODEL,
                          "tensor \"%.120s\" is written after it has been read or written",
                          value->name);
        *mark = true;
        value->data = NULL;
    }
}

static void read_operator(tn_lite_reader *r, tn_fb_table table, int index, bool *seen)
{
    tn_builder *b = &r->b;
    int64_t code_index = tn_fb_int(table, TN_OPERATOR_CODE_INDEX, TN_FB_U32, 0);
    b->origin = (tn_origin){0};
    if ((uint64_t)code_index >= r->codes.count) {
        tn_build_fail(b, TN_INVALID_MODEL, "node %d has operator code %" PRId64 " of %zu", index,
                      code_index, r->codes.count);
        return;
    }
    tn_fb_table code = tn_fb_table_at(r->codes, (size_t)code_index);
    tn_lite_id id = tn_lite_id_of_code(builtin_code(r, code));
    const char *custom_code = tn_fb_string(code, TN_CODE_CUSTOM);
    b->origin = (tn_origin){
        index, id == TN_LITE_CUSTOM && *custom_code ? custom_code : tn_lite_op(id)->name, ""};

    value_list inputs = read_tensor_list(r, table, TN_OPERATOR_INPUTS, true);
    value_list outputs = read_tensor_list(r, table, TN_OPERATOR_OUTPUTS, false);
    if (outputs.count)
        b->origin.layer_name = outputs.items[0]->name;
    for (size_t i = 0; i < inputs.count; i++)
        if (inputs.items[i])
            seen[inputs.items[i]->id - tn_lite_graph_of(b->graph)->first_value] = true;
    define_tensors(r, outputs, seen);
    tn_node *node =
        tn_build_node(b, tn_lite_op(id), inputs.items, inputs.count, outputs.items, outputs.count);
    if (!tn_lite_reader_ok(r))
        return;
    read_attributes(r, table, node);
    tn_set_int(b, &node->attrs, "op_version", tn_fb_int(code, TN_CODE_VERSION, TN_FB_I32, 1));
    if (id == TN_LITE_CUSTOM)
        tn_set_attr(
            b, &node->attrs,
            (tn_attr){"custom_code", TN_ATTR_STRING, strlen(custom_code), .string = custom_code});
    if (id == TN_LITE_UNKNOWN)
        tn_set_int(b, &node->attrs, "builtin_code", builtin_code(r, code));
}

static void read_subgraph(tn_lite_reader *r, tn_fb_table table)
{
    tn_builder *b = &r->b;
    tn_fb_vector tensors = tn_fb_list(table, TN_SUBGRAPH_TENSORS, TN_FB_TABLE);
    tn_graph *graph = tn_build_graph(b, tn_fb_string(table, TN_SUBGRAPH_NAME));
    tn_lite_graph *details = tn_build_array(b, 1, sizeof *details);
    bool *seen = tn_build_array(b, tensors.count, sizeof *seen);
    if (!tn_lite_reader_ok(r))
        return;
    bool is_circle = r->format == TN_LITE_FORMAT_CIRCLE;
    int debug_index = (int)tn_fb_int(
        table, is_circle ? TN_SUBGRAPH_CIRCLE_DEBUG_INDEX : TN_SUBGRAPH_TFLITE_DEBUG_INDEX,
        TN_FB_I32, -1);
    *details = (tn_lite_graph){
        .first_value = (uint32_t)b->module->value_count,
        .tensor_count = (uint32_t)tensors.count,
        .channels_first =
            is_circle && tn_fb_int(table, TN_SUBGRAPH_CIRCLE_DATA_FORMAT, TN_FB_I8, 0) == 1,
        .has_debug_metadata = debug_index != -1,
        .debug_metadata_index = debug_index};
    graph->source_details = details;
    for (size_t i = 0; i < tensors.count && tn_lite_reader_ok(r); i++)
        tn_lite_read_tensor(r, tn_fb_table_at(tensors, i));

    value_list inputs = read_tensor_list(r, table, TN_SUBGRAPH_INPUTS, false);
    value_list outputs = read_tensor_list(r, table, TN_SUBGRAPH_OUTPUTS, false);
    define_tensors(r, inputs, seen);
    tn_build_inputs(b, inputs.items, inputs.count);
    tn_build_outputs(b, outputs.items, outputs.count);
    tn_fb_vector operators = tn_fb_list(table, TN_SUBGRAPH_OPERATORS, TN_FB_TABLE);
    for (size_t i = 0; i < operators.count && tn_lite_reader_ok(r); i++)
        read_operator(r, tn_fb_table_at(operators, i), (int)i, seen);
    b->origin = (tn_origin){0};
}

static const tn_lite_port *read_ports(tn_lite_reader *r, const tn_graph *graph, tn_fb_vector list,
                                      size_t *count)
{
    tn_lite_port *ports = tn_build_array(&r->b, list.count, sizeof *ports);
    for (size_t i = 0; i < list.count && tn_lite_reader_ok(r); i++) {
        tn_fb_table table = tn_fb_table_at(list, i);
        const tn_value *value = tensor_at(r, graph, tn_fb_int(table, TN_PORT_TENSOR, TN_FB_U32, 0));
        ports[i] = (tn_lite_port){tn_fb_string(table, TN_PORT_NAME), value ? value->id : 0};
    }
    *count = list.count;
    return ports;
}

static void read_signatures(tn_lite_reader *r, tn_fb_vector list, tn_lite_model *model)
{
    tn_lite_signature *signatures = tn_build_array(&r->b, list.count, sizeof *signatures);
    for (size_t i = 0; i < list.count && tn_lite_reader_ok(r); i++) {
        tn_fb_table table = tn_fb_table_at(list, i);
        tn_lite_signature *signature = &signatures[i];
        signature->key = tn_fb_string(table, TN_SIGNATURE_KEY);
        signature->graph = (uint32_t)tn_fb_int(table, TN_SIGNATURE_SUBGRAPH, TN_FB_U32, 0);
        if (signature->graph >= r->b.module->graph_count) {
            tn_build_fail(&r->b, TN_INVALID_MODEL,
                          "signature \"%.120s\" names subgraph %" PRIu32 ", but there are %zu",
                          signature->key, signature->graph, r->b.module->graph_count);
            return;
        }
        const tn_graph *graph = r->b.module->graphs[signature->graph];
        signature->inputs = read_ports(
            r, graph, tn_fb_list(table, TN_SIGNATURE_INPUTS, TN_FB_TABLE), &signature->input_count);
        signature->outputs =
            read_ports(r, graph, tn_fb_list(table, TN_SIGNATURE_OUTPUTS, TN_FB_TABLE),
                       &signature->output_count);
    }
    model->signatures = signatures;
    model->signature_count = list.count;
}

static void read_metadata(tn_lite_reader *r, tn_fb_table root, tn_lite_model *model)
{
    tn_fb_vector named = tn_fb_list(root, TN_MODEL_METADATA, TN_FB_TABLE);
    tn_fb_vector unnamed = tn_fb_list(root, TN_MODEL_METADATA_BUFFER, TN_FB_I32);
    tn_lite_metadata *entries = tn_build_array(&r->b, named.count + unnamed.count, sizeof *entries);
    for (size_t i = 0; i < named.count && tn_lite_reader_ok(r); i++) {
        tn_fb_table table = tn_fb_table_at(named, i);
        entries[i].name = tn_fb_string(table, TN_METADATA_NAME);
        entries[i].bytes =
            tn_lite_read_buffer(r, tn_fb_int(table, TN_METADATA_BUFFER, TN_FB_U32, 0));
    }
    for (size_t i = 0; i < unnamed.count && tn_lite_reader_ok(r); i++)
        entries[named.count + i].bytes = tn_lite_read_buffer(r, tn_fb_int_at(unnamed, i));
    model->metadata = entries;
    model->metadata_count = named.count + unnamed.count;
}

static void read_model(tn_lite_reader *r, tn_fb_table root)
{
    tn_lite_model *model = tn_build_array(&r->b, 1, sizeof *model);
    if (!model)
        return;
    *model = (tn_lite_model){r->format, (uint32_t)tn_fb_int(root, TN_MODEL_VERSION, TN_FB_U32, 0),
                             tn_fb_string(root, TN_MODEL_DESCRIPTION), r->file.file};
    model->flatbuffer_size = model->file.size;
    r->b.module->source_details = r->model = model;
    r->b.module->wraps = true;
    r->buffers = tn_fb_list(root, TN_MODEL_BUFFERS, TN_FB_TABLE);
    r->codes = tn_fb_list(root, TN_MODEL_OPERATOR_CODES, TN_FB_TABLE);
    tn_fb_vector subgraphs = tn_fb_list(root, TN_MODEL_SUBGRAPHS, TN_FB_TABLE);
    if (!subgraphs.count)
        tn_build_fail(&r->b, TN_INVALID_MODEL, "the model has no subgraph");
    for (size_t i = 0; i < subgraphs.count && tn_lite_reader_ok(r); i++)
        read_subgraph(r, tn_fb_table_at(subgraphs, i));
    read_signatures(r, tn_fb_list(root, TN_MODEL_SIGNATURES, TN_FB_TABLE), model);
    read_metadata(r, root, model);
}

tn_status tn_read_lite(tn_bytes file, tn_module **out_module, tn_error *err)
{
    *out_module = NULL;
    if (!tn_is_lite_file(file))
        return tn_fail(err, TN_BAD_FILE, "not a TFLite or Circle file");
    tn_lite_reader r = {.format = tn_fb_has_identifier(file, TN_CIRCLE_IDENTIFIER)
                                      ? TN_LITE_FORMAT_CIRCLE
                                      : TN_LITE_FORMAT_TFLITE};
    tn_builder_init(&r.b, tn_module_create(), err);
    read_model(&r, tn_fb_open(&r.file, file, &r.file_error));
    if (tn_lite_reader_ok(&r)) {
        *out_module = r.b.module;
        return TN_OK;
    }
    if (r.file.status != TN_OK)
        *err = r.file_error;
    tn_module_free(r.b.module);
    return err->status;
}
