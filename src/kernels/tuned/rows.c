#include "kernels/tuned/rows.h"

#include <string.h>

static void run_stage(const tn_row_stage *stage, const tn_call *call, int32_t first, int32_t end)
{
    void *operands[TN_MOST_STAGE_OPERANDS];
    for (size_t i = 0; i < stage->operand_count; i++) {
        const tn_row_stage_operand *place = &stage->operands[i];
        /* A kernel counts from a tensor's start, so it is given the address where that would be. */
        uintptr_t start =
            (uintptr_t)call->scratch + place->offset - (size_t)first * place->row_bytes;
        operands[i] = place->operand < 0 ? (void *)start : call->operands[place->operand];
    }
    tn_call rows = {operands, (char *)call->scratch + stage->scratch_offset,
                    first * stage->parts_per_row, end * stage->parts_per_row};
    stage->job.run(stage->job.layer, &rows);
}

int tn_run_rows(const void *layer, const tn_call *call)
{
    const tn_row_chain *chain = layer;
    for (size_t s = 0; s < chain->stage_count; s++)
        memset((char *)call->scratch + chain->stages[s].scratch_offset, 0, sizeof(int32_t));
    for (int32_t first = call->begin, end; first < call->end; first = end) {
        end = first + tn_least(chain->block_rows, call->end - first);
        for (size_t s = 0; s < chain->stage_count; s++)
            run_stage(&chain->stages[s], call, first, end);
    }
    return 0;
}
