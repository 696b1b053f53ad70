#include "kernels/tuned/softmax_bytes.h"

#include "base/numbers.h"
#include "kernels/tuned/tuners.h"
#include "kernels/vector/loops.h"

enum {
    LINE = 2048 /* elements */
};

bool tn_tune_softmax_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_softmax_s8_layer *softmax = layer;
    const tn_loops *loops = tn_loops_for(tuning->isa);
    for (int i = 0; i < 256; i++)
        if (softmax->exp_table[i] < 0)
            return true;
    const int32_t rows =
        (int32_t)tn_clamp(LINE / softmax->depth, 1, tn_least(TN_SOFTMAX_ROWS, job->parts));
    const size_t vector = (size_t)loops->vector_bytes;
    const size_t pitch = tn_round_up((size_t)rows * (size_t)softmax->depth, vector) + vector;
    tn_byte_softmax *tuned = TN_NEW(tuning->arena, tn_byte_softmax, 1);
    if (!tuned)
        return false;
    *tuned = (tn_byte_softmax){*softmax, rows, (int32_t)pitch};
    *job = (tn_job){"softmax_s8_vectors",
                    loops->softmax_bytes,
                    tuned,
                    job->parts,
                    2 * pitch * sizeof(int32_t),
                    .flips = {&tuned->flips[0], &tuned->flips[1]}};
    return true;
}
