#include "kernels/tuned/map_terms.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"

#define V(name) TN_VECTOR_##name

const tn_vector_form tn_vector_forms[TN_TERM_INPUT + 1] = {
#define TN_VECTOR(name, takes, exchanged) {takes, TN_VECTOR_##exchanged},
#include "kernels/tuned/vector_codes.def"
#undef TN_VECTOR
};

/* What an idiom is written in, besides the instructions. */
enum {
    X = TN_TERM_INPUT + 1, /* any term */
    Y,
    Z,
    N, /* any float but NaN */
    M,
    ZERO,
    HALF,
    ONE,
    MINUS_ONE,
    THREE,
    SIX,
    HUGE_WHOLE,
    HIGHEST,
    LOWEST,
    ROOT_HALF,
    MINUS_ROOT_HALF,
    ROOT_TWO,
    LEAST_FINITE,
    MOST_FINITE
};

static const float literals[] = {0,
                                 0.5F,
                                 1,
                                 -1,
                                 3,
                                 6,
                                 0x1p30F,
                                 INFINITY,
                                 -INFINITY,
                                 0.707106781F,
                                 -0.707106781F,
                                 1.41421356F,
                                 -FLT_MAX,
                                 FLT_MAX};

/* Each side is in prefix order. Terms are rewritten as they are made, so an idiom is spelt in the
 * idioms within it. The first that fits is taken. */
static const struct idiom {
    uint8_t to[5], from[16];
} idioms[] = {
    /* clang-format off */
    {{V(ADD_NUMBER), X, N}, {V(ADD), N, X}},
    {{V(MULTIPLY_NUMBER), X, N}, {V(MULTIPLY), N, X}},
    {{V(CLAMP), X, N, HIGHEST}, {V(MAX), N, X}},
    {{V(CLAMP), X, N, M}, {V(MIN), M, V(CLAMP), X, N, HIGHEST}},
    {{V(CLAMP), X, LOWEST, N}, {V(MIN), N, X}},
    {{V(STORE_CLAMPED), X, N, M}, {V(STORE), V(CLAMP), X, N, M}},
    {{V(FINITE_SUM), X, Y}, {V(CLAMP), V(ADD), X, Y, LEAST_FINITE, MOST_FINITE}},
    {{V(FINITE_PRODUCT), X, Y}, {V(CLAMP), V(MULTIPLY), X, Y, LEAST_FINITE, MOST_FINITE}},
    {{V(SQUARE), X}, {V(MULTIPLY), X, X}},
    {{V(SQUARE_ROOT), X}, {V(RECIPROCAL), V(RSQRT), X}},
    {{V(SQUARED_DISTANCE), X, Y}, {V(SQUARE), V(SUBTRACT), X, Y}},
    {{V(UNEQUAL), X, Y}, {V(INT_EQUAL), V(EQUAL), X, Y, ZERO}},
    {{V(SELECT_BELOW), X, N, Y, Z}, {V(SELECT), V(GREATER), N, X, Y, Z}},
    {{V(SELECT_ABOVE), X, N, Y, Z}, {V(SELECT), V(GREATER), X, N, Y, Z}},
    {{V(DEQUANTIZE), X, N, M}, {V(MULTIPLY_NUMBER), V(ADD_NUMBER), V(TO_FLOAT), X, N, M}},
    {{V(DEQUANTIZE), X, ZERO, M}, {V(MULTIPLY_NUMBER), V(TO_FLOAT), X, M}},
    {{V(ROUND_TO_EVEN), X},
     {V(SELECT_BELOW), V(ABS), X, HUGE_WHOLE,
      V(TO_FLOAT), V(TO_INT), V(SELECT_BELOW), V(ABS), X, HUGE_WHOLE, X, ZERO, X}},
    {{V(TRUNCATE), X}, {V(SELECT_BELOW), X, ZERO, V(CEIL), X, V(FLOOR), X}},
    {{V(SIGN), X, Y}, {V(SELECT_ABOVE), X, ZERO, ONE, V(SELECT_BELOW), X, ZERO, MINUS_ONE, Y}},

    {{V(LEAKY_RELU), X, N}, {V(MAX), V(MULTIPLY_NUMBER), X, N, X}},
    {{V(PRELU), X, Y}, {V(SELECT_BELOW), X, ZERO, V(MULTIPLY), X, Y, X}},
    {{V(CLAMP), X, LOWEST, ZERO},
     {V(MULTIPLY_NUMBER), V(CLAMP), V(MULTIPLY_NUMBER), X, MINUS_ONE, ZERO, HIGHEST, MINUS_ONE}},
    {{V(PRELU_AS_SUM), X, Y},
     {V(ADD), V(CLAMP), X, ZERO, HIGHEST, V(MULTIPLY), V(CLAMP), X, LOWEST, ZERO, Y}},
    {{V(HARD_SWISH), X, N},
     {V(MULTIPLY_NUMBER), V(MULTIPLY), V(CLAMP), V(ADD_NUMBER), X, THREE, ZERO, SIX, X, N}},
    {{V(SILU), X}, {V(MULTIPLY), V(SIGMOID), X, X}},
    {{V(ELU), X}, {V(SELECT_BELOW), X, ZERO, V(EXPM1), X, X}},
    {{V(GELU_GATE), X}, {V(ERFC), V(MULTIPLY_NUMBER), X, MINUS_ROOT_HALF}},
    {{V(GELU_GATE), X}, {V(ADD_NUMBER), V(ERF), V(MULTIPLY_NUMBER), X, ROOT_HALF, ONE}},
    {{V(GELU_GATE), X}, {V(ADD_NUMBER), V(ERF), V(DIVIDE), X, ROOT_TWO, ONE}},
    {{V(GELU), X}, {V(MULTIPLY), V(GELU_GATE), X, V(MULTIPLY_NUMBER), X, HALF}},
    {{V(GELU), X}, {V(MULTIPLY_NUMBER), V(MULTIPLY), V(GELU_GATE), X, X, HALF}},
    {{V(GELU), X}, {V(MULTIPLY), V(MULTIPLY_NUMBER), V(GELU_GATE), X, HALF, X}},

    {{V(MULTIPLY_THEN_ADD), X, Y, Z}, {V(ADD), V(MULTIPLY), X, Y, Z}},
    {{V(SCALE_THEN_SHIFT), X, N, M}, {V(ADD_NUMBER), V(MULTIPLY_NUMBER), X, N, M}},
    /* clang-format on */
};

