#include "plan/firmware/band_step.h"

static int32_t add_operand(tn_step *step, const tn_operand *operand, size_t *count)
{
    size_t index = tn_operand_count(step);
    step->operands[index] = *operand;
    ++*count;
    return (int32_t)index;
}

static void list_inputs(const tn_schedule *schedule, tn_stage *stages, tn_step *step)
{
    for (size_t n = 0; n < step->stage_count; n++)
        for (size_t i = 0; i < step->stages[n].input_count; i++)
            if (schedule->writers[n][i] < 0)
                stages[n].operands[i].source =
                    add_operand(step, &step->stages[n].operands[i], &step->input_count);
}

/* Each stage's output is a buffer or an output of the step, and its readers find it there. */
static void list_outputs(const tn_schedule *schedule, tn_stage *stages, tn_step *step)
{
    int32_t sources[TN_MOST_STAGES];
    size_t buffer = schedule->kernel_scratch_bytes;
    for (size_t n = 0; n < step->stage_count; n++) {
        const tn_step *member = &step->stages[n];
        sources[n] =
            schedule->buffer_bytes[n]
                ? -1 - (int32_t)n
                : add_operand(step, &member->operands[member->input_count], &step->output_count);
        stages[n].buffer = (int32_t)buffer;
        buffer += schedule->buffer_bytes[n];
        for (size_t i = 0; i <= member->input_count; i++)
            if (schedule->writers[n][i] >= 0)
                stages[n].operands[i].source = sources[schedule->writers[n][i]];
    }
}

static tn_stage stage_of(const tn_step *step, const tn_row_rule *rule)
{
    tn_stage stage = {step->job.run, step->layer, rule->window ? (int32_t)step->layer_size : 0,
                      rule->row_parts, .operand_count = (int32_t)tn_operand_count(step)};
    for (int32_t i = 0; i < stage.operand_count; i++)
        stage.operands[i].row_bytes = rule->row_bytes[i];
    return stage;
}

bool tn_make_band_step(const tn_timeline *t, const tn_group *group, const tn_schedule *schedule,
                       tn_arena *arena, tn_step *step)
{
    size_t count = (size_t)(group->last - group->first + 1);
    const tn_step *members = tn_arena_copy(arena, t->steps + group->first, count, sizeof *members);
    tn_operand *operands = TN_NEW(arena, tn_operand, count * TN_MOST_STAGE_OPERANDS);
    tn_stage *stages = TN_NEW(arena, tn_stage, count);
    tn_band *bands = TN_NEW(arena, tn_band, (size_t)schedule->band_count);
    tn_bands_layer *layer = TN_NEW(arena, tn_bands_layer, 1);
    if (!members || !operands || !stages || !bands || !layer)
        return false;
    *layer = (tn_bands_layer){stages, bands, (int32_t)count, schedule->band_count};
    *step = (tn_step){TN_STEP_KERNEL,
                      members->origin,
                      members->position,
                      operands,
                      .kernel = TN_KERNEL_BANDS,
                      .layer = layer,
                      .layer_size = sizeof *layer,
                      .parts = 1,
                      .scratch_bytes = schedule->scratch_bytes,
                      .stages = members,
                      .stage_count = count};
    tn_schedule_bands(t, group->first, group->last, group->height, bands, &(tn_schedule){0});
    for (size_t n = 0; n < count; n++) {
        stages[n] = stage_of(&members[n], &t->rules[group->first + (int64_t)n]);
        step->multiply_adds += members[n].multiply_adds;
    }
    list_inputs(schedule, stages, step);
    list_outputs(schedule, stages, step);
    return true;
}
