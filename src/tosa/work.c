#include "tosa/work.h"

#include <math.h>

/* 1 if there is no such axis. Negative axes count from the end. */
static double size_of(const tn_value *value, int axis)
{
    axis += axis < 0 ? value->shape.rank : 0;
    return axis >= 0 && axis < value->shape.rank ? (double)value->shape.dims[axis] : 1;
}

static double count_of(tn_value *const *values, size_t count, size_t index)
{
    return index < count ? (double)tn_value_count(values[index]) : 0;
}

/* An adaptive pool's kernel is an input, and may be anything. */
static double terms_of_window(const tn_node *node)
{
    tn_ints kernel = tn_attr_ints(&node->attrs, "kernel");
    double window = 1;
    for (int axis = 0; axis < 2; axis++)
        window *= fmin(size_of(node->inputs[0], axis + 1),
                       kernel.count == 2 ? (double)kernel.items[axis] : INFINITY);
    return window;
}

/* These give the terms of one result, for each word of the table's `work` column. */
static double terms_of_once(const tn_node *node)
{
    (void)node;
    return 1;
}

/* It reads only the elements that it gives. */
#define terms_of_picks NULL

static double per_channel(const tn_node *node, size_t weights)
{
    return count_of(node->inputs, node->input_count, weights) /
           fmax(size_of(node->outputs[0], -1), 1);
}

static double terms_of_filter(const tn_node *node)
{
    return per_channel(node, 1);
}

static double terms_of_scaled_filter(const tn_node *node)
{
    return per_channel(node, 2);
}

static double terms_of_product(const tn_node *node)
{
    return size_of(node->inputs[0], -1);
}

static double terms_of_plane(const tn_node *node)
{
    return size_of(node->inputs[0], 1) * size_of(node->inputs[0], 2);
}

static double terms_of_pairs(const tn_node *node)
{
    return size_of(node->inputs[0], 0);
}

static double (*const terms[])(const tn_node *) = {
#define TN_TOSA_OP(id, name, inputs, outputs, parameters, rule, types, reference, traits, work,    \
                   ...)                                                                            \
    terms_of_##work,
#include "tosa/ops.def"
#undef TN_TOSA_OP
};

double tn_tosa_work(const tn_node *node)
{
    double (*terms_of)(const tn_node *) = terms[node->op->id];
    double work = 0;
    for (size_t i = 0; terms_of && i < node->input_count; i++)
        work += count_of(node->inputs, node->input_count, i);
    if (node->input_count && node->output_count)
        work += count_of(node->outputs, node->output_count, 0) * (terms_of ? terms_of(node) : 1);
    return work;
}
