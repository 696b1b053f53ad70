#include "kernels/tuned/moves.h"

#include "kernels/simd/bytes.h"
#include "kernels/vector/loops.h"

enum {
    LONG_ELEMENT = 2048, /* from here on, libc knows best */
    COLUMNS_IN_BLOCK = 64,
    BYTES_IN_BLOCK = 128 /* of each row that a transposition writes in one pass */
};

/* What is XORed into eight bytes. */
typedef uint64_t flip_mask;

TEMPLATE flip_mask mask_of(const uint8_t flips[2])
{
    return (uint8_t)(flips[0] ^ flips[1]) * UINT64_C(0x0101010101010101);
}

/* `move` bytes, a power of two up to a vector. Without `from`, they are the mask's own. */
TEMPLATE void move_once(int move, bool reads, char *to, const char *from, flip_mask mask)
{
#define MOVE_AS(type)                                                                              \
    {                                                                                              \
        type value = {0};                                                                          \
        if (reads)                                                                                 \
            memcpy(&value, from, sizeof value);                                                    \
        value ^= mask;                                                                             \
        memcpy(to, &value, sizeof value);                                                          \
    }                                                                                              \
    break
    typedef uint64_t two __attribute__((vector_size(16)));
    typedef uint64_t four __attribute__((vector_size(32)));
    typedef uint64_t eight __attribute__((vector_size(64)));
    switch (move) {
    case 1: MOVE_AS(uint8_t);
    case 2: MOVE_AS(uint16_t);
    case 4: MOVE_AS(uint32_t);
    case 8: MOVE_AS(uint64_t);
    case 16: MOVE_AS(two);
    case 32: MOVE_AS(four);
    default: MOVE_AS(eight);
    }
#undef MOVE_AS
}

/* In moves of the size that BY_MOVE gives, of which the last may overlap the one before. */
TEMPLATE void move_element(int move, bool reads, ptrdiff_t size, char *to, const char *from,
                           flip_mask mask)
{
    if (move > 0 && move <= VECTOR_BYTES) {
        move_once(move, reads, to, from, mask);
        if (move > 1 && size > move)
            move_once(move, reads, to + size - move, from + (reads ? size - move : 0), mask);
    } else if (move == 0 && reads && !mask) {
        memcpy(to, from, (size_t)size);
    } else {
        const ptrdiff_t last = size - 2 * VECTOR_BYTES;
        for (ptrdiff_t at = 0; at < last; at += 2 * VECTOR_BYTES)
            UNROLLED (i, 2)
                move_once(VECTOR_BYTES, reads, to + at + i * VECTOR_BYTES,
                          from + (reads ? at + i * VECTOR_BYTES : 0), mask);
        UNROLLED (i, 2)
            move_once(VECTOR_BYTES, reads, to + last + i * VECTOR_BYTES,
                      from + (reads ? last + i * VECTOR_BYTES : 0), mask);
    }
}

/* Calls a template with the constant `move` that suits elements of this size. */
#define BY_MOVE(size, function, ...)                                                               \
    ((size) >= LONG_ELEMENT      ? function(0, __VA_ARGS__)                                        \
     : (size) > 2 * VECTOR_BYTES ? function(2 * VECTOR_BYTES, __VA_ARGS__)                         \
     : (size) >= VECTOR_BYTES    ? function(VECTOR_BYTES, __VA_ARGS__)                             \
     : (size) >= 32              ? function(32, __VA_ARGS__)                                       \
     : (size) >= 16              ? function(16, __VA_ARGS__)                                       \
     : (size) >= 8               ? function(8, __VA_ARGS__)                                        \
     : (size) >= 4               ? function(4, __VA_ARGS__)                                        \
     : (size) >= 2               ? function(2, __VA_ARGS__)                                        \
                                 : function(1, __VA_ARGS__))

/* The last two axes of a copy. */
typedef struct plane {
    tn_move_axis down, across;
    ptrdiff_t size, spread;
    flip_mask mask;
    const tn_picks *picks;
    const char *input_end;
} plane;

typedef void plane_loop(const plane *p, char *to, const char *from);

