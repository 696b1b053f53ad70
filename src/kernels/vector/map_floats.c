#include "kernels/tuned/map_float.h"
#include "kernels/vector/functions.h"
#include "kernels/vector/map_integers.h"
#include "kernels/vector/rare_functions.h"

enum {
    WIDE = TN_ACCUMULATOR_VECTORS,
    /* What is left over takes masks. Where they are cheap, one turn of a few vectors is best. */
    NARROW = LANES / 4,
    /* Sixteen registers hold the accumulator and the workings of only two vectors. */
    TOGETHER = VECTOR_BYTES == 32 ? 2 : GROUP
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

TEMPLATE void widen_bytes(int vectors, const turn *t, const char *from, uint32_t mask,
                          uint32_t addend, vf32 *values)
{
    char few[VECTOR_BYTES];
    if (vectors != WIDE) {
        store(few, load_bytes(from, t->count));
        from = few;
    }
    UNROLLED (i, vectors)
        values[i] = (vf32)(((vector)load_as_s32(from + i * LANES) & mask) + addend);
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

TEMPLATE vf32 saturated(vf32 x)
{
    return clamp_floats(x, broadcast_float(-FLT_MAX), broadcast_float(FLT_MAX));
}

TEMPLATE vf32 truth_of(vs32 holds)
{
    return (vf32)(holds & 1);
}

/* A quotient lies between its products with the two near reciprocals, and they nearly always round
 * alike. When they do not, or are not finite, it takes a division. */
TEMPLATE void round_quotients(int count, vf32 *x, const tn_vector_number *numbers)
{
    const tn_vector_number shifter = {12582912.0F};
    const vf32 shifters = broadcast_float(shifter.real), limit = broadcast_float(0x1p20F);
    const uint32_t addend = numbers[3].bits;
    vector gaps = {0};
    EACH
    {
        gaps |= (vector)(times_plus(x[i], numbers[2].real, shifters) -
                         times_plus(x[i], numbers[1].real, shifters));
        PIN(gaps);
    }
    if (__builtin_expect(any_reaches((vf32)gaps, FLT_MIN), 0)) {
        EACH x[i] =
            (vf32)((vector)round_halves_away(clamp_floats(x[i] / numbers[0].real, -limit, limit)) +
                   addend);
        return;
    }
    /* Multiplying again costs less than keeping the products, for want of registers. */
    vf32 reciprocal = broadcast_float(numbers[1].real);
    PIN(reciprocal);
    EACH x[i] = (vf32)((vector)multiply_add(x[i], reciprocal, shifters) + (addend - shifter.bits));
}

#define VECTORS WIDE
#define RUN_PROGRAM run_wide
#include "kernels/vector/map_machine.h"

#define VECTORS NARROW
#define RUN_PROGRAM run_narrow
#include "kernels/vector/map_machine.h"

TEMPLATE vector quantized(const float *from, const tn_vector_number *numbers, vs8 flip)
{
    vf32 x[4];
    UNROLLED (i, 4)
        x[i] = load_floats(from + i * LANES);
    round_quotients(4, x, numbers);
    const vs16 low = narrow_to_s16((vs32)x[0], (vs32)x[1]),
               high = narrow_to_s16((vs32)x[2], (vs32)x[3]);
    return (vector)(bytes_in_order(narrow_to_s8(low, high)) ^ flip);
}

static void quantize_all(const tn_vector_map *map, const float *from, char *to, int32_t count)
{
    const tn_vector_instruction rounding = map->program[1];
    const vs8 flip = (vs8)broadcast(map->program[2].numbers[0].bits) ^ (int8_t)map->flip;
    for (; count >= VECTOR_BYTES; count -= VECTOR_BYTES, from += VECTOR_BYTES, to += VECTOR_BYTES)
        store(to, quantized(from, rounding.numbers, flip));
    if (count > 0) {
        float rest[VECTOR_BYTES] = {0};
        memcpy(rest, from, (size_t)count * sizeof *from);
        store_bytes(to, quantized(rest, rounding.numbers, flip), count);
    }
}

/* For whole vectors. */
static void dequantize_all(const tn_vector_instruction *program, const char *from, float *to,
                           int32_t count)
{
    const uint32_t mask = program[0].numbers[0].bits, addend = program[0].numbers[1].bits;
    const float offset = program[1].numbers[0].real, scale = program[1].numbers[1].real;
    _Pragma("GCC unroll 2") for (ptrdiff_t at = 0; at < count; at += LANES)
    {
        const vector levels = ((vector)load_as_s32(from + at) & mask) + addend;
        store_floats(to + at, (floats_of((vs32)levels) + offset) * scale);
    }
}

static inline void run_elements(const tn_vector_map *map, const char *const *bases, char *output,
                                int32_t count)
{
    const int32_t whole = count & -(WIDE * LANES);
    if (map->shortcut == TN_QUANTIZES) {
        quantize_all(map, (const float *)bases[TN_FROM_INPUTS], output, count);
        return;
    }
    if (map->shortcut == TN_DEQUANTIZES)
        dequantize_all(map->program, bases[TN_FROM_INPUTS], (float *)output, whole);
    else if (whole)
        run_wide(map->program, bases, output, 0, whole);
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

/* Either of those, for bytes. */
static void lay_out_bytes(char *to, const char *from, bool repeats, int32_t run, int32_t skipped,
                          int32_t count)
{
    for (int32_t length; count > 0; count -= length, to += length, skipped = 0) {
        length = tn_least(run - skipped, count);
        if (repeats)
            memcpy(to, from + skipped, (size_t)length);
        else
            memset(to, *from++, (size_t)length);
    }
}

static inline void lay_out(ptrdiff_t size, char *to, const char *from, bool repeats, int32_t run,
                           int32_t skipped, int32_t count)
{
    if (size == 1)
        lay_out_bytes(to, from, repeats, run, skipped, count);
    else
        (repeats ? repeat_floats : spread_floats)((float *)to, (const float *)from, run, skipped,
                                                  count);
}

/* Returns `count` elements of a broadcast input from `at` on: in the scratch, unless they lie in a
 * row. Its axes are stretched and not by turns, so the last two are either spread or repeated. */
static const char *stage(const tn_vector_input *staged, const char *from, int32_t at, int32_t count,
                         float *scratch)
{
    const tn_map_input *input = &staged->shape;
    const int32_t last = input->rank - 1, run = input->sizes[last];
    const ptrdiff_t size = staged->size;
    char *to = (char *)(scratch + staged->staged);
    if (last == 0) {
        lay_out(size, to, from, false, tn_most(count, 2 * LANES), 0, count);
        return to;
    }
    int32_t position[TN_KERNEL_RANK];
    for (int32_t axis = last; axis >= 0; axis--) {
        int32_t above = at < input->sizes[axis] ? 0 : at / input->sizes[axis];
        position[axis] = at - above * input->sizes[axis];
        at = above;
    }
    for (int32_t done = 0, length; done < count; done += length) {
        const char *row = from;
        for (int32_t axis = 0; axis < last; axis++)
            row += size * position[axis] * input->strides[axis];
        if (input->strides[last] && !done && position[last] + count <= run)
            return row + size * position[last];
        length = (input->sizes[last - 1] - position[last - 1]) * run - position[last];
        length = tn_least(length, count - done);
        lay_out(size, to + size * done, row, input->strides[last], run, position[last], length);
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
                stage(input, call->operands[i], call->begin,
                      tn_least(call->end - call->begin, input->period + map->tile), call->scratch);
    }
    for (int32_t at = call->begin, count; at < call->end; at += count) {
        /* Only a piece of one vector may start in its midst. */
        count = tn_least(at % LANES ? LANES - at % LANES : map->tile, call->end - at);
        for (int32_t i = 0; i < map->input_count; i++) {
            const tn_vector_input *input = &map->inputs[i];
            const char **base = &bases[TN_FROM_INPUTS + i];
            if (input->period) {
                *base = starts[i] + (ptrdiff_t)phases[i] * input->size;
                phases[i] = (phases[i] + count) % input->period;
            } else if (input->staged < 0) {
                *base = starts[i] + (ptrdiff_t)at * input->size;
            } else {
                *base = stage(input, call->operands[i], input->spread ? at / LANES : at,
                              input->spread ? (count + LANES - 1) / LANES : count, call->scratch);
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
