/* Translates a map's program, where vector_codes.def has the instructions for it. */
#include "kernels/tuned/map_float.h"

#include <string.h>

#include "base/numbers.h"
#include "kernels/tuned/map_terms.h"
#include "kernels/tuned/tuners.h"
#include "kernels/vector/loops.h"

enum {
    MOST_INSTRUCTIONS = 256,
    MOST_CONSTANTS = 32,
    LEAST_INTEGERS = 128, /* fewer are mostly indices, which are not worth translating */
    LONGEST_PERIOD = 1024
};

typedef struct translation {
    tn_vector_terms terms;
    int16_t uses[TN_MOST_TERMS]; /* that are still to come */
    int8_t slots[TN_MOST_TERMS]; /* one more than where a term is saved, or 0 */
    uint32_t busy_slots;
    int held;      /* the term in the accumulator */
    int32_t block; /* the accumulator's lanes */
    tn_vector_instruction program[MOST_INSTRUCTIONS];
    size_t length;
    uint32_t constants[MOST_CONSTANTS];
    size_t constant_count;
} translation;

static void emit(translation *t, tn_vector_instruction instruction)
{
    t->terms.declined |= t->length == MOST_INSTRUCTIONS;
    if (!t->terms.declined)
        t->program[t->length++] = instruction;
}

static void count_uses(translation *t, int index)
{
    const tn_vector_term *term = &t->terms.items[index];
    if (t->uses[index]++ == 0)
        for (int i = 0; tn_vector_forms[term->code].takes[i]; i++)
            count_uses(t, term->of[i]);
}

static bool is_in_memory(const translation *t, int index)
{
    return t->terms.items[index].code >= TN_TERM_NUMBER || t->slots[index];
}

static tn_vector_operand place_of(translation *t, int index)
{
    const tn_vector_term *term = &t->terms.items[index];
    if (term->code == TN_TERM_INPUT)
        return (tn_vector_operand){TN_FROM_INPUTS + (int32_t)term->number.bits, -1};
    if (term->code != TN_TERM_NUMBER)
        return (tn_vector_operand){TN_FROM_SAVED, (t->slots[index] - 1) * t->block};
    size_t at = 0;
    while (at < t->constant_count && t->constants[at] != term->number.bits)
        at++;
    t->terms.declined |= at == MOST_CONSTANTS;
    if (at == t->constant_count && at < MOST_CONSTANTS)
        t->constants[t->constant_count++] = term->number.bits;
    return (tn_vector_operand){TN_FROM_CONSTANTS, (int32_t)at * t->block};
}

static void save_held(translation *t)
{
    int slot = 0;
    while (slot < TN_MAP_REGISTERS && t->busy_slots >> slot & 1)
        slot++;
    t->terms.declined |= slot == TN_MAP_REGISTERS;
    t->busy_slots |= 1U << slot;
    t->slots[t->held] = (int8_t)(slot + 1);
    emit(t, (tn_vector_instruction){TN_VECTOR_SAVE, {place_of(t, t->held)}});
}

/* So that the argument that is computed, or is held already, goes in the accumulator. */
static tn_vector_term in_best_order(const translation *t, tn_vector_term term)
{
    const int16_t a = term.of[0], b = term.of[1];
    if (tn_vector_forms[term.code].exchanged && is_in_memory(t, a) &&
        (b == t->held || !is_in_memory(t, b))) {
        term.code = tn_vector_forms[term.code].exchanged;
        term.of[0] = b;
        term.of[1] = a;
    }
    return term;
}

/* Leaves a term in the accumulator, and saves it if it has other uses. */
static void evaluate(translation *t, int index)
{
    if (is_in_memory(t, index)) {
        if (t->held != index)
            emit(t, (tn_vector_instruction){TN_VECTOR_LOAD, {place_of(t, index)}});
        t->held = index;
        return;
    }
    const tn_vector_term term = in_best_order(t, t->terms.items[index]);
    const char *takes = tn_vector_forms[term.code].takes;
    for (size_t i = strlen(takes); i-- > 0;) {
        if (takes[i] == 'a' || !is_in_memory(t, term.of[i]))
            evaluate(t, term.of[i]);
        if (takes[i] == 'm' && !is_in_memory(t, term.of[i]))
            save_held(t);
    }
    tn_vector_instruction instruction = {(tn_vector_code)term.code};
    for (int i = 0, operands = 0, numbers = 0; takes[i]; i++) {
        if (takes[i] == 'm')
            instruction.operands[operands++] = place_of(t, term.of[i]);
        if (takes[i] == 'n')
            instruction.numbers[numbers++] = t->terms.items[term.of[i]].number;
        if (--t->uses[term.of[i]] == 0 && t->slots[term.of[i]])
            t->busy_slots &= ~(1U << (t->slots[term.of[i]] - 1));
    }
    emit(t, instruction);
    t->held = index;
    if (t->uses[index] > 1)
        save_held(t);
}

