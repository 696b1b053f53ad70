/* Failures, memory and numbers, for every part of the importer. */
#include "formats/mlir/importer.h"

#include <string.h>

#include "formats/mlir/literals.h"

tn_value *tn_import_fail(tn_mlir_importer *im, tn_mlir_place place, tn_status status,
                         const char *format, ...)
{
    if (im->b.status == TN_OK) {
        va_list args;
        va_start(args, format);
        im->b.status = tn_vfail(im->b.err, status, format, args);
        va_end(args);
        im->place = place;
    }
    return tn_build_fail(&im->b, status, "%s", "");
}

bool tn_import_got_memory(tn_mlir_importer *im, bool got)
{
    if (!got && tn_import_ok(im))
        im->b.status = tn_fail_memory(im->b.err);
    return tn_import_ok(im);
}

tn_mlir_values tn_import_new_values(tn_mlir_importer *im, size_t count)
{
    tn_value **items = TN_NEW(im->scratch, tn_value *, count);
    return (tn_mlir_values){items, tn_import_got_memory(im, items) ? count : 0};
}

const char *tn_import_name(tn_mlir_importer *im, const char *text)
{
    return tn_build_string(&im->b, text, strnlen(text, 1024));
}

bool tn_import_number(const tn_mlir_attr *attr, tn_dtype dtype, void *item)
{
    return attr->kind == TN_MLIR_NUMBER &&
           tn_mlir_store_number((tn_bytes){(const uint8_t *)attr->text, attr->length}, dtype, item,
                                0);
}
