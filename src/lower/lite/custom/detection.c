/* TFLite_Detection_PostProcess: decodes an SSD's boxes and suppresses those that overlap.
 *
 * Each step takes the best remaining score and strikes out the boxes that overlap its box. The
 * usual form ranks each box by its best class. The "regular" form has a row of scores for each
 * class, and strikes out only within the winner's row; taking the best of all rows gives the order
 * in which TFLite merges them. Both take the first of equal scores. */
#include "lower/lite/custom/custom.h"

#include <math.h>

#include "lower/lite/scan.h"

typedef struct detector {
    int64_t boxes, classes, rows;
    int64_t most_detections, most_in_row, classes_per_box;
    double least_score, most_overlap;
} detector;

enum {
    SCORES,  /* [1, rows, boxes], and -infinity once out of the running */
    TAKEN,   /* [1, rows, 1]: how many from each row */
    CORNERS, /* [1, 4, boxes]: top, left, bottom, right */
    STATE_COUNT
};

static tn_value *real(tn_lowering *l, tn_value *x)
{
    return x->dtype == TN_FLOAT32 ? x : tn_make_dequantize(l, x);
}

static tn_value *part(tn_lowering *l, tn_value *x, int64_t start, int64_t count)
{
    return tn_make_slice_axis(&l->b, x, 1, start, count);
}

static tn_value *coordinates_first(tn_lowering *l, tn_value *x)
{
    x = tn_make_slice_axis(&l->b, tn_make_rank(&l->b, real(l, x), 3), 2, 0, 4);
    return tn_make_transpose(&l->b, x, TN_INTS(0, 2, 1));
}

/* Both operands give a centre and then a size. */
static tn_value *decode(tn_lowering *l, const tn_node *node)
{
    static const char *const names[] = {"custom.y_scale", "custom.x_scale", "custom.h_scale",
                                        "custom.w_scale"};
    void *data;
    tn_value *divisors = tn_build_blank_constant(&l->b, TN_FLOAT32, &TN_SHAPE_OF(1, 4, 1), &data);
    for (size_t i = 0; data && i < 4; i++)
        ((float *)data)[i] = (float)(1 / tn_custom_option(node, names[i], 0));
    tn_value *codes = tn_make_mul(&l->b, coordinates_first(l, node->inputs[0]), divisors);
    tn_value *anchors = coordinates_first(l, node->inputs[2]), *sizes = part(l, anchors, 2, 2);
    tn_value *centres = tn_make_mul(&l->b, part(l, codes, 0, 2), sizes);
    centres = tn_make_add(&l->b, centres, part(l, anchors, 0, 2));
    tn_value *halves = tn_make_unary(&l->b, TN_TOSA_EXP, part(l, codes, 2, 2));
    halves = tn_make_mul(&l->b, halves, tn_make_with(&l->b, TN_TOSA_MUL, sizes, 0.5));
    tn_value *low = tn_make_sub(&l->b, centres, halves);
    return tn_make_concat(&l->b, TN_VALUES(low, tn_make_add(&l->b, centres, halves)), 1);
}

static tn_value *area_between(tn_lowering *l, tn_value *low, tn_value *high)
{
    tn_value *sides = tn_make_clamp(&l->b, tn_make_sub(&l->b, high, low), 0, INFINITY);
    tn_value *height = part(l, sides, 0, 1);
    return tn_make_mul(&l->b, height, part(l, sides, 1, 1));
}

/* The corners of the boxes at int32 [1, count], as [1, 4, count]. */
static tn_value *corners_at(tn_lowering *l, tn_value *corners, tn_value *indices)
{
    int64_t boxes = corners->shape.dims[2], count = indices->shape.dims[1];
    corners = tn_make_reshape(&l->b, corners, &TN_SHAPE_OF(4, boxes, 1));
    corners =
        tn_make_gather(&l->b, corners, tn_make_broadcast(&l->b, indices, &TN_SHAPE_OF(4, count)));
    return tn_make_reshape(&l->b, corners, &TN_SHAPE_OF(1, 4, count));
}

