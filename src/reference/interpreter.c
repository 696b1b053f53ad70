/* Runs graphs node by node, and the operators that need more than their inputs: control flow,
 * composites and variables. */
#include <string.h>

#include "base/memory.h"
#include "reference/call.h"
#include "reference/frames.h"

/* A graph never runs within itself, so one set of lists serves all its nodes. */
typedef struct operand_lists {
    const void **inputs;
    void **outputs, **next_state;
} operand_lists;

struct tn_interpreter {
    const tn_module *module;
    tn_interpreter_options options;
    tn_arena arena;
    tn_frames frames;
    char *memory;
    operand_lists *lists;  /* by graph id */
    const void **contents; /* by value id: where each value lies now */
    bool *written;         /* by value id, for variables */
    uint64_t iterations;
    tn_error *err;
};

size_t tn_interpreter_bytes(const tn_interpreter *interpreter, const tn_value *value)
{
    return tn_stored_bytes(value, interpreter->options.precise);
}

static tn_dtype working_dtype(const tn_interpreter *interpreter, const tn_value *value)
{
    return interpreter->options.precise && tn_dtype_is_float(value->dtype) ? TN_FLOAT64
                                                                           : value->dtype;
}

static void copy_value(const tn_interpreter *it, const tn_value *value, void *to, const void *from)
{
    size_t bytes = tn_interpreter_bytes(it, value);
    if (bytes)
        memmove(to, from, bytes);
}

static tn_status run_graph(tn_interpreter *it, const tn_graph *graph, const void *const *inputs,
                           void *const *outputs, char *frame);

static tn_status count_iteration(tn_interpreter *it, const tn_node *node)
{
    if (tn_count_iteration(&it->iterations, it->options.iteration_limit, it->err) != TN_OK)
        return tn_error_at(it->err, &node->origin);
    return TN_OK;
}

/* The loop's outputs hold its state. */
static tn_status run_loop(tn_interpreter *it, const tn_node *node, const operand_lists *lists,
                          char *spare, char *next_frame)
{
    const tn_graph *test = tn_attr_graph(&node->attrs, "cond_graph");
    const tn_graph *body = tn_attr_graph(&node->attrs, "body_graph");
    for (size_t i = 0; i < node->output_count; i++) {
        copy_value(it, node->outputs[i], lists->outputs[i], lists->inputs[i]);
        lists->inputs[i] = lists->outputs[i];
        lists->next_state[i] = spare;
        spare += tn_stored_room(node->outputs[i], it->options.precise);
    }
    for (;;) {
        uint8_t goes_on = 0;
        TN_TRY(run_graph(it, test, lists->inputs, (void *[]){&goes_on}, next_frame));
        if (!goes_on)
            return TN_OK;
        TN_TRY(count_iteration(it, node));
        TN_TRY(run_graph(it, body, lists->inputs, lists->next_state, next_frame));
        for (size_t i = 0; i < node->output_count; i++)
            copy_value(it, node->outputs[i], lists->outputs[i], lists->next_state[i]);
    }
}

static tn_status use_variable(tn_interpreter *it, const tn_node *node, const operand_lists *lists)
{
    const tn_value *variable = node->inputs[0];
    if (tn_is_tosa(node, TN_TOSA_VARIABLE_WRITE)) {
        copy_value(it, variable, tn_interpreter_value(it, variable), lists->inputs[1]);
        return TN_OK;
    }
    if (!it->written[variable->id])
        return tn_fail_at(it->err, node, TN_UNPREDICTABLE,
                          "variable \"%s\" is read before it is written", variable->name);
    copy_value(it, variable, lists->outputs[0], lists->inputs[0]);
    return TN_OK;
}

static tn_status run_node(tn_interpreter *it, const tn_graph *graph, const tn_node *node,
                          char *frame)
{
    const operand_lists *lists = &it->lists[graph->id];
    const tn_frame *layout = &it->frames.of_graph[graph->id];
    for (size_t i = 0; i < node->input_count; i++)
        lists->inputs[i] = it->contents[node->inputs[i]->id];
    for (size_t i = 0; i < node->output_count; i++) {
        uint32_t id = node->outputs[i]->id;
        it->contents[id] = lists->outputs[i] = frame + it->frames.offsets[id];
    }
    switch (node->op->id) {
    case TN_TOSA_COMPOSITE:
        return run_graph(it, tn_attr_graph(&node->attrs, "body"), lists->inputs, lists->outputs,
                         frame + layout->size);
    case TN_TOSA_COND_IF: {
        const char *branch = *(const uint8_t *)lists->inputs[0] ? "then_graph" : "else_graph";
        TN_TRY(count_iteration(it, node));
        return run_graph(it, tn_attr_graph(&node->attrs, branch), lists->inputs + 1, lists->outputs,
                         frame + layout->size);
    }
    case TN_TOSA_WHILE_LOOP:
        return run_loop(it, node, lists, frame + layout->spare, frame + layout->size);
    case TN_TOSA_VARIABLE_READ:
    case TN_TOSA_VARIABLE_WRITE: return use_variable(it, node, lists);
    default:
        return tn_call_node(&(tn_ref_call){node, lists->inputs, lists->outputs, it->module->wraps,
                                           it->options.precise, it->options.bounds, it->err,
                                           it->options.cancelled});
    }
}

