/* The enums that tensors and attributes share. */
#include "formats/tosa/wire_rows.h"

/* clang-format off */
const tn_wire_row tn_wire_dtypes[] = {
    {"UNKNOWN",  .value = TN_DTYPE_NONE},
    {"BOOL",     .value = TN_BOOL},
    {"UINT8",    .value = TN_UINT8,    .until = TN_V1_NO_YIELD},
    {"INT4",     .value = TN_INT4},
    {"INT8",     .value = TN_INT8},
    {"INT16",    .value = TN_INT16},
    {"INT32",    .value = TN_INT32},
    {"INT48",    .value = TN_INT48},
    {"FP32",     .value = TN_FLOAT32},
    {"UINT16",   .value = TN_UINT16,   .since = TN_V0_24, .until = TN_V1_NO_YIELD},
    {"FP16",     .value = TN_FLOAT16,  .since = TN_V0_50},
    {"BF16",     .value = TN_BFLOAT16, .since = TN_V0_50},
    {"SHAPE",    .value = TN_SHAPE,    .since = TN_V0_80_0},
    {"FP8E4M3",  .value = TN_FP8E4M3,  .since = TN_V0_100},
    {"FP8E5M2",  .value = TN_FP8E5M2,  .since = TN_V0_100},
    {"FP6E2M3",  .value = TN_FP6E2M3,  .since = TN_V1_1},
    {"FP6E3M2",  .value = TN_FP6E3M2,  .since = TN_V1_1},
    {"FP4E2M1",  .value = TN_FP4E2M1,  .since = TN_V1_1},
    {"FP8UE8M0", .value = TN_FP8UE8M0, .since = TN_V1_1},
    {"INT64",    .value = TN_INT64,    .since = TN_V1_1},
    {"MXINT8",   .value = TN_MXINT8,   .since = TN_V1_1},
    END};

const tn_wire_row tn_wire_resize_modes[] = {
    {"UNKNOWN"}, {"NEAREST", .value = TN_RESIZE_NEAREST}, {"BILINEAR", .value = TN_RESIZE_BILINEAR},
    END};
const tn_wire_row tn_wire_nan_modes[] = {
    {"UNKNOWN"}, {"PROPAGATE", .value = TN_NAN_PROPAGATE}, {"IGNORE", .value = TN_NAN_IGNORE}, END};
const tn_wire_row tn_wire_rounding_modes[] = {
    {"UNKNOWN"}, {"SINGLE_ROUND", .value = TN_SINGLE_ROUND},
    {"INEXACT_ROUND", .value = TN_INEXACT_ROUND}, {"DOUBLE_ROUND", .value = TN_DOUBLE_ROUND}, END};
/* clang-format on */
