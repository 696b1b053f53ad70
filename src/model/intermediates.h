/* The tensors of the source model, readable after a run, on either engine.
 *
 * Compile with tn_options.keep_intermediates. Each tensor that the entry graph takes, computes or
 * holds as state then becomes a hidden output of the lowered graph, so the planner can neither fuse
 * it away nor drop its constant channels. Integers are those of an ordinary program. Floats may
 * differ in their last bits, since layers are no longer fused. Tensors within a branch or a loop
 * are not kept. */
#ifndef TN_MODEL_INTERMEDIATES_H
#define TN_MODEL_INTERMEDIATES_H

#include "model/model.h"

typedef struct tn_kept_tensor {
    const tn_value *tensor; /* of program->source; its id is its index in tn_model_tensor */
    const void *constant;   /* its contents, if compiling has computed them */
    size_t output;          /* otherwise its output of the lowered graph; a row count may follow */
} tn_kept_tensor;

/* program->kept: the inputs, then what each node gives, then constant outputs and the state. */
typedef struct tn_kept_tensors {
    tn_kept_tensor *items;
    size_t count;
    const tn_kept_tensor **by_id;
    size_t visible_outputs; /* of the lowered graph: the model's own, and their row counts */
} tn_kept_tensors;

/* What tensor `index` of tn_model_tensor held at the end of the last run, in the file's type and
 * layout; zeros before the first. *out_tensor describes it, with the shape of that run. NULL if the
 * tensor is neither kept nor a constant. The address holds as long as the context. */
const void *tn_context_tensor(const tn_context *context, size_t index, tn_value *out_tensor);

/* For compiling. The lowering of a lite graph is told the ids, and makes the hidden outputs. */
tn_status tn_choose_kept_tensors(const tn_module *module, const tn_graph *entry, bool is_lite,
                                 bool only_used, tn_arena *arena, tn_ints *out_ids, tn_error *err);
tn_status tn_record_kept_tensors(tn_program *program, tn_ints ids, tn_error *err);
/* Both steps, for a TOSA graph that has passed its check. */
tn_status tn_keep_tosa_tensors(tn_program *program, tn_error *err);

/* For a context. The second gives the caller's outputs followed by the hidden ones. */
tn_status tn_allocate_kept_tensors(tn_context *context, tn_error *err);
void *const *tn_with_kept_tensors(tn_context *context, void *const *outputs);

#endif
