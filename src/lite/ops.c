#include "lite/ops.h"

#define ANY TN_ANY_COUNT
#define ARITHMETIC TN_LITE_IS_ARITHMETIC
#define DIVIDES TN_LITE_DIVIDES
#define SATURATES TN_LITE_SATURATES
#define IN_FLOAT32 TN_LITE_IN_FLOAT32
#define TAKES_TEXT TN_LITE_TAKES_TEXT
#define ACTIVATES TN_LITE_ACTIVATES
#define ANY_LAYOUT TN_LITE_ANY_LAYOUT
#define EFFECT TN_LITE_HAS_EFFECT
#define STEPS TN_LITE_MAKES_STEPS
#define RECURRENT TN_LITE_IS_RECURRENT
#define MOVES TN_LITE_MOVES_DATA

static const tn_lite_row rows[] = {
#define TN_LITE_OP(name, code, options, required, most, outputs, traits, axes, ...)                \
    {{TN_DIALECT_LITE, TN_LITE_##name, #name},                                                     \
     code,                                                                                         \
     required,                                                                                     \
     most,                                                                                         \
     outputs,                                                                                      \
     traits,                                                                                       \
     TN_AXES_##axes},
#include "lite/ops.def"
#undef TN_LITE_OP
};

const tn_lite_row *tn_lite_row_of(tn_lite_id id)
{
    return &rows[id];
}

const tn_op *tn_lite_op(tn_lite_id id)
{
    return &rows[id].op;
}

bool tn_lite_has(const tn_node *node, unsigned any_of_traits)
{
    return node && node->op->dialect == TN_DIALECT_LITE &&
           rows[node->op->id].traits & any_of_traits;
}

tn_lite_axes tn_lite_axes_of(const tn_node *node)
{
    return rows[node->op->id].axes;
}

tn_lite_id tn_lite_id_of_code(int64_t code)
{
    for (size_t i = 0; i < TN_COUNT_OF(rows); i++)
        if (rows[i].code == code)
            return (tn_lite_id)i;
    return TN_LITE_UNKNOWN;
}

tn_status tn_lite_check_operands(const tn_node *node, tn_error *err)
{
    const tn_lite_row *row = &rows[node->op->id];
    if (row->most_inputs != ANY && node->input_count > (size_t)row->most_inputs)
        return tn_fail(err, TN_INVALID_MODEL, "has %zu inputs, but takes at most %d",
                       node->input_count, row->most_inputs);
    /* A list of any length has no optional members, unless it is a custom operator's. */
    size_t required = (size_t)row->required_inputs;
    if (row->most_inputs == ANY && row->op.id != TN_LITE_CUSTOM && row->op.id != TN_LITE_UNKNOWN &&
        node->input_count > required)
        required = node->input_count;
    for (size_t i = 0; i < required; i++)
        if (!tn_optional_input(node, i))
            return tn_fail(err, TN_INVALID_MODEL, "input %zu is missing", i);
    if (row->outputs != ANY && node->output_count != (size_t)row->outputs)
        return tn_fail(err, TN_INVALID_MODEL, "has %zu outputs, but gives %d", node->output_count,
                       row->outputs);
    return TN_OK;
}
