#include "tools/listing.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/floats.h"
#include "formats/tosa/spec_attrs.h"
#include "lite/ops.h"
#include "tools/inputs.h"

enum {
    SHOWN_ITEMS = 8,
    BAR_WIDTH = 20
};

void tn_append_name(tn_buffer *out, const char *before, const char *name, const char *after)
{
    size_t start = out->size + strlen(before);
    tn_buffer_printf(out, "%s%s", before, name);
    if (!out->failed)
        tn_make_printable(out->data + start);
    tn_buffer_printf(out, "%s", after);
}

void tn_describe_type(tn_buffer *out, const tn_value *value)
{
    const tn_quant *quant = &value->quant;
    tn_buffer_printf(out, "%s %s", tn_dtype_label(value->dtype), tn_shape_text(&value->shape).text);
    if (quant->count == 1)
        tn_buffer_printf(out, ", scale %g, zero point %" PRId64, quant->scales[0],
                         quant->zero_points[0]);
    else if (quant->count > 1)
        tn_buffer_printf(out, ", %zu scales on axis %d", quant->count, quant->axis);
}

static void print_element(tn_buffer *out, tn_dtype dtype, const void *data, size_t index)
{
    if (dtype == TN_BOOL)
        tn_buffer_printf(out, "%s", tn_load_int(dtype, data, index) ? "true" : "false");
    else if (dtype == TN_UINT64)
        tn_buffer_printf(out, "%" PRIu64, ((const uint64_t *)data)[index]);
    else if (dtype == TN_COMPLEX64)
        tn_buffer_printf(out, "%g%+gi", ((const float *)data)[2 * index],
                         ((const float *)data)[2 * index + 1]);
    else if (tn_dtype_is_integer(dtype))
        tn_buffer_printf(out, "%" PRId64, tn_load_int(dtype, data, index));
    else if (tn_dtype_is_float(dtype))
        tn_buffer_printf(out, "%g", tn_load_float(dtype, data, index));
    else
        tn_buffer_printf(out, "?");
}

static void print_elements(tn_buffer *out, tn_dtype dtype, const void *data, size_t count)
{
    tn_buffer_printf(out, "[");
    for (size_t i = 0; i < count && i < SHOWN_ITEMS; i++) {
        tn_buffer_printf(out, "%s", i ? ", " : "");
        print_element(out, dtype, data, i);
    }
    tn_buffer_printf(out, "%s]", count > SHOWN_ITEMS ? ", ..." : "");
}

/* A small constant is shown by its contents, and a large one by its type. */
static void print_operand(tn_buffer *out, const tn_value *value)
{
    if (!value)
        tn_buffer_printf(out, "none");
    else if (!tn_value_is_constant(value) && (!value->is_elided || value->is_variable))
        tn_buffer_printf(out, "%s%" PRIu32, value->is_variable ? "variable %" : "%", value->id);
    else if (tn_value_count(value) <= SHOWN_ITEMS && !value->quant.count && value->data)
        print_elements(out, value->dtype, value->data, tn_value_count(value));
    else
        tn_buffer_printf(out, "const %s %s", tn_dtype_label(value->dtype),
                         tn_shape_text(&value->shape).text);
}

static void print_operands(tn_buffer *out, tn_value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tn_buffer_printf(out, "%s", i ? ", " : "");
        print_operand(out, values[i]);
    }
}

static const char *lite_word(const tn_attr *attr)
{
    static const char *const paddings[] = {
        [TN_PADDING_SAME] = "SAME", [TN_PADDING_VALID] = "VALID"};
    static const char *const activations[] = {[TN_ACTIVATION_NONE] = "NONE",
                                              [TN_ACTIVATION_RELU] = "RELU",
                                              [TN_ACTIVATION_RELU_N1_TO_1] = "RELU_N1_TO_1",
                                              [TN_ACTIVATION_RELU6] = "RELU6",
                                              [TN_ACTIVATION_TANH] = "TANH",
                                              [TN_ACTIVATION_SIGN_BIT] = "SIGN_BIT"};
    uint64_t number = (uint64_t)attr->integer;
    if (strcmp(attr->name, "padding") == 0 && number < TN_COUNT_OF(paddings))
        return paddings[number];
    if (strcmp(attr->name, "fused_activation_function") == 0 && number < TN_COUNT_OF(activations))
        return activations[number];
    return NULL;
}

