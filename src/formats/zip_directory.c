#include "formats/zip_directory.h"

#include <string.h>

enum {
    LOCAL_BYTES = 30,
    CENTRAL_BYTES = 46,
    END_BYTES = 22,
    LOCATOR_64_BYTES = 20,
    END_64_BYTES = 56,
    LOCATOR_64_SIGNATURE = 0x07064b50,
    END_64_SIGNATURE = 0x06064b50,
    EXTRA_64 = 1,
    EXTRA_PADDING = 0xd935,
    VERSION_2_0 = 20,
    NEW_YEAR_1980 = 0x21
};

/* What lies outside `bytes` reads as 0, which no signature is. */
static uint64_t load(tn_bytes bytes, uint64_t at, size_t width)
{
    uint64_t bits = 0;
    for (size_t i = 0; at < bytes.size && width <= bytes.size - at && i < width; i++)
        bits |= (uint64_t)bytes.data[at + i] << (8 * i);
    return bits;
}

static bool cut(tn_bytes bytes, uint64_t at, uint64_t size, tn_bytes *part)
{
    if (at > bytes.size || size > bytes.size - at)
        return false;
    *part = (tn_bytes){bytes.data + at, (size_t)size};
    return true;
}

bool tn_is_zip_file(tn_bytes file)
{
    return load(file, 0, 4) == TN_ZIP_LOCAL_SIGNATURE;
}

/* Finds the central directory, and the archive: the part of the file that offsets count in. */
static bool find_directory(tn_bytes file, tn_bytes *archive, tn_bytes *directory, uint64_t *count)
{
    size_t comment = 0;
    for (;; comment++) {
        if (comment > UINT16_MAX || file.size < END_BYTES + comment)
            return false;
        size_t at = file.size - END_BYTES - comment;
        if (load(file, at, 4) == TN_ZIP_END_SIGNATURE && load(file, at + 20, 2) == comment)
            break;
    }
    uint64_t end = file.size - END_BYTES - comment;
    uint64_t size = load(file, end + 12, 4), offset = load(file, end + 16, 4);
    *count = load(file, end + 10, 2);
    if (load(file, end - LOCATOR_64_BYTES, 4) == LOCATOR_64_SIGNATURE &&
        load(file, end - LOCATOR_64_BYTES - END_64_BYTES, 4) == END_64_SIGNATURE) {
        end -= LOCATOR_64_BYTES + END_64_BYTES;
        *count = load(file, end + 32, 8);
        size = load(file, end + 40, 8);
        offset = load(file, end + 48, 8);
    }
    return size <= end && offset <= end - size && *count <= size / CENTRAL_BYTES &&
           cut(file, end - size, size, directory) &&
           cut(file, end - size - offset, offset, archive);
}

/* A field that is all ones has its value in an extra block. */
static void widen_fields(tn_bytes extra, uint64_t *const fields[3])
{
    for (size_t at = 0; at + 4 <= extra.size; at += 4 + (size_t)load(extra, at + 2, 2)) {
        if (load(extra, at, 2) != EXTRA_64)
            continue;
        for (size_t i = 0, next = at + 4; i < 3; i++) {
            if (*fields[i] == UINT32_MAX) {
                *fields[i] = load(extra, next, 8);
                next += 8;
            }
        }
        return;
    }
}

/* Takes one record off the front of `directory`. */
static bool read_entry(tn_bytes archive, tn_bytes *directory, tn_zip_entry *entry, tn_bytes *name)
{
    tn_bytes record = *directory, extra, local;
    if (load(record, 0, 4) != TN_ZIP_CENTRAL_SIGNATURE ||
        !cut(record, CENTRAL_BYTES, load(record, 28, 2), name) ||
        !cut(record, CENTRAL_BYTES + name->size, load(record, 30, 2), &extra))
        return false;
    uint64_t packed_size = load(record, 20, 4), offset = load(record, 42, 4);
    uint64_t length = CENTRAL_BYTES + name->size + extra.size + load(record, 32, 2);
    *entry = (tn_zip_entry){.method = (int)load(record, 10, 2),
                            .is_encrypted = load(record, 8, 2) & 1,
                            .crc = (uint32_t)load(record, 16, 4),
                            .size = load(record, 24, 4)};
    widen_fields(extra, (uint64_t *[]){&entry->size, &packed_size, &offset});
    return cut(record, length, record.size - length, directory) &&
           cut(archive, offset, archive.size - offset, &local) &&
           load(local, 0, 4) == TN_ZIP_LOCAL_SIGNATURE &&
           cut(local, LOCAL_BYTES + load(local, 26, 2) + load(local, 28, 2), packed_size,
               &entry->packed);
}

