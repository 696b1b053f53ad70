#include "kernels/tuned/bytewise.h"

#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "kernels/portable/bytes.h"
#include "kernels/portable/pairs.h"
#include "kernels/tuned/tuners.h"
#include "kernels/vector/loops.h"

enum {
    LEAST_RUN = 2048,  /* a shorter second operand is first repeated in the scratch */
    LEAST_FITTED = 256 /* for fewer elements, fitting an addition never pays */
};

void tn_repeat_bytes(int8_t *to, size_t count, const int8_t *from, size_t period)
{
    memcpy(to, from, period < count ? period : count);
    for (size_t done = period; done < count; done *= 2)
        memcpy(to + done, to, done < count - done ? done : count - done);
}

/* Whole vectors too, where that is not much longer. */
static int32_t repeated_length(int32_t period)
{
    int32_t unit = period * (TN_CACHE_LINE / tn_least(period & -period, TN_CACHE_LINE));
    unit = unit > 2 * LEAST_RUN ? period : unit;
    return (int32_t)tn_round_up(LEAST_RUN, (size_t)unit);
}

static int run_bytewise(const void *layer, const tn_call *call)
{
    const tn_byte_op *op = layer;
    const int8_t *a = call->operands[0], *b = call->operands[op->period > 0];
    int8_t *out = call->operands[op->period ? 2 : 1];
    int32_t at = call->begin, period = op->period;
    if (period == 0 || period >= call->end) {
        op->run(op->constants, a + at, b + at, out + at, call->end - at);
        return 0;
    }
    int32_t phase = at % period;
    if (period < LEAST_RUN) {
        period = repeated_length(period);
        tn_repeat_bytes(call->scratch, (size_t)tn_least(period, phase + call->end - at), b,
                        (size_t)op->period);
        b = call->scratch;
    }
    for (int32_t count; at < call->end; at += count, phase = 0) {
        count = tn_least(call->end - at, period - phase);
        op->run(op->constants, a + at, b + phase, out + at, count);
    }
    return 0;
}

const tn_byte_op *tn_byte_op_of(const tn_job *job)
{
    return job->run == run_bytewise ? job->layer : NULL;
}

/* Keeps a copy of the constants, which have this size. */
static bool use_loop(const char *name, tn_byte_op op, size_t size, const tn_tuning *tuning,
                     tn_job *job)
{
    tn_byte_flips *flips = tn_arena_copy(tuning->arena, op.constants, 1, size);
    if (!flips)
        return false;
    op.constants = flips;
    job->flips[0] = &flips->bits[0];
    job->flips[1] = &flips->bits[op.period ? 1 : 2];
    job->flips[2] = op.period ? &flips->bits[2] : NULL;
    job->name = name;
    job->run = run_bytewise;
    job->layer = tn_arena_copy(tuning->arena, &op, 1, sizeof op);
    if (op.period && op.period < LEAST_RUN && op.period < job->parts)
        job->scratch_bytes = (size_t)tn_least(repeated_length(op.period), job->parts);
    return job->layer != NULL;
}

static bool use_clamp(tn_byte_clamp clamp, const tn_tuning *tuning, tn_job *job)
{
    return use_loop("clamp_s8_vectors",
                    (tn_byte_op){tn_loops_for(tuning->isa)->clamp_bytes, &clamp}, sizeof clamp,
                    tuning, job);
}

bool tn_tune_flip_sign(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    (void)layer;
    return use_clamp((tn_byte_clamp){.flip = INT8_MIN, INT8_MIN, INT8_MAX}, tuning, job);
}

bool tn_tune_lookup(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const uint8_t *table = ((const tn_lookup_layer *)layer)->table;
    tn_byte_clamp clamp = {.min = (int8_t)table[0x80], (int8_t)table[0x7f]};
    for (int x = INT8_MIN; x <= INT8_MAX; x++)
        if ((int8_t)table[(uint8_t)x] != tn_clamp(x, clamp.min, clamp.max))
            return use_loop("lookup_vectors",
                            (tn_byte_op){tn_loops_for(tuning->isa)->look_up_s8,
                                         &(tn_byte_table){.entries = table}},
                            sizeof(tn_byte_table), tuning, job);
    return use_clamp(clamp, tuning, job);
}

bool tn_tune_add_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_add_s8_layer *add = layer;
    const tn_loops *loops = tn_loops_for(tuning->isa);
    tn_linear_add linear;
    if (job->parts >= LEAST_FITTED && tn_fit_linear_add(add, &linear))
        return use_loop("add_s8_vectors", (tn_byte_op){loops->add_linear, &linear, add->period},
                        sizeof linear, tuning, job);
    tn_scaled_add scaled = {.layer = add,
                            {tn_scaling_form_of(add->a.multiplier, add->a.shift, true),
                             tn_scaling_form_of(add->b.multiplier, add->b.shift, true)},
                            tn_scaling_form_of(add->multiplier, add->shift, true)};
    return use_loop("add_s8_scaled_vectors", (tn_byte_op){loops->add_scaled, &scaled, add->period},
                    sizeof scaled, tuning, job);
}

bool tn_tune_mul_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_mul_s8_layer *mul = layer;
    tn_scaled_mul scaled = {.zero_points = {mul->a_zero_point, mul->b_zero_point},
                            tn_scaling_form_of(mul->multiplier, mul->shift, mul->round_twice),
                            {mul->zero_point, mul->min, mul->max},
                            mul->above};
    return use_loop("mul_s8_vectors",
                    (tn_byte_op){tn_loops_for(tuning->isa)->mul_scaled, &scaled, mul->period},
                    sizeof scaled, tuning, job);
}

bool tn_tune_extreme_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_extreme_s8_layer *extreme = layer;
    const tn_loops *loops = tn_loops_for(tuning->isa);
    tn_byte_loop *run = extreme->least ? loops->smaller_bytes : loops->larger_bytes;
    return use_loop("extreme_s8_vectors", (tn_byte_op){run, &(tn_byte_flips){{0}}, extreme->period},
                    sizeof(tn_byte_flips), tuning, job);
}
