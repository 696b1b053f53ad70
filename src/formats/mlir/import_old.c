/* The dialect from before TOSA 1.0, as TensorFlow 2.18 and MLIR 20 print it. Its operators moved
 * their attributes to operands one at a time, so each step goes by what an operation has. */
#include <string.h>

#include "base/floats.h"
#include "base/numbers.h"
#include "formats/mlir/importer.h"

static bool has(const tn_mlir_op *op, const char *name)
{
    return tn_mlir_find(&op->attrs, name) != NULL;
}

void tn_mlir_date(tn_mlir_file *file, const tn_mlir_op *op)
{
    static const char *const retired[] = {"tosa.fully_connected", "tosa.div", "tosa.reduce_prod"};
    static const char *const moved[] = {
        "quantization_info", "new_shape", "multiples", "start", "shift", "border",
        "input_zp",          "input1_zp", "weight_zp", "a_zp"};
    for (size_t i = 0; i < TN_COUNT_OF(retired); i++)
        file->has_old_names |= tn_mlir_is(op, retired[i]);
    tn_tosa_id id = tn_mlir_op_id(op->name);
    if (id == TN_TOSA_OP_COUNT)
        return;
    if (id == TN_TOSA_CONST || id == TN_TOSA_CONST_SHAPE) {
        file->has_new_constants |= has(op, "values");
        file->has_old_names |= !has(op, "values") && has(op, "value");
    }
    file->has_old_names |= id == TN_TOSA_CLAMP && (has(op, "min_int") || has(op, "min_fp"));
    if (id == TN_TOSA_VARIABLE_READ || id == TN_TOSA_VARIABLE_WRITE)
        return;
    bool is_short = (int)op->operands.count < tn_tosa_info_of(id)->input_count;
    for (size_t i = 0; is_short && i < TN_COUNT_OF(moved); i++)
        file->has_old_names |= has(op, moved[i]);
    file->has_old_counts |= is_short || (id == TN_TOSA_TRANSPOSE && op->operands.count == 2);
}

static void add_operand(tn_mlir_importer *im, tn_mlir_draft *d, tn_value *value)
{
    tn_mlir_values longer = tn_import_new_values(im, d->operands.count + 1);
    for (size_t i = 0; i < longer.count; i++)
        longer.items[i] = i < d->operands.count ? d->operands.items[i] : value;
    if (longer.count)
        d->operands = longer;
}

static tn_value *filled(tn_builder *b, tn_dtype dtype, int64_t number)
{
    void *data;
    tn_value *constant = tn_build_blank_constant(b, dtype, &TN_SHAPE_OF(1), &data);
    if (data && tn_dtype_is_float(dtype))
        tn_store_float(dtype, data, 0, (double)number);
    else if (data && dtype != TN_COMPLEX64)
        tn_store_int(dtype, data, 0, number);
    return constant;
}

static tn_value *shape_operand(tn_builder *b, const tn_shape *shape)
{
    return tn_build_int_list(b, TN_SHAPE, shape->dims, (size_t)shape->rank);
}

/* `shape` has as many elements as x. */
static tn_value *reshaped(tn_builder *b, tn_value *x, const tn_shape *shape)
{
    if (tn_shape_equal(&x->shape, shape))
        return x;
    if (tn_value_is_constant(x) && !x->block_size)
        return tn_build_constant(b, x->dtype, shape, x->data);
    return tn_build_op(b, tn_tosa_op(TN_TOSA_RESHAPE), TN_VALUES(x, shape_operand(b, shape)),
                       x->dtype, shape);
}

static int64_t number_in(tn_mlir_importer *im, const tn_mlir_op *op, const tn_mlir_attr *attr,
                         int64_t least, int64_t most)
{
    int64_t number = 0;
    if (attr && (!tn_import_number(attr, TN_INT64, &number) || number < least || number > most))
        tn_import_fail(im, attr->place, TN_BAD_FILE, "%s wants an integer from %lld to %lld here",
                       op->name, (long long)least, (long long)most);
    return number;
}

static bool flag(tn_mlir_importer *im, const tn_mlir_op *op, const char *name)
{
    const tn_mlir_attr *attr = tn_mlir_find(&op->attrs, name);
    uint8_t is_set = 0;
    if (attr && !tn_import_number(attr, TN_BOOL, &is_set))
        tn_import_fail(im, attr->place, TN_BAD_FILE, "%s of %s must be true or false", name,
                       op->name);
    return is_set;
}

