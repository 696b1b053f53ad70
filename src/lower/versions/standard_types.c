/* The superset computes in any type. TOSA has no unsigned types, and does most integer arithmetic
 * only in int32. So such a node's operands are widened, and its result is narrowed again. */
#include "lower/versions/standardising.h"

tn_dtype tn_signless(tn_dtype dtype)
{
    switch (dtype) {
    case TN_UINT8: return TN_INT8;
    case TN_UINT16: return TN_INT16;
    case TN_UINT32: return TN_INT32;
    case TN_UINT64: return TN_INT64;
    default: return dtype;
    }
}

static tn_dtype unsigned_if(bool is_unsigned, tn_dtype dtype)
{
    return !is_unsigned        ? dtype
           : dtype == TN_INT8  ? TN_UINT8
           : dtype == TN_INT16 ? TN_UINT16
                               : dtype;
}

/* `x`, read as `dtype`, in int32. The mask makes it right whichever sign x ends up with. */
static tn_value *widen_as(tn_builder *b, tn_value *x, tn_dtype dtype)
{
    if (tn_dtype_is_unsigned(dtype) && tn_dtype_bits(dtype) > 16)
        return tn_build_fail(b, TN_UNSUPPORTED, "TOSA has no arithmetic in %s",
                             tn_dtype_label(dtype));
    x = tn_make_cast(b, x, TN_INT32);
    return tn_dtype_is_unsigned(dtype)
               ? tn_make_with(b, TN_TOSA_BITWISE_AND, x, tn_dtype_max(dtype))
               : x;
}

static tn_dtype wide_type(tn_dtype dtype)
{
    if (tn_dtype_is_float(dtype))
        return tn_dtype_bits(dtype) < 32 ? TN_FLOAT32 : dtype;
    bool is_narrow = tn_dtype_bits(dtype) < 32 || tn_dtype_is_unsigned(dtype);
    return is_narrow ? TN_INT32 : dtype;
}

static tn_value *widen(tn_builder *b, tn_value *x)
{
    tn_dtype wide = wide_type(x->dtype);
    return wide == TN_INT32 ? widen_as(b, x, x->dtype) : tn_make_cast(b, x, wide);
}

static tn_value *with_zero_point(tn_builder *b, tn_tosa_id id, tn_value *x, tn_value *zero_point,
                                 tn_dtype dtype)
{
    if (tn_value_is_constant(zero_point) && tn_constant_int(zero_point, 0) == 0)
        return x;
    const tn_shape *ones = &tn_make_ranked_int(b, TN_INT8, x->shape.rank, 0)->shape;
    return tn_make_op(b, id,
                      TN_VALUES(x, tn_make_reshape(b, widen_as(b, zero_point, dtype), ones)));
}

void tn_rescale_through_int32(tn_builder *b, tn_node *node)
{
    tn_value *x = node->inputs[0], *output = node->outputs[0];
    tn_value *input_zp = node->inputs[3], *output_zp = node->inputs[4];
    bool from_unsigned = tn_attr_int(&node->attrs, "input_unsigned");
    bool to_unsigned = tn_attr_int(&node->attrs, "output_unsigned");
    tn_dtype from = unsigned_if(from_unsigned, x->dtype),
             to = unsigned_if(to_unsigned, output->dtype);
    if ((from_unsigned && !tn_dtype_is_unsigned(from)) ||
        (to_unsigned && !tn_dtype_is_unsigned(to)) || tn_dtype_bits(to) > 32) {
        tn_build_append(b, node); /* for the last check to refuse */
        return;
    }
    if (tn_dtype_bits(from) <= 32) {
        node->inputs[0] = with_zero_point(b, TN_TOSA_SUB, widen_as(b, x, from), input_zp, from);
        node->inputs[3] = tn_make_ranked_int(b, TN_INT32, 1, 0);
    }
    node->inputs[4] = tn_make_ranked_int(b, TN_INT32, 1, 0);
    tn_set_int(b, &node->attrs, "input_unsigned", false);
    tn_set_int(b, &node->attrs, "output_unsigned", false);
    x = tn_redirect_node(b, node, TN_INT32, &output->shape);
    x = with_zero_point(b, TN_TOSA_ADD, x, output_zp, to);
    tn_define_as(b, output, tn_make_saturate(b, x, to, output->dtype));
}

/* Only RESCALE reads int48. A value beyond int32 becomes unpredictable. */
static tn_value *narrow_int48(tn_builder *b, tn_value *x)
{
    tn_value *multiplier = tn_make_ranked_int(b, TN_INT16, 1, 1 << 14),
             *shift = tn_make_ranked_int(b, TN_INT8, 1, 14);
    return tn_finish_op(
        b, tn_start_op(b, TN_TOSA_RESCALE,
                       TN_VALUES(x, multiplier, shift, tn_make_ranked_int(b, TN_INT48, 1, 0),
                                 tn_make_ranked_int(b, TN_INT32, 1, 0)),
                       TN_INT32));
}