TEMPLATE void move_line(int move, const plane *p, char *to, const char *from, int32_t count)
{
    /* Where the next element follows on, one longer move will do. */
    if (move > 1 && move < 16 && p->size > move && p->across.to == p->size &&
        p->across.from >= p->size) {
        _Pragma("GCC unroll 4") for (; count > 1; count--, to += p->size, from += p->across.from)
            move_once(2 * move, true, to, from, p->mask);
    }
    _Pragma("GCC unroll 2") for (int32_t i = 0; i < count; i++)
        move_element(move, true, p->size, to + i * (ptrdiff_t)p->across.to,
                     from + i * (ptrdiff_t)p->across.from, p->mask);
}

TEMPLATE void move_plane(int move, plane p, char *to, const char *from)
{
    const int32_t block = p.down.from == p.size && p.across.from && p.size < COLUMNS_IN_BLOCK
                              ? COLUMNS_IN_BLOCK
                              : p.across.count;
    for (ptrdiff_t column = 0; column < p.across.count; column += block)
        for (ptrdiff_t row = 0; row < p.down.count; row++)
            move_line(move, &p, to + row * p.down.to + column * p.across.to,
                      from + row * p.down.from + column * p.across.from,
                      tn_least(block, p.across.count - (int32_t)column));
}

static void copy_elements(const plane *p, char *to, const char *from)
{
    BY_MOVE(p->size, move_plane, *p, to, from);
}

TEMPLATE flip_mask repeated(ptrdiff_t size, const char *from)
{
    uint16_t two;
    uint32_t four;
    uint64_t eight;
    switch (size) {
    case 1: return (uint8_t)*from * UINT64_C(0x0101010101010101);
    case 2: return *(uint16_t *)memcpy(&two, from, 2) * UINT64_C(0x0001000100010001);
    case 4: return *(uint32_t *)memcpy(&four, from, 4) * UINT64_C(0x0000000100000001);
    default: return *(uint64_t *)memcpy(&eight, from, 8);
    }
}

TEMPLATE void spread_plane(int move, plane p, char *to, const char *from)
{
    for (ptrdiff_t row = 0; row < p.down.count; row++, to += p.down.to) {
        const char *line = from + row * p.down.from;
        const flip_mask first = repeated(p.spread, line) ^ p.mask;
        for (ptrdiff_t i = 0; i < p.across.count; i++)
            move_element(move, false, p.size, to + i * p.across.to, from,
                         p.across.from ? repeated(p.spread, line + i * p.across.from) ^ p.mask
                                       : first);
    }
}

static void spread_elements(const plane *p, char *to, const char *from)
{
    BY_MOVE(p->size, spread_plane, *p, to, from);
}

/* Each segment is a square of elements, and lies further across than the one before. */
TEMPLATE void transpose_tile(int size, int segments, const plane *p, char *to, const char *from)
{
    const int side = TN_PIECE / size;
    const ptrdiff_t from_across = p->across.from, to_down = p->down.to;
    vector rows[TN_PIECE], zipped[TN_PIECE];
    UNROLLED (i, side) {
        rows[i] = load_segments(from, segments > 1 ? side * from_across : 0);
        from += from_across;
        OPAQUE(from);
    }
    UNROLLED (round, __builtin_ctz((unsigned)side)) {
        UNROLLED (i, side)
            zipped[i] = zip(size, i % 2, rows[i / 2], rows[(side + i) / 2]);
        UNROLLED (i, side)
            rows[i] = zipped[i];
    }
    UNROLLED (i, side) {
        const vector row = rows[i] ^ (uint32_t)p->mask;
        if (segments > 1)
            store(to, row);
        else
            store_piece(to, (piece)segment_of(0, row));
        to += to_down;
        OPAQUE(to);
    }
}

/* The last tile along each axis overlaps the one before. */
TEMPLATE void transpose_tiles(int size, int segments, plane p, char *to, const char *from)
{
    const int32_t height = TN_PIECE / size, width = height * segments;
    const int32_t block = BYTES_IN_BLOCK / size;
    for (int32_t first = 0; first < p.across.count; first += block) {
        for (int32_t y = 0; y < p.down.count; y += height) {
            const ptrdiff_t row = tn_least(y, p.down.count - height);
            for (int32_t x = first; x < tn_least(first + block, p.across.count); x += width) {
                const ptrdiff_t column = tn_least(x, p.across.count - width);
                transpose_tile(size, segments, &p, to + row * p.down.to + column * size,
                               from + row * size + column * p.across.from);
            }
        }
    }
}