/* An absent zero point is 0. */
static void add_zero_point(tn_mlir_importer *im, tn_mlir_draft *d, const char *name, tn_dtype dtype,
                           bool is_unsigned)
{
    const tn_mlir_attr *info = tn_mlir_find(&d->op->attrs, "quantization_info");
    if (info && info->kind != TN_MLIR_DICT)
        tn_import_fail(im, info->place, TN_BAD_FILE, "quantization_info must name zero points");
    const tn_mlir_attr *attr = tn_mlir_find(info ? &info->items : &d->op->attrs, name);
    bool is_integer = tn_dtype_is_integer(dtype);
    int64_t least = is_integer ? tn_dtype_min(dtype) : 0,
            most = is_integer ? tn_dtype_max(dtype) : 0;
    if (is_unsigned && tn_dtype_bits(dtype) < 64)
        most -= least;
    add_operand(im, d, filled(&im->b, dtype, number_in(im, d->op, attr, least, most)));
}

static void add_list(tn_mlir_importer *im, tn_mlir_draft *d, const char *name, tn_dtype dtype)
{
    const tn_mlir_attr *list = tn_import_need(im, d->op, name, NULL);
    if (list && list->kind != TN_MLIR_LIST)
        tn_import_fail(im, list->place, TN_BAD_FILE, "%s of %s must be a list of integers", name,
                       d->op->name);
    size_t count = list ? list->items.count : 0;
    int64_t *items = tn_build_array(&im->b, count, sizeof *items);
    for (size_t i = 0; items && i < count; i++)
        items[i] =
            number_in(im, d->op, &list->items.items[i], tn_dtype_min(dtype), tn_dtype_max(dtype));
    if (items)
        add_operand(im, d, tn_build_int_list(&im->b, dtype, items, count));
}

/* What a tensor holds where 1.0 has a shape or an attribute. */
static tn_ints contents_of(tn_mlir_importer *im, const tn_mlir_draft *d, size_t operand)
{
    const tn_value *list = d->operands.items[operand];
    size_t count = tn_value_count(list);
    if (!tn_value_is_constant(list) || !tn_dtype_is_integer(list->dtype) ||
        count > 2 * (size_t)TN_MAX_RANK)
        tn_import_fail(im, d->op->place, TN_UNSUPPORTED,
                       "operand %zu of %s must be a short constant of integers", operand,
                       d->op->name);
    int64_t *items = tn_build_array(&im->b, count, sizeof *items);
    for (size_t i = 0; items && i < count; i++)
        items[i] = tn_constant_int(list, i);
    return (tn_ints){items, items ? count : 0};
}

static void upgrade_pad(tn_mlir_importer *im, tn_mlir_draft *d)
{
    tn_value **in = d->operands.items;
    if (in[1]->dtype != TN_SHAPE) {
        tn_ints padding = contents_of(im, d, 1);
        in[1] = tn_build_int_list(&im->b, TN_SHAPE, padding.items, padding.count);
    }
    if (d->operands.count == 2)
        add_zero_point(im, d, "input_zp", in[0]->dtype, false);
    else if (in[2]->shape.rank == 0)
        in[2] = reshaped(&im->b, in[2], &TN_SHAPE_OF(1));
}

/* The bounds were wider than the tensor's type. */
static void upgrade_clamp(tn_mlir_importer *im, tn_mlir_draft *d)
{
    static const char *const names[2][3] = {{"min_val", "min_int", "min_fp"},
                                            {"max_val", "max_int", "max_fp"}};
    tn_dtype dtype = d->operands.items[0]->dtype;
    for (size_t i = 0; i < 2 && !has(d->op, "min_val"); i++) {
        bool is_float = tn_dtype_is_float(dtype);
        const tn_mlir_attr *attr = tn_import_need(im, d->op, names[i][1 + is_float], NULL);
        if (attr && !is_float) {
            int64_t bound = number_in(im, d->op, attr, INT64_MIN, INT64_MAX);
            tn_set_int(&im->b, &d->attrs, names[i][0],
                       i ? tn_min(bound, tn_dtype_max(dtype)) : tn_max(bound, tn_dtype_min(dtype)));
        } else if (attr) {
            tn_dtype written = attr->type && attr->type->dtype ? attr->type->dtype : TN_FLOAT32;
            int64_t bits = 0;
            if (!tn_dtype_is_float(written) || !tn_import_number(attr, written, &bits))
                tn_import_fail(im, attr->place, TN_BAD_FILE, "%s must be a float", names[i][2]);
            else
                tn_set_float(&im->b, &d->attrs, names[i][0],
                             tn_round_float(dtype, tn_load_float(written, &bits, 0)));
        }
    }
}

