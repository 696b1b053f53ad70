#include <math.h>

#include "cli.h"
#include "jobs/inspect/overview.h"
#include "memory_print.h"
#include "tools/listing.h"

static void describe_tensors(tn_buffer *text, const tn_overview *f, const char *title,
                             tn_value *const *values, size_t count)
{
    tn_buffer_printf(text, "\n%s\n", title);
    for (size_t i = 0; i < count; i++) {
        tn_buffer_printf(text, "  %zu", i);
        tn_append_name(text, " \"", values[i]->name, "\": ");
        tn_describe_type(text, values[i]);
        for (int axis = 0, shown = 0; axis < values[i]->shape.rank; axis++)
            if (tn_model_is_open(f->model, values[i], axis))
                tn_buffer_printf(text, shown++ ? ", %d" : "; dynamic on axis %d", axis);
        tn_buffer_printf(text, "\n");
    }
}

static tn_status print_text(const tn_overview *f, tn_error *err)
{
    const tn_model *model = f->model;
    const tn_model_summary *summary = &f->summary;
    tn_buffer text = {0};
    tn_buffer_printf(&text, "Format         %s%s%s, %s\n", model->format->title,
                     model->version[0] ? " version " : "", model->version,
                     cli_bytes_text(model->bytes.size).text);
    if (model->evidence[0])
        tn_buffer_printf(&text, "Evidence       %s\n", model->evidence);
    for (size_t i = 0, count = tn_model_signature_count(model); i < count; i++)
        tn_append_name(&text, i ? ", " : "Signatures     ", tn_model_signature_name(model, i),
                       i + 1 == count ? "\n" : "");
    tn_buffer_printf(&text, "Multiply-adds  %s\nWeights        %s\n",
                     cli_count_text(summary->multiply_adds).text,
                     cli_bytes_text(summary->weight_bytes).text);
    if (f->program)
        tn_buffer_printf(&text, "Memory         %s arena, %s packed weights (%s)\n",
                         cli_bytes_text(f->plan.arena_bytes).text,
                         cli_bytes_text(f->plan.packed_bytes).text, f->plan.isa);
    else
        tn_buffer_printf(&text, "Cannot run     %s\n", f->obstacle.message);
    describe_tensors(&text, f, "Inputs", f->graph->inputs, f->graph->input_count);
    describe_tensors(&text, f, "Outputs", f->graph->outputs, f->graph->output_count);
    tn_buffer_printf(&text, "\nOperators (%zu", summary->node_count);
    if (model->module->graph_count > 1)
        tn_buffer_printf(&text, ", in %zu graphs", model->module->graph_count);
    tn_buffer_printf(&text, ")\n");
    for (size_t i = 0; i < summary->operator_kinds; i++) {
        tn_buffer_printf(&text, "%6zu", summary->operators[i].count);
        tn_append_name(&text, "  ", summary->operators[i].name, "\n");
    }
    return cli_print_buffer(stdout, &text, err);
}

static json_t *tensor_json(const tn_overview *f, const tn_value *value)
{
    json_t *shape = json_array(), *dynamic = json_array();
    json_t *scales = json_array(), *zero_points = json_array();
    for (int axis = 0; axis < value->shape.rank; axis++) {
        json_array_append_new(shape, json_integer(value->shape.dims[axis]));
        if (tn_model_is_open(f->model, value, axis))
            json_array_append_new(dynamic, json_integer(axis));
    }
    for (size_t i = 0; i < value->quant.count; i++) {
        float scale = value->quant.scales[i];
        json_array_append_new(scales, isfinite(scale) ? json_real(scale) : json_null());
        json_array_append_new(zero_points, json_integer(value->quant.zero_points[i]));
    }
    return json_pack("{so ss so so so so si}", "name", tn_json_text(value->name), "dtype",
                     tn_dtype_label(value->dtype), "shape", shape, "dynamic_axes", dynamic,
                     "scales", scales, "zero_points", zero_points, "quantized_axis",
                     (int)tn_tensor_quantized_axis(tn_tensor_of(value)));
}

