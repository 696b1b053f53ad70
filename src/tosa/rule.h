/* What an operator's rule is written with.
 *
 * A rule is given a node with the operand counts of its row. It must refuse whatever would take
 * the reference function out of bounds, and state each output with tn_expect_output. Every helper
 * that returns bool returns whether the rule held. A rule goes on after a violation where it
 * safely can, so that all are reported. */
#ifndef TN_TOSA_RULE_H
#define TN_TOSA_RULE_H

#include <inttypes.h>

#include "tosa/check.h"
#include "tosa/ops.h"

typedef struct tn_judge {
    const tn_node *node;
    tn_value *const *in, *const *out; /* the node's */
    const tn_attrs *attrs;
    bool strict; /* by a version of the specification, not the superset */
    bool wraps;

    /* The rest belongs to the checker. */
    const tn_check_options *options;
    const tn_graph *graph;
    const void *const *run_time_inputs;
    bool precise;                    /* their floats are float64 */
    const void *const *shape_values; /* by value id: results of shape operators */
    tn_builder *inferring;
    tn_tosa_needs needs;
    size_t violation_count; /* waived ones too */
    tn_status status;
    tn_error *err;
} tn_judge;

#define TN_TOSA_OP(id, name, inputs, outputs, parameters, rule, ...)                               \
    void tn_rule_##rule(tn_judge *j);
#include "tosa/ops.def"
#undef TN_TOSA_OP

/* tosa/check.h lists the names of rules. Returns false. */
bool tn_violate(tn_judge *j, tn_status status, const char *rule, const char *format, ...)
    TN_PRINTF(4, 5);
/* Each takes the rule's name and a message after the condition. */
#define TN_ERROR_IF(j, broken, ...)                                                                \
    tn_held(!(broken) || tn_violate(j, TN_INVALID_MODEL, __VA_ARGS__))
#define TN_REQUIRE(j, holds, ...) tn_held((holds) || tn_violate(j, TN_UNPREDICTABLE, __VA_ARGS__))

/* Lets those stand as statements. */
static inline bool tn_held(bool held)
{
    return held;
}

void tn_level_check(tn_judge *j, tn_level_limit limit, int64_t value, const char *what);
void tn_need(tn_judge *j, tn_tosa_spec spec, tn_tosa_features features, const char *what);

/* For what only the superset allows: notes the need, and returns whether it is a violation. */
bool tn_beyond_spec(tn_judge *j, bool beyond);

typedef enum tn_kind {
    TN_KIND_BOOL = 1 << 0,
    TN_KIND_INT = 1 << 1,
    TN_KIND_FLOAT = 1 << 2,
    TN_KIND_BLOCKS = 1 << 3, /* block-scaled types */
    TN_KIND_OTHER = 1 << 4,  /* complex numbers, which can only be moved */
    TN_KIND_NUMBER = TN_KIND_INT | TN_KIND_FLOAT,
    TN_KIND_SCALAR = TN_KIND_BOOL | TN_KIND_NUMBER,
    TN_KIND_ANY = TN_KIND_SCALAR | TN_KIND_BLOCKS | TN_KIND_OTHER
} tn_kind;

/* For messages: "int8", or "block-scaled fp4e2m1". */
typedef struct tn_type_label {
    char text[32];
} tn_type_label;
tn_type_label tn_type_text(const tn_value *value);

/* `role` names the operand in messages: "the weight". */
bool tn_expect_kind(tn_judge *j, const tn_value *value, unsigned kinds, const char *role);
bool tn_expect_type(tn_judge *j, const tn_value *value, tn_dtype dtype, const char *role);
bool tn_expect_same_type(tn_judge *j, const tn_value *value, const tn_value *model,
                         const char *role);
bool tn_expect_rank(tn_judge *j, const tn_value *value, int rank, const char *role);
bool tn_expect_shape(tn_judge *j, const tn_value *value, const tn_shape *shape, const char *role);
/* The attribute `axis` must be one of the value's. */
bool tn_expect_axis(tn_judge *j, const tn_value *value, int *out_axis);
/* The attribute must be a list of `count` integers. */
bool tn_expect_ints(tn_judge *j, const char *name, size_t count, const int64_t **out_items);
/* An input must be a shape of `count` values. *out_items is NULL if only a run will tell them. */
bool tn_expect_shape_input(tn_judge *j, size_t input, size_t count, const char *role,
                           const int64_t **out_items);
/* An input must be one element of `dtype`, which the specification wants 0 except for int8. */
bool tn_expect_zero_point(tn_judge *j, size_t input, tn_dtype dtype, const char *role);
void tn_expect_nan_mode(tn_judge *j);

/* What an input holds, or NULL if only a run will tell. */
const void *tn_known_input(const tn_judge *j, size_t input);
/* The type declared for an output; `usual` while inferring one that has none. */
tn_dtype tn_output_type(const tn_judge *j, size_t output, tn_dtype usual);

/* Each states an output, which is checked or, while inferring, set. */
bool tn_expect_output(tn_judge *j, size_t output, tn_dtype dtype, const tn_shape *shape);
/* With the type of `model`, which may be block-scaled. */
bool tn_expect_output_like(tn_judge *j, size_t output, const tn_value *model,
                           const tn_shape *shape);
/* With the declared type, which must be of `kinds`. */
bool tn_expect_output_kind(tn_judge *j, size_t output, unsigned kinds, tn_dtype usual,
                           const tn_shape *shape);
/* The shape declared for output 0, which stands while a parameter that decides it is not known.
 * NULL, after a violation, if it is not of `rank` or is being inferred. */
const tn_shape *tn_declared_shape(tn_judge *j, int rank);

/* For size formulas: a result that would overflow becomes one that no dimension equals. */
int64_t tn_saturating_add(int64_t a, int64_t b);
int64_t tn_saturating_mul(int64_t a, int64_t b);

/* The shape that the first `count` inputs, of equal ranks, broadcast to. */
bool tn_expect_broadcast(tn_judge *j, size_t count, tn_shape *out_shape);

#endif
