#include "model/formats/tosa.h"
#include "tools/tosa_json/tosa_json.h"

tn_status tn_read_tosa_json(tn_model *model, tn_bytes text, const tn_options *options,
                            tn_error *err)
{
    tn_buffer binary = {0};
    tn_status status = tn_tosa_from_json(text, options->tosa_version, &binary, err);
    /* The module borrows its constants, so the bytes must live as long as the model. */
    tn_bytes kept = {tn_arena_copy(&model->arena, binary.data, binary.size, 1), binary.size};
    tn_buffer_free(&binary);
    TN_TRY(status);
    model->unpacked = kept;
    return kept.data ? tn_read_tosa_model(model, kept, options, err) : tn_fail_memory(err);
}

tn_status tn_write_tosa_json(const tn_format *format, const tn_model *model,
                             const tn_write_options *options, tn_buffer *out, tn_error *err)
{
    (void)format;
    bool is_draft = tn_model_spec(model, options) == TN_SPEC_1_1;
    tn_buffer binary = {0};
    tn_status status = tn_write_tosa_model(&(tn_format){is_draft ? "tosa-1.1" : "tosa"}, model,
                                           options, &binary, err);
    if (status == TN_OK)
        status = tn_tosa_to_json(tn_buffer_bytes(&binary), is_draft ? TN_V1_1 : TN_V1_0, out, err);
    tn_buffer_free(&binary);
    return status;
}
