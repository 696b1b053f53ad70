/* libsndfile decodes. It is loaded when the first sound comes: with its codecs it would slow the
 * start of every command, and it has no static form for the wheel. */
#include "tools/input/sound.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sndfile.h>
#include <string.h>

#include "base/numbers.h"

#define LIBRARY "libsndfile.so.1"

static struct {
    __typeof__(sf_open_virtual) *open;
    __typeof__(sf_readf_double) *read;
    __typeof__(sf_close) *close;
    __typeof__(sf_strerror) *message;
} sndfile;

/* The library has one place for the reason why a file did not open. */
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

static bool load_library(void)
{
    void *library = sndfile.open ? NULL : dlopen(LIBRARY, RTLD_NOW);
    if (library) {
        *(void **)&sndfile.read = dlsym(library, "sf_readf_double");
        *(void **)&sndfile.close = dlsym(library, "sf_close");
        *(void **)&sndfile.message = dlsym(library, "sf_strerror");
        *(void **)&sndfile.open = dlsym(library, "sf_open_virtual");
    }
    return sndfile.open != NULL;
}

typedef struct source {
    const uint8_t *data;
    sf_count_t size, at;
} source;

static sf_count_t size_of(void *context)
{
    return ((const source *)context)->size;
}

static sf_count_t position_in(void *context)
{
    return ((const source *)context)->at;
}

static sf_count_t seek(sf_count_t offset, int whence, void *context)
{
    source *from = context;
    sf_count_t start = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? from->at : from->size;
    return from->at = start + tn_max(-start, tn_min(offset, from->size - start));
}

static sf_count_t read_from(void *data, sf_count_t size, void *context)
{
    source *from = context;
    size = tn_max(0, tn_min(size, from->size - from->at));
    memcpy(data, from->data + from->at, (size_t)size);
    from->at += size;
    return size;
}

static int bits_of(int format)
{
    switch (format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_S8:
    case SF_FORMAT_PCM_U8: return 8;
    case SF_FORMAT_PCM_16: return 16;
    case SF_FORMAT_PCM_24: return 24;
    case SF_FORMAT_PCM_32: return 32;
    default: return 0;
    }
}

tn_status tn_sound_decode(tn_bytes bytes, tn_sound *sound, double *samples, tn_error *err)
{
    SF_VIRTUAL_IO calls = {size_of, seek, read_from, NULL, position_in};
    source from = {bytes.data, (sf_count_t)bytes.size};
    SF_INFO about = {0};
    SNDFILE *file = NULL;
    pthread_mutex_lock(&opening);
    if (!load_library())
        tn_fail(err, TN_UNSUPPORTED,
                "is a sound, and reading it needs " LIBRARY "; install the package libsndfile1");
    else if (!(file = sndfile.open(&calls, SFM_READ, &about, &from)))
        tn_fail(err, TN_BAD_FILE, "is a sound that cannot be read (%s); save it as plain WAV",
                sndfile.message(NULL));
    pthread_mutex_unlock(&opening);
    if (!file)
        return err->status;
    *sound = (tn_sound){about.frames, about.channels, about.samplerate, bits_of(about.format)};
    bool is_whole = !samples || sndfile.read(file, samples, about.frames) == about.frames;
    sndfile.close(file);
    return is_whole ? TN_OK : tn_fail(err, TN_BAD_FILE, "is a sound that is damaged or cut short");
}
