#include "plan/match/centred.h"

#include "base/numbers.h"
#include "plan/match/epilogue.h"

bool tn_is_plain_rescale(const tn_node *node, tn_dtype from, tn_dtype to)
{
    return tn_is_tosa(node, TN_TOSA_RESCALE) && node->inputs[0]->dtype == from &&
           node->outputs[0]->dtype == to && tn_constant_from(node, 1) &&
           tn_attr_int(&node->attrs, "scale32") && tn_value_count(node->inputs[1]) == 1 &&
           !tn_attr_int(&node->attrs, "input_unsigned") &&
           !tn_attr_int(&node->attrs, "output_unsigned") &&
           tn_constant_int(node->inputs[from == TN_INT32 ? 3 : 4], 0) == 0;
}

/* Folding has widened a constant. Any zero point that brings it back into int8 will do. */
static bool read_constant(tn_centred *c)
{
    int64_t low = 0, high = 0;
    for (size_t i = 0, count = tn_value_count(c->wide); i < count; i++) {
        low = tn_min(low, ((const int32_t *)c->wide->data)[i]);
        high = tn_max(high, ((const int32_t *)c->wide->data)[i]);
    }
    c->zero_point = (int32_t)tn_clamp(0, INT8_MIN - low, INT8_MAX - high);
    return high - low <= UINT8_MAX;
}

bool tn_read_centred(const tn_planner *p, tn_value *wide, tn_centred *c)
{
    const tn_node *node = tn_open_producer(p, wide);
    *c = (tn_centred){wide, node && node->input_count ? node->inputs[0] : NULL};
    if (wide->dtype != TN_INT32)
        return false;
    if (tn_value_is_constant(wide))
        return read_constant(c);
    if (tn_is_tosa(node, TN_TOSA_CAST))
        return node->inputs[0]->dtype == TN_INT8 && !tn_attr_int(&node->attrs, "input_unsigned");
    if (!tn_is_plain_rescale(node, TN_INT8, TN_INT32))
        return false;
    c->zero_point = (int32_t)tn_constant_int(node->inputs[3], 0);
    return tn_constant_int(node->inputs[1], 0) == 1 << 30 &&
           tn_constant_int(node->inputs[2], 0) == 30;
}

tn_value *tn_take_bytes(tn_planner *p, const tn_centred *c, int uses)
{
    if (c->bytes) {
        tn_add_uses(p, c->wide, -uses);
        if (tn_use_count(p, c->wide) == 0)
            tn_claim(p, c->wide->producer);
        else
            tn_add_uses(p, c->bytes, 1);
        return c->bytes;
    }
    void *data;
    tn_value *bytes = tn_build_blank_constant(&p->b, TN_INT8, &c->wide->shape, &data);
    for (size_t i = 0, count = data ? tn_value_count(bytes) : 0; i < count; i++)
        ((int8_t *)data)[i] = (int8_t)(((const int32_t *)c->wide->data)[i] + c->zero_point);
    return bytes;
}
