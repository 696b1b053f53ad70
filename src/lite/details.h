/* What a TFLite or Circle file says beyond the IR: the source_details of a lite module, its graphs
 * and its values. Strings and bytes point into the file. Values are named by id, which a clone of
 * the module keeps. The accessors give an empty record for something that a pass has made. */
#ifndef TN_LITE_DETAILS_H
#define TN_LITE_DETAILS_H

#include "ir/graph.h"
#include "lite/types.h"

typedef struct tn_lite_index_list {
    int stored_as; /* the schema's SparseIndexVector: 0 absent, 1 int32, 2 uint16, 3 uint8 */
    tn_ints values;
} tn_lite_index_list;

typedef struct tn_lite_sparse_axis {
    bool is_compressed; /* SPARSE_CSR, as opposed to DENSE */
    int64_t dense_size;
    tn_lite_index_list segments, indices;
} tn_lite_sparse_axis;

typedef struct tn_lite_sparsity {
    tn_ints traversal_order, block_map;
    const tn_lite_sparse_axis *axes;
    size_t axis_count;
} tn_lite_sparsity;

/* The union QuantizationDetails, whose members the two schemas number differently. */
typedef enum tn_lite_quant_scheme {
    TN_QUANT_AFFINE,
    TN_QUANT_CUSTOM,
    TN_QUANT_BLOCKWISE,
    TN_QUANT_MULTI_AXIS, /* TFLite only */
    TN_QUANT_MX,         /* Circle only */
    TN_QUANT_UNKNOWN
} tn_lite_quant_scheme;

typedef struct tn_lite_variant {
    tn_ints shape;
    int type_code;
    bool has_rank;
} tn_lite_variant;

typedef struct tn_lite_tensor {
    const tn_lite_type *type;
    tn_ints shape_signature; /* -1 for a dynamic dimension; empty when the file has none */
    bool has_rank;

    /* The buffer as the file holds it. It differs from the value's data if that is unpacked (4-bit
     * types), made dense, or opaque, and stands for the value while value->data == decoded. */
    tn_bytes stored;
    const void *decoded;
    const tn_lite_sparsity *sparsity; /* NULL for a dense tensor */
    int compression;                  /* Circle's compression_type; if set, the value is opaque */
    uint32_t external_buffer;         /* TFLite's; if set, the data lies in another file */

    tn_bytes quant_min, quant_max; /* lists of float32, perhaps not aligned */
    tn_lite_quant_scheme scheme;
    /* The fields of the scheme's table. "scales" and "zero_points" index the graph's `tensors`. */
    tn_attrs scheme_fields;
    /* If the quantisation says more than Tenon knows: where its table and its scheme's number lie
     * in the file, and the slot of the first such field. Otherwise `table_at` is 0. */
    struct {
        size_t table_at, scheme_at;
        int slot;
    } unknown;

    const tn_lite_variant *variants;
    size_t variant_count;
} tn_lite_tensor;

typedef struct tn_lite_graph {
    /* The file's tensors, used or not, are the values first_value .. first_value + tensor_count. */
    uint32_t first_value, tensor_count;
    bool channels_first; /* Circle's data_format, which describes the inputs and outputs */
    bool is_rewritten;   /* passes have changed it, so those tensors may no longer be its own */
    bool has_debug_metadata;
    int debug_metadata_index;
} tn_lite_graph;

typedef struct tn_lite_port {
    const char *name;
    uint32_t value;
} tn_lite_port;

typedef struct tn_lite_signature {
    const char *key;
    uint32_t graph;
    const tn_lite_port *inputs, *outputs;
    size_t input_count, output_count;
} tn_lite_signature;

typedef struct tn_lite_metadata {
    const char *name; /* NULL for an entry of the older list metadata_buffer */
    tn_bytes bytes;
} tn_lite_metadata;

typedef struct tn_lite_model {
    tn_lite_format format;
    uint32_t version;
    const char *description;
    tn_bytes file; /* all of it: metadata's associated files are a zip archive at its end */
    size_t flatbuffer_size; /* up to the first buffer that lies outside it */
    bool has_unknown_fields;
    const tn_lite_signature *signatures;
    const tn_lite_metadata *metadata;
    size_t signature_count, metadata_count;
} tn_lite_model;

const tn_lite_model *tn_lite_model_of(const tn_module *module);
const tn_lite_graph *tn_lite_graph_of(const tn_graph *graph);
const tn_lite_tensor *tn_lite_tensor_of(const tn_value *value);

/* Whether the file leaves this dimension open. */
bool tn_lite_is_dynamic(const tn_value *value, int axis);
/* The schemas' name for an opaque value's type, and NumPy's for any other. */
const char *tn_lite_type_label(const tn_value *value);

/* An operator has two unions of options. Each may hold a table that says more than Tenon knows,
 * which an attribute then describes with these items. */
enum {
    TN_UNKNOWN_UNION_SLOT,
    TN_UNKNOWN_TYPE,
    TN_UNKNOWN_TABLE_AT, /* in the file */
    TN_UNKNOWN_FIELD,    /* the first one's slot; -1 if the table is empty */
    TN_UNKNOWN_ITEMS
};
extern const char *const tn_unknown_options_names[2];
/* The first or the second such attribute; empty if there is none. */
tn_ints tn_lite_unknown_options(const tn_node *node, int which);

/* Each gives TN_UNSUPPORTED for a field whose meaning Tenon cannot honour. That of a node covers
 * its operands and results. */
tn_status tn_lite_check_tensor_fields(const tn_value *value, tn_error *err);
tn_status tn_lite_check_fields(const tn_node *node, tn_error *err);

#endif
