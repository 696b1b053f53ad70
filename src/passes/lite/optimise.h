/* Runs passes on the lite dialect. passes.def lists them. */
#ifndef TN_PASSES_OPTIMISE_H
#define TN_PASSES_OPTIMISE_H

#include "ir/builder.h"

typedef enum tn_pass_id {
#define TN_PASS(name, ...) TN_PASS_##name,
#include "passes/lite/passes.def"
#undef TN_PASS
    TN_PASS_COUNT
} tn_pass_id;

typedef struct tn_pass_options {
    /* Every pass of the standard set, wherever it cannot change an integer that the model computes
     * later. */
    bool standard;
    bool for_tflite;           /* the standard set makes none of Circle's own operators */
    bool named[TN_PASS_COUNT]; /* these run wherever they match */
    tn_rounding rounding;      /* for folding constants */
} tn_pass_options;

const char *tn_pass_name(tn_pass_id id);
/* Whether the pass changes the shapes of the model's inputs or outputs. */
bool tn_pass_changes_interface(tn_pass_id id);
/* Marks the passes in a list of names with commas between them. */
tn_status tn_name_passes(const char *list, tn_pass_options *options, tn_error *err);

/* Runs the passes on a clone until none applies, and counts each one's rewrites. The clone borrows
 * from `module`. Nodes that Tenon cannot run, or finds invalid, are left as they are. */
tn_status tn_optimise(const tn_module *module, const tn_pass_options *options,
                      tn_module **out_module, size_t rewrites[TN_PASS_COUNT], tn_error *err);

/* For a lite module whose nodes have changed: drops the metadata that counts on their numbers. */
void tn_mark_rewritten(tn_builder *b);

#endif
