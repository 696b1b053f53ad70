/* Any chain of elementwise operators in one pass over memory. The chain is a short program, run
 * on one tile of elements at a time, with its registers in the scratch.
 * Operands: the inputs, then the output. A part is one element. */
#ifndef TN_KERNELS_MAP_H
#define TN_KERNELS_MAP_H

#include "element.h"

/* A register's lanes are int32, int64 or float. Booleans and narrow integers take int32 lanes. */
typedef enum tn_lane {
    TN_LANE_INT,
    TN_LANE_WIDE,
    TN_LANE_FLOAT
} tn_lane;

/* Integers wrap. A shift by a negative amount is none, and one past the lane moves all out. */
typedef enum tn_map_op {
    TN_MAP_LOAD,  /* from input number `a` */
    TN_MAP_STORE, /* to the output, whose element type is `b` */
    TN_MAP_SPLAT,
    TN_MAP_CONVERT, /* from the lane kind `b`; floats round to even and saturate, NaN giving 0 */
    TN_MAP_ADD,
    TN_MAP_SUBTRACT,
    TN_MAP_MULTIPLY,
    TN_MAP_DIVIDE,
    TN_MAP_POWER,
    TN_MAP_MIN, /* a NaN wins */
    TN_MAP_MAX,
    TN_MAP_ABS,
    TN_MAP_EQUAL, /* comparisons of floats give int32 lanes; of integers, their own kind */
    TN_MAP_GREATER,
    TN_MAP_GREATER_EQUAL,
    TN_MAP_SELECT, /* c ? a : b, where c is as a comparison gives it */

    TN_MAP_AND,
    TN_MAP_OR,
    TN_MAP_XOR,
    TN_MAP_SHIFT_LEFT,
    TN_MAP_SHIFT_RIGHT,
    TN_MAP_SHIFT_RIGHT_ROUNDING,
    TN_MAP_SHIFT_IN_ZEROS,
    TN_MAP_SIGN_EXTEND, /* from the low `integer` bits */
    TN_MAP_LEADING_ZEROS,
    TN_MAP_SCALE,       /* int32 only: (a * b + rounding) >> c. An immediate b has c as a number */
    TN_MAP_SCALE_TWICE, /* the same, rounding twice */
    TN_MAP_SATURATE,    /* int32 only: a + `integer`, held within the narrow element type `c` */
    TN_MAP_LOOK_UP,     /* int32 or float lanes: entry a + `integer` of input number `b` */
    TN_MAP_INTERPOLATE, /* int32 only: TOSA's int16 TABLE, from input number `b` */

    TN_MAP_MIN_NUMBER, /* a NaN loses */
    TN_MAP_MAX_NUMBER,
    TN_MAP_REMAINDER,
    TN_MAP_CEIL,
    TN_MAP_FLOOR,
    TN_MAP_ROUND,    /* halves away from zero */
    TN_MAP_QUANTIZE, /* TN_MAP_ROUND, then TN_MAP_SATURATE, into int32 lanes; NaN counts as 0 */
    TN_MAP_RECIPROCAL,
    TN_MAP_RSQRT,
    TN_MAP_SQRT,
    TN_MAP_EXP,
    TN_MAP_EXPM1,
    TN_MAP_LOG,
    TN_MAP_SIN,
    TN_MAP_COS,
    TN_MAP_TANH,
    TN_MAP_SIGMOID,
    TN_MAP_ERFC,
    TN_MAP_ERF
} tn_map_op;

enum {
    TN_MAP_REGISTERS = 24,
    TN_MAP_IMMEDIATE = 255, /* as `b`: the instruction's own number */
    TN_MAP_OUTPUT = 255     /* as `to`: straight into an output of the lanes' own type */
};

/* `to` is never one of the registers that the instruction reads. */
typedef struct tn_map_instruction {
    uint8_t op, lane, to, a, b, c;
    float real;
    int64_t integer;
} tn_map_instruction;

/* How an input is broadcast to the output. With a rank of 0 it is not: element i is at i, or with
 * a period at i % period, where the input repeats on for a further tile. */
typedef struct tn_map_input {
    int32_t element, period, rank;
    int32_t sizes[TN_KERNEL_RANK], strides[TN_KERNEL_RANK]; /* the last stride is 0 or 1 */
} tn_map_input;

typedef struct tn_map_layer {
    const tn_map_instruction *program;
    const tn_map_input *inputs;
    int32_t length, input_count;
    int32_t tile, register_bytes; /* the scratch holds every register that the program uses */
} tn_map_layer;

tn_kernel_function tn_map_int; /* for programs without floats */
tn_kernel_function tn_map_float;

#ifdef TN_DESCRIBE
#define S tn_map_instruction
DESCRIBE(NUMBER(op), NUMBER(lane), NUMBER(to), NUMBER(a), NUMBER(b), NUMBER(c), NUMBER(real),
         NUMBER(integer));
#undef S

#define S tn_map_input
DESCRIBE(NUMBER(element), NUMBER(period), NUMBER(rank), NUMBERS(sizes), NUMBERS(strides));
#undef S

#define S tn_map_layer
COUNTER(map_length, S, l->length)
COUNTER(map_inputs, S, l->input_count)
DESCRIBE(TO_STRUCTS(program, tn_map_instruction, map_length),
         TO_STRUCTS(inputs, tn_map_input, map_inputs), NUMBER(length), NUMBER(input_count),
         NUMBER(tile), NUMBER(register_bytes));
#undef S
#endif

#endif
