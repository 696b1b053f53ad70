#include "formats/flatbuffer.h"

#include <inttypes.h>
#include <string.h>

/* A sound file needs about one unit for each byte of its tables, however often it is walked. */
enum {
    WORK_PER_BYTE = 64,
    LEAST_WORK = 1 << 20
};

size_t tn_fb_size(tn_fb_type type)
{
    static const uint8_t sizes[] = {
        [TN_FB_BOOL] = 1, [TN_FB_I8] = 1,     [TN_FB_U8] = 1,   [TN_FB_I16] = 2, [TN_FB_U16] = 2,
        [TN_FB_I32] = 4,  [TN_FB_U32] = 4,    [TN_FB_I64] = 8,  [TN_FB_U64] = 8, [TN_FB_F32] = 4,
        [TN_FB_F64] = 8,  [TN_FB_STRING] = 4, [TN_FB_TABLE] = 4};
    return sizes[type];
}

bool tn_fb_has_identifier(tn_bytes file, const char *identifier)
{
    return file.size >= 8 && memcmp(file.data + 4, identifier, 4) == 0;
}

static bool within_file(tn_fb_reader *reader, uint64_t at, uint64_t size, const char *what)
{
    if (reader->status == TN_OK && (at > reader->file.size || size > reader->file.size - at))
        reader->status = tn_fail(reader->err, TN_BAD_FILE,
                                 "truncated or damaged: %s needs %" PRIu64 " bytes at byte %" PRIu64
                                 ", but the file has %zu",
                                 what, size, at, reader->file.size);
    return reader->status == TN_OK;
}

static bool require(tn_fb_reader *reader, bool holds, uint64_t at, const char *complaint)
{
    if (reader->status == TN_OK && !holds)
        reader->status =
            tn_fail(reader->err, TN_BAD_FILE, "damaged at byte %" PRIu64 ": %s", at, complaint);
    return reader->status == TN_OK;
}

bool tn_fb_spend(tn_fb_reader *reader, uint64_t at, uint64_t work)
{
    if (!require(reader, work <= reader->work_left, at,
                 "its tables point at the same data many times over"))
        return false;
    reader->work_left -= work;
    return true;
}

static inline int64_t load(tn_fb_reader *reader, uint64_t at, tn_fb_type type)
{
    size_t size = tn_fb_size(type);
    if (!within_file(reader, at, size, "a field"))
        return 0;
    uint64_t bits = 0;
    const uint8_t *bytes = reader->file.data + at;
    switch (size) { /* little-endian, as the weights that are read in place need too */
    case 1: bits = *bytes; break;
    case 2: memcpy(&bits, bytes, 2); break;
    case 4: memcpy(&bits, bytes, 4); break;
    default: memcpy(&bits, bytes, 8); break;
    }
    switch (type) {
    case TN_FB_BOOL: return bits != 0;
    case TN_FB_I8: return (int8_t)bits;
    case TN_FB_I16: return (int16_t)bits;
    case TN_FB_I32: return (int32_t)bits;
    default: return (int64_t)bits;
    }
}

static double load_float(tn_fb_reader *reader, uint64_t at, tn_fb_type type)
{
    int64_t bits = load(reader, at, type);
    uint32_t low_bits = (uint32_t)bits;
    double wide;
    float narrow;
    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &low_bits, sizeof narrow);
    return type == TN_FB_F64 ? wide : narrow;
}

/* Where the offset stored at `at` leads. Offsets only go forward, so they cannot form a cycle. */
static uint64_t follow(tn_fb_reader *reader, uint64_t at)
{
    int64_t offset = load(reader, at, TN_FB_U32);
    require(reader, offset >= 4, at, "an offset points at itself");
    return at + (uint64_t)offset;
}

static tn_fb_table table_through(tn_fb_reader *reader, uint64_t link)
{
    tn_fb_table absent = {reader};
    uint64_t at = follow(reader, link);
    if (!within_file(reader, at, 4, "a table") || !tn_fb_spend(reader, at, 8))
        return absent;
    int64_t vtable = (int64_t)at - load(reader, at, TN_FB_I32);
    if (!require(reader, vtable >= 0, at, "a table's field list lies before the file"))
        return absent;
    uint64_t vtable_size = (uint64_t)load(reader, (uint64_t)vtable, TN_FB_U16);
    if (!require(reader, vtable_size >= 4, (uint64_t)vtable, "a field list is too short") ||
        !within_file(reader, (uint64_t)vtable, vtable_size, "a table's field list"))
        return absent;
    return (tn_fb_table){reader, (size_t)at, (size_t)vtable, (size_t)(vtable_size - 4) / 2};
}

