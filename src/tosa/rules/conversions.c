/* Rules of CAST, RESCALE, and the casts to and from elements with scales. */
#include "tosa/combinations.h"
#include "tosa/rules/families.h"

/* clang-format off */
TYPES(rescale, {V10, INT, INTS | I48, INTS});
TYPES(cast, {V10, INT, BOOL, INTS}, {V10, INT, I8, BOOL | I16 | I32},
      {V10, INT, I16, BOOL | I8 | I32}, {V10, INT, I32, BOOL | I8 | I16},
      {V10, FP, INTS | FP8, FLOATS}, {V10, FP, FLOATS, INTS | FP8}, {V10, FP, F16 | BF16, F32},
      {V10, FP, F32, F16 | BF16}, {V11, EITHER, BOOL | I32, I64}, {V11, EITHER, I64, BOOL | I32},
      {V11, FP, BOOL, F32}, {V11, FP, F32, BOOL}, {V11, FP, FLOATS | FP8, BLOCKS},
      {V11, FP, BLOCKS, FLOATS | FP8});
TYPES(to_blocks, {V11, FP, BF16 | F32, MX});
TYPES(from_blocks, {V11, FP, MX, BF16 | F32});
/* clang-format on */

void tn_rule_cast(tn_judge *j)
{
    const tn_value *input = j->in[0];
    tn_expect_kind(j, input, TN_KIND_SCALAR | TN_KIND_BLOCKS, "the input");
    unsigned kinds = tn_dtype_is_float(input->dtype) ? TN_KIND_BLOCKS : 0;
    kinds |= input->block_size ? TN_KIND_FLOAT : TN_KIND_SCALAR;
    tn_expect_output_kind(j, 0, kinds, TN_DTYPE_NONE, &input->shape);
    if (tn_attr_int(j->attrs, "input_unsigned")) {
        tn_need(j, TN_SPEC_1_1, 0, "input_unsigned");
        TN_ERROR_IF(j, !tn_dtype_is_integer(input->dtype), "signedness",
                    "input_unsigned is set, but the input is %s", tn_type_text(input).text);
    }
}

/* The superset takes any zero point. */
static void expect_rescale_zero_point(tn_judge *j, size_t input, tn_dtype dtype, bool is_unsigned,
                                      const char *role)
{
    if (dtype != TN_UINT16 && (dtype != TN_INT16 || !is_unsigned)) {
        tn_expect_zero_point(j, input, dtype, role);
        return;
    }
    if (!tn_expect_type(j, j->in[input], dtype, role) ||
        !tn_expect_shape(j, j->in[input], &TN_SHAPE_OF(1), role))
        return;
    const uint16_t *zero_point = tn_known_input(j, input);
    if (zero_point)
        TN_ERROR_IF(j, tn_beyond_spec(j, *zero_point != 0 && *zero_point != 32768), "zero-point",
                    "%s is %d; for unsigned int16 it must be 0 or 32768", role, *zero_point);
}

/* The REQUIREs on their values stand after the ERROR_IFs, so only a `sound` node reaches them. */
static void expect_scales(tn_judge *j, bool scale32, bool sound)
{
    const tn_shape *input = &j->in[0]->shape;
    tn_shape shape = TN_SHAPE_OF(1);
    if (tn_attr_int(j->attrs, "per_channel")) {
        if (!TN_ERROR_IF(j, input->rank < 1, "rank",
                         "per_channel is set, but the input is a scalar"))
            return;
        shape.dims[0] = input->dims[input->rank - 1];
    }
    bool formed = tn_expect_type(j, j->in[1], scale32 ? TN_INT32 : TN_INT16, "the multiplier");
    formed &= tn_expect_type(j, j->in[2], TN_INT8, "the shift");
    formed &= tn_expect_shape(j, j->in[1], &shape, "the multiplier");
    formed &= tn_expect_shape(j, j->in[2], &shape, "the shift");
    const void *multipliers = tn_known_input(j, 1);
    const int8_t *shifts = tn_known_input(j, 2);
    for (size_t c = 0; sound && formed && c < (size_t)shape.dims[0]; c++) {
        int64_t multiplier = multipliers ? tn_load_int(j->in[1]->dtype, multipliers, c) : 0;
        formed &=
            TN_REQUIRE(j, multiplier >= 0, "scale",
                       "multiplier %zu is %" PRId64 "; it must not be negative", c, multiplier);
        formed &= TN_REQUIRE(j, !shifts || (shifts[c] >= 2 && shifts[c] <= 62), "scale",
                             "shift %zu is %d; it must be from 2 to 62", c, shifts[c]);
    }
}

