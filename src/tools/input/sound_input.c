/* A sound as a model's input: its length, its channels, and what its samples stand for. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "model/formats/formats.h"
#include "tools/input/readers.h"
#include "tools/input/sound.h"

static bool has_at(tn_bytes bytes, size_t offset, const char *word)
{
    return bytes.size >= offset + strlen(word) &&
           memcmp(bytes.data + offset, word, strlen(word)) == 0;
}

const char *tn_sound_kind(tn_input_file file)
{
    static const struct {
        const char *name, *start, *at_8;
    } kinds[] = {
        {"WAV", "RIFF", "WAVE"}, {"WAV", "RIFX", "WAVE"}, {"WAV", "RF64", "WAVE"},
        {"AIFF", "FORM", "AIF"}, {"FLAC", "fLaC", ""},    {"Ogg", "OggS", ""},
    };
    for (size_t i = 0; i < TN_COUNT_OF(kinds); i++)
        if (has_at(file.bytes, 0, kinds[i].start) && has_at(file.bytes, 8, kinds[i].at_8))
            return kinds[i].name;
    return tn_has_extension(file.path, ".mp3")   ? "MP3"
           : tn_has_extension(file.path, ".wav") ? "WAV"
                                                 : NULL;
}

bool tn_sound_length(tn_input_file file, int64_t *frames)
{
    tn_sound sound = {0};
    tn_error ignored;
    bool is_sound =
        tn_sound_kind(file) && tn_sound_decode(file.bytes, &sound, NULL, &ignored) == TN_OK;
    *frames = sound.frames;
    return is_sound;
}

typedef struct wave_layout {
    int64_t frames, channels;
    bool channels_first;
} wave_layout;

/* One long axis, and perhaps one of a few channels. */
static bool find_layout(const tn_shape *shape, wave_layout *layout)
{
    enum {
        MAX_CHANNELS = 8
    };
    int64_t sizes[TN_MAX_RANK] = {1, 1};
    int count = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] != 1)
            sizes[count++] = shape->dims[axis];
    bool first = sizes[0] < sizes[1];
    *layout = (wave_layout){sizes[first], sizes[!first], first};
    return count <= 2 && layout->channels <= MAX_CHANNELS;
}

static tn_status check_fit(const tn_sound *sound, const wave_layout *layout, const tn_value *tensor,
                           uint32_t rate, tn_error *err)
{
    if (rate && (uint32_t)sound->rate != rate)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "is sampled at %d Hz, and the model takes %u Hz; resample it, as with "
                       "`sox IN -r %u OUT.wav`",
                       sound->rate, rate, rate);
    if (layout->channels > 1 && sound->channels != layout->channels)
        return tn_fail(err, TN_BAD_ARGUMENT, "has %d channel%s, and input \"%s\" %s takes %" PRId64,
                       sound->channels, sound->channels == 1 ? "" : "s", tensor->name,
                       tn_shape_text(&tensor->shape).text, layout->channels);
    if (sound->frames != layout->frames)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "is a sound of %" PRId64 " samples, and input \"%s\" takes %" PRId64
                       "; if that is a waveform, cut or pad the sound, as with "
                       "`sox IN OUT.wav pad 0 %" PRId64 "s trim 0 %" PRId64 "s`",
                       sound->frames, tensor->name, layout->frames, layout->frames, layout->frames);
    return TN_OK;
}

/* What a sample of -1 to 1 becomes, where the input's type and range settle that. */
static bool choose_normalisation(const tn_sound *sound, const tn_value *tensor,
                                 tn_normalisation *how)
{
    double least, most, full = 1, zero = 0;
    int bits = tn_dtype_bits(tensor->dtype);
    bool is_settled = tn_dtype_is_float(tensor->dtype);
    if (tn_real_range(tensor, &least, &most)) {
        full = bits == 16 && fabs(most / 32768 - 1) < 0.01 ? 32768 : 1;
        is_settled = least < 0 && most > 0 && fmax(-least, most) <= 2 * full;
    } else if (!is_settled && !tn_is_quantised(tensor)) {
        full = ldexp(1, bits - 1);
        zero = tn_dtype_is_unsigned(tensor->dtype) ? -1 : 0;
        is_settled = tensor->dtype == TN_INT16 || bits == sound->bits;
    }
    *how = (tn_normalisation){{1, {zero}}, {1, {1 / full}}};
    return is_settled;
}

/* One channel takes the mean of them all. */
static void arrange(const tn_sound *sound, const double *samples, const wave_layout *layout,
                    double *values)
{
    size_t frames = (size_t)sound->frames, channels = (size_t)sound->channels;
    for (size_t frame = 0; frame < frames; frame++) {
        for (size_t c = 0; c < channels; c++, samples++) {
            if (layout->channels == 1)
                values[frame] += *samples / (double)channels;
            else
                values[layout->channels_first ? c * frames + frame : frame * channels + c] =
                    *samples;
        }
    }
}

static tn_status read_samples(tn_bytes bytes, tn_sound *sound, const wave_layout *layout,
                              const tn_value *tensor, tn_array *array, tn_error *err)
{
    TN_TRY(tn_array_create(TN_FLOAT64, &tensor->shape, array, err));
    if (sound->channels == layout->channels && !layout->channels_first)
        return tn_sound_decode(bytes, sound, array->data, err);
    tn_array all;
    TN_TRY(tn_array_create(TN_FLOAT64, &TN_SHAPE_OF(sound->frames, sound->channels), &all, err));
    tn_status status = tn_sound_decode(bytes, sound, all.data, err);
    if (status == TN_OK)
        arrange(sound, all.data, layout, array->data);
    tn_array_free(&all);
    return status;
}

tn_status tn_sound_input(tn_input_file file, const tn_value *tensor,
                         const tn_input_options *options, tn_array *array, tn_buffer *notes,
                         tn_error *err)
{
    const char *advice = tn_failed_download_advice(file.bytes);
    if (advice)
        return tn_fail(err, TN_BAD_FILE, "%s", advice);
    tn_sound sound = {0};
    TN_TRY(tn_sound_decode(file.bytes, &sound, NULL, err));
    wave_layout layout;
    tn_normalisation how = options->asked;
    if (!find_layout(&tensor->shape, &layout) || !tn_takes_real_numbers(tensor) ||
        (!tn_normalises(&how) && !choose_normalisation(&sound, tensor, &how)))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "is a sound, and input \"%s\" (%s %s) does not have a waveform's shape and "
                       "range; compute the features that the model takes, and save them as .npy",
                       tensor->name, tn_dtype_label(tensor->dtype),
                       tn_shape_text(&tensor->shape).text);
    TN_TRY(check_fit(&sound, &layout, tensor, options->sample_rate, err));
    TN_TRY(read_samples(file.bytes, &sound, &layout, tensor, array, err));
    tn_buffer_printf(notes, "%" PRId64 " samples of %s at %d Hz%s, as values of -1 to 1; ",
                     sound.frames, tn_sound_kind(file), sound.rate,
                     sound.channels != layout.channels ? ", made mono" : "");
    return tn_normalise(array, tensor, &how, notes, err);
}
