/* A CLAMP to the finite floats is idle if its input cannot be infinite, or if all its readers make
 * the same of an infinity as of the largest float. NaN passes either way, and is ignored here. */
#include "lower/lite/finite.h"

#include <math.h>

#include "base/floats.h"
#include "base/memory.h"
#include "ir/rewrite.h"
#include "tosa/ops.h"

typedef struct fact {
    double bound;    /* on the elements' magnitudes, if `is_bounded` */
    bool is_bounded; /* set once it is known, which for a constant is when it is first wanted */
    bool is_heeded;  /* some reader tells an infinity from the largest float */
} fact;

typedef struct survey {
    fact *facts; /* by value id */
    const uint32_t *uses;
} survey;

static double largest_of(const tn_value *value)
{
    return tn_float_format_of(value->dtype)->max;
}

static double bound_of(const survey *s, const tn_value *value)
{
    fact *f = &s->facts[value->id];
    if (!tn_dtype_is_float(value->dtype))
        return ldexp(1, tn_dtype_bits(value->dtype));
    if (!f->is_bounded && tn_value_is_constant(value)) {
        for (size_t i = 0, count = tn_value_count(value); i < count; i++)
            f->bound = fmax(f->bound, fabs(tn_load_float(value->dtype, value->data, i)));
        f->is_bounded = true;
    }
    return f->is_bounded ? f->bound : INFINITY;
}

static double clamp_bound(const tn_node *clamp, double input)
{
    double low = tn_attr_float(&clamp->attrs, "min_val");
    double high = tn_attr_float(&clamp->attrs, "max_val");
    return fmax(fabs(fmin(fmax(-input, low), high)), fabs(fmin(fmax(input, low), high)));
}

static double result_bound(const survey *s, const tn_node *node)
{
    tn_value *const *in = node->inputs;
    double bound = 0;
    switch (node->op->id) {
    case TN_TOSA_ERF:
    case TN_TOSA_SIGMOID:
    case TN_TOSA_TANH: return 1;
    case TN_TOSA_ERFC: return 2;
    case TN_TOSA_ADD:
    case TN_TOSA_SUB: return bound_of(s, in[0]) + bound_of(s, in[1]);
    case TN_TOSA_MUL: return bound_of(s, in[0]) * bound_of(s, in[1]);
    case TN_TOSA_SQRT: return sqrt(bound_of(s, in[0]));
    case TN_TOSA_CLAMP: return clamp_bound(node, bound_of(s, in[0]));
    case TN_TOSA_ABS:
    case TN_TOSA_CAST:
    case TN_TOSA_IDENTITY:
    case TN_TOSA_MAX_POOL2D:
    case TN_TOSA_NEGATE:
    case TN_TOSA_REDUCE_MAX:
    case TN_TOSA_REDUCE_MIN:
    case TN_TOSA_RESHAPE:
    case TN_TOSA_REVERSE:
    case TN_TOSA_SLICE:
    case TN_TOSA_TILE:
    case TN_TOSA_TRANSPOSE: return bound_of(s, in[0]);
    case TN_TOSA_CONCAT:
    case TN_TOSA_MAXIMUM:
    case TN_TOSA_MINIMUM:
    case TN_TOSA_PAD:
    case TN_TOSA_SELECT:
        for (size_t i = 0; i < node->input_count; i++)
            if (in[i]->dtype == node->outputs[0]->dtype)
                bound = fmax(bound, bound_of(s, in[i]));
        return bound;
    default: return INFINITY;
    }
}

/* The node before it then gives the CLAMP's result, which has the tensor's name. */
static bool try_dropping(const survey *s, const tn_node *clamp)
{
    tn_value *input = clamp->inputs[0], *output = clamp->outputs[0];
    tn_node *maker = input->producer;
    if (!maker || maker->output_count != 1 || s->uses[input->id] != 1)
        return false;
    maker->outputs[0] = output;
    output->producer = maker;
    input->producer = NULL;
    return true;
}

static bool only_saturates(const tn_node *node)
{
    const tn_value *x = tn_is_tosa(node, TN_TOSA_CLAMP) ? node->inputs[0] : NULL;
    return x && tn_dtype_is_float(x->dtype) &&
           tn_attr_float(&node->attrs, "min_val") <= -largest_of(x) &&
           tn_attr_float(&node->attrs, "max_val") >= largest_of(x);
}

static void drop_after_finite(const survey *s, tn_graph *graph)
{
    size_t kept = 0;
    for (size_t n = 0; n < graph->node_count; n++) {
        tn_node *node = graph->nodes[n];
        const tn_value *result = node->output_count == 1 ? node->outputs[0] : NULL;
        if (result && tn_dtype_is_float(result->dtype)) {
            double bound = tn_round_float(result->dtype, result_bound(s, node));
            s->facts[result->id] = (fact){bound, isfinite(bound)};
        }
        if (!only_saturates(node) || isinf(bound_of(s, node->inputs[0])) || !try_dropping(s, node))
            graph->nodes[kept++] = node;
    }
    graph->node_count = kept;
}

static bool heeds_infinity(const survey *s, const tn_node *node, size_t input)
{
    if (node->inputs[input]->dtype != TN_FLOAT32 || node->output_count != 1)
        return true;
    bool result_is_heeded = s->facts[node->outputs[0]->id].is_heeded;
    switch (node->op->id) {
    case TN_TOSA_ERF:
    case TN_TOSA_EXP:
    case TN_TOSA_SIGMOID:
    case TN_TOSA_TANH: return false;
    case TN_TOSA_CLAMP: return result_is_heeded && isinf(clamp_bound(node, INFINITY));
    case TN_TOSA_ADD: /* a term under half its last place leaves the largest float as it is */
    case TN_TOSA_SUB: return result_is_heeded || bound_of(s, node->inputs[!input]) >= 0x1p103;
    case TN_TOSA_ABS:
    case TN_TOSA_NEGATE:
    case TN_TOSA_RESHAPE:
    case TN_TOSA_SLICE:
    case TN_TOSA_TRANSPOSE: return result_is_heeded;
    default: return true;
    }
}

static void drop_before_heedless(const survey *s, tn_graph *graph)
{
    for (size_t i = 0; i < graph->output_count; i++)
        s->facts[graph->outputs[i]->id].is_heeded = true;
    for (size_t n = graph->node_count; n-- > 0;) {
        tn_node *node = graph->nodes[n];
        if (only_saturates(node) && !s->facts[node->outputs[0]->id].is_heeded &&
            try_dropping(s, node)) {
            graph->nodes[n] = NULL;
            continue;
        }
        for (size_t i = 0; i < node->input_count; i++)
            s->facts[node->inputs[i]->id].is_heeded |= heeds_infinity(s, node, i);
    }
    size_t kept = 0;
    for (size_t n = 0; n < graph->node_count; n++)
        if (graph->nodes[n])
            graph->nodes[kept++] = graph->nodes[n];
    graph->node_count = kept;
}

tn_status tn_drop_idle_saturation(tn_module *tosa, tn_error *err)
{
    uint32_t *uses = tn_count_uses(tosa);
    survey s = {tn_alloc(tosa->value_count, sizeof *s.facts), uses};
    bool has_memory = s.facts && uses;
    for (size_t g = 0; has_memory && g < tosa->graph_count; g++) {
        drop_after_finite(&s, tosa->graphs[g]);
        drop_before_heedless(&s, tosa->graphs[g]);
    }
    tn_free(uses);
    tn_free(s.facts);
    return has_memory ? TN_OK : tn_fail_memory(err);
}
