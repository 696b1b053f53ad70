/* Rules of the elementwise operators, the activations and the comparisons. */
#include <math.h>

#include "base/floats.h"
#include "tosa/combinations.h"
#include "tosa/rule.h"

/* clang-format off */
TYPES(constant, {V10, EITHER, BOOL | INTS | ONLY(TN_SHAPE)}, {V10, INT, I4 | I48},
      {V10, FP, FLOATS | FP8}, {V11, EITHER, I64}, {V11, FP, MX | ONLY(TN_FP8UE8M0) | BLOCKS});
TYPES(bools, {V10, EITHER, BOOL});
TYPES(floats, {V10, FP, FLOATS});
TYPES(bits, {V10, INT, INTS}, {V11, EITHER, I64});
TYPES(shift, {V10, EITHER, INTS}, {V11, EITHER, I64});
TYPES(clz, {V10, INT, I32}, {V11, EITHER, I64});
TYPES(divide, {V10, EITHER, I32}, {V11, EITHER, I64});
TYPES(sum, {V10, EITHER, I32}, {V10, FP, FLOATS}, {V11, EITHER, I64});
TYPES(numbers, {V10, INT, I32}, {V10, FP, FLOATS}, {V11, EITHER, I64});
TYPES(all_numbers, {V10, INT, INTS}, {V10, FP, FLOATS}, {V11, EITHER, I64});
TYPES(clamp, {V10, INT, I8}, {V10, INT | TN_EXT_INT16, I16}, {V10, FP, FLOATS});
TYPES(table, {V10, INT, I8, I8}, {V10, INT | TN_EXT_INT16, I16, I32});
TYPES(mul, {V10, INT, I8 | I16, I32}, {V10, EITHER, I32, I32}, {V10, FP, FLOATS},
      {V11, EITHER, I64, I64});
TYPES_AT(select, 1, 2, {V10, EITHER, BOOL}, {V10, INT, INTS}, {V10, FP, FLOATS},
         {V11, EITHER, I64});
/* clang-format on */

static bool unary(tn_judge *j, unsigned kinds)
{
    tn_expect_output_like(j, 0, j->in[0], &j->in[0]->shape);
    return tn_expect_kind(j, j->in[0], kinds, "the input");
}

static bool pair(tn_judge *j, unsigned kinds, tn_shape *out_shape)
{
    if (tn_expect_kind(j, j->in[0], kinds, "the first input"))
        tn_expect_same_type(j, j->in[1], j->in[0], "the second input");
    return tn_expect_broadcast(j, 2, out_shape);
}

static void binary(tn_judge *j, unsigned kinds)
{
    tn_shape shape;
    if (pair(j, kinds, &shape))
        tn_expect_output_like(j, 0, j->in[0], &shape);
}

void tn_rule_identity(tn_judge *j)
{
    unary(j, TN_KIND_ANY);
}

void tn_rule_unary(tn_judge *j)
{
    unary(j, TN_KIND_NUMBER);
}

void tn_rule_unary_float(tn_judge *j)
{
    unary(j, TN_KIND_FLOAT);
}

void tn_rule_unary_int(tn_judge *j)
{
    unary(j, TN_KIND_INT);
}

void tn_rule_unary_bool(tn_judge *j)
{
    unary(j, TN_KIND_BOOL);
}

void tn_rule_binary(tn_judge *j)
{
    binary(j, TN_KIND_NUMBER);
}

void tn_rule_binary_int(tn_judge *j)
{
    binary(j, TN_KIND_INT);
}

void tn_rule_binary_bool(tn_judge *j)
{
    binary(j, TN_KIND_BOOL);
}

void tn_rule_extreme(tn_judge *j)
{
    binary(j, TN_KIND_SCALAR);
    tn_expect_nan_mode(j);
}

void tn_rule_compare(tn_judge *j)
{
    tn_shape shape;
    if (pair(j, TN_KIND_SCALAR, &shape))
        tn_expect_output(j, 0, TN_BOOL, &shape);
}

void tn_rule_select(tn_judge *j)
{
    tn_expect_type(j, j->in[0], TN_BOOL, "the condition");
    if (tn_expect_kind(j, j->in[1], TN_KIND_SCALAR | TN_KIND_OTHER, "the second input"))
        tn_expect_same_type(j, j->in[2], j->in[1], "the third input");
    tn_shape shape;
    if (tn_expect_broadcast(j, 3, &shape))
        tn_expect_output_like(j, 0, j->in[1], &shape);
}

