/* Regions to graphs. An MLIR region may use values from around it and a TOSA graph may not, so
 * those become further inputs. Calls are inlined. */
#include <stdio.h>
#include <string.h>

#include "formats/mlir/importer.h"

typedef tn_name_map scope; /* from %names to tn_mlir_values */

/* The names that an operation's regions take from around it. */
typedef struct captures {
    struct capture {
        const char *name;
        const tn_mlir_values *values;
    } * items;
    size_t count, capacity;
    size_t value_count; /* of those that are not constants */
    tn_name_map seen;
} captures;

static void bind(tn_mlir_importer *im, scope *where, const char *name, tn_mlir_values values)
{
    tn_mlir_values *kept = tn_arena_copy(im->scratch, &values, 1, sizeof values);
    tn_import_got_memory(im, kept && tn_name_map_put(where, im->scratch, name, kept));
}

/* The name in an operation's location, or NULL. */
static const char *location_name(const tn_mlir_importer *im, const tn_mlir_op *op)
{
    const tn_mlir_attr *location = &op->location;
    for (int hops = 0; hops < 16 && location && location->kind == TN_MLIR_ALIAS; hops++)
        location = tn_name_map_get(&im->file->aliases, location->text);
    return location && location->kind == TN_MLIR_STRING ? location->text : NULL;
}

/* Gives `values` to `names` in order. A value that has no name yet takes `label` or its own. */
static void define(tn_mlir_importer *im, scope *where, const tn_mlir_names *names,
                   tn_mlir_values values, const char *label)
{
    tn_value **next = values.items;
    for (size_t i = 0; i < names->count && tn_import_ok(im); i++) {
        const tn_mlir_name *name = &names->items[i];
        if (tn_name_map_get(where, name->text) || !*name->text) {
            tn_import_fail(im, name->place, TN_BAD_FILE, "%.80s is defined twice", name->text);
            return;
        }
        bind(im, where, name->text, (tn_mlir_values){next, name->number});
        for (size_t k = 0; k < name->number; k++, next++)
            if (!*(*next)->name)
                (*next)->name = tn_import_name(im, label ? label : name->text + 1);
    }
}

static tn_mlir_values operands_of(tn_mlir_importer *im, const tn_mlir_op *op, const scope *where)
{
    if (op->operand_types.count && op->operand_types.count != op->operands.count)
        tn_import_fail(im, op->place, TN_BAD_FILE, "%s has %zu operands, but %zu types for them",
                       op->name, op->operands.count, op->operand_types.count);
    tn_mlir_values operands = tn_import_new_values(im, op->operands.count);
    for (size_t i = 0; i < operands.count && tn_import_ok(im); i++) {
        const tn_mlir_name *name = &op->operands.items[i];
        const tn_mlir_values *values = tn_name_map_get(where, name->text);
        if (!values)
            tn_import_fail(im, name->place, TN_BAD_FILE, "%.80s is not defined above", name->text);
        else if (name->number >= values->count)
            tn_import_fail(im, name->place, TN_BAD_FILE, "%.80s has no result #%zu", name->text,
                           name->number);
        else
            operands.items[i] = values->items[name->number];
        if (op->operand_types.count && tn_import_ok(im))
            tn_import_expect_type(im, op->operand_types.items[i], operands.items[i], name->text);
    }
    return operands;
}

static void find_captures(tn_mlir_importer *im, const tn_mlir_op *owner, const scope *where,
                          captures *found)
{
    for (size_t r = 0; r < owner->region_count; r++) {
        for (const tn_mlir_op *op = owner->regions[r].first; op && tn_import_ok(im);
             op = op->next) {
            find_captures(im, op, where, found);
            for (size_t i = 0; i < op->operands.count; i++) {
                const char *name = op->operands.items[i].text;
                const tn_mlir_values *values = tn_name_map_get(where, name);
                if (!values || tn_name_map_get(&found->seen, name) ||
                    !tn_import_got_memory(
                        im, tn_name_map_put(&found->seen, im->scratch, name, found) &&
                                tn_arena_reserve(im->scratch, &found->items, found->count,
                                                 &found->capacity, sizeof *found->items)))
                    continue;
                found->items[found->count++] = (struct capture){name, values};
                for (size_t k = 0; k < values->count; k++)
                    found->value_count += !tn_value_is_constant(values->items[k]);
            }
        }
    }
}

