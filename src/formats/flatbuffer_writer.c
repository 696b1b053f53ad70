#include "formats/flatbuffer_writer.h"

#include <string.h>

#include "base/memory.h"

static uint8_t *address_of(const tn_fb_writer *writer, size_t ref)
{
    return writer->memory + writer->capacity - ref;
}

/* Prepends `size` zeroed bytes, after enough padding to start them at a multiple of `alignment`. */
static uint8_t *prepend(tn_fb_writer *writer, uint64_t size, size_t alignment)
{
    uint64_t total = (writer->size + size + alignment - 1) / alignment * alignment;
    if (writer->status == TN_OK && total > INT32_MAX)
        writer->status = TN_LIMIT;
    if (writer->status != TN_OK)
        return NULL;
    if (total >= writer->capacity) {
        size_t capacity = (size_t)(total + total / 2 + 1024);
        uint8_t *memory = tn_alloc(capacity, 1);
        if (!memory) {
            writer->status = TN_NO_MEMORY;
            return NULL;
        }
        if (writer->size)
            memcpy(memory + capacity - writer->size, address_of(writer, writer->size),
                   writer->size);
        tn_free(writer->memory);
        writer->memory = memory;
        writer->capacity = capacity;
    }
    if (alignment > writer->alignment)
        writer->alignment = alignment;
    writer->size = (size_t)total;
    return address_of(writer, writer->size);
}

static void store(uint8_t *at, uint64_t bits, size_t size)
{
    for (size_t i = 0; at && i < size; i++)
        at[i] = (uint8_t)(bits >> (8 * i));
}

static uint64_t float_bits(tn_fb_type type, double value)
{
    float narrow = (float)value;
    uint32_t narrow_bits;
    uint64_t wide_bits;
    memcpy(&narrow_bits, &narrow, sizeof narrow_bits);
    memcpy(&wide_bits, &value, sizeof wide_bits);
    return type == TN_FB_F64 ? wide_bits : narrow_bits;
}

void tn_fb_put_int(tn_fb_draft *draft, int slot, tn_fb_type type, int64_t value, int64_t fallback)
{
    draft->slots[slot].bits = (uint64_t)value;
    draft->slots[slot].size = value == fallback ? 0 : (uint8_t)tn_fb_size(type);
    draft->slots[slot].is_ref = false;
}

void tn_fb_put_float(tn_fb_draft *draft, int slot, tn_fb_type type, double value, double fallback)
{
    tn_fb_put_int(draft, slot, type, (int64_t)float_bits(type, value),
                  (int64_t)float_bits(type, fallback));
}

void tn_fb_put_ref(tn_fb_draft *draft, int slot, tn_fb_ref child)
{
    tn_fb_put_int(draft, slot, TN_FB_U32, child, 0);
    draft->slots[slot].is_ref = true;
}

/* Most tables of a file share a few layouts, so recent ones are reused. */
static size_t write_vtable(tn_fb_writer *writer, const uint8_t *vtable, size_t size)
{
    size_t remembered = TN_COUNT_OF(writer->recent_vtables);
    for (size_t i = 0; i < writer->vtable_count && i < remembered; i++) {
        tn_fb_ref old = writer->recent_vtables[i];
        if (old >= size && memcmp(address_of(writer, old), vtable, size) == 0)
            return old;
    }
    uint8_t *at = prepend(writer, size, 2);
    if (at) {
        memcpy(at, vtable, size);
        writer->recent_vtables[writer->vtable_count++ % remembered] = (tn_fb_ref)writer->size;
    }
    return writer->size;
}