static tn_status run_graph(tn_interpreter *it, const tn_graph *graph, const void *const *inputs,
                           void *const *outputs, char *frame)
{
    for (size_t i = 0; i < graph->input_count; i++)
        it->contents[graph->inputs[i]->id] = inputs[i];
    TN_TRY(tn_check_cancelled(it->options.cancelled, it->err));
    for (size_t i = 0; i < graph->node_count; i++) {
        TN_TRY(run_node(it, graph, graph->nodes[i], frame));
        TN_TRY(tn_check_cancelled(it->options.cancelled, it->err));
    }
    for (size_t i = 0; i < graph->output_count; i++)
        copy_value(it, graph->outputs[i], outputs[i], it->contents[graph->outputs[i]->id]);
    return TN_OK;
}

tn_status tn_interpreter_run(tn_interpreter *interpreter, const void *const *inputs,
                             void *const *outputs, tn_error *err)
{
    interpreter->err = err;
    interpreter->iterations = 0;
    return run_graph(interpreter, interpreter->module->graphs[0], inputs, outputs,
                     interpreter->memory);
}

/* Puts a value's own data, or zeros, into the interpreter's copy of it. */
static void load_data(const tn_interpreter *it, const tn_value *value)
{
    void *to = (void *)it->contents[value->id];
    if (!value->data) {
        memset(to, 0, tn_interpreter_bytes(it, value));
    } else if (working_dtype(it, value) == value->dtype) {
        copy_value(it, value, to, value->data);
    } else {
        size_t count = tn_value_count(value);
        for (size_t i = 0; i < tn_interpreter_bytes(it, value) / sizeof(double); i++)
            ((double *)to)[i] =
                tn_load_float(i < count ? value->dtype : TN_FP8UE8M0, value->data, i);
    }
}

void tn_interpreter_reset(tn_interpreter *interpreter)
{
    const tn_module *module = interpreter->module;
    for (size_t id = 0; id < module->value_count; id++) {
        const tn_value *value = module->values[id];
        if (value->is_variable && interpreter->contents[id]) {
            load_data(interpreter, value);
            interpreter->written[id] = value->data || module->wraps;
        }
    }
}

void *tn_interpreter_value(tn_interpreter *interpreter, const tn_value *value)
{
    if (value->is_variable) {
        interpreter->written[value->id] = true;
        return (void *)interpreter->contents[value->id];
    }
    size_t offset = interpreter->frames.offsets[value->id];
    bool kept = interpreter->options.keep_intermediates && offset != SIZE_MAX;
    return kept ? interpreter->memory + offset : NULL;
}

/* Constants are used where they lie, unless precise mode must widen them. */
static bool hold_data(tn_interpreter *it, const tn_value *value)
{
    bool copied = value->is_variable || (value->data && working_dtype(it, value) != value->dtype);
    if (!copied) {
        it->contents[value->id] = value->data;
        return true;
    }
    it->contents[value->id] =
        tn_arena_alloc(&it->arena, tn_stored_room(value, it->options.precise), 1);
    if (it->contents[value->id] && !value->is_variable)
        load_data(it, value);
    return it->contents[value->id];
}

static tn_status prepare_graph(tn_interpreter *it, const tn_graph *graph, tn_error *err)
{
    size_t most = 0;
    for (size_t i = 0; i < graph->node_count; i++) {
        const tn_node *node = graph->nodes[i];
        if (tn_is_tosa(node, TN_TOSA_CUSTOM))
            return tn_fail_at(err, node, TN_UNSUPPORTED,
                              "custom operator \"%s\" of domain \"%s\" has no implementation",
                              tn_attr_string(&node->attrs, "operator_name"),
                              tn_attr_string(&node->attrs, "domain_name"));
        most = node->input_count > most ? node->input_count : most;
        most = node->output_count > most ? node->output_count : most;
    }
    operand_lists *lists = &it->lists[graph->id];
    *lists = (operand_lists){TN_NEW(&it->arena, const void *, most),
                             TN_NEW(&it->arena, void *, most), TN_NEW(&it->arena, void *, most)};
    return lists->inputs && lists->outputs && lists->next_state ? TN_OK : tn_fail_memory(err);
}

static tn_status prepare(tn_interpreter *it, tn_error *err)
{
    const tn_module *module = it->module;
    it->lists = TN_NEW(&it->arena, operand_lists, module->graph_count);
    it->contents = TN_NEW(&it->arena, const void *, module->value_count);
    it->written = TN_NEW(&it->arena, bool, module->value_count);
    if (!it->lists || !it->contents || !it->written)
        return tn_fail_memory(err);
    for (size_t g = 0; g < module->graph_count; g++)
        TN_TRY(prepare_graph(it, module->graphs[g], err));
    for (size_t id = 0; id < module->value_count; id++)
        if (!hold_data(it, module->values[id]))
            return tn_fail_memory(err);
    TN_TRY(tn_lay_out_frames(module, &it->options, &it->arena, &it->frames, err));
    it->memory = tn_alloc(it->frames.total, 1);
    if (!it->memory)
        return tn_fail_memory(err);
    tn_interpreter_reset(it);
    return TN_OK;
}

tn_status tn_interpreter_create(const tn_module *module, const tn_interpreter_options *options,
                                tn_interpreter **out_interpreter, tn_error *err)
{
    *out_interpreter = NULL;
    tn_interpreter *it = tn_alloc(1, sizeof *it);
    if (!it)
        return tn_fail_memory(err);
    it->module = module;
    if (options)
        it->options = *options;
    it->options.bounds &= it->options.precise;
    tn_status status = prepare(it, err);
    if (status == TN_OK)
        *out_interpreter = it;
    else
        tn_interpreter_free(it);
    return status;
}

void tn_interpreter_free(tn_interpreter *interpreter)
{
    if (!interpreter)
        return;
    tn_free(interpreter->memory);
    tn_arena_free(&interpreter->arena);
    tn_free(interpreter);
}
