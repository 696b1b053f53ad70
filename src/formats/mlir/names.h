/* How MLIR spells TOSA's operators and element types. */
#ifndef TN_FORMATS_MLIR_NAMES_H
#define TN_FORMATS_MLIR_NAMES_H

#include "formats/tosa/spec_attrs.h"

/* TN_DTYPE_NONE, or NULL, where the other side has no such type. `index` is TN_SHAPE. */
tn_dtype tn_mlir_dtype(const char *name);
const char *tn_mlir_dtype_name(tn_dtype dtype);

typedef struct tn_mlir_op_name {
    char text[48];
} tn_mlir_op_name;
/* "tosa.conv2d". */
tn_mlir_op_name tn_mlir_name_of(tn_tosa_id id);
/* TN_TOSA_OP_COUNT for a name that is no operator of the specification. */
tn_tosa_id tn_mlir_op_id(const char *name);

#endif
