/* A TOSA test's folder, through `tenon refmodel` and `tenon verify`. The input is the folder as a
 * zip archive. The linker routes files through here (--wrap), so no path that a mutated desc.json
 * names is ever opened or written. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "formats/tosa/dating.h"
#include "formats/zip_directory.h"
#include "mutate.h"
#include "tools/refmodel/compliance.h"
#include "tools/refmodel/refmodel.h"

static tn_zip folder;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
__typeof__(tn_file_open) __wrap_tn_file_open;
__typeof__(tn_file_write) __wrap_tn_file_write;
__typeof__(tn_make_folder) __wrap_tn_make_folder;

tn_status __wrap_tn_file_open(const char *path, tn_file *file, tn_error *err)
{
    const tn_zip_entry *entry = tn_zip_find(&folder, path);
    void *copy = entry ? tn_alloc(entry->packed.size, 1) : NULL;
    *file = (tn_file){0};
    if (!copy)
        return tn_fail(err, TN_IO_ERROR, "%s: cannot open", path);
    file->bytes =
        (tn_bytes){memcpy(copy, entry->packed.data, entry->packed.size), entry->packed.size};
    return TN_OK;
}

tn_status __wrap_tn_file_write(const char *path, const tn_bytes *parts, size_t count, tn_error *err)
{
    for (size_t i = 0; i < count; i++)
        fuzz_touch(parts[i].data, parts[i].size);
    return __wrap_tn_make_folder(path, err);
}

tn_status __wrap_tn_make_folder(const char *path, tn_error *err)
{
    (void)err;
    fuzz_touch(path, strlen(path));
    return TN_OK;
}
/* NOLINTEND(bugprone-reserved-identifier) */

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
    if (tn_zip_open(&arena, input, &folder, &err) == TN_OK) {
        tn_refmodel_options options = {.engine = (tn_engine)fuzz_choice(2), .threads = 1};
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
