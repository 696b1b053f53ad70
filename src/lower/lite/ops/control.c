/* Branches, loops, calls and resource variables. */
#include "lower/lite/lowering.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_UNROLLED_TURNS = 4096
};

static tn_value *give_all(tn_lowering *l, const tn_node *node, tn_value *const *results)
{
    for (size_t i = 0; results && tn_lowering_ok(l) && i < node->output_count; i++)
        tn_set_shaped_result(l, i, results[i]);
    return NULL;
}

static tn_value **call(tn_lowering *l, const tn_node *node, const char *attribute,
                       tn_value *const *arguments, size_t argument_count, size_t result_count)
{
    return tn_lower_subgraph(l, tn_attr_int(&node->attrs, attribute), arguments, argument_count,
                             result_count);
}

tn_value *tn_lower_call(tn_lowering *l, const tn_node *node)
{
    const char *attribute =
        tn_is_lite(node, TN_LITE_CALL) ? "subgraph" : "decomposition_subgraph_index";
    return give_all(l, node,
                    call(l, node, attribute, node->inputs, node->input_count, node->output_count));
}

/* A subgraph's arguments. Constants and handles are seen by every graph, so only the rest are
 * passed when the model runs. */
typedef struct arguments {
    tn_value *const *all;
    bool *is_passed;
    tn_value **passed;
    size_t count, passed_count;
} arguments;

static arguments split_arguments(tn_lowering *l, tn_value *const *values, size_t count,
                                 const tn_graph *loop_body)
{
    arguments a = {values, tn_build_array(&l->b, count, sizeof *a.is_passed),
                   tn_build_array(&l->b, count, sizeof *a.passed), count};
    for (size_t i = 0; i < count && tn_lowering_ok(l); i++) {
        bool stays = !loop_body || loop_body->outputs[i] == loop_body->inputs[i];
        a.is_passed[i] = values[i]->dtype != TN_OPAQUE && !(stays && values[i]->data);
        if (a.is_passed[i])
            a.passed[a.passed_count++] = values[i];
    }
    return a;
}

/* All the arguments, with `passed` in the places of those that are passed. */
static tn_value **merged(tn_lowering *l, const arguments *a, tn_value *const *passed)
{
    tn_value **values = tn_build_array(&l->b, a->count, sizeof *values);
    for (size_t i = 0, next = 0; values && i < a->count; i++)
        values[i] = a->is_passed[i] ? passed[next++] : a->all[i];
    return values;
}

/* Leaves the new graph open. */
static tn_value **call_in_new_graph(tn_lowering *l, const tn_node *node, const char *attribute,
                                    const arguments *a, size_t result_count, tn_graph **outer)
{
    tn_value **inputs = tn_begin_graph(&l->b, attribute, a->passed, a->passed_count, outer);
    return call(l, node, attribute, merged(l, a, inputs), a->count, result_count);
}

static tn_value *as_condition(tn_lowering *l, tn_value *value)
{
    if (value->dtype != TN_BOOL || tn_value_count(value) != 1)
        return TN_REJECT(l, "the condition is %s %s, but must be one bool",
                         tn_dtype_label(value->dtype), tn_shape_text(&value->shape).text);
    return value;
}

static bool alike(const tn_value *a, const tn_value *b)
{
    return a->dtype == b->dtype && a->dtype != TN_OPAQUE && tn_shape_equal(&a->shape, &b->shape);
}

static tn_node *make_with_outputs_like(tn_lowering *l, tn_tosa_id id, tn_value *const *inputs,
                                       size_t input_count, tn_value *const *models, size_t count)
{
    tn_value **outputs = tn_build_array(&l->b, count, sizeof *outputs);
    for (size_t i = 0; outputs && i < count; i++)
        outputs[i] = tn_build_value(&l->b, models[i]->dtype, &models[i]->shape);
    return tn_build_node(&l->b, tn_tosa_op(id), inputs, input_count, outputs, count);
}