static tn_mlir_values with_captures(tn_mlir_importer *im, tn_mlir_values operands,
                                    const captures *found)
{
    tn_mlir_values all = tn_import_new_values(im, operands.count + found->value_count);
    if (!tn_import_ok(im))
        return all;
    size_t used = 0;
    for (; used < operands.count; used++)
        all.items[used] = operands.items[used];
    for (size_t i = 0; i < found->count; i++)
        for (size_t k = 0; k < found->items[i].values->count; k++)
            if (!tn_value_is_constant(found->items[i].values->items[k]))
                all.items[used++] = found->items[i].values->items[k];
    return all;
}

static tn_value *twin_of(tn_mlir_importer *im, const tn_value *model)
{
    tn_value *twin = tn_build_value_like(&im->b, model);
    twin->data = NULL;
    twin->is_elided = false;
    twin->name = "";
    return twin;
}

/* Within a graph, a captured name means the input that stands for it. */
static void bind_captures(tn_mlir_importer *im, scope *inside, const captures *found,
                          tn_value *const *inputs)
{
    for (size_t i = 0; i < found->count && tn_import_ok(im); i++) {
        const tn_mlir_values *outer = found->items[i].values;
        tn_mlir_values inner = tn_import_new_values(im, outer->count);
        for (size_t k = 0; k < inner.count; k++)
            inner.items[k] = tn_value_is_constant(outer->items[k]) ? outer->items[k] : *inputs++;
        bind(im, inside, found->items[i].name, inner);
    }
}

/* `passed` ends with the captured values. A loop's body must give those back. */
static tn_graph *import_subgraph(tn_mlir_importer *im, const tn_mlir_op *op, size_t index,
                                 const captures *found, tn_mlir_values passed)
{
    tn_builder *b = &im->b;
    static const char *const roles[2][2] = {{"then", "else"}, {"cond", "body"}};
    bool is_loop = tn_mlir_is(op, "tosa.while_loop");
    char name[40];
    snprintf(name, sizeof name, "%s_%zu", roles[is_loop][index], b->module->graph_count);
    tn_graph *outer = b->graph, *graph = tn_build_graph(b, tn_import_name(im, name));
    tn_mlir_values inputs = tn_import_new_values(im, passed.count);
    for (size_t i = 0; i < inputs.count; i++)
        inputs.items[i] = twin_of(im, passed.items[i]);
    tn_build_inputs(b, inputs.items, inputs.count);
    if (!tn_import_ok(im))
        return graph;

    /* A branch of the older form has operands, but uses them by their outer names. */
    const tn_mlir_region *region = &op->regions[index];
    size_t own_count = passed.count - found->value_count;
    scope inside = {0};
    bind_captures(im, &inside, found, inputs.items + own_count);
    tn_mlir_values arguments = {inputs.items, region->arguments.count || is_loop ? own_count : 0};
    tn_mlir_values yielded = tn_import_region(im, op, region, &inside, arguments);
    size_t carried = is_loop && index == 1 ? found->value_count : 0;
    tn_mlir_values outputs = tn_import_new_values(im, yielded.count + carried);
    for (size_t i = 0; i < outputs.count; i++)
        outputs.items[i] =
            i < yielded.count ? yielded.items[i] : inputs.items[own_count + i - yielded.count];
    tn_build_outputs(b, outputs.items, outputs.count);
    b->graph = outer;
    return graph;
}

