#include "formats/tosa/spec_attrs.h"

#include <string.h>

static const tn_wire_row *living_from(const tn_wire_row *field)
{
    while (field->name && !tn_wire_lives(field, TN_V1_1))
        field++;
    return field->name ? field : NULL;
}

const tn_wire_row *tn_spec_first_attr(tn_tosa_id id)
{
    const tn_wire_row *op = tn_wire_by_value(tn_wire_ops, TN_V1_1, id, NULL);
    return op ? living_from(op->rows) : NULL;
}

const tn_wire_row *tn_spec_next_attr(const tn_wire_row *field)
{
    return living_from(field + 1);
}

int tn_spec_member_value(const tn_wire_row *field, const char *word)
{
    const tn_wire_row *member = tn_wire_by_name(
        field->rows, TN_V1_1, strcmp(word, "NEAREST_NEIGHBOR") == 0 ? "NEAREST" : word, NULL);
    return member ? member->value : 0;
}

const char *tn_spec_member_word(const tn_wire_row *field, int64_t value)
{
    const tn_wire_row *member = value ? tn_wire_by_value(field->rows, TN_V1_1, value, NULL) : NULL;
    if (!member)
        return NULL;
    return strcmp(member->name, "NEAREST") == 0 ? "NEAREST_NEIGHBOR" : member->name;
}
