/* What tn_map_int and tn_map_float share: loading, storing, and the integer instructions. */
#ifndef TN_KERNELS_MAP_MACHINE_H
#define TN_KERNELS_MAP_MACHINE_H

#include <string.h>

#include "map.h"

typedef struct tn_map_tile {
    const tn_map_layer *map;
    void *const *operands;
    int32_t at, count;
    const void *registers[TN_MAP_REGISTERS]; /* in the scratch, or straight in an input */
} tn_map_tile;

typedef int tn_map_step(const tn_map_tile *tile, const tn_map_instruction *instruction, void *to);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
/* The bodies of instructions. They expect `count`, `to`, `as`, `bs` (NULL for an immediate) and
 * `number`, and give their expression `a` and `b`. */
#define TN_MAP_UNARY(type, result_type, expression)                                                \
    for (int32_t i = 0; i < count; i++) {                                                          \
        type a = as[i];                                                                            \
        ((result_type *)to)[i] = (result_type)(expression);                                        \
    }
#define TN_MAP_WITH(type, result_type, second, expression)                                         \
    for (int32_t i = 0; i < count; i++) {                                                          \
        type a = as[i], b = (second);                                                              \
        ((result_type *)to)[i] = (result_type)(expression);                                        \
    }
#define TN_MAP_BINARY(type, result_type, expression)                                               \
    if (bs) {                                                                                      \
        TN_MAP_WITH(type, result_type, bs[i], expression)                                          \
    } else {                                                                                       \
        TN_MAP_WITH(type, result_type, number, expression)                                         \
    }

#define LANE int32_t
#define UNSIGNED_LANE uint32_t
#define FOR_LANE(name) name##_32
#include "map_integers.h"
#define LANE int64_t
#define UNSIGNED_LANE uint64_t
#define FOR_LANE(name) name##_64
#include "map_integers.h"

#define TN_MAP_READ(from_type, lane_type)                                                          \
    if (stride) {                                                                                  \
        const from_type *as = (const from_type *)from + index;                                     \
        TN_MAP_UNARY(from_type, lane_type, a)                                                      \
    } else {                                                                                       \
        from_type only = ((const from_type *)from)[index];                                         \
        for (int32_t i = 0; i < count; i++)                                                        \
            ((lane_type *)to)[i] = only;                                                           \
    }                                                                                              \
    return (lane_type *)to + count

/* Returns the end of what it wrote. Copying a float takes no floating-point routine. */
static inline void *tn_map_read(int32_t element, const void *from, int32_t index, int32_t stride,
                                int32_t count, void *TN_RESTRICT to)
{
    switch (element) {
    case TN_S8: TN_MAP_READ(int8_t, int32_t);
    case TN_U8: TN_MAP_READ(uint8_t, int32_t);
    case TN_S16: TN_MAP_READ(int16_t, int32_t);
    case TN_U16: TN_MAP_READ(uint16_t, int32_t);
    case TN_S32: TN_MAP_READ(int32_t, int32_t);
    case TN_U32: TN_MAP_READ(uint32_t, int64_t);
    case TN_S64: TN_MAP_READ(int64_t, int64_t);
    default: TN_MAP_READ(float, float);
    }
}

/* Returns the tile's elements of an input: in `to`, or where they lie if they need no change. */
static inline const void *tn_map_load(const tn_map_tile *tile, int32_t number, void *to)
{
    const tn_map_input *input = &tile->map->inputs[number];
    const char *from = (const char *)tile->operands[number];
    int32_t index = 0, last = input->rank - 1, position[TN_KERNEL_RANK];
    if (last < 0)
        index = input->period && tile->at >= input->period ? tile->at % input->period : tile->at;
    for (int32_t axis = last, rest = tile->at; axis >= 0; axis--) {
        int32_t size = input->sizes[axis], above = rest < size ? 0 : rest / size;
        position[axis] = rest - above * size;
        rest = above;
        index += position[axis] * input->strides[axis];
    }
    if (last < 0 || (input->strides[last] && position[last] + tile->count <= input->sizes[last])) {
        if (input->element == TN_S32 || input->element == TN_F32 || input->element == TN_S64)
            return from + (size_t)index * (input->element == TN_S64 ? 8 : 4);
        tn_map_read(input->element, from, index, 1, tile->count, to);
        return to;
    }
    void *next = to;
    for (int32_t left = tile->count, run; left > 0; left -= run) {
        run = tn_least(left, input->sizes[last] - position[last]);
        next = tn_map_read(input->element, from, index, input->strides[last], run, next);
        position[last] += run;
        index += run * input->strides[last];
        for (int32_t axis = last; axis > 0 && position[axis] == input->sizes[axis]; axis--) {
            index += input->strides[axis - 1] - position[axis] * input->strides[axis];
            position[axis] = 0;
            position[axis - 1]++;
        }
    }
    return to;
}

#define TN_MAP_WRITE(lane_type, to_type)                                                           \
    {                                                                                              \
        const lane_type *as = (const lane_type *)from;                                             \
        to_type *TN_RESTRICT to = (to_type *)output + at;                                          \
        TN_MAP_UNARY(lane_type, to_type, a)                                                        \
    }                                                                                              \
    break
