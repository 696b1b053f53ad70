/* The fixed-point softmax that tosa-converter-for-tflite emits, and the one that Tenon writes
 *   =>  quantized_softmax(x)
 *
 * Both look up an exponential by each element's distance below its row's largest, in any way that
 * goes element by element: that part is run on all 256 distances to give the table. The rest, a
 * sum and its reciprocal by three Newton steps, must match node for node. */
#include "passes/tosa/raise.h"
#include "reference/reference.h"

enum {
    DISTANCES = 256,
    MOST_STEPS = 32 /* from a distance to its exponential */
};

/* Like tn_made_by, these take NULL and give NULL where the graph is not as described. */

static tn_value *operand(const tn_value *value, tn_tosa_id id, size_t index)
{
    const tn_node *node = tn_made_by(value, id);
    return node ? node->inputs[index] : NULL;
}

static bool is_number(const tn_value *value, int64_t number)
{
    return value && tn_value_is_constant(value) && tn_dtype_is_integer(value->dtype) &&
           tn_value_count(value) == 1 && tn_constant_int(value, 0) == number;
}

/* x, of `x <id> number`. */
static tn_value *with(const tn_value *value, tn_tosa_id id, int64_t number)
{
    return is_number(operand(value, id, 1), number) ? operand(value, id, 0) : NULL;
}

/* x, of `number - x`. */
static tn_value *taken_from(const tn_value *value, int64_t number)
{
    return is_number(operand(value, TN_TOSA_SUB, 0), number) ? operand(value, TN_TOSA_SUB, 1)
                                                             : NULL;
}

/* `value` itself, if it is a product shifted right by `shift`. */
static const tn_value *product(const tn_value *value, int shift)
{
    return is_number(operand(value, TN_TOSA_MUL, 2), shift) ? value : NULL;
}

/* y, of `x * y` or `y * x` in Q0.31. */
static tn_value *other_factor(const tn_value *value, const tn_value *x)
{
    for (size_t i = 0; x && i < 2; i++)
        if (operand(product(value, 31), TN_TOSA_MUL, i) == x)
            return operand(value, TN_TOSA_MUL, 1 - i);
    return NULL;
}

/* `value` itself, if it is a right shift that rounds as stated. */
static const tn_value *shifted(const tn_value *value, bool rounds)
{
    const tn_node *node = tn_made_by(value, TN_TOSA_ARITHMETIC_RIGHT_SHIFT);
    return node && (tn_attr_int(&node->attrs, "round") != 0) == rounds ? value : NULL;
}

/* d, of Newton's approximation to 1 / d. */
static tn_value *denominator_of(const tn_value *guess)
{
    tn_value *d = NULL;
    for (int step = 0; step < 3; step++) {
        tn_value *before = operand(guess, TN_TOSA_ADD, 0);
        tn_value *change = with(product(operand(guess, TN_TOSA_ADD, 1), 0), TN_TOSA_MUL, 4);
        tn_value *factor = other_factor(taken_from(other_factor(change, before), 1 << 29), before);
        if (!factor || (d && factor != d))
            return NULL;
        d = factor;
        guess = before;
    }
    const tn_value *slope = product(with(guess, TN_TOSA_ADD, 1515870810), 31);
    return with(slope, TN_TOSA_MUL, -1010580540) == d ? d : NULL;
}

/* g, of g + min(g, INT32_MAX - g). */
static tn_value *doubled(const tn_value *value)
{
    tn_value *g = operand(value, TN_TOSA_ADD, 0), *least = operand(value, TN_TOSA_ADD, 1);
    bool saturates = operand(least, TN_TOSA_MINIMUM, 0) == g &&
                     taken_from(operand(least, TN_TOSA_MINIMUM, 1), INT32_MAX) == g;
    return saturates ? g : NULL;
}

static bool reduces_rows(const tn_value *value, tn_tosa_id id, const tn_value *of)
{
    const tn_node *node = tn_made_by(value, id);
    return node && of && node->inputs[0] == of &&
           tn_attr_int(&node->attrs, "axis") == of->shape.rank - 1;
}

