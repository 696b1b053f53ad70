#include "api/formats.h"

#include "api/api.h"
#include "api/lite_format.h"
#include "api/tosa_format.h"
#include "formats/lite/read.h"

/* Rows are tried in order, so those that have no signature to look for come last. */
const tn_format tn_core_formats[] = {
    {"tflite", "TFLite", ".tflite", tn_is_tflite_file, tn_read_lite_model, tn_write_tflite_model},
    {"circle", "Circle", ".circle", tn_is_lite_file, tn_read_lite_model, tn_write_circle_model},
    {"tosa", "TOSA", ".tosa", tn_is_tosa_file, tn_read_tosa_model},
    {0},
};

const tn_format *tn_format_at(const tn_format *more, size_t index)
{
    const tn_format *lists[] = {tn_core_formats, more};
    for (size_t i = 0; i < TN_COUNT_OF(lists); i++)
        for (const tn_format *format = lists[i]; format && format->name; format++)
            if (index-- == 0)
                return format;
    return NULL;
}
