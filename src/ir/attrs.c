#include "ir/attrs.h"

#include <string.h>

const tn_attr *tn_attr_find(const tn_attrs *attrs, const char *name)
{
    for (size_t i = 0; i < attrs->count; i++)
        if (attrs->items[i].name[0] == name[0] && strcmp(attrs->items[i].name, name) == 0)
            return &attrs->items[i];
    return NULL;
}

void tn_attr_remove(tn_attrs *attrs, const char *name)
{
    const tn_attr *found = tn_attr_find(attrs, name);
    if (!found)
        return;
    size_t index = (size_t)(found - attrs->items);
    memmove(&attrs->items[index], found + 1, (--attrs->count - index) * sizeof *found);
}

static const tn_attr *find_or_zero(const tn_attrs *attrs, const char *name, tn_attr_kind kind)
{
    static const tn_attr zero;
    const tn_attr *found = tn_attr_find(attrs, name);
    return found && found->kind == kind ? found : &zero;
}

int64_t tn_attr_int(const tn_attrs *attrs, const char *name)
{
    return find_or_zero(attrs, name, TN_ATTR_INT)->integer;
}

double tn_attr_float(const tn_attrs *attrs, const char *name)
{
    return find_or_zero(attrs, name, TN_ATTR_FLOAT)->real;
}

tn_ints tn_attr_ints(const tn_attrs *attrs, const char *name)
{
    const tn_attr *attr = find_or_zero(attrs, name, TN_ATTR_INTS);
    return (tn_ints){attr->integers, attr->count};
}

tn_bytes tn_attr_bytes(const tn_attrs *attrs, const char *name)
{
    const tn_attr *attr = find_or_zero(attrs, name, TN_ATTR_BYTES);
    return (tn_bytes){attr->bytes, attr->count};
}

const char *tn_attr_string(const tn_attrs *attrs, const char *name)
{
    const char *string = find_or_zero(attrs, name, TN_ATTR_STRING)->string;
    return string ? string : "";
}

struct tn_graph *tn_attr_graph(const tn_attrs *attrs, const char *name)
{
    return find_or_zero(attrs, name, TN_ATTR_GRAPH)->graph;
}