/* The exponentials, of `levels`: each one's share of its row's sum, in 256ths.
 * *out_saturates tells Tenon's form, where the reciprocal is doubled with saturation. */
static tn_value *exponentials_of(const tn_value *levels, bool *out_saturates)
{
    const tn_value *share = operand(shifted(levels, true), TN_TOSA_ARITHMETIC_RIGHT_SHIFT, 0);
    const tn_value *whole = with(shifted(share, false), TN_TOSA_ARITHMETIC_RIGHT_SHIFT, 4);
    bool saturates = *out_saturates = whole != NULL;
    share = saturates ? product(whole, 31) : product(share, 30);
    tn_value *exps = operand(share, TN_TOSA_MUL, 0), *scale = operand(share, TN_TOSA_MUL, 1);
    const tn_value *d = denominator_of(saturates ? doubled(scale) : scale);

    const tn_value *sum = operand(d, TN_TOSA_LOGICAL_LEFT_SHIFT, 0);
    const tn_value *headroom = operand(d, TN_TOSA_LOGICAL_LEFT_SHIFT, 1);
    const tn_node *clamp = tn_made_by(headroom, TN_TOSA_CLAMP);
    if (clamp && tn_attr_int(&clamp->attrs, "min_val") == 0 &&
        tn_attr_int(&clamp->attrs, "max_val") >= 31)
        headroom = clamp->inputs[0];
    const tn_node *bound = tn_made_by(headroom, TN_TOSA_MAXIMUM);
    if (bound && is_number(bound->inputs[1], 0))
        headroom = bound->inputs[0];
    const tn_value *zeros = with(headroom, TN_TOSA_SUB, 1);
    const tn_value *terms = operand(sum, TN_TOSA_REDUCE_SUM, 0);
    bool matches = sum && operand(zeros, TN_TOSA_CLZ, 0) == sum &&
                   taken_from(operand(levels, TN_TOSA_ARITHMETIC_RIGHT_SHIFT, 1),
                              saturates ? 31 : 35) == zeros &&
                   reduces_rows(sum, TN_TOSA_REDUCE_SUM, terms) &&
                   with(shifted(terms, true), TN_TOSA_ARITHMETIC_RIGHT_SHIFT, 12) == exps;
    return matches ? exps : NULL;
}

/* The int8 that `value` is, widened and less *out_zero_point. */
static tn_value *widened(const tn_value *value, int64_t *out_zero_point)
{
    tn_scaling scaling = {operand(value, TN_TOSA_CAST, 0)};
    if (!scaling.input &&
        (!tn_read_scaling(value, TN_INT8, TN_INT32, &scaling) || tn_scaling_left_shift(&scaling)))
        return NULL;
    *out_zero_point = scaling.input_zero_point;
    return scaling.input->dtype == TN_INT8 && value->dtype == TN_INT32 ? scaling.input : NULL;
}

/* x, if `largest` holds the greatest of each row of `elements`, which are x widened. */
static tn_value *row_input(const tn_value *elements, const tn_value *largest)
{
    int64_t zero_point = 0, other_zero_point = 0;
    tn_value *x = widened(elements, &zero_point);
    if (reduces_rows(largest, TN_TOSA_REDUCE_MAX, elements))
        return x;
    const tn_value *narrow = widened(largest, &other_zero_point);
    return reduces_rows(narrow, TN_TOSA_REDUCE_MAX, x) && zero_point == other_zero_point ? x : NULL;
}

/* The values between the distance and its exponential, each for every distance. */
typedef struct tabulation {
    tn_builder *b;
    tn_value *input; /* the softmax's, once the distance is reached */
    struct column {
        const tn_value *of;
        tn_value stand_in;
    } * columns;
    size_t count;
} tabulation;

