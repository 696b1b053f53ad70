#include "formats/tosa/reader.h"

#include <inttypes.h>

#include "formats/tosa/reading.h"

typedef struct operands {
    tn_value **items;
    size_t count;
} operands;

static tn_graph *read_block(tn_reading *r, tn_fb_table block, const tn_scope *outer);

static operands find_values(tn_reading *r, const tn_scope *scope, tn_fb_table table, int slot,
                            const char *role)
{
    tn_fb_vector names = tn_fb_list(table, slot, TN_FB_STRING);
    tn_reading_ok(r);
    tn_value **items = tn_build_array(&r->b, names.count, sizeof *items);
    for (size_t i = 0; i < names.count && tn_reading_ok(r); i++) {
        const char *name = tn_fb_string_at(names, i);
        for (const tn_scope *at = scope; at && !items[i]; at = at->outer)
            items[i] = tn_name_map_get(&at->values, name);
        if (!items[i])
            TN_READ_FAIL(r, TN_INVALID_MODEL, "%s \"%s\" is not among the block's tensors", role,
                         name);
    }
    return (operands){items, tn_reading_ok(r) ? names.count : 0};
}

/* Files use a variable as any other tensor; the IR reads and writes it with nodes of their own. */
static tn_value *plain_twin(tn_builder *b, const tn_value *variable)
{
    tn_value *twin = tn_build_value(b, variable->dtype, &variable->shape);
    twin->block_size = variable->block_size;
    return twin;
}

static void read_variables(tn_builder *b, operands values)
{
    for (size_t i = 0; i < values.count; i++) {
        tn_value *variable = values.items[i];
        if (!variable->is_variable)
            continue;
        values.items[i] = plain_twin(b, variable);
        values.items[i]->name = variable->name;
        tn_build_node(b, tn_tosa_op(TN_TOSA_VARIABLE_READ), &variable, 1, &values.items[i], 1);
    }
}

static void claim_outputs(tn_reading *r, const tn_scope *scope, operands outputs)
{
    for (size_t i = 0; i < outputs.count; i++) {
        tn_value *output = outputs.items[i];
        if (output->is_variable)
            continue;
        if (output->producer || output->id < scope->first_id)
            TN_READ_FAIL(r, TN_INVALID_MODEL, "its output \"%s\" is defined twice", output->name);
        output->producer = &r->b.stand_in.node; /* until the node exists */
        output->data = NULL;
    }
}

static tn_node *add_node(tn_reading *r, const tn_scope *scope, int id, operands in, operands out)
{
    tn_builder *b = &r->b;
    claim_outputs(r, scope, out);
    if ((id == TN_TOSA_IDENTITY || id == TN_TOSA_VARIABLE_READ || id == TN_TOSA_VARIABLE_WRITE) &&
        in.count == 1 && out.count == 1) {
        if (out.items[0]->is_variable) {
            read_variables(b, in);
            return tn_build_node(b, tn_tosa_op(TN_TOSA_VARIABLE_WRITE),
                                 TN_VALUES(out.items[0], in.items[0]), NULL, 0);
        }
        if (in.items[0]->is_variable)
            id = TN_TOSA_VARIABLE_READ;
    }
    if (id != TN_TOSA_VARIABLE_READ && id != TN_TOSA_VARIABLE_WRITE)
        read_variables(b, in);
    tn_node *node = tn_build_node(b, tn_tosa_any_op(id), in.items, in.count, out.items, out.count);
    for (size_t i = 0; i < out.count && b->status == TN_OK; i++) {
        if (!out.items[i]->is_variable)
            continue;
        out.items[i]->producer = NULL;
        node->outputs[i] = plain_twin(b, out.items[i]);
        node->outputs[i]->producer = node;
        tn_build_node(b, tn_tosa_op(TN_TOSA_VARIABLE_WRITE),
                      TN_VALUES(out.items[i], node->outputs[i]), NULL, 0);
    }
    return node;
}

