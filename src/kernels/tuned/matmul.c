/* A product of two run-time matrices on the GEMM microkernel. A group of panels of `b` is packed
 * when its turn comes, and then serves all the rows. A part is one panel of one product. */
#include "kernels/portable/matmul.h"

#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "kernels/tuned/filter.h"
#include "kernels/tuned/thin_matmul.h"
#include "kernels/tuned/tuners.h"

enum {
    LEAST_ROWS = 3, /* with fewer, packing costs more than the microkernel saves */
    BLOCK_ROWS = 24,
    MOST_STRIP = 3,
    GROUP_BYTES = 128 * 1024 /* of packed panels, for the second-level cache */
};

typedef struct matmul_job {
    tn_finish finishes[MOST_STRIP + 1]; /* of whole panels, and then of the last */
    const tn_matmul_layer *layer;
    const tn_loops *loops;
    tn_depth depth;
    bool floats;
    int32_t panels, group_panels, depth_bytes, *row_offsets;
} matmul_job;

static void pack_floats(const tn_matmul_layer *m, const float *b, int32_t columns, float *panel)
{
    ptrdiff_t down = m->b.row_stride, across = m->b.column_stride;
    for (ptrdiff_t k = 0, depth = m->depth; k < depth; k++, panel += TN_PANEL) {
        if (across == 1 && columns == TN_PANEL)
            memcpy(panel, b + k * down, TN_STEP_WEIGHTS);
        else if (columns == TN_PANEL)
            for (ptrdiff_t i = 0; i < TN_PANEL; i++)
                panel[i] = b[k * down + i * across];
        else
            for (ptrdiff_t i = 0; i < TN_PANEL; i++)
                panel[i] = i < columns ? b[k * down + i * across] : 0;
    }
}

static void pack_pairs(const tn_matmul_layer *m, const int8_t *b, int32_t columns, int16_t *panel)
{
    ptrdiff_t down = m->b.row_stride, across = m->b.column_stride, depth = m->depth;
    int32_t zero_point = m->b_zero_point;
    for (ptrdiff_t k = 0; k < depth; k += 2, panel += 2 * TN_PANEL) {
        for (ptrdiff_t i = 0; i < columns; i++) {
            const int8_t *pair = b + k * down + i * across;
            panel[2 * i] = (int16_t)(pair[0] - zero_point);
            panel[2 * i + 1] = (int16_t)(k + 1 < depth ? pair[down] - zero_point : 0);
        }
    }
}

/* Some neighbouring panels of one product. */
typedef struct group {
    int32_t batch, first, count;
    char *panels; /* in the scratch, with room after them for a block of `a` */
} group;

static void pack_group(const matmul_job *job, const tn_call *call, const group *g)
{
    const tn_matmul_layer *m = job->layer;
    ptrdiff_t panel_bytes = (ptrdiff_t)job->depth_bytes * TN_PANEL, size = job->floats ? 4 : 1;
    for (int32_t i = 0; i < g->count; i++) {
        int32_t column = (g->first + i) * TN_PANEL,
                columns = tn_least(TN_PANEL, m->columns - column);
        const void *b = (const char *)call->operands[1] +
                        size * (g->batch * m->b.batch_stride + column * m->b.column_stride);
        void *panel = g->panels + i * panel_bytes;
        if (job->floats)
            pack_floats(m, b, columns, panel);
        else
            pack_pairs(m, b, columns, panel);
    }
}

