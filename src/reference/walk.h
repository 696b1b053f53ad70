/* Visits the positions of a shape in row-major order, a run at a time, keeping an element index
 * for each of up to three operands:
 *
 *     tn_walk walk = {0};
 *     ... tn_walk_axis for each axis, outermost first ...
 *     while (tn_walk_next(&walk, TN_RUN))
 *         ... walk.count elements of operand k, from walk.at[k], walk.step[k] apart ... */
#ifndef TN_REFERENCE_WALK_H
#define TN_REFERENCE_WALK_H

#include "reference/call.h"

enum {
    TN_WALK_OPERANDS = 3
};

/* Steps are unsigned, and a step back is its two's complement. */
typedef struct tn_walk {
    size_t at[TN_WALK_OPERANDS]; /* the caller may set where each operand starts */
    size_t step[TN_WALK_OPERANDS];
    size_t count;
    size_t done; /* elements before this run */

    int axis_count;
    bool empty;
    struct tn_walk_axis {
        size_t size, index, step[TN_WALK_OPERANDS];
    } axes[2 * TN_MAX_RANK]; /* TILE splits each axis in two */
} tn_walk;

void tn_walk_axis(tn_walk *walk, size_t size, const size_t step[TN_WALK_OPERANDS]);
/* Adds the axes of output 0, with the call's first `count` inputs broadcast to it. */
void tn_walk_broadcast(tn_walk *walk, const tn_ref_call *call, size_t count);
/* Moves to the next run, of at most `longest` elements. Returns false after the last. */
bool tn_walk_next(tn_walk *walk, size_t longest);

/* The distance between neighbours along each axis of a dense tensor. */
void tn_dense_steps(const tn_shape *shape, size_t steps[TN_MAX_RANK]);

/* Copies `count` elements of `size` bytes, each side with its own step in elements. */
void tn_copy_elements(void *to, size_t to_step, const void *from, size_t from_step, size_t count,
                      size_t size);

#endif
