/* What the fuzzers share. docs/testing.md describes them. */
#ifndef TN_FUZZ_HARNESS_H
#define TN_FUZZ_HARNESS_H

#include "formats/zip_directory.h"
#include "model/model.h"

/* libFuzzer's interface. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

/* Each fuzz_*.c defines this, and a custom mutator. */
void fuzz_one(tn_bytes input);

/* The input's hash chooses options and stages, so that a file stays a file and still replays. */
uint32_t fuzz_choice(uint32_t count);

/* A finding that no sanitizer would notice. */
_Noreturn void fuzz_fail(const char *format, ...) TN_PRINTF(1, 2);
/* Whether `status` is TN_OK. A failure must come with one printable line. */
bool fuzz_ok(tn_status status, const tn_error *err);
/* Reads every byte, for the address sanitizer. */
void fuzz_touch(const void *data, size_t size);

/* The only files that there are, each stored as it is. One named "*" answers to any name.
 * Writing a file changes nothing. */
extern tn_zip fuzz_files;

/* Options that bound a model's memory and loops. */
tn_options fuzz_options(void);
/* Loads a model, runs it on both engines, and does one more thing that a command does with it. */
void fuzz_model(tn_bytes file, const tn_options *options);

#endif
