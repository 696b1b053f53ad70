#include "jobs/run/runner.h"

#include <string.h>

#include "base/clock.h"
#include "jobs/timing.h"
#include "tools/listing.h"
#include "tools/npy.h"

tn_status tn_runner_load(const tn_model_request *request, tn_runner *runner, tn_error *err)
{
    *runner = (tn_runner){0};
    TN_TRY(tn_open_requested_model(request, &runner->options, &runner->model, err));
    TN_TRY(tn_model_entry(runner->model, runner->options.signature, &runner->graph, err));
    if (!(runner->inputs = TN_NEW(&runner->arena, tn_runner_input, runner->graph->input_count)))
        return tn_fail_memory(err);
    runner->input_count = runner->graph->input_count;
    return TN_OK;
}

tn_status tn_runner_name_inputs(tn_runner *runner, tn_words files, tn_error *err)
{
    const char **paths;
    TN_TRY(tn_assign_to_inputs(files, "--input", runner->model, runner->options.signature,
                               &runner->arena, &paths, err));
    for (size_t i = 0; i < runner->input_count; i++)
        runner->inputs[i].path = paths[i];
    return TN_OK;
}

static bool shape_of_array(const tn_runner_input *input, const tn_value *tensor, tn_shape *shape)
{
    if (!tn_npy_shape(input->file.bytes, shape))
        return false;
    if (shape->rank + 1 == tensor->shape.rank) { /* the batch axis is missing */
        memmove(shape->dims + 1, shape->dims, (size_t)shape->rank++ * sizeof *shape->dims);
        shape->dims[0] = 1;
    }
    return true;
}

/* Its length goes to the last open axis. That is no batch axis, unless it is the only axis. */
static bool shape_of_sound(const tn_runner *runner, const tn_runner_input *input,
                           const tn_value *tensor, tn_shape *shape)
{
    int64_t frames;
    if (runner->model->dialect != TN_DIALECT_LITE ||
        !tn_sound_length((tn_input_file){input->path, input->file.bytes}, &frames))
        return false;
    for (int axis = tensor->shape.rank - 1; axis >= (tensor->shape.rank > 1); axis--) {
        *shape = tensor->shape;
        shape->dims[axis] = frames;
        if (tn_model_leaves_open(runner->model, tensor, shape))
            return true;
    }
    return false;
}

/* Before compiling, since an array or a sound may decide its input's dynamic dimensions. */
static tn_status open_inputs(tn_runner *runner, tn_error *err)
{
    tn_options *options = &runner->options;
    for (size_t i = 0; i < runner->graph->input_count; i++) {
        tn_runner_input *input = &runner->inputs[i];
        const tn_value *tensor = runner->graph->inputs[i];
        if (!input->path)
            continue;
        TN_TRY(tn_file_open(input->path, &input->file, err));
        bool is_bound = i < options->input_shape_count && options->input_shapes[i];
        tn_shape shape;
        if (!is_bound &&
            (shape_of_array(input, tensor, &shape) ||
             shape_of_sound(runner, input, tensor, &shape)) &&
            tn_model_leaves_open(runner->model, tensor, &shape))
            TN_TRY(tn_options_bind(options, &runner->arena, i, &shape, err));
    }
    return TN_OK;
}

static tn_status invent_input(tn_runner *runner, size_t index, tn_invention invention,
                              tn_error *err)
{
    static const float unit_scale = 1;
    static const int64_t no_zero_point = 0;
    tn_value tensor = *runner->graph->inputs[index];
    tn_array *array = &runner->inputs[index].array;
    int widest = runner->model->dialect == TN_DIALECT_TOSA ? 16 : 8;
    if (invention == TN_INVENT_FOR_COMPARING && tn_dtype_bits(tensor.dtype) <= widest)
        tensor.quant = (tn_quant){1, &unit_scale, &no_zero_point};
    runner->has_invented_inputs = true;
    TN_TRY(tn_array_create_for(&tensor, array, err));
    return tn_invent_input(runner->program, index, &tensor, array->data, err);
}

static tn_status fail_missing(const tn_graph *graph, size_t index, tn_error *err)
{
    tn_buffer type = {0};
    tn_describe_type(&type, graph->inputs[index]);
    tn_fail(err, TN_BAD_ARGUMENT, "input %zu \"%s\" (%s) is missing; give it with -i FILE", index,
            graph->inputs[index]->name, tn_buffer_text(&type));
    tn_buffer_free(&type);
    return TN_BAD_ARGUMENT;
}

