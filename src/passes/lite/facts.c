#include "passes/lite/facts.h"

#include <string.h>

#include "base/memory.h"
#include "ir/rewrite.h"
#include "lite/infer.h"
#include "lower/lite/lower.h"

tn_facts *tn_facts_of(tn_rewriter *r, const tn_value *value)
{
    if (value->id >= r->fact_count && r->b.status == TN_OK) {
        size_t count = 2 * r->b.module->value_count;
        tn_facts *facts = tn_resize(r->facts, count, sizeof *facts);
        if (facts) {
            memset(facts + r->fact_count, 0, (count - r->fact_count) * sizeof *facts);
            r->facts = facts;
            r->fact_count = count;
        } else {
            r->b.status = tn_fail_memory(r->b.err);
        }
    }
    r->stand_in = (tn_facts){0};
    return r->b.status == TN_OK ? &r->facts[value->id] : &r->stand_in;
}

bool tn_is_custom(const tn_node *node, const char *code)
{
    return tn_is_lite(node, TN_LITE_CUSTOM) &&
           strcmp(tn_attr_string(&node->attrs, "custom_code"), code) == 0;
}

/* TensorFlow's operators that old converters left as custom ones. */
static bool is_pure_custom(const tn_node *node)
{
    static const char *const codes[] = {"AddV2",  "BatchMatMulV2",     "BroadcastTo", "Erf",
                                        "MatMul", "MaxPoolWithArgmax", "SplitV"};
    for (size_t i = 0; i < TN_COUNT_OF(codes); i++)
        if (tn_is_custom(node, codes[i]))
            return true;
    return false;
}

static bool all_plain(tn_value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const tn_lite_tensor *details = values[i] ? tn_lite_tensor_of(values[i]) : NULL;
        if (details && (values[i]->is_variable || values[i]->dtype == TN_OPAQUE ||
                        details->scheme != TN_QUANT_AFFINE || details->external_buffer))
            return false;
    }
    return true;
}

/* Whether the node may do more than compute its outputs from its inputs. */
static bool may_have_effect(const tn_node *node)
{
    tn_error ignored;
    if (tn_lite_check_fields(node, &ignored) != TN_OK ||
        !all_plain(node->inputs, node->input_count) ||
        !all_plain(node->outputs, node->output_count))
        return true;
    if (tn_is_lite(node, TN_LITE_CUSTOM))
        return !is_pure_custom(node);
    return tn_lite_has(node, TN_LITE_HAS_EFFECT) || !tn_lite_can_lower(node);
}

static bool infers(tn_rewriter *r, const tn_node *node)
{
    tn_builder probe;
    tn_error verdict;
    tn_builder_init(&probe, r->b.module, &verdict);
    tn_status status = tn_lite_infer_node(&probe, node);
    if (status == TN_NO_MEMORY)
        tn_build_check(&r->b, tn_fail_memory(r->b.err));
    return status == TN_OK;
}

/* Keeps the derived shapes if they are static, and otherwise only compares them with the file's. */
static bool derive_shapes(tn_rewriter *r, const tn_node *node, bool *is_static)
{
    tn_value *before = tn_alloc(node->output_count, sizeof *before);
    if (!before)
        return tn_build_check(&r->b, tn_fail_memory(r->b.err));
    for (size_t i = 0; i < node->output_count; i++)
        before[i] = *node->outputs[i];
    bool sound = infers(r, node);
    for (size_t i = 0; i < node->output_count; i++)
        sound = sound && !node->outputs[i]->is_bound;
    *is_static = *is_static && sound;
    for (size_t i = 0; i < node->output_count; i++) {
        tn_value *output = node->outputs[i];
        bool as_before = tn_shape_equal(&output->shape, &before[i].shape);
        if (!*is_static) {
            sound = sound && as_before;
            *output = before[i];
        } else if (!as_before) {
            tn_lite_tensor *details = tn_lite_own_details(&r->b, output);
            if (details)
                details->shape_signature = (tn_ints){0};
        }
    }
    tn_free(before);
    return sound;
}

