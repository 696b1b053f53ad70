#include <string.h>

#include "api/api.h"
#include "base/memory.h"

tn_status tn_options_create(tn_options **out_options)
{
    TN_NEED(out_options);
    tn_error err;
    *out_options = tn_alloc(1, sizeof **out_options);
    return *out_options ? TN_OK : tn_publish(tn_fail_memory(&err), &err);
}

void tn_options_free(tn_options *options)
{
    if (options)
        tn_arena_free(&options->arena);
    tn_free(options);
}

tn_status tn_options_set_engine(tn_options *options, tn_engine engine)
{
    TN_NEED(options);
    if (engine != TN_ENGINE_FAST && engine != TN_ENGINE_REFERENCE)
        return tn_publish_misuse(__func__, "%d is not a tn_engine", (int)engine);
    options->engine = engine;
    return TN_OK;
}

tn_status tn_options_set_threads(tn_options *options, int threads)
{
    TN_NEED(options);
    if (threads < 1 || threads > TN_MAX_THREADS)
        return tn_publish_misuse(__func__, "%d threads, wanted 1 to %d", threads, TN_MAX_THREADS);
    options->threads = threads;
    return TN_OK;
}

tn_status tn_options_set_rounding(tn_options *options, tn_rounding rounding)
{
    TN_NEED(options);
    if ((unsigned)rounding > TN_ROUNDING_MICRO)
        return tn_publish_misuse(__func__, "%d is not a tn_rounding", (int)rounding);
    options->rounding = rounding;
    return TN_OK;
}

tn_status tn_options_set_precision(tn_options *options, tn_precision precision)
{
    TN_NEED(options);
    if (precision != TN_PRECISION_FP32 && precision != TN_PRECISION_BF16)
        return tn_publish_misuse(__func__, "%d is not a tn_precision", (int)precision);
    options->precision = precision;
    return TN_OK;
}

tn_status tn_options_set_max_memory(tn_options *options, uint64_t bytes)
{
    TN_NEED(options);
    options->max_memory = bytes;
    return TN_OK;
}

tn_status tn_options_set_loop_limit(tn_options *options, uint64_t iterations)
{
    TN_NEED(options);
    options->loop_limit = iterations;
    return TN_OK;
}

tn_status tn_options_set_signature(tn_options *options, const char *name)
{
    TN_NEED(options);
    tn_error err;
    const char *copy = name ? tn_arena_string(&options->arena, name, strlen(name)) : NULL;
    if (name && !copy)
        return tn_publish(tn_fail_memory(&err), &err);
    options->signature = copy;
    return TN_OK;
}

tn_status tn_options_set_input_shape(tn_options *options, size_t index, const int64_t *shape,
                                     size_t rank)
{
    TN_NEED(options);
    if (rank > 0)
        TN_NEED(shape);
    if (index >= TN_MAX_VALUES)
        return tn_publish_misuse(__func__, "no model has an input %zu", index);
    if (rank > TN_MAX_RANK)
        return tn_publish_misuse(__func__, "rank %zu, wanted at most %d", rank, TN_MAX_RANK);
    tn_shape bound = {.rank = (int)rank};
    for (size_t axis = 0; axis < rank; axis++)
        if ((bound.dims[axis] = shape[axis]) < 0)
            return tn_publish_misuse(__func__, "axis %zu has a negative size", axis);
    tn_error err;
    return tn_publish(tn_options_bind(options, &options->arena, index, &bound, &err), &err);
}