TEMPLATE void transpose_plane(int size, const plane *p, char *to, const char *from)
{
    if (p->across.count * size >= VECTOR_BYTES)
        transpose_tiles(size, SEGMENTS, *p, to, from);
    else if (SEGMENTS > 1)
        transpose_tiles(size, 1, *p, to, from);
}

static void transpose_elements(const plane *p, char *to, const char *from)
{
    switch (p->size) {
    case 1: transpose_plane(1, p, to, from); break;
    case 2: transpose_plane(2, p, to, from); break;
    case 4: transpose_plane(4, p, to, from); break;
    default: transpose_plane(8, p, to, from);
    }
}

/* No `windows` stands for one that overreaches. */
TEMPLATE piece picked(int windows, const plane *p, const tn_picks *picks, const char *from)
{
    piece result = (piece){0} + (uint8_t)p->mask;
    UNROLLED (i, windows + !windows) {
        const char *window = from + picks->starts[i];
        result ^= pick_bytes(windows ? load_piece(window) : load_piece_before(window, p->input_end),
                             load_piece(picks->indices[i]));
    }
    return result;
}

TEMPLATE vector picked_segments(int windows, const plane *p, const tn_picks *picks,
                                const char *from, ptrdiff_t step)
{
    vector result = broadcast((uint32_t)p->mask);
    UNROLLED (i, windows)
        result ^= shuffle_segments(load_segments(from + picks->starts[i], step),
                                   load_segments((const char *)picks->indices[i], 0));
    return result;
}

/* A line's last vector overlaps the one before. */
TEMPLATE void pick_vectors(int windows, plane p, char *to, const char *from)
{
    const tn_picks picks = *p.picks;
    const ptrdiff_t step = picks.elements * (ptrdiff_t)p.across.from;
    const ptrdiff_t last = p.across.count * p.size - VECTOR_BYTES;
    const ptrdiff_t source =
        (p.across.count - SEGMENTS * picks.elements) * (ptrdiff_t)p.across.from;
    for (ptrdiff_t row = 0; row < p.down.count; row++, to += p.down.to) {
        const char *line = from + row * p.down.from, *next = line;
        for (ptrdiff_t at = 0; at < last; at += VECTOR_BYTES, next += SEGMENTS * step)
            store(to + at, picked_segments(windows, &p, &picks, next, step));
        store(to + last, picked_segments(windows, &p, &picks, line + source, step));
    }
}

/* Likewise, where a piece has from 8 to 16 bytes. */
TEMPLATE void pick_pieces(int windows, plane p, char *to, const char *from)
{
    const tn_picks picks = *p.picks;
    const ptrdiff_t bytes = picks.elements * p.size, end = p.across.count * p.size;
    const ptrdiff_t step = picks.elements * (ptrdiff_t)p.across.from;
    const ptrdiff_t source = (p.across.count - picks.elements) * (ptrdiff_t)p.across.from;
    const ptrdiff_t safe = end - (bytes < TN_PIECE ? TN_PIECE - 1 : TN_PIECE);
    for (ptrdiff_t row = 0; row < p.down.count; row++, to += p.down.to) {
        const char *line = from + row * p.down.from, *next = line;
        for (ptrdiff_t at = 0; at < safe; at += bytes, next += step)
            store_piece(to + at, picked(windows, &p, &picks, next));
        const piece rest = picked(windows, &p, &picks, line + source);
        move_element(8, true, bytes, to + end - bytes, (const char *)&rest, 0);
    }
}

TEMPLATE void pick_plane(int windows, const plane *p, char *to, const char *from)
{
    if (windows && p->picks->elements * p->size == TN_PIECE &&
        p->across.count * p->size >= VECTOR_BYTES)
        pick_vectors(windows, *p, to, from);
    else
        pick_pieces(windows, *p, to, from);
}