tn_value *tn_lower_if(tn_lowering *l, const tn_node *node)
{
    static const char *const branches[] = {"then_subgraph_index", "else_subgraph_index"};
    tn_value *condition = as_condition(l, node->inputs[0]);
    size_t count = node->output_count;
    if (tn_value_is_constant(condition))
        return give_all(l, node,
                        call(l, node, branches[!tn_constant_int(condition, 0)], node->inputs + 1,
                             node->input_count - 1, count));
    arguments a = split_arguments(l, node->inputs + 1, node->input_count - 1, NULL);
    tn_graph *graphs[2], *outer;
    for (int i = 0; i < 2; i++) {
        tn_value **results = call_in_new_graph(l, node, branches[i], &a, count, &outer);
        graphs[i] = tn_end_graph(&l->b, outer, results, count);
    }
    tn_value **operands = tn_build_array(&l->b, 1 + a.passed_count, sizeof *operands);
    if (!operands)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!alike(graphs[0]->outputs[i], graphs[1]->outputs[i]))
            return TN_REFUSE(l, "the branches must agree on output %zu, but give %s and %s", i,
                             tn_shape_text(&graphs[0]->outputs[i]->shape).text,
                             tn_shape_text(&graphs[1]->outputs[i]->shape).text);
    operands[0] = condition;
    for (size_t i = 0; i < a.passed_count; i++)
        operands[1 + i] = a.passed[i];
    tn_node *branch = make_with_outputs_like(l, TN_TOSA_COND_IF, operands, 1 + a.passed_count,
                                             graphs[0]->outputs, count);
    tn_set_graph(&l->b, &branch->attrs, "then_graph", graphs[0]);
    tn_set_graph(&l->b, &branch->attrs, "else_graph", graphs[1]);
    return give_all(l, node, branch->outputs);
}

static tn_value **make_loop(tn_lowering *l, const tn_node *node, const tn_graph *source_body)
{
    arguments a = split_arguments(l, node->inputs, node->input_count, source_body);
    tn_graph *outer;
    tn_value **verdict = call_in_new_graph(l, node, "cond_subgraph_index", &a, 1, &outer);
    if (verdict)
        as_condition(l, verdict[0]);
    tn_graph *test = tn_end_graph(&l->b, outer, verdict, 1);

    tn_value **next = call_in_new_graph(l, node, "body_subgraph_index", &a, a.count, &outer);
    for (size_t i = 0, kept = 0; next && i < a.count; i++) {
        if (!a.is_passed[i])
            continue;
        if (!alike(next[i], a.all[i]))
            TN_REFUSE(l, "the loop changes the shape of operand %zu from %s to %s", i,
                      tn_shape_text(&a.all[i]->shape).text, tn_shape_text(&next[i]->shape).text);
        next[kept++] = next[i];
    }
    tn_graph *body = tn_end_graph(&l->b, outer, next, a.passed_count);
    tn_node *loop = make_with_outputs_like(l, TN_TOSA_WHILE_LOOP, a.passed, a.passed_count,
                                           a.passed, a.passed_count);
    tn_set_graph(&l->b, &loop->attrs, "cond_graph", test);
    tn_set_graph(&l->b, &loop->attrs, "body_graph", body);
    return merged(l, &a, loop->outputs);
}

/* NULL unless constants decide every turn. */
static tn_value *const *unroll(tn_lowering *l, const tn_node *node)
{
    tn_value *const *state = node->inputs;
    size_t count = node->input_count;
    for (int turn = 0; turn < MOST_UNROLLED_TURNS; turn++) {
        tn_value **verdict = call(l, node, "cond_subgraph_index", state, count, 1);
        if (!verdict || !tn_value_is_constant(as_condition(l, verdict[0])))
            break;
        if (!tn_constant_int(verdict[0], 0))
            return state;
        state = call(l, node, "body_subgraph_index", state, count, count);
    }
    return NULL;
}

