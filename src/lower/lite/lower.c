/* The driver. Inference and lowering go node by node together, because a shape may depend on a
 * tensor that is known only once the nodes before it have been lowered and folded. */
#include "lower/lite/lowering.h"

#include <inttypes.h>
#include <string.h>

#include "ir/rewrite.h"
#include "lite/details.h"
#include "lite/infer.h"
#include "lower/lite/finite.h"
#include "lower/lite/row_counts.h"
#include "lower/lite/text.h"

enum {
    /* Subgraphs are expanded at each use, so a small file could otherwise ask for any amount. */
    MOST_NODES_LOWERED = 1 << 18
};

static void *scratch_array(tn_lowering *l, size_t count, size_t item_size)
{
    void *items = tn_lowering_ok(l) ? tn_arena_alloc(&l->scratch, count, item_size) : NULL;
    if (!items && tn_lowering_ok(l))
        l->b.status = tn_fail_memory(l->b.err);
    return items;
}

static bool same_quant(const tn_quant *a, const tn_quant *b)
{
    if (a->count != b->count || (a->count > 1 && a->axis != b->axis))
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->scales[i] != b->scales[i] || a->zero_points[i] != b->zero_points[i])
            return false;
    return true;
}

/* Makes `value` stand for `source`. Values from `first_new` on have been made for the purpose. */
static void bind(tn_lowering *l, tn_value *source, tn_value *value, size_t first_new)
{
    tn_value look = tn_describe(l, source);
    if (tn_lowering_ok(l) && (!value || value->dtype != look.dtype))
        tn_refuse_types(l);
    if (!tn_lowering_ok(l))
        return;
    if (value->dtype != TN_OPAQUE) {
        value = tn_make_reshape(&l->b, value, &look.shape);
        if (value->id >= first_new && !*value->name)
            tn_labelled(value, &look);
        else if (!same_quant(&value->quant, &look.quant))
            value = tn_labelled(tn_make_view(&l->b, value, &look.shape), &look);
    }
    l->lowered[source->id] = value;
    source->data = value->dtype == source->dtype && !source->is_bound ? value->data : NULL;
}

/* A string's number must reach no operator that would compute on it. */
static bool misuses_text(const tn_node *source)
{
    bool reads = false, writes = false;
    for (size_t i = 0; i < source->input_count; i++)
        reads |= tn_is_text(source->inputs[i]);
    for (size_t i = 0; i < source->output_count; i++)
        writes |= tn_is_text(source->outputs[i]);
    return (reads || writes) && !tn_lite_has(source, TN_LITE_TAKES_TEXT);
}

static tn_node view_of(tn_lowering *l, const tn_node *source)
{
    tn_node view = *source;
    view.inputs = scratch_array(l, view.input_count, sizeof *view.inputs);
    view.outputs = scratch_array(l, view.output_count, sizeof *view.outputs);
    tn_value *looks = scratch_array(l, view.output_count, sizeof *looks);
    for (size_t i = 0; i < view.input_count && tn_lowering_ok(l); i++)
        view.inputs[i] = source->inputs[i] ? tn_lower_operand(l, source->inputs[i]) : NULL;
    for (size_t i = 0; i < view.output_count && tn_lowering_ok(l); i++) {
        looks[i] = tn_describe(l, source->outputs[i]);
        view.outputs[i] = &looks[i];
    }
    return view;
}

static bool is_narrow_float(const tn_value *value)
{
    return value && tn_dtype_is_float(value->dtype) && tn_dtype_bits(value->dtype) < 32;
}

/* Leaves the results in l->results. */
static void lower_view(tn_lowering *l, const tn_node *view)
{
    bool widens = tn_lite_has(view, TN_LITE_IN_FLOAT32);
    for (size_t i = 0; widens && i < view->input_count; i++)
        if (is_narrow_float(view->inputs[i]))
            view->inputs[i] = tn_make_cast(&l->b, view->inputs[i], TN_FLOAT32);
    for (size_t i = 0; widens && i < view->output_count; i++)
        if (is_narrow_float(view->outputs[i]))
            view->outputs[i]->dtype = TN_FLOAT32;
    tn_value *first = tn_lowering_ok(l) ? tn_lowering_of(view)(l, view) : NULL;
    if (first && view->output_count)
        l->results[0] = first;
    for (size_t i = 0; widens && i < view->output_count; i++)
        if (is_narrow_float(l->source->outputs[i]) && l->results[i])
            l->results[i] = tn_make_cast(&l->b, l->results[i], l->source->outputs[i]->dtype);
}

