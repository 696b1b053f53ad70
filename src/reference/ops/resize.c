/* RESIZE. */
#include <string.h>

#include "reference/ops/arithmetic.h"
#include "reference/ops/planes.h"

/* Where an output index falls along one axis: `part / unit` of the way between two input ones. */
typedef struct sample {
    size_t sides[2];
    int64_t part, unit;
} sample;

static sample locate(const tn_ref_call *call, int axis, size_t index)
{
    const int64_t *scale = call->inputs[1], *offset = call->inputs[2];
    int64_t last = call->node->inputs[0]->shape.dims[axis + 1] - 1, unit = scale[2 * axis];
    int64_t position = (int64_t)index * scale[2 * axis + 1] + offset[axis];
    int64_t before = position / unit - (position % unit < 0);
    /* In TFLite an output on an input reads no neighbour, not even its NaN. */
    int64_t after = before + (position % unit || !call->wraps);
    return (sample){{(size_t)tn_clamp(before, 0, last), (size_t)tn_clamp(after, 0, last)},
                    position - before * unit,
                    unit};
}

static size_t nearest(const sample *s)
{
    return s->sides[2 * s->part >= s->unit];
}

static int64_t weight(const sample *s, int side)
{
    return side ? s->part : s->unit - s->part;
}

static void blend(const tn_tensor_view *input, const tn_tensor_view *output, size_t first_row,
                  const sample *y, const sample *x, size_t pixel)
{
    size_t width = (size_t)input->shape->dims[2], channels = (size_t)input->shape->dims[3];
    bool real = tn_dtype_is_float(input->dtype);
    for (size_t c = 0; c < channels; c += TN_RUN) {
        size_t count = tn_run_length(c, channels);
        int64_t ints[TN_RUN], int_sums[TN_RUN];
        double floats[TN_RUN], float_sums[TN_RUN];
        for (int corner = 0; corner < 4; corner++) {
            int64_t wy = weight(y, corner / 2), wx = weight(x, corner % 2);
            size_t start =
                ((first_row + y->sides[corner / 2]) * width + x->sides[corner % 2]) * channels + c;
            if (real) {
                double dy = (double)wy / (double)y->unit, dx = (double)wx / (double)x->unit;
                tn_read_floats(input, start, 1, count, floats);
                for (size_t i = 0; i < count; i++)
                    float_sums[i] = (corner ? float_sums[i] : -0.0) + floats[i] * dy * dx;
            } else {
                tn_read_ints(input, start, 1, count, ints);
                for (size_t i = 0; i < count; i++)
                    int_sums[i] = tn_wrapping_add(corner ? int_sums[i] : 0,
                                                  tn_wrapping_mul(ints[i], wy * wx));
            }
        }
        if (real)
            tn_write_floats(output, pixel * channels + c, count, float_sums);
        else
            tn_write_ints(output, pixel * channels + c, count, int_sums);
    }
}

tn_status tn_ref_resize(const tn_ref_call *call)
{
    tn_tensor_view input = tn_input(call, 0), output = tn_output(call, 0);
    bool bilinear = tn_attr_int(&call->node->attrs, "mode") == TN_RESIZE_BILINEAR;
    size_t height = (size_t)output.shape->dims[1], width = (size_t)output.shape->dims[2];
    for (int plane = 0; plane < tn_plane_count(call); plane++) {
        tn_ref_plane from = tn_plane_of(input, plane), to = tn_plane_of(output, plane);
        size_t bytes = (size_t)to.shape.dims[3] * to.size;
        for (size_t row = 0; row < (size_t)to.shape.dims[0] * height; row++) {
            size_t first_row = row / height * (size_t)from.shape.dims[1];
            sample y = locate(call, 0, row % height);
            for (size_t column = 0; column < width; column++) {
                TN_TRY(tn_may_go_on(call));
                sample x = locate(call, 1, column);
                size_t source =
                    (first_row + nearest(&y)) * (size_t)from.shape.dims[2] + nearest(&x);
                if (bilinear)
                    blend(&input, &output, first_row, &y, &x, row * width + column);
                else
                    memcpy(to.data + (row * width + column) * bytes, from.data + source * bytes,
                           bytes);
            }
        }
    }
    return TN_OK;
}
