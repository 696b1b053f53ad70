/* The directory of a zip archive, which may follow other data, as the files that go with a TFLite
 * model do. Unpacking needs zlib, and is in tools/zip.h. A name may be any text, so it is no
 * safe path. */
#ifndef TN_FORMATS_ZIP_DIRECTORY_H
#define TN_FORMATS_ZIP_DIRECTORY_H

#include "base/arena.h"
#include "base/buffer.h"

enum {
    TN_ZIP_LOCAL_SIGNATURE = 0x04034b50,
    TN_ZIP_CENTRAL_SIGNATURE = 0x02014b50,
    TN_ZIP_END_SIGNATURE = 0x06054b50,
    TN_ZIP_STORED = 0,
    TN_ZIP_DEFLATED = 8
};

typedef struct tn_zip_entry {
    const char *name;
    int method;
    bool is_encrypted;
    uint32_t crc;
    uint64_t size; /* unpacked, as the archive claims */
    tn_bytes packed;
} tn_zip_entry;

typedef struct tn_zip {
    const tn_zip_entry *entries;
    size_t count;
} tn_zip;

/* Whether the file starts as an archive does. */
bool tn_is_zip_file(tn_bytes file);

/* The result lives in `arena` and borrows from `file`. */
tn_status tn_zip_open(tn_arena *arena, tn_bytes file, tn_zip *zip, tn_error *err);
/* NULL when there is none. */
const tn_zip_entry *tn_zip_find(const tn_zip *zip, const char *name);

/* Appends an archive of entries that are packed already. Offsets count from the start of `out`,
 * and contents start at multiples of 16. TN_LIMIT means that `out` would pass 4 GiB. */
tn_status tn_zip_append(const tn_zip *zip, tn_buffer *out, tn_error *err);

#endif
