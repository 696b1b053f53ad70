#include "tools/model_files.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "tools/nnpackage.h"

const tn_format tn_tool_formats[] = {
    {"nnpackage", "nnpackage", ".zip", tn_is_nnpackage_zip, tn_read_nnpackage_zip,
     tn_write_nnpackage_zip},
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

static bool has_extension(const char *path, const char *extension)
{
    return extension && strlen(path) >= strlen(extension) &&
           strcasecmp(path + strlen(path) - strlen(extension), extension) == 0;
}

tn_status tn_choose_output_format(const char *name, const char *path, const tn_format **out_format,
                                  tn_error *err)
{
    tn_buffer names = {0};
    const tn_format *format;
    for (size_t i = 0; (format = tn_format_at(tn_tool_formats, i)); i++) {
        if (!format->write)
            continue;
        if (name ? strcasecmp(name, format->name) == 0 : has_extension(path, format->extension))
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

tn_status tn_write_model_file(const tn_model *model, const tn_format *format,
                              const tn_write_options *options, const char *path, tn_error *err)
{
    if (format->write == tn_write_nnpackage_zip && !has_extension(path, format->extension))
        return tn_write_nnpackage_folder(model, path, err);
    tn_buffer contents = {0};
    tn_status status = format->write(format, model, options, &contents, err);
    if (status == TN_OK)
        status = tn_buffer_status(&contents, err);
    if (status == TN_OK)
        status = tn_file_write(path, (tn_bytes[]){tn_buffer_bytes(&contents)}, 1, err);
    tn_buffer_free(&contents);
    return status;
}
