/* Dates a .tosa file, reads it, and brings it to the current form. */
#include "formats/tosa/reader.h"
#include "lower/versions/upgrade.h"
#include "model/formats/tosa.h"
#include "tosa/signs.h"
#include "tosa/versions/rules.h"

static tn_status read_as(const tn_model *model, tn_bytes bytes, tn_tosa_versions set,
                         tn_module **out_module, tn_error *err)
{
    tn_tosa_read_options how = {tn_tosa_likeliest(set), model->path};
    TN_TRY(tn_read_tosa(bytes, &how, out_module, err));
    return tn_tosa_upgrade(*out_module, set, err);
}

static tn_status try_reading(const tn_model *model, tn_bytes bytes, tn_tosa_versions set,
                             bool *out_is_valid, tn_error *err)
{
    tn_module *module = NULL;
    tn_status status = read_as(model, bytes, set, &module, err);
    if (status == TN_OK)
        status = tn_tosa_check(module, &(tn_check_options){TN_SPEC_1_1}, NULL, err);
    tn_module_free(module);
    *out_is_valid = status == TN_OK;
    return status == TN_NO_MEMORY ? status : TN_OK;
}

/* Where the file means two things, only the one that is a valid graph can have been meant. */
static tn_status settle_dispute(const tn_model *model, tn_bytes bytes, tn_tosa_dating *dating,
                                tn_error *err)
{
    tn_tosa_versions older = dating->rivals, newer = dating->possible & ~older;
    bool older_is_valid, newer_is_valid;
    TN_TRY(try_reading(model, bytes, older, &older_is_valid, err));
    TN_TRY(try_reading(model, bytes, newer, &newer_is_valid, err));
    if (older_is_valid && newer_is_valid)
        return tn_fail(err, TN_UNSUPPORTED,
                       "the file is valid both as TOSA %s and as %s, which differ in %s; say which "
                       "it is with --tosa-version",
                       tn_tosa_version_name(tn_tosa_likeliest(older)),
                       tn_tosa_version_name(tn_tosa_likeliest(newer)), dating->dispute);
    if (older_is_valid || newer_is_valid)
        tn_dating_narrow(dating, older_is_valid ? older : newer,
                         "the graph is valid with only one reading of %s", dating->dispute);
    return TN_OK;
}

tn_status tn_read_tosa_model(tn_model *model, tn_bytes bytes, const tn_options *options,
                             tn_error *err)
{
    tn_tosa_dating dating;
    TN_TRY(tn_date_tosa(bytes, options->tosa_version, &dating, err));
    if (dating.rivals)
        TN_TRY(settle_dispute(model, bytes, &dating, err));
    model->dialect = TN_DIALECT_TOSA;
    model->tosa_version = tn_tosa_likeliest(dating.possible);
    bool is_certain = dating.possible == tn_tosa_only(model->tosa_version);
    const char *version =
        tn_arena_printf(&model->arena, "%s", tn_versions_text(dating.possible).text);
    const char *evidence = tn_arena_printf(
        &model->arena,
        is_certain ? "%s" : "%s; these give the same results, and the rules of %s apply",
        dating.evidence, tn_tosa_version_name(model->tosa_version));
    if (!version || !evidence)
        return tn_fail_memory(err);
    model->version = version;
    model->evidence = evidence;
    TN_TRY(read_as(model, bytes, dating.possible, &model->module, err));
    return tn_tosa_infer_signs(model->module, err);
}

tn_status tn_bind_tosa_model(const tn_model *model, const tn_options *options,
                             tn_module **out_module, tn_error *err)
{
    const tn_tosa_past *past = model->module->past;
    tn_tosa_read_options how = {model->tosa_version, model->path, options->input_shapes,
                                options->input_shape_count};
    TN_TRY(tn_read_tosa(tn_model_own_bytes(model), &how, out_module, err));
    if (past)
        TN_TRY(tn_tosa_upgrade(*out_module,
                               tn_tosa_only(past->oldest) | tn_tosa_only(past->version), err));
    return tn_tosa_infer_signs(*out_module, err);
}
