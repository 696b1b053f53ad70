/* A product of two run-time matrices on the GEMM microkernel. A group of panels of `b` is packed
 * when its turn comes, and then serves all the rows. A part is one panel of one product. */
#include "kernels/tuned/matmul.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "kernels/portable/narrow_sums.h"
#include "kernels/tuned/filter.h"
#include "kernels/tuned/thin_matmul.h"
#include "kernels/tuned/tuners.h"

enum {
    BLOCK_ROWS = 48,
    MOST_STRIP = 3,
    GROUP_BYTES = 128 * 1024 /* of packed panels, for the second-level cache */
};

/* The scratch has a group's panels, their columns' sums, and a staged block of `a`. */
typedef struct matmul_job {
    tn_finish finishes[MOST_STRIP + 1]; /* of whole panels, and then of the last */
    const tn_matmul_layer *layer;
    const tn_loops *loops;
    tn_step_form form;
    tn_depth depth;
    int32_t panels, group_panels, depth_bytes, row_offsets[BLOCK_ROWS];
    ptrdiff_t element_size, sums_offset, staged_offset;
} matmul_job;

/* Some neighbouring panels of one product. */
typedef struct group {
    int32_t batch, first, count;
    char *scratch;
} group;

static void pack_group(const matmul_job *job, const tn_call *call, const group *g)
{
    const tn_matmul_layer *m = job->layer;
    for (ptrdiff_t i = 0; i < g->count; i++) {
        const int32_t column = (g->first + (int32_t)i) * TN_PANEL;
        job->loops->pack_matrix(&(tn_matrix_panel){
            job->form,
            (const char *)call->operands[1] +
                job->element_size * (g->batch * m->b.batch_stride + column * m->b.column_stride),
            m->b.row_stride, m->b.column_stride, m->depth, tn_least(TN_PANEL, m->columns - column),
            job->depth_bytes / 4, m->b_zero_point, g->scratch + i * job->depth_bytes * TN_PANEL,
            (int32_t *)(g->scratch + job->sums_offset) + i * TN_PANEL});
    }
}

static const char *stage_rows(const matmul_job *job, const char *a, int32_t rows, char *to)
{
    const tn_matmul_layer *m = job->layer;
    const tn_staging_conversion conversion = job->form == TN_TWO_BF16            ? TN_TO_BF16
                                             : job->form == TN_TWO_INT16         ? TN_WIDEN
                                             : job->loops->traits()->byte_offset ? TN_FLIP_SIGNS
                                                                                 : TN_COPY;
    job->loops->stage(
        &(tn_staging){conversion, to, a, job->depth_bytes, job->element_size * m->a.row_stride,
                      job->element_size * m->depth, .rows = rows, .zero_point = m->a_zero_point});
    return to;
}

static void multiply_block(const matmul_job *job, const tn_call *call, const group *g, int32_t row,
                           int32_t rows)
{
    const tn_matmul_layer *m = job->layer;
    const tn_traits *traits = job->loops->traits();
    const int32_t first = g->first * TN_PANEL;
    const int32_t columns = tn_least(g->count * TN_PANEL, m->columns - first);
    const char *a = (const char *)call->operands[0] +
                    job->element_size * (g->batch * m->a.batch_stride + row * m->a.row_stride);
    int32_t *out = (int32_t *)call->operands[2] +
                   (g->batch * m->out.batch_stride + row * m->out.row_stride + first);
    tn_gemm gemm = {.form = job->form,
                    .a = job->form == TN_ONE_FLOAT
                             ? a
                             : stage_rows(job, a, rows, g->scratch + job->staged_offset),
                    .row_offsets = job->row_offsets,
                    .rows = rows,
                    .depth = job->depth,
                    .panel_bytes = (ptrdiff_t)job->depth_bytes * TN_PANEL,
                    .out = {NULL, 4 * (ptrdiff_t)m->out.row_stride, TN_STEP_WEIGHTS}};
    for (int32_t i = 0; i < g->count; i += gemm.panels) {
        gemm.panels = tn_strip_panels(traits, g->count - i);
        gemm.weights = g->scratch + i * gemm.panel_bytes;
        bool last = (i + gemm.panels) * TN_PANEL > columns;
        gemm.finishes = job->finishes + (last ? MOST_STRIP + 1 - gemm.panels : 0);
        gemm.out.at = (char *)(out + i * TN_PANEL);
        (job->form <= TN_TWO_BF16 ? job->loops->gemm_floats : job->loops->gemm_integers)(&gemm);
    }
    if (job->form >= TN_FOUR_BYTES)
        job->loops->take_off_zero_points(
            &(tn_zero_points){(const int8_t *)a, (const int32_t *)(g->scratch + job->sums_offset),
                              out, m->a.row_stride, m->out.row_stride, rows, m->depth, columns,
                              traits->byte_offset, m->a_zero_point, m->b_zero_point});
}

static void multiply_group(const matmul_job *job, const tn_call *call, const group *g,
                           int32_t first_row, int32_t end_row)
{
    for (int32_t row = first_row; row < end_row; row += BLOCK_ROWS)
        multiply_block(job, call, g, row, tn_least(BLOCK_ROWS, end_row - row));
}

