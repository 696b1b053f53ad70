#include "plan/firmware/rows.h"

#include "base/numbers.h"
#include "kernels/portable/add.h"
#include "kernels/portable/map.h"

enum {
    MOST_ROWS = 2048, /* more would make long tables of bands, and take long to plan */
    MOST_PIECES = 32,
    SHORTEST_PIECE = 32 /* elements */
};

static const tn_row_rule runs_whole;

static int32_t row_bytes_of(const tn_step *step, size_t operand, int32_t rows)
{
    return (int32_t)(tn_value_bytes(step->operands[operand].value) / (size_t)rows);
}

static tn_row_rule window_rule(const tn_step *step)
{
    const tn_window *window = step->layer;
    const tn_axis *y = &window->y;
    if (window->batch != 1 || y->out > MOST_ROWS || step->layer_size > sizeof(tn_window_layer))
        return runs_whole;
    tn_rows top = tn_rows_under(y, (tn_rows){0, 1});
    tn_rows bottom = tn_rows_under(y, (tn_rows){y->out - 1, y->out});
    if (top.begin >= top.end || bottom.begin >= bottom.end)
        return runs_whole; /* a band of nothing but padding would have no input */
    tn_row_rule rule = {y->out, 1, window};
    for (size_t i = 0; i <= step->input_count; i++)
        rule.row_bytes[i] = row_bytes_of(step, i, i == 0 ? y->in : y->out);
    return rule;
}

static bool is_loaded(const tn_map_layer *map, size_t input)
{
    for (int32_t i = 0; i < map->length; i++)
        if (map->program[i].op == TN_MAP_LOAD && map->program[i].a == input)
            return true;
    return false;
}

/* After how many elements of the output an input starts over: 1 for a table, and 0 for an input
 * that goes along with the output. */
static int64_t period_of(const tn_step *step, size_t input)
{
    if (step->kernel == TN_KERNEL_ADD_S8) {
        int32_t period = ((const tn_add_s8_layer *)step->layer)->period;
        return input == 1 && period < step->parts ? period : 0;
    }
    if (step->kernel != TN_KERNEL_MAP_INT && step->kernel != TN_KERNEL_MAP_FLOAT)
        return 0;
    const tn_map_layer *map = step->layer;
    const tn_map_input *layout = &map->inputs[input];
    if (!is_loaded(map, input))
        return 1;
    if (layout->rank == 0)
        return layout->period;
    return layout->strides[0] == 0 ? step->parts / layout->sizes[0] : step->parts;
}

/* An image is cut as its neighbouring layers would cut it, and anything else into a few pieces. */
static int32_t rows_of(const tn_shape *shape)
{
    int axis = 0;
    while (axis < shape->rank && shape->dims[axis] == 1)
        axis++;
    if (axis < shape->rank - 1 && shape->dims[axis] <= MOST_ROWS)
        return (int32_t)shape->dims[axis];
    int64_t count = tn_shape_count(shape);
    int32_t pieces = (int32_t)tn_clamp(count / SHORTEST_PIECE, 1, MOST_PIECES);
    while (count % pieces != 0)
        pieces--;
    return pieces;
}

static tn_row_rule elementwise_rule(const tn_step *step)
{
    int32_t rows = rows_of(&step->operands[step->input_count].value->shape);
    tn_row_rule rule = {rows, step->parts / rows};
    for (size_t i = 0; i <= step->input_count; i++) {
        int64_t period = i < step->input_count ? period_of(step, i) : 0;
        if (period && rule.row_parts % period != 0)
            return runs_whole;
        rule.row_bytes[i] = period ? 0 : row_bytes_of(step, i, rows);
    }
    return rule;
}

tn_row_rule tn_row_rule_of(const tn_step *step)
{
    if (step->kind != TN_STEP_KERNEL || step->output_count != 1 ||
        step->input_count >= TN_MOST_STAGE_OPERANDS)
        return runs_whole;
    const tn_operand *output = &step->operands[step->input_count];
    if (!tn_fills_slot(output) || output->slot->place == TN_IN_STATE)
        return runs_whole;
    switch (step->kernel) {
    case TN_KERNEL_AVERAGE_POOL_F32:
    case TN_KERNEL_AVERAGE_POOL_S8:
    case TN_KERNEL_CONV_F32:
    case TN_KERNEL_CONV_S8:
    case TN_KERNEL_DEPTHWISE_F32:
    case TN_KERNEL_DEPTHWISE_S8:
    case TN_KERNEL_MAX_POOL_F32:
    case TN_KERNEL_MAX_POOL_S8: return window_rule(step);
    case TN_KERNEL_ADD_S8:
    case TN_KERNEL_FLIP_SIGN:
    case TN_KERNEL_LOOKUP:
    case TN_KERNEL_MAP_FLOAT:
    case TN_KERNEL_MAP_INT: return elementwise_rule(step);
    default: return runs_whole;
    }
}