/* Whether each box's intersection over union with box `index` is past the limit. */
static tn_value *overlaps(tn_lowering *l, const detector *d, tn_value *corners, tn_value *index)
{
    tn_value *winner = corners_at(l, corners, index);
    tn_value *low = part(l, corners, 0, 2), *high = part(l, corners, 2, 2);
    tn_value *its_low = part(l, winner, 0, 2), *its_high = part(l, winner, 2, 2);
    tn_value *inner_low = tn_make_binary(&l->b, TN_TOSA_MAXIMUM, low, its_low);
    tn_value *shared =
        area_between(l, inner_low, tn_make_binary(&l->b, TN_TOSA_MINIMUM, high, its_high));
    tn_value *both = area_between(l, its_low, its_high);
    both = tn_make_sub(&l->b, tn_make_add(&l->b, both, area_between(l, low, high)), shared);
    return tn_make_with(&l->b, TN_TOSA_GREATER, tn_make_binary(&l->b, TN_TOSA_DIVIDE, shared, both),
                        d->most_overlap);
}

static tn_value *position_of_largest(tn_lowering *l, tn_value *x)
{
    tn_node *node = tn_start_op(&l->b, TN_TOSA_ARGMAX, &x, 1, TN_INT32);
    tn_set_int(&l->b, &node->attrs, "axis", x->shape.rank - 1);
    tn_set_int(&l->b, &node->attrs, "nan_mode", TN_NAN_PROPAGATE);
    return tn_finish_op(&l->b, node);
}

/* The elements of x, taken as one list, at int32 [1, count]. */
static tn_value *elements_at(tn_lowering *l, tn_value *x, tn_value *indices)
{
    x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(1, (int64_t)tn_value_count(x), 1));
    return tn_make_gather(&l->b, x, indices);
}

static tn_value *box_of(tn_lowering *l, const detector *d, tn_value *index, tn_value **row)
{
    *row = tn_make_with(&l->b, TN_TOSA_INTDIV, index, (double)d->boxes);
    return tn_make_sub(&l->b, index, tn_make_with(&l->b, TN_TOSA_MUL, *row, (double)d->boxes));
}

/* Gives the winner's place among all the scores, or -1 when none is left. */
static tn_value *take_best(tn_lowering *l, const void *context, tn_value *item, tn_value **states)
{
    (void)item;
    const detector *d = context;
    tn_value *scores = states[SCORES], *row;
    tn_value *index = position_of_largest(
        l, tn_make_reshape(&l->b, scores, &TN_SHAPE_OF(1, 1, d->rows * d->boxes)));
    tn_value *exists =
        tn_make_with(&l->b, TN_TOSA_GREATER, elements_at(l, scores, index), -INFINITY);
    tn_value *box = box_of(l, d, index, &row);

    tn_value *taken =
        tn_make_with(&l->b, TN_TOSA_ADD, tn_make_gather(&l->b, states[TAKEN], row), 1);
    tn_value *out = overlaps(l, d, states[CORNERS], box);
    out = tn_make_binary(&l->b, TN_TOSA_LOGICAL_OR, out,
                         tn_make_binary(&l->b, TN_TOSA_EQUAL, tn_make_iota(&l->b, d->boxes), box));
    out = tn_make_binary(&l->b, TN_TOSA_LOGICAL_OR, out,
                         tn_make_with(&l->b, TN_TOSA_GREATER_EQUAL, taken, (double)d->most_in_row));
    tn_value *left = tn_make_select(&l->b, out, tn_make_float(&l->b, -INFINITY),
                                    tn_make_gather(&l->b, scores, row));
    states[SCORES] = tn_make_scatter(&l->b, scores, row, left);
    states[TAKEN] = tn_make_scatter(&l->b, states[TAKEN], row, taken);
    return tn_make_select(&l->b, exists, index, tn_make_int(&l->b, TN_INT32, -1));
}

