/* Mutations that know a file's structure, where changed bytes would fail the first check. */
#ifndef TN_FUZZ_MUTATE_H
#define TN_FUZZ_MUTATE_H

#include "harness.h"

typedef struct mutant {
    uint8_t *data;
    size_t size, capacity;
    uint64_t random;
} mutant;

size_t below(mutant *m, size_t count);
/* A neighbour of `old`, a small number, or one at the edge of a type. */
int64_t awkward_integer(mutant *m, int64_t old);
double awkward_float(mutant *m, double old);
/* Replaces `length` bytes at `at` with `text`, which may lie in the mutant, if there is room. */
bool splice(mutant *m, size_t at, size_t length, tn_bytes text);

void mutate_bytes(mutant *m);
/* Numbers, words and lines. */
void mutate_text(mutant *m);
/* The fields and lists that Tenon's readers ask for. */
void mutate_flatbuffer(mutant *m);
/* One entry of an archive, with its checksum kept right. False if that cannot be done. */
bool mutate_zip_entry(mutant *m, void (*mutate_entry)(mutant *m));
/* That, or the archive's own bytes. */
void mutate_zip(mutant *m, void (*mutate_entry)(mutant *m));

/* Defines libFuzzer's custom mutator as a call on the mutant `m`. */
#define MUTATOR(call)                                                                              \
    size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)     \
    {                                                                                              \
        mutant *m = &(mutant){data, size, capacity, seed};                                         \
        call;                                                                                      \
        return m->size;                                                                            \
    }

#endif