/* Every cast that TOSA lacks can go by way of int32, float32 or both. */
static void cast_in_steps(tn_builder *b, const tn_node *node)
{
    tn_value *x = node->inputs[0], *output = node->outputs[0];
    tn_dtype from = unsigned_if(tn_attr_int(&node->attrs, "input_unsigned"), x->dtype),
             to = output->dtype;
    if (from == TN_INT48 && to == TN_INT32)
        x = narrow_int48(b, x);
    else if (from != to)
        x = tn_dtype_is_unsigned(from) && tn_dtype_bits(from) <= 16 ? widen_as(b, x, from)
                                                                    : widen(b, x);
    if (from != to && tn_dtype_is_float(from) && to == TN_BOOL) {
        tn_value *is_zero = tn_make_with(b, TN_TOSA_EQUAL, x, 0);
        x = tn_make_op(b, TN_TOSA_LOGICAL_NOT, &is_zero, 1);
    } else if (tn_dtype_is_float(from) && tn_dtype_is_unsigned(to)) {
        x = tn_make_saturate(b, tn_make_cast(b, x, TN_INT32), to, to);
    } else if (!tn_dtype_is_float(from) && tn_dtype_is_float(to) && tn_dtype_bits(to) <= 8) {
        x = tn_make_cast(b, x, TN_FLOAT32);
    } else if (from != to && (x->dtype == TN_INT64 || to == TN_INT64) && !tn_dtype_is_float(from) &&
               !tn_dtype_is_float(to) && to != TN_BOOL) {
        x = tn_make_cast(b, x, TN_INT32);
    }
    tn_define_as(b, output, tn_make_cast(b, x, to));
}

static void clamp_by_extremes(tn_builder *b, const tn_node *node)
{
    tn_value *x = widen(b, node->inputs[0]), *output = node->outputs[0];
    int64_t low = tn_attr_int(&node->attrs, "min_val"), high = tn_attr_int(&node->attrs, "max_val");
    if (low > tn_dtype_min(output->dtype))
        x = tn_make_with(b, TN_TOSA_MAXIMUM, x, low);
    if (high < tn_dtype_max(output->dtype))
        x = tn_make_with(b, TN_TOSA_MINIMUM, x, high);
    tn_define_as(b, output, tn_make_cast(b, x, output->dtype));
}

/* ARGMAX takes no int32. The first largest element is the first that equals the largest. */
static void argmax_by_comparing(tn_builder *b, tn_node *node)
{
    tn_value *x = widen(b, node->inputs[0]);
    tn_value *largest =
        tn_make_along(b, TN_TOSA_REDUCE_MAX, &x, 1, (int)tn_attr_int(&node->attrs, "axis"));
    node->inputs[0] = tn_make_cast(b, tn_make_op(b, TN_TOSA_EQUAL, TN_VALUES(x, largest)), TN_INT8);
    tn_build_append(b, node);
}

/* A table of any type, for an 8-bit input, is a GATHER. */
static void table_by_gathering(tn_builder *b, const tn_node *node)
{
    tn_value *x = node->inputs[0], *output = node->outputs[0];
    tn_value *index = tn_make_with(b, TN_TOSA_SUB, widen(b, x), tn_dtype_min(x->dtype));
    tn_value *table =
        node->inputs[1]->dtype == TN_BOOL ? widen(b, node->inputs[1]) : node->inputs[1];
    index = tn_make_reshape(b, index, &TN_SHAPE_OF(1, tn_shape_count(&x->shape)));
    x = tn_make_op(b, TN_TOSA_GATHER,
                   TN_VALUES(tn_make_reshape(b, table, &TN_SHAPE_OF(1, 256, 1)), index));
    tn_define_as(b, output, tn_make_cast(b, tn_make_reshape(b, x, &output->shape), output->dtype));
}

/* Whether widening the operands and narrowing the result changes nothing. */
static bool may_widen(const tn_node *node)
{
    switch (node->op->id) {
    case TN_TOSA_ADD:
    case TN_TOSA_SUB:
    case TN_TOSA_MUL:
    case TN_TOSA_INTDIV:
    case TN_TOSA_ABS:
    case TN_TOSA_MAXIMUM:
    case TN_TOSA_MINIMUM:
    case TN_TOSA_EQUAL:
    case TN_TOSA_GREATER:
    case TN_TOSA_GREATER_EQUAL:
    case TN_TOSA_ARITHMETIC_RIGHT_SHIFT:
    case TN_TOSA_REDUCE_MAX:
    case TN_TOSA_REDUCE_MIN:
    case TN_TOSA_REDUCE_SUM:
    case TN_TOSA_GATHER:
    case TN_TOSA_SCATTER: return true;
    default: return false;
    }
}

