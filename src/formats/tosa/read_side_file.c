/* Until June 2021 a constant lay in a .npy file beside the graph. Arm's writer stored four types:
 * bool, float32, int64 for int48, and int32 for all other integers. */
#include <string.h>

#include "base/file.h"
#include "formats/tosa/reading.h"

enum {
    HEADER_AT = 10 /* after the magic, the format's version and the header's length */
};

static bool header_has(tn_bytes header, const char *text)
{
    size_t length = strlen(text);
    for (size_t at = 0; at + length <= header.size; at++)
        if (memcmp(header.data + at, text, length) == 0)
            return true;
    return false;
}

static void fill(tn_reading *r, const char *path, tn_bytes file, tn_value *constant)
{
    tn_dtype dtype = constant->dtype;
    tn_dtype stored = dtype == TN_INT48 ? TN_INT64 : tn_dtype_is_integer(dtype) ? TN_INT32 : dtype;
    const char *descr = stored == TN_INT64   ? "'<i8'"
                        : stored == TN_INT32 ? "'<i4'"
                        : stored == TN_BOOL  ? "'|b1'"
                                             : "'<f4'";
    size_t count = tn_value_count(constant), size = tn_dtype_size(stored);
    bool is_npy = file.size >= HEADER_AT && memcmp(file.data, "\x93NUMPY\x01", 7) == 0;
    size_t start = is_npy ? HEADER_AT + file.data[8] + (size_t)file.data[9] * 256 : SIZE_MAX;
    if (start > file.size || (file.size - start) / size != count ||
        !header_has((tn_bytes){file.data, start}, descr) ||
        header_has((tn_bytes){file.data, start}, "True")) {
        TN_READ_FAIL(r, TN_BAD_FILE, "%s is not a .npy file of %zu %s values in C order", path,
                     count, tn_dtype_label(stored));
        return;
    }
    uint8_t *data = tn_build_array(&r->b, count, tn_dtype_size(dtype));
    for (size_t i = 0; data && i < count; i++) {
        int64_t element = 0;
        memcpy(&element, file.data + start + i * size, size);
        if (dtype == TN_FLOAT32)
            memcpy(data + i * size, &element, size);
        else
            tn_store_int(dtype, data, i, dtype == TN_BOOL ? element != 0 : element);
    }
    constant->data = data;
}

void tn_read_side_file(tn_reading *r, tn_bytes name, tn_value *constant)
{
    /* A model may name only its own neighbours. */
    if (!r->path[0] || name.size > 255 || memchr(name.data, '/', name.size)) {
        TN_READ_FAIL(
            r, TN_UNSUPPORTED,
            "its data is in another file, which must lie beside a model opened by its path");
        return;
    }
    const char *slash = strrchr(r->path, '/');
    char *path = tn_arena_printf(&r->scratch, "%.*s%.*s", slash ? (int)(slash - r->path + 1) : 0,
                                 r->path, (int)name.size, (const char *)name.data);
    tn_file file = {0};
    if (tn_build_check(&r->b,
                       path ? tn_file_open(path, &file, r->b.err) : tn_fail_memory(r->b.err)))
        fill(r, path, file.bytes, constant);
    tn_file_close(&file);
}