static void lower_node(tn_lowering *l, const tn_node *source)
{
    l->b.origin = source->origin;
    l->source = source;
    if (++l->nodes_lowered > MOST_NODES_LOWERED)
        tn_build_fail(&l->b, TN_LIMIT, "the model expands past the limit of %d operators",
                      MOST_NODES_LOWERED);
    if (misuses_text(source))
        tn_refuse_types(l);
    if (tn_lowering_ok(l))
        tn_lowering_check(l, tn_lite_check_fields(source, l->b.err));
    tn_node view = view_of(l, source);
    l->results = scratch_array(l, view.output_count, sizeof *l->results);
    if (!tn_lowering_ok(l) || !tn_build_check(&l->b, tn_lite_infer_node(&l->bound, source)))
        return;
    for (size_t i = 0; i < view.output_count; i++)
        view.outputs[i]->shape = source->outputs[i]->shape;
    tn_follow_row_counts(l);
    if (!tn_lowering_ok(l))
        return;

    size_t first_new = l->b.module->value_count;
    const tn_value *only = tn_lite_row_of(source->op->id)->outputs == 1 ? view.outputs[0] : NULL;
    bool is_empty = only && only->dtype != TN_OPAQUE && tn_value_count(only) == 0 &&
                    !tn_is_lite(source, TN_LITE_READ_VARIABLE);
    if (is_empty)
        l->results[0] = tn_make_filled(&l->b, only->dtype, &only->shape, 0);
    else
        lower_view(l, &view);
    for (size_t i = 0; i < view.output_count; i++)
        bind(l, source->outputs[i], l->results[i], first_new);
}

static tn_value **lower_graph(tn_lowering *l, const tn_graph *graph, tn_value *const *inputs)
{
    tn_origin origin = l->b.origin;
    const tn_node *source = l->source;
    tn_value **results = l->results;
    for (size_t i = 0; i < graph->input_count && tn_lowering_ok(l); i++) {
        tn_value *input = graph->inputs[i];
        if (inputs[i]->dtype != tn_describe(l, input).dtype)
            TN_REJECT(l, "input %zu of subgraph %" PRIu32 " is %s, but is given %s", i, graph->id,
                      tn_lite_type_label(input), tn_dtype_label(inputs[i]->dtype));
        input->shape = inputs[i]->shape;
        bind(l, input, inputs[i], l->b.module->value_count);
    }
    l->graph_is_open[graph->id] = true;
    l->depth++;
    for (size_t n = 0; n < graph->node_count && tn_lowering_ok(l); n++)
        lower_node(l, graph->nodes[n]);
    l->depth--;
    l->graph_is_open[graph->id] = false;
    l->b.origin = origin;
    l->source = source;
    l->results = results;
    tn_value **outputs = scratch_array(l, graph->output_count, sizeof *outputs);
    for (size_t i = 0; i < graph->output_count && tn_lowering_ok(l); i++)
        outputs[i] = tn_lower_operand(l, graph->outputs[i]);
    return tn_lowering_ok(l) ? outputs : NULL;
}

static tn_value *entry_input(tn_lowering *l, const tn_value *source, const tn_shape *shape)
{
    if (source->dtype == TN_OPAQUE)
        return TN_REFUSE(l, "input \"%.120s\" is %s, which Tenon does not compute on", source->name,
                         tn_lite_type_label(source));
    return tn_labelled(tn_build_value(&l->b, source->dtype, shape ? shape : &source->shape),
                       source);
}

static tn_value *entry_output(tn_lowering *l, const tn_value *source, tn_value *value)
{
    if (source->dtype == TN_OPAQUE)
        return TN_REFUSE(l, "output \"%.120s\" is %s, which Tenon does not compute on",
                         source->name, tn_lite_type_label(source));
    if (source->producer)
        l->b.origin = source->producer->origin;
    if (source->dtype == TN_UINT8)
        return tn_labelled(tn_make_signedness_change(l, value), source);
    if (strcmp(value->name, source->name) != 0)
        return tn_labelled(tn_make_view(&l->b, value, &value->shape), source);
    return value;
}