void tn_survey_node(tn_rewriter *r, const tn_node *node)
{
    int64_t activation = tn_attr_int(&node->attrs, "fused_activation_function");
    bool is_static = !tn_is_lite(node, TN_LITE_CUSTOM);
    for (size_t i = 0; i < node->input_count; i++)
        is_static = is_static && (!node->inputs[i] || tn_is_static(r, node->inputs[i]));
    bool sound = !may_have_effect(node) && activation >= 0 && activation <= TN_ACTIVATION_RELU6 &&
                 (tn_is_lite(node, TN_LITE_CUSTOM) || derive_shapes(r, node, &is_static));
    for (size_t i = 0; i < node->output_count; i++) {
        tn_facts *facts = tn_facts_of(r, node->outputs[i]);
        facts->is_sound = sound;
        facts->is_static = sound && is_static;
    }
}

/* Whether the node turns floats into steps, or may for all that is known. */
static bool rounds(const tn_node *node)
{
    const tn_value *weights = tn_optional_input(node, 1);
    for (size_t i = 0; i < node->output_count; i++)
        if (tn_dtype_is_integer(node->outputs[i]->dtype) || node->outputs[i]->dtype == TN_BOOL)
            return true;
    bool is_hybrid = weights && weights->quant.count && tn_dtype_is_integer(weights->dtype);
    return is_hybrid || tn_lite_has(node, TN_LITE_MAKES_STEPS) || may_have_effect(node);
}

static void survey_readers(tn_rewriter *r, const tn_node *node)
{
    bool decides = rounds(node);
    for (size_t i = 0; i < node->output_count; i++)
        decides = decides || tn_facts_of(r, node->outputs[i])->decides_integers;
    for (size_t i = 0; i < node->input_count; i++) {
        tn_facts *facts = node->inputs[i] ? tn_facts_of(r, node->inputs[i]) : &r->stand_in;
        facts->uses++;
        facts->decides_integers |= decides && !tn_is_lite(node, TN_LITE_SHAPE);
    }
}

static bool is_entry(const tn_module *module, const tn_graph *graph)
{
    const tn_lite_model *model = tn_lite_model_of(module);
    for (size_t i = 0; i < model->signature_count; i++)
        if (model->signatures[i].graph == graph->id)
            return true;
    return graph->id == 0;
}

/* A graph that another calls takes its shapes from there, and may have its results rounded. */
static void survey_graph(tn_rewriter *r, const tn_graph *graph)
{
    bool entry = is_entry(r->b.module, graph);
    for (size_t i = 0; i < graph->input_count; i++) {
        bool is_static = entry;
        for (int axis = 0; axis < graph->inputs[i]->shape.rank; axis++)
            is_static = is_static && !tn_lite_is_dynamic(graph->inputs[i], axis);
        tn_facts_of(r, graph->inputs[i])->is_static = is_static;
    }
    for (size_t n = 0; n < graph->node_count; n++)
        tn_survey_node(r, graph->nodes[n]);
    for (size_t i = 0; i < graph->output_count; i++) {
        tn_facts *facts = tn_facts_of(r, graph->outputs[i]);
        facts->uses++;
        facts->is_output = true;
        facts->decides_integers = !entry;
    }
    for (size_t n = graph->node_count; n-- > 0;)
        survey_readers(r, graph->nodes[n]);
}

void tn_survey(tn_rewriter *r)
{
    if (r->b.status != TN_OK ||
        !tn_build_check(&r->b, tn_remove_dead_nodes(r->b.module, may_have_effect, r->b.err)))
        return;
    if (r->facts)
        memset(r->facts, 0, r->fact_count * sizeof *r->facts);
    for (size_t g = 0; g < r->b.module->graph_count; g++)
        survey_graph(r, r->b.module->graphs[g]);
}

bool tn_is_static(tn_rewriter *r, const tn_value *value)
{
    return tn_value_is_constant(value) || tn_facts_of(r, value)->is_static;
}

bool tn_has_rank(tn_rewriter *r, const tn_value *value)
{
    return value->shape.rank > 0 || tn_is_static(r, value);
}

bool tn_size_is_fixed(tn_rewriter *r, const tn_value *value, int axis)
{
    tn_ints signature = tn_lite_tensor_of(value)->shape_signature;
    return tn_is_static(r, value) ||
           ((size_t)axis < signature.count && signature.items[axis] == value->shape.dims[axis]);
}

bool tn_has_one_use(tn_rewriter *r, const tn_value *value)
{
    const tn_facts *facts = tn_facts_of(r, value);
    return facts->uses == 1 && !facts->is_output;
}

const tn_node *tn_sound_producer(tn_rewriter *r, const tn_value *value, tn_lite_id id)
{
    bool found = value && tn_is_lite(value->producer, id) && tn_facts_of(r, value)->is_sound;
    return found ? value->producer : NULL;
}
