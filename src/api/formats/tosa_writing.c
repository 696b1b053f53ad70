/* Lowers a model, makes it standard TOSA, and writes that in the version asked for. */
#include <string.h>

#include "api/formats/tosa.h"
#include "formats/tosa/writer.h"
#include "lower/versions/downgrade.h"
#include "lower/versions/standard.h"
#include "tosa/check.h"

tn_tosa_spec tn_model_spec(const tn_model *model)
{
    tn_tosa_needs needs;
    tn_error ignored;
    bool is_current = model->dialect == TN_DIALECT_TOSA &&
                      (model->tosa_version == TN_V_NONE || model->tosa_version == TN_V1_1);
    return is_current && tn_tosa_check(model->module, NULL, &needs, &ignored) == TN_OK &&
                   needs.spec == TN_SPEC_1_1
               ? TN_SPEC_1_1
               : TN_SPEC_1_0;
}

tn_status tn_model_standardise(const tn_model *model, const tn_write_options *options,
                               tn_tosa_spec spec, tn_standard_model *out_standard, tn_error *err)
{
    *out_standard = (tn_standard_model){0};
    TN_TRY(tn_program_lower(model, options->compile, &out_standard->program, err));
    const tn_module *lowered = out_standard->program->tosa;
    tn_standard_options how = {spec, options->exact, options->notes};
    if (tn_tosa_check(lowered, NULL, NULL, err) != TN_OK ||
        tn_tosa_standardise(lowered, &how, &out_standard->module, err) != TN_OK)
        return tn_error_in_model(err, model);
    return TN_OK;
}

void tn_standard_model_free(tn_standard_model *standard)
{
    tn_module_free(standard->module);
    tn_program_free(standard->program);
    *standard = (tn_standard_model){0};
}

tn_status tn_write_tosa_model(const tn_format *format, const tn_model *model,
                              const tn_write_options *options, tn_buffer *out, tn_error *err)
{
    const char *number = strchr(format->name, '-');
    tn_tosa_versions named = 0;
    if (number)
        TN_TRY(tn_tosa_parse_version(number + 1, &named, err));
    else
        named = tn_tosa_only(tn_model_spec(model) == TN_SPEC_1_1 ? TN_V1_1 : TN_V1_0);
    tn_tosa_write_options how = {tn_tosa_newest(named)};

    tn_standard_model standard;
    tn_status status = tn_model_standardise(
        model, options, how.version == TN_V1_1 ? TN_SPEC_1_1 : TN_SPEC_1_0, &standard, err);
    if (status == TN_OK) {
        if (how.version < TN_V1_0)
            status = tn_tosa_downgrade(standard.module, standard.program->tosa, how.version, err);
        if (status == TN_OK)
            status = tn_write_tosa(standard.module, &how, out, err);
        if (status != TN_OK)
            tn_error_in_model(err, model);
    }
    tn_standard_model_free(&standard);
    return status;
}
