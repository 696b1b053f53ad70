/* Translates a map's program, where map_float.h has the instructions for it. */
#include "kernels/tuned/map_float.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "kernels/tuned/tuners.h"
#include "kernels/vector/loops.h"

enum {
    MOST_INSTRUCTIONS = 256,
    MOST_CONSTANTS = 32,
    LONGEST_PERIOD = 1024,
    NO_REGISTER = -1
};

/* What a register of the map stands for. */
typedef struct term {
    bool is_number;
    uint32_t bits;
    tn_vector_operand operand;
} term;

typedef struct translation {
    const tn_map_layer *map;
    int32_t pc, block; /* the accumulator's lanes */
    term terms[TN_MAP_REGISTERS];
    int held;      /* the register that the accumulator holds */
    bool unsaved;  /* and holds alone */
    bool declined; /* like a builder's failure, it is checked at the end */
    tn_vector_instruction program[MOST_INSTRUCTIONS];
    size_t length;
    uint32_t constants[MOST_CONSTANTS];
    size_t constant_count;
} translation;

/* The code for an operation, and for the same with its operands exchanged. TN_VECTOR_LOAD, which
 * is 0, stands for none. */
typedef struct codes {
    tn_vector_code plain, exchanged;
} codes;

static const codes float_codes[TN_MAP_ERF + 1] = {
    [TN_MAP_ADD] = {TN_VECTOR_ADD, TN_VECTOR_ADD},
    [TN_MAP_SUBTRACT] = {TN_VECTOR_SUBTRACT, TN_VECTOR_SUBTRACT_FROM},
    [TN_MAP_MULTIPLY] = {TN_VECTOR_MULTIPLY, TN_VECTOR_MULTIPLY},
    [TN_MAP_DIVIDE] = {TN_VECTOR_DIVIDE, TN_VECTOR_DIVIDE_INTO},
    [TN_MAP_MIN] = {TN_VECTOR_MIN, TN_VECTOR_MIN},
    [TN_MAP_MAX] = {TN_VECTOR_MAX, TN_VECTOR_MAX},
    [TN_MAP_EQUAL] = {TN_VECTOR_EQUAL, TN_VECTOR_EQUAL},
    [TN_MAP_GREATER] = {TN_VECTOR_GREATER, TN_VECTOR_LESS},
    [TN_MAP_GREATER_EQUAL] = {TN_VECTOR_GREATER_EQUAL, TN_VECTOR_LESS_EQUAL},
    [TN_MAP_ABS] = {TN_VECTOR_ABS},
    [TN_MAP_CEIL] = {TN_VECTOR_CEIL},
    [TN_MAP_FLOOR] = {TN_VECTOR_FLOOR},
    [TN_MAP_RECIPROCAL] = {TN_VECTOR_RECIPROCAL},
    [TN_MAP_RSQRT] = {TN_VECTOR_RSQRT},
    [TN_MAP_SQRT] = {TN_VECTOR_SQUARE_ROOT},
    [TN_MAP_EXP] = {TN_VECTOR_EXP},
    [TN_MAP_EXPM1] = {TN_VECTOR_EXPM1},
    [TN_MAP_LOG] = {TN_VECTOR_LOG},
    [TN_MAP_SIN] = {TN_VECTOR_SINE},
    [TN_MAP_COS] = {TN_VECTOR_SINE},
    [TN_MAP_TANH] = {TN_VECTOR_TANH},
    [TN_MAP_SIGMOID] = {TN_VECTOR_SIGMOID},
    [TN_MAP_ERFC] = {TN_VECTOR_ERFC},
    [TN_MAP_ERF] = {TN_VECTOR_ERF}};

static const codes integer_codes[TN_MAP_ERF + 1] = {
    [TN_MAP_ADD] = {TN_VECTOR_INT_ADD, TN_VECTOR_INT_ADD},
    [TN_MAP_SUBTRACT] = {TN_VECTOR_INT_SUBTRACT},
    [TN_MAP_MULTIPLY] = {TN_VECTOR_INT_MULTIPLY, TN_VECTOR_INT_MULTIPLY},
    [TN_MAP_MIN] = {TN_VECTOR_INT_MIN, TN_VECTOR_INT_MIN},
    [TN_MAP_MAX] = {TN_VECTOR_INT_MAX, TN_VECTOR_INT_MAX},
    [TN_MAP_EQUAL] = {TN_VECTOR_INT_EQUAL, TN_VECTOR_INT_EQUAL},
    [TN_MAP_AND] = {TN_VECTOR_AND, TN_VECTOR_AND},
    [TN_MAP_OR] = {TN_VECTOR_OR, TN_VECTOR_OR},
    [TN_MAP_XOR] = {TN_VECTOR_XOR, TN_VECTOR_XOR}};