static bool translate(translation *t, const tn_map_layer *map, const tn_vector_input *inputs,
                      int32_t lanes)
{
    const int root = tn_read_map_terms(map, inputs, &t->terms);
    if (root < 0)
        return false;
    memset(t->uses, 0, (size_t)t->terms.count * sizeof *t->uses);
    memset(t->slots, 0, (size_t)t->terms.count);
    t->length = t->constant_count = t->busy_slots = 0;
    t->held = -1;
    t->block = TN_ACCUMULATOR_VECTORS * lanes;
    count_uses(t, root);
    evaluate(t, root);
    return !t->terms.declined;
}

static bool takes_inputs(const tn_map_layer *map)
{
    for (int32_t i = 0; i < map->input_count; i++) {
        const tn_map_input *input = &map->inputs[i];
        if (input->element != TN_F32 && input->element != TN_S32 && input->element > TN_U8)
            return false;
    }
    return map->input_count <= TN_MOST_VECTOR_INPUTS;
}

static int32_t period_of(const tn_map_input *input)
{
    if (input->rank == 2 && input->strides[1] && input->sizes[1] <= LONGEST_PERIOD)
        return input->sizes[1];
    return input->rank == 1 ? 1 : input->period;
}

/* With whole periods in a tile, as well as whole turns, a repeated input's vectors stay aligned. */
static int32_t tile_for(int32_t most, int32_t period, int32_t block)
{
    const int32_t unit = period ? period / tn_least(period & -period, block) * block : block;
    return unit <= most ? most - most % unit : most;
}

/* Returns the size of the scratch. */
static size_t place_inputs(const tn_map_layer *map, int32_t lanes, tn_vector_input *inputs,
                           int32_t *tile)
{
    int32_t floats = 0;
    for (int32_t i = 0; i < map->input_count; i++) {
        const tn_map_input *input = &map->inputs[i];
        const int32_t last = input->rank - 1;
        inputs[i] = (tn_vector_input){
            *input, input->element > TN_U8 ? 4 : 1, period_of(input), input->rank ? floats : -1,
            input->element > TN_U8 && last > 0 && !input->strides[last] &&
                input->sizes[last] % lanes == 0 && map->tile % lanes == 0};
        if (inputs[i].spread)
            inputs[i].shape.sizes[last] /= lanes;
        if (input->rank)
            floats += (int32_t)tn_round_up(
                (size_t)(inputs[i].period + map->tile) + TN_STAGING_SLACK, TN_STAGING_SLACK);
        if (inputs[i].spread && !*tile)
            *tile = map->tile * lanes;
        else if (!inputs[i].spread && (input->rank || input->period))
            *tile = tile_for(map->tile, inputs[i].period, TN_ACCUMULATOR_VECTORS * lanes);
    }
    return (size_t)floats * sizeof(float);
}

static bool spells(const translation *t, tn_vector_code first, tn_vector_code second,
                   tn_vector_code third)
{
    return t->length == 3 && t->program[0].code == first && t->program[1].code == second &&
           t->program[2].code == third && t->program[0].operands[0].base == TN_FROM_INPUTS;
}

bool tn_tune_map_float(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_map_layer *map = layer;
    const tn_loops *loops = tn_loops_for(tuning->isa);
    /* The accumulator's extremes may choose the other of two zeros. */
    if (tuning->plain_floats || !takes_inputs(map))
        return true;
    tn_vector_input *inputs = TN_NEW(tuning->arena, tn_vector_input, (size_t)map->input_count);
    if (!inputs)
        return false;
    int32_t tile = 0;
    const size_t scratch_bytes = place_inputs(map, loops->vector_bytes / 4, inputs, &tile);
    translation t;
    if (!translate(&t, map, inputs, loops->vector_bytes / 4))
        return true;
    tn_vector_map *tuned = TN_NEW(tuning->arena, tn_vector_map, 1);
    uint32_t *constants = TN_NEW(tuning->arena, uint32_t, t.constant_count * (size_t)t.block);
    const void *program = tn_arena_copy(tuning->arena, t.program, t.length, sizeof *t.program);
    if (!tuned || !constants || !program)
        return false;
    for (size_t i = 0; i < t.constant_count; i++)
        for (int32_t lane = 0; lane < t.block; lane++)
            constants[i * (size_t)t.block + (size_t)lane] = t.constants[i];
    const int32_t output_size = t.program[t.length - 1].code == TN_VECTOR_STORE_BYTES ? 1 : 4;
    *tuned = (tn_vector_map){program, constants, inputs, map->input_count, output_size, tile};
    *job = (tn_job){"map_vectors", loops->map_floats, tuned, job->parts, scratch_bytes};
    if (!tile && spells(&t, TN_VECTOR_LOAD_BYTES, TN_VECTOR_DEQUANTIZE, TN_VECTOR_STORE))
        tuned->shortcut = TN_DEQUANTIZES;
    if (!tile && map->input_count == 1 &&
        spells(&t, TN_VECTOR_LOAD, TN_VECTOR_ROUND_QUOTIENT, TN_VECTOR_STORE_BYTES)) {
        tuned->shortcut = TN_QUANTIZES;
        job->flips[1] = &tuned->flip;
    }
    return true;
}

bool tn_tune_map_int(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    return job->parts < LEAST_INTEGERS || tn_tune_map_float(layer, tuning, job);
}
