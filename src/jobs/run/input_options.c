/* How each input is read, from what the user and the model say. */
#include "jobs/run/runner.h"
#include "tools/metadata.h"

/* Of several inputs, the normalisation is for those that get pictures, or else for the only one
 * that has a picture's shape. */
tn_status tn_options_for_inputs(tn_runner *runner, const tn_graph *graph,
                                const tn_input_options *given, const bool *is_picture,
                                tn_input_options **out_options, tn_error *err)
{
    size_t count = graph->input_count, pictures = 0, shaped = 0;
    tn_input_options *each = *out_options = TN_NEW(&runner->arena, tn_input_options, count);
    if (!each)
        return tn_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        pictures += is_picture[i];
        shaped += tn_takes_a_picture(graph->inputs[i]);
    }
    if (tn_normalises(&given->asked) && count > 1 && !pictures && shaped != 1)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       TN_NORMALISING_FLAGS " could be for any of the %zu inputs, since none is "
                                            "given a picture; normalise the data before saving it",
                       count);
    for (size_t i = 0; i < count; i++) {
        each[i] = *given;
        if (count > 1 && !(pictures ? is_picture[i] : tn_takes_a_picture(graph->inputs[i])))
            each[i].asked = (tn_normalisation){0};
        if (graph->id == 0) {
            each[i].stated = tn_metadata_normalisation(runner->model, i);
            each[i].sample_rate = tn_metadata_sample_rate(runner->model, i);
        }
    }
    return TN_OK;
}

tn_status tn_options_for_files(tn_runner *runner, const tn_input_options *given,
                               tn_input_options **out_options, tn_error *err)
{
    bool *is_picture = TN_NEW(&runner->arena, bool, runner->input_count);
    if (!is_picture)
        return tn_fail_memory(err);
    for (size_t i = 0; i < runner->input_count; i++) {
        const tn_runner_input *input = &runner->inputs[i];
        is_picture[i] =
            input->path && tn_is_picture_file((tn_input_file){input->path, input->file.bytes});
    }
    return tn_options_for_inputs(runner, runner->graph, given, is_picture, out_options, err);
}
