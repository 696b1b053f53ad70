/* Shorthand for the type combinations that the specification allows an operator, each with its
 * version and profile. The lists stand beside the rules, and tosa/ops.def declares them. An
 * extension that brings a type is implied by that type. */
#ifndef TN_TOSA_COMBINATIONS_H
#define TN_TOSA_COMBINATIONS_H

#include "tosa/features.h"
#include "tosa/ops.h"

/* Sets of types. The upper half holds the block-scaled forms. */
typedef uint64_t tn_type_set;
#define ONLY(dtype) (UINT64_C(1) << (dtype))
#define BOOL ONLY(TN_BOOL)
#define I4 ONLY(TN_INT4)
#define I8 ONLY(TN_INT8)
#define I16 ONLY(TN_INT16)
#define I32 ONLY(TN_INT32)
#define I48 ONLY(TN_INT48)
#define I64 ONLY(TN_INT64)
#define F16 ONLY(TN_FLOAT16)
#define BF16 ONLY(TN_BFLOAT16)
#define F32 ONLY(TN_FLOAT32)
#define E4M3 ONLY(TN_FP8E4M3)
#define E5M2 ONLY(TN_FP8E5M2)
#define MXINT8 ONLY(TN_MXINT8)
#define INTS (I8 | I16 | I32)
#define FP8 (E4M3 | E5M2)
#define FLOATS (F16 | BF16 | F32)
#define MXFP (FP8 | ONLY(TN_FP6E2M3) | ONLY(TN_FP6E3M2) | ONLY(TN_FP4E2M1))
#define MX (MXFP | MXINT8)
#define BLOCKS (MX << 32)
#define NARROW (FP8 | F16 | BF16 | BLOCKS)

#define V10 TN_SPEC_1_0
#define V11 TN_SPEC_1_1
#define INT TN_PRO_INT
#define FP TN_PRO_FP
#define EITHER 0

/* The operator's rule has tied all other operands to these. An empty set allows any type. */
typedef struct tn_combination {
    tn_tosa_spec spec; /* 0 ends a list */
    tn_tosa_features features;
    tn_type_set input, output, second, accumulator;
} tn_combination;

typedef struct tn_combinations {
    const tn_combination *rows;
    int input, second; /* which inputs those are; negative counts from the end */
} tn_combinations;

#define TYPES_AT(name, input, second, ...)                                                         \
    static const tn_combination name##_rows[] = {__VA_ARGS__, {0}};                                \
    const tn_combinations tn_types_##name = {name##_rows, input, second}
#define TYPES(name, ...) TYPES_AT(name, 0, 1, __VA_ARGS__)

#define TN_TOSA_OP(id, name, inputs, outputs, parameters, rule, types, ...)                        \
    extern const tn_combinations tn_types_##types;
#include "tosa/ops.def"
#undef TN_TOSA_OP

#endif
