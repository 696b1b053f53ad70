#include "reference/walk.h"

#include <string.h>

void tn_walk_axis(tn_walk *walk, size_t size, const size_t step[TN_WALK_OPERANDS])
{
    walk->empty |= size == 0;
    if (size <= 1)
        return;
    /* An axis that carries on where the last one's step ends joins it, for longer runs. */
    bool joins = walk->axis_count > 0;
    for (int k = 0; joins && k < TN_WALK_OPERANDS; k++)
        joins = walk->axes[walk->axis_count - 1].step[k] == size * step[k];
    if (!joins)
        walk->axes[walk->axis_count++].size = 1;
    struct tn_walk_axis *axis = &walk->axes[walk->axis_count - 1];
    axis->size *= size;
    memcpy(axis->step, step, sizeof axis->step);
    memcpy(walk->step, step, sizeof walk->step);
}

void tn_dense_steps(const tn_shape *shape, size_t steps[TN_MAX_RANK])
{
    size_t step = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        steps[axis] = step;
        step *= (size_t)shape->dims[axis];
    }
}

void tn_walk_broadcast(tn_walk *walk, const tn_ref_call *call, size_t count)
{
    const tn_shape *shape = &call->node->outputs[0]->shape;
    size_t dense[TN_WALK_OPERANDS][TN_MAX_RANK];
    for (size_t k = 0; k < count; k++)
        tn_dense_steps(&call->node->inputs[k]->shape, dense[k]);
    for (int axis = 0; axis < shape->rank; axis++) {
        size_t step[TN_WALK_OPERANDS] = {0};
        for (size_t k = 0; k < count; k++)
            step[k] = call->node->inputs[k]->shape.dims[axis] == 1 ? 0 : dense[k][axis];
        tn_walk_axis(walk, (size_t)shape->dims[axis], step);
    }
}

static bool advance(tn_walk *walk)
{
    size_t distance = walk->count;
    for (int a = walk->axis_count - 1; a >= 0; a--, distance = 1) {
        struct tn_walk_axis *axis = &walk->axes[a];
        bool carries = axis->index + distance == axis->size;
        size_t index = carries ? 0 : axis->index + distance;
        for (int k = 0; k < TN_WALK_OPERANDS; k++)
            walk->at[k] += (index - axis->index) * axis->step[k];
        axis->index = index;
        if (!carries)
            return true;
    }
    return false;
}

bool tn_walk_next(tn_walk *walk, size_t longest)
{
    if (walk->empty || (walk->count && !advance(walk)))
        return false;
    if (walk->axis_count == 0)
        walk->axes[walk->axis_count++].size = 1;
    const struct tn_walk_axis *inner = &walk->axes[walk->axis_count - 1];
    walk->done += walk->count;
    walk->count = inner->size - inner->index < longest ? inner->size - inner->index : longest;
    return true;
}

static inline void copy_each(char *to, size_t to_step, const char *from, size_t from_step,
                             size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + (ptrdiff_t)(i * to_step * size), from + (ptrdiff_t)(i * from_step * size),
               size);
}

void tn_copy_elements(void *to, size_t to_step, const void *from, size_t from_step, size_t count,
                      size_t size)
{
    if (count == 0)
        return;
    if (to_step == 1 && from_step == 1) {
        memcpy(to, from, count * size);
        return;
    }
    switch (size) { /* a constant size makes each copy one move */
    case 1: copy_each(to, to_step, from, from_step, count, 1); break;
    case 2: copy_each(to, to_step, from, from_step, count, 2); break;
    case 4: copy_each(to, to_step, from, from_step, count, 4); break;
    default: copy_each(to, to_step, from, from_step, count, 8);
    }
}
