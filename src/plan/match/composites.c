#include "plan/match/composites.h"

#include <string.h>

#include "kernels/portable/boxes.h"
#include "kernels/portable/pool.h"
#include "kernels/portable/quantize.h"
#include "kernels/portable/running_sum.h"
#include "kernels/portable/softmax.h"
#include "plan/match/epilogue.h"

/* A mean over neighbouring axes is a pool over all rows of an image one pixel wide. */
static bool read_mean(const tn_node *node, tn_pool_s8_layer *pool)
{
    const tn_shape *shape = &node->inputs[0]->shape;
    tn_ints axes = tn_attr_ints(&node->attrs, "axes");
    if (axes.count == 0 || axes.items[axes.count - 1] - axes.items[0] + 1 != (int64_t)axes.count)
        return false;
    int first = (int)axes.items[0], end = first + (int)axes.count;
    int32_t rows = (int32_t)tn_shape_span(shape, first, end);
    int32_t channels = (int32_t)tn_shape_span(shape, end, shape->rank);
    *pool = (tn_pool_s8_layer){
        .window = {(int32_t)tn_shape_span(shape, 0, first), channels, channels,
                   .y = {rows, 1, rows, 1, 1, 0}, .x = {1, 1, 1, 1, 1, 0}},
        .input_zero_point = (int32_t)tn_attr_int(&node->attrs, "in_zero_point"),
        .output_zero_point = (int32_t)tn_attr_int(&node->attrs, "out_zero_point"),
        .min = INT8_MIN,
        .max = INT8_MAX,
        .multiplier = (int32_t)tn_attr_int(&node->attrs, "multiplier"),
        .shift = (int32_t)tn_attr_int(&node->attrs, "shift")};
    return pool->multiplier &&
           tn_rescale_is_safe(rows * INT64_C(255), pool->multiplier, pool->shift);
}

static bool accepts_quantized_mean(const tn_node *node)
{
    return read_mean(node, &(tn_pool_s8_layer){0});
}

static void plan_quantized_mean(tn_planner *p, const tn_node *node)
{
    tn_pool_s8_layer pool = {0};
    read_mean(node, &pool);
    tn_add_kernel(p, TN_KERNEL_AVERAGE_POOL_S8, &pool, sizeof pool, pool.window.batch, node->inputs,
                  1, node->outputs[0]);
}

static int32_t last_size(const tn_node *node)
{
    const tn_shape *shape = &node->inputs[0]->shape;
    return shape->rank ? (int32_t)shape->dims[shape->rank - 1] : 1;
}

static int64_t row_count(const tn_node *node)
{
    return (int64_t)tn_value_count(node->inputs[0]) / last_size(node);
}

static bool accepts_quantized_softmax(const tn_node *node)
{
    tn_ints table = tn_attr_ints(&node->attrs, "exp_table");
    return table.count == 256 && table.items[0] >= INT32_MAX / 2 && last_size(node) < 4096;
}

static void plan_quantized_softmax(tn_planner *p, const tn_node *node)
{
    tn_ints table = tn_attr_ints(&node->attrs, "exp_table");
    tn_softmax_s8_layer softmax = {
        last_size(node), tn_build_int_list(&p->b, TN_INT32, table.items, table.count)->data};
    tn_add_kernel(p, TN_KERNEL_SOFTMAX_S8, &softmax, sizeof softmax, row_count(node), node->inputs,
                  1, node->outputs[0])
        ->in_place = true;
}

static void plan_softmax(tn_planner *p, const tn_node *node)
{
    tn_softmax_f32_layer softmax = {last_size(node), (float)tn_attr_float(&node->attrs, "beta")};
    tn_add_kernel(p, TN_KERNEL_SOFTMAX_F32, &softmax, sizeof softmax, row_count(node), node->inputs,
                  1, node->outputs[0])
        ->in_place = true;
}

static bool accepts_quantize_rows(const tn_node *node)
{
    bool fits = node->output_count > 1 &&
                tn_value_count(node->outputs[0]) == tn_value_count(node->inputs[0]);
    for (size_t i = 1; i < node->output_count; i++)
        fits &= node->outputs[i]->dtype == TN_FLOAT32 &&
                (int64_t)tn_value_count(node->outputs[i]) == row_count(node);
    return fits;
}