static tn_status read_input(tn_runner *runner, size_t index, const tn_input_options *options,
                            tn_buffer *told, tn_error *err)
{
    tn_runner_input *input = &runner->inputs[index];
    tn_buffer notes = {0};
    tn_status status =
        tn_parse_input((tn_input_file){input->path, input->file.bytes},
                       runner->graph->inputs[index], options, &input->array, &notes, err);
    tn_file_close(&input->file);
    for (const char *line = tn_buffer_text(&notes), *end; (end = strchr(line, '\n'));
         line = end + 1)
        tn_buffer_printf(told, "%s: %.*s\n", input->path, (int)(end - line), line);
    tn_buffer_free(&notes);
    return status == TN_OK ? TN_OK : tn_error_within(err, "%s", input->path);
}

/* Notes are kept only if all goes well, so that a failure is one line. */
tn_status tn_runner_read_inputs(tn_runner *runner, const tn_input_options *given,
                                tn_invention invention, tn_error *err)
{
    const tn_graph *graph = runner->graph;
    tn_input_options *options;
    TN_TRY(tn_options_for_files(runner, given, &options, err));
    tn_status status = TN_OK;
    for (size_t i = 0; i < graph->input_count && status == TN_OK; i++)
        status = runner->inputs[i].path ? read_input(runner, i, &options[i], &runner->notes, err)
                 : invention            ? invent_input(runner, i, invention, err)
                                        : fail_missing(graph, i, err);
    if (status == TN_OK)
        status = tn_buffer_status(&runner->notes, err);
    if (status != TN_OK)
        tn_buffer_free(&runner->notes);
    return status;
}

tn_status tn_runner_compile(tn_runner *runner, tn_error *err)
{
    TN_TRY(open_inputs(runner, err));
    TN_TRY(tn_program_compile(runner->model, &runner->options, &runner->program, err));
    const tn_graph *graph = runner->graph = runner->program->interface;
    TN_TRY(tn_context_open(runner->program, &runner->context, err));
    if (!(runner->outputs = TN_NEW(&runner->arena, void *, graph->output_count)))
        return tn_fail_memory(err);
    for (size_t i = 0; i < graph->output_count; i++) {
        runner->outputs[i] = tn_arena_alloc(&runner->arena, tn_value_bytes(graph->outputs[i]), 1);
        if (!runner->outputs[i])
            return tn_fail_memory(err);
    }
    return TN_OK;
}

tn_status tn_runner_bind(tn_runner *runner, tn_error *err)
{
    const tn_graph *graph = runner->graph;
    tn_status status = TN_OK;
    for (size_t i = 0; i < graph->input_count && status == TN_OK; i++)
        status = tn_context_bind_input(runner->context, i, runner->inputs[i].array.data,
                                       tn_value_bytes(graph->inputs[i]));
    for (size_t i = 0; i < graph->output_count && status == TN_OK; i++)
        status = tn_context_bind_output(runner->context, i, runner->outputs[i],
                                        tn_value_bytes(graph->outputs[i]));
    return status == TN_OK ? TN_OK : tn_fail(err, status, "%s", tn_last_error());
}

tn_status tn_runner_open(const tn_model_request *model, const tn_input_request *inputs,
                         tn_invention invention, tn_runner *runner, tn_error *err)
{
    TN_TRY(tn_runner_load(model, runner, err));
    if (invention && !runner->options.threads)
        runner->options.threads = 1;
    TN_TRY(tn_runner_name_inputs(runner, inputs->files, err));
    TN_TRY(tn_runner_compile(runner, err));
    double start = tn_seconds_now();
    TN_TRY(tn_runner_read_inputs(runner, &inputs->reading, invention, err));
    runner->input_seconds = tn_seconds_now() - start;
    return tn_runner_bind(runner, err);
}

tn_status tn_runner_run(tn_runner *runner, tn_error *err)
{
    return tn_context_run_bound(runner->context, NULL, err);
}

tn_value tn_runner_output(const tn_runner *runner, size_t index)
{
    tn_value output = *runner->graph->outputs[index];
    if (output.is_bound)
        output.shape.dims[0] = (int64_t)tn_context_output_rows(runner->context, index);
    return output;
}

tn_status tn_runner_explain(const tn_runner *runner, tn_status status, tn_error *err)
{
    bool may_be_the_data = status == TN_UNPREDICTABLE || status == TN_INVALID_MODEL;
    if (!runner->has_invented_inputs || !may_be_the_data || !*err->message)
        return status;
    tn_error cause = *err;
    return tn_fail(err, status, "%s; the inputs were made up, and -i gives real ones",
                   cause.message);
}

void tn_runner_close(tn_runner *runner)
{
    for (size_t i = 0; i < runner->input_count; i++) {
        tn_file_close(&runner->inputs[i].file);
        tn_array_free(&runner->inputs[i].array);
    }
    tn_buffer_free(&runner->notes);
    tn_arena_free(&runner->arena);
    tn_context_free(runner->context);
    tn_program_free(runner->program);
    tn_model_free(runner->model);
}
