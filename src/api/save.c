#include <tenon/builder.h>

#include "api/api.h"

static tn_status save(const tn_model *model, const tn_options *options, const char *path,
                      const char *format)
{
    tn_error err;
    const tn_format *row;
    tn_status status = tn_format_for_writing(NULL, format, path, &row, &err);
    if (status == TN_OK)
        status = tn_format_write_file(row, model, &(tn_write_options){options}, path, &err);
    return tn_publish(status, &err);
}

tn_status tn_model_save(const tn_model *model, const char *path, const char *format)
{
    TN_NEED(model);
    TN_NEED(path);
    return save(model, NULL, path, format);
}

tn_status tn_model_save_with(const tn_model *model, const tn_options *options, const char *path,
                             const char *format)
{
    TN_NEED(model);
    TN_NEED(path);
    return save(model, options, path, format);
}
