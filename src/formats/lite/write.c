#include "formats/lite/write.h"

#include <string.h>

#include "formats/lite/writer.h"
#include "formats/zip_directory.h"

enum {
    TFLITE_VERSION = 3,
    CIRCLE_VERSION = 0
};

/* The metadata by which TFLite's tools know that a file goes on after its FlatBuffer. */
#define LOCATION_NAME "buffer_location"
#define LOCATION_TEXT "outside flatbuffers"

static tn_fb_ref write_ports(tn_lite_writer *w, const tn_lite_port *ports, size_t count)
{
    tn_fb_ref *tables = tn_build_array(&w->scratch, count, sizeof *tables);
    for (size_t i = 0; tables && i < count; i++) {
        tn_fb_draft draft = {0};
        tn_fb_put_ref(&draft, TN_PORT_NAME, tn_fb_write_string(&w->file, ports[i].name));
        tn_fb_put_int(&draft, TN_PORT_TENSOR, TN_FB_U32,
                      tn_lite_tensor_index(w, w->module->values[ports[i].value]), 0);
        tables[i] = tn_fb_write_table(&w->file, &draft);
    }
    return tables ? tn_fb_write_refs(&w->file, tables, count) : 0;
}

static tn_fb_ref write_signature(tn_lite_writer *w, const tn_lite_signature *signature)
{
    tn_fb_draft draft = {0};
    tn_fb_put_ref(&draft, TN_SIGNATURE_INPUTS,
                  write_ports(w, signature->inputs, signature->input_count));
    tn_fb_put_ref(&draft, TN_SIGNATURE_OUTPUTS,
                  write_ports(w, signature->outputs, signature->output_count));
    tn_fb_put_ref(&draft, TN_SIGNATURE_KEY, tn_fb_write_string(&w->file, signature->key));
    tn_fb_put_int(&draft, TN_SIGNATURE_SUBGRAPH, TN_FB_U32, signature->graph, 0);
    return tn_fb_write_table(&w->file, &draft);
}

/* Tensors keep the file's numbers, which metadata may rely on, unless passes have changed the
 * graph. Then they are numbered as they are met, and those that nothing names drop out. */
static void start_graph(tn_lite_writer *w, const tn_lite_graph *details)
{
    while (w->tensor_count)
        w->places[w->tensors[--w->tensor_count]->id] = 0;
    w->first_value = details->first_value;
    for (uint32_t i = 0; !details->is_rewritten && i < details->tensor_count; i++)
        tn_lite_tensor_index(w, w->module->values[details->first_value + i]);
}

static void put_graph_details(tn_lite_writer *w, tn_fb_draft *draft, const tn_graph *graph)
{
    const tn_lite_graph *details = tn_lite_graph_of(graph);
    bool is_circle = w->format == TN_LITE_FORMAT_CIRCLE;
    if (is_circle)
        tn_fb_put_int(draft, TN_SUBGRAPH_CIRCLE_DATA_FORMAT, TN_FB_I8, details->channels_first, 0);
    else if (details->channels_first)
        tn_build_fail(&w->scratch, TN_UNSUPPORTED,
                      "subgraph \"%.120s\" is marked channels first, which TFLite cannot say",
                      graph->name);
    if (details->has_debug_metadata)
        tn_fb_put_int(draft,
                      is_circle ? TN_SUBGRAPH_CIRCLE_DEBUG_INDEX : TN_SUBGRAPH_TFLITE_DEBUG_INDEX,
                      TN_FB_I32, details->debug_metadata_index, -1);
    tn_fb_put_ref(draft, TN_SUBGRAPH_NAME, tn_fb_write_string(&w->file, graph->name));
}

