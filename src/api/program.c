/* The pipeline: lower (which infers shapes), check, plan. */
#include "api/api.h"
#include "base/memory.h"
#include "ir/rewrite.h"
#include "tosa/check.h"

static tn_status lower(tn_program *program, tn_error *err)
{
    const tn_model *model = program->model;
    if (model->dialect == TN_DIALECT_TOSA) {
        TN_TRY(tn_module_clone(model->module, &program->tosa, err));
        program->interface = program->tosa->graphs[0];
        return TN_OK;
    }
    TN_TRY(tn_module_clone(model->module, &program->source, err));
    program->interface = program->source->graphs[0];
    return tn_fail(err, TN_UNSUPPORTED, "the lite dialect has no lowering yet");
}

static tn_status check_and_plan(tn_program *program, tn_error *err)
{
    TN_TRY(tn_tosa_check(program->tosa, NULL, NULL, err));
    if (program->options.engine == TN_ENGINE_REFERENCE)
        return TN_OK;
    tn_plan_options options = {.checked = program->options.checked,
                               .source = &program->model->file};
    TN_TRY(tn_plan_create(program->tosa, &options, &program->plan, err));
    /* The plan has packed the weights, so the file's copy need not stay resident. */
    tn_file_release_pages(&program->model->file);
    return TN_OK;
}

static tn_status give_up(tn_program **program, tn_error *err)
{
    tn_error_in_model(err, (*program)->model);
    tn_program_free(*program);
    *program = NULL;
    return err->status;
}

tn_status tn_program_lower(const tn_model *model, const tn_options *options,
                           tn_program **out_program, tn_error *err)
{
    tn_program *program = *out_program = tn_alloc(1, sizeof *program);
    if (!program)
        return tn_fail_memory(err);
    atomic_init(&program->references, 1);
    program->model = tn_model_retain(model);
    if (options)
        program->options = *options;
    return lower(program, err) == TN_OK ? TN_OK : give_up(out_program, err);
}

tn_status tn_program_compile(const tn_model *model, const tn_options *options,
                             tn_program **out_program, tn_error *err)
{
    TN_TRY(tn_program_lower(model, options, out_program, err));
    return check_and_plan(*out_program, err) == TN_OK ? TN_OK : give_up(out_program, err);
}

tn_program *tn_program_retain(const tn_program *program)
{
    tn_program *shared = (tn_program *)program;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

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
    if (!program || atomic_fetch_sub(&program->references, 1) > 1)
        return;
    if (program->plan)
        tn_plan_free(program->plan);
    tn_module_free(program->tosa);
    tn_module_free(program->source);
    tn_model_free(program->model);
    tn_free(program);
}

const tn_tensor *tn_program_input(const tn_program *program, size_t index)
{
    if (!program || index >= program->interface->input_count)
        return NULL;
    return tn_tensor_of(program->interface->inputs[index]);
}

const tn_tensor *tn_program_output(const tn_program *program, size_t index)
{
    if (!program || index >= program->interface->output_count)
        return NULL;
    return tn_tensor_of(program->interface->outputs[index]);
}
