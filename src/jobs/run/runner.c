/* What the commands that run a model share: from the arguments to a context with its buffers. */
#include <string.h>

#include "base/clock.h"
#include "cli.h"
#include "jobs/timing.h"
#include "tools/listing.h"
#include "tools/npy.h"

tn_status cli_runner_load(const cli_args *args, const char *path, cli_runner *runner, tn_error *err)
{
    *runner = (cli_runner){0};
    TN_TRY(cli_load_model(args, path, &runner->options, &runner->model, err));
    TN_TRY(tn_model_entry(runner->model, runner->options.signature, &runner->graph, err));
    if (!(runner->inputs = TN_NEW(&runner->arena, cli_input, runner->graph->input_count)))
        return tn_fail_memory(err);
    runner->input_count = runner->graph->input_count;
    return TN_OK;
}

tn_status cli_runner_name_inputs(const cli_args *args, cli_runner *runner, tn_error *err)
{
    const char **paths = TN_NEW(&runner->arena, const char *, runner->input_count);
    if (!paths)
        return tn_fail_memory(err);
    TN_TRY(cli_assign_to_inputs(args, "input", runner->model, runner->graph, paths, err));
    for (size_t i = 0; i < runner->input_count; i++)
        runner->inputs[i].path = paths[i];
    return TN_OK;
}

static bool shape_of_array(const cli_input *input, const tn_value *tensor, tn_shape *shape)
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
static bool shape_of_sound(const cli_runner *runner, const cli_input *input, const tn_value *tensor,
                           tn_shape *shape)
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
static tn_status open_inputs(cli_runner *runner, tn_error *err)
{
    tn_options *options = &runner->options;
    for (size_t i = 0; i < runner->graph->input_count; i++) {
        cli_input *input = &runner->inputs[i];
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

static tn_status invent_input(cli_runner *runner, size_t index, tn_error *err)
{
    static const float unit_scale = 1;
    static const int64_t no_zero_point = 0;
    tn_value tensor = *runner->graph->inputs[index];
    tn_array *array = &runner->inputs[index].array;
    int widest = runner->model->dialect == TN_DIALECT_TOSA ? 16 : 8;
    if (runner->invents_narrow_integers && tn_dtype_bits(tensor.dtype) <= widest)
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

static tn_status read_input(cli_runner *runner, size_t index, const tn_input_options *options,
                            tn_buffer *told, tn_error *err)
{
    cli_input *input = &runner->inputs[index];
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

/* Notes are printed only if all goes well, so that a failure is one line. */
tn_status cli_runner_read_inputs(const cli_args *args, bool invents, cli_runner *runner,
                                 tn_error *err)
{
    const tn_graph *graph = runner->graph;
    tn_input_options *options;
    TN_TRY(cli_options_for_files(args, runner, &options, err));
    tn_buffer notes = {0};
    tn_status status = TN_OK;
    for (size_t i = 0; i < graph->input_count && status == TN_OK; i++)
        status = runner->inputs[i].path ? read_input(runner, i, &options[i], &notes, err)
                 : invents              ? invent_input(runner, i, err)
                                        : fail_missing(graph, i, err);
    if (status == TN_OK)
        return cli_print_buffer(stderr, &notes, err);
    tn_buffer_free(&notes);
    return status;
}

tn_status cli_runner_compile(cli_runner *runner, tn_error *err)
{
    TN_TRY(open_inputs(runner, err));
    TN_TRY(tn_program_compile(runner->model, &runner->options, &runner->program, err));
    const tn_graph *graph = runner->graph = runner->program->interface;
    TN_TRY(tn_context_open(runner->program, &runner->context, err));
    runner->outputs = runner->context->outputs;
    for (size_t i = 0; i < graph->output_count; i++) {
        runner->outputs[i] = tn_arena_alloc(&runner->arena, tn_value_bytes(graph->outputs[i]), 1);
        if (!runner->outputs[i])
            return tn_fail_memory(err);
    }
    return TN_OK;
}

void cli_runner_bind_inputs(cli_runner *runner)
{
    for (size_t i = 0; i < runner->input_count; i++)
        runner->context->inputs[i] = runner->inputs[i].array.data;
}

tn_status cli_runner_open(const cli_args *args, bool for_timing, cli_runner *runner, tn_error *err)
{
    TN_TRY(cli_runner_load(args, args->operands[0], runner, err));
    if (for_timing && !runner->options.threads)
        runner->options.threads = 1;
    TN_TRY(cli_runner_name_inputs(args, runner, err));
    TN_TRY(cli_runner_compile(runner, err));
    double start = tn_seconds_now();
    TN_TRY(cli_runner_read_inputs(args, for_timing, runner, err));
    runner->input_seconds = tn_seconds_now() - start;
    cli_runner_bind_inputs(runner);
    return TN_OK;
}

tn_status cli_runner_run(cli_runner *runner, double *step_seconds, tn_error *err)
{
    tn_context *context = runner->context;
    return tn_context_execute(context, context->inputs, context->outputs, step_seconds, err);
}

tn_status cli_runner_explain(const cli_runner *runner, tn_status status, tn_error *err)
{
    bool may_be_the_data = status == TN_UNPREDICTABLE || status == TN_INVALID_MODEL;
    if (!runner->has_invented_inputs || !may_be_the_data || !*err->message)
        return status;
    tn_error cause = *err;
    return tn_fail(err, status, "%s; the inputs were made up, and -i gives real ones",
                   cause.message);
}

void cli_runner_close(cli_runner *runner)
{
    for (size_t i = 0; i < runner->input_count; i++) {
        tn_file_close(&runner->inputs[i].file);
        tn_array_free(&runner->inputs[i].array);
    }
    tn_arena_free(&runner->arena);
    tn_context_free(runner->context);
    tn_program_free(runner->program);
    tn_model_free(runner->model);
}