static void upgrade_rescale(tn_mlir_importer *im, tn_mlir_draft *d)
{
    tn_dtype from = d->operands.items[0]->dtype, to = d->op->result_types.items[0]->dtype;
    bool scale32 = flag(im, d->op, "scale32");
    bool from_unsigned = flag(im, d->op, "input_unsigned") || tn_dtype_is_unsigned(from);
    bool to_unsigned = flag(im, d->op, "output_unsigned") || tn_dtype_is_unsigned(to);
    if (d->operands.count == 1) {
        add_list(im, d, "multiplier", scale32 ? TN_INT32 : TN_INT16);
        add_list(im, d, "shift", TN_INT8);
    }
    if (d->operands.count == 3) {
        add_zero_point(im, d, "input_zp", from, from_unsigned);
        add_zero_point(im, d, "output_zp", to, to_unsigned);
    }
    tn_set_int(&im->b, &d->attrs, "input_unsigned", from_unsigned);
    tn_set_int(&im->b, &d->attrs, "output_unsigned", to_unsigned);
    if (has(d->op, "double_round"))
        tn_set_int(&im->b, &d->attrs, "rounding_mode",
                   scale32 && flag(im, d->op, "double_round") ? TN_DOUBLE_ROUND : TN_SINGLE_ROUND);
}

/* The dialect broadcast a lower rank as NumPy does. */
static void equalise_ranks(tn_builder *b, tn_value **values, size_t count)
{
    int rank = 0;
    for (size_t i = 0; i < count; i++)
        rank = (int)tn_max(rank, values[i]->shape.rank);
    for (size_t i = 0; i < count; i++) {
        tn_shape shape = {rank};
        for (int axis = 0, added = rank - values[i]->shape.rank; axis < rank; axis++)
            shape.dims[axis] = axis < added ? 1 : values[i]->shape.dims[axis - added];
        values[i] = reshaped(b, values[i], &shape);
    }
}

static void default_accumulator(tn_mlir_importer *im, tn_mlir_draft *d, tn_dtype integers)
{
    if (!has(d->op, "acc_type"))
        tn_set_int(&im->b, &d->attrs, "acc_type",
                   tn_dtype_is_float(d->operands.items[0]->dtype) ? TN_FLOAT32 : integers);
}

static void upgrade_convolution(tn_mlir_importer *im, tn_mlir_draft *d)
{
    default_accumulator(im, d, d->op->result_types.items[0]->dtype);
    if (d->operands.count != 3)
        return;
    add_zero_point(im, d, "input_zp", d->operands.items[0]->dtype, false);
    add_zero_point(im, d, "weight_zp", d->operands.items[1]->dtype, false);
}

/* The operators that had their input alone. */
static void upgrade_unary(tn_mlir_importer *im, tn_mlir_draft *d)
{
    static const struct {
        tn_tosa_id id;
        const char *names[4];
    } shapes[] = {{TN_TOSA_RESHAPE, {"new_shape"}},
                  {TN_TOSA_SLICE, {"start", "size"}},
                  {TN_TOSA_TILE, {"multiples"}},
                  {TN_TOSA_RESIZE, {"scale", "offset", "border"}}};
    for (size_t i = 0; i < TN_COUNT_OF(shapes); i++)
        for (const char *const *name = shapes[i].names; shapes[i].id == d->id && *name; name++)
            add_list(im, d, *name, TN_SHAPE);
    if (d->id == TN_TOSA_AVG_POOL2D || d->id == TN_TOSA_NEGATE) {
        tn_dtype dtype = d->operands.items[0]->dtype;
        add_zero_point(im, d, has(d->op, "input1_zp") ? "input1_zp" : "input_zp", dtype, false);
        add_zero_point(im, d, "output_zp", dtype, false);
    }
    if (d->id == TN_TOSA_AVG_POOL2D)
        default_accumulator(im, d, TN_INT32);
}