#define MAKE(t, code, ...) make(t, (tn_vector_term){(int16_t)(code), {__VA_ARGS__}})

static int16_t make(tn_vector_terms *t, tn_vector_term term);

static int16_t bits(tn_vector_terms *t, uint32_t value)
{
    return make(t, (tn_vector_term){TN_TERM_NUMBER, .number.bits = value});
}

static int16_t real(tn_vector_terms *t, float value)
{
    return make(t, (tn_vector_term){TN_TERM_NUMBER, .number.real = value});
}

/* A place in an idiom, and the terms that X to M stand for so far, or -1. */
typedef struct reading {
    const uint8_t *next;
    int16_t bound[ZERO - X];
} reading;

static bool fits(const tn_vector_terms *t, int16_t index, reading *r)
{
    const tn_vector_term *term = &t->items[index];
    const int token = *r->next++;
    if (token >= N && (term->code != TN_TERM_NUMBER || isnan(term->number.real)))
        return false;
    if (token >= ZERO)
        return term->number.bits == (tn_vector_number){.real = literals[token - ZERO]}.bits;
    if (token >= X) {
        if (r->bound[token - X] < 0)
            r->bound[token - X] = index;
        return r->bound[token - X] == index;
    }
    const tn_vector_form *form = &tn_vector_forms[token];
    for (int swap = 0; term->code == token && swap <= (form->exchanged == token); swap++) {
        reading attempt = *r;
        int i = 0;
        while (form->takes[i] && fits(t, term->of[i < 2 ? i ^ swap : i], &attempt))
            i++;
        if (!form->takes[i]) {
            *r = attempt;
            return true;
        }
    }
    return false;
}

static int16_t make(tn_vector_terms *t, tn_vector_term term)
{
    t->declined |= t->count == TN_MOST_TERMS;
    if (t->declined)
        return 0;
    const int16_t index = (int16_t)t->count++;
    t->items[index] = term;
    for (const struct idiom *idiom = idioms; idiom < idioms + TN_COUNT_OF(idioms); idiom++) {
        reading r = {idiom->from, {-1, -1, -1, -1, -1}};
        if (idiom->from[0] != term.code || !fits(t, index, &r))
            continue;
        term.code = idiom->to[0];
        for (int i = 0; tn_vector_forms[term.code].takes[i]; i++) {
            const int token = idiom->to[1 + i];
            term.of[i] =
                (int16_t)(token >= ZERO ? real(t, literals[token - ZERO]) : r.bound[token - X]);
        }
        return make(t, term);
    }
    return index;
}

