#include "formats/lite/write.h"
#include "model/formats/lite.h"
#include "passes/lite/fused_tanh.h"

static tn_status write_module(const tn_module *module, tn_lite_format format, tn_buffer *out,
                              tn_error *err)
{
    tn_module *translated;
    TN_TRY(tn_translate_fused_tanh(module, format, &translated, err));
    tn_status status = tn_write_lite(translated ? translated : module, format, false, out, err);
    tn_module_free(translated);
    return status;
}

static tn_status write_model(const tn_model *model, tn_lite_format format, tn_buffer *out,
                             tn_error *err)
{
    tn_status status =
        model->dialect == TN_DIALECT_LITE
            ? write_module(model->module, format, out, err)
            : tn_fail(err, TN_UNSUPPORTED,
                      "a TOSA model cannot become TFLite or Circle; convert the file it came from");
    return status == TN_OK ? TN_OK : tn_error_in_model(err, model);
}

tn_status tn_write_tflite_model(const tn_format *format, const tn_model *model,
                                const tn_write_options *options, tn_buffer *out, tn_error *err)
{
    (void)format, (void)options;
    return write_model(model, TN_LITE_FORMAT_TFLITE, out, err);
}

tn_status tn_write_circle_model(const tn_format *format, const tn_model *model,
                                const tn_write_options *options, tn_buffer *out, tn_error *err)
{
    (void)format, (void)options;
    return write_model(model, TN_LITE_FORMAT_CIRCLE, out, err);
}
