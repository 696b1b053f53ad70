/* The types of the per-operator interface in operators.h. Names, numbers and the order of fields
 * are those of Arm's TOSA reference model at v0.80.1. */
#ifndef TENON_TOSA_TYPES_H
#define TENON_TOSA_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef enum tosa_status_t {
    tosa_status_valid = 0,
    tosa_status_unpredictable = 1,
    tosa_status_error = 2
} tosa_status_t;

typedef enum tosa_mode_t {
    tosa_mode_unknown = 0,
    tosa_mode_nearest = 1,
    tosa_mode_bilinear = 2,
    tosa_mode_min = 3,
    tosa_mode_max = 4
} tosa_mode_t;

/* bool and int4 take a byte for each element, and int48 and shape an int64_t. */
typedef enum tosa_datatype_t {
    tosa_datatype_bf16_t = 0,
    tosa_datatype_bool_t = 1,
    tosa_datatype_fp16_t = 2,
    tosa_datatype_fp32_t = 3,
    tosa_datatype_int16_t = 4,
    tosa_datatype_int32_t = 5,
    tosa_datatype_int48_t = 6,
    tosa_datatype_int4_t = 7,
    tosa_datatype_int8_t = 8,
    tosa_datatype_uint16_t = 9,
    tosa_datatype_uint8_t = 10,
    tosa_datatype_shape_t = 11,
    tosa_datatype_fp8e4m3_t = 12,
    tosa_datatype_fp8e5m2_t = 13,
    tosa_datatype_fp64_t = 99
} tosa_datatype_t;

typedef enum tosa_acc_size_t {
    tosa_acc_size_int32_t = 0,
    tosa_acc_size_fp16_t = 1,
    tosa_acc_size_fp32_t = 2
} tosa_acc_size_t;

typedef struct tosa_tensor_t {
    const char *name; /* never read */
    int32_t *shape;
    int32_t num_dims;
    tosa_datatype_t data_type;
    uint8_t *data; /* dense and row-major, at any alignment */
    size_t size;   /* of `data`, in bytes */
} tosa_tensor_t;

#endif
