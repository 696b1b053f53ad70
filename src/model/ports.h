/* A model's inputs and outputs by name: the tensor's own, or a signature's for it. */
#ifndef TN_MODEL_PORTS_H
#define TN_MODEL_PORTS_H

#include "lite/details.h"
#include "model/model.h"

/* The inputs or the outputs of one graph. */
typedef struct tn_ports {
    const tn_model *model;
    bool are_outputs;
    tn_value *const *values;
    size_t count;
    const tn_lite_signature *signature; /* whose names come before the tensors'; may be NULL */
} tn_ports;

/* Those of a signature, or for NULL of the first graph. */
tn_status tn_model_ports(const tn_model *model, const char *signature, bool are_outputs,
                         tn_ports *out_ports, tn_error *err);
const char *tn_port_name(const tn_ports *ports, size_t index);
/* `name` need not end after `length`. A failure lists the names. */
tn_status tn_find_port(const tn_ports *ports, const char *name, size_t length, size_t *out_index,
                       tn_error *err);

#endif