static void read_constant(tn_reading *r, int id, operands in, operands out)
{
    if (in.count != 0 || out.count != 1) {
        TN_READ_FAIL(r, TN_INVALID_MODEL, "it has %zu inputs and %zu outputs, wanted 0 and 1",
                     in.count, out.count);
        return;
    }
    tn_value *value = out.items[0];
    if (id == TN_TOSA_CONST_SHAPE && value->dtype != TN_SHAPE)
        TN_READ_FAIL(r, TN_INVALID_MODEL, "its output is %s, wanted a shape",
                     tn_dtype_label(value->dtype));
    else if (value->producer)
        TN_READ_FAIL(r, TN_INVALID_MODEL, "its output is defined twice");
    else if (!value->data && tn_value_count(value) == 0)
        value->data = tn_build_array(&r->b, 1, sizeof(int64_t));
    else if (!value->data)
        TN_READ_FAIL(r, TN_INVALID_MODEL, "its output holds no data");
}

/* Each use of a block reads it anew, since what it captures depends on where it is used. */
static void read_graphs(tn_reading *r, const tn_scope *scope, tn_node *node,
                        const tn_wire_row *fields)
{
    tn_builder *b = &r->b;
    uint32_t first_id = (uint32_t)b->module->value_count;
    for (const tn_wire_row *field = fields; field->name && tn_reading_ok(r); field++) {
        if (field->kind != TN_WIRE_GRAPH_NAME)
            continue;
        const char *name = tn_attr_string(&node->attrs, field->name);
        const tn_fb_table *block = tn_name_map_get(&r->blocks, name);
        if (!block) {
            TN_READ_FAIL(r, TN_INVALID_MODEL, "%s \"%s\" is no region or block", field->name, name);
            return;
        }
        for (const tn_scope *at = scope; at; at = at->outer)
            if (at->block.at == block->at)
                TN_READ_FAIL(r, TN_INVALID_MODEL, "%s \"%s\" contains itself", field->name, name);
        if (scope->depth >= TN_MAX_NESTING)
            TN_READ_FAIL(r, TN_UNPREDICTABLE, "graphs nest deeper than any level's MAX_NESTING, %d",
                         TN_MAX_NESTING);
        if (tn_reading_ok(r))
            tn_set_graph(b, &node->attrs, field->name, read_block(r, *block, scope));
    }
    if (tn_reading_ok(r))
        tn_capture_outer_values(b, node, first_id);
}

static void read_node_attributes(tn_reading *r, const tn_scope *scope, tn_fb_table table,
                                 const tn_wire_row *op, tn_node *node)
{
    const tn_value *first = node->input_count ? node->inputs[0] : NULL;
    int64_t index = tn_fb_int(table, TN_OPERATOR_ATTRIBUTE_TYPE, TN_FB_U8, 0);
    const tn_wire_row *member =
        tn_wire_by_code(tn_wire_attributes_of(r->version), r->version, index);
    bool has_fields = op->rows && tn_wire_count(op->rows, r->version);
    if (index && has_fields && (!member || member->rows != op->rows))
        TN_READ_FAIL(r, TN_INVALID_MODEL, "it has the attributes of another operator (%s)",
                     member ? member->name : "unknown");
    if (op->rows && member && (!index || member->rows == op->rows)) {
        tn_fb_table attribute =
            index ? tn_fb_child(table, TN_OPERATOR_ATTRIBUTE) : (tn_fb_table){&r->fb};
        tn_read_attributes(r, attribute, op->rows, first, &node->attrs);
        read_graphs(r, scope, node, op->rows);
    }
    index = r->version <= TN_V0_25 ? tn_fb_int(table, TN_OPERATOR_QUANT_TYPE, TN_FB_U8, 0) : 0;
    tn_read_enum(r, tn_wire_quant_infos, index, "QuantInfo");
    if (index && tn_reading_ok(r))
        tn_read_attributes(r, tn_fb_child(table, TN_OPERATOR_QUANT),
                           tn_wire_by_code(tn_wire_quant_infos, r->version, index)->rows, first,
                           &node->attrs);
}

