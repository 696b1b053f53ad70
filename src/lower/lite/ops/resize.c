/* Resizing. TFLite places its samples in three ways: in floats, in floats that it then rounds to
 * an index, and in units of 1/1024. */
#include <math.h>

#include "lower/lite/idioms.h"

typedef struct side {
    int64_t in, out;
    bool corners, centres;
} side;

/* As in TOSA's RESIZE: output i samples the input at (i * step + offset) / unit. */
typedef struct sampling {
    int64_t unit, step, offset;
} sampling;

static side side_of(const tn_node *node, int axis)
{
    return (side){node->inputs[0]->shape.dims[axis], node->outputs[0]->shape.dims[axis],
                  tn_attr_int(&node->attrs, "align_corners"),
                  tn_attr_int(&node->attrs, "half_pixel_centers")};
}

/* Aligned corners count the gaps between samples, and not the samples. */
static side in_spans(side s)
{
    int64_t fewer = s.corners && s.out > 1;
    return (side){s.in - fewer, s.out - fewer, s.corners, s.centres};
}

static float float_step(side s)
{
    s = in_spans(s);
    return (float)s.in / (float)s.out;
}

static int64_t gcd(int64_t a, int64_t b)
{
    return b ? gcd(b, a % b) : tn_max(a, -a);
}

/* `back` moves every sample half an input pixel back. */
static sampling exact_sampling(side s, bool back)
{
    if (s.in == 1)
        return (sampling){s.out, 1, 0};
    s = in_spans(s);
    int64_t offset = (s.centres ? s.in : 0) - (back ? s.out : 0);
    int64_t common = gcd(2 * gcd(s.out, s.in), offset);
    return (sampling){2 * s.out / common, 2 * s.in / common, offset / common};
}

static int64_t border_of(side s, sampling at)
{
    return (s.out - 1) * at.step + at.offset - (s.in - 1) * at.unit;
}

static tn_value *make_resize(tn_lowering *l, tn_value *x, int mode, const side sides[2],
                             const sampling at[2], tn_dtype dtype)
{
    tn_value *scale = tn_make_shape(&l->b, TN_INTS(at[0].unit, at[0].step, at[1].unit, at[1].step));
    tn_value *offset = tn_make_shape(&l->b, TN_INTS(at[0].offset, at[1].offset));
    tn_value *border =
        tn_make_shape(&l->b, TN_INTS(border_of(sides[0], at[0]), border_of(sides[1], at[1])));
    tn_node *node = tn_start_op(&l->b, TN_TOSA_RESIZE, TN_VALUES(x, scale, offset, border), dtype);
    tn_set_int(&l->b, &node->attrs, "mode", mode);
    return tn_finish_op(&l->b, node);
}

static tn_value *nearest_indices(tn_lowering *l, side s)
{
    void *data;
    tn_value *indices = tn_build_blank_constant(&l->b, TN_INT32, &TN_SHAPE_OF(s.out), &data);
    for (int64_t i = 0; data && i < s.out; i++) {
        float place = ((float)i + (s.centres ? 0.5f : 0)) * float_step(s);
        tn_store_int(TN_INT32, data, (size_t)i,
                     tn_min((int64_t)(s.corners ? roundf(place) : place), s.in - 1));
    }
    return indices;
}

/* Whether the specification allows this RESIZE, and it picks the same pixels. */
static bool resize_picks(side s, sampling at, const tn_value *indices)
{
    int64_t border = border_of(s, at), far = 16 * at.unit;
    if (at.unit > 2048 || at.step >= far || at.offset >= far || border < -far || border >= at.unit)
        return false;
    for (int64_t i = 0; i < s.out; i++) {
        int64_t nearest = (2 * (i * at.step + at.offset) + at.unit) / (2 * at.unit);
        if (tn_clamp(nearest, 0, s.in - 1) != tn_constant_int(indices, (size_t)i))
            return false;
    }
    return true;
}

tn_value *tn_lower_resize_nearest(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0], *indices[2];
    side sides[2];
    sampling at[2];
    bool fits = true;
    for (int i = 0; i < 2; i++) {
        sides[i] = side_of(node, i + 1);
        at[i] = exact_sampling(sides[i], !sides[i].corners);
        indices[i] = nearest_indices(l, sides[i]);
        fits = fits && tn_lowering_ok(l) && resize_picks(sides[i], at[i], indices[i]);
    }
    if (fits)
        return make_resize(l, x, TN_RESIZE_NEAREST, sides, at, x->dtype);
    return tn_make_take(l, tn_make_take(l, x, 2, indices[1]), 1, indices[0]);
}

static tn_value *blend_rounding_up(tn_lowering *l, tn_value *x, const side sides[2],
                                   const sampling at[2])
{
    x = make_resize(l, x, TN_RESIZE_BILINEAR, sides, at, TN_INT48);
    return tn_make_rescale(l, x, tn_multiplier_of(0x1p-20), 0, 0, TN_INT32);
}

/* In TOSA 1.0 only RESCALE reads the int48 sums, and it rounds halves up. Inverting the bits before
 * and after rounds them down, as the negative results need. */
