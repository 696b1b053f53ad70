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
