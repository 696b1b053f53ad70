/* A product of two run-time matrices on the GEMM microkernel. Each panel of `b` is packed when its
 * turn comes, and then serves all the rows. A part is one panel of one product. */
#include "kernels/portable/matmul.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "kernels/tuned/filter.h"
#include "kernels/tuned/tuners.h"

/* With fewer rows, packing costs more than the microkernel saves. */
enum {
    LEAST_ROWS = 3
};

typedef struct matmul_job {
    tn_finish finishes[2]; /* of a whole panel, and of the last */
    const tn_matmul_layer *layer;
    const tn_typed_micro *micro;
    bool floats;
    int32_t panels, depth_bytes, *row_offsets;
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

static int run_matmul(const void *layer, const tn_call *call)
{
    const matmul_job *job = layer;
    const tn_matmul_layer *m = job->layer;
    char *panel = call->scratch, *staged = panel + (size_t)job->depth_bytes * TN_PANEL;
    tn_gemm gemm = {
        staged, job->row_offsets, &(int32_t){0}, m->rows,
        1,      job->depth_bytes, panel,         .out_stride = 4 * (ptrdiff_t)m->out.row_stride};
    for (int32_t part = call->begin; part < call->end; part++) {
        int32_t batch = part / job->panels, first = part % job->panels * TN_PANEL;
        int32_t a_at = batch * m->a.batch_stride;
        int32_t b_at = batch * m->b.batch_stride + first * m->b.column_stride;
        gemm.finish = &job->finishes[first + TN_PANEL > m->columns];
        gemm.out = (char *)call->operands[2] + 4 * (ptrdiff_t)(batch * m->out.batch_stride + first);
        if (job->floats) {
            gemm.a = (const char *)((const float *)call->operands[0] + a_at);
            pack_floats(m, (const float *)call->operands[1] + b_at, gemm.finish->channels,
                        call->scratch);
        } else {
            if (part == call->begin || first == 0)
                job->micro->stage(&(tn_staging){staged, (const char *)call->operands[0] + a_at,
                                                job->depth_bytes, m->a.row_stride, m->depth,
                                                .rows = m->rows, .size = 1,
                                                .zero_point = m->a_zero_point});
            pack_pairs(m, (const int8_t *)call->operands[1] + b_at, gemm.finish->channels,
                       call->scratch);
        }
        job->micro->gemm(&gemm);
    }
    return 0;
}

static bool tune_matmul(const tn_matmul_layer *m, bool floats, const tn_tuning *tuning, tn_job *job)
{
    int64_t depth_bytes = floats ? 4 * (int64_t)m->depth : 4 * tn_divide_up(m->depth, 2);
    int64_t scratch = depth_bytes * (TN_PANEL + (floats ? 0 : m->rows)) + TN_SLACK;
    if ((m->rows < LEAST_ROWS && m->b.column_stride == 1) || scratch > TN_MOST_SCRATCH)
        return true;
    matmul_job *tuned = TN_NEW(tuning->arena, matmul_job, 1);
    int32_t *row_offsets = TN_NEW(tuning->arena, int32_t, (size_t)m->rows);
    if (!tuned || !row_offsets)
        return false;
    const tn_micro *micro = tn_micro_for(tuning->isa);
    *tuned = (matmul_job){.layer = m,
                          .micro = floats ? &micro->f32 : &micro->s8,
                          .floats = floats,
                          .panels = (int32_t)tn_divide_up(m->columns, TN_PANEL),
                          .depth_bytes = (int32_t)depth_bytes,
                          .row_offsets = row_offsets};
    for (int32_t row = 0; row < m->rows; row++)
        row_offsets[row] = floats ? 4 * row * m->a.row_stride : row * tuned->depth_bytes;
    for (int last = 0; last < 2; last++)
        tuned->finishes[last] = (tn_finish){.kind = floats ? TN_FINISH_FLOAT : TN_FINISH_INT32,
                                            .channels = last ? m->columns % TN_PANEL : TN_PANEL,
                                            .float_min = -INFINITY,
                                            .float_max = INFINITY};
    *job = (tn_job){tuned->micro->names.gemm, run_matmul, tuned, m->batch * tuned->panels,
                    (size_t)scratch};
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
