/* An attribute table becomes a node's attributes, a field at a time. */
#include <string.h>

#include "base/floats.h"
#include "formats/flatbuffer_fields.h"
#include "formats/tosa/dating.h"
#include "formats/tosa/packing.h"
#include "formats/tosa/reading.h"

static void read_element(tn_reading *r, const char *name, tn_bytes bytes, tn_dtype dtype,
                         tn_attrs *attrs)
{
    tn_tosa_version packing = r->version;
    if (tn_dtype_is_float(dtype) && r->version == TN_V0_100_BYTES) {
        packing = TN_V1_RC0;
        dtype = tn_holds_narrow_floats(bytes, 1) ? dtype : TN_FLOAT32;
    }
    if (bytes.size < tn_packed_size(dtype, packing, 1)) {
        TN_READ_FAIL(r, TN_INVALID_MODEL, "%s has %zu bytes, too few for a %s value", name,
                     bytes.size, tn_dtype_label(dtype));
        return;
    }
    union {
        int64_t integer;
        double real;
    } element = {0};
    tn_unpack(dtype, packing, bytes.data, 1, &element);
    if (tn_dtype_is_float(dtype))
        tn_set_float(&r->b, attrs, name, tn_load_float(dtype, &element, 0));
    else
        tn_set_int(&r->b, attrs, name, tn_load_int(dtype, &element, 0));
}

static void read_field(tn_reading *r, tn_fb_table table, int slot, const tn_wire_row *field,
                       const tn_value *first_input, tn_attrs *attrs)
{
    /* A block size is its own code, so the checker can judge one that the schema lacks. */
    if (field->kind == TN_WIRE_ENUM && strcmp(field->name, "block_size") != 0) {
        int64_t code = tn_fb_int(table, slot, field->type, 0);
        tn_set_int(&r->b, attrs, field->name, tn_read_enum(r, field->rows, code, field->name));
    } else if (field->kind == TN_WIRE_ELEMENT || field->kind == TN_WIRE_FLOAT_BYTES) {
        tn_bytes bytes = tn_fb_bytes(tn_fb_list(table, slot, TN_FB_U8));
        if (bytes.size && first_input)
            read_element(r, field->name, bytes,
                         field->kind == TN_WIRE_ELEMENT ? first_input->dtype : TN_FLOAT32, attrs);
    } else {
        tn_fb_field plain[2] = {{field->name, slot, field->type, field->is_list, field->value}};
        bool is_table = strcmp(field->name, "table") == 0;
        if (is_table && tn_tosa_within(r->version, TN_V0_30, TN_V0_80_0) &&
            tn_table_is_int32(table))
            plain[0].type = TN_FB_I32;
        tn_fb_read_fields(&r->b, table, plain, attrs);
    }
}

void tn_read_attributes(tn_reading *r, tn_fb_table table, const tn_wire_row *fields,
                        const tn_value *first_input, tn_attrs *attrs)
{
    int slot = 0;
    for (const tn_wire_row *field = fields; field->name && tn_reading_ok(r); field++)
        if (tn_wire_lives(field, r->version))
            read_field(r, table, slot++, field, first_input, attrs);

    /* Writers leave out a field that has its default, so one that is there changes the meaning. */
    for (; slot < TN_FB_MAX_PROBED_SLOTS && r->version == TN_V1_1; slot++)
        if (tn_fb_has(table, slot))
            TN_READ_FAIL(
                r, TN_UNSUPPORTED,
                "attribute field %d is unknown to Tenon; the file may be from a newer writer",
                slot);
}
