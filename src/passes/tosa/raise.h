/* Raising: finds in plain TOSA the patterns that converters emit for one quantised layer, and
 * wraps each in the composite that has a kernel (docs/architecture.md). The composite's body is the
 * pattern itself, and a pattern is taken only where the kernel's integers are the same. */
#ifndef TN_PASSES_RAISE_H
#define TN_PASSES_RAISE_H

#include "ir/builder.h"
#include "tosa/ops.h"

/* `module` has passed tn_tosa_check, and passes it afterwards. With `checked`, a pattern is left
 * alone if its kernel would hide a failed REQUIRE. */
tn_status tn_raise_composites(tn_module *module, bool checked, tn_error *err);

/* The rest is for the files of the patterns. */

typedef struct tn_pattern {
    const char *name;
    tn_value *inputs[2];
    size_t input_count;
    tn_attrs parameters;
} tn_pattern;

/* Each looks back from `last`, a RESCALE to int8, and fills `found` if it returns true. */
bool tn_find_quantized_add(tn_builder *b, const tn_node *last, tn_pattern *found);
bool tn_find_quantized_mean(tn_builder *b, const tn_node *last, tn_pattern *found);
bool tn_find_quantized_softmax(tn_builder *b, const tn_node *last, tn_pattern *found);

/* The node that makes `value`, if it is of this operator. `value` may be NULL. */
static inline const tn_node *tn_made_by(const tn_value *value, tn_tosa_id id)
{
    return value && tn_is_tosa(value->producer, id) ? value->producer : NULL;
}

/* A signed RESCALE with one constant 32-bit multiplier, which rounds as composites do. */
typedef struct tn_scaling {
    tn_value *input;
    int64_t multiplier, shift, input_zero_point, output_zero_point;
} tn_scaling;

/* False unless `value`, of type `to`, is made by such a RESCALE from a value of type `from`. */
bool tn_read_scaling(const tn_value *value, tn_dtype from, tn_dtype to, tn_scaling *out_scaling);
/* By how many bits it shifts every int8 less its zero point to the left; -1 if it does more. */
int tn_scaling_left_shift(const tn_scaling *scaling);

#endif
