#include "jobs/run/request.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model/io_quant.h"
#include "model/ports.h"
#include "tools/model_files.h"

/* The VALUE of NAME=VALUE, or NULL if `word` names no input. Either part may hold a '=' itself. */
static const char *split_named(const tn_ports *inputs, const char *word, size_t *index)
{
    tn_error ignored;
    for (const char *at = strchr(word, '='); at; at = strchr(at + 1, '='))
        if (tn_find_port(inputs, word, (size_t)(at - word), index, &ignored) == TN_OK)
            return at + 1;
    return NULL;
}

tn_status tn_assign_to_inputs(tn_words words, const char *flag, const tn_model *model,
                              const char *signature, tn_arena *arena, const char ***out_values,
                              tn_error *err)
{
    tn_ports inputs;
    TN_TRY(tn_model_ports(model, signature, false, &inputs, err));
    inputs.signature = NULL; /* `info` shows the tensors' names, so those come first */
    const char **values = *out_values = TN_NEW(arena, const char *, inputs.count);
    if (!values)
        return tn_fail_memory(err);
    size_t index, next = 0;
    for (size_t i = 0; i < words.count; i++) {
        const char *value = split_named(&inputs, words.items[i], &index);
        if (!value)
            continue;
        if (values[index])
            return tn_fail(err, TN_BAD_ARGUMENT, "%s names \"%s\" twice", flag,
                           tn_port_name(&inputs, index));
        values[index] = value;
    }
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (split_named(&inputs, word, &index))
            continue;
        if (strchr(word, '=') && access(word, F_OK) != 0 &&
            tn_find_port(&inputs, word, strcspn(word, "="), &index, err) != TN_OK)
            return tn_error_within(err, "%s", word);
        while (next < inputs.count && values[next])
            next++;
        if (next == inputs.count)
            return tn_fail(err, TN_BAD_ARGUMENT, "the model takes %zu input%s, so %s %s is extra",
                           next, next == 1 ? "" : "s", flag, word);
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

static tn_status bind_shapes(tn_words shapes, tn_model *model, tn_options *options, tn_error *err)
{
    const tn_graph *graph;
    TN_TRY(tn_model_entry(model, options->signature, &graph, err));
    const char **texts;
    TN_TRY(tn_assign_to_inputs(shapes, "--shape", model, options->signature, &model->arena, &texts,
                               err));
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

tn_status tn_apply_scales(tn_words scales, tn_model *model, tn_model *other, tn_error *err)
{
    /* The first model's objection is the one reported, and a TOSA model's says more. */
    if (other && model->dialect != TN_DIALECT_TOSA) {
        model = other;
        other = NULL;
    }
    for (size_t i = 0; i < scales.count; i++) {
        const char *word = scales.items[i];
        tn_error ignored;
        bool suits_other = other && apply_scale(other, word, &ignored) == TN_OK;
        if (apply_scale(model, word, err) != TN_OK && !suits_other)
            return tn_error_within(err, "--io-quant %s", word);
    }
    return TN_OK;
}

tn_status tn_open_requested_model(const tn_model_request *request, tn_options *out_options,
                                  tn_model **out_model, tn_error *err)
{
    *out_options = request->options;
    *out_model = NULL;
    TN_TRY(tn_open_model_file(request->path, out_options, out_model, err));
    if (bind_shapes(request->shapes, *out_model, out_options, err) == TN_OK &&
        tn_apply_scales(request->scales, *out_model, NULL, err) == TN_OK)
        return TN_OK;
    tn_model_free(*out_model);
    *out_model = NULL;
    return err->status;
}
