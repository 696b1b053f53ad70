/* A block's steps in one order, with the life of each tensor in the arena. */
#ifndef TN_PLAN_FIRMWARE_TIMELINE_H
#define TN_PLAN_FIRMWARE_TIMELINE_H

#include "plan/firmware/rows.h"

typedef struct tn_life {
    size_t bytes;       /* rounded up to the alignment */
    int64_t born, dies; /* steps. An input is born at -1, and an output dies after the last */
} tn_life;

typedef struct tn_timeline {
    const tn_block *block;
    size_t alignment;
    tn_step *steps;
    tn_row_rule *rules; /* by step */
    int64_t step_count;
    tn_life *lives; /* by the slots' numbers */
    size_t life_count;
    size_t *carried; /* by step: the bytes that are alive as it starts */
} tn_timeline;

/* Numbers the block's slots. The timeline has a copy of the steps, in the order given (NULL keeps
 * the block's). Returns false when memory runs out. */
bool tn_timeline_create(const tn_block *block, const size_t *order, size_t alignment,
                        tn_arena *arena, tn_timeline *timeline);

/* NULL for a tensor outside the arena. */
static inline const tn_life *tn_life_of(const tn_timeline *timeline, const tn_operand *operand)
{
    return operand->slot->place == TN_IN_ARENA ? &timeline->lives[operand->slot->number] : NULL;
}

/* The bytes that a step needs only while it runs. */
size_t tn_passing_bytes(const tn_timeline *timeline, const tn_step *step);

/* Whether step number `index` can write over its first input. */
bool tn_runs_in_place(const tn_timeline *timeline, int64_t index);

#endif
