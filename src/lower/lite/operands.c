/* How lite tensors look from the TOSA side: constants, variables, and uint8. */
#include "lite/details.h"
#include "lower/lite/quantized.h"
#include "lower/lite/text.h"

tn_value tn_describe(tn_lowering *l, const tn_value *source)
{
    static const float unit_scale = 1;
    static const int64_t moved_zero = -128;
    tn_value look = {.name = source->name,
                     .dtype = source->dtype,
                     .shape = source->shape,
                     .quant = source->quant};
    if (tn_is_text(source))
        look.dtype = TN_INT32;
    if (source->dtype != TN_UINT8)
        return look;
    look.dtype = TN_INT8;
    int64_t *moved = tn_build_array(&l->b, look.quant.count, sizeof *moved);
    if (!moved || !look.quant.count) {
        look.quant = (tn_quant){1, &unit_scale, &moved_zero};
        return look;
    }
    for (size_t i = 0; i < look.quant.count; i++)
        moved[i] = (int64_t)((uint64_t)look.quant.zero_points[i] - 128);
    look.quant.zero_points = moved;
    return look;
}

tn_value *tn_make_signedness_change(tn_lowering *l, tn_value *x)
{
    bool is_unsigned = x->dtype == TN_UINT8;
    return tn_make_rescale(l, x, tn_multiplier_of(1), is_unsigned ? 128 : 0, is_unsigned ? 0 : 128,
                           is_unsigned ? TN_INT8 : TN_UINT8);
}

tn_value *tn_labelled(tn_value *value, const tn_value *look)
{
    value->name = look->name;
    value->quant = look->quant;
    return value;
}

static tn_value *lower_constant(tn_lowering *l, const tn_value *source)
{
    tn_value look = tn_describe(l, source);
    if (source->dtype != TN_UINT8) {
        tn_dtype dtype = tn_dtype_bits(look.dtype) == 4 ? TN_INT8 : look.dtype;
        return tn_labelled(tn_build_constant(&l->b, dtype, &look.shape, source->data), &look);
    }
    void *data;
    tn_value *value = tn_build_blank_constant(&l->b, TN_INT8, &look.shape, &data);
    size_t count = data ? tn_value_count(value) : 0;
    for (size_t i = 0; i < count; i++)
        ((uint8_t *)data)[i] = ((const uint8_t *)source->data)[i] ^ 0x80;
    return tn_labelled(value, &look);
}

/* A variable tensor starts at its zero point if it is int8, and otherwise with all bits clear. */
static tn_value *lower_variable(tn_lowering *l, const tn_value *source)
{
    tn_value look = tn_describe(l, source);
    int64_t start = source->dtype == TN_UINT8  ? -128
                    : source->dtype == TN_INT8 ? tn_zero_point_of(l, &look)
                                               : 0;
    tn_value *variable = tn_make_variable(&l->b, source->name, &look, (double)start);
    if (source->data)
        variable->data = lower_constant(l, source)->data;
    if (l->options->out_variables)
        l->options->out_variables[source->id] = variable;
    return variable;
}

tn_value *tn_lower_operand(tn_lowering *l, const tn_value *source)
{
    tn_value **lowered = &l->lowered[source->id];
    const tn_lite_tensor *details = tn_lite_tensor_of(source);
    if (*lowered)
        return (*lowered)->is_variable ? tn_make_variable_read(&l->b, *lowered) : *lowered;
    if (details->external_buffer)
        return TN_REFUSE(l, "tensor \"%.120s\" keeps its data in another file", source->name);
    tn_value *expanded =
        tn_is_text(source) ? tn_lower_text(l, source) : tn_lower_block_weights(l, source);
    if (expanded)
        return tn_lowering_ok(l) ? *lowered = expanded : expanded;
    if (source->dtype == TN_OPAQUE || details->scheme != TN_QUANT_AFFINE)
        return TN_REFUSE(l, "tensor \"%.120s\" is %s%s, which Tenon does not compute on",
                         source->name, details->scheme ? "specially quantised " : "",
                         tn_lite_type_label(source));
    if (source->is_variable)
        return tn_make_variable_read(&l->b, *lowered = lower_variable(l, source));
    if (source->data)
        return *lowered = lower_constant(l, source);
    return TN_REJECT(l, "tensor \"%.120s\" is read, but has no data and is never written",
                     source->name);
}

void tn_write_state(tn_lowering *l, size_t input, tn_value *contents)
{
    const tn_value *source = l->source->inputs[input];
    tn_value **state = &l->lowered[source->id];
    if (tn_dtype_is_float(source->dtype) && tn_dtype_is_float(contents->dtype))
        contents = tn_make_cast(&l->b, contents, source->dtype);
    if (!source->is_variable)
        TN_REJECT(l, "input %zu holds state, so it must be a variable tensor", input);
    else if ((*state)->is_variable)
        tn_write_variable(l, *state, tn_make_reshape(&l->b, contents, &(*state)->shape));
    else /* it is also an input of its graph, so each run is given its start */
        *state = tn_labelled(tn_make_view(&l->b, contents, &(*state)->shape), *state);
}