static tn_fb_vector vector_through(tn_fb_reader *reader, uint64_t link, tn_fb_type type)
{
    uint64_t at = follow(reader, link);
    uint64_t count = (uint64_t)load(reader, at, TN_FB_U32);
    if (!within_file(reader, at + 4, count * tn_fb_size(type), "a list"))
        return (tn_fb_vector){reader, 0, 0, type};
    return (tn_fb_vector){reader, (size_t)at + 4, (size_t)count, type};
}

static const char *string_through(tn_fb_reader *reader, uint64_t link)
{
    tn_fb_vector text = vector_through(reader, link, TN_FB_U8);
    size_t end = text.at + text.count;
    if (!require(reader, load(reader, end, TN_FB_U8) == 0, end, "a string has no end") ||
        !tn_fb_spend(reader, text.at, 1 + text.count / 8))
        return "";
    return (const char *)reader->file.data + text.at;
}

tn_fb_table tn_fb_open(tn_fb_reader *reader, tn_bytes file, tn_error *err)
{
    *reader = (tn_fb_reader){file, TN_OK, err, LEAST_WORK + (uint64_t)file.size * WORK_PER_BYTE};
    return table_through(reader, 0);
}

/* The field's position, or 0 when it is absent. */
static uint64_t field(tn_fb_table table, int slot)
{
    if (slot < 0 || (size_t)slot >= table.slot_count)
        return 0;
    int64_t offset = load(table.reader, table.vtable + 4 + 2 * (size_t)slot, TN_FB_U16);
    return offset ? table.at + (uint64_t)offset : 0;
}

bool tn_fb_has(tn_fb_table table, int slot)
{
    return field(table, slot) != 0;
}

size_t tn_fb_field_at(tn_fb_table table, int slot)
{
    return (size_t)field(table, slot);
}

int tn_fb_next_field(tn_fb_table table, int first)
{
    for (int slot = first; (size_t)slot < table.slot_count; slot++) {
        if (!tn_fb_spend(table.reader, table.vtable, 1))
            break;
        if (field(table, slot))
            return slot;
    }
    return -1;
}

size_t tn_fb_field_room(tn_fb_table table, int slot)
{
    uint64_t at = field(table, slot);
    if (!at)
        return 0;
    uint64_t end = table.at + (uint64_t)load(table.reader, table.vtable + 2, TN_FB_U16);
    for (int other = 0; other < TN_FB_MAX_PROBED_SLOTS; other++) {
        uint64_t next = field(table, other);
        if (next > at && next < end)
            end = next;
    }
    return end > at ? (size_t)(end - at) : 0;
}

int64_t tn_fb_int(tn_fb_table table, int slot, tn_fb_type type, int64_t fallback)
{
    uint64_t at = field(table, slot);
    return at ? load(table.reader, at, type) : fallback;
}

double tn_fb_float(tn_fb_table table, int slot, tn_fb_type type, double fallback)
{
    uint64_t at = field(table, slot);
    return at ? load_float(table.reader, at, type) : fallback;
}

const char *tn_fb_string(tn_fb_table table, int slot)
{
    uint64_t at = field(table, slot);
    return at ? string_through(table.reader, at) : "";
}

tn_fb_table tn_fb_child(tn_fb_table table, int slot)
{
    uint64_t at = field(table, slot);
    return at ? table_through(table.reader, at) : (tn_fb_table){table.reader};
}

tn_fb_vector tn_fb_list(tn_fb_table table, int slot, tn_fb_type item_type)
{
    uint64_t at = field(table, slot);
    return at ? vector_through(table.reader, at, item_type)
              : (tn_fb_vector){table.reader, 0, 0, item_type};
}

/* The item's position, or 0 after a failure. */
static uint64_t item(tn_fb_vector vector, size_t index)
{
    if (!require(vector.reader, index < vector.count, vector.at, "an index is past a list's end") ||
        !tn_fb_spend(vector.reader, vector.at, 1))
        return 0;
    return vector.at + index * tn_fb_size(vector.type);
}

int64_t tn_fb_int_at(tn_fb_vector vector, size_t index)
{
    return load(vector.reader, item(vector, index), vector.type);
}

double tn_fb_float_at(tn_fb_vector vector, size_t index)
{
    return load_float(vector.reader, item(vector, index), vector.type);
}

const char *tn_fb_string_at(tn_fb_vector vector, size_t index)
{
    return string_through(vector.reader, item(vector, index));
}

tn_fb_table tn_fb_table_at(tn_fb_vector vector, size_t index)
{
    return table_through(vector.reader, item(vector, index));
}

tn_bytes tn_fb_bytes(tn_fb_vector vector)
{
    if (!vector.at)
        return (tn_bytes){0};
    return (tn_bytes){vector.reader->file.data + vector.at, vector.count * tn_fb_size(vector.type)};
}

tn_bytes tn_fb_range(tn_fb_reader *reader, uint64_t offset, uint64_t size)
{
    if (!within_file(reader, offset, size, "a tensor's data"))
        return (tn_bytes){0};
    return (tn_bytes){reader->file.data + offset, (size_t)size};
}
