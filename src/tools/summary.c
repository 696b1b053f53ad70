#include "tools/summary.h"

#include <stdlib.h>
#include <string.h>

#include "base/name_map.h"
#include "lite/ops.h"
#include "tools/listing.h"
#include "tosa/ops.h"

enum {
    OUTPUT = -1
};

/* Each element of operand `each` meets `weights` of its channel: all of them divided by the length
 * of `channel_axis`. A negative axis counts from the end. */
static const struct product {
    tn_dialect dialect;
    int id, each, weights, channel_axis;
} products[] = {
    {TN_DIALECT_LITE, TN_LITE_CONV_2D, OUTPUT, 1, 0},
    {TN_DIALECT_LITE, TN_LITE_CONV_3D, OUTPUT, 1, -1},
    {TN_DIALECT_LITE, TN_LITE_DEPTHWISE_CONV_2D, OUTPUT, 1, -1},
    {TN_DIALECT_LITE, TN_LITE_FULLY_CONNECTED, OUTPUT, 1, 0},
    {TN_DIALECT_LITE, TN_LITE_TRANSPOSE_CONV, 2, 1, -1},
    {TN_DIALECT_LITE, TN_LITE_CONV_3D_TRANSPOSE, 2, 1, -1},
    {TN_DIALECT_TOSA, TN_TOSA_CONV2D, OUTPUT, 1, 0},
    {TN_DIALECT_TOSA, TN_TOSA_CONV3D, OUTPUT, 1, 0},
    {TN_DIALECT_TOSA, TN_TOSA_TRANSPOSE_CONV2D, 0, 1, -1},
};

/* The module may be unchecked, so a missing operand or axis counts as 0. */
static double size_of(const tn_node *node, int operand)
{
    const tn_value *value = operand != OUTPUT    ? tn_optional_input(node, (size_t)operand)
                            : node->output_count ? node->outputs[0]
                                                 : NULL;
    return value ? (double)tn_value_count(value) : 0;
}

static double length_of(const tn_node *node, int operand, int axis)
{
    const tn_value *value = tn_optional_input(node, (size_t)operand);
    if (!value || axis >= value->shape.rank || axis < -value->shape.rank)
        return 0;
    return (double)value->shape.dims[axis < 0 ? axis + value->shape.rank : axis];
}

double tn_node_multiply_adds(const tn_node *node)
{
    if (tn_is_lite(node, TN_LITE_BATCH_MATMUL) || tn_is_tosa(node, TN_TOSA_MATMUL))
        return size_of(node, OUTPUT) *
               length_of(node, 0, tn_attr_int(&node->attrs, "adj_x") ? -2 : -1);
    if (tn_is_tosa(node, TN_TOSA_DEPTHWISE_CONV2D))
        return size_of(node, OUTPUT) * length_of(node, 1, 0) * length_of(node, 1, 1);
    for (const struct product *p = products; p < products + TN_COUNT_OF(products); p++) {
        double channels = length_of(node, p->weights, p->channel_axis);
        if (node->op->dialect == p->dialect && node->op->id == p->id && channels > 0)
            return size_of(node, p->each) * (size_of(node, p->weights) / channels);
    }
    return 0;
}

static int by_address(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)((const tn_bytes *)a)->data;
    uintptr_t second = (uintptr_t)((const tn_bytes *)b)->data;
    return (first > second) - (first < second);
}

static int by_count(const void *a, const void *b)
{
    const tn_operator_count *first = a, *second = b;
    if (first->count != second->count)
        return first->count < second->count ? 1 : -1;
    return strcmp(first->name, second->name);
}

static tn_status count_weights(const tn_module *module, tn_arena *arena, tn_model_summary *summary,
                               tn_error *err)
{
    tn_bytes *constants = TN_NEW(arena, tn_bytes, module->value_count);
    if (!constants)
        return tn_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < module->value_count; i++) {
        const tn_value *value = module->values[i];
        if (tn_value_is_constant(value))
            constants[count++] = (tn_bytes){value->data, tn_value_bytes(value)};
        else if (value->is_elided && !value->is_variable)
            summary->weight_bytes += tn_value_bytes(value);
    }
    qsort(constants, count, sizeof *constants, by_address);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || constants[i].data != constants[i - 1].data)
            summary->weight_bytes += constants[i].size;
    return TN_OK;
}

tn_status tn_summarise_module(const tn_module *module, tn_arena *arena, tn_model_summary *summary,
                              tn_error *err)
{
    *summary = (tn_model_summary){0};
    for (size_t g = 0; g < module->graph_count; g++)
        summary->node_count += module->graphs[g]->node_count;
    if (!(summary->operators = TN_NEW(arena, tn_operator_count, summary->node_count)))
        return tn_fail_memory(err);
    tn_name_map seen = {0};
    double total = 0;
    for (size_t g = 0; g < module->graph_count; g++) {
        for (size_t n = 0; n < module->graphs[g]->node_count; n++) {
            const tn_node *node = module->graphs[g]->nodes[n];
            const char *name = tn_node_label(node);
            tn_operator_count *entry = tn_name_map_get(&seen, name);
            if (!entry)
                entry = &summary->operators[summary->operator_kinds++];
            if (!entry->name && !tn_name_map_put(&seen, arena, name, entry))
                return tn_fail_memory(err);
            *entry = (tn_operator_count){name, entry->count + 1};
            total += tn_node_multiply_adds(node);
        }
    }
    summary->multiply_adds = total < 0x1p63 ? (uint64_t)total : INT64_MAX;
    qsort(summary->operators, summary->operator_kinds, sizeof *summary->operators, by_count);
    return count_weights(module, arena, summary, err);
}
