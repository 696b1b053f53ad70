#include "cli.h"
#include "tools/model_files.h"

tn_status cli_load_model(const cli_args *args, const char *path, tn_options *options,
                         tn_model **out_model, tn_error *err)
{
    *options = (tn_options){.threads = 1};
    *out_model = NULL;
    int engine = TN_ENGINE_FAST;
    TN_TRY(cli_choice(args, "engine", "fast|reference", &engine, err));
    options->engine = (tn_engine)engine;
    TN_TRY(cli_integer(args, "threads", 1, TN_MAX_THREADS, &options->threads, err));
    return tn_open_model_file(path, options, out_model, err);
}