static void expect_rounding(tn_judge *j, bool scale32)
{
    int64_t mode = tn_attr_int(j->attrs, "rounding_mode");
    TN_ERROR_IF(j, mode < (j->strict && tn_attr_find(j->attrs, "rounding_mode")) || mode > 3,
                "attribute",
                "rounding_mode is %" PRId64
                "; it must be SINGLE_ROUND (1), INEXACT_ROUND (2) or DOUBLE_ROUND (3)",
                mode);
    TN_ERROR_IF(j, mode == TN_DOUBLE_ROUND && !scale32, "attribute", "DOUBLE_ROUND needs scale32");
    if (mode == TN_DOUBLE_ROUND)
        tn_need(j, TN_SPEC_1_0, TN_EXT_DOUBLEROUND, "DOUBLE_ROUND");
    if (mode == TN_INEXACT_ROUND)
        tn_need(j, TN_SPEC_1_0, TN_EXT_INEXACTROUND, "INEXACT_ROUND");
}

void tn_rule_rescale(tn_judge *j)
{
    size_t before = j->violation_count;
    bool scale32 = tn_attr_int(j->attrs, "scale32");
    bool from_unsigned = tn_attr_int(j->attrs, "input_unsigned");
    bool to_unsigned = tn_attr_int(j->attrs, "output_unsigned");
    tn_dtype from = j->in[0]->dtype, to = tn_output_type(j, 0, j->in[4]->dtype);
    if (tn_expect_kind(j, j->in[0], TN_KIND_INT, "the input"))
        expect_rescale_zero_point(j, 3, from, from_unsigned, "input_zp");
    if (tn_expect_output_kind(j, 0, TN_KIND_INT, to, &j->in[0]->shape))
        expect_rescale_zero_point(j, 4, to, to_unsigned, "output_zp");
    expect_rounding(j, scale32);

    TN_ERROR_IF(j, tn_beyond_spec(j, scale32 && from == TN_INT48), "attribute",
                "scale32 is set, but the input is int48");
    TN_ERROR_IF(j, tn_beyond_spec(j, from_unsigned && to_unsigned), "signedness",
                "input_unsigned and output_unsigned are both set");
    bool wide = tn_dtype_bits(from) > 16 || tn_dtype_bits(to) > 16;
    TN_ERROR_IF(j, tn_beyond_spec(j, (from_unsigned || to_unsigned) && wide), "signedness",
                "%s is set for %s to %s; both types must be int8 or int16",
                from_unsigned ? "input_unsigned" : "output_unsigned", tn_dtype_label(from),
                tn_dtype_label(to));
    expect_scales(j, scale32, j->violation_count == before);
}

bool tn_expect_block_size(tn_judge *j, bool has_scales)
{
    int64_t size = tn_attr_int(j->attrs, "block_size");
    int wanted = has_scales ? TN_BLOCK_SIZE : 1;
    return TN_ERROR_IF(j, size != wanted, "block",
                       "block_size is %" PRId64 "; %s scales it must be %d", size,
                       has_scales ? "with" : "without", wanted);
}

bool tn_expect_whole_blocks(tn_judge *j, const tn_shape *shape, tn_shape *out_scales)
{
    if (!TN_ERROR_IF(j, shape->rank == 0 || shape->dims[shape->rank - 1] % TN_BLOCK_SIZE, "block",
                     "the last dimension of %s must be a multiple of the block size, %d",
                     tn_shape_text(shape).text, TN_BLOCK_SIZE))
        return false;
    *out_scales = *shape;
    out_scales->dims[shape->rank - 1] /= TN_BLOCK_SIZE;
    return true;
}

static bool expect_mx_element(tn_judge *j, const tn_value *value, const char *role)
{
    return tn_expect_kind(j, value, TN_KIND_FLOAT, role) &&
           TN_ERROR_IF(j, tn_dtype_size(value->dtype) != 1 || value->dtype == TN_FP8UE8M0, "types",
                       "%s is %s; it must have the element type of an MX format", role,
                       tn_dtype_label(value->dtype));
}

bool tn_expect_scaled_pair(tn_judge *j, size_t input, const char *role)
{
    const tn_value *scale = j->in[input + 1];
    tn_shape shape;
    bool typed = expect_mx_element(j, j->in[input], role);
    typed &= tn_expect_type(j, scale, TN_FP8UE8M0, "the scale");
    return tn_expect_whole_blocks(j, &j->in[input]->shape, &shape) &&
           tn_expect_shape(j, scale, &shape, "the scale") && typed;
}

void tn_rule_cast_from_block_scaled(tn_judge *j)
{
    tn_expect_block_size(j, true);
    tn_expect_scaled_pair(j, 0, "the input");
    tn_expect_output_kind(j, 0, TN_KIND_FLOAT, TN_FLOAT32, &j->in[0]->shape);
}

void tn_rule_cast_to_block_scaled(tn_judge *j)
{
    const tn_shape *shape = &j->in[0]->shape;
    tn_shape scales;
    tn_expect_block_size(j, true);
    tn_expect_kind(j, j->in[0], TN_KIND_FLOAT, "the input");
    if (tn_expect_output_kind(j, 0, TN_KIND_FLOAT, TN_DTYPE_NONE, shape))
        expect_mx_element(j, j->out[0], "the output");
    if (tn_expect_whole_blocks(j, shape, &scales))
        tn_expect_output(j, 1, TN_FP8UE8M0, &scales);
}
