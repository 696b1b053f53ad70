/* Sound files. */
#ifndef TN_TOOLS_INPUT_SOUND_H
#define TN_TOOLS_INPUT_SOUND_H

#include "base/buffer.h"

typedef struct tn_sound {
    int64_t frames;
    int channels, rate;
    int bits; /* of a sample in the file; 0 unless those are plain integers */
} tn_sound;

/* With `samples` NULL this only fills `sound`. A second call may then pass room for them all. They
 * come a frame at a time, and run from -1 to 1. */
tn_status tn_sound_decode(tn_bytes bytes, tn_sound *sound, double *samples, tn_error *err);

#endif