static void add_kept_outputs(tn_lowering *l)
{
    tn_ints kept = l->options->kept;
    const tn_graph *graph = l->b.graph;
    size_t count = graph->output_count;
    tn_value **outputs = scratch_array(l, count + 2 * kept.count, sizeof *outputs);
    for (size_t i = 0; outputs && i < count; i++)
        outputs[i] = graph->outputs[i];
    for (size_t i = 0; i < kept.count && tn_lowering_ok(l); i++) {
        const tn_value *source = l->bound.module->values[kept.items[i]];
        l->b.origin =
            source->producer ? source->producer->origin : (tn_origin){0, "input", source->name};
        tn_value *value = tn_lower_operand(l, source), *rows = tn_row_count_of(l, source);
        outputs[count++] = source->dtype == TN_UINT8 ? tn_make_signedness_change(l, value) : value;
        if (rows)
            outputs[count++] = rows;
    }
    tn_build_outputs(&l->b, outputs, count);
}

static void lower_entry(tn_lowering *l, const tn_graph *entry)
{
    const tn_shape *const *shapes = l->options->input_shapes;
    tn_build_graph(&l->b, "main");
    tn_value **inputs = scratch_array(l, entry->input_count, sizeof *inputs);
    for (size_t i = 0; i < entry->input_count && tn_lowering_ok(l); i++)
        inputs[i] = entry_input(l, entry->inputs[i], shapes ? shapes[i] : NULL);
    tn_build_inputs(&l->b, inputs, entry->input_count);
    for (size_t i = 0; i < entry->input_count && tn_lowering_ok(l); i++) {
        if (inputs[i]->dtype != TN_UINT8)
            continue;
        tn_value look = tn_describe(l, inputs[i]);
        l->b.origin = (tn_origin){0, "input", look.name};
        inputs[i] = tn_make_signedness_change(l, inputs[i]);
        inputs[i]->quant = look.quant;
    }
    l->b.origin = (tn_origin){0};
    tn_value **outputs = tn_lowering_ok(l) ? lower_graph(l, entry, inputs) : NULL;
    for (size_t i = 0; outputs && i < entry->output_count; i++)
        outputs[i] = entry_output(l, entry->outputs[i], outputs[i]);
    if (outputs)
        tn_build_counted_outputs(l, entry, outputs);
    if (l->options->kept.count && tn_lowering_ok(l))
        add_kept_outputs(l);
}

tn_status tn_lower_lite(const tn_module *lite, const tn_lower_options *options,
                        tn_module **out_tosa, tn_module **out_bound, tn_error *err)
{
    static const tn_lower_options defaults;
    options = options ? options : &defaults;
    *out_tosa = NULL;
    if (out_bound)
        *out_bound = NULL;
    tn_module *bound;
    TN_TRY(tn_lite_check_support(lite, options, err));
    TN_TRY(tn_module_clone(lite, &bound, err));

    tn_lowering l = {.options = options, .lite = lite, .lower_graph = lower_graph};
    tn_builder_init(&l.bound, bound, err);
    tn_builder_init(&l.b, tn_module_create(), err);
    l.b.rounding = options->rounding;
    l.b.folding = TN_FOLD_SPARINGLY;
    l.b.merges_reshapes = true;
    l.lowered = scratch_array(&l, lite->value_count, sizeof *l.lowered);
    l.row_counts = scratch_array(&l, lite->value_count, sizeof *l.row_counts);
    l.graph_is_open = scratch_array(&l, lite->graph_count, sizeof *l.graph_is_open);
    if (tn_lowering_ok(&l)) {
        l.b.module->wraps = true;
        lower_entry(&l, bound->graphs[options->entry]);
    }
    if (tn_lowering_ok(&l))
        l.b.status = tn_remove_dead_nodes(l.b.module, tn_tosa_has_effect, err);
    if (tn_lowering_ok(&l))
        l.b.status = tn_drop_idle_saturation(l.b.module, err);
    tn_arena_free(&l.scratch);

    if (tn_lowering_ok(&l))
        *out_tosa = l.b.module;
    else
        tn_module_free(l.b.module);
    if (tn_lowering_ok(&l) && out_bound)
        *out_bound = bound;
    else
        tn_module_free(bound);
    return l.b.status;
}
