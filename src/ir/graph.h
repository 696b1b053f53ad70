/* One IR for both dialects. A module owns graphs; a graph is a list of nodes in execution order;
 * a node reads and defines values. Everything lives in the module's arena, and constants may be
 * borrowed from a file or another module, which must then outlive it. */
#ifndef TN_IR_GRAPH_H
#define TN_IR_GRAPH_H

#include "base/arena.h"
#include "base/dtype.h"
#include "ir/attrs.h"
#include "ir/shape.h"

typedef struct tn_node tn_node;
typedef struct tn_graph tn_graph;

typedef enum tn_dialect {
    TN_DIALECT_LITE,
    TN_DIALECT_TOSA
} tn_dialect;

/* What the IR knows of an operator: the first member of a row in its dialect's table. */
typedef struct tn_op {
    tn_dialect dialect;
    int id; /* the dialect's own enum, not a file's code */
    const char *name;
} tn_op;

/* real = scale * (stored - zero_point), for the whole tensor or for each index along `axis`. */
typedef struct tn_quant {
    size_t count; /* of both lists; 0 when not quantised */
    const float *scales;
    const int64_t *zero_points;
    int axis;
} tn_quant;

/* A tensor. It is one of: a graph's input, a node's output, a constant, or a variable.
 * Constants and variables belong to no graph, and any graph of the module may use them. */
typedef struct tn_value {
    uint32_t id;      /* dense over the module: an index for side tables */
    const char *name; /* never NULL; need not be unique */
    tn_dtype dtype;
    tn_shape shape;
    tn_quant quant;
    /* 0, or how many elements along the last axis share a scale in one of TOSA's block-scaled
     * types. The scales, one fp8ue8m0 for each block, follow the elements in the same buffer. */
    uint8_t block_size;
    const void
        *data; /* dense, row-major, aligned for its type: a constant, or a variable's start */
    bool is_variable; /* keeps its contents between runs */
    bool is_bound;    /* lite: dims[0] is a bound, and each run says how many rows count */
    bool is_elided;   /* a constant or a variable's start that the file leaves out: no `data` */
    bool sign_is_inferred; /* TOSA: see tosa/signs.h */
    uint32_t open_axes; /* TOSA: a bit for each size that the file leaves open; all if unranked */
    tn_node *producer;
    const void *source_details; /* what its format says beyond the above, for writing it back */
} tn_value;

/* The operator in the user's file that a node came from. */
typedef struct tn_origin {
    int index; /* its position in the source graph */
    const char *op_name;
    const char *layer_name; /* the name of its first output */
} tn_origin;

struct tn_node {
    const tn_op *op;
    tn_value **inputs; /* in the lite dialect, an absent optional input is NULL */
    tn_value **outputs;
    size_t input_count, output_count;
    tn_attrs attrs;
    tn_origin origin;
};

struct tn_graph {
    uint32_t id; /* its index in the module */
    const char *name;
    tn_value **inputs, **outputs; /* an output may also be an input, a constant, or repeated */
    size_t input_count, output_count;
    tn_node **nodes;
    size_t node_count, node_capacity;
    const void *source_details;
};

typedef struct tn_module {
    tn_arena arena;
    tn_graph **graphs; /* the first is the entry; nodes reach the others through attributes */
    size_t graph_count, graph_capacity;
    tn_value **values; /* by id, dead ones included */
    size_t value_count, value_capacity;
    bool wraps; /* integer overflow wraps, as in TFLite, and is not unpredictable, as in TOSA */
    const struct tn_tosa_past *past; /* if upgraded: the version whose rules still judge it */
    const void *source_details;
} tn_module;

/* NULL when memory runs out. Freeing NULL does nothing. */
tn_module *tn_module_create(void);
void tn_module_free(tn_module *module);

static inline bool tn_value_is_constant(const tn_value *value)
{
    return value->data && !value->is_variable;
}

static inline bool tn_is_quantised(const tn_value *tensor)
{
    return tensor->quant.count > 0 && tn_dtype_is_integer(tensor->dtype) &&
           tensor->quant.scales[0] > 0;
}

/* The builder refuses a value whose size is not countable, so these cannot overflow. */
size_t tn_value_count(const tn_value *value);
size_t tn_value_bytes(const tn_value *value);

/* Element `index` of an integer constant. */
static inline int64_t tn_constant_int(const tn_value *value, size_t index)
{
    return tn_load_int(value->dtype, value->data, index);
}

/* Fails if the file left out the data of a constant or a variable. */
tn_status tn_require_contents(const tn_module *module, tn_error *err);

/* As tn_fail, after `node 7 (CONV_2D "block2"): `. */
tn_status tn_fail_at(tn_error *err, const tn_node *node, tn_status status, const char *format, ...)
    TN_PRINTF(4, 5);
/* Puts that prefix before an existing message, and returns its status. */
tn_status tn_error_at(tn_error *err, const tn_origin *origin);

#endif
