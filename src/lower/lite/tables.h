/* Quantised functions of one value, as tables. */
#ifndef TN_LOWER_LITE_TABLES_H
#define TN_LOWER_LITE_TABLES_H

#include "lower/lite/idioms.h"

/* The cheapest form of an int8 table: nothing, a CLAMP or a TABLE. Entry 0 is for -128. */
tn_value *tn_make_lookup(tn_lowering *l, tn_value *x, const int8_t table[256]);

/* Gives what `lower` gives. But where the node maps one int8 tensor to int8, and any other operand
 * is a single constant, `lower` is run on all 256 values now, and the result is a lookup. */
tn_value *tn_tabulate(tn_lowering *l, const tn_node *node, tn_lower_op *lower);

/* TFLite's LUTPopulate, in its float arithmetic: `function` from x's real values to those of
 * `like`, for int8 or int16. The function is also given `parameter`. */
typedef float tn_real_function(float x, float parameter);
tn_value *tn_make_function(tn_lowering *l, tn_value *x, const tn_value *like,
                           tn_real_function *function, float parameter);

/* The same for int16 in double arithmetic, from [low, high] to [-1, 1] in 65535 steps. */
void tn_fill_table_16(double (*function)(double), double low, double high, int16_t table[513]);

/* TFLite's int16 LOGISTIC or TANH, from a tensor with this scale to Q0.15. */
tn_value *tn_make_sigmoid_16(tn_lowering *l, tn_value *x, float scale, bool is_tanh);

/* A ratio of scales that TensorFlow takes in float, and its successors in double. */
tn_multiplier tn_scale_ratio(const tn_lowering *l, double numerator, double denominator);

#endif
