/* Values from types, constants and variables. */
#include <string.h>

#include "base/numbers.h"
#include "formats/mlir/importer.h"
#include "formats/mlir/literals.h"

static int shown_length(const tn_mlir_type *type)
{
    return (int)tn_min((int64_t)type->length, 100);
}

bool tn_import_is_static(const tn_mlir_type *type)
{
    for (int axis = 0; axis < type->rank; axis++)
        if (type->dims[axis] == TN_MLIR_DYNAMIC)
            return false;
    return type->rank != TN_MLIR_UNRANKED;
}

static tn_shape shape_of(const tn_mlir_type *type, const tn_shape *given)
{
    if (type->rank == TN_MLIR_UNRANKED)
        return given ? *given : (tn_shape){0};
    tn_shape shape = {type->rank};
    for (int axis = 0; axis < type->rank; axis++) {
        int64_t open_size = given && axis < given->rank ? given->dims[axis] : 1;
        shape.dims[axis] = type->dims[axis] == TN_MLIR_DYNAMIC ? open_size : type->dims[axis];
    }
    return shape;
}

static void copy_quant(tn_mlir_importer *im, const tn_mlir_type *type, tn_value *value)
{
    const tn_quant *quant = &type->quant;
    if (quant->count > 1 && (quant->axis >= type->rank || !tn_import_is_static(type) ||
                             type->dims[quant->axis] != (int64_t)quant->count))
        return; /* the arithmetic never uses scales, so ones that fit no axis are dropped */
    float *scales = tn_build_array(&im->b, quant->count, sizeof *scales);
    int64_t *zero_points = tn_build_array(&im->b, quant->count, sizeof *zero_points);
    if (!scales || !zero_points)
        return;
    memcpy(scales, quant->scales, quant->count * sizeof *scales);
    memcpy(zero_points, quant->zero_points, quant->count * sizeof *zero_points);
    value->quant =
        (tn_quant){quant->count, scales, zero_points, quant->count > 1 ? quant->axis : 0};
}

tn_value *tn_import_value(tn_mlir_importer *im, const tn_mlir_type *type, const tn_shape *shape)
{
    if (type->kind != TN_MLIR_TENSOR_TYPE)
        return tn_import_fail(im, type->place, TN_UNSUPPORTED,
                              "TOSA has no type %.*s; wanted a tensor or a !tosa.shape",
                              shown_length(type), type->place.at);
    tn_shape bound = shape_of(type, shape);
    tn_value *value = tn_build_value(&im->b, type->dtype, &bound);
    if (type->block_size && tn_dtype_size(type->dtype) != 1)
        return tn_import_fail(im, type->place, TN_INVALID_MODEL, "%s cannot be block-scaled",
                              tn_dtype_label(type->dtype));
    value->block_size = type->block_size;
    if (type->quant.count)
        copy_quant(im, type, value);
    return value;
}

void tn_import_expect_type(tn_mlir_importer *im, const tn_mlir_type *type, const tn_value *value,
                           const char *what)
{
    tn_shape shape = shape_of(type, &value->shape);
    if (type->kind != TN_MLIR_TENSOR_TYPE || type->dtype != value->dtype ||
        !tn_shape_equal(&shape, &value->shape))
        tn_import_fail(im, type->place, TN_INVALID_MODEL, "%.80s is %s %s, but is written as %.*s",
                       what, tn_dtype_label(value->dtype), tn_shape_text(&value->shape).text,
                       shown_length(type), type->place.at);
}