static uint32_t bits_of(const tn_vector_terms *t, int16_t number)
{
    return t->items[number].number.bits;
}

static int16_t add_integer(tn_vector_terms *t, int16_t a, uint32_t addend)
{
    tn_vector_term term = t->items[a];
    if (!addend)
        return a;
    if (term.code != V(INT_ADD_NUMBER) && term.code != V(LOAD_BYTES) &&
        term.code != V(ROUND_QUOTIENT))
        return MAKE(t, V(INT_ADD_NUMBER), a, bits(t, addend));
    int16_t *own = &term.of[strlen(tn_vector_forms[term.code].takes) - 1];
    *own = bits(t, bits_of(t, *own) + addend);
    return make(t, term);
}

/* Whether the term is bytes that were just loaded, and lie within this element type's range. */
static bool is_within(const tn_vector_terms *t, int16_t a, int element)
{
    const tn_vector_term *term = &t->items[a];
    if (term->code != V(LOAD_BYTES))
        return false;
    const int64_t least = (int64_t)(int32_t)bits_of(t, term->of[2]) +
                          (bits_of(t, term->of[1]) == UINT8_MAX ? 0 : INT8_MIN);
    return least >= tn_narrow_min(element) && least + UINT8_MAX <= tn_narrow_max(element);
}

static int16_t saturate(tn_vector_terms *t, int16_t a, int element)
{
    if (is_within(t, a, element))
        return a;
    a = MAKE(t, V(INT_MAX), a, bits(t, (uint32_t)tn_narrow_min(element)));
    return MAKE(t, V(INT_MIN), a, bits(t, (uint32_t)tn_narrow_max(element)));
}

static int16_t quantize(tn_vector_terms *t, int16_t a, const tn_map_instruction *instruction)
{
    const tn_vector_term *term = &t->items[a];
    float scale = 1;
    if (term->code == V(DIVIDE) && t->items[term->of[1]].code == TN_TERM_NUMBER &&
        ilogbf(t->items[term->of[1]].number.real) / 64 == 0) {
        scale = t->items[term->of[1]].number.real;
        a = term->of[0];
    }
    const int16_t below = real(t, (float)((1 - 0x1p-22) / scale));
    const int16_t above = real(t, (float)((1 + 0x1p-22) / scale));
    const int16_t zero_point = bits(t, (uint32_t)instruction->integer);
    return saturate(t, MAKE(t, V(ROUND_QUOTIENT), a, real(t, scale), below, above, zero_point),
                    instruction->c);
}

/* What `a` was before `code` held it to this bound, if that is how it was made. */
static int16_t before_bound(const tn_vector_terms *t, int16_t a, int code, int32_t bound)
{
    const tn_vector_term *term = &t->items[a];
    const bool holds = term->code == code && t->items[term->of[1]].code == TN_TERM_NUMBER &&
                       bits_of(t, term->of[1]) == (uint32_t)bound;
    return (int16_t)(holds ? term->of[0] : a);
}

static int16_t store(tn_vector_terms *t, int16_t a, int element)
{
    if (element == TN_S32 || element == TN_F32)
        return MAKE(t, V(STORE), a);
    t->declined |= element > TN_U8;
    const int16_t raised = before_bound(t, a, V(INT_MIN), tn_narrow_max(element));
    const int16_t unbounded = before_bound(t, raised, V(INT_MAX), tn_narrow_min(element));
    const int code = t->items[unbounded].code;
    if (code == V(ROUND_QUOTIENT))
        a = unbounded;
    if (element == TN_S8 || (a == unbounded && code >= V(EQUAL) && code <= V(LESS_EQUAL)))
        return MAKE(t, V(STORE_BYTES), a, bits(t, 0));
    a = add_integer(t, a, (uint32_t)INT8_MIN);
    return MAKE(t, V(STORE_BYTES), a, bits(t, 0x80808080));
}

static int16_t load(tn_vector_terms *t, const tn_vector_input *input, uint32_t number)
{
    const int16_t a = make(t, (tn_vector_term){TN_TERM_INPUT, .number.bits = number});
    if (input->size == 4)
        return (int16_t)(input->spread ? MAKE(t, V(LOAD_SPREAD), a) : a);
    const int16_t mask = bits(t, input->shape.element == TN_U8 ? UINT8_MAX : UINT32_MAX);
    return MAKE(t, V(LOAD_BYTES), a, mask, bits(t, 0));
}

