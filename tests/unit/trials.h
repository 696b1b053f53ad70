/* Tries a kernel's vector loops against its portable twin, in each instruction set that the CPU
 * offers, on guarded buffers. */
#ifndef TESTS_UNIT_TRIALS_H
#define TESTS_UNIT_TRIALS_H

#include "fences.h"

#include "kernels/job.h"
#include "kernels/portable/resize.h"
#include "kernels/portable/window.h"

enum {
    MOST_OPERANDS = 8
};

typedef struct trial {
    int seed;
    test_random random;
    tn_arena arena;
    void *data[MOST_OPERANDS];
    size_t bytes[MOST_OPERANDS], inputs, operands;
    bool floats[MOST_OPERANDS];
} trial;

static inline int32_t between(trial *t, int64_t low, int64_t high)
{
    return (int32_t)random_between(&t->random, low, high);
}

/* Mostly around the lanes of a vector, and sometimes long. */
int32_t any_size(trial *t, int32_t most);
void *add_input(trial *t, size_t bytes);
void add_output(trial *t, int32_t count, size_t size, bool floats);
/* The tolerance is relative to a value's size, or to `floor` if that is more. */
void expect_close(const trial *t, const char *name, const float *got, const float *wanted,
                  size_t count, float tolerance, float floor);
tn_job job_for(trial *t, tn_isa isa, tn_kernel_id kernel, const void *layer, int32_t parts);
/* Each set must have a loop of its own, whose bits do not depend on how the parts are cut. */
void compare_forms(trial *t, tn_kernel_id kernel, const void *layer, int32_t parts, float tolerance,
                   float floor);
void repeat(void (*try_one)(trial *t), int count);
tn_axis pooled_axis(trial *t);
tn_resize_axis resized_axis(trial *t);

#endif
