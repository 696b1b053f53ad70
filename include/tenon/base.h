/* What every part of Tenon's interface shares. Programs include <tenon/tenon.h>. */
#ifndef TENON_BASE_H
#define TENON_BASE_H

#if defined(__GNUC__)
#define TN_API __attribute__((visibility("default")))
#else
#define TN_API
#endif

typedef enum tn_status {
    TN_OK = 0,
    TN_UNPREDICTABLE = 1, /* TOSA leaves the result undefined: a REQUIRE or a level check failed */
    TN_INVALID_MODEL = 2, /* the graph breaks a rule of its format */
    TN_BAD_FILE = 3,      /* truncated, damaged, or not of the expected format */
    TN_UNSUPPORTED = 4,   /* valid, but beyond what Tenon or the target format can do */
    TN_BAD_ARGUMENT = 5,
    TN_IO_ERROR = 6,
    TN_NO_MEMORY = 7,
    TN_LIMIT = 8,    /* past one of Tenon's stated limits */
    TN_CANCELLED = 9 /* by tn_context_cancel */
} tn_status;

/* Element types. In memory an element takes whole bytes: types under 8 bits take one byte each
 * (integers sign-extended, floats in the low bits), and int48 is sign-extended to 8 bytes. */
typedef enum tn_dtype {
    TN_DTYPE_NONE = 0,
    TN_BOOL = 1,
    TN_INT4 = 2,
    TN_INT8 = 3,
    TN_INT16 = 4,
    TN_INT32 = 5,
    TN_INT48 = 6,
    TN_INT64 = 7,
    TN_UINT4 = 8,
    TN_UINT8 = 9,
    TN_UINT16 = 10,
    TN_UINT32 = 11,
    TN_UINT64 = 12,
    TN_FLOAT16 = 13,
    TN_BFLOAT16 = 14,
    TN_FLOAT32 = 15,
    TN_FLOAT64 = 16,
    TN_COMPLEX64 = 17,
    TN_FP8E4M3 = 18,
    TN_FP8E5M2 = 19,
    TN_FP8UE8M0 = 20,
    TN_FP6E2M3 = 21,
    TN_FP6E3M2 = 22,
    TN_FP4E2M1 = 23,
    TN_MXINT8 = 24,
    TN_SHAPE = 25, /* TOSA's shape_t: a rank-1 list of int64 */
    TN_OPAQUE = 26 /* strings, resources and the like: stored and converted, never computed on */
} tn_dtype;

/* Whose reference kernels a TFLite or Circle model's integers equal, where they differ. */
typedef enum tn_rounding {
    TN_ROUNDING_TENSORFLOW = 0, /* TensorFlow 2.19.1 */
    TN_ROUNDING_LITERT = 1,
    TN_ROUNDING_MICRO = 2 /* tflite-micro */
} tn_rounding;

/* A part of a custom operator, given one node of the model. See tn_options_add_custom_operator. */
typedef struct tn_custom_call tn_custom_call;
typedef tn_status tn_custom_function(tn_custom_call *call, void *user_data);

#endif