static tn_vector_instruction *emit(translation *t, tn_vector_code code)
{
    t->declined |= t->length == MOST_INSTRUCTIONS;
    t->length -= t->length == MOST_INSTRUCTIONS;
    t->program[t->length] = (tn_vector_instruction){code};
    return &t->program[t->length++];
}

static tn_vector_instruction *last_if(translation *t, tn_vector_code code)
{
    return t->length && t->program[t->length - 1].code == code ? &t->program[t->length - 1] : NULL;
}

static term number_of(const tn_map_instruction *instruction)
{
    term number = {true, (uint32_t)instruction->integer};
    if (instruction->lane == TN_LANE_FLOAT)
        memcpy(&number.bits, &instruction->real, sizeof number.bits);
    return number;
}

static tn_vector_operand in_memory(translation *t, term value)
{
    if (!value.is_number)
        return value.operand;
    size_t index = 0;
    while (index < t->constant_count && t->constants[index] != value.bits)
        index++;
    t->declined |= index == MOST_CONSTANTS;
    if (index == t->constant_count && index < MOST_CONSTANTS)
        t->constants[t->constant_count++] = value.bits;
    return (tn_vector_operand){TN_FROM_CONSTANTS, (int32_t)index * t->block};
}

static bool has_second_register(const tn_map_instruction *instruction)
{
    return instruction->op > TN_MAP_CONVERT && instruction->b != TN_MAP_IMMEDIATE;
}

static bool is_read_later(const translation *t, int number)
{
    for (int32_t pc = t->pc + 1; pc < t->map->length; pc++) {
        const tn_map_instruction *later = &t->map->program[pc];
        if ((later->op != TN_MAP_LOAD && later->op != TN_MAP_SPLAT && later->a == number) ||
            (has_second_register(later) && later->b == number) ||
            (later->op == TN_MAP_SELECT && later->c == number))
            return true;
        if (later->to == number)
            break;
    }
    return false;
}

/* Before the accumulator changes. `wanted` says that this instruction reads it from memory. */
static void save_if_needed(translation *t, bool wanted)
{
    if (t->unsaved && (wanted || is_read_later(t, t->held)))
        emit(t, TN_VECTOR_SAVE)->operand = t->terms[t->held].operand;
    t->unsaved = false;
}

static void take(translation *t, int number, bool held_is_wanted)
{
    save_if_needed(t, held_is_wanted);
    if (t->held != number)
        emit(t, TN_VECTOR_LOAD)->operand = in_memory(t, t->terms[number]);
}

static void clamp(translation *t, float min, float max)
{
    tn_vector_instruction *last = last_if(t, TN_VECTOR_CLAMP);
    if (!last || last->numbers[1] != INFINITY || min != -INFINITY) {
        last = emit(t, TN_VECTOR_CLAMP);
        last->numbers[0] = min;
    }
    last->numbers[1] = max;
}

static void add_integer(translation *t, uint32_t bits)
{
    tn_vector_instruction *last = last_if(t, TN_VECTOR_INT_ADD_NUMBER);
    if (last || bits)
        (last ? last : emit(t, TN_VECTOR_INT_ADD_NUMBER))->bits += bits;
}

static void operate(translation *t, tn_vector_code code, term b)
{
    float real;
    memcpy(&real, &b.bits, sizeof real);
    switch (b.is_number ? code : TN_VECTOR_LOAD) {
    case TN_VECTOR_ADD: emit(t, TN_VECTOR_ADD_NUMBER)->numbers[0] = real; return;
    case TN_VECTOR_SUBTRACT: emit(t, TN_VECTOR_ADD_NUMBER)->numbers[0] = -real; return;
    case TN_VECTOR_MULTIPLY: emit(t, TN_VECTOR_MULTIPLY_NUMBER)->numbers[0] = real; return;
    case TN_VECTOR_INT_ADD: add_integer(t, b.bits); return;
    case TN_VECTOR_INT_SUBTRACT: add_integer(t, 0 - b.bits); return;
    case TN_VECTOR_MIN:
    case TN_VECTOR_MAX:
        if (isnan(real))
            break;
        clamp(t, code == TN_VECTOR_MAX ? real : -INFINITY, code == TN_VECTOR_MIN ? real : INFINITY);
        return;
    default: break;
    }
    emit(t, code)->operand = in_memory(t, b);
}