void tn_upgrade_operands(tn_mlir_importer *im, tn_mlir_draft *d)
{
    tn_builder *b = &im->b;
    tn_value **in = d->operands.items;
    size_t count = d->operands.count;
    if (!count || d->op->result_types.count != 1 ||
        d->op->result_types.items[0]->kind != TN_MLIR_TENSOR_TYPE)
        return;
    switch (d->id) {
    case TN_TOSA_CONV2D:
    case TN_TOSA_CONV3D:
    case TN_TOSA_DEPTHWISE_CONV2D:
    case TN_TOSA_TRANSPOSE_CONV2D: upgrade_convolution(im, d); return;
    case TN_TOSA_CLAMP: upgrade_clamp(im, d); return;
    case TN_TOSA_RESCALE: upgrade_rescale(im, d); return;
    case TN_TOSA_TABLE: return;
    default: break;
    }
    if (count == 1) {
        upgrade_unary(im, d);
    } else if (d->id == TN_TOSA_PAD) {
        upgrade_pad(im, d);
    } else if (d->id == TN_TOSA_MATMUL && count == 2) {
        add_zero_point(im, d, "a_zp", in[0]->dtype, false);
        add_zero_point(im, d, "b_zp", in[1]->dtype, false);
    } else if (d->id == TN_TOSA_TRANSPOSE && count == 2) {
        tn_ints perms = contents_of(im, d, 1);
        tn_set_ints(b, &d->attrs, "perms", perms.items, perms.count);
        d->operands.count = 1;
    } else if (d->id == TN_TOSA_MUL) {
        equalise_ranks(b, in, 2);
        int64_t shift = number_in(im, d->op, tn_mlir_find(&d->op->attrs, "shift"), 0, INT8_MAX);
        if (count == 2)
            add_operand(im, d, filled(b, TN_INT8, shift));
    } else if (tn_tosa_info_of(d->id)->traits & TN_ELEMENTWISE && d->id != TN_TOSA_NEGATE) {
        equalise_ranks(b, in, count);
    }
}

enum {
    LARGEST = 1 << 30 /* size, stride or pad that the sums below take; the checker has the rest */
};

/* Copies a list of `count` numbers, none of them below `least`. */
static bool copy_list(const tn_attrs *attrs, const char *name, size_t count, int64_t least,
                      int64_t *items)
{
    tn_ints list = tn_attr_ints(attrs, name);
    for (size_t i = 0; list.count == count && i < count; i++)
        if ((items[i] = list.items[i]) < least || items[i] > LARGEST)
            return false;
    return list.count == count;
}

/* A window could stop short of the padded input. 1.0 wants what it never reaches taken off. */
static void trim_unreached(tn_builder *b, tn_mlir_draft *d, bool is_pool)
{
    size_t axes = d->id == TN_TOSA_CONV3D ? 3 : 2;
    tn_value *x = d->operands.items[0];
    int64_t pad[6], stride[3], kernel[3], dilation[3] = {1, 1, 1};
    if (x->shape.rank != (int)axes + 2 || !copy_list(&d->attrs, "pad", 2 * axes, 0, pad) ||
        !copy_list(&d->attrs, "stride", axes, 1, stride) ||
        !copy_list(&d->attrs, is_pool ? "kernel" : "dilation", axes, 1,
                   is_pool ? kernel : dilation) ||
        (!is_pool && d->operands.items[1]->shape.rank != x->shape.rank))
        return;
    tn_shape reached = x->shape;
    for (size_t i = 0; i < axes; i++) {
        if (!is_pool)
            kernel[i] = d->operands.items[1]->shape.dims[i + (d->id != TN_TOSA_DEPTHWISE_CONV2D)];
        if (kernel[i] > LARGEST || reached.dims[1 + i] > LARGEST)
            return;
        int64_t room =
            reached.dims[1 + i] + pad[2 * i] + pad[2 * i + 1] - (kernel[i] - 1) * dilation[i] - 1;
        int64_t unreached = tn_max(room, 0) % stride[i];
        reached.dims[1 + i] -= tn_max(unreached - pad[2 * i + 1], 0);
        pad[2 * i + 1] = tn_max(pad[2 * i + 1] - unreached, 0);
    }
    tn_set_ints(b, &d->attrs, "pad", pad, 2 * axes);
    if (!tn_shape_equal(&reached, &x->shape))
        d->operands.items[0] = tn_build_op(
            b, tn_tosa_op(TN_TOSA_SLICE),
            TN_VALUES(x, shape_operand(b, &(tn_shape){reached.rank}), shape_operand(b, &reached)),
            x->dtype, &reached);
}