/* TN_VECTOR_LOAD, which is 0, stands for none. */
static const struct {
    uint8_t floats, integers;
} codes[TN_MAP_ERF + 1] = {[TN_MAP_ADD] = {V(ADD), V(INT_ADD)},
                           [TN_MAP_SUBTRACT] = {V(SUBTRACT), V(INT_SUBTRACT)},
                           [TN_MAP_MULTIPLY] = {V(MULTIPLY), V(INT_MULTIPLY)},
                           [TN_MAP_DIVIDE] = {V(DIVIDE)},
                           [TN_MAP_POWER] = {V(POWER)},
                           [TN_MAP_REMAINDER] = {V(REMAINDER)},
                           [TN_MAP_MIN] = {V(MIN), V(INT_MIN)},
                           [TN_MAP_MAX] = {V(MAX), V(INT_MAX)},
                           [TN_MAP_EQUAL] = {V(EQUAL), V(INT_EQUAL)},
                           [TN_MAP_GREATER] = {V(GREATER), V(INT_GREATER)},
                           [TN_MAP_GREATER_EQUAL] = {V(GREATER_EQUAL)},
                           [TN_MAP_SHIFT_LEFT] = {0, V(SHIFT_LEFT)},
                           [TN_MAP_SHIFT_RIGHT] = {0, V(SHIFT_RIGHT)},
                           [TN_MAP_SHIFT_RIGHT_ROUNDING] = {0, V(SHIFT_ROUNDING)},
                           [TN_MAP_SHIFT_IN_ZEROS] = {0, V(SHIFT_IN_ZEROS)},
                           [TN_MAP_LEADING_ZEROS] = {0, V(LEADING_ZEROS)},
                           [TN_MAP_AND] = {0, V(AND)},
                           [TN_MAP_OR] = {0, V(OR)},
                           [TN_MAP_XOR] = {0, V(XOR)},
                           [TN_MAP_ABS] = {V(ABS)},
                           [TN_MAP_CEIL] = {V(CEIL)},
                           [TN_MAP_FLOOR] = {V(FLOOR)},
                           [TN_MAP_RECIPROCAL] = {V(RECIPROCAL)},
                           [TN_MAP_RSQRT] = {V(RSQRT)},
                           [TN_MAP_SQRT] = {V(SQUARE_ROOT)},
                           [TN_MAP_EXPM1] = {V(EXPM1)},
                           [TN_MAP_ERFC] = {V(ERFC)},
                           [TN_MAP_EXP] = {V(EXP)},
                           [TN_MAP_LOG] = {V(LOG)},
                           [TN_MAP_SIN] = {V(SIN)},
                           [TN_MAP_COS] = {V(COS)},
                           [TN_MAP_TANH] = {V(TANH)},
                           [TN_MAP_SIGMOID] = {V(SIGMOID)},
                           [TN_MAP_ERF] = {V(ERF)}};

static int16_t number_in(tn_vector_terms *t, const tn_map_instruction *instruction)
{
    return (int16_t)(instruction->lane == TN_LANE_FLOAT ? real(t, instruction->real)
                                                        : bits(t, (uint32_t)instruction->integer));
}

static int16_t operate_with_number(tn_vector_terms *t, int code, int16_t a,
                                   const tn_map_instruction *instruction)
{
    const uint32_t integer = (uint32_t)instruction->integer;
    if (code == V(INT_ADD) || code == V(INT_SUBTRACT))
        return add_integer(t, a, code == V(INT_ADD) ? integer : 0 - integer);
    if (code == V(AND) && integer == UINT8_MAX && is_within(t, a, TN_U8))
        return a;
    if (code == V(SUBTRACT))
        return MAKE(t, V(ADD), a, real(t, -instruction->real));
    if (code == V(POWER) && instruction->real == 2)
        return MAKE(t, V(SQUARE), a);
    if (code == V(POWER) && instruction->real == 3) /* as in GELU */
        return MAKE(t, V(MULTIPLY), MAKE(t, V(SQUARE), a), a);
    return MAKE(t, code, a, number_in(t, instruction));
}

