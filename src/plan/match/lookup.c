/* Elementwise operators from one byte to one byte, all else in them constant  =>  a table
 *
 * They may branch and join, as in x * logistic(x). The reference computes the 256 entries, so the
 * result is exact whatever they do. */
#include <string.h>

#include "base/memory.h"
#include "kernels/portable/bytes.h"
#include "plan/match/composites.h"
#include "reference/reference.h"

enum {
    MOST_NODES = 32,
    MOST_INPUTS = 5
};

/* The nodes that make a value from `source` alone. */
typedef struct function {
    const tn_node *nodes[MOST_NODES]; /* from the last backwards */
    size_t count;
    tn_value *source;
} function;

typedef int64_t column[256]; /* room for 256 elements of any type */

static bool is_byte(const tn_value *value)
{
    return tn_dtype_bits(value->dtype) == 8;
}

/* Whether the input is the same for all elements. */
static bool is_fixed(const tn_node *node, size_t index)
{
    const tn_value *input = node->inputs[index];
    return tn_value_is_constant(input) &&
           (tn_value_count(input) == 1 ||
            (index == 1 && (tn_is_tosa(node, TN_TOSA_TABLE) || tn_is_tosa(node, TN_TOSA_RESHAPE))));
}

static bool is_pointwise(const tn_node *node)
{
    if (!node || node->output_count != 1 || node->input_count > MOST_INPUTS ||
        node->outputs[0]->shape.rank == 0)
        return false;
    if (!tn_tosa_has(node, TN_ELEMENTWISE) && !tn_is_tosa(node, TN_TOSA_RESHAPE) &&
        !tn_is_quantized_add(node))
        return false;
    size_t parameters = (size_t)tn_tosa_info_of((tn_tosa_id)node->op->id)->parameter_count;
    for (size_t i = 0; i < node->input_count; i++)
        if (!is_fixed(node, i) &&
            (tn_value_is_constant(node->inputs[i]) || i + parameters >= node->input_count ||
             tn_value_count(node->inputs[i]) != tn_value_count(node->outputs[0])))
            return false;
    return !tn_attr_int(&node->attrs, "per_channel");
}

static size_t uses_by(const tn_node *const *nodes, size_t count, const tn_value *value)
{
    size_t uses = 0;
    for (size_t n = 0; n < count; n++)
        for (size_t i = 0; i < nodes[n]->input_count; i++)
            uses += nodes[n]->inputs[i] == value;
    return uses;
}

/* Adds the node's inputs to the values that are still to be explained, which stay in the graph's
 * order. Returns how many there now are. */
static size_t add_inputs(const tn_planner *p, const tn_node *node, tn_value **open, size_t count)
{
    for (size_t i = 0; i < node->input_count; i++) {
        tn_value *input = node->inputs[i];
        bool known = is_fixed(node, i);
        for (size_t k = 0; k < count; k++)
            known |= open[k] == input;
        if (known)
            continue;
        size_t at = count++;
        for (; at > 0 && tn_nodes_up_to(p, open[at - 1]) > tn_nodes_up_to(p, input); at--)
            open[at] = open[at - 1];
        open[at] = input;
    }
    return count;
}

static bool joins(const tn_node *node)
{
    size_t varying = 0;
    for (size_t i = 0; i < node->input_count; i++)
        varying += !is_fixed(node, i);
    return varying > 1;
}

/* Firmware keeps the program of something like x * x, which is smaller than a table. */
static bool is_worth_a_table(const tn_planner *p, const tn_node *const *nodes, size_t count)
{
    bool joined = false, has_table = false;
    for (size_t n = 0; p->target->saves_space && n < count; n++) {
        joined |= joins(nodes[n]);
        has_table |= tn_is_tosa(nodes[n], TN_TOSA_TABLE);
    }
    return !joined || has_table;
}

