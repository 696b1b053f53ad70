#include "model/ports.h"

#include <string.h>

static size_t lite_signature_count(const tn_model *model)
{
    return model->dialect == TN_DIALECT_LITE ? tn_count_signatures(model) : 0;
}

static const tn_lite_signature *lite_signature(const tn_model *model, size_t index)
{
    return &tn_lite_model_of(model->module)->signatures[index];
}

tn_status tn_model_ports(const tn_model *model, const char *signature, bool are_outputs,
                         tn_ports *out_ports, tn_error *err)
{
    const tn_graph *graph;
    TN_TRY(tn_model_entry(model, signature, &graph, err));
    *out_ports = are_outputs ? (tn_ports){model, true, graph->outputs, graph->output_count}
                             : (tn_ports){model, false, graph->inputs, graph->input_count};
    for (size_t i = 0; i < lite_signature_count(model) && !out_ports->signature; i++) {
        const tn_lite_signature *s = lite_signature(model, i);
        if (signature ? strcmp(s->key, signature) == 0 : s->graph == 0)
            out_ports->signature = s;
    }
    return TN_OK;
}

/* NULL past the end, and without a signature. */
static const tn_lite_port *listed(const tn_ports *ports, const tn_lite_signature *s, size_t index)
{
    if (!s || index >= (ports->are_outputs ? s->output_count : s->input_count))
        return NULL;
    return &(ports->are_outputs ? s->outputs : s->inputs)[index];
}

const char *tn_port_name(const tn_ports *ports, size_t index)
{
    const char *name = ports->values[index]->name;
    const tn_lite_port *port;
    for (size_t p = 0; (port = listed(ports, ports->signature, p)); p++)
        if (port->value == ports->values[index]->id)
            name = port->name;
    return name;
}

static bool is_named(const char *name, const char *word, size_t length)
{
    return strlen(name) == length && strncmp(name, word, length) == 0;
}

static bool find_in_signature(const tn_ports *ports, const tn_lite_signature *s, const char *name,
                              size_t length, size_t *index)
{
    const tn_lite_port *port;
    for (size_t p = 0; (port = listed(ports, s, p)); p++)
        for (*index = 0; is_named(port->name, name, length) && *index < ports->count; ++*index)
            if (port->value == ports->values[*index]->id)
                return true;
    return false;
}

tn_status tn_find_port(const tn_ports *ports, const char *name, size_t length, size_t *out_index,
                       tn_error *err)
{
    if (find_in_signature(ports, ports->signature, name, length, out_index))
        return TN_OK;
    for (*out_index = 0; *out_index < ports->count; ++*out_index)
        if (is_named(ports->values[*out_index]->name, name, length))
            return TN_OK;
    for (size_t s = 0; s < lite_signature_count(ports->model); s++)
        if (find_in_signature(ports, lite_signature(ports->model, s), name, length, out_index))
            return TN_OK;
    *out_index = ports->count;
    tn_fail(err, TN_BAD_ARGUMENT, "no %s is named \"%.*s\"; the model has%s",
            ports->are_outputs ? "output" : "input", (int)length, name,
            ports->count ? "" : " none");
    for (size_t i = 0; i < ports->count; i++)
        tn_fail(err, TN_BAD_ARGUMENT, "%s%s \"%s\"", err->message, i ? "," : "",
                tn_port_name(ports, i));
    return TN_BAD_ARGUMENT;
}