static tn_value *bilinear_int16(tn_lowering *l, tn_value *x, const side sides[2],
                                const sampling at[2])
{
    tn_value *up = blend_rounding_up(l, x, sides, at);
    tn_value *inverted =
        blend_rounding_up(l, tn_make_unary(&l->b, TN_TOSA_BITWISE_NOT, x), sides, at);
    tn_value *down = tn_make_unary(&l->b, TN_TOSA_BITWISE_NOT, inverted);
    tn_value *positive = tn_make_with(&l->b, TN_TOSA_MAXIMUM, up, 0);
    return tn_make_cast(&l->b,
                        tn_make_add(&l->b, positive, tn_make_with(&l->b, TN_TOSA_MINIMUM, down, 0)),
                        TN_INT16);
}

/* The weighted sums have 20 fraction bits, and their halves round away from zero. */
static tn_value *bilinear_fixed(tn_lowering *l, tn_value *x, side sides[2])
{
    sampling at[2];
    bool sums_are_even = false;
    for (int i = 0; i < 2; i++) {
        side spans = in_spans(sides[i]);
        int64_t step = (1024 * spans.in + spans.out / 2) / spans.out;
        at[i] = (sampling){1024, tn_max(step, 1), spans.centres ? step / 2 - 512 : 0};
        if (step == 0) {
            x = tn_make_slice_axis(&l->b, x, i + 1, 0, 1);
            sides[i].in = 1;
        }
        sums_are_even |= at[i].step % 2 == 0 && at[i].offset % 2 == 0;
    }
    if (x->dtype == TN_INT16)
        return bilinear_int16(l, x, sides, at);
    /* RESCALE's first rounding drops one bit, so it changes nothing in an even number. */
    x = make_resize(l, x, TN_RESIZE_BILINEAR, sides, at, TN_INT32);
    x = sums_are_even ? x : tn_make_add(&l->b, x, x);
    return tn_make_rescale(l, x, tn_multiplier_of(sums_are_even ? 0x1p-20 : 0x1p-21), 0, 0,
                           TN_INT8);
}

/* The two neighbours of each sample along `axis`, and their weights. */
typedef struct neighbours {
    tn_value *indices[2], *weights[2];
} neighbours;

static neighbours neighbours_of(tn_lowering *l, side s, int axis)
{
    neighbours n;
    void *indices[2], *weights[2];
    tn_shape along = TN_SHAPE_OF(1, 1, 1, 1);
    along.dims[axis] = s.out;
    for (int k = 0; k < 2; k++) {
        n.indices[k] = tn_build_blank_constant(&l->b, TN_INT32, &TN_SHAPE_OF(s.out), &indices[k]);
        n.weights[k] = tn_build_blank_constant(&l->b, TN_FLOAT32, &along, &weights[k]);
    }
    for (int64_t i = 0; tn_lowering_ok(l) && i < s.out; i++) {
        float place =
            s.centres ? ((float)i + 0.5f) * float_step(s) - 0.5f : (float)i * float_step(s);
        int64_t lower = tn_clamp((int64_t)floorf(place), 0, s.in - 1);
        ((int32_t *)indices[0])[i] = (int32_t)lower;
        ((int32_t *)indices[1])[i] = (int32_t)tn_min((int64_t)ceilf(place), s.in - 1);
        ((float *)weights[0])[i] = 1 - (place - (float)lower);
        ((float *)weights[1])[i] = place - (float)lower;
    }
    return n;
}

/* TFLite rounds a float sum, so each product and addition must come in its order. */
static tn_value *bilinear_uint8(tn_lowering *l, tn_value *input, const side sides[2])
{
    tn_composite c = tn_begin_composite(&l->b, "uint8_resize_bilinear", &input, 1);
    tn_set_int(&l->b, &c.parameters, "align_corners", sides[0].corners);
    tn_set_int(&l->b, &c.parameters, "half_pixel_centers", sides[0].centres);
    neighbours down = neighbours_of(l, sides[0], 1), across = neighbours_of(l, sides[1], 2);
    tn_value *x =
        tn_make_with(&l->b, TN_TOSA_ADD, tn_make_cast(&l->b, c.inputs[0], TN_FLOAT32), 128);
    tn_value *rows[2], *sum = NULL;
    for (int k = 0; k < 2; k++)
        rows[k] = tn_make_mul(&l->b, tn_make_take(l, x, 1, down.indices[k]), down.weights[k]);
    for (int k = 0; k < 4; k++) {
        tn_value *term = tn_make_take(l, rows[k % 2], 2, across.indices[k / 2]);
        term = tn_make_mul(&l->b, term, across.weights[k / 2]);
        sum = sum ? tn_make_add(&l->b, sum, term) : term;
    }
    sum = tn_make_unary(&l->b, TN_TOSA_FLOOR, tn_make_with(&l->b, TN_TOSA_ADD, sum, 0.5));
    return tn_end_composite(
        &l->b, &c, tn_make_cast(&l->b, tn_make_with(&l->b, TN_TOSA_SUB, sum, 128), TN_INT8));
}

tn_value *tn_lower_resize_bilinear(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    side sides[] = {side_of(node, 1), side_of(node, 2)};
    if (tn_shape_equal(&x->shape, &node->outputs[0]->shape))
        return x;
    if (tn_input_is_uint8(l, 0))
        return bilinear_uint8(l, x, sides);
    if (x->dtype == TN_INT8 || x->dtype == TN_INT16)
        return bilinear_fixed(l, x, sides);
    if (!tn_dtype_is_float(x->dtype))
        return tn_refuse_types(l);
    sampling at[] = {exact_sampling(sides[0], sides[0].centres),
                     exact_sampling(sides[1], sides[1].centres)};
    return make_resize(l, x, TN_RESIZE_BILINEAR, sides, at, x->dtype);
}
