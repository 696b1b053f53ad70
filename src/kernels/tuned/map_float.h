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
#define TN_VECTOR(name, ...) TN_VECTOR_##name,
#include "kernels/tuned/vector_codes.def"
#undef TN_VECTOR
    TN_VECTOR_CODE_COUNT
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

typedef union tn_vector_number {
    float real;
    uint32_t bits;
} tn_vector_number;

typedef struct tn_vector_instruction {
    tn_vector_code code;
    tn_vector_operand operands[2];
    tn_vector_number numbers[4];
} tn_vector_instruction;

/* Broadcast inputs are laid out in the scratch a tile at a time, or once if they have a period. */
typedef struct tn_vector_input {
    tn_map_input shape;
    int32_t size;           /* of an element: 1 or 4 */
    int32_t period, staged; /* in the scratch from this float on, or -1 for where it lies */
    bool spread; /* each vector's lanes are alike, so its shape and its scratch count vectors */
} tn_vector_input;

/* A quantised model's first and last steps are too short for the accumulator's jumps. */
typedef enum tn_vector_shortcut {
    TN_NO_SHORTCUT,
    TN_QUANTIZES,  /* LOAD, ROUND_QUOTIENT, STORE_BYTES */
    TN_DEQUANTIZES /* LOAD_BYTES, DEQUANTIZE, STORE */
} tn_vector_shortcut;

typedef struct tn_vector_map {
    const tn_vector_instruction *program;
    const uint32_t *constants;
    const tn_vector_input *inputs;
    int32_t input_count, output_size;
    int32_t tile; /* 0 if no input is broadcast */
    tn_vector_shortcut shortcut;
    uint8_t flip; /* as in tn_job, of what TN_QUANTIZES writes */
} tn_vector_map;

/* Whether a job of TN_KERNEL_MAP_FLOAT, with this layer, is one of these. */
static inline bool tn_is_vector_map(const tn_map_layer *layer, const tn_job *job)
{
    return job->layer != layer;
}

#endif
