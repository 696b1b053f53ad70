/* Takes a model as far as it goes. */
#include <stdlib.h>
#include <string.h>

#include "base/floats.h"
#include "emit/emit.h"
#include "harness.h"
#include "jobs/optimise.h"
#include "jobs/verdict.h"
#include "plan/firmware/report.h"
#include "tools/listing.h"
#include "tools/metadata.h"
#include "tools/model_files.h"
#include "tools/npy.h"
#include "tools/summary.h"
#include "tosa/work.h"

/* A valid model may ask for any amount of arithmetic. Those that ask for more are not run. */
enum {
    MOST_ELEMENTS = 1 << 16,
    MOST_WORK = 1 << 20
};

static bool is_quick(const tn_module *module)
{
    size_t elements = 0;
    for (size_t i = 0; i < module->value_count && elements <= MOST_ELEMENTS; i++)
        elements += tn_value_count(module->values[i]);
    double work = 0;
    for (size_t g = 0; g < module->graph_count; g++)
        for (size_t n = 0; n < module->graphs[g]->node_count; n++)
            work += tn_tosa_work(module->graphs[g]->nodes[n]);
    return elements <= MOST_ELEMENTS && work <= MOST_WORK;
}

/* Each buffer is a block of its own, so that the sanitizer guards both its ends. */
static void **new_buffers(tn_value *const *values, size_t count)
{
    void **buffers = calloc(count + 1, sizeof *buffers);
    for (size_t i = 0; buffers && i < count; i++)
        if (!(buffers[i] = calloc(tn_value_bytes(values[i]), 1)))
            fuzz_fail("no memory for a small tensor");
    return buffers;
}

static void free_buffers(void **buffers)
{
    for (size_t i = 0; buffers && buffers[i]; i++)
        free(buffers[i]);
    free((void *)buffers);
}

/* Small numbers pass as indices and shifts; any bits at all find the extremes. */
static void fill(const tn_value *value, void *data)
{
    bool is_small = fuzz_choice(3) != 0, is_float = tn_dtype_is_float(value->dtype);
    if (!is_float && !tn_dtype_is_integer(value->dtype) && value->dtype != TN_BOOL)
        return;
    for (size_t i = 0, count = tn_value_count(value); i < count; i++) {
        int64_t number = is_small ? fuzz_choice(3) : (int32_t)(fuzz_choice(1U << 31) * 2 + i);
        if (is_float)
            tn_store_float(value->dtype, data, i, (double)number * (is_small ? 0.75 : 1e4));
        else
            tn_store_int(value->dtype, data, i, value->dtype == TN_BOOL ? number & 1 : number);
    }
}

/* The outputs of a first run, or NULL. */
static void **run(const tn_program *program, void *const *inputs)
{
    const tn_graph *graph = program->tosa->graphs[0];
    tn_context *context;
    tn_error err;
    if (!fuzz_ok(tn_context_open(program, &context, &err), &err))
        return NULL;
    void **outputs = new_buffers(graph->outputs, graph->output_count);
    tn_status status =
        tn_context_execute(context, (const void *const *)inputs, outputs, NULL, &err);
    tn_context_free(context);
    if (fuzz_ok(status, &err))
        return outputs;
    free_buffers(outputs);
    return NULL;
}

static bool has_floats(const tn_module *module)
{
    for (size_t i = 0; i < module->value_count; i++)
        if (tn_dtype_is_float(module->values[i]->dtype) && !module->values[i]->data)
            return true;
    return false;
}

static void emit(const tn_program *program)
{
    tn_memory_report report = tn_report_memory(program->plan);
    for (size_t i = 0; i < report.step_count; i++)
        tn_report_memory_step(program->plan, i);
    tn_emit_options options = {"model", "fuzz", program->interface, .main = true};
    tn_emitted emitted;
    tn_error err;
    fuzz_ok(tn_emit_plan(program->plan, &options, &emitted, &err), &err);
    tn_emitted_free(&emitted);
}

/* Where the reference gives integers, a plan must give the same. */
static void run_planned(const tn_model *model, const tn_options *options, void *const *inputs,
                        void *const *wanted)
{
    tn_options fast = *options;
    fast.caller_buffers = fuzz_choice(2);
    fast.max_ram = fuzz_choice(4) ? 0 : 1200 + fuzz_choice(4000);
    fast.for_firmware = fuzz_choice(4) == 0;
    fast.checked = !fast.for_firmware && model->dialect == TN_DIALECT_TOSA && fuzz_choice(3) == 0;
    tn_program *program;
    tn_error err;
    if (!fuzz_ok(tn_program_compile(model, &fast, &program, &err), &err))
        return;
    if (fast.for_firmware && inputs && fuzz_choice(4) == 0)
        emit(program);
    void **got = inputs ? run(program, inputs) : NULL;
    const tn_graph *graph = program->tosa->graphs[0];
    for (size_t i = 0; got && wanted && i < graph->output_count; i++)
        if (!has_floats(program->tosa) &&
            memcmp(got[i], wanted[i], tn_value_bytes(graph->outputs[i])) != 0)
            fuzz_fail("output %zu of the %s plan differs from the reference's", i,
                      fast.for_firmware ? "firmware" : "host");
    free_buffers(got);
    tn_program_free(program);
}