tn_status tn_zip_open(tn_arena *arena, tn_bytes file, tn_zip *zip, tn_error *err)
{
    *zip = (tn_zip){0};
    tn_bytes archive, directory, name;
    uint64_t count, packed_total = 0;
    if (!find_directory(file, &archive, &directory, &count))
        return tn_fail(err, TN_BAD_FILE, "the zip archive's directory is missing or damaged");
    tn_zip_entry *entries = TN_NEW(arena, tn_zip_entry, (size_t)count);
    if (!entries)
        return tn_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        /* Entries that overlap could make a small archive stand for any amount of data. */
        if (!read_entry(archive, &directory, &entries[i], &name) ||
            (packed_total += entries[i].packed.size) > archive.size)
            return tn_fail(err, TN_BAD_FILE, "entry %zu of the zip archive is damaged", i);
        entries[i].name = tn_arena_string(arena, (const char *)name.data, name.size);
        if (!entries[i].name)
            return tn_fail_memory(err);
    }
    *zip = (tn_zip){entries, (size_t)count};
    return TN_OK;
}

const tn_zip_entry *tn_zip_find(const tn_zip *zip, const char *name)
{
    for (size_t i = 0; i < zip->count; i++)
        if (strcmp(zip->entries[i].name, name) == 0)
            return &zip->entries[i];
    return NULL;
}

static void put(tn_buffer *out, uint64_t bits, size_t width)
{
    uint8_t *at = tn_buffer_extend(out, width);
    for (size_t i = 0; at && i < width; i++)
        at[i] = (uint8_t)(bits >> (8 * i));
}

/* The fields that an entry's two headers share. The date is fixed, so that output repeats. */
static void put_description(tn_buffer *out, const tn_zip_entry *entry, size_t extra_size)
{
    enum {
        NAME_IS_UTF8 = 1 << 11
    };
    put(out, VERSION_2_0, 2);
    put(out, NAME_IS_UTF8 | entry->is_encrypted, 2);
    put(out, (uint64_t)entry->method, 2);
    put(out, (uint64_t)NEW_YEAR_1980 << 16, 4);
    put(out, entry->crc, 4);
    put(out, entry->packed.size, 4);
    put(out, entry->size, 4);
    put(out, strlen(entry->name), 2);
    put(out, extra_size, 2);
}

static void append_entry(const tn_zip_entry *entry, tn_buffer *out, tn_buffer *directory)
{
    size_t name_size = strlen(entry->name);
    put(directory, TN_ZIP_CENTRAL_SIGNATURE, 4);
    put(directory, VERSION_2_0, 2);
    put_description(directory, entry, 0);
    tn_buffer_extend(directory, 10); /* comment, disk and attributes */
    put(directory, out->size, 4);
    tn_buffer_append(directory, entry->name, name_size);

    size_t padding = 2 + (0 - (out->size + LOCAL_BYTES + name_size + 6)) % 16;
    put(out, TN_ZIP_LOCAL_SIGNATURE, 4);
    put_description(out, entry, 4 + padding);
    tn_buffer_append(out, entry->name, name_size);
    put(out, EXTRA_PADDING, 2);
    put(out, padding, 2);
    tn_buffer_extend(out, padding);
    tn_buffer_append(out, entry->packed.data, entry->packed.size);
}

tn_status tn_zip_append(const tn_zip *zip, tn_buffer *out, tn_error *err)
{
    tn_buffer directory = {0};
    bool fits = zip->count < UINT16_MAX;
    for (size_t i = 0; i < zip->count && fits; i++) {
        fits = zip->entries[i].size < UINT32_MAX;
        append_entry(&zip->entries[i], out, &directory);
    }
    size_t offset = out->size;
    tn_buffer_append(out, tn_buffer_text(&directory), directory.size);
    put(out, TN_ZIP_END_SIGNATURE, 8);
    put(out, zip->count, 2);
    put(out, zip->count, 2);
    put(out, directory.size, 4);
    put(out, offset, 4);
    put(out, 0, 2);
    out->failed |= directory.failed;
    tn_buffer_free(&directory);
    if (!fits || (uint64_t)out->size >> 32)
        return tn_fail(err, TN_LIMIT, "a zip archive may be written with up to 4 GiB");
    return tn_buffer_status(out, err);
}
