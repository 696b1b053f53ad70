/* Walks a module: each value is defined once and before its use, and each node obeys its rule. */
#include "tosa/checker.h"
#include "tosa/shape_values.h"

typedef struct checker {
    tn_judge judge;
    const tn_module *module;
    tn_arena arena;
    const tn_graph **defined_in; /* by value id */
    const void **shape_values;
} checker;

static int bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

/* What the specification asks of any tensor: its level's limits, and that it is not empty. */
static void check_tensor_limits(tn_judge *j, const tn_value *value)
{
    if (value->dtype == TN_SHAPE)
        return;
    tn_level_check(j, TN_LEVEL_RANK, value->shape.rank, "a tensor's rank");
    uint64_t count = tn_value_count(value), longest = 0;
    for (int axis = 0; axis < value->shape.rank; axis++)
        if ((uint64_t)value->shape.dims[axis] > longest)
            longest = (uint64_t)value->shape.dims[axis];
    /* The size in bytes may take one bit more than a dimension. */
    int size_bits = bit_length(count * (uint64_t)((tn_dtype_bits(value->dtype) + 7) / 8)) - 1;
    tn_level_check(j, TN_LEVEL_LOG2_SIZE,
                   size_bits > bit_length(longest) ? size_bits : bit_length(longest),
                   "log2 of a tensor's size");
    TN_REQUIRE(j, !tn_beyond_spec(j, count == 0), "empty",
               "tensor \"%s\" has shape %s; every dimension must be at least 1", value->name,
               tn_shape_text(&value->shape).text);
}

/* What every rule takes for granted. */
static bool is_sound(checker *c, const tn_value *value)
{
    tn_judge *j = &c->judge;
    if (!value || value->id >= c->module->value_count || c->module->values[value->id] != value)
        return tn_violate(j, TN_INVALID_MODEL, "structure", "an operand is missing");
    const tn_shape *shape = &value->shape;
    for (int axis = 0; axis < shape->rank; axis++)
        if (!TN_ERROR_IF(j, (uint64_t)shape->dims[axis] > TN_MAX_TENSOR_BYTES, "structure",
                         "tensor \"%s\" has shape %s, with a dimension beyond Tenon's limit",
                         value->name, tn_shape_text(shape).text))
            return false;
    if (!TN_ERROR_IF(j, tn_dtype_size(value->dtype) == 0, "types",
                     "tensor \"%s\" has type %s, which cannot be computed on", value->name,
                     tn_dtype_label(value->dtype)))
        return false;
    return !value->block_size ||
           (TN_ERROR_IF(j,
                        value->block_size != TN_BLOCK_SIZE || !tn_dtype_is_float(value->dtype) ||
                            tn_dtype_size(value->dtype) != 1,
                        "block", "tensor \"%s\" is %s in blocks of %d; there is no such type",
                        value->name, tn_dtype_label(value->dtype), value->block_size) &&
            TN_ERROR_IF(j, shape->rank == 0 || shape->dims[shape->rank - 1] % TN_BLOCK_SIZE,
                        "block",
                        "block-scaled tensor \"%s\" has shape %s; its last dimension must be a "
                        "multiple of %d",
                        value->name, tn_shape_text(shape).text, TN_BLOCK_SIZE));
}

static bool define(checker *c, const tn_value *value)
{
    if (!is_sound(c, value))
        return false;
    check_tensor_limits(&c->judge, value);
    bool fresh = !c->defined_in[value->id] && !value->data && !value->is_variable;
    c->defined_in[value->id] = c->judge.graph;
    TN_ERROR_IF(&c->judge, !fresh, "structure", "tensor \"%s\" is defined more than once",
                value->name);
    return true;
}

static bool use(checker *c, const tn_value *value, bool wants_variable)
{
    tn_judge *j = &c->judge;
    if (!is_sound(c, value))
        return false;
    if (value->data || value->is_variable || value->is_elided)
        check_tensor_limits(j, value);
    else
        TN_ERROR_IF(j, c->defined_in[value->id] != j->graph, "structure",
                    "tensor \"%s\" is used before this graph defines it", value->name);
    TN_ERROR_IF(j, value->is_variable != wants_variable, "variable",
                wants_variable ? "\"%s\" is not a variable"
                               : "variable \"%s\" is used without a VARIABLE_READ",
                value->name);
    return true;
}

