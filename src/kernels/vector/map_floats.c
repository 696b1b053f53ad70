#include "kernels/tuned/map_float.h"
#include "kernels/vector/functions.h"

enum {
    WIDE = TN_ACCUMULATOR_VECTORS,
    /* What is left over takes masks. Where they are cheap, one turn of a few vectors is best. */
    NARROW = LANES / 4
};

/* One run of the program, on `vectors` vectors of which only a NARROW number are masked. */
typedef struct turn {
    const char *const *bases;
    ptrdiff_t at;
    int32_t count;
    lane_mask masks[NARROW];
} turn;

TEMPLATE float *address_of(const turn *t, tn_vector_operand operand)
{
    return (float *)t->bases[operand.base] + (operand.offset < 0 ? t->at : operand.offset);
}

TEMPLATE vf32 fetch(int vectors, const turn *t, const float *from, int i)
{
    return vectors == WIDE ? load_floats(from + i * LANES)
                           : (vf32)load_lanes(from + i * LANES, t->masks[i]);
}

TEMPLATE void widen_bytes(int vectors, const turn *t, const char *from, uint32_t mask, vf32 *values)
{
    char few[VECTOR_BYTES];
    if (vectors != WIDE) {
        store(few, load_bytes(from, t->count));
        from = few;
    }
    UNROLLED (i, vectors)
        values[i] = (vf32)((vector)load_as_s32(from + i * LANES) & mask);
}

TEMPLATE void store_as_bytes(int vectors, const turn *t, char *to, uint32_t flip,
                             const vf32 *values)
{
    UNROLLED (i, (vectors + 3) / 4) {
        vs16 halves[2];
        UNROLLED (k, 2)
            halves[k] = narrow_to_s16((vs32)values[(4 * i + 2 * k) % vectors],
                                      (vs32)values[(4 * i + 2 * k + 1) % vectors]);
        vector bytes = (vector)bytes_in_order(narrow_to_s8(halves[0], halves[1])) ^ flip;
        if (vectors == WIDE)
            store(to + i * VECTOR_BYTES, bytes);
        else
            store_bytes(to, bytes, t->count);
    }
}

TEMPLATE vf32 truth_of(vs32 holds)
{
    return (vf32)(holds & 1);
}

TEMPLATE vf32 nearest_integers(vf32 x)
{
    const vf32 highest = broadcast_float(2147483520.0F);
    vf32 held = clamp_floats(where(x == x, x, (vf32){0}), broadcast_float(-0x1p31F), highest);
    return where_less(highest, x, (vf32)broadcast(INT32_MAX),
                      (vf32)integers_of(round_to_even(held)));
}

