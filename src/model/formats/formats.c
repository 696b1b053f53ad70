#include "model/formats/formats.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "formats/lite/read.h"
#include "model/formats/lite.h"
#include "model/formats/mlir.h"
#include "model/formats/tosa.h"
#include "model/model.h"

/* MLIR text can say 2 GiB of equal weights in one line, and compiling copies them. */
#define SPLAT_ALLOWANCE (UINT64_C(7) << 30)

/* The build option TENON_LEAVE_OUT defines these. What no row names is not linked. */
#ifdef TN_WITHOUT_WRITERS
#define WRITER(function) NULL
#else
#define WRITER(function) function
#endif

/* Rows are tried in order, so those that have no signature to look for come last. */
const tn_format tn_core_formats[] = {
#ifndef TN_WITHOUT_LITE
    {"tflite", "TFLite", ".tflite", tn_is_tflite_file, tn_read_lite_model,
     WRITER(tn_write_tflite_model)},
    {"circle", "Circle", ".circle", tn_is_lite_file, tn_read_lite_model,
     WRITER(tn_write_circle_model)},
#endif
#ifndef TN_WITHOUT_TOSA
    {"tosa", "TOSA", ".tosa", tn_is_tosa_file, tn_read_tosa_model, WRITER(tn_write_tosa_model),
     tn_bind_tosa_model},
    {"tosa-1.0", "TOSA", .write = WRITER(tn_write_tosa_model)},
    {"tosa-1.1", "TOSA", .write = WRITER(tn_write_tosa_model)},
    {"tosa-0.80", "TOSA", .write = WRITER(tn_write_tosa_model)},
    {"tosa-0.80.0", "TOSA", .write = WRITER(tn_write_tosa_model)},
    {"tosa-0.30", "TOSA", .write = WRITER(tn_write_tosa_model)},
#endif
#ifndef TN_WITHOUT_MLIR
    {"mlir", "TOSA MLIR", ".mlir", tn_mlir_recognise, tn_read_mlir_model,
     WRITER(tn_write_mlir_model), tn_bind_mlir_model, SPLAT_ALLOWANCE},
    {"mlir-custom", "TOSA MLIR", .write = WRITER(tn_write_mlir_model)},
#endif
    {0},
};

#if defined(TN_WITHOUT_LITE) || defined(TN_WITHOUT_TOSA) || defined(TN_WITHOUT_MLIR)
const char tn_unread_formats_note[] = "; this build leaves out some formats (TENON_LEAVE_OUT)";
#else
const char tn_unread_formats_note[] = "";
#endif

const tn_format *tn_format_at(const tn_format *more, size_t index)
{
    const tn_format *lists[] = {tn_core_formats, more};
    for (size_t i = 0; i < TN_COUNT_OF(lists); i++)
        for (const tn_format *format = lists[i]; format && format->name; format++)
            if (index-- == 0)
                return format;
    return NULL;
}

bool tn_has_extension(const char *path, const char *extension)
{
    return extension && strlen(path) >= strlen(extension) &&
           strcasecmp(path + strlen(path) - strlen(extension), extension) == 0;
}

tn_status tn_format_for_writing(const tn_format *more, const char *name, const char *path,
                                const tn_format **out_format, tn_error *err)
{
    tn_buffer names = {0};
    const tn_format *format;
    for (size_t i = 0; (format = tn_format_at(more, i)); i++) {
        if (!format->write)
            continue;
        if (name ? strcasecmp(name, format->name) == 0 : tn_has_extension(path, format->extension))
            break;
        tn_buffer_printf(&names, "%s%s", names.size ? ", " : "", format->name);
    }
    if (!format && name)
        tn_fail(err, TN_BAD_ARGUMENT, "cannot write the format '%s'; wanted one of %s", name,
                tn_buffer_text(&names));
    else if (!format)
        tn_fail(err, TN_BAD_ARGUMENT, "%s: the extension names no format; give --to with one of %s",
                path, tn_buffer_text(&names));
    tn_buffer_free(&names);
    *out_format = format;
    return format ? TN_OK : TN_BAD_ARGUMENT;
}

tn_status tn_format_write(const tn_format *format, const tn_model *model,
                          const tn_write_options *options, tn_buffer *out, tn_error *err)
{
    TN_TRY(tn_model_check_file(model, err));
    tn_budget budget;
    tn_model_open_budget(model, 0, &budget);
    tn_callers_mode mode;
    tn_round_to_nearest(&mode);
    tn_status status = format->write(format, model, options, out, err);
    tn_restore_mode(&mode);
    if (status == TN_OK)
        status = tn_buffer_status(out, err);
    TN_TRY(tn_budget_close(&budget, status, err));
    return tn_model_check_file(model, err);
}

tn_status tn_format_write_file(const tn_format *format, const tn_model *model,
                               const tn_write_options *options, const char *path, tn_error *err)
{
    tn_buffer contents = {0};
    tn_write_options how = *options;
    how.path = path;
    tn_status status = tn_format_write(format, model, &how, &contents, err);
    if (status == TN_OK)
        status = tn_file_write(path, (tn_bytes[]){tn_buffer_bytes(&contents)}, 1, err);
    tn_buffer_free(&contents);
    return status;
}