tn_fb_ref tn_fb_write_table(tn_fb_writer *writer, const tn_fb_draft *draft)
{
    size_t places[TN_FB_MAX_SLOTS] = {0}, slot_count = 0, end = writer->size;
    for (size_t size = 8; size >= 1; size /= 2) {
        for (size_t slot = 0; slot < TN_FB_MAX_SLOTS; slot++) {
            if (draft->slots[slot].size != size)
                continue;
            uint8_t *at = prepend(writer, size, size);
            uint64_t bits = draft->slots[slot].bits;
            store(at, draft->slots[slot].is_ref ? writer->size - bits : bits, size);
            end = slot_count ? end : writer->size - size;
            places[slot] = writer->size;
            slot_count = slot < slot_count ? slot_count : slot + 1;
        }
    }
    if (!prepend(writer, 4, 4))
        return 0;
    size_t table = writer->size, vtable_size = 4 + 2 * slot_count;
    uint8_t vtable[4 + 2 * TN_FB_MAX_SLOTS];
    store(vtable, vtable_size, 2);
    store(vtable + 2, table - end, 2);
    for (size_t slot = 0; slot < slot_count; slot++)
        store(vtable + 4 + 2 * slot, places[slot] ? table - places[slot] : 0, 2);
    size_t vtable_ref = write_vtable(writer, vtable, vtable_size);
    store(address_of(writer, table), (uint64_t)vtable_ref - table, 4);
    return (tn_fb_ref)table;
}

static uint8_t *start_vector(tn_fb_writer *writer, uint64_t bytes, size_t alignment)
{
    return prepend(writer, bytes, alignment < 4 ? 4 : alignment);
}

static tn_fb_ref end_vector(tn_fb_writer *writer, size_t count)
{
    store(prepend(writer, 4, 4), count, 4);
    return (tn_fb_ref)writer->size;
}

tn_fb_ref tn_fb_write_string(tn_fb_writer *writer, const char *text)
{
    size_t length = strlen(text);
    uint8_t *at = start_vector(writer, length + 1, 1);
    if (at)
        memcpy(at, text, length + 1);
    return end_vector(writer, length);
}

tn_fb_ref tn_fb_write_raw(tn_fb_writer *writer, tn_fb_type type, const void *items, size_t count,
                          size_t alignment)
{
    size_t size = tn_fb_size(type);
    uint8_t *at = start_vector(writer, (uint64_t)count * size, alignment > size ? alignment : size);
    if (at && count)
        memcpy(at, items, count * size);
    return end_vector(writer, count);
}

tn_fb_ref tn_fb_write_ints(tn_fb_writer *writer, tn_fb_type type, const int64_t *items,
                           size_t count)
{
    size_t size = tn_fb_size(type);
    uint8_t *at = start_vector(writer, (uint64_t)count * size, size);
    for (size_t i = 0; at && i < count; i++)
        store(at + i * size, (uint64_t)items[i], size);
    return end_vector(writer, count);
}

tn_fb_ref tn_fb_write_floats(tn_fb_writer *writer, tn_fb_type type, const double *items,
                             size_t count)
{
    size_t size = tn_fb_size(type);
    uint8_t *at = start_vector(writer, (uint64_t)count * size, size);
    for (size_t i = 0; at && i < count; i++)
        store(at + i * size, float_bits(type, items[i]), size);
    return end_vector(writer, count);
}

tn_fb_ref tn_fb_write_refs(tn_fb_writer *writer, const tn_fb_ref *items, size_t count)
{
    uint8_t *at = start_vector(writer, (uint64_t)count * 4, 4);
    for (size_t i = 0; at && i < count; i++)
        store(at + i * 4, writer->size - i * 4 - items[i], 4);
    return end_vector(writer, count);
}

void tn_fb_patch_byte(tn_fb_writer *writer, tn_fb_ref at, uint8_t value)
{
    if (writer->status == TN_OK)
        *address_of(writer, at) = value;
}

tn_status tn_fb_finish(tn_fb_writer *writer, tn_fb_ref root, const char *identifier, tn_buffer *out,
                       tn_error *err)
{
    uint8_t *head = start_vector(writer, identifier ? 8 : 4, writer->alignment);
    if (head) {
        store(head, writer->size - root, 4);
        if (identifier)
            memcpy(head + 4, identifier, 4);
        tn_buffer_append(out, head, writer->size);
    }
    tn_status status = writer->status;
    tn_fb_writer_free(writer);
    if (status == TN_LIMIT)
        return tn_fail(err, status, "a FlatBuffer may hold 2 GiB, and this one needs more");
    return status == TN_OK ? tn_buffer_status(out, err) : tn_fail_memory(err);
}

void tn_fb_writer_free(tn_fb_writer *writer)
{
    tn_free(writer->memory);
    *writer = (tn_fb_writer){0};
}
