/* TFLite and Circle, with their metadata. */
#include "mutate.h"

MUTATOR(mutate_flatbuffer(m))

void fuzz_one(tn_bytes input)
{
    tn_options options = fuzz_options();
    options.rounding = (tn_rounding)fuzz_choice(3);
    fuzz_model(input, &options);
}
