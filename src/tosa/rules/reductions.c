/* Rules of the operators that work along one axis. */
#include "tosa/combinations.h"
#include "tosa/rule.h"

/* clang-format off */
TYPES(arg_extreme, {V10, INT, I8, I32}, {V10, INT | TN_EXT_INT16, I16, I32},
      {V10, FP, FLOATS | FP8, I32}, {V11, EITHER, INTS | I64, I64}, {V11, FP, FLOATS | FP8, I64});
/* clang-format on */

static void reduce(tn_judge *j, unsigned kinds)
{
    int axis;
    tn_expect_kind(j, j->in[0], kinds, "the input");
    if (!tn_expect_axis(j, j->in[0], &axis))
        return;
    tn_shape shape = j->in[0]->shape;
    shape.dims[axis] = 1;
    tn_expect_output_like(j, 0, j->in[0], &shape);
}

void tn_rule_reduce(tn_judge *j)
{
    reduce(j, TN_KIND_NUMBER);
}

void tn_rule_reduce_bool(tn_judge *j)
{
    reduce(j, TN_KIND_BOOL);
}

void tn_rule_reduce_extreme(tn_judge *j)
{
    reduce(j, TN_KIND_SCALAR);
    tn_expect_nan_mode(j);
}

void tn_rule_arg_extreme(tn_judge *j)
{
    int axis;
    tn_expect_kind(j, j->in[0], TN_KIND_SCALAR, "the input");
    tn_expect_nan_mode(j);
    if (!tn_expect_axis(j, j->in[0], &axis))
        return;
    tn_shape shape = j->in[0]->shape;
    shape.rank--;
    for (int i = axis; i < shape.rank; i++)
        shape.dims[i] = shape.dims[i + 1];
    tn_expect_output_kind(j, 0, TN_KIND_INT, TN_INT32, &shape);
}
