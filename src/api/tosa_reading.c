#include "api/tosa_format.h"

#include "formats/tosa/reader.h"

tn_status tn_read_tosa_model(tn_model *model, tn_bytes bytes, const tn_options *options,
                             tn_error *err)
{
    tn_tosa_dating dating;
    TN_TRY(tn_date_tosa(bytes, options->tosa_versions, &dating, err));
    model->dialect = TN_DIALECT_TOSA;
    model->tosa_version = tn_tosa_likeliest(dating.possible);
    model->version = tn_tosa_version_name(model->tosa_version);
    if (model->tosa_version < TN_V1_0)
        return tn_fail(err, TN_UNSUPPORTED, "TOSA %s cannot be upgraded yet", model->version);
    return tn_read_tosa(bytes, model->path, model->tosa_version, &model->module, err);
}
