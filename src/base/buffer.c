#include "base/buffer.h"

#include <stdio.h>
#include <string.h>

#include "base/checked.h"
#include "base/memory.h"

enum {
    LARGE_BYTES = 64 << 20
};

static bool reserve(tn_buffer *buffer, size_t more)
{
    size_t needed;
    if (!tn_add_size(buffer->size, more, &needed) || needed > PTRDIFF_MAX)
        return false;
    if (needed < buffer->capacity)
        return true;
    /* Spare room counts against memory limits, and a large block grows without being copied. */
    size_t capacity = needed + needed / (needed < LARGE_BYTES ? 2 : 8) + 64;
    char *data = tn_resize(buffer->data, capacity, 1);
    if (!data)
        return false;
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void *tn_buffer_extend(tn_buffer *buffer, size_t size)
{
    buffer->failed = buffer->failed || !reserve(buffer, size);
    if (buffer->failed)
        return NULL;
    char *added = memset(buffer->data + buffer->size, 0, size + 1);
    buffer->size += size;
    return added;
}

void tn_buffer_append(tn_buffer *buffer, const void *bytes, size_t size)
{
    void *added = tn_buffer_extend(buffer, size);
    if (added && size)
        memcpy(added, bytes, size);
}

void tn_buffer_printf(tn_buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *added = tn_buffer_extend(buffer, length < 0 ? SIZE_MAX : (size_t)length);
    if (!added)
        return;
    va_start(args, format);
    vsnprintf(added, (size_t)length + 1, format, args);
    va_end(args);
}

tn_status tn_buffer_status(const tn_buffer *buffer, tn_error *err)
{
    return buffer->failed ? tn_fail_memory(err) : TN_OK;
}

void tn_buffer_free(tn_buffer *buffer)
{
    tn_free(buffer->data);
    *buffer = (tn_buffer){0};
}
