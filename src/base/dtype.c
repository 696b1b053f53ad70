#include "base/dtype.h"

typedef enum {
    OTHER,
    SIGNED,
    UNSIGNED,
    FLOAT
} family;

static const struct {
    const char *label;
    uint8_t size, bits;
    family family;
} types[TN_DTYPE_COUNT] = {
    [TN_DTYPE_NONE] = {"none", 0, 0, OTHER},    [TN_BOOL] = {"bool", 1, 1, OTHER},
    [TN_INT4] = {"int4", 1, 4, SIGNED},         [TN_INT8] = {"int8", 1, 8, SIGNED},
    [TN_INT16] = {"int16", 2, 16, SIGNED},      [TN_INT32] = {"int32", 4, 32, SIGNED},
    [TN_INT48] = {"int48", 8, 48, SIGNED},      [TN_INT64] = {"int64", 8, 64, SIGNED},
    [TN_UINT4] = {"uint4", 1, 4, UNSIGNED},     [TN_UINT8] = {"uint8", 1, 8, UNSIGNED},
    [TN_UINT16] = {"uint16", 2, 16, UNSIGNED},  [TN_UINT32] = {"uint32", 4, 32, UNSIGNED},
    [TN_UINT64] = {"uint64", 8, 64, UNSIGNED},  [TN_FLOAT16] = {"float16", 2, 16, FLOAT},
    [TN_BFLOAT16] = {"bfloat16", 2, 16, FLOAT}, [TN_FLOAT32] = {"float32", 4, 32, FLOAT},
    [TN_FLOAT64] = {"float64", 8, 64, FLOAT},   [TN_COMPLEX64] = {"complex64", 8, 64, OTHER},
    [TN_FP8E4M3] = {"fp8e4m3", 1, 8, FLOAT},    [TN_FP8E5M2] = {"fp8e5m2", 1, 8, FLOAT},
    [TN_FP8UE8M0] = {"fp8ue8m0", 1, 8, FLOAT},  [TN_FP6E2M3] = {"fp6e2m3", 1, 6, FLOAT},
    [TN_FP6E3M2] = {"fp6e3m2", 1, 6, FLOAT},    [TN_FP4E2M1] = {"fp4e2m1", 1, 4, FLOAT},
    [TN_MXINT8] = {"mxint8", 1, 8, FLOAT},      [TN_SHAPE] = {"shape", 8, 64, SIGNED},
    [TN_OPAQUE] = {"opaque", 0, 0, OTHER},
};

const char *tn_dtype_label(tn_dtype dtype)
{
    return types[dtype].label;
}

size_t tn_dtype_size(tn_dtype dtype)
{
    return types[dtype].size;
}

int tn_dtype_bits(tn_dtype dtype)
{
    return types[dtype].bits;
}

bool tn_dtype_is_integer(tn_dtype dtype)
{
    return types[dtype].family == SIGNED || types[dtype].family == UNSIGNED;
}

bool tn_dtype_is_unsigned(tn_dtype dtype)
{
    return types[dtype].family == UNSIGNED;
}

bool tn_dtype_is_float(tn_dtype dtype)
{
    return types[dtype].family == FLOAT;
}

int64_t tn_dtype_min(tn_dtype dtype)
{
    return types[dtype].family == SIGNED ? -tn_dtype_max(dtype) - 1 : 0;
}

int64_t tn_dtype_max(tn_dtype dtype)
{
    int value_bits = types[dtype].bits - (types[dtype].family == SIGNED);
    return value_bits >= 63 ? INT64_MAX : (INT64_C(1) << value_bits) - 1;
}

int64_t tn_load_int(tn_dtype dtype, const void *data, size_t index)
{
    bool is_signed = types[dtype].family == SIGNED;
    switch (types[dtype].size) {
    case 1: return is_signed ? ((const int8_t *)data)[index] : ((const uint8_t *)data)[index];
    case 2: return is_signed ? ((const int16_t *)data)[index] : ((const uint16_t *)data)[index];
    case 4:
        return is_signed ? (int64_t)((const int32_t *)data)[index]
                         : (int64_t)((const uint32_t *)data)[index];
    case 8: return ((const int64_t *)data)[index];
    default: return 0;
    }
}

void tn_store_int(tn_dtype dtype, void *data, size_t index, int64_t value)
{
    int spare = (64 - types[dtype].bits) & 63;
    uint64_t raised = (uint64_t)value << spare;
    if (dtype == TN_BOOL)
        value = value != 0;
    else
        value =
            types[dtype].family == SIGNED ? (int64_t)raised >> spare : (int64_t)(raised >> spare);
    switch (types[dtype].size) {
    case 1: ((uint8_t *)data)[index] = (uint8_t)value; break;
    case 2: ((uint16_t *)data)[index] = (uint16_t)value; break;
    case 4: ((uint32_t *)data)[index] = (uint32_t)value; break;
    case 8: ((int64_t *)data)[index] = value; break;
    default: break;
    }
}
