#include "jobs/inspect/diff.h"

#include <string.h>

#include "base/floats.h"
#include "tools/inputs.h"

static tn_contents contents_of(const tn_traced *traced)
{
    return (tn_contents){&traced->tensor, traced->data};
}

static void measure(tn_diff_row *row, tn_tolerance tolerance)
{
    const tn_partner *partner = &row->partner;
    if (!partner->traced)
        return;
    if (!tn_layouts_fit(&row->traced->tensor, &partner->traced->tensor, partner->layouts)) {
        row->verdict = TN_SIZES_DIFFER;
        return;
    }
    row->difference = tn_compare_contents(contents_of(row->traced), contents_of(partner->traced),
                                          partner->layouts, tolerance);
    row->verdict = row->difference.is_identical ? TN_IDENTICAL : TN_CLOSE;
}

/* `is_same` is by id: whether both runs are known to have had the same contents. */
static bool has_same_operands(const tn_node *node, const tn_trace *trace, const bool *is_same)
{
    for (size_t i = 0; node && i < node->input_count; i++) {
        const tn_traced *input = node->inputs[i] ? trace->by_id[node->inputs[i]->id] : NULL;
        if (input && !input->is_constant && !is_same[input->tensor.id])
            return false;
    }
    return true;
}

static bool parts(const tn_diff_row *row, const tn_diff_rules *rules, bool same_operands)
{
    const tn_difference *d = &row->difference;
    if (rules->by_snr)
        return d->snr_db < rules->min_snr_db;
    bool is_excused = rules->allows_magnified_rounding && d->comparison == TN_BY_FLOATS &&
                      !same_operands && d->snr_db >= TN_MAGNIFIED_ROUNDING_DB;
    return d->mismatches > 0 && !is_excused;
}

static bool is_requantised(const tn_diff_row *row)
{
    return row->verdict != TN_UNPAIRED && row->difference.comparison == TN_BY_DEQUANTISING;
}

static void find_changed_constant(tn_diff *diff)
{
    const tn_node *a = diff->first_parted->traced->node;
    const tn_node *b = diff->first_parted->partner.traced->node;
    if (!a || !b || a->op != b->op || a->input_count != b->input_count)
        return;
    for (size_t i = 0; i < a->input_count && !diff->changed_constant; i++) {
        const tn_value *x = a->inputs[i], *y = b->inputs[i];
        if (!x || !y || !tn_value_is_constant(x) || !tn_value_is_constant(y) ||
            x->dtype != y->dtype || x->dtype == TN_OPAQUE || !tn_shape_equal(&x->shape, &y->shape))
            continue;
        diff->constant_difference =
            tn_compare_contents((tn_contents){x, x->data}, (tn_contents){y, y->data},
                                TN_SAME_LAYOUT, (tn_tolerance){0});
        if (diff->constant_difference.mismatches)
            diff->changed_constant = x;
    }
}

static bool follows_unpaired(const tn_trace *trace, const tn_partner *partners, const tn_node *node)
{
    for (size_t i = 0; node && i < node->input_count; i++) {
        const tn_traced *input = node->inputs[i] ? trace->by_id[node->inputs[i]->id] : NULL;
        if (input && input->node && !input->is_constant && !partners[input - trace->tensors].traced)
            return true;
    }
    return false;
}

