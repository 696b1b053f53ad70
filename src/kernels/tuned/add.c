/* Quantised addition. TFLite scales the input with the coarser steps by exactly one half, which is
 * a shift; the other two rescalings take the short exact form of finish.h. */
#include "kernels/portable/add.h"

#include "kernels/tuned/micro.h"
#include "kernels/tuned/tuners.h"

typedef struct add_job {
    tn_quantized_add constants;
    const tn_micro *micro;
    int32_t period;
    int coarse; /* which operand that is */
} add_job;

static int run_add(const void *layer, const tn_call *call)
{
    const add_job *job = layer;
    for (int32_t at = call->begin, count; at < call->end; at += count) {
        const int8_t *inputs[] = {(const int8_t *)call->operands[0] + at,
                                  (const int8_t *)call->operands[1] + at % job->period};
        count = tn_least(call->end - at, job->period - at % job->period);
        job->micro->add_s8(&job->constants, inputs[job->coarse], inputs[!job->coarse],
                           (int8_t *)call->operands[2] + at, count);
    }
    return 0;
}

static bool finish_all_lanes(tn_requant requant, int64_t bias, int64_t largest,
                             const tn_micro *micro, tn_finish *finish)
{
    tn_sum_facts facts[TN_PANEL];
    for (int lane = 0; lane < TN_PANEL; lane++)
        facts[lane] = (tn_sum_facts){bias, -largest, largest};
    requant.round_twice = 1;
    return micro->make_finish(&requant, 1, 0, TN_PANEL, facts, &micro->gemm_lanes, finish);
}

static bool halves(const tn_add_term *term)
{
    return term->multiplier == 1 << 30 && term->shift == 31;
}

bool tn_tune_add_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_add_s8_layer *add = layer;
    const tn_add_term *coarse = halves(&add->a) ? &add->a : &add->b;
    const tn_add_term *fine = coarse == &add->a ? &add->b : &add->a;
    if (!halves(coarse) || add->left_shift == 0)
        return true;
    add_job *tuned = TN_NEW(tuning->arena, add_job, 1);
    if (!tuned)
        return false;
    *tuned = (add_job){.constants = {.left_shift = add->left_shift,
                                     .coarse_sign = coarse->sign,
                                     .fine_sign = fine->sign},
                       .micro = tn_micro_for(tuning->isa),
                       .period = add->period,
                       .coarse = coarse == &add->b};
    int64_t unit = INT64_C(1) << add->left_shift;
    int8_t fine_shift = (int8_t)fine->shift, sum_shift = (int8_t)add->shift;
    tn_requant of_fine = {&fine->multiplier, &fine_shift, .min = -(1 << 30), .max = 1 << 30};
    tn_requant of_sum = {&add->multiplier, &sum_shift, .zero_point = add->zero_point,
                         .min = add->min, .max = add->max};
    if (finish_all_lanes(of_fine, -fine->zero_point * unit, 255 * unit, tuned->micro,
                         &tuned->constants.fine) &&
        finish_all_lanes(of_sum, -coarse->sign * coarse->zero_point * (unit / 2), 510 * unit,
                         tuned->micro, &tuned->constants.sum))
        *job = (tn_job){tuned->micro->add_s8_name, run_add, tuned, job->parts};
    return true;
}
