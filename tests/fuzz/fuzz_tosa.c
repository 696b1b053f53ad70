/* .tosa files of every version. Naming a version makes each reader meet the others' files. */
#include "mutate.h"

MUTATOR(mutate_flatbuffer(m))

void fuzz_one(tn_bytes input)
{
    tn_options options = fuzz_options();
    if (fuzz_choice(4) == 0)
        options.tosa_version = tn_tosa_only((tn_tosa_version)(1 + fuzz_choice(TN_V_COUNT - 1)));
    fuzz_model(input, &options);
}
