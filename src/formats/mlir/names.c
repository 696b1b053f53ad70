#include "formats/mlir/names.h"

#include <stdio.h>
#include <string.h>

/* The first row of a type is the one that is written. */
static const struct {
    const char *name;
    tn_dtype dtype;
} dtypes[] = {
    {"i1", TN_BOOL},          {"i4", TN_INT4},
    {"i8", TN_INT8},          {"i16", TN_INT16},
    {"i32", TN_INT32},        {"i48", TN_INT48},
    {"i64", TN_INT64},        {"si4", TN_INT4},
    {"si8", TN_INT8},         {"si16", TN_INT16},
    {"si32", TN_INT32},       {"si48", TN_INT48},
    {"si64", TN_INT64},       {"ui4", TN_UINT4},
    {"ui8", TN_UINT8},        {"ui16", TN_UINT16},
    {"ui32", TN_UINT32},      {"ui64", TN_UINT64},
    {"u4", TN_UINT4},         {"u8", TN_UINT8},
    {"u16", TN_UINT16},       {"u32", TN_UINT32},
    {"f16", TN_FLOAT16},      {"bf16", TN_BFLOAT16},
    {"f32", TN_FLOAT32},      {"f64", TN_FLOAT64},
    {"f8E4M3FN", TN_FP8E4M3}, {"f8E5M2", TN_FP8E5M2},
    {"f6E2M3FN", TN_FP6E2M3}, {"f8E8M0FNU", TN_FP8UE8M0},
    {"f6E3M2FN", TN_FP6E3M2}, {"f4E2M1FN", TN_FP4E2M1},
    {"index", TN_SHAPE},      {"!tosa.mxint8", TN_MXINT8},
    {"mxi8", TN_MXINT8},
};

tn_dtype tn_mlir_dtype(const char *name)
{
    for (size_t i = 0; i < TN_COUNT_OF(dtypes); i++)
        if (strcmp(dtypes[i].name, name) == 0)
            return dtypes[i].dtype;
    return TN_DTYPE_NONE;
}

const char *tn_mlir_dtype_name(tn_dtype dtype)
{
    for (size_t i = 0; i < TN_COUNT_OF(dtypes); i++)
        if (dtypes[i].dtype == dtype)
            return dtypes[i].name;
    return NULL;
}

tn_mlir_op_name tn_mlir_name_of(tn_tosa_id id)
{
    tn_mlir_op_name name;
    snprintf(name.text, sizeof name.text, "tosa.%s", tn_tosa_op(id)->name);
    for (char *c = name.text; *c; c++)
        if (*c >= 'A' && *c <= 'Z')
            *c += 'a' - 'A';
    return name;
}

tn_tosa_id tn_mlir_op_id(const char *name)
{
    tn_mlir_op_name upper;
    if (strncmp(name, "tosa.", 5) != 0 || strlen(name) >= sizeof upper.text)
        return TN_TOSA_OP_COUNT;
    /* Early releases of the dialect wrote these, and variable.read. */
    if (strcmp(name, "tosa.int_div") == 0 || strcmp(name, "tosa.div") == 0)
        return TN_TOSA_INTDIV;
    if (strcmp(name, "tosa.reduce_prod") == 0)
        return TN_TOSA_REDUCE_PRODUCT;
    snprintf(upper.text, sizeof upper.text, "%s", name + 5);
    for (char *c = upper.text; *c; c++)
        if (*c >= 'a' && *c <= 'z')
            *c -= 'a' - 'A';
        else if (*c == '.')
            *c = '_';
    const tn_op *op = tn_tosa_op_named(upper.text);
    return op && tn_tosa_is_standard((tn_tosa_id)op->id) ? (tn_tosa_id)op->id : TN_TOSA_OP_COUNT;
}
