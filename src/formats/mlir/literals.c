#include "formats/mlir/literals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/floats.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "formats/mlir/scanner.h"

static void store_bits(tn_dtype dtype, void *data, size_t index, uint64_t bits)
{
    if (dtype == TN_BOOL) {
        ((uint8_t *)data)[index] = bits & 1;
    } else if (tn_dtype_is_integer(dtype)) {
        tn_store_int(dtype, data, index, (int64_t)bits);
    } else {
        static const tn_dtype same_size[] = {
            [1] = TN_UINT8, [2] = TN_UINT16, [4] = TN_UINT32, [8] = TN_UINT64};
        uint64_t mask = UINT64_MAX >> (64 - tn_dtype_bits(dtype));
        tn_store_int(same_size[tn_dtype_size(dtype)], data, index, (int64_t)(bits & mask));
    }
}

/* strtod takes its decimal point from the locale, so it gets the digits without one. */
static double decimal_value(tn_bytes text)
{
    char digits[96];
    size_t used = 0, i = 0;
    int64_t exponent = 0;
    bool fraction = false, leading = true;
    digits[used++] = text.data[0] == '-' ? '-' : '+';
    digits[used++] = '0';
    for (i = text.data[0] == '-'; i < text.size && (text.data[i] | 0x20) != 'e'; i++) {
        if (text.data[i] == '.') {
            fraction = true;
            continue;
        }
        leading = leading && text.data[i] == '0';
        exponent -= fraction;
        if (used >= sizeof digits - 32)
            exponent++;
        else if (!leading)
            digits[used++] = (char)text.data[i];
    }
    int64_t written = 0;
    bool negative = i + 1 < text.size && text.data[i + 1] == '-';
    for (; i < text.size; i++)
        if (text.data[i] >= '0' && text.data[i] <= '9')
            written = tn_min(written * 10 + (text.data[i] - '0'), INT32_MAX);
    exponent += negative ? -written : written;
    snprintf(digits + used, sizeof digits - used, "e%lld", (long long)exponent);
    return strtod(digits, NULL);
}

static bool whole_value(const uint8_t *digits, const uint8_t *end, int base, uint64_t *value)
{
    for (*value = 0; digits < end; digits++) {
        int digit = tn_hex_digit(*digits);
        if (digit < 0 || digit >= base || *value > (UINT64_MAX - (uint64_t)digit) / (uint64_t)base)
            return false;
        *value = *value * (uint64_t)base + (uint64_t)digit;
    }
    return true;
}

bool tn_mlir_store_number(tn_bytes text, tn_dtype dtype, void *data, size_t index)
{
    if (text.data[0] == 't' || text.data[0] == 'f') {
        store_bits(dtype, data, index, text.data[0] == 't');
        return dtype == TN_BOOL;
    }
    bool negative = text.data[0] == '-';
    const uint8_t *digits = text.data + negative, *end = text.data + text.size;
    bool hexadecimal = end - digits > 2 && digits[1] == 'x';
    bool is_float = tn_dtype_is_float(dtype) && dtype != TN_MXINT8;
    if (is_float && !hexadecimal) {
        tn_store_float(dtype, data, index, decimal_value(text));
        return true;
    }
    uint64_t magnitude, most = UINT64_MAX >> (64 - tn_dtype_bits(dtype));
    if (!whole_value(digits + (hexadecimal ? 2 : 0), end, hexadecimal ? 16 : 10, &magnitude))
        return false;
    store_bits(dtype, data, index, negative ? 0 - magnitude : magnitude);
    if (negative)
        return !is_float && !tn_dtype_is_unsigned(dtype) && magnitude <= most / 2 + 1;
    return magnitude <= most;
}

typedef struct elements {
    tn_scanner s;
    tn_dtype dtype;
    const tn_shape *shape;
    void *data;
    size_t count, stored;
} elements;

