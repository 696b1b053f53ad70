#include "passes/tosa/constant_faults.h"

#include <inttypes.h>
#include <math.h>

#include "base/floats.h"
#include "reference/reference.h"
#include "tosa/check.h"
#include "tosa/work.h"

enum {
    /* In elements, for a whole module. */
    QUICK_WORK = 1 << 14,
    THOROUGH_WORK = 1 << 23
};

typedef struct searcher {
    bool wraps;
    tn_arena arena;
    const void **known; /* by value id */
    double work_left;
    tn_error *err;
} searcher;

static tn_status require_range(searcher *s, const tn_node *node, size_t input, const char *what,
                               int64_t most)
{
    const tn_value *value = node->inputs[input];
    const void *data = s->known[value->id];
    for (size_t i = 0, count = data ? tn_value_count(value) : 0; i < count; i++) {
        int64_t number = tn_load_int(value->dtype, data, i);
        if (number < 0 || number > most)
            return tn_fail_at(s->err, node, TN_UNPREDICTABLE,
                              "%s %zu is %" PRId64 "; it must be from 0 to %" PRId64, what, i,
                              number, most);
    }
    return TN_OK;
}

/* An index of ROW_GATHER takes several rows. */
static tn_status require_rows(searcher *s, const tn_node *node)
{
    size_t indices = node->output_count;
    int64_t rows = node->outputs[0]->shape.dims[1] / node->inputs[indices]->shape.dims[1];
    return require_range(s, node, indices, "index", node->inputs[0]->shape.dims[1] - rows);
}

static tn_status require_distinct(searcher *s, const tn_node *node)
{
    const tn_value *indices = node->inputs[1];
    const void *data = s->known[indices->id];
    size_t width = (size_t)indices->shape.dims[1], count = tn_value_count(indices);
    if (!data || s->wraps || width < 2)
        return TN_OK;
    size_t *batch_naming = TN_NEW(&s->arena, size_t, (size_t)node->inputs[0]->shape.dims[1]);
    if (!batch_naming)
        return tn_fail_memory(s->err);
    for (size_t i = 0; i < count; i++) {
        size_t row = (size_t)tn_load_int(indices->dtype, data, i), batch = 1 + i / width;
        if (batch_naming[row] == batch)
            return tn_fail_at(s->err, node, TN_UNPREDICTABLE,
                              "index %zu is %zu, as an earlier one of its batch is", i, row);
        batch_naming[row] = batch;
    }
    return TN_OK;
}

static tn_status require_each(searcher *s, const tn_node *node, size_t input, const char *what,
                              bool (*holds)(double), const char *wanted)
{
    const tn_value *value = node->inputs[input];
    const void *data = s->known[value->id];
    for (size_t i = 0, count = data ? tn_value_count(value) : 0; i < count; i++) {
        double number = tn_load_float(value->dtype, data, i);
        if (!holds(number))
            return tn_fail_at(s->err, node, TN_UNPREDICTABLE, "%s %zu is %g; it must %s", what, i,
                              number, wanted);
    }
    return TN_OK;
}

static bool is_divisor(double x)
{
    return x != 0;
}

static bool is_exponent(double x)
{
    return isfinite(x);
}

static bool is_base(double x)
{
    return isfinite(x) && x >= 0;
}

