/* What the pixels of a picture, or the values of an array, stand for. */
#ifndef TN_TOOLS_INPUT_NORMALISATION_H
#define TN_TOOLS_INPUT_NORMALISATION_H

#include "tools/array.h"

#define TN_NORMALISING_FLAGS "--normalize, --mean and --std"

/* One number for all channels, or one for each. A count of 0 means not given. */
typedef struct tn_per_channel {
    size_t count;
    double values[4];
} tn_per_channel;

/* A value x stands for (x - mean) / std. A zeroed one says nothing. */
typedef struct tn_normalisation {
    tn_per_channel mean, std;
    bool is_bgr;        /* the model takes the channels, and the numbers above, in reverse */
    const char *source; /* where the numbers came from, for the note; NULL for the user */
} tn_normalisation;

static inline bool tn_normalises(const tn_normalisation *how)
{
    return how->mean.count || how->std.count;
}

/* The usual ones, by their place in this list. */
#define TN_NORMALISATION_NAMES "0..1|-1..1|0..255|-128..127|imagenet|caffe"
tn_normalisation tn_named_normalisation(int place);

/* For a picture of which the user said nothing: what the metadata (`stated`) or the input's type
 * and range settle. Fails if they do not. `chosen` says nothing where the pixels themselves are
 * the stored values, less 128 for int8. */
tn_status tn_choose_normalisation(const tn_value *tensor, const tn_normalisation *stated,
                                  tn_normalisation *chosen, tn_error *err);

/* Replaces `array`, which has the tensor's shape, with what the tensor stores for it. */
tn_status tn_normalise(tn_array *array, const tn_value *tensor, const tn_normalisation *how,
                       tn_buffer *notes, tn_error *err);

#endif