static tn_value *suppress(tn_lowering *l, const detector *d, tn_value *scores, tn_value *corners)
{
    tn_value *passes = tn_make_with(&l->b, TN_TOSA_GREATER_EQUAL, scores, d->least_score);
    scores = tn_make_select(&l->b, passes, scores, tn_make_float(&l->b, -INFINITY));
    tn_composite c = tn_begin_composite(&l->b, "take_boxes", TN_VALUES(scores, corners));
    tn_set_int(&l->b, &c.parameters, "most_in_row", d->most_in_row);
    tn_set_float(&l->b, &c.parameters, "most_overlap", d->most_overlap);
    tn_scan scan = {.step = take_best,
                    .context = d,
                    .length = d->most_detections,
                    .sees_only_constants = true,
                    .result_type = TN_INT32,
                    .result_count = 1,
                    .states = {c.inputs[0],
                               tn_make_filled(&l->b, TN_INT32, &TN_SHAPE_OF(1, d->rows, 1), 0),
                               c.inputs[1]},
                    .state_count = STATE_COUNT};
    tn_value *winners = tn_end_composite(&l->b, &c, tn_make_scan(l, &scan));
    return tn_make_reshape(&l->b, winners, &TN_SHAPE_OF(1, d->most_detections));
}

/* The best classes of each of the boxes at int32 [1, count], as [1, count, classes]. */
static tn_value *best_classes(tn_lowering *l, const detector *d, tn_value *scores, tn_value *boxes)
{
    int64_t count = tn_min(d->classes_per_box, d->classes);
    scores = tn_make_reshape(&l->b, tn_make_gather(&l->b, scores, boxes),
                             &TN_SHAPE_OF(d->most_detections, d->classes));
    tn_value *classes;
    if (count == 1) {
        classes = position_of_largest(l, scores);
    } else {
        tn_node *node = tn_start_op(&l->b, TN_TOSA_TOP_K, &scores, 1, TN_INT32);
        tn_set_int(&l->b, &node->attrs, "k", count);
        classes = tn_finish_op(&l->b, node);
    }
    return tn_make_reshape(&l->b, classes, &TN_SHAPE_OF(1, d->most_detections, count));
}

/* From [1, detections, entries, width], with zeros for what was not found. */
static void give_entries(tn_lowering *l, const detector *d, size_t output, tn_value *found,
                         tn_value *entries)
{
    int64_t amounts[2 * TN_MAX_RANK] = {[5] = d->classes_per_box - entries->shape.dims[2]};
    tn_value *zero = tn_make_float(&l->b, 0);
    tn_shape shape = {output == 0 ? 3 : 2, {1, d->most_detections * d->classes_per_box, 4}};
    entries = tn_make_pad(&l->b, tn_make_select(&l->b, found, entries, zero), amounts, zero);
    tn_set_shaped_result(l, output, tn_make_reshape(&l->b, entries, &shape));
}

static int64_t count_option(tn_lowering *l, const tn_node *node, const char *name, double fallback)
{
    double count = tn_custom_option(node, name, fallback);
    if (count >= 1 && count <= 1 << 20)
        return (int64_t)count;
    TN_REJECT(l, "%s is %g, but must be a positive count", name, count);
    return 1;
}