/* Also fills the graph's entries of `signatures`. `tensors` has room for every value. */
static tn_fb_ref write_graph(tn_lite_writer *w, const tn_graph *graph, tn_fb_ref *signatures,
                             tn_fb_ref *tensors)
{
    const tn_lite_model *model = tn_lite_model_of(w->module);
    tn_fb_ref *operators = tn_build_array(&w->scratch, graph->node_count, sizeof *operators);
    if (!operators)
        return 0;
    start_graph(w, tn_lite_graph_of(graph));
    tn_fb_draft draft = {0};
    put_graph_details(w, &draft, graph);
    tn_fb_put_ref(&draft, TN_SUBGRAPH_INPUTS,
                  tn_lite_write_tensor_list(w, graph->inputs, graph->input_count));
    for (size_t n = 0; n < graph->node_count; n++)
        operators[n] = tn_lite_write_operator(w, graph->nodes[n]);
    tn_fb_put_ref(&draft, TN_SUBGRAPH_OPERATORS,
                  tn_fb_write_refs(&w->file, operators, graph->node_count));
    tn_fb_put_ref(&draft, TN_SUBGRAPH_OUTPUTS,
                  tn_lite_write_tensor_list(w, graph->outputs, graph->output_count));
    for (size_t i = 0; i < model->signature_count; i++)
        if (model->signatures[i].graph == graph->id)
            signatures[i] = write_signature(w, &model->signatures[i]);
    for (size_t i = 0; i < w->tensor_count; i++) /* a tensor's scales may join the list */
        tensors[i] = tn_lite_write_tensor(w, w->tensors[i]);
    tn_fb_put_ref(&draft, TN_SUBGRAPH_TENSORS,
                  tn_fb_write_refs(&w->file, tensors, w->tensor_count));
    return tn_fb_write_table(&w->file, &draft);
}

static tn_fb_ref write_metadata_entry(tn_lite_writer *w, const char *name, tn_bytes bytes)
{
    tn_fb_draft draft = {0};
    tn_fb_put_int(&draft, TN_METADATA_BUFFER, TN_FB_U32, tn_lite_buffer_index(w, bytes), 0);
    tn_fb_put_ref(&draft, TN_METADATA_NAME, tn_fb_write_string(&w->file, name));
    return tn_fb_write_table(&w->file, &draft);
}

static void put_metadata(tn_lite_writer *w, tn_fb_draft *root, const tn_lite_model *model)
{
    tn_fb_ref *named = tn_build_array(&w->scratch, model->metadata_count + 1, sizeof *named);
    int64_t *unnamed = tn_build_array(&w->scratch, model->metadata_count, sizeof *unnamed);
    size_t named_count = 0, unnamed_count = 0;
    if (!unnamed)
        return;
    uint64_t outside_end = w->outside_end;
    w->outside_end = 0; /* readers look for metadata only in the FlatBuffer */
    for (size_t i = 0; i < model->metadata_count; i++) {
        const tn_lite_metadata *entry = &model->metadata[i];
        if (!entry->name)
            unnamed[unnamed_count++] = tn_lite_buffer_index(w, entry->bytes);
        else if (strcmp(entry->name, LOCATION_NAME) != 0)
            named[named_count++] = write_metadata_entry(w, entry->name, entry->bytes);
    }
    if (outside_end)
        named[named_count++] = write_metadata_entry(
            w, LOCATION_NAME, (tn_bytes){(const uint8_t *)LOCATION_TEXT, strlen(LOCATION_TEXT)});
    w->outside_end = outside_end;
    if (named_count)
        tn_fb_put_ref(root, TN_MODEL_METADATA, tn_fb_write_refs(&w->file, named, named_count));
    if (unnamed_count)
        tn_fb_put_ref(root, TN_MODEL_METADATA_BUFFER,
                      tn_fb_write_ints(&w->file, TN_FB_I32, unnamed, unnamed_count));
}

