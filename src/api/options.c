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

static tn_status set_number(const char *function, tn_options *options, const char *name,
                            uint64_t number)
{
    tn_error err;
    if (tn_option_set_number(options, tn_option_named(name), number, &err) != TN_OK)
        return tn_publish_misuse(function, "%s", err.message);
    return TN_OK;
}

static tn_status set_text(const char *function, tn_options *options, const char *name,
                          const char *text)
{
    tn_error err;
    const char *copy = text ? tn_arena_string(&options->arena, text, strlen(text)) : NULL;
    if (text && !copy)
        return tn_publish(tn_fail_memory(&err), &err);
    if (tn_option_set_text(options, tn_option_named(name), name, copy, &err) != TN_OK)
        return tn_publish_misuse(function, "%s", err.message);
    return TN_OK;
}

/* tn_options_set_engine, tn_options_set_threads and the rest. */
#define SETTER(name, type)                                                                                    \
    tn_status tn_options_set_##name(tn_options *options, type value)                                          \
    {                                                                                                         \
        TN_NEED(options);                                                                                     \
        return _Generic(value, const char *: set_text, default: set_number)(__func__, options, #name, value); \
    }
#define NO_SETTER(name, type)
#define TN_OPTION(name, type, kind, most, group, setter, ...) setter(name, type)
#include "model/options.def"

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