/* out_pad was at first taken off and later added, and the stated size has the last word. */
static void settle_out_pad(tn_mlir_importer *im, tn_mlir_draft *d)
{
    const tn_shape *x = &d->operands.items[0]->shape, *weight = &d->operands.items[1]->shape;
    const tn_mlir_type *result = d->op->result_types.items[0];
    const tn_mlir_attr *stated = tn_mlir_find(&d->op->attrs, "out_shape");
    const tn_mlir_attr *dilation = tn_mlir_find(&d->op->attrs, "dilation");
    for (size_t i = 0; dilation && i < dilation->items.count; i++)
        number_in(im, d->op, &dilation->items.items[i], 1, 1);
    int64_t pad[4], stride[2];
    if (!stated || stated->items.count != 4 || x->rank != 4 || weight->rank != 4 ||
        !copy_list(&d->attrs, "out_pad", 4, -LARGEST, pad) ||
        !copy_list(&d->attrs, "stride", 2, 1, stride))
        return;
    for (size_t i = 0; i < 2 && x->dims[1 + i] <= LARGEST && weight->dims[1 + i] <= LARGEST; i++) {
        int64_t size = result->rank == 4 && result->dims[1 + i] >= 0
                           ? result->dims[1 + i]
                           : number_in(im, d->op, &stated->items.items[1 + i], INT64_MIN, LARGEST);
        int64_t *ends = &pad[2 * i], whole = (x->dims[1 + i] - 1) * stride[i] + weight->dims[1 + i];
        if (size == whole - ends[0] - ends[1] && ends[0] >= 0 && ends[1] >= 0) {
            ends[0] = -ends[0];
            ends[1] = -ends[1];
        } else if (size > whole && size <= LARGEST && !ends[0] && !ends[1]) {
            ends[1] = size - whole;
        }
    }
    tn_set_ints(&im->b, &d->attrs, "out_pad", pad, 4);
}

void tn_upgrade_window(tn_mlir_importer *im, tn_mlir_draft *d)
{
    if (d->id == TN_TOSA_TRANSPOSE_CONV2D)
        settle_out_pad(im, d);
    else if (d->id == TN_TOSA_AVG_POOL2D || d->id == TN_TOSA_MAX_POOL2D)
        trim_unreached(&im->b, d, true);
    else if (d->id == TN_TOSA_CONV2D || d->id == TN_TOSA_CONV3D ||
             d->id == TN_TOSA_DEPTHWISE_CONV2D)
        trim_unreached(&im->b, d, false);
}

void tn_import_fully_connected(tn_mlir_importer *im, const tn_mlir_op *op, tn_mlir_values operands,
                               tn_mlir_values results)
{
    tn_builder *b = &im->b;
    tn_value **in = operands.items;
    if (operands.count != 3 || results.count != 1 || in[0]->shape.rank != 2 ||
        in[1]->shape.rank != 2) {
        tn_import_fail(im, op->place, TN_INVALID_MODEL,
                       "%s takes two matrices and a bias, and gives one result", op->name);
        return;
    }
    int64_t rows = in[0]->shape.dims[0], units = in[1]->shape.dims[0];
    tn_shape shape = TN_SHAPE_OF(rows, units);
    tn_value *result = results.items[0] = tn_import_value(im, op->result_types.items[0], &shape);
    for (size_t i = 0; i < 2; i++)
        in[i] = reshaped(b, in[i], &TN_SHAPE_OF(in[i]->shape.dims[0], 1, 1, in[i]->shape.dims[1]));
    tn_mlir_draft d = {op, TN_TOSA_CONV2D, operands};
    if (tn_import_ok(im))
        upgrade_convolution(im, &d);
    tn_value *sums = tn_build_op(b, tn_tosa_op(d.id), d.operands.items, d.operands.count,
                                 result->dtype, &TN_SHAPE_OF(rows, 1, 1, units));
    tn_attrs *attrs = &sums->producer->attrs;
    tn_copy_attrs(b, attrs, &d.attrs);
    tn_set_ints(b, attrs, "pad", TN_INTS(0, 0, 0, 0));
    tn_set_ints(b, attrs, "stride", TN_INTS(1, 1));
    tn_set_ints(b, attrs, "dilation", TN_INTS(1, 1));
    tn_build_node(b, tn_tosa_op(TN_TOSA_RESHAPE), TN_VALUES(sums, shape_operand(b, &shape)),
                  &result, 1);
}
