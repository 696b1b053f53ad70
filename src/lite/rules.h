/* What the inference rules in rules/ share.
 *
 * A rule checks everything about ranks, shapes and attributes that its lowering relies on, and
 * fills `out`, one entry for each output. The entries start as the file's, so a rule leaves alone
 * what only the file can say. Operand counts are checked already, and the caller names the node. */
#ifndef TN_LITE_RULES_H
#define TN_LITE_RULES_H

#include <inttypes.h>

#include "lite/ops.h"

typedef struct tn_inferred {
    tn_dtype dtype;
    tn_shape shape;
    bool is_bound; /* as in tn_value */
} tn_inferred;

typedef tn_status tn_infer_rule(const tn_node *node, tn_inferred *out, tn_error *err);

#define TN_LITE_OP(name, code, options, required, most, outputs, traits, axes, versions, rule,     \
                   ...)                                                                            \
    tn_infer_rule tn_infer_##rule;
#include "lite/ops.def"
#undef TN_LITE_OP

/* Counts the operands, applies the rule, and compares the types with any that the outputs have. */
tn_infer_rule tn_lite_apply_rule;

/* Rules for many operators. `none` takes the file's word; `same` gives input 0's type and shape;
 * `broadcast` gives the inputs' common type and their shapes broadcast together. */
#define TN_GENERAL_RULE(rule) tn_infer_rule tn_infer_##rule
TN_GENERAL_RULE(same);

/* Returns TN_INVALID_MODEL, with a printf-style message, unless `condition` holds. */
#define TN_EXPECT(condition, ...)                                                                  \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return tn_fail(err, TN_INVALID_MODEL, __VA_ARGS__);                                    \
    } while (0)

/* `what` names the value in the message: "the input", "the weights". */
tn_status tn_want_rank(const tn_value *value, int rank, const char *what, tn_error *err);
tn_status tn_want_shape(const tn_value *value, const tn_shape *shape, const char *what,
                        tn_error *err);
tn_status tn_want_same_type(const tn_value *a, const tn_value *b, tn_error *err);
/* That the value is a constant of an integer type, so tn_constant_int may read it. */
tn_status tn_want_constant_ints(const tn_value *value, const char *what, tn_error *err);
/* The same for at most TN_MAX_RANK integers, which it gives as a shape. They may be negative. */
tn_status tn_constant_dims(const tn_value *value, const char *what, tn_shape *dims, tn_error *err);
/* Brings an axis in -rank .. rank - 1 to 0 .. rank - 1. */
tn_status tn_resolve_axis(int64_t axis, int rank, int *resolved, tn_error *err);
/* The same for an axis that is given as a constant. */
tn_status tn_constant_axis(const tn_value *value, int rank, int *axis, tn_error *err);
/* One constant integer that is not negative. */
tn_status tn_constant_size(const tn_value *value, const char *what, int64_t *size, tn_error *err);
tn_status tn_want_single(const tn_value *value, const char *what, tn_error *err);
/* That the type is int16, int32 or int64. */
tn_status tn_want_indices(const tn_value *value, const char *what, tn_error *err);

tn_status tn_insert_axis(tn_shape *shape, int axis, int64_t size, tn_error *err);
void tn_remove_axis(tn_shape *shape, int axis);

/* A reduction's axes, from input 1, as a mask with bit `axis` set for each. */
tn_status tn_reduced_axes(const tn_node *node, uint32_t *mask, tn_error *err);

/* One spatial axis of a sliding window. */
typedef struct tn_window_axis {
    int64_t input, kernel, stride, dilation;
    int64_t output, pad_before;
    int64_t pad_after; /* negative when the last window stops short of the input's end */
} tn_window_axis;

/* Fills in the output size and the padding, by TFLite's rule for SAME or VALID. */
tn_status tn_place_window(tn_window_axis *axis, int64_t padding, tn_error *err);
/* The height and width axes of a convolution or pooling node, from its attributes. */
tn_status tn_window_2d(const tn_node *node, tn_window_axis axes[2], tn_error *err);
tn_status tn_window_3d(const tn_node *node, tn_window_axis axes[3], tn_error *err);
/* The two or three axes of the convolution that a transposed one undoes. */
tn_status tn_transposed_window(const tn_node *node, tn_window_axis axes[3], tn_error *err);

#endif
