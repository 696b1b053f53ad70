/* Lowers a model, makes it standard TOSA, and writes that in the version asked for. */
#include <string.h>

#include "formats/tosa/writer.h"
#include "ir/rewrite.h"
#include "lower/versions/downgrade.h"
#include "lower/versions/standard.h"
#include "model/formats/tosa.h"
#include "passes/tosa/constant_faults.h"
#include "tosa/check.h"
#include "tosa/signs.h"

tn_tosa_spec tn_model_spec(const tn_model *model, const tn_write_options *options)
{
    const tn_module *module =
        tn_model_module(model, options->compile ? options->compile->signature : NULL);
    tn_tosa_needs needs;
    tn_error ignored;
    bool is_current = model->dialect == TN_DIALECT_TOSA &&
                      (model->tosa_version == TN_V_NONE || model->tosa_version == TN_V1_1);
    tn_module *stated = NULL;
    bool is_draft = is_current && tn_module_clone(module, &stated, &ignored) == TN_OK;
    if (is_draft) {
        tn_tosa_forget_signs(stated);
        is_draft =
            tn_tosa_check(stated, NULL, &needs, &ignored) == TN_OK && needs.spec == TN_SPEC_1_1;
    }
    tn_module_free(stated);
    return is_draft ? TN_SPEC_1_1 : TN_SPEC_1_0;
}

static tn_status note_counted_outputs(const tn_graph *interface, const tn_write_options *options,
                                      tn_error *err)
{
    for (size_t i = 0; i < interface->output_count; i++) {
        const tn_value *output = interface->outputs[i];
        if (!output->is_bound)
            continue;
        tn_fail(err, TN_UNSUPPORTED,
                "output \"%.120s\" is written with all of its %lld rows, and a further output "
                "counts those that hold results",
                output->name, (long long)output->shape.dims[0]);
        if (options->exact)
            return tn_fail(err, TN_UNSUPPORTED, "TOSA has no exact form; without --exact, %s",
                           err->message);
        if (options->notes)
            tn_buffer_printf(options->notes, "note: %s\n", err->message);
    }
    return TN_OK;
}

static tn_status standardise(const tn_model *model, const tn_write_options *options,
                             tn_tosa_version version, tn_standard_model *out_standard,
                             tn_error *err)
{
    *out_standard = (tn_standard_model){0};
    TN_TRY(tn_program_lower(model, options->compile, &out_standard->program, err));
    tn_module *lowered = out_standard->program->tosa;
    tn_tosa_forget_signs(lowered);
    tn_standard_options how = {version == TN_V1_1 ? TN_SPEC_1_1 : TN_SPEC_1_0, options->exact,
                               options->notes, .has_unsigned_types = version < TN_V1_0};
    if (tn_require_contents(lowered, err) != TN_OK ||
        note_counted_outputs(out_standard->program->interface, options, err) != TN_OK ||
        tn_tosa_check(lowered, NULL, NULL, err) != TN_OK ||
        tn_tosa_standardise(lowered, &how, &out_standard->module, err) != TN_OK)
        return tn_error_in_model(err, model);
    if (!lowered->wraps ||
        tn_find_constant_faults(out_standard->module, &(tn_fault_search){0}, err) == TN_OK)
        return TN_OK;
    if (err->status == TN_UNPREDICTABLE) {
        tn_error_within(err, "TOSA cannot express this");
        err->status = TN_UNSUPPORTED;
    }
    return tn_error_in_model(err, model);
}

tn_status tn_model_standardise(const tn_model *model, const tn_write_options *options,
                               tn_tosa_spec spec, tn_standard_model *out_standard, tn_error *err)
{
    return standardise(model, options, spec == TN_SPEC_1_1 ? TN_V1_1 : TN_V1_0, out_standard, err);
}

void tn_standard_model_free(tn_standard_model *standard)
{
    tn_module_free(standard->module);
    tn_program_release(standard->program);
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
        named = tn_tosa_only(tn_model_spec(model, options) == TN_SPEC_1_1 ? TN_V1_1 : TN_V1_0);
    tn_tosa_write_options how = {tn_tosa_newest(named)};

    TN_TRY(tn_check_tosa_choices(model, options, err));
    tn_standard_model standard;
    tn_status status = standardise(model, options, how.version, &standard, err);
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
