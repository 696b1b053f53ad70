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
    size_t number;                /* while planning for firmware */
} tn_slot;

typedef struct tn_operand {
    const tn_value *value;
    tn_slot *slot;
    size_t offset;         /* within the slot */
    const tn_value *whole; /* the tensor that the slot was made for */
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
    double visits; /* tn_tosa_work of its main node */

    tn_kernel_id kernel;
    const void *layer; /* the portable kernel's struct */
    size_t layer_size;
    int32_t parts;
    size_t scratch_bytes; /* that the portable kernel needs */
    tn_slot *scratch;     /* in a plan for firmware, where those lie; NULL for none */
    bool in_place;        /* the output may be the very buffer of the first input */
    bool local_bound;     /* a float sum's error may follow only its own terms, as TOSA can ask */
    tn_job job;
    uint64_t work;        /* see tn_estimate_work */
    int32_t most_threads; /* that are worth waking for it */
    int32_t cancel_slice; /* parts to run between looks for a cancellation; 0 for all */
    int32_t steal_slice;  /* the fewest parts that are worth taking over from another thread */
    const struct tn_step *stages; /* the steps that a call of tn_bands runs */
    size_t stage_count;
    size_t live_bytes; /* in a plan for firmware: how much of the frame is in use */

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

    /* In a plan for firmware. */
    tn_operand *ports; /* the inputs, then the outputs, if the frame holds them */
    size_t port_count;
    size_t live_bytes;        /* the most at any time */
    size_t least_frame_bytes; /* of any plan tried */
    double slowdown;          /* the estimated cost of saving RAM, as a fraction of the time */
} tn_block;

struct tn_plan {
    tn_module *module; /* rewritten; its arena also holds all of the plan */
    bool owns_module;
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

static inline size_t tn_operand_count(const tn_step *step)
{
    return step->input_count + step->output_count;
}

static inline size_t tn_input_port_count(const tn_block *block)
{
    return block->port_count ? block->graph->input_count : 0;
}

static inline bool tn_fills_slot(const tn_operand *operand)
{
    return operand->slot->bytes == tn_value_bytes(operand->value);
}

static inline bool tn_owns_arena_slot(const tn_operand *operand)
{
    return operand->slot->place == TN_IN_ARENA && tn_fills_slot(operand);
}

#endif
