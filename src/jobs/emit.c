#include "jobs/emit.h"

#include <string.h>

#include "base/file_set.h"

static bool has_floats(const tn_module *module)
{
    for (size_t i = 0; i < module->value_count; i++)
        if (tn_dtype_is_float(module->values[i]->dtype) && !module->values[i]->data)
            return true;
    return false;
}

/* Integers are expected as the host's own plan gives them. That plan sums floats in another order,
 * which could flip a later rounding, so with floats the firmware's plan runs here instead. */
static tn_status prepare_selftest(const tn_program *program, tn_context *host,
                                  tn_emit_options *options, tn_error *err)
{
    for (size_t i = 0; i < program->interface->input_count; i++) {
        const tn_shape *given = &host->program->interface->inputs[i]->shape;
        const tn_shape *wanted = &program->interface->inputs[i]->shape;
        if (!tn_shape_equal(given, wanted))
            return tn_fail(err, TN_BAD_ARGUMENT, "input %zu is %s, wanted %s; see --shape", i,
                           tn_shape_text(given).text, tn_shape_text(wanted).text);
    }
    options->test_inputs = host->inputs;
    options->test_outputs = (const void *const *)host->outputs;
    if (!has_floats(program->tosa))
        return tn_context_execute(host, host->inputs, host->outputs, NULL, err);
    tn_context *context;
    TN_TRY(tn_context_open(program, &context, err));
    tn_status status = tn_context_execute(context, host->inputs, host->outputs, NULL, err);
    tn_context_free(context);
    return status;
}

/* An earlier model's self-test or program goes, since a wildcard would compile it with this one. */
static tn_status add_sources(const tn_emitted *emitted, tn_buffer paths[TN_FILE_COUNT],
                             tn_file_set *sources, tn_error *err)
{
    for (tn_emitted_file file = 0; file < TN_FILE_COUNT; file++) {
        tn_bytes text = tn_buffer_bytes(&emitted->files[file]);
        if (text.size)
            TN_TRY(tn_file_set_add(sources, paths[file].data, &text, 1, err));
    }
    for (tn_emitted_file file = 0; file < TN_FILE_COUNT; file++) {
        tn_file_owner owner = tn_file_owner_of(paths[file].data, TN_EMIT_MARK, SIZE_MAX);
        bool is_wanted = emitted->files[file].size > 0;
        if (is_wanted && owner == TN_WRITTEN_BY_OTHERS)
            return tn_fail(err, TN_IO_ERROR,
                           "%s: would be overwritten, and emit-c did not write it; choose another "
                           "name (--name) or folder, or move the file",
                           paths[file].data);
        if (!is_wanted && owner == TN_WRITTEN_BY_TENON)
            TN_TRY(tn_file_set_remove(sources, paths[file].data, err));
        if (!is_wanted)
            tn_buffer_free(&paths[file]);
    }
    return TN_OK;
}

/* New code beside old weights might compile, and then compute nonsense. */
static tn_status write_sources(const tn_emitted *emitted, const char *folder, const char *name,
                               tn_buffer paths[TN_FILE_COUNT], tn_error *err)
{
    TN_TRY(tn_make_folder(folder, err));
    const char *slash = *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";
    for (tn_emitted_file file = 0; file < TN_FILE_COUNT; file++) {
        tn_buffer_printf(&paths[file], "%s%s%s%s", folder, slash, name, tn_emitted_suffix(file));
        TN_TRY(tn_buffer_status(&paths[file], err));
    }
    tn_file_set sources = {0};
    return tn_file_set_finish(&sources, add_sources(emitted, paths, &sources, err), err);
}

tn_status tn_compile_for_firmware(const tn_model *model, const tn_options *options,
                                  tn_program **out_program, tn_error *err)
{
    tn_options firmware = *options;
    firmware.engine = TN_ENGINE_FAST;
    firmware.for_firmware = true;
    return tn_program_compile(model, &firmware, out_program, err);
}

tn_status tn_prepare_emission(const tn_model *model, const tn_options *options, tn_emit_job *job,
                              tn_error *err)
{
    TN_TRY(tn_emit_check_name(job->how.name, err));
    TN_TRY(tn_compile_for_firmware(model, options, &job->program, err));
    job->how.interface = job->program->interface;
    return TN_OK;
}

tn_status tn_write_emission(tn_emit_job *job, tn_context *host, tn_error *err)
{
    const tn_program *program = job->program;
    if (host)
        TN_TRY(prepare_selftest(program, host, &job->how, err));
    tn_budget budget;
    tn_model_open_budget(program->model, program->options.max_memory, &budget);
    tn_callers_mode mode;
    tn_round_to_nearest(&mode);
    tn_status status = tn_emit_plan(program->plan, &job->how, &job->emitted, err);
    tn_restore_mode(&mode);
    if (tn_budget_close(&budget, status, err) != TN_OK)
        return tn_error_in_model(err, program->model);
    return write_sources(&job->emitted, job->folder, job->how.name, job->paths, err);
}

void tn_emit_job_free(tn_emit_job *job)
{
    for (int file = 0; file < TN_FILE_COUNT; file++)
        tn_buffer_free(&job->paths[file]);
    tn_emitted_free(&job->emitted);
    tn_program_free(job->program);
}
