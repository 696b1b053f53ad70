/* Variables, nested graphs and composites. */
#include "builders/tosa/make.h"

static bool all_constant(tn_value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!tn_value_is_constant(values[i]))
            return false;
    return true;
}

tn_value *tn_make_variable(tn_builder *b, const char *name, const tn_value *like, double start)
{
    tn_value *variable = tn_make_filled(b, like->dtype, &like->shape, start);
    variable->name = name;
    variable->quant = like->quant;
    variable->is_variable = true;
    return variable;
}

tn_value *tn_make_variable_read(tn_builder *b, tn_value *variable)
{
    tn_value *contents = tn_build_op(b, tn_tosa_op(TN_TOSA_VARIABLE_READ), &variable, 1,
                                     variable->dtype, &variable->shape);
    contents->quant = variable->quant;
    return contents;
}

void tn_make_variable_write(tn_builder *b, tn_value *variable, tn_value *contents)
{
    tn_build_node(b, tn_tosa_op(TN_TOSA_VARIABLE_WRITE), TN_VALUES(variable, contents), NULL, 0);
}

tn_value **tn_begin_graph(tn_builder *b, const char *name, tn_value *const *operands, size_t count,
                          tn_graph **out_outer)
{
    *out_outer = b->graph;
    tn_build_graph(b, name);
    tn_value **inputs = tn_build_array(b, count, sizeof *inputs);
    for (size_t i = 0; inputs && i < count; i++) {
        inputs[i] = tn_build_value(b, operands[i]->dtype, &operands[i]->shape);
        inputs[i]->quant = operands[i]->quant;
    }
    tn_build_inputs(b, inputs, count);
    return b->status == TN_OK ? inputs : NULL;
}

tn_graph *tn_end_graph(tn_builder *b, tn_graph *outer, tn_value *const *results, size_t count)
{
    tn_graph *graph = b->graph;
    tn_build_outputs(b, results, count);
    b->graph = outer;
    return graph;
}

tn_composite tn_begin_composite(tn_builder *b, const char *name, tn_value *const *operands,
                                size_t count)
{
    tn_composite composite = {.operand_count = count};
    tn_value **inputs = NULL;
    if (!all_constant(operands, count))
        inputs = tn_begin_graph(b, name, operands, count, &composite.outer);
    for (size_t i = 0; i < count; i++) {
        composite.operands[i] = operands[i];
        composite.inputs[i] = inputs ? inputs[i] : operands[i];
    }
    tn_set_string(b, &composite.parameters, "name", name);
    return composite;
}

void tn_end_composite_list(tn_builder *b, const tn_composite *composite, tn_value **results,
                           size_t count)
{
    if (!composite->outer)
        return;
    tn_graph *body = tn_end_graph(b, composite->outer, results, count);
    for (size_t i = 0; i < count; i++)
        results[i] = tn_build_value(b, results[i]->dtype, &results[i]->shape);
    tn_node *node = tn_build_node(b, tn_tosa_op(TN_TOSA_COMPOSITE), composite->operands,
                                  composite->operand_count, results, count);
    tn_copy_attrs(b, &node->attrs, &composite->parameters);
    tn_set_graph(b, &node->attrs, "body", body);
}

tn_value *tn_end_composite(tn_builder *b, const tn_composite *composite, tn_value *result)
{
    tn_end_composite_list(b, composite, &result, 1);
    return result;
}
