#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "lite/details.h"
#include "model/io_quant.h"
#include "tools/model_files.h"

static bool is_named(const char *name, const char *word, size_t length)
{
    return strlen(name) == length && strncmp(name, word, length) == 0;
}

/* By the tensor's name or a signature's. Gives the number of inputs when there is none. */
static size_t find_input(const tn_model *model, const tn_graph *graph, const char *word,
                         size_t length)
{
    for (size_t i = 0; i < graph->input_count; i++)
        if (is_named(graph->inputs[i]->name, word, length))
            return i;
    for (size_t s = 0; model->dialect == TN_DIALECT_LITE && s < tn_model_signature_count(model);
         s++) {
        const tn_lite_signature *signature = &tn_lite_model_of(model->module)->signatures[s];
        for (size_t p = 0; p < signature->input_count; p++)
            for (size_t i = 0; i < graph->input_count; i++)
                if (signature->inputs[p].value == graph->inputs[i]->id &&
                    is_named(signature->inputs[p].name, word, length))
                    return i;
    }
    return graph->input_count;
}

/* The VALUE of NAME=VALUE, or NULL if `word` names no input. Either part may hold a '=' itself. */
static const char *split_named(const tn_model *model, const tn_graph *graph, const char *word,
                               size_t *index)
{
    for (const char *at = strchr(word, '='); at; at = strchr(at + 1, '='))
        if ((*index = find_input(model, graph, word, (size_t)(at - word))) < graph->input_count)
            return at + 1;
    return NULL;
}

static tn_status fail_unknown_name(const tn_graph *graph, const char *word, tn_error *err)
{
    tn_fail(err, TN_BAD_ARGUMENT, "%s: no input is named \"%.*s\"; the model has%s", word,
            (int)strcspn(word, "="), word, graph->input_count ? "" : " none");
    for (size_t i = 0; i < graph->input_count; i++)
        tn_fail(err, TN_BAD_ARGUMENT, "%s%s \"%s\"", err->message, i ? "," : "",
                graph->inputs[i]->name);
    return TN_BAD_ARGUMENT;
}

tn_status cli_assign_to_inputs(const cli_args *args, const char *option, const tn_model *model,
                               const tn_graph *graph, const char **values, tn_error *err)
{
    const char *word, *value;
    size_t index, next = 0;
    for (int i = 0; (word = cli_text_at(args, option, i)); i++) {
        if (!(value = split_named(model, graph, word, &index)))
            continue;
        if (values[index])
            return tn_fail(err, TN_BAD_ARGUMENT, "--%s names \"%s\" twice", option,
                           graph->inputs[index]->name);
        values[index] = value;
    }
    for (int i = 0; (word = cli_text_at(args, option, i)); i++) {
        if (split_named(model, graph, word, &index))
            continue;
        if (strchr(word, '=') && access(word, F_OK) != 0)
            return fail_unknown_name(graph, word, err);
        while (next < graph->input_count && values[next])
            next++;
        if (next == graph->input_count)
            return tn_fail(err, TN_BAD_ARGUMENT, "the model takes %zu input%s, so --%s %s is extra",
                           next, next == 1 ? "" : "s", option, word);
        values[next] = word;
    }
    return TN_OK;
}

/* 1,224,224,3, or 1x224x224x3, or as `info` prints it. */
static tn_status parse_shape(const char *text, tn_shape *shape, tn_error *err)
{
    *shape = (tn_shape){0};
    for (const char *at = text + strspn(text, "[( "); at[strspn(at, "]) ")];) {
        char *end = NULL;
        long long size = isdigit((unsigned char)*at) ? strtoll(at, &end, 10) : -1;
        if (size < 0 || size > INT32_MAX || shape->rank == TN_MAX_RANK)
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "--shape is '%s', wanted sizes such as 1,224,224,3", text);
        shape->dims[shape->rank++] = size;
        at = end + (*end == ',' || *end == 'x');
        at += strspn(at, " ");
    }
    return TN_OK;
}

