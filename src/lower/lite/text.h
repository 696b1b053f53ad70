/* Strings inside a model, as between two hash tables. They all come from constants, so each can be
 * an int32 that numbers it. Only operators with TAKES_TEXT may see those numbers. */
#ifndef TN_LOWER_LITE_TEXT_H
#define TN_LOWER_LITE_TEXT_H

#include "lower/lite/lowering.h"

/* For a lite value, which may be NULL. */
bool tn_is_text(const tn_value *source);
/* The numbers of a constant's strings. */
tn_value *tn_lower_text(tn_lowering *l, const tn_value *source);

#endif