static bool read_detector(tn_lowering *l, const tn_node *node, detector *d, bool is_regular)
{
    const tn_shape *codes = &node->inputs[0]->shape, *scores = &node->inputs[1]->shape;
    d->boxes = codes->dims[1];
    d->classes = count_option(l, node, "custom.num_classes", 0);
    d->rows = is_regular ? d->classes : 1;
    d->most_detections = count_option(l, node, "custom.max_detections", 0);
    d->most_in_row =
        is_regular ? count_option(l, node, "custom.detections_per_class", 100) : d->most_detections;
    d->classes_per_box = count_option(l, node, "custom.max_classes_per_detection", 0);
    d->least_score = tn_custom_option(node, "custom.nms_score_threshold", 0);
    d->most_overlap = tn_custom_option(node, "custom.nms_iou_threshold", 0);
    if (codes->rank != 3 || codes->dims[0] != 1 || codes->dims[2] < 4 || scores->rank != 3 ||
        scores->dims[0] != 1 || scores->dims[1] != d->boxes || scores->dims[2] < d->classes ||
        !tn_shape_equal(&node->inputs[2]->shape, &TN_SHAPE_OF(d->boxes, 4)))
        TN_REJECT(
            l, "boxes %s, scores %s and anchors %s do not suit one picture and %" PRId64 " classes",
            tn_shape_text(codes).text, tn_shape_text(scores).text,
            tn_shape_text(&node->inputs[2]->shape).text, d->classes);
    return tn_lowering_ok(l);
}

tn_value *tn_lower_detection(tn_lowering *l, const tn_node *node)
{
    detector d;
    bool is_regular = tn_custom_option(node, "custom.use_regular_nms", 0) != 0;
    if (!read_detector(l, node, &d, is_regular))
        return NULL;
    int64_t count = d.most_detections, background = node->inputs[1]->shape.dims[2] - d.classes;
    tn_value *corners = decode(l, node), *classes;
    tn_value *scores =
        tn_make_slice_axis(&l->b, real(l, node->inputs[1]), 2, background, d.classes);
    tn_value *ranked = is_regular ? scores : tn_make_reduce(&l->b, TN_TOSA_REDUCE_MAX, scores, 4);
    tn_value *winners =
        suppress(l, &d, tn_make_transpose(&l->b, ranked, TN_INTS(0, 2, 1)), corners);
    tn_value *found = tn_make_reshape(&l->b, tn_make_with(&l->b, TN_TOSA_GREATER_EQUAL, winners, 0),
                                      &TN_SHAPE_OF(1, count, 1, 1));
    tn_value *boxes = box_of(l, &d, tn_make_clamp(&l->b, winners, 0, INFINITY), &classes);
    classes = is_regular ? tn_make_reshape(&l->b, classes, &TN_SHAPE_OF(1, count, 1))
                         : best_classes(l, &d, scores, boxes);
    int64_t entries = classes->shape.dims[2];
    tn_shape listed = TN_SHAPE_OF(1, count, entries, 1);

    tn_value *at = tn_make_with(&l->b, TN_TOSA_MUL, boxes, (double)d.classes);
    at = tn_make_add(&l->b, tn_make_reshape(&l->b, at, &TN_SHAPE_OF(1, count, 1)), classes);
    scores = elements_at(l, scores, tn_make_reshape(&l->b, at, &TN_SHAPE_OF(1, count * entries)));
    corners = tn_make_transpose(&l->b, corners_at(l, corners, boxes), TN_INTS(0, 2, 1));
    corners = tn_make_reshape(&l->b, corners, &TN_SHAPE_OF(1, count, 1, 4));
    give_entries(l, &d, 0, found,
                 tn_make_broadcast(&l->b, corners, &TN_SHAPE_OF(1, count, entries, 4)));
    give_entries(l, &d, 1, found,
                 tn_make_reshape(&l->b, tn_make_cast(&l->b, classes, TN_FLOAT32), &listed));
    give_entries(l, &d, 2, found, tn_make_reshape(&l->b, scores, &listed));
    tn_value *ones = tn_make_select(&l->b, found, tn_make_float(&l->b, 1), tn_make_float(&l->b, 0));
    tn_set_shaped_result(l, 3,
                         tn_make_reshape(&l->b, tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, ones, 2),
                                         &TN_SHAPE_OF(1)));
    return NULL;
}
