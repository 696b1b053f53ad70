#include "trials.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int32_t any_size(trial *t, int32_t most)
{
    int32_t style = between(t, 0, 3);
    return style == 0 ? 1 << between(t, 0, 5) : between(t, 1, style == 1 ? most : 40);
}

void *add_input(trial *t, size_t bytes)
{
    void *data = t->data[t->inputs] = tn_arena_alloc(&t->arena, bytes, 1);
    random_bytes(&t->random, data, bytes);
    t->bytes[t->inputs] = bytes;
    t->operands = ++t->inputs;
    return data;
}

void add_output(trial *t, int32_t count, size_t size, bool floats)
{
    t->floats[t->operands] = floats;
    t->bytes[t->operands++] = (size_t)count * size;
}

static void flip_bytes(uint8_t *bytes, size_t count, const tn_job *job, size_t operand)
{
    const uint8_t bits = operand < 3 && job->flips[operand] ? *job->flips[operand] : 0;
    for (size_t i = 0; bits && i < count; i++)
        bytes[i] ^= bits;
}

/* Runs the parts in two ranges, and leaves the outputs in `buffers`. */
static void run_form(trial *t, const tn_job *job, int32_t cut, void **buffers)
{
    for (size_t i = 0; i < t->operands; i++) {
        buffers[i] = memset(fenced(t->bytes[i], 1), 0x55, t->bytes[i]);
        if (i < t->inputs)
            memcpy(buffers[i], t->data[i], t->bytes[i]);
        flip_bytes(buffers[i], t->bytes[i], job, i);
    }
    void *scratch = memset(fenced(job->scratch_bytes, 64), 0xff, job->scratch_bytes);
    if (cut < job->parts)
        assert_int_equal(job->run(job->layer, &(tn_call){buffers, scratch, cut, job->parts}), 0);
    if (cut > 0)
        assert_int_equal(job->run(job->layer, &(tn_call){buffers, scratch, 0, cut}), 0);
    release(scratch, job->scratch_bytes);
    for (size_t i = t->inputs; i < t->operands; i++)
        flip_bytes(buffers[i], t->bytes[i], job, i);
}

static void release_all(const trial *t, void **buffers)
{
    for (size_t i = 0; i < t->operands; i++)
        release(buffers[i], t->bytes[i]);
}

void expect_close(const trial *t, const char *name, const float *got, const float *wanted,
                  size_t count, float tolerance, float floor)
{
    for (size_t i = 0; i < count; i++)
        if (isfinite(wanted[i])
                ? !(fabsf(got[i] - wanted[i]) <= tolerance * fmaxf(fabsf(wanted[i]), floor))
                : got[i] != wanted[i] && !(isnan(got[i]) && isnan(wanted[i])))
            fail_msg("%s gives %.9g for %.9g at %zu, seed %d", name, got[i], wanted[i], i, t->seed);
}

tn_job job_for(trial *t, tn_isa isa, tn_kernel_id kernel, const void *layer, int32_t parts)
{
    tn_job job;
    tn_error err;
    assert_ok(
        tn_job_create(kernel, layer, parts, &(tn_tuning){isa, .arena = &t->arena}, &job, &err),
        &err);
    return job;
}

void compare_forms(trial *t, tn_kernel_id kernel, const void *layer, int32_t parts, float tolerance,
                   float floor)
{
    void *wanted[MOST_OPERANDS], *got[MOST_OPERANDS], *uncut[MOST_OPERANDS];
    tn_job job = job_for(t, TN_ISA_PORTABLE, kernel, layer, parts);
    job.scratch_bytes = 1 << 16;
    run_form(t, &job, 0, wanted);
    for (tn_isa isa = TN_ISA_PORTABLE + 1; isa < TN_ISA_COUNT; isa++) {
        if (!tn_isa_offered(isa))
            continue;
        job = job_for(t, isa, kernel, layer, parts);
        assert_non_null(strstr(job.name, "_vectors_"));
        run_form(t, &job, 0, uncut);
        for (size_t i = 0; i < 3; i++)
            if (job.flips[i] && between(t, 0, 2) == 0)
                *job.flips[i] = 0x80;
        run_form(t, &job, between(t, 0, job.parts), got);
        for (size_t i = t->inputs; i < t->operands; i++) {
            if (t->floats[i]) {
                expect_close(t, job.name, got[i], wanted[i], t->bytes[i] / 4, tolerance, floor);
                expect_close(t, job.name, got[i], uncut[i], t->bytes[i] / 4, 0, 0);
            } else if (memcmp(got[i], wanted[i], t->bytes[i]) != 0 ||
                       memcmp(uncut[i], wanted[i], t->bytes[i]) != 0) {
                fail_msg("%s differs, seed %d", job.name, t->seed);
            }
        }
        release_all(t, got);
        release_all(t, uncut);
    }
    release_all(t, wanted);
}

void repeat(void (*try_one)(trial *t), int count)
{
    const char *percent = getenv("TENON_TEST_PERCENT");
    count = percent ? count * (int)strtol(percent, NULL, 10) / 100 + 1 : count;
    for (int seed = 0; seed < count; seed++) {
        trial t = {seed, {(uint64_t)seed}};
        try_one(&t);
        tn_arena_free(&t.arena);
    }
}

tn_axis pooled_axis(trial *t)
{
    tn_axis axis = {between(t, 1, 20), .stride = between(t, 1, 3), .dilation = 1};
    axis.kernel = between(t, 0, 3) ? between(t, 1, 5) : axis.in;
    axis.pad = between(t, 0, 1) ? 0 : between(t, axis.in > 1 ? -1 : 0, axis.kernel - 1);
    axis.out = tn_most((axis.in + axis.pad - between(t, 1, axis.kernel)) / axis.stride + 1, 1);
    return axis;
}

tn_resize_axis resized_axis(trial *t)
{
    const int32_t in = between(t, 1, 20), out = between(t, 1, 50);
    return (tn_resize_axis){in, out, 2 * out, 2 * in, between(t, 0, 1) ? in - out : 0, in % 2};
}