static void pick_elements(const plane *p, char *to, const char *from)
{
    switch (p->picks->overreaches ? 0 : p->picks->windows) {
    case 0: pick_plane(0, p, to, from); break;
    case 1: pick_plane(1, p, to, from); break;
    case 2: pick_plane(2, p, to, from); break;
    case 3: pick_plane(3, p, to, from); break;
    default: pick_plane(TN_MOST_WINDOWS, p, to, from);
    }
}

static void copy_planes(const tn_tuned_copy *copy, const plane *p, int32_t axis, int32_t count,
                        char *to, const char *from)
{
    static plane_loop *const loops[] = {[TN_COPY_ELEMENTS] = copy_elements,
                                        [TN_COPY_SPREAD] = spread_elements,
                                        [TN_COPY_TRANSPOSE] = transpose_elements,
                                        [TN_COPY_PICK] = pick_elements};
    if (axis == copy->rank - 2) {
        loops[copy->method](p, to, from);
        return;
    }
    for (ptrdiff_t i = 0; i < count; i++)
        copy_planes(copy, p, axis + 1, copy->axes[axis + 1].count, to + i * copy->axes[axis].to,
                    from + i * copy->axes[axis].from);
}

int LOOP(copy_box)(const void *layer, const tn_call *call)
{
    const tn_tuned_copy *copy = layer;
    const tn_move_axis outer = copy->axes[0];
    const char *input = call->operands[0];
    const int32_t first = call->begin * copy->part;
    const int32_t end =
        (call->end + 1) * copy->part > outer.count ? outer.count : call->end * copy->part;
    plane p = {copy->axes[copy->rank - 2],
               copy->axes[copy->rank - 1],
               copy->size,
               copy->spread,
               mask_of(copy->flips),
               copy->picks,
               input + (copy->picks ? copy->picks->input_end : 0)};
    if (copy->rank == 2)
        p.down.count = end - first;
    copy_planes(copy, &p, 0, end - first,
                (char *)call->operands[1] + (copy->to_start + first * outer.to),
                input + (copy->from_start + first * outer.from));
    return 0;
}

TEMPLATE int gather_by(int move, tn_gather_layer gather, flip_mask mask, const tn_call *call)
{
    const int32_t *indices = call->operands[1];
    const ptrdiff_t size = gather.row_bytes;
    char *to = (char *)call->operands[2] + call->begin * size;
    for (int32_t i = call->begin, batch = i / gather.indices; i < call->end; batch++) {
        const int32_t end = tn_least(call->end, (batch + 1) * gather.indices);
        const char *rows = (const char *)call->operands[0] + batch * size * gather.rows;
        for (; i < end; i++, to += size) {
            if ((uint32_t)indices[i] >= (uint32_t)gather.rows)
                return 1;
            move_element(move, true, size, to, rows + indices[i] * size, mask);
        }
    }
    return 0;
}

int LOOP(gather_elements)(const void *layer, const tn_call *call)
{
    const tn_tuned_gather *gather = layer;
    return BY_MOVE(gather->layer.row_bytes, gather_by, gather->layer, mask_of(gather->flips), call);
}

TEMPLATE void pick_pixels(int move, const tn_tuned_nearest *nearest, char *to, const char *from)
{
    const int32_t *columns = nearest->columns;
    const ptrdiff_t size = nearest->layer.channels;
    const flip_mask mask = mask_of(nearest->flips);
    for (ptrdiff_t i = 0, count = nearest->layer.x.out; i < count; i++)
        move_element(move, true, size, to + i * size, from + columns[i], mask);
}

int LOOP(nearest_pixels)(const void *layer, const tn_call *call)
{
    const tn_tuned_nearest *nearest = layer;
    const tn_resize_layer *resize = &nearest->layer;
    const ptrdiff_t pixel = resize->channels, row_bytes = pixel * resize->x.out;
    char *to = (char *)call->operands[1] + call->begin * row_bytes;
    for (int32_t row = call->begin, previous = -1; row < call->end; row++, to += row_bytes) {
        const int32_t y = tn_nearest_side(&resize->y, tn_row_sample(resize, row));
        if (y == previous)
            memcpy(to, to - row_bytes, (size_t)row_bytes);
        else
            BY_MOVE(pixel, pick_pixels, nearest, to,
                    (const char *)call->operands[0] + y * pixel * resize->x.in);
        previous = y;
    }
    return 0;
}