static void read_element(elements *e)
{
    tn_mlir_place place = tn_scan_place(&e->s);
    tn_bytes text = tn_scan_number(&e->s);
    if (e->stored < e->count && !tn_mlir_store_number(text, e->dtype, e->data, e->stored++))
        tn_scan_fail(&e->s, place, TN_BAD_FILE, "%.*s is not a value of type %s",
                     (int)tn_min((int64_t)text.size, 40), (const char *)text.data,
                     tn_dtype_label(e->dtype));
    if (tn_scan_accept(&e->s, ":"))
        tn_scan_skip_word(&e->s);
}

static void read_nested(elements *e, int axis)
{
    if (axis == e->shape->rank) {
        read_element(e);
        return;
    }
    tn_mlir_place place = tn_scan_place(&e->s);
    tn_scan_expect(&e->s, "[");
    size_t length = 0;
    for (; tn_scan_next(&e->s, length, "]"); length++)
        read_nested(e, axis + 1);
    if ((int64_t)length != e->shape->dims[axis])
        tn_scan_fail(&e->s, place, TN_BAD_FILE, "this list has %zu items; axis %d of %s has %lld",
                     length, axis, tn_shape_text(e->shape).text, (long long)e->shape->dims[axis]);
}

static void repeat_first(elements *e)
{
    size_t filled = tn_dtype_size(e->dtype), total = e->count * filled;
    for (; filled < total; filled *= 2)
        memcpy((char *)e->data + filled, e->data,
               filled < total - filled ? filled : total - filled);
}

static uint64_t little_endian(const uint8_t *digits, size_t bytes)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < bytes; i++)
        bits |= (uint64_t)(tn_hex_digit(digits[2 * i]) << 4 | tn_hex_digit(digits[2 * i + 1]))
                << 8 * i;
    return bits;
}

static bool is_hexadecimal(tn_bytes text)
{
    bool good = text.size >= 2 && text.size % 2 == 0 && text.data[0] == '0' && text.data[1] == 'x';
    for (size_t i = 2; good && i < text.size; i++)
        good = tn_hex_digit(text.data[i]) >= 0;
    return good;
}

/* A resource starts with its alignment, as four bytes. */
static void read_hexadecimal(elements *e, bool is_resource)
{
    tn_mlir_place place = tn_scan_place(&e->s);
    tn_bytes text = tn_scan_raw_string(&e->s);
    size_t header = is_resource ? 10 : 2;
    if (!is_hexadecimal(text) || text.size < header) {
        tn_scan_fail(&e->s, place, TN_BAD_FILE, "expected \"0x\" and pairs of hexadecimal digits");
        return;
    }
    const uint8_t *digits = text.data + header;
    size_t bytes = (text.size - header) / 2, width = tn_mlir_stored_size(e->dtype);
    if (bytes == e->count * width) {
        for (size_t i = 0; i < e->count; i++)
            store_bits(e->dtype, e->data, i, little_endian(digits + 2 * i * width, width));
    } else if (e->dtype == TN_BOOL && bytes == (e->count + 7) / 8) { /* older releases pack i1 */
        for (size_t i = 0; i < e->count; i++)
            store_bits(TN_BOOL, e->data, i, little_endian(digits + 2 * (i / 8), 1) >> i % 8);
    } else if (bytes == width && e->count && !is_resource) {
        store_bits(e->dtype, e->data, 0, little_endian(digits, width));
        repeat_first(e);
    } else {
        tn_scan_fail(&e->s, place, TN_BAD_FILE, "the data has %zu bytes; %s %s takes %zu", bytes,
                     tn_dtype_label(e->dtype), tn_shape_text(e->shape).text, e->count * width);
    }
}

static void read_dense(elements *e)
{
    char first = tn_scan_peek(&e->s);
    if (first == '"') {
        read_hexadecimal(e, false);
    } else if (first == '[') {
        read_nested(e, 0);
    } else if (first != '>' || e->count) {
        read_element(e);
        repeat_first(e);
    }
}

