/* What a plan is made of. The runtime executes this; nothing here is code. */
#ifndef TN_PLAN_STEPS_H
#define TN_PLAN_STEPS_H

#include "kernels/job.h"
#include "plan/plan.h"

enum {
    TN_FIRMWARE_ALIGNMENT = 8 /* of slots: enough for every element type */
};

typedef enum tn_place {
    TN_IN_ARENA,    /* at `offset` in its block's frame */
    TN_IN_CONSTANT, /* at `data` */
    TN_IN_INPUT,    /* the block's input number `index`, which its caller holds */
    TN_IN_OUTPUT,
    TN_IN_STATE, /* variable number `index`, at `offset` in the state */
} tn_place;

/* A buffer. Views, and outputs written in place, share one. */
typedef struct tn_slot {
    tn_place place;
    size_t index, offset, bytes;
    const void *data;
    size_t first_step, last_step; /* its lifetime, both included */
    struct tn_slot *joined;       /* while planning: the slot that has taken this one's place */
} tn_slot;

typedef struct tn_operand {
    const tn_value *value;
    tn_slot *slot;
    size_t offset; /* within the slot */
} tn_operand;

typedef enum tn_step_kind {
    TN_STEP_KERNEL,
    TN_STEP_REFERENCE, /* calls the reference interpreter on `node` */
    TN_STEP_COPY,
    TN_STEP_VIEW,  /* only while planning: the output is the input from `view_offset` on */
    TN_STEP_IF,    /* blocks: then, else. Inputs: the condition, then the blocks' inputs */
    TN_STEP_WHILE, /* blocks: condition, body. After the outputs come as many spare ones for the
                      body to write, and last the condition's flag */
} tn_step_kind;

typedef struct tn_step {
    tn_step_kind kind;
    tn_origin origin;
    size_t position;      /* of the last node that it covers, in the graph */
    tn_operand *operands; /* the inputs, then the outputs */
    size_t input_count, output_count;
    uint64_t multiply_adds;

    tn_kernel_id kernel;
    const void *layer; /* the portable kernel's struct */
    size_t layer_size;
    int32_t parts;
    size_t scratch_bytes; /* that the portable kernel needs */
    tn_slot *scratch;     /* in a plan for firmware, where those lie; NULL for none */
    bool in_place;        /* the output may be the very buffer of the first input */
    tn_job job;
    int32_t most_threads; /* that are worth waking for it */

    const tn_node *node;
    size_t view_offset;
    struct tn_block *blocks[2];
    tn_slot *frame; /* the part of the arena that those blocks run in */
} tn_step;

/* A planned graph. It runs in a frame of the arena that its caller chooses. */
typedef struct tn_block {
    const tn_graph *graph;
    tn_step *steps;
    size_t step_count, step_capacity;
    size_t frame_bytes;
    size_t operand_depth; /* operand addresses held at once, nested blocks included */
} tn_block;

struct tn_plan {
    tn_module *module; /* a rewritten copy, whose arena also holds all of the plan */
    tn_block *entry;
    tn_isa isa;
    bool for_firmware;
    /* Where the entry graph's inputs and outputs lie in the arena; NULL when the caller holds
     * them. A run may write over the inputs. */
    tn_operand *inputs, *outputs;
    tn_operand *variables;
    size_t variable_count, state_bytes;
    size_t scratch_bytes; /* for each thread */
    size_t packed_bytes;
    int32_t most_threads; /* of any step */
    uint64_t iteration_limit;
};

#endif
