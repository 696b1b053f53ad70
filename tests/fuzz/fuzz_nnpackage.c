/* Zipped nnpackages: the archive, the manifest and the model inside. */
#include "formats/lite/read.h"
#include "mutate.h"

static void mutate_entry(mutant *m)
{
    (tn_is_lite_file((tn_bytes){m->data, m->size}) ? mutate_flatbuffer : mutate_text)(m);
}

MUTATOR(mutate_zip(m, mutate_entry))

void fuzz_one(tn_bytes input)
{
    tn_options options = fuzz_options();
    fuzz_model(input, &options);
}
