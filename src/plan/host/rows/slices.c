#include "plan/host/rows/slices.h"

#include "kernels/portable/matmul.h"
#include "kernels/tuned/map_float.h"

enum {
    MOST_MATRIX_ELEMENTS = 1 << 16, /* of a second operand, which stays packed in the cache */
    WIDEST_HEAD = 256 /* keys or values of any length cost less to read again than their scores */
};

static bool divides_integers(const tn_map_layer *map)
{
    for (int32_t i = 0; i < map->length; i++)
        if (map->program[i].op == TN_MAP_DIVIDE && map->program[i].lane != TN_LANE_FLOAT)
            return true;
    return false;
}

bool tn_runs_by_rows(const tn_step *step)
{
    if (step->kind != TN_STEP_KERNEL)
        return false;
    const tn_matmul_layer *matmul = step->layer;
    switch (step->kernel) {
    case TN_KERNEL_MAP_FLOAT:
    case TN_KERNEL_MAP_INT: return !divides_integers(step->layer);
    case TN_KERNEL_MATMUL_F32:
    case TN_KERNEL_MATMUL_S8:
        return (int64_t)matmul->depth * matmul->columns <= MOST_MATRIX_ELEMENTS ||
               tn_least(matmul->depth, matmul->columns) <= WIDEST_HEAD;
    case TN_KERNEL_ADD_S8:
    case TN_KERNEL_PAIR_MIN_MAX_S8:
    case TN_KERNEL_LOOKUP:
    case TN_KERNEL_MUL_S8:
    case TN_KERNEL_NARROW_SUMS:
    case TN_KERNEL_REDUCE_F32:
    case TN_KERNEL_REDUCE_INT:
    case TN_KERNEL_SUM_S8:
    case TN_KERNEL_SOFTMAX_F32:
    case TN_KERNEL_SOFTMAX_S8: return true;
    default: return false;
    }
}

static int32_t map_slices(const tn_step *step, size_t operand)
{
    const tn_map_layer *map = step->layer;
    if (operand == step->input_count)
        return step->parts;
    bool loaded = false; /* and so not a table */
    for (int32_t i = 0; i < map->length; i++)
        loaded |= map->program[i].op == TN_MAP_LOAD && map->program[i].a == operand;
    const tn_map_input *input = &map->inputs[operand];
    if (!loaded || input->period)
        return 1;
    return input->rank == 0 ? step->parts : input->strides[0] ? input->sizes[0] : 1;
}

static int32_t matmul_slices(const tn_step *step, size_t operand)
{
    const tn_matmul_layer *m = step->layer;
    const tn_matrix *matrix = operand == 0 ? &m->a : &m->out;
    int32_t width = operand == 0 ? m->depth : m->columns;
    bool dense =
        matrix->row_stride == width && (m->batch == 1 || matrix->batch_stride == m->rows * width);
    return operand != 1 && dense ? step->parts : 1;
}

int32_t tn_slices_of(const tn_step *step, size_t operand)
{
    if (step->kernel == TN_KERNEL_MAP_FLOAT || step->kernel == TN_KERNEL_MAP_INT)
        return map_slices(step, operand);
    if (tn_is_matmul(step))
        return matmul_slices(step, operand);
    bool repeats = operand == 1 && step->input_count == 2 &&
                   tn_value_count(step->operands[1].value) < (size_t)step->parts;
    return repeats ? 1 : step->parts;
}

bool tn_may_write_over(const tn_step *step, size_t operand)
{
    const tn_value *input = step->operands[operand].value;
    const tn_value *output = step->operands[step->input_count].value;
    if (tn_value_count(input) != tn_value_count(output) ||
        tn_value_bytes(input) != tn_value_bytes(output))
        return false;
    return step->kernel == TN_KERNEL_MAP_FLOAT ? tn_is_vector_map(step->layer, &step->job)
                                               : step->in_place && operand == 0;
}
