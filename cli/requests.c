/* From the arguments that subcommands share to what the jobs take. */
#include <math.h>
#include <stdlib.h>

#include "cli.h"

tn_status cli_shared_option(const cli_args *args, const tn_option *option, tn_options *options,
                            tn_error *err)
{
    const char *text = cli_text(args, option->flag);
    return text ? tn_option_set_text(options, option, cli_dashed(option->flag).text, text, err)
                : TN_OK;
}

tn_status cli_shared_options(const cli_args *args, tn_options *options, tn_error *err)
{
    *options = (tn_options){0};
    for (const tn_option *option = tn_option_table; option->name; option++)
        TN_TRY(cli_shared_option(args, option, options, err));
    return TN_OK;
}

static tn_status parse_numbers(const cli_args *args, const char *name, bool may_be_zero,
                               tn_per_channel *numbers, tn_error *err)
{
    const char *text = cli_text(args, name);
    for (const char *at = text; at;) {
        char *end;
        double value = strtod(at, &end);
        if (end == at || (*end && *end != ',') || !isfinite(value) ||
            (value == 0 && !may_be_zero) || numbers->count == TN_COUNT_OF(numbers->values))
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "--%s is '%s', wanted a %snumber, or one for each channel with commas",
                           name, text, may_be_zero ? "" : "non-zero ");
        numbers->values[numbers->count++] = value;
        at = *end ? end + 1 : NULL;
    }
    return TN_OK;
}

tn_status cli_reading_options(const cli_args *args, tn_input_options *options, tn_error *err)
{
    *options = TN_DEFAULT_INPUT_OPTIONS;
    int named = -1, ground = (int)options->ground, numbers = (int)options->numbers;
    TN_TRY(cli_choice(args, "normalize", TN_NORMALISATION_NAMES, &named, err));
    TN_TRY(cli_choice(args, "background", TN_GROUND_NAMES, &ground, err));
    TN_TRY(cli_choice(args, "numbers", TN_TEXT_NUMBERS_NAMES, &numbers, err));
    TN_TRY(parse_numbers(args, "mean", true, &options->asked.mean, err));
    TN_TRY(parse_numbers(args, "std", false, &options->asked.std, err));
    if (named >= 0 && tn_normalises(&options->asked))
        return tn_fail(err, TN_BAD_ARGUMENT, "--normalize sets the mean and std; give it or them");
    if (named >= 0)
        options->asked = tn_named_normalisation(named);
    options->ground = (tn_ground)ground;
    options->numbers = (tn_text_numbers)numbers;
    return TN_OK;
}

tn_status cli_model_request(const cli_args *args, const char *path, tn_model_request *request,
                            tn_error *err)
{
    *request = (tn_model_request){path, .shapes = cli_words(args, "shape"),
                                  .scales = cli_words(args, "io-quant")};
    return cli_shared_options(args, &request->options, err);
}

tn_status cli_input_request(const cli_args *args, tn_input_request *request, tn_error *err)
{
    request->files = cli_words(args, "input");
    return cli_reading_options(args, &request->reading, err);
}

tn_status cli_load_model(const cli_args *args, tn_options *options, tn_model **out_model,
                         tn_error *err)
{
    *out_model = NULL;
    tn_model_request request;
    TN_TRY(cli_model_request(args, args->operands[0], &request, err));
    return tn_open_requested_model(&request, options, out_model, err);
}

tn_status cli_open_runner(const cli_args *args, tn_invention invention, tn_runner *runner,
                          tn_error *err)
{
    *runner = (tn_runner){0};
    tn_model_request model;
    tn_input_request inputs;
    TN_TRY(cli_model_request(args, args->operands[0], &model, err));
    TN_TRY(cli_input_request(args, &inputs, err));
    TN_TRY(tn_runner_open(&model, &inputs, invention, runner, err));
    return cli_print_buffer(stderr, &runner->notes, err);
}