tn_value *tn_lower_while(tn_lowering *l, const tn_node *node)
{
    uint64_t index = (uint64_t)tn_attr_int(&node->attrs, "body_subgraph_index");
    const tn_graph *body = index < l->lite->graph_count ? l->lite->graphs[index] : NULL;
    size_t count = node->input_count, graph_count = l->b.module->graph_count;
    if (!body || node->output_count != count || body->input_count != count ||
        body->output_count != count)
        return TN_REJECT(l, "its outputs and its body, subgraph %" PRId64 ", must match its inputs",
                         (int64_t)index);
    tn_value *const *results = make_loop(l, node, body);
    if (l->b.status != TN_UNSUPPORTED)
        return give_all(l, node, results);

    /* Converted recurrent layers cut their tensors at the counter, so each turn has its own
     * shapes. Those are known if the turns are laid out one after another. */
    tn_error refusal = *l->b.err;
    l->b.status = TN_OK;
    l->b.module->graph_count = graph_count;
    results = unroll(l, node);
    if (!results && tn_lowering_ok(l)) {
        *l->b.err = refusal;
        l->b.status = refusal.status;
    }
    return give_all(l, node, results);
}

/* Its assignments become the variables' initial contents, which is what a reset restores. */
tn_value *tn_lower_call_once(tn_lowering *l, const tn_node *node)
{
    bool was_initialising = l->initialising;
    tn_fold_mode folding = l->b.folding;
    l->initialising = true;
    l->b.folding = TN_FOLD_ANY_SIZE;
    call(l, node, "init_subgraph_index", NULL, 0, 0);
    l->initialising = was_initialising;
    l->b.folding = folding;
    return NULL;
}

/* A handle is an opaque value that bears its variable's name. No node reads it. A container goes in
 * brackets with its length, so that no two variables have one name. */
tn_value *tn_lower_var_handle(tn_lowering *l, const tn_node *node)
{
    const char *container = tn_attr_string(&node->attrs, "container");
    const char *name = tn_attr_string(&node->attrs, "shared_name");
    tn_value *handle = tn_build_value(&l->b, TN_OPAQUE, &(tn_shape){0});
    if (*container || *name == '[')
        name = TN_PRINT_NAME(l, "[%zu:%s]%s", strlen(container), container, name);
    handle->name = name;
    return handle;
}

tn_value *tn_resource_variable(tn_lowering *l, const char *name, const tn_value *like)
{
    tn_value *variable = tn_name_map_get(&l->resources, name);
    if (!variable) {
        variable = tn_make_variable(&l->b, name, like, 0);
        tn_lowering_put(l, &l->resources, name, variable);
    }
    return variable;
}

static tn_value *variable_of(tn_lowering *l, const tn_value *handle, const tn_value *like)
{
    if (handle->dtype != TN_OPAQUE || like->dtype == TN_OPAQUE)
        return tn_refuse_types(l);
    return tn_resource_variable(l, handle->name, like);
}

tn_value *tn_lower_read_variable(tn_lowering *l, const tn_node *node)
{
    tn_value *variable = variable_of(l, node->inputs[0], node->outputs[0]);
    tn_set_shaped_result(l, 0,
                         l->initialising ? tn_build_constant(&l->b, variable->dtype,
                                                             &variable->shape, variable->data)
                                         : tn_make_variable_read(&l->b, variable));
    return NULL;
}

tn_value *tn_lower_assign_variable(tn_lowering *l, const tn_node *node)
{
    tn_value *contents = node->inputs[1], *variable = variable_of(l, node->inputs[0], contents);
    if (!alike(variable, contents))
        return TN_REFUSE(l, "variable \"%.120s\" is %s %s, and cannot change to %s %s",
                         variable->name, tn_dtype_label(variable->dtype),
                         tn_shape_text(&variable->shape).text, tn_dtype_label(contents->dtype),
                         tn_shape_text(&contents->shape).text);
    if (!l->initialising)
        tn_write_variable(l, variable, contents);
    else if (tn_value_is_constant(contents))
        variable->data = contents->data;
    else
        TN_REFUSE(l, "variable \"%.120s\" must start as a constant", variable->name);
    return NULL;
}
