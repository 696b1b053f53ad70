#include "tools/model_files.h"

#include <sys/stat.h>

#include "model/formats/tosa.h"
#include "tools/nnpackage.h"
#include "tools/tosa_json/tosa_json.h"

const tn_format tn_tool_formats[] = {
    {"nnpackage", "nnpackage", ".zip", tn_is_nnpackage_zip, tn_read_nnpackage_zip,
     tn_write_nnpackage_zip},
    {"json", "TOSA JSON", ".json", tn_is_tosa_json, tn_read_tosa_json, tn_write_tosa_json,
     tn_bind_tosa_model},
    {0},
};

tn_status tn_open_model_file(const char *path, const tn_options *options, tn_model **out_model,
                             tn_error *err)
{
    struct stat about;
    if (stat(path, &about) == 0 && S_ISDIR(about.st_mode))
        return tn_open_nnpackage_folder(path, options, out_model, err);
    return tn_model_open(path, options, tn_tool_formats, out_model, err);
}

tn_status tn_choose_output_format(const char *name, const char *path, const tn_format **out_format,
                                  tn_error *err)
{
    return tn_format_for_writing(tn_tool_formats, name, path, out_format, err);
}

tn_status tn_write_model_file(const tn_model *model, const tn_format *format,
                              const tn_write_options *options, const char *path, tn_error *err)
{
    if (format->write == tn_write_nnpackage_zip && !tn_path_is_stream(path) &&
        !tn_has_extension(path, format->extension))
        return tn_write_nnpackage_folder(model, path, err);
    size_t models = (model->borrowed_from ? model->borrowed_from : model)->packaged_models;
    if (models > 1 && format->write != tn_write_nnpackage_zip && options->notes)
        tn_buffer_printf(options->notes,
                         "note: only the first of the package's %zu models is written\n", models);
    return tn_format_write_file(format, model, options, path, err);
}
