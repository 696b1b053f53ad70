#include "ir/graph.h"

#include "base/memory.h"

tn_module *tn_module_create(void)
{
    return tn_alloc(1, sizeof(tn_module));
}

void tn_module_free(tn_module *module)
{
    if (module)
        tn_arena_free(&module->arena);
    tn_free(module);
}

size_t tn_value_count(const tn_value *value)
{
    return (size_t)tn_shape_count(&value->shape);
}

size_t tn_value_bytes(const tn_value *value)
{
    size_t count = tn_value_count(value);
    return count * tn_dtype_size(value->dtype) +
           (value->block_size ? count / value->block_size : 0);
}

tn_status tn_require_contents(const tn_module *module, tn_error *err)
{
    for (size_t i = 0; i < module->value_count; i++)
        if (module->values[i]->is_elided)
            return tn_fail(err, TN_BAD_FILE,
                           "the file does not hold the data of \"%.120s\"; print it without "
                           "eliding constants",
                           module->values[i]->name);
    return TN_OK;
}

tn_status tn_error_at(tn_error *err, const tn_origin *origin)
{
    if (!origin->op_name)
        return err->status;
    if (!origin->layer_name || !*origin->layer_name)
        return tn_error_within(err, "node %d (%s)", origin->index, origin->op_name);
    return tn_error_within(err, "node %d (%s \"%.120s\")", origin->index, origin->op_name,
                           origin->layer_name);
}

tn_status tn_fail_at(tn_error *err, const tn_node *node, tn_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tn_vfail(err, status, format, args);
    va_end(args);
    return tn_error_at(err, &node->origin);
}