void tn_rule_negate(tn_judge *j)
{
    if (!unary(j, TN_KIND_NUMBER))
        return;
    tn_expect_zero_point(j, 1, j->in[0]->dtype, "input1_zp");
    tn_expect_zero_point(j, 2, j->in[0]->dtype, "output_zp");
}

void tn_rule_mul(tn_judge *j)
{
    tn_dtype dtype = j->in[0]->dtype;
    bool integer = tn_dtype_is_integer(dtype);
    tn_shape shape;
    if (pair(j, TN_KIND_NUMBER, &shape)) {
        if (integer)
            tn_expect_output_kind(j, 0, TN_KIND_INT, tn_dtype_bits(dtype) < 32 ? TN_INT32 : dtype,
                                  &shape);
        else
            tn_expect_output_like(j, 0, j->in[0], &shape);
    }
    if (!tn_expect_type(j, j->in[2], TN_INT8, "the shift") ||
        !tn_expect_shape(j, j->in[2], &TN_SHAPE_OF(1), "the shift"))
        return;
    const int8_t *shift = tn_known_input(j, 2);
    if (!shift ||
        !TN_REQUIRE(j, *shift >= 0 && *shift <= 63, "scale",
                    "the shift is %d; it must be from 0 to 63", *shift) ||
        *shift == 0 || dtype == TN_INT32)
        return;
    if (TN_REQUIRE(j, integer && j->wraps, "scale", "the shift is %d; it must be 0 for %s", *shift,
                   tn_dtype_label(dtype)))
        tn_need(j, TN_SPEC_SUPERSET, 0, "a shift of another type than int32");
}

static bool expect_bound(tn_judge *j, const char *name, tn_attr_kind kind)
{
    const tn_attr *attr = tn_attr_find(j->attrs, name);
    return TN_ERROR_IF(j, !attr || attr->kind != kind, "attribute",
                       "%s must be %s, as the input is", name,
                       kind == TN_ATTR_INT ? "an integer" : "a float");
}

static void clamp_integers(tn_judge *j)
{
    tn_dtype dtype = j->in[0]->dtype;
    int64_t low = tn_attr_int(j->attrs, "min_val"), high = tn_attr_int(j->attrs, "max_val");
    TN_ERROR_IF(j, high < low, "attribute", "max_val %" PRId64 " is less than min_val %" PRId64,
                high, low);
    TN_ERROR_IF(j, low > tn_dtype_max(dtype) || high < tn_dtype_min(dtype), "attribute",
                "no %s lies from min_val %" PRId64 " to max_val %" PRId64, tn_dtype_label(dtype),
                low, high);
}

void tn_rule_clamp(tn_judge *j)
{
    tn_attr_kind kind = tn_dtype_is_float(j->in[0]->dtype) ? TN_ATTR_FLOAT : TN_ATTR_INT;
    tn_expect_nan_mode(j);
    if (!unary(j, TN_KIND_NUMBER) || !expect_bound(j, "min_val", kind) ||
        !expect_bound(j, "max_val", kind))
        return;
    if (kind == TN_ATTR_INT) {
        clamp_integers(j);
        return;
    }
    double low = tn_attr_float(j->attrs, "min_val"), high = tn_attr_float(j->attrs, "max_val");
    TN_ERROR_IF(j, high < low, "attribute", "max_val %g is less than min_val %g", high, low);
    TN_ERROR_IF(j, isnan(low) || isnan(high), "attribute",
                "min_val is %g and max_val is %g; neither may be NaN", low, high);
}

/* An 8-bit input picks an entry, counting from its type's least value; int16 interpolates. */
void tn_rule_table(tn_judge *j)
{
    const tn_value *input = j->in[0], *table = j->in[1];
    bool interpolates = input->dtype == TN_INT16;
    if (!TN_ERROR_IF(j, !interpolates && input->dtype != TN_INT8 && input->dtype != TN_UINT8,
                     "types", "the input is %s; it must be int8 or int16",
                     tn_type_text(input).text))
        return;
    if (interpolates || j->strict)
        tn_expect_same_type(j, table, input, "the table");
    else
        tn_expect_kind(j, table, TN_KIND_SCALAR, "the table");
    tn_expect_output(j, 0, interpolates ? TN_INT32 : table->dtype, &input->shape);
    size_t length = interpolates ? 513 : 256;
    if (tn_expect_rank(j, table, 1, "the table"))
        TN_REQUIRE(j, tn_value_count(table) == length, "table",
                   "the table has %zu entries; %s input takes %zu", tn_value_count(table),
                   tn_dtype_label(input->dtype), length);
}