static json_t *tensors_json(const tn_overview *f, tn_value *const *values, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, tensor_json(f, values[i]));
    return list;
}

static json_t *facts_json(const tn_overview *f)
{
    json_t *operators = json_object();
    for (size_t i = 0; i < f->summary.operator_kinds; i++) {
        json_t *name = tn_json_text(f->summary.operators[i].name);
        json_object_set_new(operators, json_string_value(name),
                            json_integer((json_int_t)f->summary.operators[i].count));
        json_decref(name);
    }
    const tn_model *model = f->model;
    const tn_graph *graph = f->graph;
    json_t *signatures = json_array();
    for (size_t i = 0; i < tn_model_signature_count(model); i++)
        json_array_append_new(signatures, tn_json_text(tn_model_signature_name(model, i)));
    /* clang-format off */
    return json_pack("{ss so so sI so so so so sI sI so? so? so?}",
        "format", model->format->name,
        "version", tn_json_text(model->version),
        "version_evidence", tn_json_text(model->evidence),
        "file_bytes", (json_int_t)model->bytes.size,
        "signatures", signatures,
        "inputs", tensors_json(f, graph->inputs, graph->input_count),
        "outputs", tensors_json(f, graph->outputs, graph->output_count),
        "operators", operators,
        "multiply_adds", (json_int_t)f->summary.multiply_adds,
        "weight_bytes", (json_int_t)f->summary.weight_bytes,
        "arena_bytes", f->program ? json_integer((json_int_t)f->plan.arena_bytes) : NULL,
        "packed_bytes", f->program ? json_integer((json_int_t)f->plan.packed_bytes) : NULL,
        "cannot_run", f->program ? NULL : tn_json_text(f->obstacle.message));
    /* clang-format on */
}

static tn_status print_facts(const cli_args *args, const tn_model *model, const tn_options *options,
                             tn_error *err)
{
    tn_overview f;
    tn_status status = tn_make_overview(model, options, &f, err);
    if (status == TN_OK)
        status = cli_flag(args, "json") ? cli_print_json(facts_json(&f), err) : print_text(&f, err);
    tn_overview_free(&f);
    return status;
}

static tn_status print_listing(const cli_args *args, const tn_model *model,
                               const tn_options *options, tn_error *err)
{
    if (cli_flag(args, "json"))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "a listing has no JSON form; `tenon convert --to json` "
                       "writes the TOSA graph as JSON");
    tn_program *program = NULL;
    if (cli_flag(args, "lowered"))
        TN_TRY(tn_program_lower(model, options, &program, err));
    tn_buffer text = {0};
    tn_list_module(&text, program ? program->tosa : tn_model_module(model, options->signature));
    tn_program_free(program);
    return cli_print_buffer(stdout, &text, err);
}

static tn_status info(const cli_args *args, tn_error *err)
{
    tn_options options;
    tn_model *model;
    TN_TRY(cli_load_model(args, &options, &model, err));
    tn_status status;
    if (cli_flag(args, "graph") || cli_flag(args, "lowered"))
        status = print_listing(args, model, &options, err);
    else if (cli_flag(args, "memory") || cli_flag(args, "max-ram") ||
             cli_flag(args, "caller-buffers"))
        status = cli_print_memory(args, model, &options, err);
    else
        status = print_facts(args, model, &options, err);
    tn_model_free(model);
    return status;
}

const cli_command cli_info = {
    .name = "info",
    .summary = "Describe a model, whether or not it can run",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const cli_option[]){
            {"graph", 0, NULL, "List every node with its operands and attributes"},
            {"lowered", 0, NULL, "List the TOSA graph that the model becomes"},
            {"memory", 0, NULL, "Show where the RAM of the code from emit-c goes"},
            CLI_JSON_OPTION,
            CLI_PORT_OPTIONS,
            {0},
        },
    .shared = CLI_MODEL_GROUPS | TN_FOR_FIRMWARE,
    .examples = "tenon info model.tflite\n"
                "tenon info model.tosa --graph\n",
    .run = info,
};