static void plan_quantize_rows(tn_planner *p, const tn_node *node)
{
    tn_quantize_layer quantize = {last_size(node), node->output_count == 3};
    tn_step *step =
        tn_add_step(p, TN_STEP_KERNEL, node->inputs, 1, node->outputs, node->output_count);
    tn_set_kernel(p, step, TN_KERNEL_QUANTIZE_ROWS, &quantize, sizeof quantize, row_count(node));
}

static bool accepts_running_sum(const tn_node *node)
{
    return node->inputs[0]->shape.rank == 3 &&
           tn_shape_equal(&node->inputs[0]->shape, &node->outputs[0]->shape);
}

static void plan_running_sum(tn_planner *p, const tn_node *node)
{
    const int64_t *dims = node->inputs[0]->shape.dims;
    tn_running_sum_layer sum = {(int32_t)dims[1], (int32_t)dims[2]};
    tn_add_kernel(p, TN_KERNEL_RUNNING_SUM_F32, &sum, sizeof sum, dims[0], node->inputs, 1,
                  node->outputs[0]);
}

/* The kernel cannot be cancelled, but the body's loop can. */
static bool accepts_take_boxes(const tn_node *node)
{
    return node->input_count == 2 && node->inputs[1]->dtype == TN_FLOAT32 &&
           tn_value_count(node->inputs[1]) == 4 * (size_t)last_size(node) &&
           (double)tn_value_count(node->outputs[0]) * (double)(last_size(node) + row_count(node)) <
               0x1p28;
}

static void plan_take_boxes(tn_planner *p, const tn_node *node)
{
    tn_boxes_layer take = {(int32_t)row_count(node), last_size(node),
                           (int32_t)tn_value_count(node->outputs[0]),
                           (int32_t)tn_attr_int(&node->attrs, "most_in_row"),
                           (float)tn_attr_float(&node->attrs, "most_overlap")};
    tn_add_kernel(p, TN_KERNEL_TAKE_BOXES, &take, sizeof take, 1, node->inputs, 2, node->outputs[0])
        ->scratch_bytes = tn_value_bytes(node->inputs[0]) + 8 * (size_t)take.rows;
}

typedef struct composite {
    const char *name;
    tn_dtype from, to; /* of the first input and the first output */
    size_t most_outputs;
    bool (*accepts)(const tn_node *node); /* NULL accepts all */
    void (*plan)(tn_planner *p, const tn_node *node);
    bool host_only; /* firmware runs the body, on kernels that it has anyway */
} composite;

static const composite composites[] = {
    {"quantized_add", TN_INT8, TN_INT8, 1, tn_accepts_quantized_add, tn_plan_quantized_add},
    {"quantized_mean", TN_INT8, TN_INT8, 1, accepts_quantized_mean, plan_quantized_mean},
    {"quantized_softmax", TN_INT8, TN_INT8, 1, accepts_quantized_softmax, plan_quantized_softmax},
    {"uint8_resize_bilinear", TN_INT8, TN_INT8, 1, NULL, tn_plan_uint8_resize},
    {"quantize_rows", TN_FLOAT32, TN_INT8, 3, accepts_quantize_rows, plan_quantize_rows},
    {"softmax", TN_FLOAT32, TN_FLOAT32, 1, NULL, plan_softmax},
    {"running_sum", TN_FLOAT32, TN_FLOAT32, 1, accepts_running_sum, plan_running_sum, true},
    {"take_boxes", TN_FLOAT32, TN_INT32, 1, accepts_take_boxes, plan_take_boxes, true},
};

static const composite *kernel_for(const tn_node *node)
{
    if (!tn_is_tosa(node, TN_TOSA_COMPOSITE) || node->input_count == 0 || node->output_count == 0 ||
        !tn_node_fits_kernels(node))
        return NULL;
    for (const composite *row = composites; row < composites + TN_COUNT_OF(composites); row++)
        if (strcmp(row->name, tn_attr_string(&node->attrs, "name")) == 0 &&
            node->inputs[0]->dtype == row->from && node->outputs[0]->dtype == row->to &&
            node->output_count <= row->most_outputs && (!row->accepts || row->accepts(node)))
            return row;
    return NULL;
}

bool tn_composite_has_kernel(const tn_planner *p, const tn_node *node)
{
    const composite *row = kernel_for(node);
    return row && !(row->host_only && p->target->saves_space) &&
           (!p->target->saves_space || !tn_is_quantized_add(node) ||
            tn_firmware_takes_quantized_add(node));
}

bool tn_match_composite(tn_planner *p, const tn_node *node)
{
    const composite *row = kernel_for(node);
    if (row)
        row->plan(p, node);
    return row != NULL;
}
