#include "diff_print.h"

#include <math.h>
#include <string.h>

#include "tools/listing.h"

static const char *const verdict_names[] = {[TN_UNPAIRED] = "unpaired",
                                            [TN_IDENTICAL] = "identical",
                                            [TN_CLOSE] = "close",
                                            [TN_PARTED] = "parted",
                                            [TN_SIZES_DIFFER] = "sizes_differ"};

static bool is_measured(const tn_diff_row *row)
{
    return row->verdict != TN_UNPAIRED && row->verdict != TN_SIZES_DIFFER;
}

static cli_label error_text(const tn_difference *d)
{
    cli_label label;
    if (d->comparison == TN_BY_STEPS)
        snprintf(label.text, sizeof label.text, "%.10g step%s", d->largest_error,
                 d->largest_error == 1 ? "" : "s");
    else
        snprintf(label.text, sizeof label.text, "%.3g", d->largest_error);
    return label;
}

static void describe_row(tn_buffer *text, const tn_diff *diff, const tn_diff_row *row)
{
    const tn_traced *traced = row->traced;
    const tn_difference *d = &row->difference;
    tn_buffer_printf(text, "%s",
                     row == diff->first_parted   ? ">"
                     : row->verdict >= TN_PARTED ? "!"
                                                 : " ");
    if (traced->node)
        tn_buffer_printf(text, "%5d  ", traced->node->origin.index);
    else
        tn_buffer_printf(text, "%5s  ", "");
    cli_append_column(text, tn_traced_role(traced), 18, true);
    if (row->verdict == TN_SIZES_DIFFER)
        tn_buffer_printf(text, " %10s %9s %13s %8s  ", "sizes", "differ", "", "");
    else if (row->verdict == TN_IDENTICAL)
        tn_buffer_printf(text, " %10d %9zu %13s %8s  ", 0, d->count, "identical", "");
    else
        tn_buffer_printf(text, " %10zu %9zu %13s %8.1f  ", d->mismatches, d->count,
                         error_text(d).text, d->snr_db);
    const char *other = row->partner.traced->tensor.name;
    bool is_renamed = strcmp(traced->tensor.name, other) != 0;
    cli_append_column(text, traced->tensor.name, is_renamed ? 24 : 51, false);
    if (is_renamed) {
        tn_buffer_printf(text, " ~ ");
        cli_append_column(text, other, 24, false);
    }
    tn_buffer_printf(text, "\n");
}

static void describe_tensor(tn_buffer *text, const tn_traced *traced)
{
    if (traced->node)
        tn_buffer_printf(text, "node %d ", traced->node->origin.index);
    tn_append_name(text, traced->node ? "(" : "", tn_traced_role(traced), " ");
    tn_append_name(text, "\"", traced->tensor.name, traced->node ? "\")" : "\"");
}

static tn_shape position_of(const tn_shape *shape, size_t index)
{
    tn_shape position = {shape->rank};
    for (int axis = shape->rank; axis-- > 0; index /= (size_t)shape->dims[axis])
        position.dims[axis] = (int64_t)(index % (size_t)shape->dims[axis]);
    return position;
}

static void describe_difference(tn_buffer *text, const tn_difference *d, const tn_value *tensor)
{
    tn_shape position = position_of(&tensor->shape, d->largest_at);
    int digits = d->comparison == TN_BY_STEPS ? 17 : 9;
    tn_buffer_printf(text, "%zu of %zu values differ, most at %s: %.*g in A, %.*g in B",
                     d->mismatches, d->count, tn_shape_text(&position).text, digits, d->values[0],
                     digits, d->values[1]);
}

