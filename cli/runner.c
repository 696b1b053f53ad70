/* What `run` and `bench` share: from the arguments to a context with its buffers. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/floats.h"
#include "cli.h"
#include "lite/details.h"
#include "tools/listing.h"
#include "tools/metadata.h"

static bool is_named(const char *name, const char *word, size_t length)
{
    return strlen(name) == length && strncmp(name, word, length) == 0;
}

/* By the tensor's name or a signature's. Gives the number of inputs when there is none. */
static size_t find_input(const tn_model *model, const char *word, size_t length)
{
    const tn_graph *graph = tn_model_graph(model);
    for (size_t i = 0; i < graph->input_count; i++)
        if (is_named(graph->inputs[i]->name, word, length))
            return i;
    if (model->dialect != TN_DIALECT_LITE)
        return graph->input_count;
    const tn_lite_model *details = tn_lite_model_of(model->module);
    for (size_t s = 0; s < details->signature_count; s++) {
        const tn_lite_signature *signature = &details->signatures[s];
        for (size_t p = 0; p < signature->input_count; p++)
            for (size_t i = 0; i < graph->input_count; i++)
                if (signature->inputs[p].value == graph->inputs[i]->id &&
                    is_named(signature->inputs[p].name, word, length))
                    return i;
    }
    return graph->input_count;
}

/* The FILE of NAME=FILE, or NULL if `word` names no input. Either part may hold a '=' itself. */
static const char *split_named(const tn_model *model, const char *word, size_t *index)
{
    for (const char *at = strchr(word, '='); at; at = strchr(at + 1, '='))
        if ((*index = find_input(model, word, (size_t)(at - word))) < tn_model_input_count(model))
            return at + 1;
    return NULL;
}

static tn_status fail_unknown_name(const tn_graph *graph, const char *word, tn_error *err)
{
    tn_buffer names = {0};
    for (size_t i = 0; i < graph->input_count; i++)
        tn_buffer_printf(&names, "%s\"%s\"", i ? ", " : "", graph->inputs[i]->name);
    tn_fail(err, TN_BAD_ARGUMENT,
            "-i %s: no such file, and no input is named \"%.*s\"; there is %s", word,
            (int)strcspn(word, "="), word, names.size ? names.data : "none");
    tn_buffer_free(&names);
    return TN_BAD_ARGUMENT;
}

/* Named files take their places first, and the others fill what is left. */
static tn_status assign_paths(const cli_args *args, const tn_model *model, const char **paths,
                              tn_error *err)
{
    const tn_graph *graph = tn_model_graph(model);
    const char *word, *path;
    size_t index, next = 0;
    for (int i = 0; (word = cli_text_at(args, "input", i)); i++) {
        if (!(path = split_named(model, word, &index)))
            continue;
        if (paths[index])
            return tn_fail(err, TN_BAD_ARGUMENT, "input \"%s\" is given twice",
                           graph->inputs[index]->name);
        paths[index] = path;
    }
    for (int i = 0; (word = cli_text_at(args, "input", i)); i++) {
        if (split_named(model, word, &index))
            continue;
        if (strchr(word, '=') && access(word, F_OK) != 0)
            return fail_unknown_name(graph, word, err);
        while (next < graph->input_count && paths[next])
            next++;
        if (next == graph->input_count)
            return tn_fail(err, TN_BAD_ARGUMENT, "the model takes %zu input%s, so -i %s is extra",
                           next, next == 1 ? "" : "s", word);
        paths[next] = word;
    }
    return TN_OK;
}

static tn_status parse_numbers(const cli_args *args, const char *name, bool may_be_zero,
                               tn_per_channel *numbers, tn_error *err)
{
    const char *text = cli_text(args, name);
    for (const char *at = text; at;) {
        char *end;
        double value = strtod(at, &end);
        if (end == at || (*end && *end != ',') || !isfinite(value) ||
            (value == 0 && !may_be_zero) || numbers->count == TN_COUNT_OF(numbers->values))
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "--%s is '%s', wanted a %snumber, or one for each channel with commas",
                           name, text, may_be_zero ? "" : "non-zero ");
        numbers->values[numbers->count++] = value;
        at = *end ? end + 1 : NULL;
    }
    return TN_OK;
}