static void import_control_flow(tn_mlir_importer *im, const tn_mlir_op *op, const scope *where,
                                tn_mlir_values operands, tn_mlir_values results)
{
    bool is_loop = tn_mlir_is(op, "tosa.while_loop");
    if (op->region_count != 2 || (is_loop ? results.count != operands.count : !operands.count)) {
        tn_import_fail(im, op->place, TN_INVALID_MODEL, "%s needs two regions and %s", op->name,
                       is_loop ? "a result for each operand" : "a condition");
        return;
    }
    captures found = {0};
    find_captures(im, op, where, &found);
    tn_mlir_values inputs = with_captures(im, operands, &found);
    if (!tn_import_ok(im))
        return;
    tn_mlir_values passed = {inputs.items + !is_loop, inputs.count - !is_loop};
    tn_graph *first = import_subgraph(im, op, 0, &found, passed);
    tn_graph *second = import_subgraph(im, op, 1, &found, passed);
    tn_mlir_values outputs = tn_import_new_values(im, is_loop ? inputs.count : results.count);
    for (size_t i = 0; i < outputs.count; i++) {
        const tn_value *model = is_loop                   ? inputs.items[i]
                                : i < first->output_count ? first->outputs[i]
                                                          : NULL;
        if (i < results.count)
            outputs.items[i] = results.items[i] =
                tn_import_value(im, op->result_types.items[i], model ? &model->shape : NULL);
        else
            outputs.items[i] = twin_of(im, model);
    }
    tn_node *node =
        tn_build_node(&im->b, tn_tosa_op(is_loop ? TN_TOSA_WHILE_LOOP : TN_TOSA_COND_IF),
                      inputs.items, inputs.count, outputs.items, outputs.count);
    tn_set_graph(&im->b, &node->attrs, is_loop ? "cond_graph" : "then_graph", first);
    tn_set_graph(&im->b, &node->attrs, is_loop ? "body_graph" : "else_graph", second);
}

/* What a symbol attribute names in `map`; NULL after a failure. */
static void *named_by(tn_mlir_importer *im, const tn_mlir_op *op, const char *attr_name,
                      const tn_name_map *map)
{
    const tn_mlir_attr *symbol = tn_import_need(im, op, attr_name, NULL);
    void *item = symbol ? tn_import_find(im, map, op, symbol) : NULL;
    if (symbol && !item)
        tn_import_fail(im, symbol->place, TN_BAD_FILE, "@%.80s is not defined in this file",
                       symbol->text ? symbol->text : "");
    return item;
}

/* For operations that give back existing values. */
static void forward(tn_mlir_importer *im, const tn_mlir_op *op, tn_mlir_values values,
                    tn_mlir_values results)
{
    if (values.count != results.count)
        tn_import_fail(im, op->place, TN_INVALID_MODEL, "%s gives %zu values, but has %zu types",
                       op->name, values.count, results.count);
    for (size_t i = 0; i < results.count && tn_import_ok(im); i++) {
        results.items[i] = values.items[i];
        tn_import_expect_type(im, op->result_types.items[i], values.items[i], "the result");
    }
}

static void import_variable_use(tn_mlir_importer *im, const tn_mlir_op *op, tn_tosa_id id,
                                tn_mlir_values operands, tn_mlir_values results)
{
    tn_value *variable = named_by(im, op, "name", &im->variables);
    tn_mlir_values inputs = tn_import_new_values(im, operands.count + 1);
    for (size_t i = 0; i < inputs.count; i++)
        inputs.items[i] = i ? operands.items[i - 1] : variable;
    tn_import_operator(im, op, id, inputs, results);
}

static void import_constant(tn_mlir_importer *im, tn_mlir_op *op, tn_mlir_values results)
{
    const tn_mlir_attr *attr = tn_import_need(im, op, "values", "value");
    if (results.count != 1)
        tn_import_fail(im, op->place, TN_INVALID_MODEL, "%s must have one result", op->name);
    if (!tn_import_ok(im))
        return;
    tn_value *made = op->constant;
    const tn_module *module = im->b.module;
    if (!made)
        made = tn_import_constant(im, attr, op->result_types.items[0]);
    else if (made->id >= module->value_count || module->values[made->id] != made)
        made = tn_build_value_like(&im->b, made); /* another function's module has the data */
    results.items[0] = made;
    if (tn_import_ok(im))
        op->constant = made;
}

static void import_by_name(tn_mlir_importer *im, tn_mlir_op *op, const scope *where,
                           tn_mlir_values operands, tn_mlir_values results)
{
    tn_tosa_id id = tn_mlir_op_id(op->name);
    if (tn_mlir_is(op, "tensor.cast")) {
        forward(im, op, operands, results);
    } else if (tn_mlir_is(op, "func.call")) {
        const tn_mlir_op *callee = named_by(im, op, "callee", &im->functions);
        if (callee)
            forward(im, op, tn_import_region(im, callee, callee->regions, &(scope){0}, operands),
                    results);
    } else if (id == TN_TOSA_CONST || id == TN_TOSA_CONST_SHAPE ||
               tn_mlir_is(op, "arith.constant")) {
        import_constant(im, op, results);
    } else if (tn_mlir_is(op, "tosa.fully_connected")) {
        tn_import_fully_connected(im, op, operands, results);
    } else if (id == TN_TOSA_COND_IF || id == TN_TOSA_WHILE_LOOP) {
        import_control_flow(im, op, where, operands, results);
    } else if (id == TN_TOSA_VARIABLE && !results.count) {
        tn_import_variable(im, op);
    } else if (id == TN_TOSA_VARIABLE_READ || id == TN_TOSA_VARIABLE_WRITE) {
        import_variable_use(im, op, id, operands, results);
    } else if (id != TN_TOSA_OP_COUNT) {
        tn_import_operator(im, op, id, operands, results);
    } else {
        tn_import_fail(im, op->place, TN_UNSUPPORTED,
                       "%.80s is not an operator of TOSA 1.0 or of the 1.1 draft", op->name);
    }
}

