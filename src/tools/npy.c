#include "tools/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "api/formats/formats.h"
#include "base/checked.h"
#include "base/file.h"

#define MAGIC "\x93NUMPY"
/* How the header of a result ends. Every reader takes the second space, and NumPy writes one. */
#define RESULT_MARK "),  }"

enum {
    MAGIC_SIZE = sizeof MAGIC - 1,
    HEADER_ALIGNMENT = 64,
    MARK_REACH = 256
};

/* Reading takes the first row with the file's code. */
static const struct npy_type {
    const char *code;
    tn_dtype dtype;
    bool is_bits;
} types[] = {
    {"b1", TN_BOOL},      {"i1", TN_INT8},        {"i2", TN_INT16},       {"i4", TN_INT32},
    {"i8", TN_INT64},     {"u1", TN_UINT8},       {"u2", TN_UINT16},      {"u4", TN_UINT32},
    {"u8", TN_UINT64},    {"f2", TN_FLOAT16},     {"f4", TN_FLOAT32},     {"f8", TN_FLOAT64},
    {"c8", TN_COMPLEX64}, {"V1", TN_UINT8, true}, {"f1", TN_UINT8, true}, {"V2", TN_UINT16, true},
    {"i1", TN_INT4},      {"u1", TN_UINT4},       {"i8", TN_INT48},       {"i8", TN_SHAPE},
    {"V2", TN_BFLOAT16},  {"V1", TN_FP8E4M3},     {"V1", TN_FP8E5M2},     {"V1", TN_FP8UE8M0},
    {"V1", TN_FP6E2M3},   {"V1", TN_FP6E3M2},     {"V1", TN_FP4E2M1},     {"i1", TN_MXINT8},
};

typedef struct npy_header {
    char descr[16];
    bool fortran_order;
    tn_shape shape;
} npy_header;

/* The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (1, 3), } */
typedef struct cursor {
    const uint8_t *at, *end;
} cursor;

static void skip_spaces(cursor *c)
{
    while (c->at < c->end && isspace(*c->at))
        c->at++;
}

static bool take(cursor *c, const char *word)
{
    skip_spaces(c);
    size_t length = strlen(word);
    if ((size_t)(c->end - c->at) < length || memcmp(c->at, word, length) != 0)
        return false;
    c->at += length;
    return true;
}

static bool take_string(cursor *c, char *text, size_t capacity)
{
    if (!take(c, "'") && !take(c, "\""))
        return false;
    const uint8_t *close = memchr(c->at, c->at[-1], (size_t)(c->end - c->at));
    if (!close || (size_t)(close - c->at) >= capacity)
        return false;
    memcpy(text, c->at, (size_t)(close - c->at));
    text[close - c->at] = '\0';
    c->at = close + 1;
    return true;
}

static bool take_size(cursor *c, int64_t *size)
{
    skip_spaces(c);
    const uint8_t *start = c->at;
    for (*size = 0; c->at < c->end && isdigit(*c->at); c->at++)
        if (!tn_mul_i64(*size, 10, size) || !tn_add_i64(*size, *c->at - '0', size))
            return false;
    if (c->at == start)
        return false;
    take(c, "L"); /* Python 2's long integers */
    return true;
}

static bool take_shape(cursor *c, tn_shape *shape)
{
    if (!take(c, "("))
        return false;
    for (shape->rank = 0; !take(c, ")"); take(c, ","))
        if (shape->rank == TN_MAX_RANK || !take_size(c, &shape->dims[shape->rank++]))
            return false;
    return true;
}