/* What one operand decides alone. */
static tn_status check_operands(searcher *s, const tn_node *node)
{
    switch (node->op->id) {
    case TN_TOSA_GATHER:
    case TN_TOSA_ROW_GATHER:
    case TN_TOSA_ROW_GATHER_BLOCK_SCALED: return require_rows(s, node);
    case TN_TOSA_SCATTER:
        TN_TRY(require_range(s, node, 1, "index", node->inputs[0]->shape.dims[1] - 1));
        return require_distinct(s, node);
    case TN_TOSA_INTDIV: return require_each(s, node, 1, "divisor", is_divisor, "not be 0");
    case TN_TOSA_LOGICAL_LEFT_SHIFT:
    case TN_TOSA_LOGICAL_RIGHT_SHIFT:
    case TN_TOSA_ARITHMETIC_RIGHT_SHIFT:
        return s->wraps
                   ? TN_OK
                   : require_range(s, node, 1, "shift", tn_dtype_bits(node->inputs[0]->dtype) - 1);
    case TN_TOSA_POW:
        if (s->wraps || !tn_dtype_is_float(node->inputs[0]->dtype))
            return TN_OK;
        TN_TRY(require_each(s, node, 0, "base", is_base, "be finite and not negative"));
        return require_each(s, node, 1, "exponent", is_exponent, "be finite");
    default: return TN_OK;
    }
}

static tn_status compute(searcher *s, const tn_node *node, const void *const *inputs)
{
    double work = tn_tosa_work(node);
    if (work > s->work_left)
        return TN_OK;
    s->work_left -= work;
    void **outputs = TN_NEW(&s->arena, void *, node->output_count);
    if (!outputs)
        return tn_fail_memory(s->err);
    for (size_t i = 0; i < node->output_count; i++)
        if (!(outputs[i] = tn_arena_alloc(&s->arena, tn_value_bytes(node->outputs[i]), 1)))
            return tn_fail_memory(s->err);
    TN_TRY(tn_reference_node(node, inputs, outputs, s->wraps, s->err));
    for (size_t i = 0; i < node->output_count; i++)
        s->known[node->outputs[i]->id] = outputs[i];
    return TN_OK;
}

static tn_status search_node(searcher *s, const tn_node *node)
{
    if (!node->output_count || !tn_value_count(node->outputs[0]) ||
        tn_is_tosa(node, TN_TOSA_CUSTOM) ||
        tn_tosa_has(node, TN_HOLDS_GRAPH | TN_USES_VARIABLE | TN_HAS_EFFECT))
        return TN_OK;
    const void **inputs = TN_NEW(&s->arena, const void *, node->input_count);
    if (!inputs)
        return tn_fail_memory(s->err);
    bool all_known = true, any_computed = false;
    for (size_t i = 0; i < node->input_count; i++) {
        inputs[i] = s->known[node->inputs[i]->id];
        all_known &= inputs[i] != NULL;
        any_computed |= inputs[i] && !node->inputs[i]->data;
    }
    if (any_computed)
        TN_TRY(tn_tosa_check_parameters(node, inputs, s->wraps, false, s->err));
    TN_TRY(check_operands(s, node));
    return all_known ? compute(s, node, inputs) : TN_OK;
}

static tn_status search_module(searcher *s, const tn_module *module, const tn_fault_search *search)
{
    if (!(s->known = TN_NEW(&s->arena, const void *, module->value_count)))
        return tn_fail_memory(s->err);
    for (size_t id = 0; id < module->value_count; id++)
        s->known[id] = tn_value_is_constant(module->values[id]) ? module->values[id]->data : NULL;
    for (size_t g = 0; g < (search->is_thorough ? module->graph_count : 1); g++) {
        for (size_t n = 0; n < module->graphs[g]->node_count; n++) {
            const tn_node *node = module->graphs[g]->nodes[n];
            tn_status status = search_node(s, node);
            if (search->on_fault && (status == TN_UNPREDICTABLE || status == TN_INVALID_MODEL))
                search->on_fault(search->context, node, s->err);
            else
                TN_TRY(status);
        }
    }
    return TN_OK;
}

tn_status tn_find_constant_faults(const tn_module *module, const tn_fault_search *search,
                                  tn_error *err)
{
    searcher s = {module->wraps, .work_left = search->is_thorough ? THOROUGH_WORK : QUICK_WORK,
                  .err = err};
    tn_status status = search_module(&s, module, search);
    tn_arena_free(&s.arena);
    return status;
}