static void read_operator(tn_reading *r, const tn_scope *scope, tn_fb_table table, size_t index)
{
    const tn_wire_row *ops = tn_wire_ops_of(r->version);
    int64_t code = tn_fb_int(table, TN_OPERATOR_CODE, TN_FB_U32, 0);
    const tn_wire_row *op = tn_wire_by_code(ops, r->version, code);
    tn_fb_vector names = tn_fb_list(table, TN_OPERATOR_OUTPUTS, TN_FB_STRING);
    r->b.origin = (tn_origin){(int)index, op ? op->name : "unknown",
                              names.count ? tn_fb_string_at(names, 0) : ""};
    if (tn_read_enum(r, ops, code, "operator code") == TN_WIRE_NO_OP)
        TN_READ_FAIL(r, code ? TN_UNSUPPORTED : TN_INVALID_MODEL,
                     "operator code %" PRId64 " is in no release of TOSA", code);
    operands in = find_values(r, scope, table, TN_OPERATOR_INPUTS, "input");
    operands out = find_values(r, scope, table, TN_OPERATOR_OUTPUTS, "output");
    if (!op || !tn_reading_ok(r))
        return;
    if (op->value == TN_TOSA_CONST || op->value == TN_TOSA_CONST_SHAPE) {
        read_constant(r, op->value, in, out);
    } else if (op->value == TN_TOSA_VARIABLE) {
        for (size_t i = 0; i < out.count; i++)
            if (!out.items[i]->is_variable)
                TN_READ_FAIL(r, TN_INVALID_MODEL, "its tensor is not marked as a variable");
    } else if (op->value != TN_RETIRED_YIELD) { /* which only repeats the block's outputs */
        tn_node *node = add_node(r, scope, op->value, in, out);
        if (tn_reading_ok(r))
            read_node_attributes(r, scope, table, op, node);
    }
}

static void read_block_inputs(tn_reading *r, const tn_scope *scope)
{
    operands inputs = find_values(r, &(tn_scope){.values = scope->values}, scope->block,
                                  TN_BLOCK_INPUTS, "the graph's input");
    size_t count = 0;
    for (size_t i = 0; i < inputs.count; i++) {
        if (inputs.items[i]->is_variable)
            continue;
        inputs.items[i]->data = NULL;
        inputs.items[count++] = inputs.items[i];
    }
    tn_build_inputs(&r->b, inputs.items, count);
}

static tn_graph *read_block(tn_reading *r, tn_fb_table block, const tn_scope *outer)
{
    tn_builder *b = &r->b;
    tn_graph *outer_graph = b->graph;
    tn_origin outer_origin = b->origin;
    tn_scope scope = {
        outer, block, {0}, (uint32_t)b->module->value_count, outer ? outer->depth + 1 : 0};
    tn_graph *graph = tn_build_graph(b, tn_fb_string(block, TN_BLOCK_NAME));
    b->origin = (tn_origin){0};
    tn_read_tensors(r, &scope);
    read_block_inputs(r, &scope);

    tn_fb_vector operators = tn_fb_list(block, TN_BLOCK_OPERATORS, TN_FB_TABLE);
    for (size_t i = 0; i < operators.count && tn_reading_ok(r); i++)
        read_operator(r, &scope, tn_fb_table_at(operators, i), i);

    b->origin = (tn_origin){0};
    operands outputs = find_values(r, &scope, block, TN_BLOCK_OUTPUTS, "the graph's output");
    b->origin = (tn_origin){(int)operators.count, "VARIABLE_READ", ""};
    read_variables(b, outputs);
    tn_build_outputs(b, outputs.items, outputs.count);
    tn_order_nodes(b, scope.first_id);
    b->graph = outer_graph;
    b->origin = outer_origin;
    return graph;
}