/* Goes back to the earliest byte that all passes through, or to the first that others read too. */
static bool trace(const tn_planner *p, const tn_node *node, function *f)
{
    tn_value *open[MOST_NODES * MOST_INPUTS];
    size_t open_count = 0;
    f->count = 0;
    if (!is_pointwise(node) || !is_byte(node->outputs[0]) || tn_is_tosa(node, TN_TOSA_RESHAPE))
        return false;
    for (size_t seen = 0; seen < MOST_NODES && is_pointwise(node);) {
        f->nodes[seen++] = node;
        open_count = add_inputs(p, node, open, open_count);
        if (open_count == 0)
            break;
        tn_value *latest = open[--open_count];
        if (open_count == 0 && is_byte(latest) && is_worth_a_table(p, f->nodes, seen)) {
            f->source = latest;
            f->count = seen;
            if (uses_by(f->nodes, seen, latest) < tn_use_count(p, latest))
                break;
        }
        node = tn_open_producer(p, latest);
    }
    return f->count > 0;
}

bool tn_is_function_of_a_byte(const tn_planner *p, const tn_node *node)
{
    function f;
    return trace(p, node, &f);
}

static tn_value as_256(const tn_value *value, int rank)
{
    tn_value resized = *value;
    resized.shape.rank = rank;
    for (int axis = 0; axis < rank; axis++)
        resized.shape.dims[axis] = axis ? 1 : 256;
    return resized;
}

/* Node n's results go in column n. The source's values follow the last. */
static bool apply(const tn_planner *p, const function *f, size_t n, column *columns)
{
    const tn_node *node = f->nodes[n];
    int rank = node->outputs[0]->shape.rank;
    tn_value resized[MOST_INPUTS], *inputs[MOST_INPUTS], output = as_256(node->outputs[0], rank);
    const void *buffers[MOST_INPUTS] = {0};
    for (size_t i = 0; i < node->input_count; i++) {
        size_t maker = n + 1;
        while (maker < f->count && f->nodes[maker]->outputs[0] != node->inputs[i])
            maker++;
        resized[i] = as_256(node->inputs[i], rank);
        inputs[i] = is_fixed(node, i) ? node->inputs[i] : &resized[i];
        buffers[i] = is_fixed(node, i) ? node->inputs[i]->data : columns[maker];
    }
    tn_node probe = *node;
    probe.inputs = inputs;
    probe.outputs = (tn_value *[]){&output};
    tn_error ignored;
    if (tn_is_quantized_add(node))
        tn_compute_quantized_add(&probe, buffers, columns[n]);
    else if (tn_is_tosa(node, TN_TOSA_RESHAPE))
        memmove(columns[n], buffers[0], tn_value_bytes(inputs[0]));
    else
        return tn_reference_node(&probe, buffers, (void *[]){columns[n]}, p->b.module->wraps,
                                 &ignored) == TN_OK;
    return true;
}

static bool tabulate(tn_planner *p, const function *f, uint8_t table[256])
{
    column *columns = tn_alloc(f->count + 1, sizeof *columns);
    if (!columns)
        return tn_build_check(&p->b, p->b.status ? p->b.status : tn_fail_memory(p->b.err));
    for (int i = 0; i < 256; i++)
        ((uint8_t *)columns[f->count])[i] = (uint8_t)i;
    bool defined = true;
    for (size_t n = f->count; defined && n-- > 0;)
        defined = apply(p, f, n, columns);
    memcpy(table, columns[0], 256);
    tn_free(columns);
    return defined;
}

/* A node that others read too stays, and is computed for them. */
static void claim_unshared(tn_planner *p, const function *f)
{
    tn_add_uses(p, f->source, 1);
    for (size_t n = 0; n < f->count; n++) {
        const tn_node *node = f->nodes[n];
        if (n > 0 && tn_use_count(p, node->outputs[0]) > 0)
            continue;
        tn_claim(p, node);
        for (size_t i = 0; i < node->input_count; i++)
            tn_add_uses(p, node->inputs[i], is_fixed(node, i) ? 0 : -1);
    }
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
    function f;
    uint8_t table[256];
    if (!trace(p, node, &f) || !tabulate(p, &f, table))
        return false;
    claim_unshared(p, &f);
    add_table_step(p, table, f.source, node->outputs[0]);
    return true;
}
