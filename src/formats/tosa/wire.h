/* The layout of .tosa files of every version, as rows of data.
 *
 * A table, an enum and a union are each a list of rows, ending with one whose name is NULL. A row
 * lives from one version to another, and its *code* (a field's slot, an enum's number, a union's
 * index) is its position among the rows that live in the version at hand. So a field that Arm
 * removed needs only an `until`, and those after it move up by themselves.
 *
 * Start from tn_wire_graph to walk a whole file. Names are those of the 1.0 schema. */
#ifndef TN_FORMATS_TOSA_WIRE_H
#define TN_FORMATS_TOSA_WIRE_H

#include "formats/flatbuffer.h"
#include "tosa/versions/version.h"

/* What a field holds, beyond its FlatBuffer type. */
typedef enum tn_wire_kind {
    TN_WIRE_PLAIN,       /* a number, a string, a list; or a table, whose fields are `rows` */
    TN_WIRE_ENUM,        /* a code of `rows`; also a union's index, which precedes it */
    TN_WIRE_UNION,       /* the table that the preceding field picks from `rows` */
    TN_WIRE_GRAPH_NAME,  /* a string that names a region or a block */
    TN_WIRE_ELEMENT,     /* bytes: one element of the type of the operator's first input */
    TN_WIRE_FLOAT_BYTES, /* bytes: one float32 */
} tn_wire_kind;

typedef struct tn_wire_row {
    const char *name;
    tn_fb_type type; /* of a field */
    bool is_list;
    tn_wire_kind kind;
    const struct tn_wire_row
        *rows; /* see `kind`; for an operator or a union's member, its fields */
    int value; /* a field's default; an enum row's meaning: a tn_dtype, an operator's id, a mode */
    int code;  /* where it is not the row's position */
    tn_tosa_version since, until;
} tn_wire_row;

enum {
    TN_WIRE_NO_OP = -1 /* the meaning of a code that is reserved, or that no release had */
};

extern const tn_wire_row tn_wire_graph[], tn_wire_dtypes[], tn_wire_quant_infos[];
extern const tn_wire_row tn_wire_old_ops[], tn_wire_old_attributes[]; /* before the renumbering */
extern const tn_wire_row tn_wire_ops[], tn_wire_attributes[];

static inline const tn_wire_row *tn_wire_ops_of(tn_tosa_version version)
{
    return version >= TN_V1_RENUMBERED ? tn_wire_ops : tn_wire_old_ops;
}

static inline const tn_wire_row *tn_wire_attributes_of(tn_tosa_version version)
{
    return version >= TN_V1_RENUMBERED ? tn_wire_attributes : tn_wire_old_attributes;
}

static inline bool tn_wire_lives(const tn_wire_row *row, tn_tosa_version version)
{
    return tn_tosa_within(version, row->since, row->until);
}

/* Each finds a row that lives in `version`, or gives NULL. `out_code` may be NULL. */
const tn_wire_row *tn_wire_by_code(const tn_wire_row *rows, tn_tosa_version version, int64_t code);
const tn_wire_row *tn_wire_by_name(const tn_wire_row *rows, tn_tosa_version version,
                                   const char *name, int *out_code);
const tn_wire_row *tn_wire_by_value(const tn_wire_row *rows, tn_tosa_version version, int64_t value,
                                    int *out_code);
/* The union's member whose fields are `fields`. */
const tn_wire_row *tn_wire_by_fields(const tn_wire_row *rows, tn_tosa_version version,
                                     const tn_wire_row *fields, int *out_code);
size_t tn_wire_count(const tn_wire_row *rows, tn_tosa_version version);

/* The slots of the file's frame, which only ever grew. */
enum {
    TN_GRAPH_VERSION,
    TN_GRAPH_REGIONS, /* blocks, before 0.60 */
    TN_GRAPH_SOFTWARE,
    TN_GRAPH_COMPATIBILITY
};
enum {
    TN_STAMP_MAJOR,
    TN_STAMP_MINOR,
    TN_STAMP_PATCH,
    TN_STAMP_DRAFT
};
enum {
    TN_COMPATIBILITY_READER,
    TN_COMPATIBILITY_FEATURES
};
enum {
    TN_FEATURE_MXFP = 1 << 1,
    TN_FEATURE_CAST_INPUT_UNSIGNED = 1 << 2
};
enum {
    TN_REGION_NAME,
    TN_REGION_BLOCKS
};
enum {
    TN_BLOCK_NAME,
    TN_BLOCK_OPERATORS,
    TN_BLOCK_TENSORS,
    TN_BLOCK_INPUTS,
    TN_BLOCK_OUTPUTS,
    TN_BLOCK_SHAPES
};
enum {
    TN_OPERATOR_CODE,
    TN_OPERATOR_ATTRIBUTE_TYPE,
    TN_OPERATOR_ATTRIBUTE,
    TN_OPERATOR_INPUTS,
    TN_OPERATOR_OUTPUTS,
    TN_OPERATOR_QUANT_TYPE, /* to 0.25; from 1.0 the location */
    TN_OPERATOR_QUANT
};
enum {
    TN_TENSOR_NAME,
    TN_TENSOR_SHAPE,
    TN_TENSOR_TYPE,
    TN_TENSOR_DATA,
    TN_TENSOR_VARIABLE,
    TN_TENSOR_IS_UNRANKED,
    TN_TENSOR_VARIABLE_NAME,
    TN_TENSOR_OFFSET,
    TN_TENSOR_SIZE,
    TN_TENSOR_SCALE_TYPE,
    TN_TENSOR_SCALE_DATA,
    TN_TENSOR_BLOCK_SHAPE,
    TN_TENSOR_SCALE_OFFSET,
    TN_TENSOR_SCALE_SIZE
};
enum {
    TN_SHAPE_NAME,
    TN_SHAPE_RANK,
    TN_SHAPE_DATA
};

#endif
