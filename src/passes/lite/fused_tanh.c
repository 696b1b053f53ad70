#include "passes/lite/fused_tanh.h"

#include "ir/rewrite.h"
#include "lite/details.h"
#include "lite/ops.h"
#include "passes/lite/optimise.h"

#define ACTIVATION "fused_activation_function"

static bool is_hybrid_dense(const tn_node *node)
{
    const tn_value *x = tn_optional_input(node, 0), *weights = tn_optional_input(node, 1);
    return tn_is_lite(node, TN_LITE_FULLY_CONNECTED) && x && weights &&
           tn_dtype_is_float(x->dtype) && tn_dtype_is_integer(weights->dtype) &&
           tn_lite_tensor_of(weights)->scheme == TN_QUANT_AFFINE;
}

static bool formats_disagree(const tn_node *node)
{
    if (tn_attr_int(&node->attrs, ACTIVATION) != TN_ACTIVATION_TANH || !node->output_count ||
        !tn_dtype_is_float(node->outputs[0]->dtype))
        return false;
    return !tn_lite_has(node, TN_LITE_IS_RECURRENT) && !is_hybrid_dense(node);
}

static bool needs_translating(const tn_module *module)
{
    for (size_t g = 0; g < module->graph_count; g++)
        for (size_t n = 0; n < module->graphs[g]->node_count; n++)
            if (formats_disagree(module->graphs[g]->nodes[n]))
                return true;
    return false;
}

static void append_tanh(tn_builder *b, tn_node *layer)
{
    tn_value *result = layer->outputs[0], *sum = tn_build_value_like(b, result);
    const char *name = tn_arena_printf(&b->module->arena, "%s/before_tanh", result->name);
    if (!tn_build_check(b, name ? TN_OK : tn_fail_memory(b->err)))
        return;
    sum->name = name;
    sum->producer = layer;
    layer->outputs[0] = sum;
    tn_build_node(b, tn_lite_op(TN_LITE_TANH), &sum, 1, &result, 1);
}

static void translate_graph(tn_builder *b, tn_graph *graph, tn_lite_format target)
{
    b->graph = graph;
    tn_node_list old = tn_take_nodes(b);
    for (size_t n = 0; n < old.count; n++) {
        tn_node *node = old.nodes[n];
        b->origin = node->origin;
        tn_build_append(b, node);
        if (!formats_disagree(node))
            continue;
        if (tn_lite_unknown_options(node, 0).count)
            tn_build_fail(b, TN_UNSUPPORTED,
                          "its fused TANH means something else in the other format, and its "
                          "options have a field that keeps Tenon from rewriting them");
        tn_set_int(b, &node->attrs, ACTIVATION, TN_ACTIVATION_NONE);
        if (target == TN_LITE_FORMAT_TFLITE)
            append_tanh(b, node);
    }
}

tn_status tn_translate_fused_tanh(const tn_module *module, tn_lite_format target,
                                  tn_module **out_module, tn_error *err)
{
    *out_module = NULL;
    if (tn_lite_model_of(module)->format == target || !needs_translating(module))
        return TN_OK;
    TN_TRY(tn_module_clone(module, out_module, err));
    tn_builder b;
    tn_builder_init(&b, *out_module, err);
    for (size_t g = 0; g < b.module->graph_count; g++)
        translate_graph(&b, b.module->graphs[g], target);
    if (target == TN_LITE_FORMAT_TFLITE)
        tn_mark_rewritten(&b);
    if (b.status != TN_OK) {
        tn_module_free(*out_module);
        *out_module = NULL;
    }
    return b.status;
}
