#include <string.h>

#include "api/api.h"
#include "model/ports.h"

tn_status tn_model_load(const char *path, const tn_options *options, tn_model **out_model)
{
    TN_NEED(out_model);
    *out_model = NULL;
    TN_NEED(path);
    tn_error err;
    return tn_publish(tn_model_open(path, options, NULL, out_model, &err), &err);
}

tn_status tn_model_load_memory(const void *data, size_t size, const tn_options *options,
                               tn_model **out_model)
{
    TN_NEED(out_model);
    *out_model = NULL;
    TN_NEED(data);
    tn_error err;
    return tn_publish(tn_model_open_bytes((tn_bytes){data, size}, options, NULL, out_model, &err),
                      &err);
}

void tn_model_free(tn_model *model)
{
    tn_model_release(model);
}

size_t tn_model_input_count(const tn_model *model)
{
    return model ? tn_model_graph(model)->input_count : 0;
}

const tn_tensor *tn_model_input(const tn_model *model, size_t index)
{
    if (index >= tn_model_input_count(model))
        return NULL;
    return tn_tensor_of(tn_model_graph(model)->inputs[index]);
}

size_t tn_model_output_count(const tn_model *model)
{
    return model ? tn_model_graph(model)->output_count : 0;
}

const tn_tensor *tn_model_output(const tn_model *model, size_t index)
{
    if (index >= tn_model_output_count(model))
        return NULL;
    return tn_tensor_of(tn_model_graph(model)->outputs[index]);
}

size_t tn_model_tensor_count(const tn_model *model)
{
    return model ? model->module->value_count : 0;
}

const tn_tensor *tn_model_tensor(const tn_model *model, size_t index)
{
    return index < tn_model_tensor_count(model) ? tn_tensor_of(model->module->values[index]) : NULL;
}

const tn_tensor *tn_model_find_tensor(const tn_model *model, const char *name)
{
    for (size_t i = 0; name && i < tn_model_tensor_count(model); i++)
        if (strcmp(model->module->values[i]->name, name) == 0)
            return tn_model_tensor(model, i);
    return NULL;
}

size_t tn_model_signature_count(const tn_model *model)
{
    return model ? tn_count_signatures(model) : 0;
}

const char *tn_model_signature_name(const tn_model *model, size_t index)
{
    return index < tn_model_signature_count(model) ? tn_signature_key(model, index) : NULL;
}

static const char *port_name(const tn_model *model, const char *signature, bool is_output,
                             size_t index)
{
    tn_ports ports;
    tn_error err;
    if (!model || tn_model_ports(model, signature, is_output, &ports, &err) != TN_OK)
        return NULL;
    return index < ports.count ? tn_port_name(&ports, index) : NULL;
}

static tn_status find_port(const tn_model *model, const char *signature, bool is_output,
                           const char *name, size_t *out_index)
{
    tn_ports ports;
    tn_error err;
    tn_status status = tn_model_ports(model, signature, is_output, &ports, &err);
    if (status == TN_OK)
        status = tn_find_port(&ports, name, strlen(name), out_index, &err);
    return tn_publish(status, &err);
}

const char *tn_model_input_name(const tn_model *model, const char *signature, size_t index)
{
    return port_name(model, signature, false, index);
}

tn_status tn_model_find_input(const tn_model *model, const char *signature, const char *name,
                              size_t *out_index)
{
    TN_NEED(model);
    TN_NEED(name);
    TN_NEED(out_index);
    return find_port(model, signature, false, name, out_index);
}

const char *tn_model_output_name(const tn_model *model, const char *signature, size_t index)
{
    return port_name(model, signature, true, index);
}

tn_status tn_model_find_output(const tn_model *model, const char *signature, const char *name,
                               size_t *out_index)
{
    TN_NEED(model);
    TN_NEED(name);
    TN_NEED(out_index);
    return find_port(model, signature, true, name, out_index);
}
