/* one_layer KIND SIDE IN OUT RUNS: runs an int8 layer on a square image, and prints its kernel and
 * its multiply-adds. KIND is 1x1, 3x3 or depthwise. bench/instructions.py counts what it executes.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/job.h"
#include "kernels/portable/conv.h"

static int32_t number(const char *text)
{
    return (int32_t)strtol(text, NULL, 10);
}

static void *filled(tn_arena *arena, int32_t bytes, int value)
{
    void *data = tn_arena_alloc(arena, (size_t)bytes + 64, 1);
    if (!data)
        exit(1);
    return memset((char *)data + -(uintptr_t)data % 64, value, (size_t)bytes);
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        fputs("usage: one_layer 1x1|3x3|depthwise SIDE IN OUT RUNS\n", stderr);
        return 2;
    }
    bool depthwise = strcmp(argv[1], "depthwise") == 0;
    int32_t side = number(argv[2]), in = number(argv[3]), out = number(argv[4]);
    int32_t kernel = strcmp(argv[1], "1x1") == 0 ? 1 : 3;
    int32_t weights = kernel * kernel * (depthwise ? 1 : in) * out;
    tn_axis axis = {side, side, kernel, 1, 1, kernel / 2};
    tn_arena arena = {0};
    tn_conv_s8_layer conv = {.window = {1, in, out, axis, axis},
                             .groups = depthwise ? in : 1,
                             .weights = filled(&arena, weights, 3),
                             .bias = filled(&arena, 4 * out, 0),
                             .input_zero_point = -128,
                             .input_size = 1,
                             .output_size = 1,
                             .requant = {&(int32_t){1234567890}, &(int8_t){40}, .round_twice = 1,
                                         .zero_point = -128, .min = -128, .max = 127}};
    tn_tuning tuning = {.arena = &arena};
    tn_job job;
    tn_error err;
    if (tn_isa_allowed(&tuning.isa, &err) != TN_OK ||
        tn_job_create(depthwise ? TN_KERNEL_DEPTHWISE_S8 : TN_KERNEL_CONV_S8, &conv, side, &tuning,
                      &job, &err) != TN_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    void *operands[] = {filled(&arena, side * side * in, 5), filled(&arena, side * side * out, 0)};
    tn_call call = {operands, filled(&arena, (int32_t)job.scratch_bytes, 0), 0, job.parts};
    for (int32_t runs = number(argv[5]); runs > 0; runs--)
        job.run(job.layer, &call);
    printf("%s %lld\n", job.name, (long long)weights * side * side);
    tn_arena_free(&arena);
    return 0;
}
