/* Tells the kinds of input file apart. Raw data has no mark, so it is what is left. */
#include "tools/inputs.h"

#include <string.h>

#include "model/formats/formats.h"
#include "tools/input/readers.h"
#include "tools/npy.h"

static bool is_named_raw(const char *path)
{
    return tn_has_extension(path, ".bin") || tn_has_extension(path, ".raw");
}

static bool is_named_text(const char *path)
{
    return tn_has_extension(path, ".csv") || tn_has_extension(path, ".tsv") ||
           tn_has_extension(path, ".txt") || tn_has_extension(path, ".json");
}

static tn_status read_raw(tn_input_file file, const tn_value *tensor,
                          const tn_input_options *options, tn_array *array, tn_error *err)
{
    tn_bytes bytes = file.bytes;
    if (bytes.size != tn_value_bytes(tensor))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "is no .npy file, picture, sound or text, and has %zu bytes; as raw data, "
                       "input \"%s\" (%s %s) takes %zu",
                       bytes.size, tensor->name, tn_dtype_label(tensor->dtype),
                       tn_shape_text(&tensor->shape).text, tn_value_bytes(tensor));
    if (tn_normalises(&options->asked))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "is raw data, which is taken as it is; leave out " TN_NORMALISING_FLAGS);
    TN_TRY(tn_array_create_for(tensor, array, err));
    memcpy(array->data, bytes.data, bytes.size);
    for (size_t i = 0; tensor->dtype == TN_BOOL && i < bytes.size; i++)
        ((uint8_t *)array->data)[i] = bytes.data[i] != 0;
    return TN_OK;
}

static tn_input_reader *reader_for(tn_input_file file)
{
    if (tn_sound_kind(file))
        return tn_sound_input;
    if (tn_is_picture_file(file))
        return tn_picture_input;
    return is_named_text(file.path) || tn_looks_like_a_list(file.bytes) ? tn_text_input : NULL;
}

bool tn_is_picture_file(tn_input_file file)
{
    return tn_picture_kind(file.path, file.bytes) != NULL;
}

tn_status tn_parse_input(tn_input_file file, const tn_value *tensor,
                         const tn_input_options *options, tn_array *array, tn_buffer *notes,
                         tn_error *err)
{
    *array = (tn_array){0};
    tn_bytes bytes = file.bytes;
    if (tn_is_npy(bytes)) {
        TN_TRY(tn_npy_parse(bytes, array, err));
        return tn_fit_values(array, tensor, options, notes, err);
    }
    bool has_raw_size = bytes.size == tn_value_bytes(tensor);
    if (has_raw_size && (!bytes.size || (is_named_raw(file.path) && !tn_sound_kind(file))))
        return read_raw(file, tensor, options, array, err);
    if (bytes.size >= 4 && memcmp(bytes.data, "PK\3\4", 4) == 0)
        return tn_fail(err, TN_BAD_FILE,
                       "is an archive (.npz, a spreadsheet or a zip); save each input with "
                       "numpy.save, or as CSV");
    tn_input_reader *read = reader_for(file);
    const char *advice = read ? NULL : tn_failed_download_advice(bytes);
    if (advice)
        return tn_fail(err, TN_BAD_FILE, "%s", advice);
    if (!read)
        return read_raw(file, tensor, options, array, err);
    tn_status status = read(file, tensor, options, array, notes, err);
    if (status == TN_OK || !has_raw_size || read == tn_sound_input || is_named_text(file.path))
        return status;
    return tn_fail(err, status, "%s; if it is raw data, end its name in .bin", err->message);
}
