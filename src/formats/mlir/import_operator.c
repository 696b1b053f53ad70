/* One operator: its attributes, and the sizes that MLIR lets a file leave open. */
#include <string.h>

#include "base/floats.h"
#include "builders/fold.h"
#include "formats/mlir/importer.h"
#include "formats/mlir/literals.h"
#include "tosa/check.h"
#include "tosa/open_sizes.h"

static bool import_list(tn_builder *b, tn_mlir_draft *d, const char *name, const tn_mlir_attr *attr)
{
    int64_t *items = tn_build_array(b, attr->items.count, sizeof *items);
    for (size_t i = 0; items && i < attr->items.count; i++)
        if (!tn_import_number(&attr->items.items[i], TN_INT64, &items[i]))
            return false;
    tn_set_attr(b, &d->attrs, (tn_attr){name, TN_ATTR_INTS, attr->items.count, .integers = items});
    return attr->kind == TN_MLIR_LIST;
}

/* CLAMP's bounds, which have the type of its input. */
static bool import_element(tn_builder *b, tn_mlir_draft *d, const char *name,
                           const tn_mlir_attr *attr)
{
    tn_dtype wanted = d->operands.items[0]->dtype;
    tn_dtype written = attr->type && attr->type->dtype ? attr->type->dtype : wanted;
    int64_t element = 0;
    if (!tn_import_number(attr, written, &element) ||
        tn_dtype_is_float(written) != tn_dtype_is_float(wanted))
        return false;
    if (tn_dtype_is_float(wanted))
        tn_set_float(b, &d->attrs, name, tn_load_float(written, &element, 0));
    else if (tn_dtype_bits(written) == tn_dtype_bits(wanted))
        tn_set_int(b, &d->attrs, name, tn_load_int(wanted, &element, 0));
    else
        tn_set_int(b, &d->attrs, name, tn_load_int(written, &element, 0));
    return true;
}

/* The value of an attribute that the IR holds as one integer. */
static bool integer_of(const tn_wire_row *field, const tn_mlir_attr *attr, int64_t *value)
{
    if (field->rows == tn_wire_dtypes) {
        *value = attr->kind == TN_MLIR_TYPE ? attr->type->dtype : TN_DTYPE_NONE;
        return *value != TN_DTYPE_NONE;
    }
    if (field->kind == TN_WIRE_ENUM) {
        bool is_word = attr->kind == TN_MLIR_WORD || attr->kind == TN_MLIR_STRING;
        *value = is_word ? tn_spec_member_value(field, attr->text) : 0;
        return *value != 0;
    }
    if (field->type != TN_FB_BOOL)
        return tn_import_number(attr, TN_INT64, value);
    uint8_t flag = 0;
    bool good = tn_import_number(attr, TN_BOOL, &flag);
    *value = flag;
    return good;
}

static bool import_attr(tn_builder *b, tn_mlir_draft *d, const tn_wire_row *field,
                        const tn_mlir_attr *attr)
{
    if (field->kind == TN_WIRE_ELEMENT)
        return import_element(b, d, field->name, attr);
    if (field->type == TN_FB_STRING || field->type == TN_FB_U8) {
        if (attr->kind == TN_MLIR_STRING && field->is_list)
            tn_set_bytes(b, &d->attrs, field->name,
                         (tn_bytes){(const uint8_t *)attr->text, attr->length});
        else if (attr->kind == TN_MLIR_STRING)
            tn_set_string(b, &d->attrs, field->name, attr->text);
        return attr->kind == TN_MLIR_STRING;
    }
    if (field->is_list)
        return import_list(b, d, field->name, attr);
    int64_t value = 0;
    bool good = integer_of(field, attr, &value);
    tn_set_int(b, &d->attrs, field->name, value);
    return good;
}

static const char *wanted_for(const tn_wire_row *field)
{
    if (field->kind == TN_WIRE_ELEMENT)
        return "a number of the input's type";
    if (field->kind == TN_WIRE_ENUM)
        return field->rows == tn_wire_dtypes ? "an element type" : "one of its named values";
    if (field->type == TN_FB_STRING || field->type == TN_FB_U8)
        return "a string";
    if (field->type == TN_FB_BOOL)
        return "true or false";
    return field->is_list ? "a list of integers" : "an integer";
}

