#include "formats/flatbuffer_fields.h"

#include <string.h>

static bool is_float(tn_fb_type type)
{
    return type == TN_FB_F32 || type == TN_FB_F64;
}

static tn_attr read_list(tn_builder *b, const char *name, tn_fb_vector list)
{
    if (list.type == TN_FB_U8)
        return (tn_attr){name, TN_ATTR_BYTES, list.count, .bytes = tn_fb_bytes(list).data};
    if (is_float(list.type)) {
        double *reals = tn_build_array(b, list.count, sizeof *reals);
        for (size_t i = 0; reals && i < list.count; i++)
            reals[i] = tn_fb_float_at(list, i);
        return (tn_attr){name, TN_ATTR_FLOATS, list.count, .reals = reals};
    }
    int64_t *integers = tn_build_array(b, list.count, sizeof *integers);
    for (size_t i = 0; integers && i < list.count; i++)
        integers[i] = tn_fb_int_at(list, i);
    return (tn_attr){name, TN_ATTR_INTS, list.count, .integers = integers};
}

void tn_fb_read_fields(tn_builder *b, tn_fb_table table, const tn_fb_field *fields, tn_attrs *attrs)
{
    for (const tn_fb_field *field = fields; field->name; field++) {
        int slot = field->slot;
        if ((field->is_list || field->type == TN_FB_STRING) && !tn_fb_has(table, slot))
            continue;
        if (field->is_list) {
            tn_set_attr(b, attrs, read_list(b, field->name, tn_fb_list(table, slot, field->type)));
        } else if (field->type == TN_FB_STRING) {
            const char *text = tn_fb_string(table, slot);
            tn_set_attr(b, attrs,
                        (tn_attr){field->name, TN_ATTR_STRING, strlen(text), .string = text});
        } else if (is_float(field->type)) {
            tn_set_float(b, attrs, field->name,
                         tn_fb_float(table, slot, field->type, field->fallback));
        } else {
            tn_set_int(b, attrs, field->name,
                       tn_fb_int(table, slot, field->type, (int64_t)field->fallback));
        }
    }
}

int tn_fb_unknown_field(tn_fb_table table, const tn_fb_field *fields)
{
    int first = 0;
    for (const tn_fb_field *field = fields; field->name; field++)
        first = field->slot < first ? first : field->slot + 1;
    return tn_fb_next_field(table, first);
}

void tn_fb_put_fields(tn_fb_writer *writer, tn_fb_draft *draft, const tn_fb_field *fields,
                      const tn_attrs *attrs)
{
    for (const tn_fb_field *field = fields; field->name; field++) {
        const tn_attr *attr = tn_attr_find(attrs, field->name);
        int slot = field->slot;
        tn_fb_type type = field->type;
        if (!attr)
            continue;
        switch (attr->kind) {
        case TN_ATTR_INT:
            tn_fb_put_int(draft, slot, type, attr->integer, (int64_t)field->fallback);
            break;
        case TN_ATTR_FLOAT: tn_fb_put_float(draft, slot, type, attr->real, field->fallback); break;
        case TN_ATTR_INTS:
            tn_fb_put_ref(draft, slot, tn_fb_write_ints(writer, type, attr->integers, attr->count));
            break;
        case TN_ATTR_FLOATS:
            tn_fb_put_ref(draft, slot, tn_fb_write_floats(writer, type, attr->reals, attr->count));
            break;
        case TN_ATTR_BYTES:
            tn_fb_put_ref(draft, slot,
                          tn_fb_write_raw(writer, TN_FB_U8, attr->bytes, attr->count, 8));
            break;
        case TN_ATTR_STRING:
            tn_fb_put_ref(draft, slot, tn_fb_write_string(writer, attr->string));
            break;
        case TN_ATTR_GRAPH: break; /* each format names graphs in its own way */
        }
    }
}
