#include <inttypes.h>

#include "formats/flatbuffer.h"
#include "formats/lite/read.h"
#include "lite/details.h"
#include "model/formats/lite.h"

bool tn_is_tflite_file(tn_bytes bytes)
{
    return tn_fb_has_identifier(bytes, "TFL3");
}

tn_status tn_read_lite_model(tn_model *model, tn_bytes bytes, const tn_options *options,
                             tn_error *err)
{
    (void)options;
    model->dialect = TN_DIALECT_LITE;
    TN_TRY(tn_read_lite(bytes, &model->module, err));
    uint32_t version = tn_lite_model_of(model->module)->version;
    if (version && !(model->version = tn_arena_printf(&model->arena, "%" PRIu32, version)))
        return tn_fail_memory(err);
    return TN_OK;
}
