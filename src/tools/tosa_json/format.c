#include "api/tosa_format.h"
#include "tools/tosa_json/tosa_json.h"

tn_status tn_read_tosa_json(tn_model *model, tn_bytes text, const tn_options *options,
                            tn_error *err)
{
    tn_buffer binary = {0};
    tn_status status = tn_tosa_from_json(text, options->tosa_versions, &binary, err);
    /* The module borrows its constants, so the bytes must live as long as the model. */
    tn_bytes kept = {tn_arena_copy(&model->arena, binary.data, binary.size, 1), binary.size};
    tn_buffer_free(&binary);
    TN_TRY(status);
    return kept.data ? tn_read_tosa_model(model, kept, options, err) : tn_fail_memory(err);
}
