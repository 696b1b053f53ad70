/* A chain of elementwise operators from one byte to one byte, all else in it constant  =>  a table
 *
 * The reference computes the 256 entries, so the result is exact whatever the chain does. */
#include <string.h>

#include "kernels/portable/bytes.h"
#include "plan/matchers.h"
#include "reference/reference.h"

enum {
    LONGEST_CHAIN = 16,
    MOST_INPUTS = 5
};

/* The one input of an elementwise node that differs between elements, or -1. */
static int varying_input(const tn_node *node)
{
    if (!node || !tn_tosa_has(node, TN_ELEMENTWISE) || node->output_count != 1 ||
        node->input_count > MOST_INPUTS)
        return -1;
    int varying = -1;
    for (int i = 0; i < (int)node->input_count; i++) {
        const tn_value *input = node->inputs[i];
        if (tn_value_is_constant(input) &&
            (tn_value_count(input) == 1 || (i == 1 && tn_is_tosa(node, TN_TOSA_TABLE))))
            continue;
        if (varying >= 0 || !tn_shape_equal(&input->shape, &node->outputs[0]->shape))
            return -1;
        varying = i;
    }
    return varying >= 0 && node->outputs[0]->shape.rank > 0 &&
                   !tn_attr_int(&node->attrs, "per_channel")
               ? varying
               : -1;
}

static bool is_byte(const tn_value *value)
{
    return tn_dtype_bits(value->dtype) == 8;
}

static tn_value as_256(const tn_value *value)
{
    tn_value resized = *value;
    for (int axis = 0; axis < resized.shape.rank; axis++)
        resized.shape.dims[axis] = axis ? 1 : 256;
    return resized;
}

/* Replaces 256 inputs of the node with its results. */
static bool apply(const tn_planner *p, const tn_node *node, int64_t *values)
{
    int varying = varying_input(node);
    tn_value input = as_256(node->inputs[varying]), output = as_256(node->outputs[0]);
    tn_value *inputs[MOST_INPUTS];
    const void *buffers[MOST_INPUTS];
    for (int i = 0; i < (int)node->input_count; i++) {
        inputs[i] = i == varying ? &input : node->inputs[i];
        buffers[i] = i == varying ? values : node->inputs[i]->data;
    }
    tn_node probe = *node;
    probe.inputs = inputs;
    probe.outputs = (tn_value *[]){&output};
    int64_t results[256] = {0};
    tn_error ignored;
    if (tn_reference_node(&probe, buffers, (void *[]){results}, p->b.module->wraps, &ignored))
        return false;
    memcpy(values, results, sizeof results);
    return true;
}

static bool differs_by(const uint8_t *table, int bits)
{
    for (int i = 0; i < 256; i++)
        if (table[i] != (i ^ bits))
            return false;
    return true;
}

static void add_table_step(tn_planner *p, const uint8_t *table, tn_value *input, tn_value *output)
{
    int64_t count = (int64_t)tn_value_count(output);
    if (differs_by(table, 0)) {
        tn_add_step(p, TN_STEP_VIEW, &input, 1, &output, 1);
    } else if (differs_by(table, 0x80)) {
        tn_add_kernel(p, TN_KERNEL_FLIP_SIGN, NULL, 0, count, &input, 1, output)->in_place = true;
    } else {
        uint8_t *kept = tn_build_array(&p->b, 256, 1);
        tn_lookup_layer lookup = {kept ? memcpy(kept, table, 256) : NULL};
        tn_add_kernel(p, TN_KERNEL_LOOKUP, &lookup, sizeof lookup, count, &input, 1, output)
            ->in_place = true;
    }
}

bool tn_match_lookup(tn_planner *p, const tn_node *node)
{
    const tn_node *chain[LONGEST_CHAIN]; /* from the last node backwards */
    size_t length = 0;
    tn_value *source = NULL;
    if (!is_byte(node->outputs[0]))
        return false;
    const tn_node *link = node;
    for (size_t seen = 0; seen < LONGEST_CHAIN && varying_input(link) >= 0; seen++) {
        tn_value *input = link->inputs[varying_input(link)];
        chain[seen] = link;
        if (is_byte(input)) {
            source = input;
            length = seen + 1;
        }
        link = tn_sole_producer(p, input);
    }
    if (!source)
        return false;

    int64_t values[256] = {0}; /* room for 256 elements of any type */
    uint8_t *bytes = (uint8_t *)values;
    for (int i = 0; i < 256; i++)
        bytes[i] = (uint8_t)i;
    for (size_t i = length; i-- > 0;)
        if (!apply(p, chain[i], values))
            return false;
    for (size_t i = 0; i < length; i++)
        tn_claim(p, chain[i]);
    add_table_step(p, bytes, source, node->outputs[0]);
    return true;
}
