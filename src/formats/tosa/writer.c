#include "formats/tosa/writer.h"

#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "formats/tosa/packing.h"
#include "formats/tosa/writing.h"

enum {
    DATA_ALIGNMENT = 8,
    LEAST_BEYOND = 1024,             /* bytes of a constant that is worth moving */
    MOST_INLINE = 2000 * 1000 * 1000 /* which leaves the tables over 100 MB of the 2 GiB */
};

static bool have_memory(tn_writing *w, bool succeeded)
{
    if (!succeeded && w->status == TN_OK)
        w->status = tn_fail_memory(w->err);
    return succeeded;
}

static void push(tn_writing *w, tn_ref_list *list, tn_fb_ref ref)
{
    if (have_memory(
            w, tn_arena_reserve(&w->arena, &list->items, list->count, &list->capacity, sizeof ref)))
        list->items[list->count++] = ref;
}

static tn_fb_ref write_list(tn_writing *w, const tn_ref_list *list)
{
    return tn_fb_write_refs(&w->fb, list->items, list->count);
}

/* Arm's model looks a name up in all blocks at once, so names are unique over the file. */
static const char *unique_name(tn_writing *w, const char *wish, const char *kind)
{
    const char *name = wish[0] ? wish : NULL;
    for (size_t number = w->names_taken.count; !name || tn_name_map_get(&w->names_taken, name);
         number++) {
        name = tn_arena_printf(&w->arena, "%s_%zu", wish[0] ? wish : kind, number);
        if (!have_memory(w, name))
            return "";
    }
    have_memory(w, tn_name_map_put(&w->names_taken, &w->arena, name, w));
    return name;
}

static void name_value(tn_writing *w, const tn_value *value)
{
    const char *kind = value->dtype == TN_SHAPE      ? "shape"
                       : tn_value_is_constant(value) ? "const"
                                                     : "tensor";
    if (!w->value_names[value->id])
        w->value_names[value->id] = unique_name(w, value->name, kind);
}

static int dtype_code(tn_writing *w, tn_dtype dtype)
{
    int code = 0;
    if (!tn_wire_by_value(tn_wire_dtypes, w->version, dtype, &code))
        tn_cannot_write(w, "has no type %s", tn_dtype_label(dtype));
    return code;
}

static void put_data(tn_writing *w, tn_fb_draft *draft, int slot, int offset_slot, tn_dtype dtype,
                     const void *elements, size_t count)
{
    size_t size = (size_t)tn_packed_size(dtype, w->version, count);
    if (w->beyond_end && offset_slot && size >= LEAST_BEYOND) {
        tn_fb_put_int(draft, offset_slot, TN_FB_U64, (int64_t)w->beyond_end, 0);
        tn_fb_put_int(draft, offset_slot + 1, TN_FB_U64, (int64_t)size, 0);
        size_t room = tn_round_up(size, DATA_ALIGNMENT);
        uint8_t *place = w->beyond ? tn_buffer_extend(w->beyond, room) : NULL;
        w->beyond_end += room;
        if (w->beyond && have_memory(w, place))
            tn_pack(dtype, w->version, elements, count, place);
        size = count = 0;
    }
    uint8_t *packed = tn_packs_as_is(dtype, w->version) ? NULL : tn_alloc(size, 1);
    if (packed)
        tn_pack(dtype, w->version, elements, count, packed);
    if (have_memory(w, packed || tn_packs_as_is(dtype, w->version)))
        tn_fb_put_ref(
            draft, slot,
            tn_fb_write_raw(&w->fb, TN_FB_U8, packed ? packed : elements, size, DATA_ALIGNMENT));
    tn_free(packed);
}

static void write_shape(tn_writing *w, const tn_value *value, tn_fb_ref name)
{
    tn_fb_draft draft = {0};
    size_t count = tn_value_count(value);
    tn_fb_put_ref(&draft, TN_SHAPE_NAME, name);
    tn_fb_put_int(&draft, TN_SHAPE_RANK, TN_FB_U32, (int64_t)count, 0);
    put_data(w, &draft, TN_SHAPE_DATA, 0, TN_SHAPE, value->data, value->data ? count : 0);
    push(w, &w->shapes, tn_fb_write_table(&w->fb, &draft));
}

