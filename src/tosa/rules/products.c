/* Rules of the matrix products and the Fourier transforms. */
#include "tosa/combinations.h"
#include "tosa/rules/families.h"

/* clang-format off */
TYPES(matmul, {V10, INT, I8, I32, I8}, {V10, INT, I16, I48, I16}, {V10, FP, E4M3, F16, E4M3},
      {V10, FP, E5M2, F16, E5M2}, {V10, FP, F16, F16 | F32, F16}, {V10, FP, BF16, F32, BF16},
      {V10, FP, F32, F32, F32}, {V11, FP, FP8, F16 | F32, FP8});
TYPES(matmul_t, {V11, INT, I8, I32, I8}, {V11, INT, I16, I48, I16}, {V11, FP, F16, F16, F16},
      {V11, FP, NARROW & ~F16, BF16, NARROW}, {V11, FP, F16, BF16, NARROW & ~F16},
      {V11, FP, NARROW | F32, F32, NARROW | F32});
TYPES(fft, {V10, FP | TN_EXT_FFT, F32});
TYPES(block_matmul, {V11, FP, MX, F32});
/* clang-format on */

static void expect_factor_zero_point(tn_judge *j, size_t input, const tn_value *factor,
                                     const char *role)
{
    /* A block-scaled type reads as float32, and its zero point has that type. */
    tn_expect_zero_point(j, input, factor->block_size ? TN_FLOAT32 : factor->dtype, role);
}

void tn_expect_factors(tn_judge *j, size_t zero_points, const char *const names[4])
{
    const unsigned reals = TN_KIND_FLOAT | TN_KIND_BLOCKS;
    if (!tn_expect_kind(j, j->in[0], TN_KIND_INT | reals, names[0]))
        return;
    expect_factor_zero_point(j, zero_points, j->in[0], names[2]);
    if (tn_expect_kind(j, j->in[1], tn_dtype_is_float(j->in[0]->dtype) ? reals : TN_KIND_INT,
                       names[1]))
        expect_factor_zero_point(j, zero_points + 1, j->in[1], names[3]);
}

bool tn_expect_sum_output(tn_judge *j, const tn_shape *shape)
{
    tn_dtype dtype = j->in[0]->dtype;
    int bits = tn_dtype_bits(dtype);
    if (tn_dtype_is_float(dtype))
        return tn_expect_output_kind(j, 0, TN_KIND_FLOAT, bits <= 8 ? TN_DTYPE_NONE : dtype, shape);
    return tn_expect_output_kind(j, 0, TN_KIND_INT,
                                 bits <= 8    ? TN_INT32
                                 : bits <= 16 ? TN_INT48
                                              : dtype,
                                 shape);
}

/* The axes before the last two. */
static tn_shape batch_of(const tn_value *matrices)
{
    tn_shape batch = matrices->shape;
    batch.rank -= 2;
    return batch;
}

/* A is [..., H, C]. B is [..., C, W], or when transposed [..., W, C]. 1.0 has one batch axis,
 * the same in both; 1.1 has any number, which broadcast as in NumPy. */
static bool product_shape(tn_judge *j, const tn_value *b, bool transposed, tn_shape *out_shape)
{
    const tn_value *a = j->in[0];
    if (!TN_ERROR_IF(j, a->shape.rank < 2 || b->shape.rank < 2, "rank",
                     "A has shape %s and B %s; each must have at least two axes",
                     tn_shape_text(&a->shape).text, tn_shape_text(&b->shape).text))
        return false;
    tn_shape a_batch = batch_of(a), b_batch = batch_of(b);
    const int64_t *x = a->shape.dims + a_batch.rank, *y = b->shape.dims + b_batch.rank;
    TN_ERROR_IF(j, y[transposed] != x[1], "shape",
                "A of shape %s has %" PRId64 " channels and B of shape %s has %" PRId64,
                tn_shape_text(&a->shape).text, x[1], tn_shape_text(&b->shape).text, y[transposed]);
    if (!TN_ERROR_IF(j, !tn_shape_broadcast(&a_batch, &b_batch, out_shape), "broadcast",
                     "A has a batch of %s and B of %s", tn_shape_text(&a_batch).text,
                     tn_shape_text(&b_batch).text))
        return false;
    if (a_batch.rank != 1 || !tn_shape_equal(&a_batch, &b_batch))
        tn_need(j, TN_SPEC_1_1, 0, "a product of other shapes than [N, H, C] and [N, C, W]");
    out_shape->dims[out_shape->rank++] = x[0];
    out_shape->dims[out_shape->rank++] = y[!transposed];
    return true;
}

static void matmul(tn_judge *j, bool transposed)
{
    tn_shape shape;
    tn_expect_factors(j, 2, (const char *[]){"A", "B", "A_zp", "B_zp"});
    if (product_shape(j, j->in[1], transposed, &shape))
        tn_expect_sum_output(j, &shape);
}

void tn_rule_matmul(tn_judge *j)
{
    matmul(j, false);
}

void tn_rule_matmul_t(tn_judge *j)
{
    matmul(j, true);
}

void tn_rule_matmul_t_block_scaled(tn_judge *j)
{
    tn_shape shape;
    tn_expect_block_size(j, true);
    tn_expect_scaled_pair(j, 0, "A");
    tn_expect_scaled_pair(j, 2, "B");
    tn_expect_same_type(j, j->in[2], j->in[0], "B");
    bool ranked = tn_expect_rank(j, j->in[0], 3, "A");
    if (!tn_expect_rank(j, j->in[2], 3, "B") || !ranked ||
        !product_shape(j, j->in[2], true, &shape))
        return;
    TN_ERROR_IF(j, shape.dims[0] != j->in[0]->shape.dims[0], "broadcast",
                "A has a batch of 1 and B of %" PRId64 "; only B's stretches", shape.dims[0]);
    tn_expect_output_kind(j, 0, TN_KIND_FLOAT, TN_FLOAT32, &shape);
}

static void fourier(tn_judge *j, bool real)
{
    const tn_value *input = j->in[0];
    tn_expect_kind(j, input, TN_KIND_FLOAT, "the input");
    if (!tn_expect_rank(j, input, 3, "the input"))
        return;
    tn_shape shape = input->shape;
    for (int axis = 1; axis < 3; axis++) {
        const char *name = axis == 1 ? "the height" : "the width";
        int64_t size = shape.dims[axis];
        tn_level_check(j, TN_LEVEL_KERNEL, size, name);
        TN_ERROR_IF(j, size < 1 || (size & (size - 1)), "kernel",
                    "%s is %" PRId64 "; it must be a power of two", name, size);
    }
    if (real)
        shape.dims[2] = shape.dims[2] / 2 + 1;
    tn_expect_output_like(j, 0, input, &shape);
    tn_expect_output_like(j, 1, input, &shape);
}

void tn_rule_fft2d(tn_judge *j)
{
    tn_expect_same_type(j, j->in[1], j->in[0], "the imaginary input");
    tn_expect_shape(j, j->in[1], &j->in[0]->shape, "the imaginary input");
    fourier(j, false);
}

void tn_rule_rfft2d(tn_judge *j)
{
    fourier(j, true);
}
