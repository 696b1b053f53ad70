#include "api/api.h"

tn_status tn_model_compile(const tn_model *model, const tn_options *options,
                           tn_program **out_program)
{
    TN_NEED(out_program);
    *out_program = NULL;
    TN_NEED(model);
    tn_error err;
    return tn_publish(tn_program_compile(model, options, out_program, &err), &err);
}

void tn_program_free(tn_program *program)
{
    tn_program_release(program);
}

size_t tn_program_input_count(const tn_program *program)
{
    return program ? program->interface->input_count : 0;
}

size_t tn_program_output_count(const tn_program *program)
{
    return program ? program->interface->output_count : 0;
}

const tn_tensor *tn_program_input(const tn_program *program, size_t index)
{
    if (index >= tn_program_input_count(program))
        return NULL;
    return tn_tensor_of(program->interface->inputs[index]);
}

const tn_tensor *tn_program_output(const tn_program *program, size_t index)
{
    if (index >= tn_program_output_count(program))
        return NULL;
    return tn_tensor_of(program->interface->outputs[index]);
}
