#include <math.h>
#include <stdlib.h>

#include "cli.h"
#include "tools/metadata.h"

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

static tn_status read_flags(const cli_args *args, tn_input_options *options, tn_error *err)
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

/* Of several inputs, the normalisation is for those that get pictures, or else for the only one
 * that has a picture's shape. */
tn_status cli_input_options(const cli_args *args, cli_runner *runner, const tn_graph *graph,
                            const bool *is_picture, tn_input_options **out_options, tn_error *err)
{
    size_t count = graph->input_count, pictures = 0, shaped = 0;
    tn_input_options given, *each = *out_options = TN_NEW(&runner->arena, tn_input_options, count);
    if (!each)
        return tn_fail_memory(err);
    TN_TRY(read_flags(args, &given, err));
    for (size_t i = 0; i < count; i++) {
        pictures += is_picture[i];
        shaped += tn_takes_a_picture(graph->inputs[i]);
    }
    if (tn_normalises(&given.asked) && count > 1 && !pictures && shaped != 1)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       TN_NORMALISING_FLAGS " could be for any of the %zu inputs, since none is "
                                            "given a picture; normalise the data before saving it",
                       count);
    for (size_t i = 0; i < count; i++) {
        each[i] = given;
        if (count > 1 && !(pictures ? is_picture[i] : tn_takes_a_picture(graph->inputs[i])))
            each[i].asked = (tn_normalisation){0};
        if (graph->id == 0) {
            each[i].stated = tn_metadata_normalisation(runner->model, i);
            each[i].sample_rate = tn_metadata_sample_rate(runner->model, i);
        }
    }
    return TN_OK;
}

tn_status cli_options_for_files(const cli_args *args, cli_runner *runner,
                                tn_input_options **out_options, tn_error *err)
{
    bool *is_picture = TN_NEW(&runner->arena, bool, runner->input_count);
    if (!is_picture)
        return tn_fail_memory(err);
    for (size_t i = 0; i < runner->input_count; i++) {
        const cli_input *input = &runner->inputs[i];
        is_picture[i] =
            input->path && tn_is_picture_file((tn_input_file){input->path, input->file.bytes});
    }
    return cli_input_options(args, runner, runner->graph, is_picture, out_options, err);
}
