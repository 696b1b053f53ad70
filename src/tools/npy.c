#include "tools/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/checked.h"
#include "base/memory.h"
#include "model/formats/formats.h"

#define MAGIC "\x93NUMPY"
/* How the header of a result ends. Every reader takes the second space, and NumPy writes one. */
#define RESULT_MARK "),  }"

enum {
    MAGIC_SIZE = sizeof MAGIC - 1,
    HEADER_ALIGNMENT = 64,
    MARK_REACH = 256
};

/* Reading takes the first row with the file's code, and writing the first with the type. NumPy
 * cannot load the "f1" that it saves for ml_dtypes' float8_e5m2. */
static const struct npy_type {
    const char *code;
    tn_dtype dtype;
    bool is_bits;
} types[] = {
    {"b1", TN_BOOL},      {"i1", TN_INT8},       {"i2", TN_INT16},       {"i4", TN_INT32},
    {"i8", TN_INT64},     {"u1", TN_UINT8},      {"u2", TN_UINT16},      {"u4", TN_UINT32},
    {"u8", TN_UINT64},    {"f2", TN_FLOAT16},    {"f4", TN_FLOAT32},     {"f8", TN_FLOAT64},
    {"c8", TN_COMPLEX64}, {"c16", TN_COMPLEX64}, {"V1", TN_UINT8, true}, {"V2", TN_UINT16, true},
    {"i1", TN_INT4},      {"u1", TN_UINT4},      {"i8", TN_INT48},       {"i8", TN_SHAPE},
    {"V2", TN_BFLOAT16},  {"V1", TN_FP8E4M3},    {"V1", TN_FP8E5M2},     {"V1", TN_FP8UE8M0},
    {"V1", TN_FP6E2M3},   {"V1", TN_FP6E3M2},    {"V1", TN_FP4E2M1},     {"i1", TN_MXINT8},
    {"f1", TN_FP8E5M2},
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

static void copy_from_fortran_order(const tn_shape *shape, size_t size, const uint8_t *source,
                                    uint8_t *target)
{
    for (size_t from = 0, count = (size_t)tn_shape_count(shape); from < count; from++) {
        size_t to = 0, rest = from;
        for (int axis = 0; axis < shape->rank; axis++) {
            size_t length = (size_t)shape->dims[axis];
            to = to * length + rest % length;
            rest /= length;
        }
        memcpy(target + to * size, source + from * size, size);
    }
}

static void swap_byte_order(uint8_t *data, size_t bytes, size_t size)
{
    for (uint8_t *number = data; number < data + bytes; number += size) {
        for (size_t i = 0; i < size / 2; i++) {
            uint8_t byte = number[i];
            number[i] = number[size - 1 - i];
            number[size - 1 - i] = byte;
        }
    }
}

static tn_status check_length(const npy_header *header, size_t size, tn_bytes elements,
                              tn_error *err)
{
    int64_t count = tn_shape_count(&header->shape);
    if (count >= 0 && (uint64_t)count <= elements.size / size)
        return TN_OK;
    return tn_fail(err, TN_BAD_FILE, "is cut short: %zu bytes of data are too few for '%s' %s",
                   elements.size, header->descr, tn_shape_text(&header->shape).text);
}

/* Each element has `size` bytes, and is made of numbers of `number_size`. */
static void copy_elements(const npy_header *header, size_t size, size_t number_size,
                          tn_bytes elements, void *target)
{
    size_t bytes = (size_t)tn_shape_count(&header->shape) * size;
    if (header->fortran_order)
        copy_from_fortran_order(&header->shape, size, elements.data, target);
    else
        memcpy(target, elements.data, bytes);
    if (header->descr[0] == '>')
        swap_byte_order(target, bytes, number_size);
}

/* No model takes complex128, which is NumPy's default. */
static tn_status narrow_complex(const npy_header *header, tn_bytes elements, tn_array *array,
                                tn_error *err)
{
    size_t count = 2 * tn_array_count(array), i = 0;
    double *wide = tn_alloc(count, sizeof *wide);
    float *narrow = array->data;
    if (!wide)
        return tn_fail_memory(err);
    copy_elements(header, 2 * sizeof *wide, sizeof *wide, elements, wide);
    for (; i < count && (isfinite(narrow[i] = (float)wide[i]) || !isfinite(wide[i])); i++) {
    }
    tn_free(wide);
    return i == count ? TN_OK
                      : tn_fail(err, TN_BAD_ARGUMENT, "complex64 cannot hold element %zu", i / 2);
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
                       strchr(header.descr, 'O')
                           ? "pickled Python objects, which astype() can convert"
                       : strpbrk(header.descr, "SU") ? "text"
                                                     : "an unknown type",
                       header.descr);
    bool is_wide = strcmp(type->code, "c16") == 0;
    size_t size = tn_dtype_size(type->dtype) << is_wide;
    TN_TRY(check_length(&header, size, bytes, err));
    TN_TRY(tn_array_create(type->dtype, &header.shape, array, err));
    array->is_bits = type->is_bits;
    if (is_wide)
        return narrow_complex(&header, bytes, array, err);
    copy_elements(&header, size, type->dtype == TN_COMPLEX64 ? size / 2 : size, bytes, array->data);
    for (size_t i = 0; type->dtype == TN_BOOL && i < tn_array_count(array); i++)
        ((uint8_t *)array->data)[i] = ((uint8_t *)array->data)[i] != 0;
    return TN_OK;
}

/* NumPy pads with zeros, and UTF-8 is never longer than the UTF-32 that it replaces. */
static const char *encode_text(tn_arena *arena, const uint8_t *element, size_t length, bool is_wide)
{
    if (!is_wide)
        return tn_arena_string(arena, (const char *)element, length);
    uint8_t *text = tn_arena_alloc(arena, length + 1, sizeof(int32_t)), *to = text;
    for (size_t i = 0; text && i < length; i++) {
        int32_t code;
        memcpy(&code, element + i * sizeof code, sizeof code);
        to += utf8proc_encode_char(code, to);
    }
    return (const char *)text;
}

tn_status tn_npy_parse_texts(tn_arena *arena, tn_bytes bytes, const char ***out_texts,
                             tn_shape *shape, tn_error *err)
{
    *out_texts = NULL;
    npy_header header = {0};
    TN_TRY(read_header(&bytes, &header, err));
    const char *code = header.descr + (header.descr[0] && strchr("<>|=", header.descr[0]));
    size_t length = *code == 'U' || *code == 'S' ? strtoul(code + 1, NULL, 10) : 0;
    if (length == 0 || length > UINT16_MAX)
        return TN_OK;
    size_t unit = *code == 'U' ? sizeof(int32_t) : 1, size = length * unit;
    TN_TRY(check_length(&header, size, bytes, err));
    size_t count = (size_t)tn_shape_count(&header.shape);
    uint8_t *elements = tn_arena_alloc(arena, count, size);
    const char **texts = TN_NEW(arena, const char *, count);
    if (!elements || !texts)
        return tn_fail_memory(err);
    copy_elements(&header, size, unit, bytes, elements);
    for (size_t i = 0; i < count; i++)
        if (!(texts[i] = encode_text(arena, elements + i * size, length, unit > 1)))
            return tn_fail_memory(err);
    *out_texts = texts;
    *shape = header.shape;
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
    while (type < types + TN_COUNT_OF(types) && (type->dtype != dtype || type->is_bits))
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