static void write_tensor(tn_writing *w, const tn_value *value, tn_fb_ref name)
{
    tn_fb_draft draft = {0};
    const tn_shape *shape = &value->shape;
    size_t count = value->data ? tn_value_count(value) : 0;
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] > INT32_MAX)
            tn_cannot_write(w, "cannot store the shape %s", tn_shape_text(shape).text);
    tn_fb_put_ref(&draft, TN_TENSOR_NAME, name);
    tn_fb_put_ref(&draft, TN_TENSOR_SHAPE,
                  tn_fb_write_ints(&w->fb, TN_FB_I32, shape->dims, (size_t)shape->rank));
    tn_fb_put_int(&draft, TN_TENSOR_TYPE, TN_FB_U32, dtype_code(w, value->dtype), 0);
    put_data(w, &draft, TN_TENSOR_DATA, TN_TENSOR_OFFSET, value->dtype, value->data, count);
    if (value->is_variable && w->version < TN_V0_80_0)
        tn_cannot_write(w, "has no variables");
    tn_fb_put_int(&draft, TN_TENSOR_VARIABLE, TN_FB_BOOL, value->is_variable, false);
    if (value->is_variable && w->version >= TN_V0_80)
        tn_fb_put_ref(&draft, TN_TENSOR_VARIABLE_NAME, name);
    if (value->block_size) {
        w->features |= TN_FEATURE_MXFP;
        tn_fb_put_int(&draft, TN_TENSOR_SCALE_TYPE, TN_FB_U32, dtype_code(w, TN_FP8UE8M0), 0);
        tn_fb_put_int(&draft, TN_TENSOR_BLOCK_SHAPE, TN_FB_U32, value->block_size, 0);
        put_data(w, &draft, TN_TENSOR_SCALE_DATA, TN_TENSOR_SCALE_OFFSET, TN_FP8UE8M0,
                 count ? (const uint8_t *)value->data + count : NULL, count / value->block_size);
    }
    push(w, &w->tensors, tn_fb_write_table(&w->fb, &draft));
}

/* `table_of` is the operator whose attribute table it carries; usually `id` itself. */
static void write_operator(tn_writing *w, int id, int table_of, const tn_node *node,
                           tn_fb_ref inputs, tn_fb_ref outputs)
{
    int code = 0, index = 0;
    const tn_wire_row *op = tn_wire_by_value(tn_wire_ops_of(w->version), w->version, id, &code);
    if (!op) {
        tn_cannot_write(w, "has no %s", tn_tosa_any_op(id)->name);
        return;
    }
    const tn_wire_row *members = tn_wire_attributes_of(w->version);
    const tn_wire_row *member = w->version >= TN_V1_RENUMBERED
                                    ? tn_wire_by_value(members + 1, w->version, table_of, &index)
                                    : tn_wire_by_fields(members + 1, w->version, op->rows, &index);
    tn_fb_draft draft = {0};
    tn_fb_put_int(&draft, TN_OPERATOR_CODE, TN_FB_U32, code, 0);
    if (member) {
        tn_fb_put_int(&draft, TN_OPERATOR_ATTRIBUTE_TYPE, TN_FB_U8, index + 1, 0); /* after NONE */
        tn_fb_put_ref(&draft, TN_OPERATOR_ATTRIBUTE, tn_write_attributes(w, member->rows, node));
    }
    tn_fb_put_ref(&draft, TN_OPERATOR_INPUTS, inputs);
    tn_fb_put_ref(&draft, TN_OPERATOR_OUTPUTS, outputs);
    push(w, &w->operators, tn_fb_write_table(&w->fb, &draft));
}