// NOLINTEND(bugprone-macro-parentheses)

static inline void tn_map_store(int32_t element, const void *from, void *output, int32_t at,
                                int32_t count)
{
    switch (element) {
    case TN_S8:
    case TN_U8: TN_MAP_WRITE(int32_t, uint8_t);
    case TN_S16:
    case TN_U16: TN_MAP_WRITE(int32_t, uint16_t);
    case TN_U32: TN_MAP_WRITE(int64_t, uint32_t);
    case TN_S64: memcpy((int64_t *)output + at, from, (size_t)count * 8); break;
    default: memcpy((int32_t *)output + at, from, (size_t)count * 4); break;
    }
}

/* The low 32 bits of the shifted sum. Raising it by 2^63 makes the shift an unsigned one, which
 * more vector units have. */
static inline int32_t tn_map_scale(int32_t value, int32_t multiplier, int32_t shift, int32_t nudge)
{
    uint64_t raise = (uint64_t)1 << 63;
    uint64_t sum = (uint64_t)((int64_t)value * multiplier + (value < 0 ? -nudge : nudge));
    return (int32_t)(uint32_t)(((sum + (raise >> (64 - shift)) + raise) >> shift) -
                               (raise >> shift));
}

static inline int32_t tn_map_interpolate(const int16_t *table, int32_t value)
{
    const int16_t *pair = table + ((value + 32768) >> 7);
    return pair[0] * 128 + (pair[1] - pair[0]) * (value & 127);
}

static inline int tn_map_integer_step(const tn_map_tile *tile,
                                      const tn_map_instruction *instruction, void *TN_RESTRICT to)
{
    if (instruction->lane == TN_LANE_WIDE)
        return tn_map_step_64(tile, instruction, to);
    const int32_t *as = (const int32_t *)tile->registers[instruction->a];
    const int32_t count = tile->count, number = (int32_t)instruction->integer;
    const int32_t nudge = instruction->op == TN_MAP_SCALE_TWICE ? 1 << 30 : 0;
    if (instruction->op == TN_MAP_SATURATE) {
        const int32_t low = tn_narrow_min(instruction->c), high = tn_narrow_max(instruction->c);
        TN_MAP_UNARY(int32_t, int32_t,
                     tn_least(tn_most((int32_t)((uint32_t)a + (uint32_t)number), low), high))
    } else if (instruction->op == TN_MAP_LOOK_UP) {
        const int32_t *table = (const int32_t *)tile->operands[instruction->b] + number;
        TN_MAP_UNARY(int32_t, int32_t, table[a])
    } else if (instruction->op == TN_MAP_INTERPOLATE) {
        const int16_t *table = (const int16_t *)tile->operands[instruction->b];
        TN_MAP_UNARY(int32_t, int32_t, tn_map_interpolate(table, a))
    } else if (instruction->op != TN_MAP_SCALE && instruction->op != TN_MAP_SCALE_TWICE) {
        return tn_map_step_32(tile, instruction, to);
    } else if (instruction->b == TN_MAP_IMMEDIATE) {
        const int32_t shift = instruction->c, its_nudge = shift > 31 ? nudge : 0;
        TN_MAP_UNARY(int32_t, int32_t, tn_map_scale(a, number, shift, its_nudge))
    } else {
        const int32_t *bs = (const int32_t *)tile->registers[instruction->b];
        const int32_t *shifts = (const int32_t *)tile->registers[instruction->c];
        TN_MAP_UNARY(int32_t, int32_t,
                     tn_map_scale(a, bs[i], shifts[i], shifts[i] > 31 ? nudge : 0))
    }
    return 0;
}

static inline int tn_map_run(const tn_map_layer *map, const tn_call *call, tn_map_step *step)
{
    /* Clearing all the registers would slow a tiny step. An unused operand names one of three. */
    tn_map_tile tile;
    tile.registers[0] = tile.registers[1] = tile.registers[2] = NULL;
    tile.map = map;
    tile.operands = call->operands;
    tile.at = call->begin;
    char *output = (char *)call->operands[map->input_count];
    for (; tile.at < call->end; tile.at += tile.count) {
        tile.count = tn_least(map->tile, call->end - tile.at);
        for (int32_t pc = 0; pc < map->length; pc++) {
            const tn_map_instruction *instruction = &map->program[pc];
            if (instruction->op == TN_MAP_STORE) {
                tn_map_store(instruction->b, tile.registers[instruction->a], output, tile.at,
                             tile.count);
            } else if (instruction->to == TN_MAP_OUTPUT) {
                size_t size = instruction->lane == TN_LANE_WIDE ? 8 : 4;
                if (step(&tile, instruction, output + (size_t)tile.at * size))
                    return 1;
            } else {
                void *to = (char *)call->scratch + instruction->to * map->register_bytes;
                tile.registers[instruction->to] = to;
                if (instruction->op == TN_MAP_LOAD)
                    tile.registers[instruction->to] = tn_map_load(&tile, instruction->a, to);
                else if (step(&tile, instruction, to))
                    return 1;
            }
        }
    }
    return 0;
}

#endif