static const char *tosa_word(tn_tosa_id id, const tn_attr *attr)
{
    if (strcmp(attr->name, "acc_type") == 0)
        return (uint64_t)attr->integer < TN_DTYPE_COUNT ? tn_dtype_label((tn_dtype)attr->integer)
                                                        : NULL;
    const tn_wire_row *field = tn_spec_first_attr(id);
    while (field && strcmp(field->name, attr->name) != 0)
        field = tn_spec_next_attr(field);
    if (field && field->type == TN_FB_BOOL)
        return attr->integer ? "true" : "false";
    return field && field->kind == TN_WIRE_ENUM ? tn_spec_member_word(field, attr->integer) : NULL;
}

void tn_describe_attr(tn_buffer *out, const tn_op *op, const tn_attr *attr)
{
    const char *word;
    switch (attr->kind) {
    case TN_ATTR_INT:
        word =
            op->dialect == TN_DIALECT_LITE ? lite_word(attr) : tosa_word((tn_tosa_id)op->id, attr);
        if (word)
            tn_buffer_printf(out, "%s", word);
        else
            tn_buffer_printf(out, "%" PRId64, attr->integer);
        break;
    case TN_ATTR_FLOAT: tn_buffer_printf(out, "%g", attr->real); break;
    case TN_ATTR_INTS: print_elements(out, TN_INT64, attr->integers, attr->count); break;
    case TN_ATTR_FLOATS: print_elements(out, TN_FLOAT64, attr->reals, attr->count); break;
    case TN_ATTR_BYTES: tn_buffer_printf(out, "(%zu bytes)", attr->count); break;
    case TN_ATTR_STRING: tn_append_name(out, "\"", attr->string, "\""); break;
    case TN_ATTR_GRAPH: tn_buffer_printf(out, "@%" PRIu32, attr->graph->id); break;
    }
}

static void print_definition(tn_buffer *out, const char *opening, const tn_value *value)
{
    tn_buffer_printf(out, "%s%%%" PRIu32 ": ", opening, value->id);
    tn_describe_type(out, value);
    if (value->name[0])
        tn_append_name(out, " \"", value->name, "\"");
    tn_buffer_printf(out, "\n");
}

static void list_graph(tn_buffer *out, const tn_graph *graph)
{
    tn_buffer_printf(out, "graph @%" PRIu32, graph->id);
    tn_append_name(out, " \"", graph->name, "\"\n");
    for (size_t i = 0; i < graph->input_count; i++)
        print_definition(out, "  input ", graph->inputs[i]);
    for (size_t n = 0; n < graph->node_count; n++) {
        const tn_node *node = graph->nodes[n];
        tn_buffer_printf(out, "  %4d", node->origin.index);
        tn_append_name(out, " ", tn_node_label(node), "(");
        print_operands(out, node->inputs, node->input_count);
        tn_buffer_printf(out, ")");
        for (size_t i = 0; i < node->attrs.count; i++) {
            tn_buffer_printf(out, " %s=", node->attrs.items[i].name);
            tn_describe_attr(out, node->op, &node->attrs.items[i]);
        }
        tn_buffer_printf(out, "\n");
        for (size_t i = 0; i < node->output_count; i++)
            print_definition(out, "         -> ", node->outputs[i]);
    }
    tn_buffer_printf(out, "  return ");
    print_operands(out, graph->outputs, graph->output_count);
    tn_buffer_printf(out, "\n");
}

const char *tn_node_label(const tn_node *node)
{
    /* Only the origin knows a custom operator's own name. */
    bool is_source = node->op->dialect == TN_DIALECT_LITE && node->origin.op_name;
    return is_source ? node->origin.op_name : node->op->name;
}

void tn_list_module(tn_buffer *out, const tn_module *module)
{
    for (size_t i = 0; i < module->graph_count; i++) {
        tn_buffer_printf(out, "%s", i ? "\n" : "");
        list_graph(out, module->graphs[i]);
    }
}