/* The same on every run. Integers that are not quantised may be indices, so they stay 0. */
static tn_status invent_input(const tn_value *tensor, tn_array *array, tn_error *err)
{
    TN_TRY(tn_array_create(tensor->dtype, &tensor->shape, array, err));
    uint32_t state = 1;
    for (size_t i = 0, count = tn_array_count(array); i < count; i++) {
        state = state * 1664525u + 1013904223u;
        if (tn_is_quantised(tensor))
            tn_store_int(array->dtype, array->data, i, state >> 16);
        else if (tn_dtype_is_float(array->dtype))
            tn_store_float(array->dtype, array->data, i, ldexp(state, -32));
    }
    return TN_OK;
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

static tn_status read_input(cli_runner *runner, size_t index, const char *path,
                            tn_normalisation pixels, tn_buffer *told, tn_error *err)
{
    if (!pixels.mean.count && !pixels.std.count)
        pixels = tn_metadata_normalisation(runner->model, index);
    tn_buffer notes = {0};
    tn_status status = tn_read_input(path, runner->graph->inputs[index], &pixels,
                                     &runner->inputs[index], &notes, err);
    for (const char *line = tn_buffer_text(&notes), *end; (end = strchr(line, '\n'));
         line = end + 1)
        tn_buffer_printf(told, "%s: %.*s\n", path, (int)(end - line), line);
    tn_buffer_free(&notes);
    return status;
}

/* Notes are printed only if all goes well, so that a failure is one line. */
static tn_status read_inputs(const cli_args *args, bool invents, cli_runner *runner, tn_error *err)
{
    const tn_graph *graph = runner->graph;
    tn_normalisation pixels = {0};
    TN_TRY(parse_numbers(args, "mean", true, &pixels.mean, err));
    TN_TRY(parse_numbers(args, "std", false, &pixels.std, err));
    const char **paths = TN_NEW(&runner->arena, const char *, graph->input_count);
    runner->inputs = TN_NEW(&runner->arena, tn_array, graph->input_count);
    if (!paths || !runner->inputs)
        return tn_fail_memory(err);
    tn_buffer notes = {0};
    tn_status status = assign_paths(args, runner->model, paths, err);
    for (size_t i = 0; i < graph->input_count && status == TN_OK; i++)
        status = paths[i]  ? read_input(runner, i, paths[i], pixels, &notes, err)
                 : invents ? invent_input(graph->inputs[i], &runner->inputs[i], err)
                           : fail_missing(graph, i, err);
    if (status == TN_OK)
        return cli_print_buffer(stderr, &notes, err);
    tn_buffer_free(&notes);
    return status;
}

static tn_status bind_buffers(cli_runner *runner, tn_error *err)
{
    const tn_graph *graph = runner->graph;
    runner->outputs = runner->context->outputs;
    for (size_t i = 0; i < graph->input_count; i++)
        runner->context->inputs[i] = runner->inputs[i].data;
    for (size_t i = 0; i < graph->output_count; i++) {
        runner->outputs[i] = tn_arena_alloc(&runner->arena, tn_value_bytes(graph->outputs[i]), 1);
        if (!runner->outputs[i])
            return tn_fail_memory(err);
    }
    return TN_OK;
}

tn_status cli_runner_open(const cli_args *args, bool invents_inputs, cli_runner *runner,
                          tn_error *err)
{
    *runner = (cli_runner){0};
    tn_options options;
    TN_TRY(cli_load_model(args, args->operands[0], &options, &runner->model, err));
    TN_TRY(tn_program_compile(runner->model, &options, &runner->program, err));
    runner->graph = runner->program->interface;
    TN_TRY(tn_context_open(runner->program, &runner->context, err));
    double start = tn_seconds_now();
    TN_TRY(read_inputs(args, invents_inputs, runner, err));
    runner->input_seconds = tn_seconds_now() - start;
    return bind_buffers(runner, err);
}

tn_status cli_runner_run(cli_runner *runner, double *step_seconds, tn_error *err)
{
    tn_context *context = runner->context;
    return tn_context_execute(context, context->inputs, context->outputs, step_seconds, err);
}

void cli_runner_close(cli_runner *runner)
{
    for (size_t i = 0; runner->inputs && i < runner->graph->input_count; i++)
        tn_array_free(&runner->inputs[i]);
    tn_arena_free(&runner->arena);
    tn_context_free(runner->context);
    tn_program_free(runner->program);
    tn_model_free(runner->model);
}
