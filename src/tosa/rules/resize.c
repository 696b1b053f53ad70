/* The rule of RESIZE. The superset lifts the limits that keep the specification's indices in 16
 * bits. */
#include "tosa/combinations.h"
#include "tosa/rule.h"

/* clang-format off */
TYPES(resize, {V10, INT, I8, I8 | I32}, {V10, INT | TN_EXT_INT16, I16, I16 | I48},
      {V10, FP, F16, F16}, {V10, FP, BF16, BF16}, {V10, FP, F32, F32},
      {V11, FP, FP8 | BLOCKS, FP8 | BLOCKS});
/* clang-format on */

typedef struct resampling {
    const char *name;
    int64_t numerator, denominator, offset, border;
} resampling;

static bool fits_32_bits(int64_t value)
{
    return value >= INT32_MIN && value <= INT32_MAX;
}

static void check_limits(tn_judge *j, const resampling *r)
{
    int64_t n = r->numerator, d = r->denominator;
    tn_level_check(j, TN_LEVEL_SCALE, n / d, "the scale");
    TN_ERROR_IF(j, tn_beyond_spec(j, n > 2048), "scale",
                "the %s's scale is %" PRId64 "/%" PRId64 "; the numerator must be at most 2048",
                r->name, n, d);
    TN_ERROR_IF(j, tn_beyond_spec(j, d >= 16 * n), "scale",
                "the %s's scale is %" PRId64 "/%" PRId64 "; it must be more than 1/16", r->name, n,
                d);
    TN_ERROR_IF(j, tn_beyond_spec(j, r->offset < -n || r->offset >= 16 * n), "scale",
                "the %s's offset is %" PRId64 "; it must be from %" PRId64 " to %" PRId64, r->name,
                r->offset, -n, 16 * n - 1);
    TN_ERROR_IF(j, tn_beyond_spec(j, r->border < -16 * n || r->border >= n), "scale",
                "the %s's border is %" PRId64 "; it must be from %" PRId64 " to %" PRId64, r->name,
                r->border, -16 * n, n - 1);
}

static bool resample(tn_judge *j, const resampling *r, int64_t *size)
{
    if (!TN_ERROR_IF(j, r->numerator <= 0 || r->denominator <= 0, "scale",
                     "the %s's scale is %" PRId64 "/%" PRId64 "; both must be positive", r->name,
                     r->numerator, r->denominator) ||
        !TN_ERROR_IF(j,
                     !fits_32_bits(r->numerator) || !fits_32_bits(r->denominator) ||
                         !fits_32_bits(r->offset) || !fits_32_bits(r->border) ||
                         *size > INT32_MAX / 8,
                     "scale", "the %s, or its scale, offset or border, is too large", r->name))
        return false;
    check_limits(j, r);
    int64_t span = (*size - 1) * r->numerator - r->offset + r->border;
    *size = span / r->denominator + 1;
    return TN_ERROR_IF(j, span % r->denominator != 0, "exact-division",
                       "the scaled %s with its offset and border, %" PRId64
                       ", is not a multiple of the denominator %" PRId64,
                       r->name, span, r->denominator);
}

static void expect_resized(tn_judge *j, const tn_shape *shape)
{
    const tn_value *input = j->in[0];
    bool bilinear = tn_attr_int(j->attrs, "mode") == TN_RESIZE_BILINEAR;
    if (bilinear && tn_dtype_is_integer(input->dtype)) {
        tn_dtype wide = tn_dtype_bits(input->dtype) <= 8 ? TN_INT32 : TN_INT48;
        if (j->strict)
            tn_expect_output(j, 0, wide, shape);
        else
            tn_expect_output_kind(j, 0, TN_KIND_INT, wide, shape);
    } else {
        tn_expect_output_like(j, 0, input, shape);
    }
    for (int axis = 1; axis < 3; axis++)
        if (!TN_ERROR_IF(
                j,
                tn_beyond_spec(j, input->shape.dims[axis] >= 16384 || shape->dims[axis] >= 16384),
                "shape", "resizes %s to %s; heights and widths must be below 16384",
                tn_shape_text(&input->shape).text, tn_shape_text(shape).text))
            break;
    TN_ERROR_IF(j, tn_value_count(input) == 0 && tn_shape_count(shape) > 0, "shape",
                "the input of shape %s has nothing to resize", tn_shape_text(&input->shape).text);
}

void tn_rule_resize(tn_judge *j)
{
    int64_t mode = tn_attr_int(j->attrs, "mode");
    TN_ERROR_IF(j, mode != TN_RESIZE_NEAREST && mode != TN_RESIZE_BILINEAR, "attribute",
                "mode is %" PRId64 "; it must be NEAREST (1) or BILINEAR (2)", mode);
    tn_expect_kind(j, j->in[0], mode == TN_RESIZE_BILINEAR ? TN_KIND_NUMBER : TN_KIND_ANY,
                   "the input");
    const int64_t *scale, *offset, *border;
    bool formed = tn_expect_rank(j, j->in[0], 4, "the input");
    formed &= tn_expect_shape_input(j, 1, 4, "scale", &scale);
    formed &= tn_expect_shape_input(j, 2, 2, "offset", &offset);
    formed &= tn_expect_shape_input(j, 3, 2, "border", &border);
    if (!formed)
        return;
    tn_shape shape = j->in[0]->shape;
    if (scale && offset && border) {
        for (int axis = 0; axis < 2; axis++) {
            resampling r = {axis ? "width" : "height", scale[2 * axis], scale[2 * axis + 1],
                            offset[axis], border[axis]};
            formed &= resample(j, &r, &shape.dims[axis + 1]);
        }
    } else {
        const tn_shape *declared = tn_declared_shape(j, 4);
        formed = declared;
        for (int axis = 1; declared && axis < 3; axis++)
            shape.dims[axis] = declared->dims[axis];
    }
    if (formed)
        expect_resized(j, &shape);
}