static void multiply_group(const matmul_job *job, const tn_call *call, const group *g,
                           int32_t first_row, int32_t end_row)
{
    const tn_matmul_layer *m = job->layer;
    ptrdiff_t panel_bytes = (ptrdiff_t)job->depth_bytes * TN_PANEL, size = job->floats ? 4 : 1;
    char *staged = g->panels + job->group_panels * panel_bytes;
    tn_gemm gemm = {.form = job->floats ? TN_ONE_FLOAT : TN_TWO_INT16,
                    .row_offsets = job->row_offsets,
                    .depth = job->depth,
                    .panel_bytes = panel_bytes,
                    .out = {NULL, 4 * (ptrdiff_t)m->out.row_stride, TN_STEP_WEIGHTS}};
    const tn_traits *traits = job->loops->traits();
    for (int32_t row = first_row; row < end_row; row += BLOCK_ROWS) {
        gemm.rows = tn_least(BLOCK_ROWS, end_row - row);
        gemm.a = (const char *)call->operands[0] +
                 size * (g->batch * m->a.batch_stride + row * m->a.row_stride);
        if (!job->floats) {
            job->loops->stage(&(tn_staging){TN_WIDEN, staged, gemm.a, job->depth_bytes,
                                            m->a.row_stride, m->depth, .rows = gemm.rows,
                                            .zero_point = m->a_zero_point});
            gemm.a = staged;
        }
        for (int32_t i = 0; i < g->count; i += gemm.panels) {
            int32_t column = (g->first + i) * TN_PANEL;
            gemm.panels = tn_strip_panels(traits, g->count - i);
            gemm.weights = g->panels + i * panel_bytes;
            bool last = column + gemm.panels * TN_PANEL > m->columns;
            gemm.finishes = job->finishes + (last ? MOST_STRIP + 1 - gemm.panels : 0);
            gemm.out.at =
                (char *)call->operands[2] +
                4 * (ptrdiff_t)(g->batch * m->out.batch_stride + row * m->out.row_stride + column);
            (job->floats ? job->loops->gemm_floats : job->loops->gemm_integers)(&gemm);
        }
    }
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

static bool tune_matmul(const tn_matmul_layer *m, bool floats, const tn_tuning *tuning, tn_job *job)
{
    if (tn_is_thin_matmul(m))
        return tn_tune_thin_matmul(m, floats, tuning, job);
    int64_t depth_bytes = floats ? 4 * (int64_t)m->depth : 4 * tn_divide_up(m->depth, 2);
    int64_t panels = tn_divide_up(m->columns, TN_PANEL);
    int64_t group_panels =
        tuning->as_row_stage ? panels : tn_clamp(GROUP_BYTES / (depth_bytes * TN_PANEL), 1, panels);
    int64_t scratch =
        depth_bytes * (group_panels * TN_PANEL + (floats ? 0 : BLOCK_ROWS)) + TN_SLACK;
    if ((m->rows < LEAST_ROWS && m->b.column_stride == 1) || scratch > TN_MOST_SCRATCH)
        return true;
    matmul_job *tuned = TN_NEW(tuning->arena, matmul_job, 1);
    int32_t *row_offsets = TN_NEW(tuning->arena, int32_t, BLOCK_ROWS);
    tn_depth depth;
    if (!tuned || !row_offsets || !tn_straight_depth(tuning->arena, (int32_t)depth_bytes, &depth))
        return false;
    *tuned = (matmul_job){.layer = m,
                          .loops = tn_loops_for(tuning->isa),
                          .depth = depth,
                          .floats = floats,
                          .panels = (int32_t)panels,
                          .group_panels = (int32_t)group_panels,
                          .depth_bytes = (int32_t)depth_bytes,
                          .row_offsets = row_offsets};
    for (int32_t row = 0; row < tn_least(m->rows, BLOCK_ROWS); row++)
        row_offsets[row] = floats ? 4 * row * m->a.row_stride : row * tuned->depth_bytes;
    for (int i = 0; i <= MOST_STRIP; i++)
        tuned->finishes[i] =
            (tn_finish){.kind = TN_FINISH_SUMS,
                        .channels = i < MOST_STRIP ? TN_PANEL : m->columns % TN_PANEL,
                        .output_size = 4};
    *job = (tn_job){floats ? "gemm_f32" : "gemm_s8_words", run_matmul, tuned,
                    m->batch * tuned->panels, (size_t)scratch};
    if (tuning->as_row_stage)
        *job = (tn_job){job->name, run_matmul_rows, tuned, m->batch * m->rows,
                        (size_t)scratch + TN_CACHE_LINE};
    return true;
}

bool tn_tune_matmul_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    return tune_matmul(layer, false, tuning, job);
}

bool tn_tune_matmul_f32(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    return tune_matmul(layer, true, tuning, job);
}
