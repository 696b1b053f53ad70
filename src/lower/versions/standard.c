#include "base/numbers.h"
#include "builders/fold.h"
#include "ir/part.h"
#include "ir/rewrite.h"
#include "lower/versions/standardising.h"
#include "tosa/check.h"

/* The checker has bounded how deep composites nest. */
static void expand_composite(tn_builder *b, tn_node *node, void *context)
{
    if (!tn_is_tosa(node, TN_TOSA_COMPOSITE)) {
        tn_build_append(b, node);
        return;
    }
    tn_inline_graph(b, tn_attr_graph(&node->attrs, "body"), node->inputs, node->outputs,
                    tn_tosa_op(TN_TOSA_IDENTITY));
    *(bool *)context = true;
}

static void keep_graphs_in_use(tn_builder *b)
{
    tn_module *module = b->module;
    tn_graph **kept = tn_build_array(b, module->graph_count, sizeof *kept);
    bool *is_kept = tn_build_array(b, module->graph_count, sizeof *is_kept);
    if (!kept || !is_kept)
        return;
    size_t count = 0;
    kept[count++] = module->graphs[0];
    is_kept[0] = true;
    for (size_t g = 0; g < count; g++) {
        for (size_t n = 0; n < kept[g]->node_count; n++) {
            const tn_attrs *attrs = &kept[g]->nodes[n]->attrs;
            for (const tn_attr *attr = attrs->items; attr && attr < attrs->items + attrs->count;
                 attr++) {
                if (attr->kind == TN_ATTR_GRAPH && !is_kept[attr->graph->id]) {
                    is_kept[attr->graph->id] = true;
                    kept[count++] = attr->graph;
                }
            }
        }
    }
    for (size_t g = 0; g < count; g++)
        kept[g]->id = (uint32_t)g;
    module->graphs = kept;
    module->graph_count = module->graph_capacity = count;
}

static void fold_shape(tn_builder *b, tn_node *node, void *context)
{
    (void)context;
    if (!tn_tosa_has(node, TN_SHAPE_OPERATOR))
        tn_build_append(b, node);
    else if (!tn_fold_shape(b, node))
        tn_build_fail(b, TN_UNSUPPORTED,
                      "TOSA 1.0 has no arithmetic on shapes that are known only at run time; try "
                      "--to tosa-1.1");
}

/* Indices and counts fit 32 bits. Products and shifts are there because something does not. */
static void note_int64(tn_builder *b, tn_node *node, void *context)
{
    tn_standardising *s = context;
    bool has_int64 = false;
    for (size_t i = 0; i < node->input_count + node->output_count; i++) {
        const tn_value *value =
            i < node->input_count ? node->inputs[i] : node->outputs[i - node->input_count];
        has_int64 |= value->dtype == TN_INT64;
        for (size_t k = 0; value->dtype == TN_INT64 && value->data && k < tn_value_count(value);
             k++)
            if (tn_constant_int(value, k) != (int32_t)tn_constant_int(value, k))
                tn_build_fail(b, TN_UNSUPPORTED,
                              "TOSA 1.0 has no int64, and a constant needs it; try --to tosa-1.1");
    }
    if (has_int64 &&
        (tn_is_tosa(node, TN_TOSA_MUL) || tn_is_tosa(node, TN_TOSA_LOGICAL_LEFT_SHIFT) ||
         tn_is_tosa(node, TN_TOSA_LOGICAL_RIGHT_SHIFT) || tn_is_tosa(node, TN_TOSA_CLZ) ||
         tn_is_tosa(node, TN_TOSA_ARITHMETIC_RIGHT_SHIFT)))
        tn_build_fail(b, TN_UNSUPPORTED,
                      "TOSA 1.0 has no int64, and its %s needs it; try --to tosa-1.1",
                      node->op->name);
    if (has_int64 &&
        (s->last_noted.index != b->origin.index || s->last_noted.op_name != b->origin.op_name)) {
        s->last_noted = b->origin;
        tn_note_inexact(b, s, "int64 is written as int32");
    }
    tn_build_append(b, node);
}

static void retype_values(tn_builder *b, bool has_int64)
{
    for (size_t id = 0; b->status == TN_OK && id < b->module->value_count; id++) {
        tn_value *value = b->module->values[id];
        value->dtype = tn_signless(value->dtype);
        if (value->dtype == TN_INT64 && !has_int64) {
            int32_t *narrow =
                value->data ? tn_build_array(b, tn_value_count(value), sizeof *narrow) : NULL;
            for (size_t i = 0; narrow && i < tn_value_count(value); i++)
                narrow[i] = (int32_t)tn_constant_int(value, i);
            value->data = narrow;
            value->dtype = TN_INT32;
        }
        /* TFLite's variables start as zeros. */
        if (value->is_variable && !value->data && b->module->wraps)
            value->data = tn_build_array(b, tn_value_bytes(value), 1);
    }
}

static void mark_refused(void *context, tn_violation *violation)
{
    tn_standardising *s = context;
    if (violation->node && violation->node->output_count)
        s->is_refused[violation->node->outputs[0]->id] = true;
}

static void repair_refused_nodes(tn_builder *b, tn_standardising *s)
{
    if (b->status != TN_OK)
        return;
    s->is_refused = tn_build_array(b, b->module->value_count, sizeof *s->is_refused);
    tn_check_options rules = {.spec = s->options->spec, .on_violation = mark_refused, .context = s};
    tn_status status = s->is_refused ? tn_tosa_check(b->module, &rules, NULL, b->err) : TN_OK;
    if (status == TN_INVALID_MODEL || status == TN_UNPREDICTABLE)
        tn_rewrite_nodes(b, tn_standardise_types, s);
    else
        tn_build_check(b, status);
}