static int64_t read_coordinate(elements *e, int axis)
{
    tn_mlir_place place = tn_scan_place(&e->s);
    int64_t index = tn_scan_count(&e->s);
    if (index >= e->shape->dims[axis])
        tn_scan_fail(&e->s, place, TN_BAD_FILE, "index %lld is outside axis %d of %s",
                     (long long)index, axis, tn_shape_text(e->shape).text);
    return e->s.status == TN_OK ? index : 0;
}

/* The element that a list of coordinates names. One number stands for all of them. */
static size_t read_position(elements *e)
{
    bool is_list = tn_scan_accept(&e->s, "[");
    tn_scanner start = e->s;
    int64_t position = 0;
    for (int axis = 0; axis < e->shape->rank && e->s.status == TN_OK; axis++) {
        if (!is_list)
            e->s = start;
        else if (axis)
            tn_scan_expect(&e->s, ",");
        position = position * e->shape->dims[axis] + read_coordinate(e, axis);
    }
    if (is_list)
        tn_scan_expect(&e->s, "]");
    return (size_t)position;
}

/* positions, values. Other elements are 0, and of repeated positions the first counts. */
static void read_sparse(elements *e)
{
    if (tn_scan_peek(&e->s) == '>')
        return;
    tn_buffer positions = {0};
    bool is_list = tn_scan_accept(&e->s, "[");
    size_t count = 0, size = tn_dtype_size(e->dtype);
    for (; is_list ? tn_scan_next(&e->s, count, "]") : count == 0; count++) {
        if (is_list && e->shape->rank != 1 && tn_scan_peek(&e->s) != '[')
            tn_scan_expected(&e->s, "a list of coordinates");
        tn_buffer_append(&positions, &(size_t){read_position(e)}, sizeof(size_t));
    }
    tn_scan_expect(&e->s, ",");
    elements values = {e->s, e->dtype, &TN_SHAPE_OF((int64_t)count), tn_alloc(count + 1, size),
                       count};
    if (values.s.status == TN_OK && (!values.data || positions.failed))
        values.s.status = tn_fail_memory(values.s.err);
    if (values.s.status == TN_OK)
        read_dense(&values);
    e->s = values.s;
    while (e->s.status == TN_OK && count--) {
        size_t position;
        memcpy(&position, positions.data + count * sizeof position, sizeof position);
        memcpy((char *)e->data + position * size, (char *)values.data + count * size, size);
    }
    tn_free(values.data);
    tn_buffer_free(&positions);
}

tn_status tn_mlir_store_elements(tn_mlir_file *file, const tn_mlir_attr *attr, tn_dtype dtype,
                                 const tn_shape *shape, void *data, tn_error *err)
{
    bool is_resource = attr->kind == TN_MLIR_RESOURCE;
    const tn_mlir_place *start =
        is_resource ? tn_name_map_get(&file->resources, attr->text) : &attr->place;
    elements e = {tn_scan_start(file, start, NULL, err), dtype, shape, data,
                  (size_t)tn_shape_count(shape)};
    if (is_resource) {
        read_hexadecimal(&e, true);
        return e.s.status;
    }
    (attr->kind == TN_MLIR_SPARSE ? read_sparse : read_dense)(&e);
    tn_scan_expect(&e.s, ">");
    return e.s.status;
}

tn_status tn_mlir_store_scales(tn_mlir_file *file, const tn_mlir_place *list, size_t count,
                               void *data, tn_error *err)
{
    elements e = {tn_scan_start(file, list, NULL, err), TN_FP8UE8M0, NULL, data, count};
    tn_scan_expect(&e.s, "{");
    size_t length = 0;
    for (; tn_scan_next(&e.s, length, "}"); length++)
        read_element(&e);
    if (length != count)
        tn_scan_fail(&e.s, *list, TN_BAD_FILE, "there are %zu scales for %zu blocks", length,
                     count);
    return e.s.status;
}