/* Lists a value in the block, after its CONST if it has one, and returns its name. */
static tn_fb_ref list_value(tn_writing *w, const tn_graph *graph, const tn_value *value)
{
    tn_listed *listed = &w->listed[value->id];
    if (listed->graph == graph)
        return listed->name;
    /* Each block has its own copy of a constant. */
    if (listed->graph && !value->is_variable)
        w->value_names[value->id] = NULL;
    name_value(w, value);
    *listed = (tn_listed){graph, tn_fb_write_string(&w->fb, w->value_names[value->id])};
    if (value->dtype == TN_SHAPE && w->version >= TN_V1_0)
        write_shape(w, value, listed->name);
    else
        write_tensor(w, value, listed->name);
    if (tn_value_is_constant(value)) {
        int id = value->dtype == TN_SHAPE ? TN_TOSA_CONST_SHAPE : TN_TOSA_CONST;
        write_operator(w, id, id, NULL, tn_fb_write_refs(&w->fb, NULL, 0),
                       tn_fb_write_refs(&w->fb, &listed->name, 1));
    }
    return listed->name;
}

static tn_fb_ref list_values(tn_writing *w, const tn_graph *graph, tn_value *const *values,
                             size_t count)
{
    tn_fb_ref *names = TN_NEW(&w->arena, tn_fb_ref, count);
    if (!have_memory(w, names))
        return 0;
    for (size_t i = 0; i < count; i++)
        names[i] = list_value(w, graph, values[i]);
    return tn_fb_write_refs(&w->fb, names, count);
}

/* Arm's tools have variable operators only as IDENTITY with their attribute tables. */
static void write_node(tn_writing *w, const tn_graph *graph, const tn_node *node)
{
    int id = node->op->id;
    bool writes = id == TN_TOSA_VARIABLE_WRITE;
    w->node = node;
    tn_fb_ref inputs = list_values(w, graph, node->inputs + writes, node->input_count - writes);
    tn_fb_ref outputs = writes ? list_values(w, graph, node->inputs, 1)
                               : list_values(w, graph, node->outputs, node->output_count);
    write_operator(w, writes || id == TN_TOSA_VARIABLE_READ ? TN_TOSA_IDENTITY : id, id, node,
                   inputs, outputs);
    w->node = NULL;
}

/* Gives the graph's block, within a region of the same name from 0.60 on. */
static tn_fb_ref write_graph(tn_writing *w, const tn_graph *graph)
{
    w->operators.count = w->tensors.count = w->shapes.count = 0;
    for (size_t n = 0; n < graph->node_count && w->status == TN_OK; n++)
        write_node(w, graph, graph->nodes[n]);
    tn_fb_draft block = {0}, region = {0};
    tn_fb_ref name = tn_fb_write_string(&w->fb, w->graph_names[graph->id]);
    tn_fb_put_ref(&block, TN_BLOCK_NAME, name);
    tn_fb_put_ref(&block, TN_BLOCK_INPUTS,
                  list_values(w, graph, graph->inputs, graph->input_count));
    tn_fb_put_ref(&block, TN_BLOCK_OUTPUTS,
                  list_values(w, graph, graph->outputs, graph->output_count));
    tn_fb_put_ref(&block, TN_BLOCK_OPERATORS, write_list(w, &w->operators));
    tn_fb_put_ref(&block, TN_BLOCK_TENSORS, write_list(w, &w->tensors));
    if (w->version >= TN_V1_0)
        tn_fb_put_ref(&block, TN_BLOCK_SHAPES, write_list(w, &w->shapes));
    tn_fb_ref written = tn_fb_write_table(&w->fb, &block);
    if (w->version < TN_V0_60)
        return written;
    tn_fb_put_ref(&region, TN_REGION_NAME, name);
    tn_fb_put_ref(&region, TN_REGION_BLOCKS, tn_fb_write_refs(&w->fb, &written, 1));
    return tn_fb_write_table(&w->fb, &region);
}

/* Until 0.70 the schema's defaults were the writer's own version, so nothing was stored. */
static tn_fb_ref write_stamp(tn_writing *w)
{
    tn_fb_draft draft = {0};
    tn_tosa_stamp stamp = tn_tosa_stamp_of(w->version);
    if (w->version >= TN_V0_70) {
        tn_fb_put_int(&draft, TN_STAMP_MAJOR, TN_FB_I32, stamp.major, -1);
        tn_fb_put_int(&draft, TN_STAMP_MINOR, TN_FB_I32, stamp.minor, -1);
        tn_fb_put_int(&draft, TN_STAMP_PATCH, TN_FB_I32, stamp.patch, -1);
        tn_fb_put_int(&draft, TN_STAMP_DRAFT, TN_FB_BOOL, stamp.is_draft, true);
    }
    return tn_fb_write_table(&w->fb, &draft);
}

