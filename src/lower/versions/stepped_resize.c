/* Until 0.30, RESIZE sampled output o at o * stride + offset: in units of 2^-shift for integers,
 * and in float32 for floats. Today the position is (o * d + offset) / n.
 *
 * Integers keep n = 2^shift unreduced, since bilinear results carry n as a gain. For floats a ratio
 * is searched for that picks the same samples; where there is none, GATHER fetches them. The
 * way back searches likewise, and refuses a node for which it finds nothing. */
#include <math.h>

#include "base/numbers.h"
#include "lower/versions/downgrade.h"
#include "lower/versions/upgrade.h"

enum {
    MAX_SHIFT = 11,
    MAX_NUMERATOR = 1 << MAX_SHIFT
};

typedef struct ratio {
    int64_t n, d, offset;
} ratio;

typedef struct stepping {
    float stride, offset;
    int64_t in_size, out_size;
    bool is_nearest;
} stepping;

static float position(const stepping *s, int64_t o)
{
    return (float)o * s->stride + s->offset;
}

static int64_t nearest(const stepping *s, float at)
{
    return tn_clamp((int64_t)floorf(at) + (at - floorf(at) >= 0.5f), 0, s->in_size - 1);
}

/* Positions start at -n at the least, so the division never sees a negative number. */
static int64_t nearest_by(const stepping *s, ratio r, int64_t o)
{
    return tn_clamp((2 * (o * r.d + r.offset) + 3 * r.n) / (2 * r.n) - 1, 0, s->in_size - 1);
}

static bool agrees(const stepping *s, ratio r)
{
    if (r.d < 1 || r.d >= 16 * r.n || r.offset < -r.n || r.offset >= 16 * r.n ||
        (s->out_size - 1) * r.d + r.offset >= s->in_size * r.n)
        return false;
    for (int64_t o = s->out_size; o-- > 0;) {
        int64_t units = o * r.d + r.offset;
        float at = position(s, o);
        /* The tolerance is the rounding that the float32 position carries itself. */
        if (s->is_nearest ? nearest_by(s, r, o) != nearest(s, at)
                          : fabs((double)units / (double)r.n - at) > ldexp(fmax(fabsf(at), 1), -22))
            return false;
    }
    return true;
}

static bool find_ratio(const stepping *s, ratio *out_ratio)
{
    for (int64_t n = 1; n <= MAX_NUMERATOR; n++) {
        *out_ratio = (ratio){n, llround((double)s->stride * (double)n),
                             llround((double)s->offset * (double)n)};
        if (agrees(s, *out_ratio))
            return true;
    }
    return false;
}

static void resize_by_ratios(tn_builder *b, tn_node *node, const ratio ratios[2])
{
    int64_t borders[2];
    for (int axis = 1; axis < 3; axis++) {
        ratio r = ratios[axis - 1];
        int64_t last = (node->outputs[0]->shape.dims[axis] - 1) * r.d + r.offset;
        /* A border may leave 16 elements unread at most. */
        if (last - (node->inputs[0]->shape.dims[axis] - 1) * r.n < -16 * r.n)
            node->inputs[0] = tn_make_slice_axis(b, node->inputs[0], axis, 0, last / r.n + 2);
        borders[axis - 1] = last - (node->inputs[0]->shape.dims[axis] - 1) * r.n;
    }
    tn_replace_inputs(
        b, node, 1,
        TN_VALUES(tn_make_shape(b, TN_INTS(ratios[0].n, ratios[0].d, ratios[1].n, ratios[1].d)),
                  tn_make_shape(b, TN_INTS(ratios[0].offset, ratios[1].offset)),
                  tn_make_shape(b, borders, 2)));
    tn_build_append(b, node);
}

/* From `rows` of shape [N, K, C], the nearest sample to each position, or else its neighbour below
 * (`side` 0) or above (1) times that neighbour's weight. */
static tn_value *fetch(tn_builder *b, tn_value *rows, const stepping *s, int side)
{
    int32_t *indices;
    float *weights;
    tn_value *index =
        tn_build_blank_constant(b, TN_INT32, &TN_SHAPE_OF(1, s->out_size), (void **)&indices);
    tn_value *weight =
        tn_build_blank_constant(b, TN_FLOAT32, &TN_SHAPE_OF(1, s->out_size, 1), (void **)&weights);
    for (int64_t o = 0; indices && weights && o < s->out_size; o++) {
        float at = position(s, o), fraction = at - floorf(at);
        indices[o] =
            (int32_t)(s->is_nearest ? nearest(s, at)
                                    : tn_clamp((int64_t)floorf(at) + side, 0, s->in_size - 1));
        weights[o] = side ? fraction : 1 - fraction;
    }
    index = tn_make_op(b, TN_TOSA_TILE,
                       TN_VALUES(index, tn_make_shape(b, TN_INTS(rows->shape.dims[0], 1))));
    tn_value *samples = tn_make_op(b, TN_TOSA_GATHER, TN_VALUES(rows, index));
    return s->is_nearest ? samples : tn_make_mul(b, samples, weight);
}

static tn_value *resize_by_gathering(tn_builder *b, tn_value *x, int axis, const stepping *s)
{
    tn_shape shape = x->shape;
    tn_value *rows = tn_make_reshape(b, x,
                                     &TN_SHAPE_OF(tn_shape_span(&shape, 0, axis), s->in_size,
                                                  tn_shape_span(&shape, axis + 1, 4)));
    x = fetch(b, rows, s, 0);
    if (!s->is_nearest)
        x = tn_make_op(b, TN_TOSA_ADD, TN_VALUES(x, fetch(b, rows, s, 1)));
    shape.dims[axis] = s->out_size;
    return tn_make_reshape(b, x, &shape);
}