static bool tabulate_distance(tabulation *t, const tn_node *node, int32_t *data)
{
    for (size_t i = 0; tn_is_tosa(node, TN_TOSA_SUB) && i < 2; i++) {
        tn_value *x = row_input(node->inputs[i], node->inputs[1 - i]);
        if (!x || (t->input && x != t->input))
            continue;
        t->input = x;
        for (int32_t distance = 0; distance < DISTANCES; distance++)
            data[distance] = i ? distance : -distance;
        return true;
    }
    return false;
}

/* A stand-in for `value` that holds one element for each distance; NULL if there is none. */
static tn_value *tabulate(tabulation *t, const tn_value *value)
{
    for (size_t i = 0; i < t->count; i++)
        if (t->columns[i].of == value)
            return &t->columns[i].stand_in;
    const tn_node *node = value->producer;
    void *data = tn_build_array(t->b, DISTANCES, sizeof(int64_t));
    if (!node || !data || t->count == MOST_STEPS || !tn_tosa_has(node, TN_ELEMENTWISE) ||
        !tn_tosa_is_standard((tn_tosa_id)node->op->id) || !tn_dtype_is_integer(value->dtype) ||
        value->shape.rank == 0 || tn_attr_int(&node->attrs, "per_channel"))
        return NULL;
    t->columns[t->count] = (struct column){value, *value};
    tn_value *result = &t->columns[t->count++].stand_in;
    result->data = data;
    for (int axis = 0; axis < value->shape.rank; axis++)
        result->shape.dims[axis] = axis ? 1 : DISTANCES;
    if (tabulate_distance(t, node, data))
        return result;

    const tn_tosa_info *info = tn_tosa_info_of((tn_tosa_id)node->op->id);
    tn_value *inputs[5];
    const void *contents[5];
    bool varies = false;
    for (size_t i = 0; i < node->input_count; i++) {
        tn_value *input = node->inputs[i];
        bool is_parameter = i + (size_t)info->parameter_count >= node->input_count;
        bool is_fixed = tn_value_is_constant(input) && (is_parameter || tn_value_count(input) == 1);
        inputs[i] = is_fixed ? input : is_parameter ? NULL : tabulate(t, input);
        if (!inputs[i])
            return NULL;
        contents[i] = inputs[i]->data;
        varies |= !is_fixed;
    }
    tn_node step = *node;
    step.inputs = inputs;
    step.outputs = &result;
    tn_error ignored;
    return varies && tn_reference_node(&step, contents, &data, false, &ignored) == TN_OK ? result
                                                                                         : NULL;
}

/* Where the sum is a power of two the reciprocal is 1, which the kernel holds as 1 - 2^-31. An
 * exponential over a half then comes out one lower than without saturation, which can change a
 * rounding by 23 bits or more only if it is a multiple of 2^22. */
static bool suits_kernel(int64_t exponential, bool saturates)
{
    return exponential >= 0 && (saturates || exponential <= 1 << 30 || exponential % (1 << 22));
}

bool tn_find_quantized_softmax(tn_builder *b, const tn_node *last, tn_pattern *found)
{
    tn_scaling out;
    bool saturates;
    if (!tn_read_scaling(last->outputs[0], TN_INT32, TN_INT8, &out) ||
        tn_scaling_left_shift(&out) != 0 || out.output_zero_point != INT8_MIN)
        return false;
    const tn_value *exps = exponentials_of(out.input, &saturates);
    if (!exps)
        return false;
    tabulation t = {b, .columns = tn_build_array(b, MOST_STEPS, sizeof *t.columns)};
    const tn_value *column = t.columns ? tabulate(&t, exps) : NULL;
    if (!column || !tn_shape_equal(&t.input->shape, &last->outputs[0]->shape))
        return false;
    int64_t table[DISTANCES];
    for (size_t i = 0; i < DISTANCES; i++)
        if (!suits_kernel(table[i] = tn_constant_int(column, i), saturates))
            return false;
    *found = (tn_pattern){"quantized_softmax", {t.input}, 1};
    tn_set_ints(b, &found->parameters, "exp_table", table, DISTANCES);
    return true;
}
