#include "tools/zip.h"

#include <inttypes.h>
#include <limits.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"

enum {
    ALWAYS_ALLOWED_BYTES = 256 << 20,
    MOST_EXPANSION = 100
};

static uint32_t checksum(tn_bytes bytes)
{
    return (uint32_t)crc32_z(0, bytes.data, bytes.size);
}

/* zlib counts in 32 bits. */
static uInt next_chunk(const uint8_t *next, const uint8_t *end)
{
    return (size_t)(end - next) < UINT_MAX ? (uInt)(end - next) : UINT_MAX;
}

static void *allocate(void *unused, uInt count, uInt size)
{
    (void)unused;
    return tn_alloc(count, size);
}

static void release(void *unused, void *block)
{
    (void)unused;
    tn_free(block);
}

/* Z_STREAM_END if the stream fills `room` exactly. */
static int inflate_into(tn_bytes packed, uint8_t *room, size_t size)
{
    z_stream stream = {
        .next_in = packed.data, .next_out = room, .zalloc = allocate, .zfree = release};
    int result = inflateInit2(&stream, -MAX_WBITS);
    while (result == Z_OK) {
        stream.avail_in = next_chunk(stream.next_in, packed.data + packed.size);
        stream.avail_out = next_chunk(stream.next_out, room + size);
        result = inflate(&stream, Z_NO_FLUSH);
    }
    if (result == Z_STREAM_END && stream.next_out != room + size)
        result = Z_DATA_ERROR;
    inflateEnd(&stream);
    return result;
}

static tn_status unpack(tn_arena *arena, const tn_zip_entry *entry, tn_bytes *contents,
                        tn_error *err)
{
    if (entry->is_encrypted)
        return tn_fail(err, TN_UNSUPPORTED, "it is encrypted; unpack the archive first");
    if (entry->method != TN_ZIP_STORED && entry->method != TN_ZIP_DEFLATED)
        return tn_fail(err, TN_UNSUPPORTED,
                       "it is packed by method %d, wanted deflate; unpack the archive first",
                       entry->method);
    if (entry->size > PTRDIFF_MAX ||
        (entry->size > ALWAYS_ALLOWED_BYTES && entry->size / MOST_EXPANSION > entry->packed.size))
        return tn_fail(err, TN_LIMIT,
                       "its %zu bytes would unpack to %" PRIu64
                       ", past the limit of %d MiB or %d times its size; unpack the archive first",
                       entry->packed.size, entry->size, ALWAYS_ALLOWED_BYTES >> 20, MOST_EXPANSION);
    *contents = entry->packed;
    if (entry->method == TN_ZIP_DEFLATED) {
        uint8_t *room = tn_arena_alloc(arena, (size_t)entry->size, 1);
        int result = room ? inflate_into(entry->packed, room, (size_t)entry->size) : Z_MEM_ERROR;
        if (result == Z_MEM_ERROR)
            return tn_fail_memory(err);
        if (result != Z_STREAM_END)
            return tn_fail(err, TN_BAD_FILE, "it does not unpack to its %" PRIu64 " bytes",
                           entry->size);
        *contents = (tn_bytes){room, (size_t)entry->size};
    }
    if (contents->size != entry->size || checksum(*contents) != entry->crc)
        return tn_fail(err, TN_BAD_FILE, "it does not match its checksum");
    return TN_OK;
}

tn_status tn_zip_unpack(tn_arena *arena, const tn_zip_entry *entry, tn_bytes *contents,
                        tn_error *err)
{
    if (unpack(arena, entry, contents, err) == TN_OK)
        return TN_OK;
    *contents = (tn_bytes){0};
    return tn_error_within(err, "zip entry \"%.200s\"", entry->name);
}

tn_status tn_zip_extract(tn_arena *arena, tn_bytes file, const char *name, tn_bytes *contents,
                         tn_error *err)
{
    tn_zip zip;
    TN_TRY(tn_zip_open(arena, file, &zip, err));
    const tn_zip_entry *entry = tn_zip_find(&zip, name);
    if (!entry)
        return tn_fail(err, TN_BAD_FILE, "the zip archive has no entry \"%.200s\"", name);
    return tn_zip_unpack(arena, entry, contents, err);
}

tn_zip_entry tn_zip_stored(const char *name, tn_bytes contents)
{
    return (tn_zip_entry){name, TN_ZIP_STORED, false, checksum(contents), contents.size, contents};
}