void tn_upgrade_stepped_resize(tn_builder *b, tn_node *node)
{
    tn_attrs old = node->attrs;
    tn_value *x = node->inputs[0];
    int64_t mode = tn_attr_int(&old, "mode");
    node->attrs = (tn_attrs){0};
    tn_set_int(b, &node->attrs, "mode", mode);

    ratio ratios[2];
    stepping steps[2];
    bool has_ratios = true;
    for (int axis = 0; axis < 2; axis++) {
        if (tn_dtype_is_float(x->dtype)) {
            steps[axis] = (stepping){
                (float)tn_attr_find(&old, "stride_fp")->reals[axis],
                (float)tn_attr_find(&old, "offset_fp")->reals[axis], x->shape.dims[axis + 1],
                node->outputs[0]->shape.dims[axis + 1], mode == TN_RESIZE_NEAREST};
            has_ratios &= find_ratio(&steps[axis], &ratios[axis]);
        } else {
            ratios[axis] = (ratio){INT64_C(1) << tn_attr_int(&old, "shift"),
                                   tn_attr_ints(&old, "stride").items[axis],
                                   tn_attr_ints(&old, "offset").items[axis]};
        }
    }
    if (has_ratios) {
        resize_by_ratios(b, node, ratios);
        return;
    }
    x = resize_by_gathering(b, x, 1, &steps[0]);
    tn_define_as(b, node->outputs[0], resize_by_gathering(b, x, 2, &steps[1]));
}

/* A float32 position may fall just short of a tie that the ratio reaches, so the offset may have
 * to move up, by less than a step of the ratio. */
static void step_in_floats(tn_builder *b, tn_node *node, const ratio ratios[2], stepping steps[2])
{
    double *strides = tn_build_array(b, 4, sizeof *strides);
    for (int axis = 0; strides && axis < 2; axis++) {
        stepping *s = &steps[axis];
        ratio r = ratios[axis];
        s->stride = s->out_size > 1 ? (float)((double)r.d / (double)r.n) : 1;
        s->offset = (float)((double)r.offset / (double)r.n);
        if (s->is_nearest && !agrees(s, r))
            s->offset = (float)(((double)r.offset + 0.25) / (double)r.n);
        if (s->is_nearest && !agrees(s, r))
            tn_build_fail(b, TN_UNSUPPORTED,
                          "TOSA 0.30 steps in float32, which picks other samples");
        strides[axis] = s->stride;
        strides[axis + 2] = s->offset;
    }
    if (!strides)
        return;
    tn_set_attr(b, &node->attrs, (tn_attr){"stride_fp", TN_ATTR_FLOATS, 2, .reals = strides});
    tn_set_attr(b, &node->attrs, (tn_attr){"offset_fp", TN_ATTR_FLOATS, 2, .reals = strides + 2});
    tn_set_ints(b, &node->attrs, "stride", TN_INTS(0, 0));
    tn_set_ints(b, &node->attrs, "offset", TN_INTS(0, 0));
}

/* Rounding up keeps each tie on its side. */
static bool restate_with(int64_t n, const stepping *s, ratio r, ratio *out_ratio)
{
    *out_ratio =
        (ratio){n, tn_divide_up(r.d * n, r.n), tn_divide_up((r.offset + r.n) * n, r.n) - n};
    for (int64_t o = 0; s->is_nearest && o < s->out_size; o++)
        if (nearest_by(s, *out_ratio, o) != nearest_by(s, r, o))
            return false;
    return s->is_nearest ? (s->out_size - 1) * out_ratio->d + out_ratio->offset < s->in_size * n
                         : r.n == n;
}

static void step_in_fixed_point(tn_builder *b, tn_node *node, const ratio ratios[2],
                                const stepping steps[2])
{
    for (int shift = 1; shift <= MAX_SHIFT; shift++) {
        ratio y, x;
        if (restate_with(INT64_C(1) << shift, &steps[0], ratios[0], &y) &&
            restate_with(INT64_C(1) << shift, &steps[1], ratios[1], &x)) {
            tn_set_int(b, &node->attrs, "shift", shift);
            tn_set_ints(b, &node->attrs, "stride", TN_INTS(y.d, x.d));
            tn_set_ints(b, &node->attrs, "offset", TN_INTS(y.offset, x.offset));
            return;
        }
    }
    tn_build_fail(b, TN_UNSUPPORTED,
                  "TOSA 0.30 needs one power of two as both numerators of the scale, which is %s",
                  tn_list_text(tn_attr_ints(&node->attrs, "scale").items, 4).text);
}

void tn_downgrade_to_stepped_resize(tn_builder *b, tn_node *node)
{
    const int64_t *scale = tn_attr_ints(&node->attrs, "scale").items;
    const int64_t *offset = tn_attr_ints(&node->attrs, "offset").items;
    const int64_t *in = node->inputs[0]->shape.dims, *out = node->outputs[0]->shape.dims;
    bool is_nearest = tn_attr_int(&node->attrs, "mode") == TN_RESIZE_NEAREST;
    ratio ratios[2] = {{scale[0], scale[1], offset[0]}, {scale[2], scale[3], offset[1]}};
    stepping steps[2] = {{0, 0, in[1], out[1], is_nearest}, {0, 0, in[2], out[2], is_nearest}};
    tn_set_ints(b, &node->attrs, "output_size", out + 1, 2);
    if (tn_dtype_is_float(node->inputs[0]->dtype))
        step_in_floats(b, node, ratios, steps);
    else
        step_in_fixed_point(b, node, ratios, steps);
}
