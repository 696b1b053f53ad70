#include "kernels/tuned/bytewise.h"

#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "kernels/portable/bytes.h"
#include "kernels/portable/pairs.h"
#include "kernels/tuned/tuners.h"
#include "kernels/vector/loops.h"

enum {
    LEAST_RUN = 2048,   /* a shorter second operand is first repeated in the scratch */
    LEAST_FITTED = 256, /* for fewer elements, fitting an addition never pays */
    LEAST_FOR_LINES = 4096
};

typedef struct byte_op {
    tn_byte_loop *run;
    const void *constants;
    int32_t period; /* with which the step's second operand repeats; 0 if it has none */
} byte_op;

/* Fills `count` bytes with repeats of the `period` bytes at `from`. */
static void repeat_bytes(int8_t *to, size_t count, const int8_t *from, size_t period)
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
    const byte_op *op = layer;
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
        repeat_bytes(call->scratch, (size_t)tn_least(period, phase + call->end - at), b,
                     (size_t)op->period);
        b = call->scratch;
    }
    for (int32_t count; at < call->end; at += count, phase = 0) {
        count = tn_least(call->end - at, period - phase);
        op->run(op->constants, a + at, b + phase, out + at, count);
    }
    return 0;
}

/* Keeps a copy of the constants, which have this size. */
static bool use_loop(const char *name, byte_op op, size_t size, const tn_tuning *tuning,
                     tn_job *job)
{
    tn_byte_flips *flips = tn_arena_copy(tuning->arena, op.constants, 1, size);
    if (!flips)
        return false;
    op.constants = flips;
    if (!flips->bits[0] && !flips->bits[2]) {
        job->flips[0] = &flips->bits[0];
        job->flips[1] = &flips->bits[op.period ? 1 : 2];
        job->flips[2] = op.period ? &flips->bits[2] : NULL;
    }
    job->name = name;
    job->run = run_bytewise;
    job->layer = tn_arena_copy(tuning->arena, &op, 1, sizeof op);
    if (op.period && op.period < LEAST_RUN && op.period < job->parts)
        job->scratch_bytes = (size_t)tn_least(repeated_length(op.period), job->parts);
    return job->layer != NULL;
}

static bool use_clamp(tn_byte_clamp clamp, const tn_tuning *tuning, tn_job *job)
{
    return use_loop("clamp_s8_vectors", (byte_op){tn_loops_for(tuning->isa)->clamp_bytes, &clamp},
                    sizeof clamp, tuning, job);
}

bool tn_tune_flip_sign(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    (void)layer;
    return use_clamp((tn_byte_clamp){.flip = INT8_MIN, INT8_MIN, INT8_MAX}, tuning, job);
}

static bool gives(const tn_byte_clamp *clamp, const uint8_t *table)
{
    for (int x = INT8_MIN; x <= INT8_MAX; x++)
        if ((int8_t)table[(uint8_t)x] != tn_clamp(x ^ clamp->flip, clamp->min, clamp->max))
            return false;
    return true;
}

bool tn_tune_lookup(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_loops *loops = tn_loops_for(tuning->isa);
    const tn_byte_table table = {.entries = ((const tn_lookup_layer *)layer)->table};
    const tn_byte_clamp clamp = {.min = (int8_t)table.entries[0x80], (int8_t)table.entries[0x7f]};
    const tn_byte_clamp flip = {.flip = (int8_t)table.entries[0], INT8_MIN, INT8_MAX};
    if (gives(&clamp, table.entries))
        return use_clamp(clamp, tuning, job);
    if (gives(&flip, table.entries))
        return use_clamp(flip, tuning, job);
    /* AVX2 takes sixteen shuffles for a table, and the other sets four or fewer. */
    tn_byte_lines lines;
    if (loops->vector_bytes == 32 && job->parts >= LEAST_FOR_LINES &&
        tn_fit_lines(table.entries, &lines))
        return use_loop("lookup_lines_vectors", (byte_op){loops->follow_lines, &lines},
                        sizeof lines, tuning, job);
    return use_loop("lookup_vectors", (byte_op){loops->look_up_s8, &table}, sizeof table, tuning,
                    job);
}

bool tn_tune_add_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_add_s8_layer *add = layer;
    const tn_loops *loops = tn_loops_for(tuning->isa);
    tn_linear_add linear;
    if (job->parts >= LEAST_FITTED && tn_fit_linear_add(add, &linear))
        return use_loop("add_s8_vectors", (byte_op){loops->add_linear, &linear, add->period},
                        sizeof linear, tuning, job);
    tn_scaled_add scaled = {.layer = add,
                            {tn_scaling_form_of(add->a.multiplier, add->a.shift, true),
                             tn_scaling_form_of(add->b.multiplier, add->b.shift, true)},
                            tn_scaling_form_of(add->multiplier, add->shift, true)};
    return use_loop("add_s8_scaled_vectors", (byte_op){loops->add_scaled, &scaled, add->period},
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
                    (byte_op){tn_loops_for(tuning->isa)->mul_scaled, &scaled, mul->period},
                    sizeof scaled, tuning, job);
}

bool tn_tune_pair_min_max_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_pair_min_max_s8_layer *extreme = layer;
    const tn_loops *loops = tn_loops_for(tuning->isa);
    tn_byte_loop *run = extreme->least ? loops->smaller_bytes : loops->larger_bytes;
    return use_loop("pair_min_max_s8_vectors",
                    (byte_op){run, &(tn_byte_flips){{0}}, extreme->period}, sizeof(tn_byte_flips),
                    tuning, job);
}
