/* Judges a node's types by the combinations that its operator allows. */
#include <stdio.h>

#include "tosa/checker.h"
#include "tosa/combinations.h"

TYPES(nothing, {0});

static const tn_combinations *const allowed[] = {
#define TN_TOSA_OP(id, name, inputs, outputs, parameters, rule, types, ...) &tn_types_##types,
#include "tosa/ops.def"
#undef TN_TOSA_OP
};

/* `scaled` says that 8-bit floats stand beside scales, as elements of an MX format. */
static tn_tosa_features extensions_of(const tn_value *value, bool scaled)
{
    tn_tosa_features common = value->block_size ? TN_EXT_MX_COMMON : 0;
    scaled |= value->block_size != 0;
    switch (value->dtype) {
    case TN_INT4: return TN_EXT_INT4;
    case TN_INT48: return TN_EXT_INT16;
    case TN_INT64: return TN_EXT_INT64;
    case TN_BFLOAT16: return TN_EXT_BF16;
    case TN_FP8E4M3: return common | (scaled ? TN_EXT_MX_FP8E4M3 : TN_EXT_FP8E4M3);
    case TN_FP8E5M2: return common | (scaled ? TN_EXT_MX_FP8E5M2 : TN_EXT_FP8E5M2);
    case TN_FP6E2M3: return common | TN_EXT_MX_FP6E2M3;
    case TN_FP6E3M2: return common | TN_EXT_MX_FP6E3M2;
    case TN_FP4E2M1: return common | TN_EXT_MX_FP4E2M1;
    case TN_MXINT8: return common | TN_EXT_MX_INT8;
    case TN_FP8UE8M0: return TN_EXT_MX_COMMON;
    default: return 0;
    }
}

static tn_tosa_features extensions_of_operands(const tn_node *node, bool scaled)
{
    tn_tosa_features features = 0;
    for (size_t i = 0; i < node->input_count; i++)
        features |= extensions_of(node->inputs[i], scaled);
    for (size_t i = 0; i < node->output_count; i++)
        features |= extensions_of(node->outputs[i], scaled);
    return features;
}

typedef struct signature {
    const tn_value *input, *output, *second, *accumulator; /* NULL where the node has none */
} signature;

static bool holds(tn_type_set set, const tn_value *value)
{
    return !set || !value || (set >> (value->dtype + (value->block_size ? 32 : 0)) & 1);
}

/* Of the rows that fit, the first that the implementation offers, or else the first. */
static const tn_combination *find(const tn_judge *j, const tn_combination *row,
                                  const signature *types)
{
    const tn_combination *first = NULL;
    for (; row->spec; row++) {
        if (!holds(row->input, types->input) || !holds(row->output, types->output) ||
            !holds(row->second, types->second) || !holds(row->accumulator, types->accumulator))
            continue;
        if (!j->strict || !j->options->features ||
            (row->spec <= j->options->spec && !(row->features & ~j->options->features)))
            return row;
        first = first ? first : row;
    }
    return first;
}

static void need_combination(tn_judge *j, const char *name, const tn_combinations *list,
                             const signature *types, tn_tosa_features extensions)
{
    const tn_combination *row = find(j, list->rows, types);
    char what[200] = "";
    if (j->strict) {
        bool has_second = types->second && list->rows->second;
        snprintf(what, sizeof what, "%s%s%s%s%s%s%s%s%s", name, types->input ? " of " : "",
                 types->input ? tn_type_text(types->input).text : "", has_second ? " and " : "",
                 has_second ? tn_type_text(types->second).text : "", types->output ? " to " : "",
                 types->output ? tn_type_text(types->output).text : "",
                 types->accumulator ? " with acc_type " : "",
                 types->accumulator ? tn_type_text(types->accumulator).text : "");
    }
    if (row) {
        tn_need(j, row->spec, row->features | extensions, what);
        return;
    }
    TN_ERROR_IF(j, tn_beyond_spec(j, true), "types",
                "%s is not a combination of types that TOSA has", what);
}

static const tn_value *input_at(const tn_node *node, int position)
{
    size_t index = position < 0 ? node->input_count - (size_t)-position : (size_t)position;
    return index < node->input_count ? node->inputs[index] : NULL;
}

void tn_check_type_combination(tn_judge *j)
{
    const tn_node *node = j->node;
    tn_tosa_id id = node->op->id;
    if (!tn_tosa_is_standard(id)) {
        if (id != TN_TOSA_COMPOSITE)
            tn_need(j, TN_SPEC_SUPERSET, 0, node->op->name);
        return;
    }
    if (id > TN_TOSA_CONST_SHAPE && allowed[id]->rows->spec == TN_SPEC_1_0)
        tn_need(j, TN_SPEC_1_1, 0, node->op->name); /* it shares an older operator's types */
    int64_t acc_type = tn_attr_int(j->attrs, "acc_type");
    tn_value accumulator = {.dtype = acc_type > 0 && acc_type < TN_DTYPE_COUNT ? acc_type : 0};
    signature types = {input_at(node, allowed[id]->input), node->output_count ? j->out[0] : NULL,
                       input_at(node, allowed[id]->second),
                       tn_attr_find(j->attrs, "acc_type") ? &accumulator : NULL};
    bool scaled = tn_attr_int(j->attrs, "block_size") > 1;
    need_combination(j, node->op->name, allowed[id], &types, extensions_of_operands(node, scaled));
}

void tn_check_lone_type(tn_judge *j, const tn_value *value)
{
    need_combination(j, "a tensor", &tn_types_constant, &(signature){.input = value},
                     extensions_of(value, false));
}
