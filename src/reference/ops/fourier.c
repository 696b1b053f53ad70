/* FFT2D and RFFT2D as the specification's direct sums, which its precision rules are stated on. */
#include <float.h>

#include "reference/ops/sums.h"

enum {
    TABULATED = 1024
};

typedef struct complex_number {
    double real, imaginary;
} complex_number;

typedef struct transform {
    const tn_ref_call *call;
    tn_tensor_view parts[2]; /* real and imaginary */
    size_t part_count;
    size_t height, width, period; /* every angle is a multiple of a turn / period */
    double direction;
    bool uniform; /* in bounds mode: each part counts as its largest magnitude */
    double largest[2];
    complex_number turns[TABULATED];
} transform;

static complex_number compute_turn(const transform *t, size_t step)
{
    double angle = t->direction * 2 * M_PI * ((double)step / (double)t->period);
    if (t->call->bounds)
        return (complex_number){fmax(fabs(cos(angle)), FLT_MIN), fmax(fabs(sin(angle)), FLT_MIN)};
    return (complex_number){cos(angle), sin(angle)};
}

static void read_part(const transform *t, size_t part, size_t start, size_t count, double *run)
{
    (t->call->bounds ? tn_read_magnitudes : tn_read_floats)(&t->parts[part], start, 1, count, run);
    for (size_t i = 0; t->uniform && i < count; i++)
        run[i] = t->largest[part];
}

/* Adds input row `iy`, which starts at element `start`, to the sum for output (oy, ox). */
static void add_row(const transform *t, size_t start, size_t iy, size_t oy, size_t ox,
                    complex_number *sum)
{
    size_t height = t->height, width = t->width, ay = iy * oy & (height - 1);
    size_t row_step = ay * (t->period / height), x_unit = t->period / width;
    double sign = t->call->bounds ? 1 : -1, real[TN_RUN], imaginary[TN_RUN];
    for (size_t first = 0; first < width; first += TN_RUN) {
        size_t count = tn_run_length(first, width);
        read_part(t, 0, start + first, count, real);
        if (t->part_count == 2)
            read_part(t, 1, start + first, count, imaginary);
        for (size_t i = 0; i < count; i++) {
            size_t ax = (first + i) * ox & (width - 1);
            size_t step = (row_step + ax * x_unit) & (t->period - 1);
            complex_number turn = t->period <= TABULATED ? t->turns[step] : compute_turn(t, step);
            if (t->part_count == 2) {
                sum->real += real[i] * turn.real + imaginary[i] * turn.imaginary;
                sum->imaginary += sign * real[i] * turn.imaginary + imaginary[i] * turn.real;
            } else {
                sum->real += real[i] * turn.real;
                if ((2 * ay & (height - 1)) || (2 * ax & (width - 1))) /* else the sine is 0 */
                    sum->imaginary += sign * real[i] * turn.imaginary;
                else if (t->call->bounds)
                    sum->imaginary += real[i] * FLT_MIN;
            }
        }
    }
}

tn_status tn_ref_fourier(const tn_ref_call *call)
{
    const tn_attrs *attrs = &call->node->attrs;
    const int64_t *dims = call->node->inputs[0]->shape.dims;
    transform t = {.call = call,
                   .part_count = call->node->input_count,
                   .height = (size_t)dims[1],
                   .width = (size_t)dims[2],
                   .period = (size_t)tn_max(dims[1], dims[2]),
                   .direction = tn_attr_int(attrs, "inverse") ? -1 : 1,
                   .uniform = call->bounds && !tn_attr_int(attrs, "local_bound")};
    for (size_t part = 0; part < t.part_count; part++) {
        t.parts[part] = tn_input(call, part);
        t.largest[part] = t.uniform ? tn_largest_magnitude(&t.parts[part]) : 0;
    }
    for (size_t step = 0; t.period <= TABULATED && step < t.period; step++)
        t.turns[step] = compute_turn(&t, step);

    tn_tensor_view real = tn_output(call, 0), imaginary = tn_output(call, 1);
    size_t columns = (size_t)real.shape->dims[2];
    for (size_t i = 0; i < real.count; i++) {
        TN_TRY(tn_may_go_on(call));
        size_t oy = i / columns % t.height, first_row = i / columns - oy;
        complex_number sum = {0, 0};
        for (size_t iy = 0; iy < t.height; iy++)
            add_row(&t, (first_row + iy) * t.width, iy, oy, i % columns, &sum);
        tn_write_floats(&real, i, 1, &sum.real);
        tn_write_floats(&imaginary, i, 1, &sum.imaginary);
    }
    return TN_OK;
}