static void describe_parting(tn_buffer *text, const tn_diff *diff)
{
    const tn_diff_row *row = diff->first_parted;
    const tn_value *tensor = &row->traced->tensor;
    tn_buffer_printf(text, "The runs first part at ");
    describe_tensor(text, row->traced);
    tn_buffer_printf(text, ".\n  ");
    if (row->verdict == TN_SIZES_DIFFER)
        tn_buffer_printf(text, "The shape is %s in A and %s in B",
                         tn_shape_text(&tensor->shape).text,
                         tn_shape_text(&row->partner.traced->tensor.shape).text);
    else
        describe_difference(text, &row->difference, tensor);
    tn_buffer_printf(text, ".\n");
    if (diff->changed_constant) {
        tn_append_name(text, "  Its constant \"", diff->changed_constant->name, "\" is not B's: ");
        describe_difference(text, &diff->constant_difference, diff->changed_constant);
        tn_buffer_printf(text, ".\n");
    }
    if (!diff->follows_unpaired)
        return;
    tn_buffer_printf(text, "  B has no counterpart of its input, so the cause may lie earlier.\n");
    while (row > diff->rows && (--row)->verdict == TN_UNPAIRED)
        continue;
    if (row->verdict == TN_IDENTICAL || row->verdict == TN_CLOSE) {
        tn_buffer_printf(text, "  The last to agree is ");
        describe_tensor(text, row->traced);
        tn_buffer_printf(text, ".\n");
    }
}

tn_status cli_print_diff(const tn_diff *diff, const char *const titles[2], tn_error *err)
{
    tn_buffer text = {0};
    tn_append_name(&text, "A  ", titles[0], "\n");
    tn_append_name(&text, "B  ", titles[1], "\n");
    tn_buffer_printf(&text, "\n%6s  %-18s %10s %9s %13s %8s  %s\n", "node", "operator",
                     "mismatches", "of", "largest error", "SNR, dB", "tensor");
    for (size_t i = 0; i < diff->count; i++)
        if (diff->rows[i].verdict != TN_UNPAIRED)
            describe_row(&text, diff, &diff->rows[i]);
    tn_buffer_printf(&text,
                     "\nCompared %zu of A's %zu tensors: %zu identical, %zu close, %zu parted",
                     diff->paired, diff->count, diff->identical,
                     diff->paired - diff->identical - diff->parted, diff->parted);
    if (diff->rules.by_snr)
        tn_buffer_printf(&text, " (below %g dB)", diff->rules.min_snr_db);
    tn_buffer_printf(&text, ".\n");
    if (diff->run > 1)
        tn_buffer_printf(&text, "This is run %d on the same inputs. None before it parted.\n",
                         diff->run);
    if (diff->first_parted)
        describe_parting(&text, diff);
    else
        tn_buffer_printf(&text, "No layer parts.\n");
    return cli_print_buffer(stdout, &text, err);
}

static json_t *node_json(const tn_traced *traced)
{
    return traced && traced->node ? json_integer(traced->node->origin.index) : json_null();
}

static json_t *row_json(const tn_diff_row *row)
{
    static const char *const comparisons[] = {[TN_BY_STEPS] = "integers",
                                              [TN_BY_FLOATS] = "floats",
                                              [TN_BY_DEQUANTISING] = "dequantised"};
    const tn_traced *other = row->partner.traced;
    const tn_difference *d = &row->difference;
    bool measured = is_measured(row);
    /* clang-format off */
    return json_pack("{so so so ss so so? ss? ss? sI so? so? so?}",
        "node", node_json(row->traced),
        "operator", tn_json_text(tn_traced_role(row->traced)),
        "name", tn_json_text(row->traced->tensor.name),
        "status", verdict_names[row->verdict],
        "other_node", node_json(other),
        "other_name", other ? tn_json_text(row->partner.file ? row->partner.file : other->tensor.name) : NULL,
        "paired_by", row->partner.reason,
        "compared_as", measured ? comparisons[d->comparison] : NULL,
        "elements", (json_int_t)tn_value_count(&row->traced->tensor),
        "mismatches", measured ? json_integer((json_int_t)d->mismatches) : NULL,
        "largest_error", measured ? tn_json_number(d->largest_error) : NULL,
        "snr_db", measured ? tn_json_number(d->snr_db) : NULL);
    /* clang-format on */
}

json_t *cli_diff_json(const tn_diff *diff, const char *const titles[2])
{
    json_t *layers = json_array();
    for (size_t i = 0; i < diff->count; i++)
        layers = tn_json_push(layers, row_json(&diff->rows[i]));
    /* clang-format off */
    return json_pack("{so so si so so so}",
        "a", tn_json_text(titles[0]),
        "b", tn_json_text(titles[1]),
        "run", diff->run,
        "min_snr_db", tn_json_number(diff->rules.by_snr ? diff->rules.min_snr_db : NAN),
        "first_parted", diff->first_parted ? row_json(diff->first_parted) : json_null(),
        "layers", layers);
    /* clang-format on */
}