static term second_of(const translation *t, const tn_map_instruction *instruction)
{
    return instruction->b == TN_MAP_IMMEDIATE ? number_of(instruction) : t->terms[instruction->b];
}

static void translate_binary(translation *t, const tn_map_instruction *instruction, codes forms)
{
    int a = instruction->a, b = instruction->b;
    if (a == b && forms.plain == TN_VECTOR_MULTIPLY) {
        take(t, a, false);
        emit(t, TN_VECTOR_SQUARE);
    } else if (forms.exchanged && a != b && b != TN_MAP_IMMEDIATE &&
               (b == t->held || t->terms[a].is_number)) {
        take(t, b, false);
        operate(t, forms.exchanged, t->terms[a]);
    } else {
        take(t, a, b == t->held);
        operate(t, forms.plain, second_of(t, instruction));
    }
}

static void translate_by_table(translation *t, const tn_map_instruction *instruction)
{
    bool floats = instruction->lane == TN_LANE_FLOAT;
    codes forms = (floats ? float_codes : integer_codes)[instruction->op];
    t->declined |= !forms.plain;
    if (forms.plain < TN_VECTOR_ADD_NUMBER) {
        translate_binary(t, instruction, forms);
        return;
    }
    take(t, instruction->a, false);
    if (forms.plain == TN_VECTOR_RECIPROCAL && last_if(t, TN_VECTOR_RSQRT))
        last_if(t, TN_VECTOR_RSQRT)->code = TN_VECTOR_SQUARE_ROOT;
    else
        emit(t, forms.plain)->bits = instruction->op == TN_MAP_COS;
}

/* Squares, and the cube in GELU. */
static void translate_power(translation *t, const tn_map_instruction *instruction)
{
    bool cubes = instruction->real == 3;
    t->declined |= instruction->lane != TN_LANE_FLOAT || instruction->b != TN_MAP_IMMEDIATE ||
                   (instruction->real != 2 && !cubes);
    take(t, instruction->a, cubes && t->held == instruction->a);
    emit(t, TN_VECTOR_SQUARE);
    if (cubes)
        operate(t, TN_VECTOR_MULTIPLY, t->terms[instruction->a]);
}

static void translate_quantize(translation *t, const tn_map_instruction *instruction)
{
    int64_t low = tn_narrow_min(instruction->c) - instruction->integer;
    int64_t high = tn_narrow_max(instruction->c) - instruction->integer;
    t->declined |= low > 0 || high < 0;
    take(t, instruction->a, false);
    clamp(t, (float)low, (float)high);
    emit(t, TN_VECTOR_ROUND_SMALL);
    add_integer(t, (uint32_t)instruction->integer);
}

static void translate_select(translation *t, const tn_map_instruction *instruction)
{
    take(t, instruction->c, t->held == instruction->a || t->held == instruction->b);
    tn_vector_instruction *select = emit(t, TN_VECTOR_SELECT);
    select->operand = in_memory(t, t->terms[instruction->a]);
    select->other = in_memory(t, second_of(t, instruction));
}

static void translate_store(translation *t, const tn_map_instruction *instruction)
{
    take(t, instruction->a, false);
    if (instruction->b == TN_S32 || instruction->b == TN_F32) {
        emit(t, TN_VECTOR_STORE);
        return;
    }
    t->declined |= instruction->b > TN_U8;
    add_integer(t, instruction->b == TN_U8 ? (uint32_t)-128 : 0);
    emit(t, TN_VECTOR_STORE_BYTES)->bits = instruction->b == TN_U8 ? 0x80808080 : 0;
}

/* A number, or an input of four-byte elements, is only noted until it is used. */
static bool note_leaf(translation *t, const tn_map_instruction *instruction)
{
    if (instruction->op == TN_MAP_SPLAT && instruction->to != TN_MAP_OUTPUT)
        t->terms[instruction->to] = number_of(instruction);
    else if (instruction->op == TN_MAP_LOAD && t->map->inputs[instruction->a].element > TN_U8)
        t->terms[instruction->to] = (term){.operand = {TN_FROM_INPUTS + instruction->a, -1}};
    else
        return false;
    if (t->held == instruction->to) {
        t->held = NO_REGISTER;
        t->unsaved = false;
    }
    return true;
}

