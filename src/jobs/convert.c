#include "jobs/convert.h"

#include <string.h>

#include "jobs/equivalence.h"
#include "tools/model_files.h"

tn_status tn_prepare_conversion(tn_convert_job *job, tn_error *err)
{
    TN_TRY(tn_choose_output_format(job->format_name, job->path, &job->format, err));
    job->passes = (tn_pass_options){.standard = job->optimise,
                                    .for_tflite = strcmp(job->format->name, "tflite") == 0};
    for (size_t i = 0; i < job->pass_lists.count; i++)
        TN_TRY(tn_name_passes(job->pass_lists.items[i], &job->passes, err));
    return TN_OK;
}

static tn_status write_model(const tn_model *model, const tn_options *options, tn_convert_job *job,
                             tn_error *err)
{
    tn_write_options how = {.compile = options, .exact = job->exact, .notes = &job->notes};
    TN_TRY(*job->path ? tn_write_model_file(model, job->format, &how, job->path, err)
                      : tn_format_write(job->format, model, &how, &job->contents, err));
    return tn_buffer_status(&job->notes, err);
}

tn_status tn_convert(const tn_model *model, const tn_options *options, tn_convert_job *job,
                     tn_error *err)
{
    TN_TRY(tn_model_check_file(model, err));
    if (!job->optimise && !job->pass_lists.count)
        return write_model(model, options, job, err);
    job->passes.rounding = options->rounding;
    tn_model *optimised;
    TN_TRY(tn_model_optimise(model, &job->passes, &optimised, &job->notes, err));
    tn_status status =
        job->verify ? tn_check_passes(model, optimised, &job->passes, options, &job->notes, err)
                    : TN_OK;
    if (status == TN_OK)
        status = write_model(optimised, options, job, err);
    tn_model_free(optimised);
    return status;
}

void tn_convert_job_free(tn_convert_job *job)
{
    tn_buffer_free(&job->contents);
    tn_buffer_free(&job->notes);
}
