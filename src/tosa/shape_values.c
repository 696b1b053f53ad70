#include "tosa/shape_values.h"

#include <inttypes.h>

#include "base/checked.h"
#include "base/numbers.h"
#include "tosa/ops.h"

static bool divide(int id, int64_t a, int64_t b, int64_t *result)
{
    if (a < 0 || b < 1)
        return false;
    *result = id == TN_TOSA_MOD_SHAPE        ? a % b
              : id == TN_TOSA_DIV_CEIL_SHAPE ? tn_divide_up(a, b)
                                             : a / b;
    return true;
}

/* Returns false if the result is not defined. */
static bool apply(int id, int64_t a, int64_t b, int64_t *result)
{
    switch (id) {
    case TN_TOSA_ADD_SHAPE: return tn_add_i64(a, b, result);
    case TN_TOSA_SUB_SHAPE: return !__builtin_sub_overflow(a, b, result);
    case TN_TOSA_MUL_SHAPE: return tn_mul_i64(a, b, result);
    case TN_TOSA_MAX_SHAPE: *result = tn_max(a, b); return true;
    case TN_TOSA_MIN_SHAPE: *result = tn_min(a, b); return true;
    case TN_TOSA_EXP2_SHAPE: *result = INT64_C(1) << tn_clamp(a, 0, 62); return a >= 0 && a <= 62;
    case TN_TOSA_LOG2_FLOOR_SHAPE: *result = 63 - __builtin_clzll((uint64_t)a | 1); return a >= 1;
    case TN_TOSA_LOG2_CEIL_SHAPE:
        *result = a > 1 ? 64 - __builtin_clzll((uint64_t)a - 1) : 0;
        return a >= 1;
    default: return divide(id, a, b, result);
    }
}

static tn_status elementwise(const tn_node *node, const void *const *inputs, int64_t *result,
                             tn_error *err)
{
    const int64_t *a = inputs[0], *b = inputs[node->input_count - 1];
    for (size_t i = 0; i < tn_value_count(node->outputs[0]); i++)
        if (!apply(node->op->id, a[i], b[i], &result[i]))
            return tn_fail(err, TN_UNPREDICTABLE, "%s is not defined for %s", node->op->name,
                           tn_list_text((int64_t[]){a[i], b[i]}, node->input_count).text);
    return TN_OK;
}

static tn_status assert_equal(const tn_node *node, const void *const *inputs, tn_error *err)
{
    const int64_t *a = inputs[0], *b = inputs[1];
    size_t count = tn_value_count(node->inputs[0]);
    bool stretches = tn_attr_int(&node->attrs, "allow_broadcast");
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i] && !(stretches && (a[i] == 1 || b[i] == 1)))
            return tn_fail(err, TN_INVALID_MODEL, "shapes %s and %s must %s",
                           tn_list_text(a, count).text, tn_list_text(b, count).text,
                           stretches ? "broadcast" : "be equal");
    return TN_OK;
}

static int64_t *append(int64_t *result, const int64_t *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *result++ = items[i];
    return result;
}

tn_status tn_tosa_evaluate_shape(const tn_node *node, const void *const *inputs, int64_t *result,
                                 tn_error *err)
{
    switch (node->op->id) {
    case TN_TOSA_DIM:
        *result = node->inputs[0]->shape.dims[tn_attr_int(&node->attrs, "axis")];
        return TN_OK;
    case TN_TOSA_CONCAT_SHAPE:
        for (size_t i = 0; i < node->input_count; i++)
            result = append(result, inputs[i], tn_value_count(node->inputs[i]));
        return TN_OK;
    case TN_TOSA_SLICE_SHAPE:
        append(result, (const int64_t *)inputs[0] + *(const int32_t *)inputs[1],
               tn_value_count(node->outputs[0]));
        return TN_OK;
    case TN_TOSA_ASSERT_EQUAL_SHAPE: return assert_equal(node, inputs, err);
    default: return elementwise(node, inputs, result, err);
    }
}
