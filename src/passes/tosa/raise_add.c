/* rescale(term(a) +- term(b))  =>  quantized_add(a, b)
 *
 * A term is a RESCALE of an int8 that shifts it left, and perhaps a second RESCALE. The composite
 * shifts both by one amount, so terms with a second RESCALE must agree on it. A term without one
 * is scaled back down by a power of two, which is exact. */
#include "base/numbers.h"
#include "passes/tosa/raise.h"

typedef struct term {
    tn_scaling widen, scale;
    bool is_scaled;
    int left_shift;
} term;

static bool read_term(const tn_value *value, term *t)
{
    t->is_scaled = tn_read_scaling(value, TN_INT32, TN_INT32, &t->scale);
    if (!tn_read_scaling(t->is_scaled ? t->scale.input : value, TN_INT8, TN_INT32, &t->widen))
        return false;
    t->left_shift = tn_scaling_left_shift(&t->widen);
    return t->left_shift >= 0;
}

static void set_term(tn_builder *b, tn_attrs *attrs, const char *const names[3], const term *t,
                     int left_shift)
{
    tn_set_int(b, attrs, names[0], t->widen.input_zero_point);
    tn_set_int(b, attrs, names[1], t->is_scaled ? t->scale.multiplier : 1 << 30);
    tn_set_int(b, attrs, names[2], t->is_scaled ? t->scale.shift : 30 + left_shift - t->left_shift);
}

bool tn_find_quantized_add(tn_builder *b, const tn_node *last, tn_pattern *found)
{
    static const char *const names[2][3] = {{"a_zero_point", "a_multiplier", "a_shift"},
                                            {"b_zero_point", "b_multiplier", "b_shift"}};
    tn_scaling out;
    if (!tn_read_scaling(last->outputs[0], TN_INT32, TN_INT8, &out))
        return false;
    const tn_node *sum = out.input->producer;
    term terms[2];
    if ((!tn_is_tosa(sum, TN_TOSA_ADD) && !tn_is_tosa(sum, TN_TOSA_SUB)) ||
        !read_term(sum->inputs[0], &terms[0]) || !read_term(sum->inputs[1], &terms[1]))
        return false;
    int left_shift = (int)tn_max(terms[0].left_shift + !terms[0].is_scaled,
                                 terms[1].left_shift + !terms[1].is_scaled);
    for (int i = 0; i < 2; i++)
        if (terms[i].is_scaled && terms[i].left_shift != left_shift)
            return false;

    *found = (tn_pattern){"quantized_add", {terms[0].widen.input, terms[1].widen.input}, 2};
    tn_attrs *attrs = &found->parameters;
    for (int i = 0; i < 2; i++)
        set_term(b, attrs, names[i], &terms[i], left_shift);
    tn_set_int(b, attrs, "left_shift", left_shift);
    tn_set_int(b, attrs, "subtract", tn_is_tosa(sum, TN_TOSA_SUB));
    tn_set_int(b, attrs, "out_zero_point", out.output_zero_point);
    tn_set_int(b, attrs, "out_multiplier", out.multiplier);
    tn_set_int(b, attrs, "out_shift", out.shift);
    tn_set_int(b, attrs, "min_val", INT8_MIN);
    tn_set_int(b, attrs, "max_val", INT8_MAX);
    return true;
}