/* The entry's inputs and outputs choose their names first, since users know them. */
static void name_interface(tn_writing *w, const tn_module *module)
{
    const tn_graph *entry = module->graphs[0];
    for (size_t i = 0; i < entry->input_count; i++)
        name_value(w, entry->inputs[i]);
    for (size_t i = 0; i < entry->output_count; i++)
        name_value(w, entry->outputs[i]);
    for (size_t i = 0; i < module->value_count; i++)
        if (module->values[i]->is_variable)
            name_value(w, module->values[i]);
    w->graph_names[0] = "main";
    have_memory(w, tn_name_map_put(&w->names_taken, &w->arena, "main", w));
    for (size_t g = 1; g < module->graph_count; g++)
        w->graph_names[g] = unique_name(w, module->graphs[g]->name, "graph");
}

static tn_status write_file(tn_writing w, const tn_module *module, tn_buffer *out)
{
    tn_ref_list graphs = {0};
    w.value_names = TN_NEW(&w.arena, const char *, module->value_count);
    w.graph_names = TN_NEW(&w.arena, const char *, module->graph_count);
    w.listed = TN_NEW(&w.arena, tn_listed, module->value_count);
    if (have_memory(&w, w.value_names && w.graph_names && w.listed))
        name_interface(&w, module);
    for (size_t g = 0; g < module->graph_count && w.status == TN_OK; g++)
        push(&w, &graphs, write_graph(&w, module->graphs[g]));

    tn_fb_draft root = {0}, compatibility = {0};
    tn_fb_put_ref(&root, TN_GRAPH_VERSION, write_stamp(&w));
    tn_fb_put_ref(&root, TN_GRAPH_REGIONS, write_list(&w, &graphs));
    tn_fb_put_int(&compatibility, TN_COMPATIBILITY_FEATURES, TN_FB_U64, (int64_t)w.features, 0);
    if (w.features)
        tn_fb_put_ref(&root, TN_GRAPH_COMPATIBILITY, tn_fb_write_table(&w.fb, &compatibility));
    if (w.status == TN_OK)
        w.status = tn_fb_finish(&w.fb, tn_fb_write_table(&w.fb, &root), "TOSA", out, w.err);
    tn_fb_writer_free(&w.fb);
    tn_arena_free(&w.arena);
    return w.status;
}

/* The offsets depend on the FlatBuffer's size, but its size does not depend on them. So a first
 * pass measures it, and the second packs each constant straight into its place in the file. */
static tn_status write_with_constants_beyond(tn_writing w, const tn_module *module, tn_buffer *out)
{
    tn_buffer tables = {0};
    w.beyond_end = DATA_ALIGNMENT;
    tn_status status = write_file(w, module, &tables);
    w.beyond_end = tn_round_up(tables.size, DATA_ALIGNMENT);
    w.beyond = out;
    tn_buffer_free(&tables);
    if (status == TN_OK && !tn_buffer_extend(out, (size_t)w.beyond_end))
        status = tn_fail_memory(w.err);
    if (status == TN_OK)
        status = write_file(w, module, &tables);
    if (status == TN_OK)
        memcpy(out->data, tables.data, tables.size);
    tn_buffer_free(&tables);
    return status;
}

tn_status tn_write_tosa(const tn_module *module, const tn_tosa_write_options *options,
                        tn_buffer *out, tn_error *err)
{
    tn_writing w = {.version = options->version, .err = err};
    uint64_t constant_bytes = 0;
    for (size_t i = 0; i < module->value_count; i++)
        constant_bytes += module->values[i]->data ? tn_value_bytes(module->values[i]) : 0;
    if (w.version < TN_V1_0 ||
        constant_bytes <= (options->most_inline ? options->most_inline : MOST_INLINE))
        return write_file(w, module, out);

    return write_with_constants_beyond(w, module, out);
}