static void set_default(tn_builder *b, tn_node *node, const char *name, int64_t value)
{
    if (!tn_attr_int(&node->attrs, name))
        tn_set_int(b, &node->attrs, name, value);
}

static void complete_attributes(tn_builder *b, tn_node *node, void *context)
{
    (void)context;
    tn_dtype input = node->input_count ? node->inputs[0]->dtype : TN_DTYPE_NONE;
    tn_dtype output = node->output_count ? node->outputs[0]->dtype : TN_DTYPE_NONE;
    bool is_fp8 = input == TN_FP8E4M3 || input == TN_FP8E5M2;
    switch (node->op->id) {
    case TN_TOSA_CONV2D:
    case TN_TOSA_CONV3D:
    case TN_TOSA_DEPTHWISE_CONV2D:
    case TN_TOSA_TRANSPOSE_CONV2D:
        set_default(b, node, "local_bound", false);
        set_default(b, node, "acc_type",
                    tn_dtype_is_float(output) && !is_fp8 ? TN_FLOAT32 : output);
        break;
    case TN_TOSA_AVG_POOL2D:
        set_default(b, node, "acc_type",
                    is_fp8                     ? TN_FLOAT16
                    : tn_dtype_is_float(input) ? TN_FLOAT32
                                               : TN_INT32);
        break;
    case TN_TOSA_RESCALE:
        set_default(b, node, "rounding_mode", TN_SINGLE_ROUND);
        set_default(b, node, "scale32", false);
        set_default(b, node, "per_channel", false);
        set_default(b, node, "input_unsigned", false);
        set_default(b, node, "output_unsigned", false);
        break;
    case TN_TOSA_CLAMP:
        if (tn_dtype_is_integer(input)) {
            tn_set_int(b, &node->attrs, "min_val",
                       tn_max(tn_attr_int(&node->attrs, "min_val"), tn_dtype_min(input)));
            tn_set_int(b, &node->attrs, "max_val",
                       tn_min(tn_attr_int(&node->attrs, "max_val"), tn_dtype_max(input)));
        }
        break;
    case TN_TOSA_ARITHMETIC_RIGHT_SHIFT: set_default(b, node, "round", false); break;
    case TN_TOSA_FFT2D: set_default(b, node, "inverse", false); /* falls through */
    case TN_TOSA_RFFT2D: set_default(b, node, "local_bound", false); break;
    default: break;
    }
    if (tn_tosa_has(node, TN_TAKES_NAN_MODE))
        set_default(b, node, "nan_mode", TN_NAN_PROPAGATE);
    tn_build_append(b, node);
}

/* A file names its outputs, so each needs a tensor of its own. */
static void separate_outputs(tn_builder *b)
{
    const tn_graph **returned_by = tn_build_array(b, b->module->value_count, sizeof *returned_by);
    for (size_t g = 0; returned_by && g < b->module->graph_count; g++) {
        tn_graph *graph = b->graph = b->module->graphs[g];
        b->origin = (tn_origin){0};
        for (size_t i = 0; i < graph->output_count; i++) {
            tn_value *value = graph->outputs[i];
            if (value->dtype != TN_SHAPE &&
                (returned_by[value->id] == graph || !(value->producer || value->data))) {
                graph->outputs[i] = tn_build_value_like(b, value);
                graph->outputs[i]->data = NULL;
                tn_build_node(b, tn_tosa_op(TN_TOSA_IDENTITY), &value, 1, &graph->outputs[i], 1);
            }
            returned_by[value->id] = graph;
        }
    }
}

static void rewrite(tn_builder *b, tn_standardising *s, const tn_graph *original)
{
    bool is_1_1 = s->options->spec == TN_SPEC_1_1;
    for (bool expanded = true; expanded && b->status == TN_OK;) {
        expanded = false;
        tn_rewrite_nodes(b, expand_composite, &expanded);
        keep_graphs_in_use(b);
    }
    if (!is_1_1)
        tn_rewrite_nodes(b, fold_shape, NULL);
    tn_rewrite_nodes(b, tn_standardise_operator, s);
    if (b->status == TN_OK)
        tn_build_check(b, tn_remove_dead_nodes(b->module, tn_tosa_has_effect, b->err));
    tn_rewrite_nodes(b, tn_standardise_signs, s);
    if (!is_1_1)
        tn_rewrite_nodes(b, note_int64, s);
    retype_values(b, is_1_1);
    tn_rewrite_nodes(b, complete_attributes, NULL);
    repair_refused_nodes(b, s);
    separate_outputs(b);
    tn_standardise_ports(b, s, original);
    tn_rewrite_nodes(b, complete_attributes, NULL);
}

tn_status tn_tosa_standardise(const tn_module *module, const tn_standard_options *options,
                              tn_module **out_standard, tn_error *err)
{
    TN_TRY(tn_module_clone(module, out_standard, err));
    tn_builder b;
    tn_builder_init(&b, *out_standard, err);
    b.module->past = NULL;
    rewrite(&b, &(tn_standardising){options, {-1}}, module->graphs[0]);
    b.module->wraps = false;
    if (b.status == TN_OK)
        b.status = tn_tosa_check(b.module, &(tn_check_options){options->spec}, NULL, err);
    if (b.status == TN_INVALID_MODEL || b.status == TN_UNPREDICTABLE) {
        tn_error_within(err, "TOSA %s cannot express this", tn_standard_name(options->spec));
        b.status = err->status = TN_UNSUPPORTED;
    }
    if (b.status != TN_OK) {
        tn_module_free(*out_standard);
        *out_standard = NULL;
    }
    return b.status;
}