static void run_both_engines(const tn_model *model, const tn_options *options)
{
    tn_options reference = *options;
    reference.engine = TN_ENGINE_REFERENCE;
    tn_program *program;
    tn_error err;
    if (!fuzz_ok(tn_program_compile(model, &reference, &program, &err), &err))
        return;
    const tn_graph *graph = program->tosa->graphs[0];
    void **inputs = is_quick(program->tosa) ? new_buffers(graph->inputs, graph->input_count) : NULL;
    for (size_t i = 0; inputs && i < graph->input_count; i++)
        fill(graph->inputs[i], inputs[i]);
    void **wanted = inputs ? run(program, inputs) : NULL;
    run_planned(model, options, inputs, wanted);
    free_buffers(wanted);
    free_buffers(inputs);
    tn_program_free(program);
}

static void describe(const tn_model *model, const tn_options *options)
{
    (void)options;
    tn_buffer text = {0};
    tn_arena arena = {0};
    tn_model_summary summary;
    tn_error err;
    tn_list_module(&text, model->module);
    fuzz_ok(tn_summarise_module(model->module, &arena, &summary, &err), &err);
    tn_metadata_normalisation(model, 0);
    tn_metadata_labels(model, 0, &arena);
    tn_arena_free(&arena);
    tn_buffer_free(&text);
}

static void judge(const tn_model *model, const tn_options *options)
{
    tn_verdict verdict = {0};
    tn_check_options target = {.level = fuzz_choice(2) ? TN_LEVEL_8K : TN_LEVEL_NONE};
    tn_error err;
    fuzz_ok(tn_model_judge(model, options, &target, &verdict, &err), &err);
    tn_verdict_free(&verdict);
}

/* Whatever Tenon writes, it must read. */
static void convert(const tn_model *model, const tn_options *options)
{
    static const char *const names[] = {"tflite",      "circle",      "nnpackage", "tosa",
                                        "tosa-1.1",    "tosa-0.80",   "tosa-0.30", "mlir",
                                        "tosa-0.80.0", "mlir-custom", "json"};
    size_t first = model->dialect == TN_DIALECT_LITE ? 0 : 3;
    const char *name = names[first + fuzz_choice((uint32_t)(TN_COUNT_OF(names) - first))];
    const tn_format *format;
    tn_buffer file = {0}, notes = {0};
    tn_write_options how = {options, fuzz_choice(4) == 0, &notes};
    tn_error err;
    if (tn_choose_output_format(name, "", &format, &err) != TN_OK)
        fuzz_fail("%s", err.message);
    if (fuzz_ok(format->write(format, model, &how, &file, &err), &err) && !file.failed) {
        tn_options plain = fuzz_options();
        tn_model *copy;
        if (tn_model_open_bytes(tn_buffer_bytes(&file), &plain, tn_tool_formats, &copy, &err) ==
            TN_BAD_FILE)
            fuzz_fail("what was written as %s cannot be read: %s", name, err.message);
        tn_model_free(copy);
    }
    tn_buffer_free(&notes);
    tn_buffer_free(&file);
}

static void optimise(const tn_model *model, const tn_options *options)
{
    tn_pass_options passes = {.standard = true, .for_tflite = fuzz_choice(2)};
    for (int id = 0; id < TN_PASS_COUNT; id++)
        passes.named[id] = fuzz_choice(2);
    tn_model *optimised;
    tn_error err;
    if (!fuzz_ok(tn_model_optimise(model, &passes, &optimised, NULL, &err), &err))
        return;
    (fuzz_choice(2) ? convert : run_both_engines)(optimised, options);
    tn_model_free(optimised);
}

static void run_otherwise(const tn_model *model, const tn_options *options)
{
    const tn_graph *graph = tn_model_graph(model);
    tn_shape shape = graph->input_count ? graph->inputs[0]->shape : (tn_shape){0};
    if (shape.rank)
        shape.dims[fuzz_choice((uint32_t)shape.rank)] = fuzz_choice(5);
    tn_options other = *options;
    other.input_shapes = (const tn_shape *[]){&shape};
    other.input_shape_count = 1;
    other.signature = tn_model_signature_name(model, fuzz_choice(3));
    run_both_engines(model, &other);
}

/* A .npy file at the model's end stands for those that the oldest TOSA keeps beside it. */
static tn_bytes side_file(tn_bytes file)
{
    while (file.size && !(file.data[0] == 0x93 && tn_is_npy(file)))
        file = (tn_bytes){file.data + 1, file.size - 1};
    return file;
}

void fuzz_model(tn_bytes file, const tn_options *options)
{
    static void (*const stages[])(const tn_model *, const tn_options *) = {
        describe, judge, convert, convert, optimise, run_otherwise};
    tn_zip_entry files[] = {{"model", .packed = file}, {"*", .packed = side_file(file)}};
    fuzz_files = (tn_zip){files, TN_COUNT_OF(files)};
    tn_model *model;
    tn_error err;
    if (!fuzz_ok(tn_model_open("model", options, tn_tool_formats, &model, &err), &err))
        return;
    run_both_engines(model, options);
    stages[fuzz_choice(TN_COUNT_OF(stages))](model, options);
    tn_model_free(model);
}