static tn_status parse_header(cursor c, npy_header *header, tn_error *err)
{
    bool has_descr = false, has_shape = false, good = take(&c, "{");
    for (; good && !take(&c, "}"); take(&c, ",")) {
        char key[16];
        if (!take_string(&c, key, sizeof key) || !take(&c, ":"))
            good = false;
        else if (strcmp(key, "descr") == 0 && take(&c, "["))
            return tn_fail(err, TN_BAD_FILE, "holds records, wanted an array of numbers");
        else if (strcmp(key, "descr") == 0)
            good = has_descr = take_string(&c, header->descr, sizeof header->descr);
        else if (strcmp(key, "shape") == 0)
            good = has_shape = take_shape(&c, &header->shape);
        else {
            header->fortran_order = take(&c, "True");
            good =
                strcmp(key, "fortran_order") == 0 && (header->fortran_order || take(&c, "False"));
        }
    }
    if (good && has_descr && has_shape)
        return TN_OK;
    return tn_fail(err, TN_BAD_FILE,
                   "the .npy header is damaged: wanted descr, fortran_order and a shape of at most "
                   "%d sizes",
                   TN_MAX_RANK);
}

/* Leaves `bytes` at the elements. */
static tn_status read_header(tn_bytes *bytes, npy_header *header, tn_error *err)
{
    const char *advice = tn_failed_download_advice(*bytes);
    if (!tn_is_npy(*bytes))
        return tn_fail(err, TN_BAD_FILE, "%s",
                       advice ? advice : "is not a .npy file: it does not start with \\x93NUMPY");
    int version = bytes->size > MAGIC_SIZE ? bytes->data[MAGIC_SIZE] : 1;
    if (version < 1 || version > 3)
        return tn_fail(err, TN_BAD_FILE, "has .npy version %d, wanted 1, 2 or 3", version);
    size_t start = MAGIC_SIZE + 2 + (version == 1 ? 2 : 4), length = 0;
    for (size_t at = start; at > MAGIC_SIZE + 2 && start <= bytes->size; at--)
        length = length << 8 | bytes->data[at - 1];
    if (start > bytes->size || length > bytes->size - start)
        return tn_fail(err, TN_BAD_FILE, "is cut short: it ends inside its header, at byte %zu",
                       bytes->size);
    cursor text = {bytes->data + start, bytes->data + start + length};
    *bytes = (tn_bytes){text.end, bytes->size - start - length};
    return parse_header(text, header, err);
}

static const struct npy_type *find_type(const char *descr)
{
    const char *code = descr + (descr[0] && strchr("<>|=", descr[0]));
    for (size_t i = 0; i < TN_COUNT_OF(types); i++)
        if (strcmp(types[i].code, code) == 0)
            return &types[i];
    return NULL;
}

static void copy_from_fortran_order(tn_array *array, const uint8_t *source)
{
    const tn_shape *shape = &array->shape;
    size_t size = tn_dtype_size(array->dtype), count = tn_array_count(array);
    for (size_t from = 0; from < count; from++) {
        size_t to = 0, rest = from;
        for (int axis = 0; axis < shape->rank; axis++) {
            size_t length = (size_t)shape->dims[axis];
            to = to * length + rest % length;
            rest /= length;
        }
        memcpy((uint8_t *)array->data + to * size, source + from * size, size);
    }
}

static void swap_byte_order(tn_array *array)
{
    size_t size = array->dtype == TN_COMPLEX64 ? sizeof(float) : tn_dtype_size(array->dtype);
    uint8_t *end = (uint8_t *)array->data + tn_array_bytes(array);
    for (uint8_t *number = array->data; number < end; number += size) {
        for (size_t i = 0; i < size / 2; i++) {
            uint8_t byte = number[i];
            number[i] = number[size - 1 - i];
            number[size - 1 - i] = byte;
        }
    }
}

bool tn_is_npy(tn_bytes bytes)
{
    return bytes.size >= MAGIC_SIZE && memcmp(bytes.data, MAGIC, MAGIC_SIZE) == 0;
}

bool tn_npy_shape(tn_bytes bytes, tn_shape *shape)
{
    npy_header header = {0};
    tn_error ignored;
    bool is_whole = read_header(&bytes, &header, &ignored) == TN_OK;
    *shape = header.shape;
    return is_whole && (uint64_t)tn_shape_count(shape) <= bytes.size;
}

