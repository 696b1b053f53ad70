#include <string.h>

#include "move.h"

enum {
    COPY_BLOCK = 64
};

/* `size` bytes as two moves of `move` bytes, which may overlap. Each move is a constant, and so one
 * instruction; a `move` of 0 leaves it to memcpy. */
static inline void copy_element(size_t move, size_t size, char *to, const char *from)
{
    memcpy(to, from, move ? move : size);
    if (move && size > move)
        memcpy(to + size - move, from + size - move, move);
}

static inline void copy_line(size_t move, size_t size, char *TN_RESTRICT to, ptrdiff_t to_stride,
                             const char *from, ptrdiff_t from_stride, int32_t count)
{
    if (to_stride == (ptrdiff_t)size && from_stride == 0) {
        for (int32_t i = 0; i < count; i++)
            copy_element(move, size, to + (size_t)i * size, from);
    } else {
        for (int32_t i = 0; i < count; i++)
            copy_element(move, size, to + i * to_stride, from + i * from_stride);
    }
}

static inline void copy_plane(size_t move, size_t size, const tn_copy_layer *copy, char *to,
                              const char *from, int32_t rows)
{
    int32_t last = copy->rank - 1, columns = copy->counts[last];
    ptrdiff_t to_down = copy->to_strides[last - 1], to_across = copy->to_strides[last];
    ptrdiff_t from_down = copy->from_strides[last - 1], from_across = copy->from_strides[last];
    int32_t block = from_down == (ptrdiff_t)size && from_across ? (int32_t)COPY_BLOCK : columns;
    for (int32_t column = 0; column < columns; column += block)
        for (int32_t row = 0; row < rows; row++)
            copy_line(move, size, to + row * to_down + column * to_across, to_across,
                      from + row * from_down + column * from_across, from_across,
                      tn_least(block, columns - column));
}

static void copy_axes(const tn_copy_layer *copy, int32_t axis, int32_t count, char *to,
                      const char *from)
{
    if (axis < copy->rank - 2) {
        for (int32_t i = 0; i < count; i++)
            copy_axes(copy, axis + 1, copy->counts[axis + 1], to + i * copy->to_strides[axis],
                      from + i * copy->from_strides[axis]);
        return;
    }
    size_t size = (size_t)copy->size;
    if (size == 1)
        copy_plane(1, 1, copy, to, from, count);
    else if (size == 4)
        copy_plane(4, 4, copy, to, from, count);
    else if (size < 4)
        copy_plane(2, size, copy, to, from, count);
    else if (size < 8)
        copy_plane(4, size, copy, to, from, count);
    else if (size < 16)
        copy_plane(8, size, copy, to, from, count);
    else if (size <= 32)
        copy_plane(16, size, copy, to, from, count);
    else
        copy_plane(0, size, copy, to, from, count);
}

int tn_copy(const void *layer, const tn_call *call)
{
    const tn_copy_layer *copy = (const tn_copy_layer *)layer;
    copy_axes(copy, 0, call->end - call->begin,
              (char *)call->operands[1] + (copy->to_start + call->begin * copy->to_strides[0]),
              (const char *)call->operands[0] +
                  (copy->from_start + call->begin * copy->from_strides[0]));
    return 0;
}
