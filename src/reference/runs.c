/* Widens runs of elements, and narrows them again. */
#include <math.h>

#include "reference/call.h"
#include "reference/verify/allowance.h"

#define READ(type, element)                                                                        \
    for (size_t i = 0; i < count; i++) {                                                           \
        type x = ((const type *)tensor->data)[start + i * step];                                   \
        run[i] = (element);                                                                        \
    }                                                                                              \
    break

#define WRITE(type)                                                                                \
    for (size_t i = 0; i < count; i++)                                                             \
        ((type *)result)[start + i] = (type)run[i];                                                \
    break

void tn_read_ints(const tn_tensor_view *tensor, size_t start, size_t step, size_t count,
                  int64_t *run)
{
    switch (tensor->dtype) {
    case TN_BOOL: READ(uint8_t, x != 0);
    case TN_INT4:
    case TN_INT8: READ(int8_t, x);
    case TN_UINT4:
    case TN_UINT8: READ(uint8_t, x);
    case TN_INT16: READ(int16_t, x);
    case TN_UINT16: READ(uint16_t, x);
    case TN_INT32: READ(int32_t, x);
    case TN_UINT32: READ(uint32_t, x);
    default: READ(int64_t, x);
    }
}

void tn_read_floats(const tn_tensor_view *tensor, size_t start, size_t step, size_t count,
                    double *run)
{
    switch (tensor->dtype) {
    case TN_FLOAT32: READ(float, x);
    case TN_FLOAT64: READ(double, x);
    case TN_INT8: READ(int8_t, x);
    case TN_INT32: READ(int32_t, x);
    case TN_BOOL: READ(uint8_t, x != 0);
    default:
        for (size_t i = 0; i < count; i++)
            run[i] = tn_load_float(tensor->dtype, tensor->data, start + i * step);
    }
    for (size_t i = 0; tensor->scales && i < count; i++)
        run[i] *= tn_load_float(tn_scale_type(tensor), tensor->scales,
                                (start + i * step) / TN_BLOCK_SIZE);
}

void tn_read_magnitudes(const tn_tensor_view *tensor, size_t start, size_t step, size_t count,
                        double *run)
{
    double least = tn_normal_min(tensor->scales ? TN_FLOAT32 : tensor->declared);
    tn_read_floats(tensor, start, step, count, run);
    for (size_t i = 0; i < count; i++)
        run[i] = fabs(run[i]) < least ? least : fabs(run[i]);
}

void tn_write_ints(const tn_tensor_view *tensor, size_t start, size_t count, const int64_t *run)
{
    void *result = tensor->result;
    switch (tensor->dtype) {
    case TN_INT8:
    case TN_UINT8: WRITE(uint8_t);
    case TN_INT16:
    case TN_UINT16: WRITE(uint16_t);
    case TN_INT32:
    case TN_UINT32: WRITE(uint32_t);
    case TN_INT64:
    case TN_UINT64: WRITE(uint64_t);
    default:
        for (size_t i = 0; i < count; i++)
            tn_store_int(tensor->dtype, result, start + i, run[i]);
    }
}

void tn_write_floats(const tn_tensor_view *tensor, size_t start, size_t count, const double *run)
{
    void *result = tensor->result;
    switch (tensor->dtype) {
    case TN_FLOAT32: WRITE(float);
    case TN_FLOAT64: WRITE(double);
    default:
        for (size_t i = 0; i < count; i++)
            tn_store_float(tensor->dtype, result, start + i, run[i]);
    }
}
