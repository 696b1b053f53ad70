/* Matches float32 expressions against patterns such as "ADD(MUL(c=CONV_2D, #s), 1)".
 *
 *   OP(a, b)  the result of a sound node with these inputs, in either order if OP commutes. OP is
 *             an operator's name or a custom code. Only the node in hand may have an activation
 *   OP        the same with any inputs
 *   x         any value; a letter stands for the same value wherever it appears
 *   x=OP...   that node's result, which x then stands for
 *   #x        a float32 constant
 *   0.5       a float32 constant with this one element; ~0.7071 allows a relative error of 1e-5
 *   _         any value
 *
 * A '|' separates whole patterns, which are tried in order. */
#ifndef TN_PASSES_PATTERN_H
#define TN_PASSES_PATTERN_H

#include "passes/lite/facts.h"

/* Zeroed, no letter is bound. */
typedef struct tn_match {
    tn_value *values['z' - 'a' + 1];
} tn_match;

/* NULL for a letter that is not bound. */
static inline tn_value *tn_bound(const tn_match *match, char letter)
{
    return match->values[letter - 'a'];
}

/* Letters that are bound already must agree. On failure `match` is unchanged. */
bool tn_matches(tn_rewriter *r, tn_value *value, const char *pattern, tn_match *match);

#endif