tn_value *tn_import_constant(tn_mlir_importer *im, const tn_mlir_attr *attr,
                             const tn_mlir_type *type)
{
    bool is_resource = attr->kind == TN_MLIR_RESOURCE;
    if ((attr->kind != TN_MLIR_DENSE && attr->kind != TN_MLIR_SPARSE && !is_resource) ||
        !attr->type || attr->type->kind != TN_MLIR_TENSOR_TYPE || !tn_import_is_static(attr->type))
        return tn_import_fail(im, attr->place, TN_UNSUPPORTED,
                              "expected dense<...>, sparse<...> or dense_resource<...>, and a "
                              "tensor type of numbers with every size given");
    tn_shape shape = shape_of(attr->type, NULL);
    tn_value *value = tn_import_value(im, type, &shape);
    /* A quantised constant's elements are written without their sign, and a shape's as a tensor. */
    if (tn_dtype_bits(attr->type->dtype) != tn_dtype_bits(value->dtype) ||
        tn_dtype_is_float(attr->type->dtype) || tn_dtype_is_float(value->dtype) ||
        !tn_shape_equal(&shape, &value->shape))
        tn_import_expect_type(im, attr->type, value, "the constant");
    if (is_resource && !tn_name_map_get(&im->file->resources, attr->text)) {
        value->is_elided = tn_import_ok(im);
        return value;
    }
    const tn_mlir_place *scales = &attr->type->block_scales;
    if (value->block_size ? !scales->at : attr->type->block_size)
        return tn_import_fail(im, attr->place, TN_INVALID_MODEL,
                              "a block-scaled constant has a block-scaled result, and lists its "
                              "scales in the type of its values");
    if (tn_value_bytes(value) > im->bytes_left)
        return tn_import_fail(im, attr->place, TN_LIMIT,
                              "the constants take 2 GiB more than the text that holds them");
    im->bytes_left -= tn_value_bytes(value);
    char *data = tn_build_array(&im->b, tn_value_bytes(value), 1);
    if (!data)
        return value;
    size_t count = tn_value_count(value);
    tn_status status =
        tn_mlir_store_elements(im->file, attr, attr->type->dtype, &shape, data, im->b.err);
    if (status == TN_OK && value->block_size)
        status = tn_mlir_store_scales(im->file, scales, tn_value_bytes(value) - count, data + count,
                                      im->b.err);
    im->placed = !tn_build_check(&im->b, status);
    value->data = data;
    return value;
}

const tn_mlir_attr *tn_import_need(tn_mlir_importer *im, const tn_mlir_op *op, const char *name,
                                   const char *older_name)
{
    const tn_mlir_attr *attr = tn_mlir_find(&op->attrs, name);
    if (!attr && older_name)
        attr = tn_mlir_find(&op->attrs, older_name);
    if (!attr)
        tn_import_fail(im, op->place, TN_BAD_FILE, "%s lacks the attribute %s", op->name, name);
    for (size_t i = 0; attr && i < op->attrs.count; i++) {
        const tn_mlir_attr *other = &op->attrs.items[i];
        if (other != attr && other->name && strcmp(other->name, attr->name) == 0)
            tn_import_fail(im, other->place, TN_BAD_FILE, "%s has the attribute %s twice", op->name,
                           attr->name);
    }
    return attr;
}

/* The generic syntax gives a variable's element type and its shape apart. */
static tn_value *blank_variable(tn_mlir_importer *im, const tn_mlir_op *op,
                                const tn_mlir_type *declared)
{
    const tn_mlir_attr *sizes = tn_mlir_find(&op->attrs, "var_shape");
    if (declared->kind != TN_MLIR_ELEMENT_TYPE || !sizes || !sizes->type)
        return tn_import_value(im, declared, NULL);
    tn_value *dims = tn_import_constant(im, sizes, sizes->type);
    if (dims->dtype != TN_SHAPE || tn_value_count(dims) > TN_MAX_RANK)
        return tn_import_fail(im, sizes->place, TN_BAD_FILE, "var_shape is not a list of sizes");
    tn_mlir_type type = *declared;
    type.kind = TN_MLIR_TENSOR_TYPE;
    type.dims = dims->data;
    type.rank = dims->data ? (int)tn_value_count(dims) : 0;
    return tn_import_value(im, &type, NULL);
}

void tn_import_variable(tn_mlir_importer *im, const tn_mlir_op *op)
{
    const tn_mlir_attr *name = tn_import_need(im, op, "sym_name", "name");
    const tn_mlir_attr *typed = tn_import_need(im, op, "initial_value", "type");
    if (!name || !typed)
        return;
    if (name->kind != TN_MLIR_STRING || !typed->type) {
        tn_import_fail(im, op->place, TN_BAD_FILE, "a variable needs a type and a name");
        return;
    }
    tn_value *variable = typed->kind == TN_MLIR_TYPE ? blank_variable(im, op, typed->type)
                                                     : tn_import_constant(im, typed, typed->type);
    variable->is_variable = true;
    variable->name = tn_import_full_name(im, op, name->text);
    tn_import_declare(im, &im->variables, op, name->text, variable);
}