static void check_parameters_known(tn_judge *j)
{
    size_t count = j->node->input_count;
    for (size_t i = count - (size_t)tn_tosa_info_of(j->node->op->id)->parameter_count; i < count;
         i++)
        if (!tn_known_input(j, i) && !j->in[i]->is_elided) {
            tn_need(j, TN_SPEC_1_0, TN_EXT_DYNAMIC, "a parameter that is not constant");
            return;
        }
}

/* Shapes are known before a run, so later rules can be told what a shape operator gives. */
static tn_status evaluate_shape(checker *c, const tn_node *node)
{
    tn_judge *j = &c->judge;
    size_t count = node->output_count ? tn_value_count(node->outputs[0]) : 0;
    const void **inputs = TN_NEW(&c->arena, const void *, node->input_count);
    int64_t *result = TN_NEW(&c->arena, int64_t, count);
    if (!inputs || !result)
        return tn_fail_memory(j->err);
    for (size_t i = 0; i < node->input_count; i++) {
        inputs[i] = tn_known_input(j, i);
        if (!inputs[i] && !tn_is_tosa(node, TN_TOSA_DIM))
            return TN_OK;
    }
    tn_error err;
    if (tn_tosa_evaluate_shape(node, inputs, result, &err) != TN_OK) {
        tn_violate(j, err.status, "shape", "%s", err.message);
        return TN_OK;
    }
    for (size_t i = 0; i < count; i++)
        tn_level_check(j, TN_LEVEL_LOG2_SIZE,
                       bit_length((uint64_t)(result[i] < 0 ? ~result[i] : result[i])),
                       "the number of bits in a shape's value");
    if (node->output_count)
        c->shape_values[node->outputs[0]->id] = result;
    return TN_OK;
}

static tn_status check_node(checker *c, const tn_node *node)
{
    tn_judge *j = &c->judge;
    tn_judge_node(j, node);
    bool sound = TN_ERROR_IF(j, node->op->dialect != TN_DIALECT_TOSA, "structure",
                             "%s is not a TOSA operator", node->op->name);
    for (size_t i = 0; i < node->input_count; i++)
        sound &= use(c, node->inputs[i], i == 0 && tn_tosa_has(node, TN_USES_VARIABLE));
    for (size_t i = 0; i < node->output_count; i++)
        sound &= define(c, node->outputs[i]);
    if (!sound || !tn_apply_rule(j))
        return TN_OK;
    tn_check_type_combination(j);
    check_parameters_known(j);
    return tn_tosa_has(node, TN_SHAPE_OPERATOR) ? evaluate_shape(c, node) : TN_OK;
}

static tn_status check_graph(checker *c, const tn_graph *graph)
{
    tn_judge *j = &c->judge;
    j->graph = graph;
    tn_judge_node(j, NULL);
    for (size_t i = 0; i < graph->input_count; i++)
        define(c, graph->inputs[i]);
    for (size_t i = 0; i < graph->node_count; i++)
        TN_TRY(check_node(c, graph->nodes[i]));
    tn_judge_node(j, NULL);
    for (size_t i = 0; i < graph->output_count; i++)
        if (use(c, graph->outputs[i], false) && !graph->outputs[i]->producer)
            tn_check_lone_type(j, graph->outputs[i]);
    return TN_OK;
}

static tn_status check_module(checker *c)
{
    const tn_module *module = c->module;
    c->defined_in = TN_NEW(&c->arena, const tn_graph *, module->value_count);
    c->judge.shape_values = c->shape_values = TN_NEW(&c->arena, const void *, module->value_count);
    if (!c->defined_in || !c->shape_values)
        return tn_fail_memory(c->judge.err);
    TN_ERROR_IF(&c->judge, module->graph_count == 0, "structure", "there is no graph");
    for (size_t i = 0; i < module->graph_count; i++)
        TN_TRY(check_graph(c, module->graphs[i]));
    TN_TRY(tn_check_nesting(&c->judge, module));
    return c->judge.status;
}

tn_status tn_check_present(const tn_module *module, const tn_check_options *options,
                           tn_tosa_needs *out_needs, tn_error *err)
{
    checker c = {
        .judge = {.strict = options && options->spec != TN_SPEC_SUPERSET,
                  .wraps = module->wraps,
                  .options = options,
                  .needs = {TN_SPEC_1_0, TN_LEVEL_8K},
                  .err = err},
        .module = module,
    };
    tn_status status = check_module(&c);
    tn_arena_free(&c.arena);
    if (out_needs)
        *out_needs = c.judge.needs;
    return status;
}
