#include "tools/metadata.h"

#include <math.h>
#include <string.h>

#include "formats/flatbuffer.h"
#include "lite/details.h"
#include "tools/zip.h"

/* Slots and codes of tflite-support's metadata_schema.fbs. */
enum {
    MODEL_SUBGRAPHS = 3,
    SUBGRAPH_INPUTS = 2,
    SUBGRAPH_OUTPUTS = 3,
    TENSOR_CONTENT = 3,
    TENSOR_PROCESS_UNITS = 4,
    TENSOR_FILES = 6,
    CONTENT_KIND = 0,
    CONTENT_PROPERTIES = 1,
    KIND_AUDIO = 4,
    AUDIO_SAMPLE_RATE = 0,
    UNIT_KIND = 0,
    UNIT_OPTIONS = 1,
    KIND_NORMALIZATION = 1,
    NORMALIZATION_MEAN = 0,
    NORMALIZATION_STD = 1,
    FILE_NAME = 0,
    FILE_TYPE = 2,
    TYPE_AXIS_LABELS = 2
};

static tn_bytes find_metadata(const tn_model *model)
{
    if (model->dialect != TN_DIALECT_LITE)
        return (tn_bytes){0};
    const tn_lite_model *details = tn_lite_model_of(model->module);
    for (size_t i = 0; i < details->metadata_count; i++)
        if (details->metadata[i].name && strcmp(details->metadata[i].name, "TFLITE_METADATA") == 0)
            return details->metadata[i].bytes;
    return (tn_bytes){0};
}

/* The entry for one input or output; empty if anything on the way is missing. */
static tn_fb_table open_entry(tn_fb_reader *reader, const tn_model *model, int side, size_t index,
                              tn_error *err)
{
    tn_fb_table root = tn_fb_open(reader, find_metadata(model), err);
    tn_fb_table graph = tn_fb_table_at(tn_fb_list(root, MODEL_SUBGRAPHS, TN_FB_TABLE), 0);
    return tn_fb_table_at(tn_fb_list(graph, side, TN_FB_TABLE), index);
}

static bool read_numbers(tn_fb_table table, int slot, bool may_be_zero, tn_per_channel *numbers)
{
    tn_fb_vector list = tn_fb_list(table, slot, TN_FB_F32);
    if (list.count == 0 || list.count > TN_COUNT_OF(numbers->values))
        return false;
    for (numbers->count = 0; numbers->count < list.count; numbers->count++) {
        double value = numbers->values[numbers->count] = tn_fb_float_at(list, numbers->count);
        if (!isfinite(value) || (value == 0 && !may_be_zero))
            return false;
    }
    return true;
}

tn_normalisation tn_metadata_normalisation(const tn_model *model, size_t input)
{
    tn_fb_reader reader;
    tn_error ignored;
    tn_fb_vector units = tn_fb_list(open_entry(&reader, model, SUBGRAPH_INPUTS, input, &ignored),
                                    TENSOR_PROCESS_UNITS, TN_FB_TABLE);
    for (size_t i = 0; i < units.count; i++) {
        tn_fb_table unit = tn_fb_table_at(units, i), options = tn_fb_child(unit, UNIT_OPTIONS);
        tn_normalisation found = {.source = "the model's metadata"};
        if (tn_fb_int(unit, UNIT_KIND, TN_FB_U8, 0) == KIND_NORMALIZATION &&
            read_numbers(options, NORMALIZATION_MEAN, true, &found.mean) &&
            read_numbers(options, NORMALIZATION_STD, false, &found.std))
            return found;
    }
    return (tn_normalisation){0};
}

uint32_t tn_metadata_sample_rate(const tn_model *model, size_t input)
{
    tn_fb_reader reader;
    tn_error ignored;
    tn_fb_table content =
        tn_fb_child(open_entry(&reader, model, SUBGRAPH_INPUTS, input, &ignored), TENSOR_CONTENT);
    if (tn_fb_int(content, CONTENT_KIND, TN_FB_U8, 0) != KIND_AUDIO)
        return 0;
    return (uint32_t)tn_fb_int(tn_fb_child(content, CONTENT_PROPERTIES), AUDIO_SAMPLE_RATE,
                               TN_FB_U32, 0);
}

tn_labels tn_metadata_labels(const tn_model *model, size_t output, tn_arena *arena)
{
    tn_fb_reader reader;
    tn_error ignored;
    tn_fb_vector files = tn_fb_list(open_entry(&reader, model, SUBGRAPH_OUTPUTS, output, &ignored),
                                    TENSOR_FILES, TN_FB_TABLE);
    for (size_t i = 0; i < files.count; i++) {
        tn_fb_table file = tn_fb_table_at(files, i);
        tn_bytes text;
        tn_labels labels;
        if (tn_fb_int(file, FILE_TYPE, TN_FB_I8, 0) == TYPE_AXIS_LABELS &&
            tn_zip_extract(arena, tn_lite_model_of(model->module)->file,
                           tn_fb_string(file, FILE_NAME), &text, &ignored) == TN_OK &&
            tn_labels_parse(arena, text, &labels, &ignored) == TN_OK)
            return labels;
    }
    return (tn_labels){0};
}
