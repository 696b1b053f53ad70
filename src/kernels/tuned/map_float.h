/* A map as a program for an accumulator of several vectors, which stays in registers from the first
 * instruction to the last. Its lanes are floats or int32.
 *
 * The job takes any range of elements, and its output may be the very buffer of an input that is
 * not broadcast and has elements of the same size. */
#ifndef TN_KERNELS_TUNED_MAP_FLOAT_H
#define TN_KERNELS_TUNED_MAP_FLOAT_H

#include "kernels/job.h"
#include "kernels/portable/map.h"

enum {
    TN_ACCUMULATOR_VECTORS = 8,
    TN_MOST_VECTOR_INPUTS = 24,
    TN_STAGING_SLACK = 16 /* elements that may be written past those that are staged */
};

typedef enum tn_vector_code {
    /* These take an operand from memory, which comes second unless they say otherwise. */
    TN_VECTOR_LOAD,
    TN_VECTOR_LOAD_BYTES, /* signed, and then masked by `bits` */
    TN_VECTOR_ADD,
    TN_VECTOR_SUBTRACT,
    TN_VECTOR_SUBTRACT_FROM,
    TN_VECTOR_MULTIPLY,
    TN_VECTOR_DIVIDE,
    TN_VECTOR_DIVIDE_INTO,
    TN_VECTOR_MIN,
    TN_VECTOR_MAX,
    TN_VECTOR_EQUAL,
    TN_VECTOR_GREATER,
    TN_VECTOR_GREATER_EQUAL,
    TN_VECTOR_LESS,
    TN_VECTOR_LESS_EQUAL,
    TN_VECTOR_SELECT, /* the operand where the accumulator is not 0, and `other` elsewhere */
    TN_VECTOR_INT_ADD,
    TN_VECTOR_INT_SUBTRACT,
    TN_VECTOR_INT_MULTIPLY,
    TN_VECTOR_INT_MIN,
    TN_VECTOR_INT_MAX,
    TN_VECTOR_INT_EQUAL,
    TN_VECTOR_AND,
    TN_VECTOR_OR,
    TN_VECTOR_XOR,

    /* These take `numbers` or `bits`. */
    TN_VECTOR_ADD_NUMBER,
    TN_VECTOR_MULTIPLY_NUMBER,
    TN_VECTOR_CLAMP,
    TN_VECTOR_INT_ADD_NUMBER,

    TN_VECTOR_SQUARE,
    TN_VECTOR_ABS,
    TN_VECTOR_CEIL,
    TN_VECTOR_FLOOR,
    TN_VECTOR_RECIPROCAL,
    TN_VECTOR_RSQRT,
    TN_VECTOR_SQUARE_ROOT,
    TN_VECTOR_EXP,
    TN_VECTOR_EXPM1,
    TN_VECTOR_LOG,
    TN_VECTOR_SINE, /* `bits` quarter turns on */
    TN_VECTOR_TANH,
    TN_VECTOR_SIGMOID,
    TN_VECTOR_ERF,
    TN_VECTOR_ERFC,
    TN_VECTOR_TO_FLOAT,
    TN_VECTOR_TO_INT,      /* as TN_MAP_CONVERT */
    TN_VECTOR_ROUND_SMALL, /* to int32, with halves away from zero, and NaN as 0 */

    TN_VECTOR_SAVE,       /* to the operand */
    TN_VECTOR_STORE,      /* to the output. Either store ends the program */
    TN_VECTOR_STORE_BYTES /* signed bytes, with `bits` then flipped */
} tn_vector_code;

/* What an operand's address is counted from. */
enum {
    TN_FROM_SAVED,
    TN_FROM_CONSTANTS,
    TN_FROM_INPUTS /* and so on, for each input */
};

typedef struct tn_vector_operand {
    int32_t base;
    int32_t offset; /* in lanes, or -1 for the accumulator's place in an input */
} tn_vector_operand;

typedef struct tn_vector_instruction {
    tn_vector_code code;
    tn_vector_operand operand;
    union {
        tn_vector_operand other;
        float numbers[2];
        uint32_t bits;
    };
} tn_vector_instruction;

/* Broadcast inputs are laid out in the scratch a tile at a time, or once if they have a period. */
typedef struct tn_vector_input {
    const tn_map_input *shape;
    int32_t size;           /* of an element: 1 or 4 */
    int32_t period, staged; /* in the scratch from this float on, or -1 for where it lies */
} tn_vector_input;

typedef struct tn_vector_map {
    const tn_vector_instruction *program;
    const uint32_t *constants;
    const tn_vector_input *inputs;
    int32_t input_count, output_size;
    int32_t tile; /* 0 if no input is broadcast */
} tn_vector_map;

/* Whether a job of TN_KERNEL_MAP_FLOAT, with this layer, is a function from one float to another
 * that tn_apply_in_place can run. */
bool tn_applies_in_place(const tn_map_layer *layer, const tn_job *job);

static inline void tn_apply_in_place(const tn_job *job, float *values, int32_t count)
{
    job->run(job->layer, &(tn_call){(void *[]){values, values}, NULL, 0, count});
}

#endif
