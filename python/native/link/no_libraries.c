/* Stands in for tools/model_files.c where Jansson and zlib are missing. Its formats say so. */
#include "tools/model_files.h"

#include <string.h>
#include <sys/stat.h>

#ifndef TN_MISSING_PACKAGES
#define TN_MISSING_PACKAGES "Jansson and zlib"
#endif

static tn_status refuse(const char *title, tn_error *err)
{
    return tn_fail(err, TN_UNSUPPORTED,
                   "%s needs libraries that this build lacks; install " TN_MISSING_PACKAGES
                   ", then install tenon-nn again",
                   title);
}

/* Other archives, such as Keras's and PyTorch's, are left to be named for what they are. */
static bool is_nnpackage(tn_bytes bytes)
{
    static const char name[] = "metadata/MANIFEST";
    if (bytes.size < 2 || memcmp(bytes.data, "PK", 2) != 0)
        return false;
    for (size_t end = bytes.size; end >= strlen(name); end--)
        if (memcmp(bytes.data + end - strlen(name), name, strlen(name)) == 0)
            return true;
    return false;
}

static bool is_json(tn_bytes bytes)
{
    size_t at = 0;
    while (at < bytes.size && bytes.data[at] && strchr(" \t\r\n\xef\xbb\xbf", bytes.data[at]))
        at++;
    return at < bytes.size && bytes.data[at] == '{';
}

static tn_status refuse_reading(tn_model *model, tn_bytes bytes, const tn_options *options,
                                tn_error *err)
{
    (void)bytes, (void)options;
    return refuse(model->format->title, err);
}

static tn_status refuse_writing(const tn_format *format, const tn_model *model,
                                const tn_write_options *options, tn_buffer *out, tn_error *err)
{
    (void)model, (void)options, (void)out;
    return refuse(format->title, err);
}

const tn_format tn_tool_formats[] = {
    {"nnpackage", "nnpackage", ".zip", is_nnpackage, refuse_reading, refuse_writing},
    {"json", "JSON", ".json", is_json, refuse_reading, refuse_writing},
    {0},
};

tn_status tn_open_model_file(const char *path, const tn_options *options, tn_model **out_model,
                             tn_error *err)
{
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISDIR(about.st_mode))
        return tn_model_open(path, options, tn_tool_formats, out_model, err);
    *out_model = NULL;
    refuse("an nnpackage folder", err);
    return tn_error_within(err, "%s", path);
}

tn_status tn_choose_output_format(const char *name, const char *path, const tn_format **out_format,
                                  tn_error *err)
{
    return tn_format_for_writing(tn_tool_formats, name, path, out_format, err);
}

tn_status tn_write_model_file(const tn_model *model, const tn_format *format,
                              const tn_write_options *options, const char *path, tn_error *err)
{
    return tn_format_write_file(format, model, options, path, err);
}
