/* TOSA's integers have no sign: only a flag on a RESCALE says that bits are meant as unsigned. An
 * input that only such RESCALEs read, or an output that one writes, is unsigned for whoever fills
 * or reads it. Moves such as RESHAPE may come between. IDENTITY may not, since it is what remains
 * of a cast between the two signs. */
#ifndef TN_TOSA_SIGNS_H
#define TN_TOSA_SIGNS_H

#include "ir/builder.h"

/* By value id: whether it is such an input or output of the entry, or lies between one and its
 * RESCALE. The module need not have been checked. NULL after a failure. */
const bool *tn_tosa_find_unsigned(tn_builder *b);

/* Gives those values unsigned types, which changes no bit of a result. */
tn_status tn_tosa_infer_signs(tn_module *module, tn_error *err);
/* Undoes that, for judging a file or standing in for Arm's tools. */
void tn_tosa_forget_signs(tn_module *module);

#endif