static tn_status bind_shapes(const cli_args *args, tn_model *model, tn_options *options,
                             tn_error *err)
{
    const tn_graph *graph;
    TN_TRY(tn_model_entry(model, options->signature, &graph, err));
    const char **texts = TN_NEW(&model->arena, const char *, graph->input_count);
    if (!texts)
        return tn_fail_memory(err);
    TN_TRY(cli_assign_to_inputs(args, "shape", model, graph, texts, err));
    for (size_t i = 0; i < graph->input_count; i++) {
        tn_shape shape;
        if (!texts[i])
            continue;
        TN_TRY(parse_shape(texts[i], &shape, err));
        TN_TRY(tn_options_bind(options, &model->arena, i, &shape, err));
    }
    return TN_OK;
}

static tn_status apply_scale(tn_model *model, const char *word, tn_error *err)
{
    const char *equals = strrchr(word, '=');
    char *comma = NULL, *end = NULL;
    double scale = equals ? strtod(equals + 1, &comma) : 0;
    long long zero_point = comma && *comma == ',' ? strtoll(comma + 1, &end, 10) : 0;
    if (!end || *end || end == comma + 1 || comma == equals + 1)
        return tn_fail(err, TN_BAD_ARGUMENT, "wanted NAME=SCALE,ZP, such as input_0=0.0078,-128");
    const char *name = tn_arena_string(&model->arena, word, (size_t)(equals - word));
    return name ? tn_model_set_io_quant(model, name, scale, zero_point, err) : tn_fail_memory(err);
}

tn_status cli_apply_io_quant(const cli_args *args, tn_model *model, tn_model *other, tn_error *err)
{
    /* The first model's objection is the one reported, and a TOSA model's says more. */
    if (other && model->dialect != TN_DIALECT_TOSA) {
        model = other;
        other = NULL;
    }
    const char *word;
    for (int i = 0; (word = cli_text_at(args, "io-quant", i)); i++) {
        tn_error ignored;
        bool suits_other = other && apply_scale(other, word, &ignored) == TN_OK;
        if (apply_scale(model, word, err) != TN_OK && !suits_other)
            return tn_error_within(err, "--io-quant %s", word);
    }
    return TN_OK;
}

tn_status cli_load_model(const cli_args *args, const char *path, tn_options *options,
                         tn_model **out_model, tn_error *err)
{
    *options = (tn_options){0};
    *out_model = NULL;
    int engine = TN_ENGINE_FAST;
    TN_TRY(cli_choice(args, "engine", "fast|reference", &engine, err));
    options->engine = (tn_engine)engine;
    int precision = TN_PRECISION_FP32;
    TN_TRY(cli_choice(args, "precision", "fp32|bf16", &precision, err));
    options->precision = (tn_precision)precision;
    TN_TRY(cli_integer(args, "threads", 1, TN_MAX_THREADS, &options->threads, err));
    TN_TRY(cli_amount(args, "loop-limit", 1000, &options->loop_limit, err));
    TN_TRY(cli_amount(args, "max-memory", 1024, &options->max_memory, err));
    int rounding = TN_ROUNDING_TENSORFLOW;
    TN_TRY(cli_choice(args, "rounding", "tensorflow|litert|micro", &rounding, err));
    options->rounding = (tn_rounding)rounding;
    options->signature = cli_text(args, "signature");
    if (cli_flag(args, "tosa-version"))
        TN_TRY(tn_tosa_parse_version(cli_text(args, "tosa-version"), &options->tosa_versions, err));

    TN_TRY(tn_open_model_file(path, options, out_model, err));
    if (bind_shapes(args, *out_model, options, err) == TN_OK &&
        (args->defers_io_quant || cli_apply_io_quant(args, *out_model, NULL, err) == TN_OK))
        return TN_OK;
    tn_model_free(*out_model);
    *out_model = NULL;
    return err->status;
}