static void name_block(tn_reading *r, const char *name, tn_fb_table block)
{
    if (!tn_reading_ok(r) || tn_name_map_get(&r->blocks, name))
        return;
    tn_fb_table *copy = tn_arena_copy(&r->scratch, &block, 1, sizeof block);
    if (!copy || !tn_name_map_put(&r->blocks, &r->scratch, name, copy))
        tn_build_check(&r->b, tn_fail_memory(r->b.err));
}

static void name_blocks(tn_reading *r, tn_fb_vector blocks)
{
    for (size_t i = 0; i < blocks.count && tn_reading_ok(r); i++) {
        tn_fb_table block = tn_fb_table_at(blocks, i);
        name_block(r, tn_fb_string(block, TN_BLOCK_NAME), block);
    }
}

/* Returns the first block. A region's name stands for its first block, and hides a block's. */
static tn_fb_table name_all_blocks(tn_reading *r, tn_fb_table graph)
{
    tn_fb_vector list = tn_fb_list(graph, TN_GRAPH_REGIONS, TN_FB_TABLE);
    tn_fb_table first = {&r->fb};
    if (r->version <= TN_V0_50) {
        name_blocks(r, list);
        return list.count ? tn_fb_table_at(list, 0) : first;
    }
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < list.count && tn_reading_ok(r); i++) {
            tn_fb_table region = tn_fb_table_at(list, i);
            tn_fb_vector blocks = tn_fb_list(region, TN_REGION_BLOCKS, TN_FB_TABLE);
            if (pass == 1) {
                name_blocks(r, blocks);
            } else if (blocks.count) {
                name_block(r, tn_fb_string(region, TN_REGION_NAME), tn_fb_table_at(blocks, 0));
                first = first.at ? first : tn_fb_table_at(blocks, 0);
            }
        }
    }
    return first;
}

/* A newer writer flags each thing that an older reader would misread. */
static void check_features(tn_reading *r, tn_fb_table graph)
{
    tn_fb_table compatibility = tn_fb_child(graph, TN_GRAPH_COMPATIBILITY);
    uint64_t unknown = (uint64_t)tn_fb_int(compatibility, TN_COMPATIBILITY_FEATURES, TN_FB_U64, 0) &
                       ~(uint64_t)(1 | TN_FEATURE_MXFP | TN_FEATURE_CAST_INPUT_UNSIGNED);
    if (unknown)
        TN_READ_FAIL(r, TN_UNSUPPORTED,
                     "the file needs compatibility feature %d, which is unknown to Tenon",
                     __builtin_ctzll(unknown));
}

tn_status tn_read_tosa(tn_bytes file, const tn_tosa_read_options *options, tn_module **out_module,
                       tn_error *err)
{
    /* 1.1 only appended, and Arm's writer stamps 1.0 on whatever it is asked to. */
    tn_reading r = {.version = options->version == TN_V1_0 ? TN_V1_1 : options->version,
                    .path = options->path};
    tn_builder_init(&r.b, tn_module_create(), err);
    if (r.b.status == TN_OK) {
        tn_fb_table graph = tn_fb_open(&r.fb, file, err);
        check_features(&r, graph);
        tn_fb_table first = name_all_blocks(&r, graph);
        const tn_fb_table *named = tn_name_map_get(&r.blocks, "main");
        if (!first.at)
            TN_READ_FAIL(&r, TN_INVALID_MODEL, "the file holds no block");
        tn_find_open_inputs(&r, named ? *named : first, options);
        if (tn_reading_ok(&r))
            read_block(&r, named ? *named : first, NULL);
        if (tn_reading_ok(&r) && r.has_open_input)
            tn_close_graph(&r.b, r.b.module->graphs[0]);
    }
    tn_arena_free(&r.scratch);
    if (!tn_reading_ok(&r))
        tn_module_free(r.b.module);
    *out_module = r.b.status == TN_OK ? r.b.module : NULL;
    return r.b.status;
}