static tn_fb_ref write_model(tn_lite_writer *w)
{
    const tn_module *module = w->module;
    const tn_lite_model *model = tn_lite_model_of(module);
    w->tensors = tn_build_array(&w->scratch, module->value_count, sizeof *w->tensors);
    w->places = tn_build_array(&w->scratch, module->value_count, sizeof *w->places);
    tn_fb_ref *tensors = tn_build_array(&w->scratch, module->value_count, sizeof *tensors);
    tn_fb_ref *graphs = tn_build_array(&w->scratch, module->graph_count, sizeof *graphs);
    tn_fb_ref *signatures = tn_build_array(&w->scratch, model->signature_count, sizeof *signatures);
    if (!signatures)
        return 0;
    if (model->has_unknown_fields)
        tn_lite_keep_source(w);
    tn_lite_buffer_index(w, (tn_bytes){0}); /* buffer 0 is the empty one */
    tn_fb_draft root = {0};
    put_metadata(w, &root, model);
    for (size_t g = 0; g < module->graph_count; g++)
        graphs[g] = write_graph(w, module->graphs[g], signatures, tensors);

    tn_fb_writer *file = &w->file;
    tn_fb_put_int(&root, TN_MODEL_VERSION, TN_FB_U32,
                  w->format == TN_LITE_FORMAT_CIRCLE ? CIRCLE_VERSION : TFLITE_VERSION, 0);
    tn_fb_put_ref(&root, TN_MODEL_OPERATOR_CODES,
                  tn_fb_write_refs(file, w->codes.items, w->codes.count));
    tn_fb_put_ref(&root, TN_MODEL_SUBGRAPHS, tn_fb_write_refs(file, graphs, module->graph_count));
    tn_fb_put_ref(&root, TN_MODEL_DESCRIPTION, tn_fb_write_string(file, model->description));
    tn_fb_put_ref(&root, TN_MODEL_BUFFERS,
                  tn_fb_write_refs(file, w->buffers.items, w->buffers.count));
    if (model->signature_count)
        tn_fb_put_ref(&root, TN_MODEL_SIGNATURES,
                      tn_fb_write_refs(file, signatures, model->signature_count));
    return tn_fb_write_table(file, &root);
}

/* A model's labels and vocabularies are a zip archive at its end, whose offsets must move. */
static void append_associated_files(tn_lite_writer *w, tn_buffer *out)
{
    tn_zip zip;
    tn_error absent;
    tn_status status =
        tn_zip_open(&w->scratch.module->arena, tn_lite_model_of(w->module)->file, &zip, &absent);
    if (status == TN_NO_MEMORY)
        tn_build_check(&w->scratch, tn_fail_memory(w->scratch.err));
    else if (zip.count)
        tn_build_check(&w->scratch, tn_zip_append(&zip, out, w->scratch.err));
}

typedef enum placement {
    INSIDE,
    MEASURING, /* as OUTSIDE, to learn the FlatBuffer's size, which its offsets do not change */
    OUTSIDE
} placement;

/* For OUTSIDE, `out` holds what MEASURING left there. */
static tn_status write_file(const tn_module *module, tn_lite_format format, placement where,
                            tn_buffer *out, tn_error *err)
{
    tn_lite_writer w = {module, format, .outside_end = where == MEASURING ? 1 : out->size};
    tn_builder_init(&w.scratch, tn_module_create(), err);
    tn_buffer_free(out);
    tn_fb_ref root = write_model(&w);
    const char *identifier =
        format == TN_LITE_FORMAT_CIRCLE ? TN_CIRCLE_IDENTIFIER : TN_TFLITE_IDENTIFIER;
    if (w.scratch.status == TN_OK)
        tn_build_check(&w.scratch, tn_fb_finish(&w.file, root, identifier, out, err));
    if (w.scratch.status == TN_OK && where != MEASURING) {
        for (size_t i = 0; i < w.outside_count; i++) {
            tn_buffer_extend(out, (0 - out->size) % TN_LITE_BUFFER_ALIGNMENT);
            tn_buffer_append(out, w.outside[i].data, w.outside[i].size);
        }
        append_associated_files(&w, out);
    }
    tn_fb_writer_free(&w.file);
    tn_module_free(w.scratch.module);
    return w.scratch.status == TN_OK ? tn_buffer_status(out, err) : w.scratch.status;
}

tn_status tn_write_lite(const tn_module *module, tn_lite_format format, bool buffers_outside,
                        tn_buffer *out, tn_error *err)
{
    if (!buffers_outside && tn_lite_model_of(module)->file.size <= INT32_MAX) {
        tn_status status = write_file(module, format, INSIDE, out, err);
        if (status != TN_LIMIT)
            return status;
    }
    TN_TRY(write_file(module, format, MEASURING, out, err));
    return write_file(module, format, OUTSIDE, out, err);
}
