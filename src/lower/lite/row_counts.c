#include "lower/lite/row_counts.h"

#include "lite/rules.h"
#include "lite/slicing.h"

tn_value *tn_row_count_of(tn_lowering *l, const tn_value *source)
{
    if (!source || !source->is_bound)
        return NULL;
    /* An empty tensor has no lowering to count its rows. */
    tn_value *count = l->row_counts[source->id];
    return count ? count : tn_build_int_list(&l->b, TN_INT32, TN_INTS(0));
}

void tn_set_row_count(tn_lowering *l, size_t output, tn_value *count)
{
    tn_value *source = l->source->outputs[output];
    if (l->depth > 1)
        TN_REFUSE(l, "a size that depends on data is not supported in a subgraph");
    source->is_bound = true;
    l->row_counts[source->id] = count;
}

static bool keeps_first_axis(const tn_node *node)
{
    tn_slicing slicing;
    tn_error ignored;
    if (tn_resolve_slicing(node, &slicing, &ignored) != TN_OK)
        return false;
    const tn_slice_axis *rows = &slicing.axes[0];
    return !slicing.is_bound && rows->run_time_start == TN_START_KNOWN && rows->step == 1 &&
           rows->count == node->inputs[0]->shape.dims[0];
}

static bool spares_first_axis(const tn_node *node)
{
    uint32_t axes;
    tn_error ignored;
    return tn_reduced_axes(node, &axes, &ignored) == TN_OK && !(axes & 1);
}

static bool joins_row_by_row(const tn_lowering *l, const tn_value *counted)
{
    const tn_node *node = l->source;
    for (size_t i = 0; i < node->input_count; i++)
        if (!node->inputs[i]->is_bound ||
            l->row_counts[node->inputs[i]->id] != l->row_counts[counted->id])
            return false;
    return tn_attr_int(&node->attrs, "axis") % node->outputs[0]->shape.rank != 0;
}

/* Each operand must have the same rows, or one that serves for all. */
static bool broadcasts_over_rows(const tn_lowering *l, const tn_value *counted)
{
    const tn_node *node = l->source;
    int rank = node->outputs[0]->shape.rank;
    for (size_t i = 0; i < node->input_count; i++) {
        const tn_value *input = node->inputs[i];
        if (input->is_bound ? input->shape.rank != rank ||
                                  l->row_counts[input->id] != l->row_counts[counted->id]
                            : input->shape.rank == rank && input->shape.dims[0] != 1)
            return false;
    }
    return true;
}

/* Whether row i of the result comes from row i of this input, and from no other. */
static bool works_by_row(const tn_lowering *l, size_t input)
{
    const tn_node *node = l->source;
    const tn_value *x = node->inputs[input];
    if (node->output_count != 1 || node->outputs[0]->shape.rank == 0 ||
        node->outputs[0]->shape.dims[0] != x->shape.dims[0])
        return false;
    switch (tn_lite_axes_of(node)) {
    case TN_AXES_RESHAPED: return input == 0;
    case TN_AXES_SLICED: return input == 0 && keeps_first_axis(node);
    case TN_AXES_REDUCED: return input == 0 && spares_first_axis(node);
    case TN_AXES_LAST: return x->shape.rank > 1;
    case TN_AXES_JOINED: return joins_row_by_row(l, x);
    case TN_AXES_GATHERED:
        return input == 1 && tn_attr_int(&node->attrs, "axis") % node->inputs[0]->shape.rank == 0;
    case TN_AXES_ADDRESSED: return input == 1 && x->shape.rank > 1;
    case TN_AXES_BROADCAST: /* a spare row holds anything, and must not divide by zero */
        return (input == 0 || !tn_lite_has(node, TN_LITE_DIVIDES) || tn_dtype_is_float(x->dtype)) &&
               broadcasts_over_rows(l, x);
    default: return false;
    }
}

void tn_follow_row_counts(tn_lowering *l)
{
    const tn_node *node = l->source;
    if (tn_lite_axes_of(node) == TN_AXES_MEASURED)
        return;
    for (size_t i = 0; i < node->input_count; i++) {
        const tn_value *input = node->inputs[i];
        if (!input || !input->is_bound)
            continue;
        if (works_by_row(l, i))
            tn_set_row_count(l, 0, l->row_counts[input->id]);
        else
            TN_REFUSE(l,
                      "the size of \"%.120s\" depends on data, which is supported only where each "
                      "row is treated by itself",
                      input->name);
    }
}

void tn_build_counted_outputs(tn_lowering *l, const tn_graph *entry, tn_value *const *outputs)
{
    size_t count = entry->output_count;
    tn_value **all = tn_build_array(&l->b, 2 * count, sizeof *all);
    for (size_t i = 0; all && i < entry->output_count; i++) {
        tn_value *rows = tn_row_count_of(l, entry->outputs[i]);
        all[i] = outputs[i];
        if (rows) {
            all[count] = tn_make_view(&l->b, rows, &TN_SHAPE_OF(1));
            all[count++]->name = "row_count";
        }
    }
    tn_build_outputs(&l->b, all, count);
}

tn_value *tn_clear_spare_rows(tn_lowering *l, size_t input, tn_value *x)
{
    tn_value *count = tn_row_count_of(l, l->source->inputs[input]);
    if (!count)
        return x;
    tn_shape column = x->shape;
    for (int axis = 1; axis < column.rank; axis++)
        column.dims[axis] = 1;
    tn_value *numbers = tn_make_reshape(&l->b, tn_make_iota(&l->b, column.dims[0]), &column);
    tn_value *matters = tn_make_binary(&l->b, TN_TOSA_GREATER, count, numbers);
    return tn_make_select(&l->b, matters, x, tn_make_int(&l->b, x->dtype, 0));
}