/* As a stage of a row chain: a part is a row, and a product's panels stay packed between calls. */
static int run_matmul_rows(const void *layer, const tn_call *call)
{
    const matmul_job *job = layer;
    const int32_t rows = job->layer->rows;
    int32_t *packed = call->scratch; /* one more than the product's number */
    for (int32_t part = call->begin, count; part < call->end; part += count) {
        group g = {part / rows, 0, job->panels, (char *)call->scratch + TN_CACHE_LINE};
        if (*packed != g.batch + 1)
            pack_group(job, call, &g);
        *packed = g.batch + 1;
        count = tn_least(rows - part % rows, call->end - part);
        multiply_group(job, call, &g, part % rows, part % rows + count);
    }
    return 0;
}

static int run_matmul(const void *layer, const tn_call *call)
{
    const matmul_job *job = layer;
    for (int32_t part = call->begin, count; part < call->end; part += count) {
        int32_t first = part % job->panels;
        count = tn_least(job->group_panels, tn_least(job->panels - first, call->end - part));
        group g = {part / job->panels, first, count, call->scratch};
        pack_group(job, call, &g);
        multiply_group(job, call, &g, 0, job->layer->rows);
    }
    return 0;
}

/* An odd depth of bfloat16 would multiply a neighbour by 0, and that may be a NaN. */
static tn_step_form form_for(const tn_matmul_layer *m, bool floats, const tn_tuning *tuning)
{
    if (!floats)
        return tn_loops_for(tuning->isa)->traits()->byte_form;
    return tuning->bf16 && tn_isa_has_bf16(tuning->isa) && m->depth % 2 == 0 ? TN_TWO_BF16
                                                                             : TN_ONE_FLOAT;
}

static bool tune_matmul(const tn_matmul_layer *m, bool floats, const tn_tuning *tuning, tn_job *job)
{
    if (tn_is_thin_matmul(m))
        return tn_tune_thin_matmul(m, floats, tuning, job);
    const tn_step_form form = form_for(m, floats, tuning);
    const int64_t unit = form >= TN_FOUR_BYTES ? TN_RUN_BYTES : 4;
    const int64_t depth_bytes =
        unit * tn_divide_up((int64_t)m->depth * tn_element_bytes(form), unit);
    const int64_t panels = tn_divide_up(m->columns, TN_PANEL), panel_bytes = depth_bytes * TN_PANEL;
    const int64_t group_panels =
        tuning->as_row_stage ? panels : tn_clamp(GROUP_BYTES / panel_bytes, 1, panels);
    const int64_t sums_offset = (group_panels + (form == TN_TWO_BF16)) * panel_bytes;
    const int64_t staged_offset = sums_offset + (floats ? 0 : group_panels * TN_STEP_WEIGHTS);
    const int64_t scratch =
        staged_offset + (form == TN_ONE_FLOAT ? 0 : BLOCK_ROWS * depth_bytes) + TN_SLACK;
    if (scratch > TN_MOST_SCRATCH)
        return true;
    matmul_job *tuned = TN_NEW(tuning->arena, matmul_job, 1);
    if (!tuned)
        return false;
    *tuned = (matmul_job){.layer = m,
                          .loops = tn_loops_for(tuning->isa),
                          .form = form,
                          .panels = (int32_t)panels,
                          .group_panels = (int32_t)group_panels,
                          .depth_bytes = (int32_t)depth_bytes,
                          .element_size = floats ? 4 : 1,
                          .sums_offset = (ptrdiff_t)sums_offset,
                          .staged_offset = (ptrdiff_t)staged_offset};
    for (int32_t row = 0; row < tn_least(m->rows, BLOCK_ROWS); row++)
        tuned->row_offsets[row] =
            form == TN_ONE_FLOAT ? 4 * row * m->a.row_stride : row * tuned->depth_bytes;
    for (int i = 0; i <= MOST_STRIP; i++)
        tuned->finishes[i] =
            (tn_finish){.kind = TN_FINISH_SUMS,
                        .channels = i < MOST_STRIP ? TN_PANEL : m->columns % TN_PANEL,
                        .output_size = 4};
    *job =
        (tn_job){tn_gemm_name(form), run_matmul, tuned, m->batch * tuned->panels, (size_t)scratch};
    if (tuning->as_row_stage)
        *job = (tn_job){job->name, run_matmul_rows, tuned, m->batch * m->rows,
                        (size_t)scratch + TN_CACHE_LINE};
    return tn_straight_depth(tuning->arena, tuned->depth_bytes, &tuned->depth);
}

bool tn_tune_narrow_sums(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_narrow_sums_layer *by = layer;
    const tn_narrowing narrowing = {tn_scaling_form_of(by->multiplier, by->shift, by->round_twice),
                                    {by->zero_point, by->min, by->max}};
    *job = (tn_job){"narrow_sums_vectors", tn_loops_for(tuning->isa)->narrow_to_bytes,
                    tn_arena_copy(tuning->arena, &narrowing, 1, sizeof narrowing), job->parts};
    return job->layer != NULL;
}

bool tn_tune_matmul_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    return tune_matmul(layer, false, tuning, job);
}

bool tn_tune_matmul_f32(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    return tune_matmul(layer, true, tuning, job);
}
