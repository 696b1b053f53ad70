/* Where TFLite and Circle files keep things: slot numbers, and the options tables. */
#ifndef TN_FORMATS_LITE_SCHEMA_H
#define TN_FORMATS_LITE_SCHEMA_H

#include "formats/flatbuffer_fields.h"
#include "lite/details.h"
#include "lite/ops.h"

#define TN_TFLITE_IDENTIFIER "TFL3"
#define TN_CIRCLE_IDENTIFIER "CIR0"

enum {
    TN_MODEL_VERSION,
    TN_MODEL_OPERATOR_CODES,
    TN_MODEL_SUBGRAPHS,
    TN_MODEL_DESCRIPTION,
    TN_MODEL_BUFFERS,
    TN_MODEL_METADATA_BUFFER,
    TN_MODEL_METADATA,
    TN_MODEL_SIGNATURES
};
enum {
    TN_CODE_DEPRECATED_BUILTIN,
    TN_CODE_CUSTOM,
    TN_CODE_VERSION,
    TN_CODE_BUILTIN
};
enum {
    TN_CODE_IS_ELSEWHERE = 127 /* in TN_CODE_DEPRECATED_BUILTIN */
};
enum {
    TN_SUBGRAPH_TENSORS,
    TN_SUBGRAPH_INPUTS,
    TN_SUBGRAPH_OUTPUTS,
    TN_SUBGRAPH_OPERATORS,
    TN_SUBGRAPH_NAME,
    TN_SUBGRAPH_TFLITE_DEBUG_INDEX = 5,
    TN_SUBGRAPH_CIRCLE_DATA_FORMAT = 5,
    TN_SUBGRAPH_CIRCLE_DEBUG_INDEX = 6
};
enum {
    TN_TENSOR_SHAPE,
    TN_TENSOR_TYPE,
    TN_TENSOR_BUFFER,
    TN_TENSOR_NAME,
    TN_TENSOR_QUANTIZATION,
    TN_TENSOR_IS_VARIABLE,
    TN_TENSOR_SPARSITY,
    TN_TENSOR_SHAPE_SIGNATURE,
    TN_TENSOR_HAS_RANK,
    TN_TENSOR_VARIANTS,
    TN_TENSOR_TFLITE_EXTERNAL_BUFFER = 10,
    TN_TENSOR_CIRCLE_COMPRESSION = 10
};
enum {
    TN_QUANTIZATION_MIN,
    TN_QUANTIZATION_MAX,
    TN_QUANTIZATION_SCALE,
    TN_QUANTIZATION_ZERO_POINT,
    TN_QUANTIZATION_DETAILS_TYPE,
    TN_QUANTIZATION_DETAILS,
    TN_QUANTIZATION_DIMENSION,
    TN_QUANTIZATION_SLOT_COUNT
};
enum {
    TN_SPARSITY_TRAVERSAL_ORDER,
    TN_SPARSITY_BLOCK_MAP,
    TN_SPARSITY_AXES
};
enum {
    TN_SPARSE_AXIS_FORMAT,
    TN_SPARSE_AXIS_DENSE_SIZE,
    TN_SPARSE_AXIS_SEGMENTS_TYPE,
    TN_SPARSE_AXIS_SEGMENTS,
    TN_SPARSE_AXIS_INDICES_TYPE,
    TN_SPARSE_AXIS_INDICES
};
enum {
    TN_VARIANT_SHAPE,
    TN_VARIANT_TYPE,
    TN_VARIANT_HAS_RANK
};
enum {
    TN_OPERATOR_CODE_INDEX,
    TN_OPERATOR_INPUTS,
    TN_OPERATOR_OUTPUTS,
    TN_OPERATOR_OPTIONS_TYPE,
    TN_OPERATOR_OPTIONS,
    TN_OPERATOR_CUSTOM_OPTIONS,
    TN_OPERATOR_CUSTOM_OPTIONS_FORMAT,
    TN_OPERATOR_MUTATING_INPUTS,
    TN_OPERATOR_INTERMEDIATES,
    TN_OPERATOR_LARGE_OPTIONS_OFFSET,
    TN_OPERATOR_LARGE_OPTIONS_SIZE,
    TN_OPERATOR_OPTIONS_2_TYPE,
    TN_OPERATOR_OPTIONS_2,
    TN_OPERATOR_DEBUG_INDEX
};
enum {
    TN_BUFFER_DATA,
    TN_BUFFER_OFFSET,
    TN_BUFFER_SIZE
};
enum {
    TN_METADATA_NAME,
    TN_METADATA_BUFFER
};
enum {
    TN_SIGNATURE_INPUTS,
    TN_SIGNATURE_OUTPUTS,
    TN_SIGNATURE_KEY,
    TN_SIGNATURE_SUBGRAPH = 4
};
enum {
    TN_PORT_NAME,
    TN_PORT_TENSOR
};

typedef struct tn_lite_options {
    int type_slot; /* of the Operator table: which union it is in. The table is in the next slot */
    int type;      /* its number in that union; 0 for an operator with no options */
    const tn_fb_field *fields;
} tn_lite_options;

const tn_lite_options *tn_lite_options_of(tn_lite_id id);
bool tn_lite_knows_options(int type_slot, int64_t type);

/* A scheme's number in QuantizationDetails, or -1 where the format lacks it, and its fields. */
int tn_lite_scheme_code(tn_lite_format format, tn_lite_quant_scheme scheme);
const tn_fb_field *tn_lite_scheme_fields(tn_lite_quant_scheme scheme);

/* The item type of a sparse index list that is stored as 1, 2 or 3. */
tn_fb_type tn_lite_index_type(int stored_as);

#endif
