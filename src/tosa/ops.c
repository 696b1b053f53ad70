#include "tosa/ops.h"

static const tn_op ops[] = {
#define TN_TOSA_OP(id, name) {TN_DIALECT_TOSA, TN_TOSA_##id, name},
#include "tosa/ops.def"
#undef TN_TOSA_OP
};

const tn_op *tn_tosa_op(tn_tosa_id id)
{
    return &ops[id];
}