tn_status tn_diff_layers(const tn_trace *trace, const tn_partner *partners, tn_diff_rules rules,
                         tn_arena *arena, tn_diff *diff, tn_error *err)
{
    *diff = (tn_diff){rules, TN_NEW(arena, tn_diff_row, trace->count)};
    bool *is_same = TN_NEW(arena, bool, trace->module->value_count);
    if (!diff->rows || !is_same)
        return tn_fail_memory(err);
    for (size_t i = 0; i < trace->count; i++) {
        const tn_traced *traced = &trace->tensors[i];
        if (traced->is_constant && traced->output < 0)
            continue;
        tn_diff_row *row = &diff->rows[diff->count++];
        *row = (tn_diff_row){traced, partners[i]};
        measure(row, rules.tolerance);
        is_same[traced->tensor.id] = row->verdict == TN_IDENTICAL;
        diff->rules.by_snr |= is_requantised(row);
    }
    for (tn_diff_row *row = diff->rows; row < diff->rows + diff->count; row++) {
        if (row->verdict == TN_CLOSE &&
            parts(row, &diff->rules, has_same_operands(row->traced->node, trace, is_same)))
            row->verdict = TN_PARTED;
        diff->paired += row->verdict != TN_UNPAIRED;
        diff->paired_layers +=
            row->verdict != TN_UNPAIRED && (row->traced->input < 0 || row->traced->output >= 0);
        diff->identical += row->verdict == TN_IDENTICAL;
        if (row->verdict >= TN_PARTED && !diff->parted++)
            diff->first_parted = row;
    }
    if (diff->first_parted) {
        diff->follows_unpaired =
            follows_unpaired(trace, partners, diff->first_parted->traced->node);
        find_changed_constant(diff);
    }
    return TN_OK;
}

/* Why `to` cannot take the numbers of `from`, or NULL. */
static const char *objection(const tn_value *from, const tn_value *to)
{
    if (!tn_layouts_fit(from, to, TN_SAME_LAYOUT))
        return "their sizes differ";
    bool has_bare_integers = (tn_dtype_is_integer(from->dtype) && !tn_is_quantised(from)) ||
                             (tn_dtype_is_integer(to->dtype) && !tn_is_quantised(to));
    if (has_bare_integers && tn_comparison_of(from, to) == TN_BY_DEQUANTISING)
        return "the integers have no scale";
    bool are_alike = from->block_size == to->block_size && from->dtype == to->dtype &&
                     tn_shape_equal(&from->shape, &to->shape);
    return (from->block_size || to->block_size) && !are_alike ? "their blocks differ" : NULL;
}

tn_status tn_convert_input(tn_contents from, const tn_value *tensor, tn_array *array, tn_error *err)
{
    const tn_value *given = from.tensor;
    const char *reason = objection(given, tensor);
    if (reason)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "input \"%.120s\" (%s %s) cannot take what the other model's \"%.120s\" "
                       "(%s %s) does: %s",
                       tensor->name, tn_dtype_label(tensor->dtype),
                       tn_shape_text(&tensor->shape).text, given->name,
                       tn_dtype_label(given->dtype), tn_shape_text(&given->shape).text, reason);
    TN_TRY(tn_array_create_for(tensor, array, err));
    if (tensor->block_size) {
        memcpy(array->data, from.data, tn_value_bytes(tensor));
        return TN_OK;
    }
    bool moves = !tn_shape_equal(&given->shape, &tensor->shape);
    bool from_planar = moves && tn_layouts_fit(given, tensor, TN_FIRST_IS_PLANAR);
    bool to_planar = moves && !from_planar && tn_layouts_fit(given, tensor, TN_SECOND_IS_PLANAR);
    bool by_steps = tn_comparison_of(given, tensor) == TN_BY_STEPS;
    double offset = by_steps ? tn_integer_offset(tensor, given) : 0;
    bool is_copy = given->dtype == tensor->dtype && offset == 0 &&
                   (by_steps || !tn_dtype_is_integer(tensor->dtype));
    size_t size = tn_dtype_size(tensor->dtype);
    for (size_t k = 0, count = tn_array_count(array); k < count; k++) {
        size_t i = from_planar ? tn_planar_index(&given->shape, k) : k;
        size_t j = to_planar ? tn_planar_index(&tensor->shape, k) : k;
        if (is_copy)
            memcpy((char *)array->data + j * size, (const char *)from.data + i * size, size);
        else if (by_steps) /* which saturates */
            tn_store_float(tensor->dtype, array->data, j,
                           tn_load_float(given->dtype, from.data, i) + offset);
        else
            tn_store_real(tensor, array->data, j, tn_load_real(given, from.data, i));
    }
    return TN_OK;
}