/* Out of line, since a call of libm would cost every other instruction its registers. */
static __attribute__((noinline)) void take_sines(float *values, int32_t count, uint32_t quarters)
{
    for (; count > 0; count -= LANES, values += LANES) {
        const vf32 x = load_floats(values);
        uint32_t large = lanes_not_less(magnitude_of(x), broadcast_float(LARGEST_QUICK_ANGLE));
        store_floats(values, sine_of(x, quarters));
        for (int lane = 0; large; lane++, large >>= 1)
            if (large & 1)
                values[lane] = quarters ? cosf(x[lane]) : sinf(x[lane]);
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are statements
/* The bodies of instructions, as expressions in the accumulator `a` and the operand `b`. */
#define UNARY(expression)                                                                          \
    UNROLLED (i, vectors) {                                                                        \
        const vf32 a = values[i];                                                                  \
        values[i] = (vf32)(expression);                                                            \
    }                                                                                              \
    break
#define BINARY(expression)                                                                         \
    from = address_of(t, op->operand);                                                             \
    UNROLLED (i, vectors) {                                                                        \
        const vf32 a = values[i], b = fetch(vectors, t, from, i);                                  \
        values[i] = (vf32)(expression);                                                            \
    }                                                                                              \
    break
// NOLINTEND(bugprone-macro-parentheses)

TEMPLATE void run_program(int vectors, const tn_vector_instruction *op, const turn *t, char *output)
{
    vf32 values[WIDE];
    float *from;
    UNROLLED (i, vectors)
        values[i] = (vf32){0};
    for (;; op++) {
        /* clang-format off */
        switch (op->code) {
        case TN_VECTOR_LOAD: BINARY(((void)a, b));
        case TN_VECTOR_LOAD_BYTES:
            widen_bytes(vectors, t, t->bases[op->operand.base] + t->at, op->bits, values);
            break;
        case TN_VECTOR_ADD: BINARY(a + b);
        case TN_VECTOR_SUBTRACT: BINARY(a - b);
        case TN_VECTOR_SUBTRACT_FROM: BINARY(b - a);
        case TN_VECTOR_MULTIPLY: BINARY(a * b);
        case TN_VECTOR_DIVIDE: BINARY(a / b);
        case TN_VECTOR_DIVIDE_INTO: BINARY(b / a);
        case TN_VECTOR_MIN: BINARY(min_floats(a, b));
        case TN_VECTOR_MAX: BINARY(max_floats(a, b));
        case TN_VECTOR_EQUAL: BINARY(truth_of(a == b));
        case TN_VECTOR_GREATER: BINARY(truth_of(a > b));
        case TN_VECTOR_GREATER_EQUAL: BINARY(truth_of(a >= b));
        case TN_VECTOR_LESS: BINARY(truth_of(a < b));
        case TN_VECTOR_LESS_EQUAL: BINARY(truth_of(a <= b));
        case TN_VECTOR_SELECT:
            BINARY(where((vs32)a == 0, fetch(vectors, t, address_of(t, op->other), i), b));
        case TN_VECTOR_INT_ADD: BINARY((vector)a + (vector)b);
        case TN_VECTOR_INT_SUBTRACT: BINARY((vector)a - (vector)b);
        case TN_VECTOR_INT_MULTIPLY: BINARY((vector)a * (vector)b);
        case TN_VECTOR_INT_MIN: BINARY(where((vs32)a < (vs32)b, a, b));
        case TN_VECTOR_INT_MAX: BINARY(where((vs32)a > (vs32)b, a, b));
        case TN_VECTOR_INT_EQUAL: BINARY(truth_of((vs32)a == (vs32)b));
        case TN_VECTOR_AND: BINARY((vector)a & (vector)b);
        case TN_VECTOR_OR: BINARY((vector)a | (vector)b);
        case TN_VECTOR_XOR: BINARY((vector)a ^ (vector)b);
        case TN_VECTOR_ADD_NUMBER: UNARY(a + op->numbers[0]);
        case TN_VECTOR_MULTIPLY_NUMBER: UNARY(a * op->numbers[0]);
        case TN_VECTOR_CLAMP:
            UNARY(clamp_floats(a, broadcast_float(op->numbers[0]), broadcast_float(op->numbers[1])));
        case TN_VECTOR_INT_ADD_NUMBER: UNARY((vector)a + op->bits);
        case TN_VECTOR_SQUARE: UNARY(a * a);
        case TN_VECTOR_ABS: UNARY(magnitude_of(a));
        case TN_VECTOR_CEIL: UNARY(-round_down(-a));
        case TN_VECTOR_FLOOR: UNARY(round_down(a));
        case TN_VECTOR_RECIPROCAL: UNARY(1 / a);
        case TN_VECTOR_RSQRT: UNARY(1 / square_root(a));
        case TN_VECTOR_SQUARE_ROOT: UNARY(square_root(a));
        case TN_VECTOR_EXP: UNARY(exp_of(a));
        case TN_VECTOR_EXPM1: UNARY(expm1_of(a));
        case TN_VECTOR_LOG: UNARY(log_of(a));
        case TN_VECTOR_TANH: UNARY(tanh_of(a));
        case TN_VECTOR_SIGMOID: UNARY(sigmoid_of(a));
        case TN_VECTOR_ERF: UNARY(erf_of(a));
        case TN_VECTOR_ERFC: UNARY(erfc_of(a));
        case TN_VECTOR_TO_FLOAT: UNARY(floats_of((vs32)a));
        case TN_VECTOR_TO_INT: UNARY(nearest_integers(a));
        case TN_VECTOR_ROUND_SMALL: UNARY(round_halves_away(a));
        /* clang-format on */
        case TN_VECTOR_SINE: {
            float angles[WIDE * LANES];
            UNROLLED (i, vectors)
                store_floats(angles + i * LANES, values[i]);
            take_sines(angles, vectors * LANES, op->bits);
            UNROLLED (i, vectors)
                values[i] = load_floats(angles + i * LANES);
            break;
        }
        case TN_VECTOR_SAVE:
            from = address_of(t, op->operand);
            UNROLLED (i, vectors)
                store_floats(from + i * LANES, values[i]);
            break;
        case TN_VECTOR_STORE:
            UNROLLED (i, vectors) {
                float *to = (float *)output + t->at + i * LANES;
                if (vectors == WIDE)
                    store_floats(to, values[i]);
                else
                    store_lanes(to, (vector)values[i], t->masks[i]);
            }
            return;
        case TN_VECTOR_STORE_BYTES:
            store_as_bytes(vectors, t, output + t->at, op->bits, values);
            return;
        default: __builtin_unreachable();
        }
    }
}

static __attribute__((noinline)) void run_wide(const tn_vector_instruction *program,
                                               const char *const *bases, char *output,
                                               int32_t count)
{
    for (turn t = {bases}; t.at < count; t.at += WIDE * LANES)
        run_program(WIDE, program, &t, output);
}

static __attribute__((noinline)) void run_narrow(const tn_vector_instruction *program,
                                                 const char *const *bases, char *output,
                                                 int32_t first, int32_t end)
{
    for (turn t = {bases, first}; t.at < end; t.at += NARROW * LANES) {
        t.count = tn_least(end - (int32_t)t.at, NARROW * LANES);
        UNROLLED (i, NARROW)
            t.masks[i] = first_lanes(tn_most(t.count - i * LANES, 0));
        run_program(NARROW, program, &t, output);
    }
}

static inline void run_elements(const tn_vector_map *map, const char *const *bases, char *output,
                                int32_t count)
{
    const int32_t whole = count & -(WIDE * LANES);
    if (whole)
        run_wide(map->program, bases, output, whole);
    if (whole < count)
        run_narrow(map->program, bases, output, whole, count);
}

/* As spread_floats, but with a row of `run` values over and over. */
static void repeat_floats(float *to, const float *row, int32_t run, int32_t skipped, int32_t count)
{
    for (int32_t length; count > 0; count -= length, to += length, skipped = 0) {
        int32_t done = 0;
        for (length = tn_least(run - skipped, count); done + LANES <= length; done += LANES)
            store_floats(to + done, load_floats(row + skipped + done));
        if (done < length)
            store_floats(to + done, load_first_floats(row + skipped + done, length - done));
    }
}

/* Returns `count` elements of a broadcast input from `at` on: in `to`, unless they lie in a row.
 * Its axes are stretched and not by turns, so the last two are either spread or repeated. */
static const float *stage(const tn_map_input *input, const float *from, int32_t at, int32_t count,
                          float *to)
{
    const int32_t last = input->rank - 1, run = input->sizes[last];
    if (last == 0) {
        spread_floats(to, from, tn_most(count, 2 * LANES), 0, count);
        return to;
    }
    int32_t position[TN_KERNEL_RANK];
    for (int32_t axis = last; axis >= 0; axis--) {
        int32_t above = at < input->sizes[axis] ? 0 : at / input->sizes[axis];
        position[axis] = at - above * input->sizes[axis];
        at = above;
    }
    for (int32_t done = 0, length; done < count; done += length) {
        const float *row = from;
        for (int32_t axis = 0; axis < last; axis++)
            row += position[axis] * input->strides[axis];
        if (input->strides[last] && !done && position[last] + count <= run)
            return row + position[last];
        length = (input->sizes[last - 1] - position[last - 1]) * run - position[last];
        length = tn_least(length, count - done);
        (input->strides[last] ? repeat_floats : spread_floats)(to + done, row, run, position[last],
                                                               length);
        position[last] = position[last - 1] = 0;
        for (int32_t axis = last - 2; axis >= 0 && ++position[axis] == input->sizes[axis]; axis--)
            position[axis] = 0;
    }
    return to;
}

static void run_tiles(const tn_vector_map *map, const tn_call *call, const char **bases)
{
    const char *starts[TN_MOST_VECTOR_INPUTS];
    int32_t phases[TN_MOST_VECTOR_INPUTS];
    for (int32_t i = 0; i < map->input_count; i++) {
        const tn_vector_input *input = &map->inputs[i];
        starts[i] = call->operands[i];
        phases[i] = input->period && input->staged < 0 ? call->begin % input->period : 0;
        if (input->period && input->staged >= 0)
            starts[i] =
                (const char *)stage(input->shape, call->operands[i], call->begin,
                                    tn_least(call->end - call->begin, input->period + map->tile),
                                    (float *)call->scratch + input->staged);
    }
    for (int32_t at = call->begin, count; at < call->end; at += count) {
        count = tn_least(map->tile, call->end - at);
        for (int32_t i = 0; i < map->input_count; i++) {
            const tn_vector_input *input = &map->inputs[i];
            const char **base = &bases[TN_FROM_INPUTS + i];
            if (input->period) {
                *base = starts[i] + (ptrdiff_t)phases[i] * input->size;
                phases[i] = (phases[i] + count) % input->period;
            } else if (input->staged < 0) {
                *base = starts[i] + (ptrdiff_t)at * input->size;
            } else {
                *base = (const char *)stage(input->shape, call->operands[i], at, count,
                                            (float *)call->scratch + input->staged);
            }
        }
        run_elements(map, bases,
                     (char *)call->operands[map->input_count] + (ptrdiff_t)at * map->output_size,
                     count);
    }
}

int LOOP(map_floats)(const void *layer, const tn_call *call)
{
    const tn_vector_map *map = layer;
    vf32 saved[TN_MAP_REGISTERS][WIDE];
    const char *bases[TN_FROM_INPUTS + TN_MOST_VECTOR_INPUTS];
    bases[TN_FROM_SAVED] = (const char *)saved;
    bases[TN_FROM_CONSTANTS] = (const char *)map->constants;
    if (map->tile) {
        run_tiles(map, call, bases);
        return 0;
    }
    const ptrdiff_t begin = call->begin;
    for (int32_t i = 0; i < map->input_count; i++)
        bases[TN_FROM_INPUTS + i] = (const char *)call->operands[i] + begin * map->inputs[i].size;
    run_elements(map, bases, (char *)call->operands[map->input_count] + begin * map->output_size,
                 call->end - call->begin);
    return 0;
}
