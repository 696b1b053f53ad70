/* Several jobs run by turns on one block of rows after another. What passes between them stays in
 * the scratch, and so in the cache. A part is one row. */
#ifndef TN_KERNELS_TUNED_ROWS_H
#define TN_KERNELS_TUNED_ROWS_H

#include "kernels/job.h"

enum {
    TN_MOST_STAGE_OPERANDS = 25
};

typedef struct tn_row_stage_operand {
    int32_t operand; /* of the whole chain, or -1 for a block of rows in the scratch */
    size_t offset, row_bytes;
} tn_row_stage_operand;

typedef struct tn_row_stage {
    tn_job job;
    int32_t parts_per_row;
    const tn_row_stage_operand *operands;
    size_t operand_count;
    /* Its own scratch, of at least a cache line. The first int32_t there is 0 at the chain's first
     * block, and the contents stay from block to block. */
    size_t scratch_offset;
} tn_row_stage;

typedef struct tn_row_chain {
    const tn_row_stage *stages;
    size_t stage_count;
    int32_t block_rows;
} tn_row_chain;

/* For stages that cannot fail. */
tn_kernel_function tn_run_rows;

#endif
