#include "compat/refmodel/tensor_files.h"

#include <limits.h>
#include <string.h>

#include "base/floats.h"
#include "tools/npy.h"

typedef enum storage {
    BY_VALUE, /* converted, if the types differ */
    BY_BITS,  /* the same bytes under another type's name */
    PACKED    /* each row a stream of bits, the first element lowest */
} storage;

typedef struct convention {
    tn_dtype dtype, stored;
    storage how;
    tn_tosa_version since, until;
} convention;

#define ALWAYS TN_V_NONE, TN_V_NONE
#define UNTIL(version) TN_V_NONE, (version)
#define ONLY_READ TN_V_COUNT, TN_V_COUNT

/* Writing takes the first row for the type and the version, or else the type as it is. Reading
 * takes any row for the type, so a test may mix files from several releases. */
static const convention conventions[] = {
    /* Narrow integers were int32 at first. 0.80.1 changed more of them than 0.90 did. */
    {TN_INT8, TN_INT32, BY_VALUE, UNTIL(TN_V0_70)},
    {TN_UINT8, TN_INT32, BY_VALUE, UNTIL(TN_V0_70)},
    {TN_INT4, TN_INT32, BY_VALUE, UNTIL(TN_V0_80_0)},
    {TN_INT16, TN_INT32, BY_VALUE, UNTIL(TN_V0_80_0)},
    {TN_UINT16, TN_INT32, BY_VALUE, UNTIL(TN_V0_80_0)},
    {TN_INT4, TN_INT32, BY_VALUE, TN_V0_90_DRAFT, TN_V0_100},
    {TN_INT16, TN_INT32, BY_VALUE, TN_V0_90_DRAFT, TN_V0_100},
    {TN_UINT16, TN_INT32, BY_VALUE, TN_V0_90_DRAFT, TN_V0_100},
    {TN_INT4, TN_INT8, BY_VALUE, ALWAYS},
    {TN_INT48, TN_INT64, BY_VALUE, ALWAYS},
    {TN_SHAPE, TN_INT64, BY_VALUE, ALWAYS},
    {TN_BFLOAT16, TN_FLOAT32, BY_VALUE, UNTIL(TN_V1_RC0)},
    {TN_FP8E4M3, TN_FLOAT32, BY_VALUE, UNTIL(TN_V1_RC0)},
    {TN_FP8E5M2, TN_FLOAT32, BY_VALUE, UNTIL(TN_V1_RC0)},
    {TN_FP8E5M2, TN_UINT8, BY_BITS, ALWAYS},
    {TN_MXINT8, TN_UINT8, BY_BITS, ALWAYS},
    {TN_FP6E2M3, TN_UINT8, PACKED, ALWAYS},
    {TN_FP6E3M2, TN_UINT8, PACKED, ALWAYS},
    {TN_FP4E2M1, TN_UINT8, PACKED, ALWAYS},
    /* RESCALE's unsigned operands have a signed type in the graph. */
    {TN_INT8, TN_UINT8, BY_BITS, ONLY_READ},
    {TN_INT16, TN_UINT16, BY_BITS, ONLY_READ},
};

tn_dtype tn_held_dtype(const tn_tensor_form *form)
{
    return form->precise && tn_dtype_is_float(form->dtype) ? TN_FLOAT64 : form->dtype;
}

static convention convention_of(tn_dtype dtype, tn_tosa_version version)
{
    for (const convention *row = conventions; row < conventions + TN_COUNT_OF(conventions); row++)
        if (row->dtype == dtype && tn_tosa_within(version, row->since, row->until))
            return *row;
    return (convention){dtype, dtype, BY_BITS};
}

static bool has_numpy_name(tn_dtype dtype)
{
    return !tn_dtype_is_float(dtype) || dtype == TN_FLOAT16 || tn_dtype_size(dtype) > 2;
}

static bool find_convention(const tn_tensor_form *form, const tn_array *file, convention *found)
{
    tn_dtype dtype = form->dtype;
    *found = (convention){dtype, dtype, BY_BITS};
    if (file->is_bits)
        return !has_numpy_name(dtype) && tn_dtype_size(dtype) == tn_dtype_size(file->dtype) &&
               (!form->strict || tn_dtype_bits(dtype) >= CHAR_BIT);
    if (file->dtype == dtype)
        return true;
    if (form->strict) {
        *found = convention_of(dtype, form->version);
        return found->stored == file->dtype;
    }
    for (size_t i = 0; i < TN_COUNT_OF(conventions); i++) {
        *found = conventions[i];
        if (found->dtype == dtype && found->stored == file->dtype)
            return true;
    }
    /* A precise run writes its variables as doubles, and the next one reads them. */
    *found = (convention){dtype, TN_FLOAT64, BY_VALUE};
    return file->dtype == TN_FLOAT64 && tn_held_dtype(form) == TN_FLOAT64;
}

static size_t row_length(const tn_shape *shape)
{
    return shape->rank ? (size_t)shape->dims[shape->rank - 1] : 1;
}

static tn_shape stored_shape(const tn_shape *shape, const convention *row)
{
    tn_shape stored = *shape;
    if (row->how == PACKED && shape->rank)
        stored.dims[shape->rank - 1] =
            (shape->dims[shape->rank - 1] * tn_dtype_bits(row->dtype) + CHAR_BIT - 1) / CHAR_BIT;
    return stored;
}