/* The checker and profiles name a node by its origin, so that carries its place in the text. */
static void set_origins(tn_mlir_importer *im, const tn_mlir_op *op, const char *label, size_t first)
{
    tn_graph *graph = im->b.graph;
    if (!tn_import_ok(im) || first >= graph->node_count || graph->nodes[first]->origin.op_name)
        return;
    if (!label)
        label = op->results.count ? op->results.items[0].text : op->name;
    char text[160];
    snprintf(text, sizeof text, "%.80s at line %zu, column %zu", label, op->place.line,
             op->place.column);
    const char *name = tn_mlir_is(op, "tosa.fully_connected")
                           ? "FULLY_CONNECTED"
                           : graph->nodes[graph->node_count - 1]->op->name;
    tn_origin origin = {(int)first, name, tn_import_name(im, text)};
    for (size_t n = first; n < graph->node_count; n++)
        graph->nodes[n]->origin = origin;
}

static void import_op(tn_mlir_importer *im, tn_mlir_op *op, scope *where, tn_mlir_values operands)
{
    size_t named = 0;
    for (size_t i = 0; i < op->results.count; i++)
        named += op->results.items[i].number;
    if (op->results.count && named != op->result_types.count)
        tn_import_fail(im, op->place, TN_BAD_FILE, "%s has %zu results, but %zu types for them",
                       op->name, named, op->result_types.count);
    tn_mlir_values results = tn_import_new_values(im, op->result_types.count);
    size_t first = tn_import_ok(im) ? im->b.graph->node_count : 0;
    if (tn_import_ok(im))
        import_by_name(im, op, where, operands, results);
    const char *label = location_name(im, op);
    set_origins(im, op, label, first);
    define(im, where, &op->results, results, label);
}

tn_mlir_values tn_import_region(tn_mlir_importer *im, const tn_mlir_op *owner,
                                const tn_mlir_region *region, scope *inside,
                                tn_mlir_values arguments)
{
    if (region->arguments.count != arguments.count)
        tn_import_fail(im, owner->place, TN_INVALID_MODEL, "%s takes %zu arguments, but gets %zu",
                       owner->name, region->arguments.count, arguments.count);
    if (im->depth > TN_MAX_NESTING)
        tn_import_fail(im, owner->place, TN_LIMIT, "regions and calls nest more than %d deep",
                       TN_MAX_NESTING);
    for (size_t i = 0; i < arguments.count && tn_import_ok(im); i++)
        if (region->arguments.items[i].type)
            tn_import_expect_type(im, region->arguments.items[i].type, arguments.items[i],
                                  region->arguments.items[i].text);
    define(im, inside, &region->arguments, arguments, NULL);
    for (tn_mlir_op *op = region->first; op && tn_import_ok(im); op = op->next) {
        im->place = op->place;
        size_t work = 1 + op->operands.count + op->result_types.count;
        if (work > im->ops_left)
            tn_import_fail(im, op->place, TN_LIMIT, "with calls inlined, the graph is too large");
        else
            im->ops_left -= work;
        tn_mlir_values operands = operands_of(im, op, inside);
        if (!op->next && tn_import_ok(im) &&
            (tn_mlir_is(op, "tosa.yield") || tn_mlir_is(op, "func.return")))
            return operands;
        im->depth++;
        import_op(im, op, inside, operands);
        im->depth--;
    }
    tn_import_fail(im, owner->place, TN_BAD_FILE, "a region of %s does not end with %s",
                   owner->name, tn_mlir_is(owner, "func.func") ? "return" : "tosa.yield");
    return (tn_mlir_values){0};
}