static void translate(translation *t, const tn_map_instruction *instruction)
{
    t->declined |= instruction->lane == TN_LANE_WIDE;
    if (note_leaf(t, instruction))
        return;
    switch (instruction->op) {
    case TN_MAP_LOAD: {
        save_if_needed(t, false);
        tn_vector_instruction *load = emit(t, TN_VECTOR_LOAD_BYTES);
        load->operand.base = TN_FROM_INPUTS + instruction->a;
        load->bits = t->map->inputs[instruction->a].element == TN_U8 ? UINT8_MAX : UINT32_MAX;
        break;
    }
    case TN_MAP_STORE: translate_store(t, instruction); return;
    case TN_MAP_CONVERT:
        take(t, instruction->a, false);
        emit(t, instruction->lane == TN_LANE_FLOAT ? TN_VECTOR_TO_FLOAT : TN_VECTOR_TO_INT);
        break;
    case TN_MAP_POWER: translate_power(t, instruction); break;
    case TN_MAP_QUANTIZE: translate_quantize(t, instruction); break;
    case TN_MAP_SELECT: translate_select(t, instruction); break;
    default: translate_by_table(t, instruction);
    }
    if (instruction->to == TN_MAP_OUTPUT) {
        emit(t, TN_VECTOR_STORE);
        return;
    }
    t->terms[instruction->to] = (term){.operand = {TN_FROM_SAVED, instruction->to * t->block}};
    t->held = instruction->to;
    t->unsaved = true;
}

static bool takes_inputs(const tn_map_layer *map)
{
    for (int32_t i = 0; i < map->input_count; i++) {
        const tn_map_input *input = &map->inputs[i];
        if (input->element != TN_F32 && input->element != TN_S32 &&
            (input->element > TN_U8 || input->rank))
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

/* Returns the size of the scratch. */
static size_t place_inputs(const tn_map_layer *map, tn_vector_map *tuned, tn_vector_input *inputs)
{
    int32_t floats = 0;
    for (int32_t i = 0; i < map->input_count; i++) {
        const tn_map_input *input = &map->inputs[i];
        inputs[i] = (tn_vector_input){input, input->element > TN_U8 ? 4 : 1, period_of(input),
                                      input->rank ? floats : -1};
        if (input->rank)
            floats += (int32_t)tn_round_up(
                (size_t)(inputs[i].period + map->tile) + TN_STAGING_SLACK, TN_STAGING_SLACK);
        if (input->rank || input->period)
            tuned->tile = map->tile;
    }
    return (size_t)floats * sizeof(float);
}

bool tn_tune_map_float(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_map_layer *map = layer;
    const tn_loops *loops = tn_loops_for(tuning->isa);
    /* The accumulator's extremes may choose the other of two zeros. */
    if (tuning->plain_floats || !takes_inputs(map))
        return true;
    translation t = {map, .block = TN_ACCUMULATOR_VECTORS * loops->vector_bytes / 4,
                     .held = NO_REGISTER};
    for (; t.pc < map->length && !t.declined; t.pc++)
        translate(&t, &map->program[t.pc]);
    if (t.declined)
        return true;
    size_t lanes = t.constant_count * (size_t)t.block;
    tn_vector_map *tuned = TN_NEW(tuning->arena, tn_vector_map, 1);
    tn_vector_input *inputs = TN_NEW(tuning->arena, tn_vector_input, (size_t)map->input_count);
    uint32_t *constants = TN_NEW(tuning->arena, uint32_t, lanes);
    const void *program = tn_arena_copy(tuning->arena, t.program, t.length, sizeof *t.program);
    if (!tuned || !inputs || !constants || !program)
        return false;
    for (size_t i = 0; i < t.constant_count; i++)
        for (int32_t lane = 0; lane < t.block; lane++)
            constants[i * (size_t)t.block + (size_t)lane] = t.constants[i];
    *tuned = (tn_vector_map){program, constants, inputs, map->input_count,
                             last_if(&t, TN_VECTOR_STORE) ? 4 : 1};
    *job = (tn_job){"map_vectors", loops->map_floats, tuned, job->parts,
                    place_inputs(map, tuned, inputs)};
    return true;
}

bool tn_applies_in_place(const tn_map_layer *layer, const tn_job *job)
{
    const tn_vector_map *tuned = job->layer;
    return job->layer != layer && tuned->input_count == 1 && !tuned->tile &&
           tuned->inputs[0].size == 4 && tuned->output_size == 4;
}