/* Copies between elements of a byte each and their packed form, which must start zeroed. */
static void repack(tn_dtype dtype, const tn_shape *shape, const uint8_t *from, uint8_t *to,
                   bool packing)
{
    size_t bits = (size_t)tn_dtype_bits(dtype), length = row_length(shape);
    size_t row_bits = (length * bits + CHAR_BIT - 1) / CHAR_BIT * CHAR_BIT;
    for (size_t i = 0, count = (size_t)tn_shape_count(shape); i < count; i++) {
        for (size_t bit = 0; bit < bits; bit++) {
            size_t loose = i * CHAR_BIT + bit,
                   tight = i / length * row_bits + i % length * bits + bit;
            size_t source = packing ? loose : tight, target = packing ? tight : loose;
            to[target / CHAR_BIT] |= (from[source / CHAR_BIT] >> source % CHAR_BIT & 1)
                                     << target % CHAR_BIT;
        }
    }
}

static void convert(tn_dtype from_type, const void *from, tn_dtype to_type, void *to, size_t count)
{
    if (from_type == to_type && count)
        memcpy(to, from, count * tn_dtype_size(to_type));
    else if (tn_dtype_is_float(to_type))
        for (size_t i = 0; i < count; i++)
            tn_store_float(to_type, to, i, tn_load_float(from_type, from, i));
    else
        for (size_t i = 0; i < count; i++)
            tn_store_int(to_type, to, i, tn_load_int(from_type, from, i));
}

/* Either reading of the type's bits will do, since RESCALE may take them as unsigned. */
static tn_status check_range(const tn_array *file, tn_dtype dtype, tn_error *err)
{
    int bits = tn_dtype_bits(dtype);
    if (!tn_dtype_is_integer(dtype) || bits >= tn_dtype_bits(file->dtype))
        return TN_OK;
    int64_t most = bits == 8 || bits == 16 ? (INT64_C(1) << bits) - 1 : tn_dtype_max(dtype);
    for (size_t i = 0, count = tn_array_count(file); i < count; i++) {
        int64_t value = tn_load_int(file->dtype, file->data, i);
        if (value < tn_dtype_min(dtype) || value > most)
            return tn_fail(err, TN_BAD_ARGUMENT, "element %zu is %lld, which %s cannot hold", i,
                           (long long)value, tn_dtype_label(dtype));
    }
    return TN_OK;
}

static tn_status decode(const tn_array *file, const tn_tensor_form *form, void *data, tn_error *err)
{
    convention row;
    if (!find_convention(form, file, &row))
        return tn_fail(err, TN_BAD_ARGUMENT, "holds %s%s, wanted %s",
                       file->is_bits ? "raw elements the size of " : "",
                       tn_dtype_label(file->dtype), tn_dtype_label(form->dtype));
    tn_shape wanted = stored_shape(&form->shape, &row);
    if (form->strict ? !tn_shape_equal(&file->shape, &wanted)
                     : tn_shape_count(&file->shape) != tn_shape_count(&wanted))
        return tn_fail(err, TN_BAD_ARGUMENT, "has shape %s, wanted %s",
                       tn_shape_text(&file->shape).text, tn_shape_text(&wanted).text);

    size_t count = (size_t)tn_shape_count(&form->shape);
    if (row.how != PACKED) {
        if (row.how == BY_VALUE)
            TN_TRY(check_range(file, form->dtype, err));
        convert(row.how == BY_BITS ? form->dtype : file->dtype, file->data, tn_held_dtype(form),
                data, count);
        return TN_OK;
    }
    tn_array loose;
    TN_TRY(tn_array_create(form->dtype, &form->shape, &loose, err));
    repack(form->dtype, &form->shape, file->data, loose.data, false);
    convert(form->dtype, loose.data, tn_held_dtype(form), data, count);
    tn_array_free(&loose);
    return TN_OK;
}

tn_status tn_read_tensor_file(const char *path, const tn_tensor_form *form, void *data,
                              tn_error *err)
{
    tn_array file;
    TN_TRY(tn_npy_read(path, &file, err));
    tn_status status = decode(&file, form, data, err);
    tn_array_free(&file);
    return status == TN_OK ? TN_OK : tn_error_within(err, "%s", path);
}

tn_status tn_write_tensor_file(tn_file_set *results, const char *path, const tn_tensor_form *form,
                               const void *data, tn_error *err)
{
    convention row = convention_of(tn_held_dtype(form), form->version);
    if (row.how == BY_BITS)
        return tn_npy_write(results, path, row.stored, &form->shape, data, err);
    tn_shape shape = stored_shape(&form->shape, &row);
    tn_array file;
    TN_TRY(tn_array_create(row.stored, &shape, &file, err));
    if (row.how == PACKED)
        repack(row.dtype, &form->shape, data, file.data, true);
    else
        convert(row.dtype, data, row.stored, file.data, tn_array_count(&file));
    tn_status status = tn_npy_write(results, path, row.stored, &shape, file.data, err);
    tn_array_free(&file);
    return status;
}