static void import_attrs(tn_mlir_importer *im, tn_mlir_draft *d)
{
    const tn_mlir_op *op = d->op;
    tn_tosa_id id = d->id;
    for (const tn_wire_row *field = tn_spec_first_attr(id); field && im->b.status == TN_OK;
         field = tn_spec_next_attr(field)) {
        if (tn_attr_find(&d->attrs, field->name))
            continue;
        bool is_nan_mode = strcmp(field->name, "nan_mode") == 0;
        bool has_default = is_nan_mode || id == TN_TOSA_CAST || !strcmp(field->name, "local_bound");
        if (has_default && !tn_mlir_find(&op->attrs, field->name)) {
            tn_set_int(&im->b, &d->attrs, field->name, is_nan_mode ? TN_NAN_PROPAGATE : false);
            continue;
        }
        const tn_mlir_attr *attr = tn_import_need(im, op, field->name, NULL);
        if (attr && !import_attr(&im->b, d, field, attr))
            tn_import_fail(im, attr->place, TN_BAD_FILE, "%s of %s must be %s", field->name,
                           op->name, wanted_for(field));
    }
}

/* MLIR writes the zero point of an unsigned tensor without a sign. */
static void match_zero_point(tn_builder *b, tn_value **zero_point, tn_dtype dtype)
{
    const tn_value *old = *zero_point;
    if (tn_dtype_is_unsigned(dtype) && old->dtype != dtype && tn_value_is_constant(old) &&
        tn_dtype_is_integer(old->dtype) && tn_dtype_bits(old->dtype) == tn_dtype_bits(dtype) &&
        tn_dtype_bits(dtype) >= 8)
        *zero_point = tn_build_constant(b, dtype, &old->shape, old->data);
}

static void infer_results(tn_mlir_importer *im, const tn_mlir_op *op, tn_node *node)
{
    tn_tosa_infer(&im->b, node);
    if (im->b.status != TN_OK)
        tn_error_within(im->b.err, "%s", op->name);
    for (size_t i = 0; i < node->output_count; i++)
        tn_import_expect_type(im, op->result_types.items[i], node->outputs[i], "the result");
}

/* Later sizes may depend on a shape operator's result, so it becomes a constant at once. */
static void fold_shape(tn_mlir_importer *im, const tn_mlir_op *op, tn_node *node)
{
    if (!tn_has_known_inputs(node))
        return;
    infer_results(im, op, node);
    if (tn_fold_shape(&im->b, node))
        im->b.graph->node_count--;
}

static bool has_counts(tn_mlir_importer *im, const tn_mlir_op *op, const tn_tosa_info *info,
                       size_t inputs, size_t outputs)
{
    if (info->input_count != TN_LIST && inputs != (size_t)info->input_count)
        tn_import_fail(im, op->place, TN_INVALID_MODEL,
                       "%s has %zu operands; in TOSA 1.0 it has %d", op->name, inputs,
                       info->input_count);
    if (info->output_count != TN_LIST && outputs != (size_t)info->output_count)
        tn_import_fail(im, op->place, TN_INVALID_MODEL, "%s has %zu results; in TOSA 1.0 it has %d",
                       op->name, outputs, info->output_count);
    return im->b.status == TN_OK;
}

void tn_import_operator(tn_mlir_importer *im, const tn_mlir_op *op, tn_tosa_id id,
                        tn_mlir_values operands, tn_mlir_values results)
{
    tn_builder *b = &im->b;
    tn_mlir_draft d = {op, id, operands};
    if (tn_import_ok(im) && tn_mlir_is_old(im->file))
        tn_upgrade_operands(im, &d);
    if (!has_counts(im, op, tn_tosa_info_of(id), d.operands.count, results.count))
        return;
    import_attrs(im, &d);
    if (tn_import_ok(im) && tn_mlir_is_old(im->file))
        tn_upgrade_window(im, &d);
    bool is_static = true;
    for (size_t i = 0; i < results.count; i++) {
        results.items[i] = tn_import_value(im, op->result_types.items[i], NULL);
        is_static = is_static && tn_import_is_static(op->result_types.items[i]);
    }
    tn_node *node = tn_build_node(b, tn_tosa_op(id), d.operands.items, d.operands.count,
                                  results.items, results.count);
    if (b->status != TN_OK)
        return;
    node->attrs = d.attrs;
    tn_tosa_close_sizes(b, node);
    if (id == TN_TOSA_RESCALE) {
        match_zero_point(b, &node->inputs[3], node->inputs[0]->dtype);
        match_zero_point(b, &node->inputs[4], node->outputs[0]->dtype);
    }
    if (tn_tosa_has(node, TN_SHAPE_OPERATOR) && results.count == 1)
        fold_shape(im, op, node);
    else if (!is_static && id != TN_TOSA_CUSTOM && b->status == TN_OK)
        infer_results(im, op, node);
}
