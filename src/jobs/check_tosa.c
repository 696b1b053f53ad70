/* tn_model_check_tosa, which is the job of `check` under a public name. */
#include <string.h>

#include <tenon/builder.h>

#include "api/api.h"
#include "jobs/verdict.h"
#include "model/formats/tosa.h"
#include "passes/tosa/constant_faults.h"
#include "tosa/check.h"

static tn_status parse_target(const char *version, const char *level, const char *features,
                              tn_check_options *target, tn_error *err)
{
    if (version && strcmp(version, "1.0") != 0 && strcmp(version, "1.1") != 0)
        return tn_fail(err, TN_BAD_ARGUMENT, "the version is '%.80s'; wanted 1.0 or 1.1", version);
    TN_TRY(tn_parse_target(level, (tn_words){&features, features != NULL}, target, err));
    target->spec = version && strcmp(version, "1.0") == 0 ? TN_SPEC_1_0 : TN_SPEC_1_1;
    return TN_OK;
}

/* Fails with the first of the gravest findings. */
static tn_status check_as_stated(const tn_model *model, const tn_check_options *target,
                                 tn_error *err)
{
    tn_verdict verdict;
    tn_status status = tn_model_judge(model, &(tn_options){0}, target, &verdict, err);
    for (size_t i = 0; status == TN_OK && verdict.status != TN_OK && i < verdict.finding_count;
         i++) {
        const tn_finding *finding = &verdict.findings[i];
        if (finding->status != verdict.status)
            continue;
        status = tn_fail(err, finding->status, "%s", finding->message);
        if (finding->origin.op_name)
            tn_error_at(err, &finding->origin);
    }
    tn_verdict_free(&verdict);
    return status;
}

/* Any other model than one of TOSA 1.0 or later is judged as it would be saved. */
static tn_status check(const tn_model *model, const tn_check_options *target, tn_error *err)
{
    TN_TRY(tn_model_check_file(model, err));
    if (model->dialect == TN_DIALECT_TOSA &&
        (model->tosa_version == TN_V_NONE || model->tosa_version >= TN_V1_0))
        return check_as_stated(model, target, err);
    tn_standard_model standard;
    tn_status status =
        tn_model_standardise(model, &(tn_write_options){0}, target->spec, &standard, err);
    if (status == TN_OK)
        status = tn_tosa_check(standard.module, target, NULL, err);
    if (status == TN_OK)
        status = tn_find_constant_faults(standard.module, &(tn_fault_search){true}, err);
    tn_standard_model_free(&standard);
    return status;
}

tn_status tn_model_check_tosa(const tn_model *model, const char *version, const char *level,
                              const char *features)
{
    TN_NEED(model);
    tn_error err;
    tn_check_options target = {0};
    tn_status status = parse_target(version, level, features, &target, &err);
    if (status == TN_OK)
        status = check(model, &target, &err);
    return tn_publish(status, &err);
}
