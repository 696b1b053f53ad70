#include "kernels/tuned/thin_matmul.h"

#include "base/numbers.h"
#include "kernels/vector/loops.h"

enum {
    MOST_ROWS = 3,
    MOST_DEPTH = 4,
    LEAST_COLUMNS = 32, /* for that depth */
    PIECE_COLUMNS = 512
};

/* A single dense column makes the same sums as a single row, with the operands exchanged. */
static bool has_one_dense_column(const tn_matmul_layer *m)
{
    return m->columns == 1 && m->b.row_stride == 1;
}

bool tn_is_thin_matmul(const tn_matmul_layer *m)
{
    return has_one_dense_column(m) ||
           (m->depth <= MOST_DEPTH && m->columns >= LEAST_COLUMNS && m->b.column_stride == 1) ||
           (m->rows <= MOST_ROWS && (m->b.column_stride == 1 || m->b.row_stride == 1));
}

bool tn_tune_thin_matmul(const tn_matmul_layer *m, bool floats, const tn_tuning *tuning,
                         tn_job *job)
{
    tn_thin_matmul *thin = TN_NEW(tuning->arena, tn_thin_matmul, 1);
    if (!thin)
        return false;
    const int32_t columns = tuning->as_row_stage ? m->columns : PIECE_COLUMNS;
    *thin = (tn_thin_matmul){*m, floats, (int32_t)tn_divide_up(m->columns, columns), columns};
    *job = (tn_job){"thin_matmul_vectors", tn_loops_for(tuning->isa)->thin_matmul, thin,
                    m->batch * m->rows * thin->pieces};
    return true;
}
