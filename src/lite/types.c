#include "lite/types.h"

#include "base/error.h"

#define NONE TN_NO_TYPE_CODE

static const tn_lite_type types[] = {
    {"FLOAT32", TN_FLOAT32, 32, {0, 0}},
    {"FLOAT16", TN_FLOAT16, 16, {1, 1}},
    {"INT32", TN_INT32, 32, {2, 2}},
    {"UINT8", TN_UINT8, 8, {3, 3}},
    {"INT64", TN_INT64, 64, {4, 4}},
    {"STRING", TN_OPAQUE, 0, {5, 5}},
    {"BOOL", TN_BOOL, 8, {6, 6}},
    {"INT16", TN_INT16, 16, {7, 7}},
    {"COMPLEX64", TN_COMPLEX64, 64, {8, 8}},
    {"INT8", TN_INT8, 8, {9, 9}},
    {"FLOAT64", TN_FLOAT64, 64, {10, 10}},
    {"COMPLEX128", TN_OPAQUE, 128, {11, 11}},
    {"UINT64", TN_UINT64, 64, {12, 12}},
    {"RESOURCE", TN_OPAQUE, 0, {13, 13}},
    {"VARIANT", TN_OPAQUE, 0, {14, 14}},
    {"UINT32", TN_UINT32, 32, {15, 15}},
    {"UINT16", TN_UINT16, 16, {16, 16}},
    {"INT4", TN_INT4, 4, {17, 17}},
    {"BFLOAT16", TN_BFLOAT16, 16, {18, 18}},
    {"INT2", TN_OPAQUE, 2, {19, NONE}},
    {"UINT4", TN_UINT4, 4, {20, -1}},
    {"FLOAT8_E4M3FN", TN_FP8E4M3, 8, {21, NONE}},
    {"FLOAT8_E5M2", TN_FP8E5M2, 8, {22, NONE}},
    {"GGML_Q4_0", TN_OPAQUE, 0, {NONE, -2}},
    {"GGML_Q4_1", TN_OPAQUE, 0, {NONE, -3}},
    {"GGML_Q8_0", TN_OPAQUE, 0, {NONE, -4}},
    {"GGML_Q8_1", TN_OPAQUE, 0, {NONE, -5}},
    {"MXFP4", TN_OPAQUE, 0, {NONE, -6}},
    {"MXINT8", TN_OPAQUE, 0, {NONE, -7}},
};

const tn_lite_type *tn_lite_type_of_code(tn_lite_format format, int64_t code)
{
    for (size_t i = 0; code != NONE && i < TN_COUNT_OF(types); i++)
        if (types[i].codes[format] == code)
            return &types[i];
    return NULL;
}

const tn_lite_type *tn_lite_type_of_dtype(tn_dtype dtype)
{
    for (size_t i = 0; dtype != TN_OPAQUE && i < TN_COUNT_OF(types); i++)
        if (types[i].dtype == dtype)
            return &types[i];
    return NULL;
}

tn_dtype tn_lite_dtype_of_code(int64_t code)
{
    const tn_lite_type *type = tn_lite_type_of_code(TN_LITE_FORMAT_TFLITE, code);
    return type ? type->dtype : TN_DTYPE_NONE;
}
