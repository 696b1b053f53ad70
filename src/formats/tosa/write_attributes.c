/* A node's attributes become a table, a field at a time. Every list and string is written, even if
 * empty, because Arm's readers do not test whether one is there. */
#include <inttypes.h>

#include "base/floats.h"
#include "formats/tosa/packing.h"
#include "formats/tosa/writing.h"

static void check_fit(tn_writing *w, const tn_wire_row *field, const int64_t *items, size_t count)
{
    int64_t most = field->type == TN_FB_I16 ? INT16_MAX : INT32_MAX;
    for (size_t i = 0; i < count; i++)
        if (items[i] > most || items[i] < -most - 1)
            tn_cannot_write(w, "stores %s in %zu bits, and %" PRId64 " needs more", field->name,
                            8 * tn_fb_size(field->type), items[i]);
}

static tn_fb_ref write_element(tn_writing *w, const tn_attr *attr, tn_dtype dtype)
{
    union {
        int64_t integer;
        double real;
    } element = {0};
    uint8_t packed[8] = {0};
    if (attr && attr->kind == TN_ATTR_FLOAT)
        tn_store_float(dtype, &element, 0, attr->real);
    else if (attr && attr->kind == TN_ATTR_INT)
        tn_store_int(dtype, &element, 0, attr->integer);
    tn_pack(dtype, w->version, &element, 1, packed);
    return tn_fb_write_raw(&w->fb, TN_FB_U8, packed, (size_t)tn_packed_size(dtype, w->version, 1),
                           8);
}

static tn_fb_ref write_list(tn_writing *w, const tn_wire_row *field, const tn_node *node)
{
    const tn_attr *attr = tn_attr_find(&node->attrs, field->name);
    if (field->kind == TN_WIRE_ELEMENT)
        return write_element(w, attr, node->inputs[0]->dtype);
    if (field->kind == TN_WIRE_FLOAT_BYTES)
        return write_element(w, attr, TN_FLOAT32);
    if (field->type == TN_FB_U8) {
        tn_bytes bytes = tn_attr_bytes(&node->attrs, field->name);
        return tn_fb_write_raw(&w->fb, TN_FB_U8, bytes.data, bytes.size, 8);
    }
    if (attr && attr->kind == TN_ATTR_FLOATS)
        return tn_fb_write_floats(&w->fb, field->type, attr->reals, attr->count);
    tn_ints list = tn_attr_ints(&node->attrs, field->name);
    check_fit(w, field, list.items, list.count);
    return tn_fb_write_ints(&w->fb, field->type, list.items, list.count);
}

static void put_field(tn_writing *w, tn_fb_draft *draft, int slot, const tn_wire_row *field,
                      const tn_node *node)
{
    const tn_attrs *attrs = &node->attrs;
    int64_t number = tn_attr_int(attrs, field->name);
    int code = 0;
    if (field->is_list) {
        tn_fb_put_ref(draft, slot, write_list(w, field, node));
    } else if (field->type == TN_FB_STRING) {
        const tn_graph *graph = tn_attr_graph(attrs, field->name);
        const char *text = graph ? w->graph_names[graph->id] : tn_attr_string(attrs, field->name);
        tn_fb_put_ref(draft, slot, tn_fb_write_string(&w->fb, text));
    } else if (field->type == TN_FB_F32) {
        tn_fb_put_float(draft, slot, field->type, tn_attr_float(attrs, field->name), 0);
    } else if (field->kind == TN_WIRE_ENUM) {
        if (!tn_wire_by_value(field->rows, w->version, number, &code))
            tn_cannot_write(w, "has no %s %" PRId64, field->name, number);
        tn_fb_put_int(draft, slot, field->type, code, 0);
    } else {
        check_fit(w, field, &number, 1);
        tn_fb_put_int(draft, slot, field->type, field->type == TN_FB_BOOL ? number != 0 : number,
                      0);
    }
}

tn_fb_ref tn_write_attributes(tn_writing *w, const tn_wire_row *fields, const tn_node *node)
{
    tn_fb_draft draft = {0};
    int slot = 0;
    for (const tn_wire_row *field = fields; field->name; field++)
        if (tn_wire_lives(field, w->version))
            put_field(w, &draft, slot++, field, node);
    if (tn_is_tosa(node, TN_TOSA_CAST) && tn_attr_int(&node->attrs, "input_unsigned"))
        w->features |= TN_FEATURE_CAST_INPUT_UNSIGNED;
    return tn_fb_write_table(&w->fb, &draft);
}