static int16_t rescale(tn_vector_terms *t, const tn_map_instruction *instruction,
                       const int16_t *registers)
{
    const bool has_numbers = instruction->b == TN_MAP_IMMEDIATE;
    const int16_t a = registers[instruction->a];
    const int16_t b =
        (int16_t)(has_numbers ? number_in(t, instruction) : registers[instruction->b]);
    const uint32_t shift = has_numbers ? instruction->c : bits_of(t, registers[instruction->c]);
    const bool is_fixed = t->items[b].code == TN_TERM_NUMBER && bits_of(t, b) <= INT32_MAX;
    t->declined |= (!has_numbers && t->items[registers[instruction->c]].code != TN_TERM_NUMBER) ||
                   shift < 1 || shift > (is_fixed ? 62 : 31);
    if (shift > 31)
        return MAKE(t, V(SCALE_DOWN), a, b, bits(t, shift - 32),
                    bits(t, instruction->op == TN_MAP_SCALE_TWICE));
    if (!is_fixed || bits_of(t, b) % (UINT32_C(1) << shift))
        return MAKE(t, V(SCALE), a, b, bits(t, shift));
    const uint32_t factor = bits_of(t, b) >> shift;
    return (int16_t)(factor == 1 ? a : MAKE(t, V(INT_MULTIPLY), a, bits(t, factor)));
}

/* Integer operations that take several instructions. Returns -1 for any other. */
static int16_t spell_out(tn_vector_terms *t, const tn_map_instruction *instruction,
                         const int16_t *registers)
{
    const int16_t a = registers[instruction->a];
    int16_t b;
    switch (instruction->op) {
    case TN_MAP_ABS:
        return MAKE(t, V(INT_MAX), MAKE(t, V(INT_MULTIPLY), a, bits(t, UINT32_MAX)), a);
    case TN_MAP_GREATER_EQUAL:
        b = (int16_t)(instruction->b == TN_MAP_IMMEDIATE ? number_in(t, instruction)
                                                         : registers[instruction->b]);
        return MAKE(t, V(XOR), MAKE(t, V(INT_LESS), a, b), bits(t, 1));
    case TN_MAP_SIGN_EXTEND:
        b = bits(t, (uint32_t)(32 - instruction->integer));
        return MAKE(t, V(SHIFT_RIGHT), MAKE(t, V(SHIFT_LEFT), a, b), b);
    default: return -1;
    }
}

static int16_t operate(tn_vector_terms *t, const tn_map_instruction *instruction,
                       const int16_t *registers)
{
    const bool floats = instruction->lane == TN_LANE_FLOAT;
    const bool has_number = instruction->b == TN_MAP_IMMEDIATE;
    const int16_t a = registers[instruction->a];
    switch (instruction->op) {
    case TN_MAP_STORE: return store(t, a, instruction->b);
    case TN_MAP_CONVERT: return MAKE(t, floats ? V(TO_FLOAT) : V(TO_INT), a);
    case TN_MAP_QUANTIZE: return quantize(t, a, instruction);
    case TN_MAP_SELECT:
        return MAKE(t, V(SELECT), registers[instruction->c], a,
                    (int16_t)(has_number ? number_in(t, instruction) : registers[instruction->b]));
    case TN_MAP_SCALE:
    case TN_MAP_SCALE_TWICE: return rescale(t, instruction, registers);
    case TN_MAP_SATURATE:
        return saturate(t, add_integer(t, a, (uint32_t)instruction->integer), instruction->c);
    default: break;
    }
    const int16_t spelt = (int16_t)(floats ? -1 : spell_out(t, instruction, registers));
    if (spelt >= 0)
        return spelt;
    const int code = floats ? codes[instruction->op].floats : codes[instruction->op].integers;
    t->declined |= !code;
    if (!tn_vector_forms[code].takes[1])
        return MAKE(t, code, a);
    if (has_number)
        return operate_with_number(t, code, a, instruction);
    return MAKE(t, code, a, registers[instruction->b]);
}

int tn_read_map_terms(const tn_map_layer *map, const tn_vector_input *inputs, tn_vector_terms *t)
{
    int16_t registers[TN_MAP_REGISTERS] = {0}, result = 0;
    t->count = 0;
    t->declined = false;
    bits(t, 0); /* stands in after a failure */
    for (int32_t pc = 0; pc < map->length && !t->declined; pc++) {
        const tn_map_instruction *instruction = &map->program[pc];
        t->declined |= instruction->lane == TN_LANE_WIDE;
        if (instruction->op == TN_MAP_LOAD)
            result = load(t, &inputs[instruction->a], instruction->a);
        else if (instruction->op == TN_MAP_SPLAT)
            result = number_in(t, instruction);
        else
            result = operate(t, instruction, registers);
        if (instruction->to != TN_MAP_OUTPUT)
            registers[instruction->to] = result;
        else if (instruction->op != TN_MAP_STORE)
            result = MAKE(t, V(STORE), result);
    }
    return t->declined ? -1 : result;
}
