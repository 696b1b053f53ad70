#include "passes/lite/pattern.h"

#include <math.h>
#include <string.h>

#include "passes/lite/pass.h"

#define PUNCTUATION "(), |"

enum {
    MOST_PENDING = 16
};

/* A pattern is in prefix order, so each word takes the top value off a stack, and an operator puts
 * its inputs there. Passing this by value is what lets a failed order of operands be undone. */
typedef struct attempt {
    const char *next;
    tn_value *pending[MOST_PENDING];
    size_t pending_count;
    tn_match match;
} attempt;

static bool bind(attempt *a, char letter, tn_value *value)
{
    tn_value **bound = &a->match.values[letter - 'a'];
    if (*bound && *bound != value)
        return false;
    *bound = value;
    return true;
}

/* Not strtod, which follows the host program's locale. */
static double number_of(const char *word, size_t length)
{
    double digits = 0, divisor = 1;
    bool in_fraction = false;
    for (size_t i = 0; i < length; i++) {
        if (word[i] == '.') {
            in_fraction = true;
        } else {
            digits = digits * 10 + (word[i] - '0');
            divisor *= in_fraction ? 10 : 1;
        }
    }
    return digits / divisor;
}

static bool match_leaf(attempt *a, const char *word, size_t length, tn_value *value)
{
    if (*word == '_')
        return true;
    if (*word >= 'a' && *word <= 'z')
        return bind(a, *word, value);
    if (!tn_is_float_constant(value))
        return false;
    if (*word == '#')
        return bind(a, word[1], value);
    bool is_rough = *word == '~';
    float wanted = (float)number_of(word + is_rough, length - is_rough);
    return tn_value_count(value) == 1 &&
           fabsf(*(const float *)value->data - wanted) <= (is_rough ? 1e-5F * wanted : 0);
}

static size_t count_arguments(const char *open)
{
    size_t count = 1;
    for (int depth = 1; depth > 0;) {
        open++;
        depth += (*open == '(') - (*open == ')');
        count += depth == 1 && *open == ',';
    }
    return count;
}

static bool is_operator(tn_rewriter *r, const tn_value *value, const char *word, size_t length)
{
    const tn_node *node = value->producer;
    if (!node || value->dtype != TN_FLOAT32 || node->output_count != 1)
        return false;
    const char *name = tn_is_lite(node, TN_LITE_CUSTOM)
                           ? tn_attr_string(&node->attrs, "custom_code")
                           : node->op->name;
    return strncmp(name, word, length) == 0 && !name[length] && tn_facts_of(r, value)->is_sound &&
           (node == r->node || tn_activation_of(node) == TN_ACTIVATION_NONE);
}

static bool commutes(const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_ADD) || tn_is_lite(node, TN_LITE_MUL) ||
           tn_is_lite(node, TN_LITE_MINIMUM) || tn_is_lite(node, TN_LITE_MAXIMUM) ||
           tn_is_lite(node, TN_LITE_SQUARED_DIFFERENCE);
}

static bool match_rest(tn_rewriter *r, attempt a, tn_match *result);

static bool match_inputs(tn_rewriter *r, attempt a, const tn_node *node, tn_match *result)
{
    size_t count = node->input_count;
    if (count != count_arguments(a.next) || a.pending_count + count > MOST_PENDING)
        return false;
    tn_value **pushed = a.pending + a.pending_count;
    a.pending_count += count;
    for (size_t i = 0; i < count; i++)
        pushed[i] = node->inputs[count - 1 - i];
    if (match_rest(r, a, result))
        return true;
    memcpy(pushed, node->inputs, count * sizeof *pushed);
    return commutes(node) && match_rest(r, a, result);
}

static bool match_rest(tn_rewriter *r, attempt a, tn_match *result)
{
    while (a.pending_count) {
        tn_value *value = a.pending[--a.pending_count];
        const char *word = a.next + strspn(a.next, PUNCTUATION);
        if (!value)
            return false;
        if (word[1] == '=') {
            if (!bind(&a, *word, value))
                return false;
            word += 2;
        }
        size_t length = strcspn(word, PUNCTUATION);
        bool is_leaf = *word < 'A' || *word > 'Z';
        a.next = word + length;
        if (is_leaf ? !match_leaf(&a, word, length, value) : !is_operator(r, value, word, length))
            return false;
        if (*a.next == '(')
            return match_inputs(r, a, value->producer, result);
    }
    *result = a.match;
    return true;
}

bool tn_matches(tn_rewriter *r, tn_value *value, const char *pattern, tn_match *match)
{
    for (const char *next = pattern; next; next = strchr(next + 1, '|'))
        if (match_rest(r, (attempt){next, {value}, 1, *match}, match))
            return true;
    return false;
}