tn_status tn_npy_parse(tn_bytes bytes, tn_array *array, tn_error *err)
{
    *array = (tn_array){0};
    npy_header header = {0};
    TN_TRY(read_header(&bytes, &header, err));
    const struct npy_type *type = find_type(header.descr);
    if (!type)
        return tn_fail(err, TN_BAD_FILE, "holds %s ('%s'), wanted numbers of up to 64 bits",
                       strchr(header.descr, 'O')     ? "pickled Python objects"
                       : strpbrk(header.descr, "SU") ? "text"
                                                     : "an unknown type",
                       header.descr);
    size_t size = tn_dtype_size(type->dtype);
    int64_t count = tn_shape_count(&header.shape);
    if (count < 0 || (uint64_t)count > bytes.size / size)
        return tn_fail(err, TN_BAD_FILE, "is cut short: %zu bytes of data are too few for %s %s",
                       bytes.size, tn_dtype_label(type->dtype), tn_shape_text(&header.shape).text);

    TN_TRY(tn_array_create(type->dtype, &header.shape, array, err));
    array->is_bits = type->is_bits;
    if (header.fortran_order)
        copy_from_fortran_order(array, bytes.data);
    else
        memcpy(array->data, bytes.data, tn_array_bytes(array));
    if (header.descr[0] == '>')
        swap_byte_order(array);
    for (int64_t i = 0; type->dtype == TN_BOOL && i < count; i++)
        ((uint8_t *)array->data)[i] = ((uint8_t *)array->data)[i] != 0;
    return TN_OK;
}

tn_status tn_npy_read(const char *path, tn_array *array, tn_error *err)
{
    *array = (tn_array){0};
    tn_file file;
    TN_TRY(tn_file_open(path, &file, err));
    tn_status status = tn_npy_parse(file.bytes, array, err);
    tn_file_close(&file);
    return status == TN_OK ? TN_OK : tn_error_within(err, "%s", path);
}

static void write_header(tn_buffer *out, const char *code, const tn_shape *shape,
                         const char *ending)
{
    const size_t start = MAGIC_SIZE + 4;
    bool has_order = code[1] != '1' || code[0] == 'V';
    tn_buffer_append(out, MAGIC "\1\0\0\0", start);
    tn_buffer_printf(out, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                     has_order ? '<' : '|', code);
    for (int axis = 0; axis < shape->rank; axis++)
        tn_buffer_printf(out, "%s%" PRId64, axis ? ", " : "", shape->dims[axis]);
    tn_buffer_printf(out, "%s%s", shape->rank == 1 ? "," : "", ending);
    tn_buffer_printf(out, "%*s\n", (int)(HEADER_ALIGNMENT - 1 - out->size % HEADER_ALIGNMENT), "");
    if (!out->failed) {
        out->data[start - 2] = (char)((out->size - start) & 0xff);
        out->data[start - 1] = (char)((out->size - start) >> 8);
    }
}

tn_status tn_npy_write(tn_file_set *results, const char *path, tn_dtype dtype,
                       const tn_shape *shape, const void *data, tn_error *err)
{
    const struct npy_type *type = types;
    while (type < types + TN_COUNT_OF(types) && type->dtype != dtype)
        type++;
    if (type == types + TN_COUNT_OF(types))
        return tn_fail(err, TN_UNSUPPORTED, "%s: .npy cannot hold %s", path, tn_dtype_label(dtype));
    tn_buffer header = {0};
    write_header(&header, type->code, shape, results ? RESULT_MARK : "), }");
    tn_bytes parts[] = {tn_buffer_bytes(&header),
                        {data, (size_t)tn_shape_count(shape) * tn_dtype_size(dtype)}};
    tn_status status = tn_buffer_status(&header, err);
    if (status == TN_OK)
        status = results ? tn_file_set_add(results, path, parts, TN_COUNT_OF(parts), err)
                         : tn_file_write(path, parts, TN_COUNT_OF(parts), err);
    tn_buffer_free(&header);
    return status;
}

tn_file_owner tn_npy_owner_of(const char *path)
{
    return tn_file_owner_of(path, RESULT_MARK, MARK_REACH);
}
