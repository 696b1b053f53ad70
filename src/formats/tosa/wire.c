/* The frame of a .tosa file, and the look-ups. */
#include <string.h>

#include "formats/tosa/wire_rows.h"

/* clang-format off */
static const tn_wire_row block_shapes[] = {
    {"UNKNOWN"}, {"BLOCK_SHAPE_32", .value = 32, .code = 32}, END};

static const tn_wire_row stamp[] = {
    INT("_major", .value = -1), INT("_minor", .value = -1), INT("_patch", .value = -1),
    BOOL("_draft", .value = true), END};
static const tn_wire_row software[] = {
    INT("_major", .value = -1), INT("_minor", .value = -1), INT("_micro", .value = -1),
    STRING("_modifier"), END};
static const tn_wire_row compatibility[] = {
    TABLE(software, "min_reader_version"), ULONG("features"), END};

static const tn_wire_row tensor[] = {
    STRING("name"), INTS("shape"), ENUM(tn_wire_dtypes, "type"), BYTES("data"),
    BOOL("variable",                   .since = TN_V0_80_0),
    BOOL("is_unranked",                .since = TN_V0_80_0),
    STRING("variable_name",            .since = TN_V0_80),
    ULONG("offset",                    .since = TN_V1_0),
    ULONG("size",                      .since = TN_V1_0),
    ENUM(tn_wire_dtypes, "scale_type", .since = TN_V1_1),
    BYTES("scale_data",                .since = TN_V1_1),
    ENUM(block_shapes, "block_shape",  .since = TN_V1_1),
    ULONG("scale_offset",              .since = TN_V1_1),
    ULONG("scale_size",                .since = TN_V1_1),
    END};
static const tn_wire_row shape[] = {STRING("name"), UINT("rank"), BYTES("data"), END};

static const tn_wire_row location[] = {STRING("text"), END};
static const tn_wire_row operation[] = {
    ENUM(tn_wire_old_ops, "op",                     .until = TN_V1_CONV_INPUTS),
    INDEX(tn_wire_old_attributes, "attribute_type", .until = TN_V1_CONV_INPUTS),
    UNION(tn_wire_old_attributes, "attribute",      .until = TN_V1_CONV_INPUTS),
    ENUM(tn_wire_ops, "op",                         .since = TN_V1_RENUMBERED),
    INDEX(tn_wire_attributes, "attribute_type",     .since = TN_V1_RENUMBERED),
    UNION(tn_wire_attributes, "attribute",          .since = TN_V1_RENUMBERED),
    STRINGS("inputs"), STRINGS("outputs"),
    INDEX(tn_wire_quant_infos, "quant_info_type",   .until = TN_V0_25),
    UNION(tn_wire_quant_infos, "quant_info",        .until = TN_V0_25),
    TABLE(location, "location",                     .since = TN_V1_0),
    END};

static const tn_wire_row block[] = {
    STRING("name"), TABLES(operation, "operators"), TABLES(tensor, "tensors"), STRINGS("inputs"),
    STRINGS("outputs"), TABLES(shape, "shapes", .since = TN_V1_0), END};
static const tn_wire_row region[] = {STRING("name"), TABLES(block, "blocks"), END};

const tn_wire_row tn_wire_graph[] = {
    TABLE(stamp, "version"),
    TABLES(block, "blocks",               .until = TN_V0_50),
    TABLES(region, "regions",             .since = TN_V0_60),
    TABLE(software, "software_version",   .since = TN_V1_0),
    TABLE(compatibility, "compatibility", .since = TN_V1_0),
    END};
/* clang-format on */

/* What a look-up asks for: the first of these members that is set, or else `value`. */
typedef struct wanted {
    const char *name;
    const tn_wire_row *fields;
    bool is_code;
    int64_t value;
} wanted;

static const tn_wire_row *find(const tn_wire_row *rows, tn_tosa_version version, wanted want,
                               int *out_code)
{
    int position = 0;
    for (const tn_wire_row *row = rows; row->name; row++) {
        if (!tn_wire_lives(row, version))
            continue;
        int code = row->code ? row->code : position;
        position++;
        if (want.name     ? strcmp(row->name, want.name) == 0
            : want.fields ? row->rows == want.fields
                          : want.value == (want.is_code ? code : row->value)) {
            if (out_code)
                *out_code = code;
            return row;
        }
    }
    return NULL;
}

const tn_wire_row *tn_wire_by_code(const tn_wire_row *rows, tn_tosa_version version, int64_t code)
{
    return find(rows, version, (wanted){.is_code = true, .value = code}, NULL);
}

const tn_wire_row *tn_wire_by_name(const tn_wire_row *rows, tn_tosa_version version,
                                   const char *name, int *out_code)
{
    return find(rows, version, (wanted){.name = name}, out_code);
}

const tn_wire_row *tn_wire_by_value(const tn_wire_row *rows, tn_tosa_version version, int64_t value,
                                    int *out_code)
{
    return find(rows, version, (wanted){.value = value}, out_code);
}

const tn_wire_row *tn_wire_by_fields(const tn_wire_row *rows, tn_tosa_version version,
                                     const tn_wire_row *fields, int *out_code)
{
    return fields ? find(rows, version, (wanted){.fields = fields}, out_code) : NULL;
}

size_t tn_wire_count(const tn_wire_row *rows, tn_tosa_version version)
{
    size_t count = 0;
    for (const tn_wire_row *row = rows; row->name; row++)
        count += tn_wire_lives(row, version);
    return count;
}
