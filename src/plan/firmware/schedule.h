/* Works out the bands in which a run of neighbouring steps would go, and the room that takes. */
#ifndef TN_PLAN_FIRMWARE_SCHEDULE_H
#define TN_PLAN_FIRMWARE_SCHEDULE_H

#include "plan/firmware/timeline.h"

typedef struct tn_schedule {
    /* By stage and operand: the stage that writes it, or -1 if it comes from outside. */
    int writers[TN_MOST_STAGES][TN_MOST_STAGE_OPERANDS];
    size_t buffer_bytes[TN_MOST_STAGES]; /* 0 for an output that is kept whole */
    size_t kernel_scratch_bytes, scratch_bytes;
    size_t output_bytes; /* of those kept whole in the arena */
    int32_t band_count;
    uint64_t extra_cost; /* over running the steps whole */

    /* If `consumed` is not NULL, `produced` can overtake it in one region: `produced` starts the
     * region, and `consumed` starts `lead` bytes in. */
    const tn_operand *consumed, *produced;
    size_t lead, region_bytes;
} tn_schedule;

/* Whether step `last` can be a stage after the steps from `first` on, which all can. */
bool tn_can_be_stage(const tn_timeline *timeline, int64_t first, int64_t last);

/* Bands are at most `height` rows. They are listed in `bands`, unless that is NULL. */
void tn_schedule_bands(const tn_timeline *timeline, int64_t first, int64_t last, int32_t height,
                       tn_band *bands, tn_schedule *schedule);

#endif