static void compute_widely(tn_builder *b, tn_node *node)
{
    size_t count = node->input_count - (size_t)tn_tosa_info_of(node->op->id)->parameter_count;
    tn_value *output = node->outputs[0];
    bool compares = tn_is_tosa(node, TN_TOSA_EQUAL) || tn_is_tosa(node, TN_TOSA_GREATER) ||
                    tn_is_tosa(node, TN_TOSA_GREATER_EQUAL);
    for (size_t i = 0; i < count; i++)
        node->inputs[i] = widen(b, node->inputs[i]);
    tn_value *result =
        tn_redirect_node(b, node, compares ? TN_BOOL : wide_type(output->dtype), &output->shape);
    tn_define_as(b, output, tn_make_cast(b, result, output->dtype));
}

/* Returns false if there is no such way. */
static bool compute_in_other_types(tn_builder *b, tn_node *node)
{
    const tn_value *input = node->inputs[0];
    bool is_integer = !tn_dtype_is_float(input->dtype);
    if (input->block_size || node->outputs[0]->block_size)
        return false;
    if (tn_is_tosa(node, TN_TOSA_CAST))
        cast_in_steps(b, node);
    else if (tn_is_tosa(node, TN_TOSA_RESCALE))
        tn_rescale_through_int32(b, node);
    else if (tn_is_tosa(node, TN_TOSA_CLAMP) && is_integer)
        clamp_by_extremes(b, node);
    else if (tn_is_tosa(node, TN_TOSA_ARGMAX) && is_integer)
        argmax_by_comparing(b, node);
    else if (tn_is_tosa(node, TN_TOSA_TABLE) && tn_dtype_bits(input->dtype) == 8)
        table_by_gathering(b, node);
    else if (may_widen(node))
        compute_widely(b, node);
    else
        return false;
    return true;
}

static bool ignores_sign(const tn_node *node)
{
    switch (node->op->id) {
    case TN_TOSA_IDENTITY:
    case TN_TOSA_SELECT:
    case TN_TOSA_EQUAL:
    case TN_TOSA_CUSTOM:
    case TN_TOSA_BITWISE_AND:
    case TN_TOSA_BITWISE_OR:
    case TN_TOSA_BITWISE_XOR:
    case TN_TOSA_BITWISE_NOT:
    case TN_TOSA_LOGICAL_LEFT_SHIFT:
    case TN_TOSA_LOGICAL_RIGHT_SHIFT: return true;
    case TN_TOSA_CAST: /* between integers, and no wider */
        return tn_dtype_is_integer(node->inputs[0]->dtype) &&
               !tn_dtype_is_float(node->outputs[0]->dtype) &&
               (!tn_dtype_is_unsigned(node->inputs[0]->dtype) ||
                tn_dtype_bits(node->outputs[0]->dtype) <= tn_dtype_bits(node->inputs[0]->dtype));
    default: return tn_tosa_has(node, TN_MOVES_DATA | TN_HOLDS_GRAPH | TN_USES_VARIABLE);
    }
}

void tn_standardise_signs(tn_builder *b, tn_node *node, void *context)
{
    (void)context;
    const tn_value *found = NULL;
    for (size_t i = 0; i < node->input_count + node->output_count; i++) {
        const tn_value *value =
            i < node->input_count ? node->inputs[i] : node->outputs[i - node->input_count];
        found = tn_dtype_is_unsigned(value->dtype) ? value : found;
    }
    if (found && tn_is_tosa(node, TN_TOSA_RESCALE)) {
        if (tn_dtype_is_unsigned(node->inputs[0]->dtype))
            tn_set_int(b, &node->attrs, "input_unsigned", true);
        if (tn_dtype_is_unsigned(node->outputs[0]->dtype))
            tn_set_int(b, &node->attrs, "output_unsigned", true);
        found = NULL;
    }
    if (!found || ignores_sign(node))
        tn_build_append(b, node);
    else if (!compute_in_other_types(b, node))
        tn_build_fail(b, TN_UNSUPPORTED, "TOSA has no %s in %s", node->op->name,
                      tn_dtype_label(found->dtype));
}

void tn_standardise_types(tn_builder *b, tn_node *node, void *context)
{
    const tn_standardising *s = context;
    if (!node->input_count || !node->output_count || !s->is_refused[node->outputs[0]->id]) {
        tn_build_append(b, node);
        return;
    }
    /* A scalar can only be moved to where it is. */
    if (tn_tosa_has(node, TN_MOVES_DATA) && !node->inputs[0]->shape.rank &&
        !node->outputs[0]->shape.rank)
        tn_define_as(b, node->outputs[0], node->inputs[0]);
    else if (!compute_in_other_types(b, node))
        tn_build_append(b, node);
}
