/* A TOSA test's folder, as a zip archive, through `tenon refmodel` and `tenon verify`. */
#include "compat/refmodel/compliance.h"
#include "compat/refmodel/refmodel.h"
#include "formats/tosa/dating.h"
#include "mutate.h"

/* The graphs have fuzzers of their own, which bound their work. */
static void mutate_entry(mutant *m)
{
    if (!tn_is_tosa_file((tn_bytes){m->data, m->size}))
        mutate_text(m);
}

MUTATOR(mutate_zip_entry(m, mutate_entry))

void fuzz_one(tn_bytes input)
{
    tn_arena arena = {0};
    tn_error err;
    if (tn_zip_open(&arena, input, &fuzz_files, &err) == TN_OK) {
        tn_refmodel_options options = {
            .shared = {.engine = (tn_engine)fuzz_choice(2), .threads = 1}};
        options.precise = fuzz_choice(3) == 0;
        options.read_variables = fuzz_choice(4) == 0;
        options.dump_intermediates = fuzz_choice(4) == 0;
        tn_status expected;
        fuzz_ok(tn_refmodel_run(&options, &expected, &err), &err);

        tn_compliance_request request = {"desc.json", NULL, "imp0.npy", "ref0.npy",
                                         fuzz_choice(4) ? "bnd0.npy" : NULL};
        bool complies;
        fuzz_ok(tn_check_compliance(&request, &complies, &err), &err);
    }
    tn_arena_free(&arena);
}