static bool holds_real_numbers(const tn_value *tensor)
{
    return tn_dtype_is_float(tensor->dtype) || tn_dtype_is_integer(tensor->dtype);
}

size_t tn_class_count(const tn_value *tensor)
{
    int long_axes = 0;
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        long_axes += tensor->shape.dims[axis] != 1;
    return long_axes == 1 && holds_real_numbers(tensor) ? tn_value_count(tensor) : 0;
}

static void print_range(tn_buffer *out, const tn_value *tensor, const void *data)
{
    size_t count = tn_value_count(tensor), nans = 0;
    double least = INFINITY, most = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++) {
        double real = tn_load_real(tensor, data, i);
        nans += isnan(real) != 0;
        least = fmin(least, real);
        most = fmax(most, real);
        sum += isnan(real) ? 0 : real;
    }
    if (nans < count)
        tn_buffer_printf(out, "  %s    %g to %g, mean %g\n",
                         tn_is_quantised(tensor) ? "real " : "range", least, most,
                         sum / (double)(count - nans));
    if (nans)
        tn_buffer_printf(out, "  NaN      %zu of %zu\n", nans, count);
}

/* The largest entry after `previous` in order of value, then index; `count` when none is left. */
static size_t next_largest(const tn_value *tensor, const void *data, size_t previous)
{
    size_t count = tn_value_count(tensor), best = count;
    double ceiling = previous < count ? tn_load_real(tensor, data, previous) : INFINITY, most = 0;
    for (size_t i = 0; i < count; i++) {
        double real = tn_load_real(tensor, data, i);
        bool is_later = real < ceiling || (real == ceiling && (previous == count || i > previous));
        if (is_later && (best == count || real > most)) {
            best = i;
            most = real;
        }
    }
    return best;
}

static bool holds_probabilities(const tn_value *tensor, const void *data)
{
    for (size_t i = 0, count = tn_value_count(tensor); i < count; i++) {
        double real = tn_load_real(tensor, data, i);
        if (!(real >= 0 && real <= 1))
            return false;
    }
    return true;
}

static void print_classes(tn_buffer *out, const tn_value *tensor, const void *data,
                          const char *const *labels, size_t top_count)
{
    size_t count = tn_value_count(tensor), at = count;
    int digits = (int)log10((double)count) + 1;
    bool draws_bars = holds_probabilities(tensor, data);
    for (size_t n = 0; n < top_count && (at = next_largest(tensor, data, at)) < count; n++) {
        double real = tn_load_real(tensor, data, at);
        tn_buffer_printf(out, draws_bars ? "  %.4f  " : "  %10.4f  ", real);
        if (draws_bars)
            tn_buffer_printf(out, "%-*.*s  ", BAR_WIDTH, (int)lround(real * BAR_WIDTH),
                             "####################");
        tn_buffer_printf(out, "%*zu  %s\n", digits, at, labels[at]);
    }
}

static void print_largest(tn_buffer *out, const tn_value *tensor, const void *data,
                          size_t top_count)
{
    size_t count = tn_value_count(tensor), at = count;
    tn_buffer_printf(out, "  largest ");
    for (size_t n = 0; n < top_count && (at = next_largest(tensor, data, at)) < count; n++)
        tn_buffer_printf(out, "%s [%zu] %.4g", n ? "," : "", at, tn_load_real(tensor, data, at));
    tn_buffer_printf(out, "\n");
}

void tn_summarise_contents(tn_buffer *out, const tn_value *tensor, const void *data,
                           const char *const *labels, size_t top_count)
{
    size_t count = tn_value_count(tensor);
    if (labels) {
        print_classes(out, tensor, data, labels, top_count);
        return;
    }
    tn_buffer_printf(out, "  values   ");
    print_elements(out, tensor->dtype, data, count);
    tn_buffer_printf(out, "\n");
    if (count == 1 && tn_is_quantised(tensor))
        tn_buffer_printf(out, "  real     %g\n", tn_load_real(tensor, data, 0));
    if (count > SHOWN_ITEMS && holds_real_numbers(tensor))
        print_range(out, tensor, data);
    if (tn_class_count(tensor))
        print_largest(out, tensor, data, top_count);
}
