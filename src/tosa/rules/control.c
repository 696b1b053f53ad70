/* Rules of the operators that hold graphs, of variables, and of CUSTOM. */
#include "tosa/combinations.h"
#include "tosa/rule.h"

/* clang-format off */
TYPES(anything, {V10, EITHER});
TYPES(control_flow, {V10, TN_EXT_CONTROLFLOW});
/* The specification lists only int8, float16 and float32, but Arm's tools take any type. */
TYPES(variable, {V10, INT | TN_EXT_VARIABLE, BOOL | INTS | I4 | I48},
      {V10, FP | TN_EXT_VARIABLE, FLOATS | FP8}, {V11, TN_EXT_VARIABLE, I64 | BLOCKS});
/* clang-format on */

typedef struct value_list {
    tn_value *const *items;
    size_t count;
} value_list;

static bool same_type_and_shape(const tn_value *a, const tn_value *b)
{
    return a->dtype == b->dtype && a->block_size == b->block_size &&
           tn_shape_equal(&a->shape, &b->shape);
}

static const tn_graph *expect_graph(tn_judge *j, const char *name)
{
    const tn_graph *graph = tn_attr_graph(j->attrs, name);
    TN_ERROR_IF(j, !graph, "attribute", "%s is missing", name);
    return graph;
}

/* `owner` and `what` name the list `found`: "then_graph", "input". */
static void expect_list(tn_judge *j, const char *owner, const char *what, value_list found,
                        value_list wanted)
{
    if (!TN_ERROR_IF(j, found.count != wanted.count, "operands", "%s has %zu %ss; it must have %zu",
                     owner, found.count, what, wanted.count))
        return;
    for (size_t i = 0; i < found.count; i++) {
        const tn_value *a = found.items[i], *b = wanted.items[i];
        TN_ERROR_IF(j, a && b && !same_type_and_shape(a, b), "shape",
                    "%s's %s %zu is %s %s; it must be %s %s", owner, what, i, tn_type_text(a).text,
                    tn_shape_text(&a->shape).text, tn_type_text(b).text,
                    tn_shape_text(&b->shape).text);
    }
}

static value_list outputs_of(const tn_graph *graph)
{
    return (value_list){graph->outputs, graph->output_count};
}

static void infer_outputs(tn_judge *j, value_list models)
{
    for (size_t i = 0; j->inferring && i < models.count && i < j->node->output_count; i++)
        tn_expect_output_like(j, i, models.items[i], &models.items[i]->shape);
}

/* The graph `name` takes `inputs` and gives the node's outputs. */
static void expect_call(tn_judge *j, const char *name, value_list inputs)
{
    const tn_graph *graph = expect_graph(j, name);
    if (!graph)
        return;
    infer_outputs(j, outputs_of(graph));
    expect_list(j, name, "input", (value_list){graph->inputs, graph->input_count}, inputs);
    expect_list(j, name, "output", outputs_of(graph), (value_list){j->out, j->node->output_count});
}

static void check_list_sizes(tn_judge *j, size_t inputs)
{
    tn_level_check(j, TN_LEVEL_TENSOR_LIST_SIZE, (int64_t)inputs, "the number of inputs");
    tn_level_check(j, TN_LEVEL_TENSOR_LIST_SIZE, (int64_t)j->node->output_count,
                   "the number of outputs");
}

static void expect_condition(tn_judge *j, const tn_value *condition)
{
    tn_expect_type(j, condition, TN_BOOL, "the condition");
    TN_ERROR_IF(j, tn_value_count(condition) != 1, "shape",
                "the condition has shape %s; it must have one element",
                tn_shape_text(&condition->shape).text);
}

void tn_rule_composite(tn_judge *j)
{
    expect_call(j, "body", (value_list){j->in, j->node->input_count});
}

void tn_rule_cond_if(tn_judge *j)
{
    if (!TN_ERROR_IF(j, j->node->input_count == 0, "operands", "has no condition"))
        return;
    value_list inputs = {j->in + 1, j->node->input_count - 1};
    check_list_sizes(j, inputs.count);
    expect_condition(j, j->in[0]);
    expect_call(j, "then_graph", inputs);
    expect_call(j, "else_graph", inputs);
}

void tn_rule_while_loop(tn_judge *j)
{
    value_list state = {j->in, j->node->input_count};
    check_list_sizes(j, state.count);
    expect_call(j, "body_graph", state);
    expect_list(j, "the loop", "output", (value_list){j->out, j->node->output_count}, state);
    const tn_graph *test = expect_graph(j, "cond_graph");
    if (!test)
        return;
    expect_list(j, "cond_graph", "input", (value_list){test->inputs, test->input_count}, state);
    if (TN_ERROR_IF(j, test->output_count != 1 || !test->outputs[0], "operands",
                    "cond_graph has %zu outputs; it must have 1", test->output_count))
        expect_condition(j, test->outputs[0]);
}

void tn_rule_custom(tn_judge *j)
{
    check_list_sizes(j, j->node->input_count);
}

/* The specification makes a mismatch a REQUIRE. */
static void require_like_variable(tn_judge *j, const tn_value *value, const char *role)
{
    const tn_value *variable = j->in[0];
    TN_REQUIRE(j, same_type_and_shape(value, variable), "variable",
               "%s is %s %s; variable \"%s\" is %s %s", role, tn_type_text(value).text,
               tn_shape_text(&value->shape).text, variable->name, tn_type_text(variable).text,
               tn_shape_text(&variable->shape).text);
}

void tn_rule_variable_read(tn_judge *j)
{
    infer_outputs(j, (value_list){j->in, 1});
    require_like_variable(j, j->out[0], "the output");
}

void tn_rule_variable_write(tn_judge *j)
{
    require_like_variable(j, j->in[1], "the input");
}

void tn_rule_not_a_node(tn_judge *j)
{
    tn_violate(j, TN_INVALID_MODEL, "structure", "%s stands for a value and cannot be a node",
               j->node->op->name);
}
