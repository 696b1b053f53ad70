/* MLIR text, in the generic and the custom form. */
#include "mutate.h"

MUTATOR(mutate_text(m))

void fuzz_one(tn_bytes input)
{
    tn_options options = fuzz_options();
    fuzz_model(input, &options);
}
