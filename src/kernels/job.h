/* Chooses the code that runs a layer on this CPU.
 *
 * Every kernel has a portable form, which reads the layer as it is. The build compiles that form
 * again for each instruction set, and the hottest kernels also have tuned forms with packed
 * weights. Integer results are the same in all of them. */
#ifndef TN_KERNELS_JOB_H
#define TN_KERNELS_JOB_H

#include "base/arena.h"
#include "base/cpu.h"
#include "kernels/portable/kernel.h"

typedef enum tn_kernel_id {
#define TN_KERNEL(id, ...) TN_KERNEL_##id,
#include "kernels/kernels.def"
#undef TN_KERNEL
    TN_KERNEL_COUNT
} tn_kernel_id;

/* What a kernel's time follows, beside its multiply-adds. */
typedef enum tn_work_kind {
    TN_WORK_OUTPUT,    /* the bytes that it writes */
    TN_WORK_INPUT,     /* those that it reads, since it reduces them */
    TN_WORK_DEPTHWISE, /* as OUTPUT, but its multiply-adds are dearer */
    TN_WORK_SOFTMAX,   /* as OUTPUT, with an exponential for each element */
    TN_WORK_PROGRAM,   /* as OUTPUT, with a tn_map_layer's instructions for each element */
} tn_work_kind;

/* How a tensor of pixels and channels lies in memory. Layouts are compared by identity. */
typedef enum tn_layout {
    TN_LAYOUT_DENSE,   /* [pixel][channel]: row-major, as the graph says */
    TN_LAYOUT_BLOCKED, /* [channel / 16][pixel][16], for a multiple of 16 channels */
} tn_layout;

typedef struct tn_job {
    const char *name; /* a tuner gives its start, and the instruction set's is added */
    tn_kernel_function *run;
    const void *layer;
    int32_t parts;
    size_t scratch_bytes; /* for each thread, starting on a cache line */
    /* Unless this is 0, a run must not read a convolution's own weights: their file may be gone. */
    size_t packed_bytes;
    /* Where the job can take another layout for its input [0] or output [1], the planner may
     * write its choice here before the first run. NULL means dense only. */
    tn_layout *layouts[2];
    int32_t layout_channels[2]; /* how many channels it takes those tensors to have */
    int32_t grain; /* each call repeats some set-up for a run of this many parts; 0 for none */
    /* Likewise, where it can XOR each byte of an operand on the way, the planner may write the bits
     * here. By operand; NULL where it cannot. */
    uint8_t *flips[3];
} tn_job;

typedef struct tn_tuning {
    tn_isa isa;
    bool plain_floats; /* sum products one by one: no Winograd, and no skipping of zeros */
    tn_arena *arena;   /* for packed weights */
    bool as_row_stage; /* the parts must stay the layer's own: see tuned/rows.h */
    bool bf16;         /* float products may round their factors to bfloat16 */
    bool spare_adders; /* see tn_cpu_has_spare_adders */
} tn_tuning;

const char *tn_kernel_name(tn_kernel_id kernel);

/* `layer`, with `parts` parts, is the kernel's struct, and must outlive the job. */
tn_status tn_job_create(tn_kernel_id kernel, const void *layer, int32_t parts,
                        const tn_tuning *tuning, tn_job *job, tn_error *err);

#endif
