/* Bytes: a borrowed range, and a buffer that grows. */
#ifndef TN_BASE_BUFFER_H
#define TN_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct tn_bytes {
    const uint8_t *data;
    size_t size;
} tn_bytes;

/* A zeroed tn_buffer is empty and ready. Running out of memory sets `failed` and makes later
 * calls do nothing, so a writer checks once, at its end. A NUL always follows the contents. */
typedef struct tn_buffer {
    char *data;
    size_t size, capacity;
    bool failed;
} tn_buffer;

/* Appends `size` zeroed bytes and returns them, or NULL. */
void *tn_buffer_extend(tn_buffer *buffer, size_t size);
void tn_buffer_append(tn_buffer *buffer, const void *bytes, size_t size);
void tn_buffer_printf(tn_buffer *buffer, const char *format, ...) TN_PRINTF(2, 3);
tn_status tn_buffer_status(const tn_buffer *buffer, tn_error *err);
void tn_buffer_free(tn_buffer *buffer);

static inline const char *tn_buffer_text(const tn_buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

static inline tn_bytes tn_buffer_bytes(const tn_buffer *buffer)
{
    return (tn_bytes){(const uint8_t *)tn_buffer_text(buffer), buffer->size};
}

#endif
