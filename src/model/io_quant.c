#include "model/io_quant.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct port {
    tn_value *value;
    char position[32];
} port;

/* The inputs, then the outputs. */
static port port_at(const tn_graph *graph, size_t index)
{
    bool is_input = index < graph->input_count;
    size_t number = is_input ? index : index - graph->input_count;
    port found = {is_input ? graph->inputs[number] : graph->outputs[number]};
    snprintf(found.position, sizeof found.position, "%s_%zu", is_input ? "input" : "output",
             number);
    return found;
}

static tn_status find_port(const tn_graph *graph, const char *name, tn_value **out_value,
                           tn_error *err)
{
    size_t count = graph->input_count + graph->output_count;
    *out_value = NULL;
    for (size_t i = 0; i < count; i++) {
        port candidate = port_at(graph, i);
        bool is_own_name = strcmp(candidate.value->name, name) == 0;
        if (is_own_name || strcmp(candidate.position, name) == 0)
            *out_value = candidate.value;
        if (is_own_name)
            break;
    }
    if (*out_value)
        return TN_OK;
    tn_buffer names = {0};
    for (size_t i = 0; i < count && names.size < sizeof err->message; i++) {
        port candidate = port_at(graph, i);
        tn_buffer_printf(&names, "%s%s \"%s\"", i ? ", " : "", candidate.position,
                         candidate.value->name);
    }
    tn_fail(err, TN_BAD_ARGUMENT, "no input or output is named \"%s\"; the model has %s", name,
            count ? tn_buffer_text(&names) : "none");
    tn_buffer_free(&names);
    return TN_BAD_ARGUMENT;
}

static tn_status check_quant(const tn_value *value, double scale, int64_t zero_point, tn_error *err)
{
    tn_dtype dtype = value->dtype;
    if (!tn_dtype_is_integer(dtype) || dtype == TN_SHAPE)
        return tn_fail(err, TN_BAD_ARGUMENT, "\"%s\" is %s, and only integers take a scale",
                       value->name, tn_dtype_label(dtype));
    if (!(scale >= FLT_MIN && scale <= FLT_MAX))
        return tn_fail(err, TN_BAD_ARGUMENT, "the scale is %g, wanted a positive float32", scale);
    if (zero_point < tn_dtype_min(dtype) || zero_point > tn_dtype_max(dtype))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "the zero point is %" PRId64 ", which \"%s\" (%s) cannot hold", zero_point,
                       value->name, tn_dtype_label(dtype));
    return TN_OK;
}

static tn_status set_quant(tn_model *model, const tn_graph *graph, const char *name, double scale,
                           int64_t zero_point, tn_error *err)
{
    tn_value *value;
    TN_TRY(find_port(graph, name, &value, err));
    TN_TRY(check_quant(value, scale, zero_point, err));
    float *scales = TN_NEW(&model->module->arena, float, 1);
    int64_t *zero_points = TN_NEW(&model->module->arena, int64_t, 1);
    if (!scales || !zero_points)
        return tn_fail_memory(err);
    *scales = (float)scale;
    *zero_points = zero_point;
    value->quant = (tn_quant){1, scales, zero_points};
    return TN_OK;
}

tn_status tn_model_set_io_quant(tn_model *model, const char *name, double scale, int64_t zero_point,
                                tn_error *err)
{
    /* There a tensor's scale decides the arithmetic. */
    if (model->dialect != TN_DIALECT_TOSA)
        return tn_fail(err, TN_BAD_ARGUMENT, "a %s model states its own scales",
                       model->format->title);
    tn_status status = set_quant(model, tn_model_graph(model), name, scale, zero_point, err);
    for (size_t i = 1; i < tn_count_signatures(model); i++) {
        const tn_graph *graph = tn_model_signature_graph(model, i);
        tn_error ignored;
        if (graph && set_quant(model, graph, name, scale, zero_point, &ignored) == TN_OK)
            status = TN_OK;
    }
    return status;
}
