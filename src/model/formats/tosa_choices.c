/* A TOSA file holds one function, of fixed sizes. The user says which, where there is a choice. */
#include "model/formats/tosa.h"

static tn_status check_signature(const tn_model *model, tn_error *err)
{
    size_t count = tn_count_signatures(model);
    bool has_others = false;
    for (size_t i = 0; i < count; i++)
        has_others |= tn_model_signature_graph(model, i) != tn_model_graph(model);
    if (!has_others)
        return TN_OK;
    tn_fail(err, TN_BAD_ARGUMENT,
            "a TOSA file holds one function; choose it with --signature, from");
    for (size_t i = 0; i < count; i++)
        tn_fail(err, TN_BAD_ARGUMENT, "%s%s \"%s\"", err->message, i ? "," : "",
                tn_signature_key(model, i));
    return TN_BAD_ARGUMENT;
}

static tn_status check_sizes(const tn_model *model, const tn_value *input, tn_buffer *notes,
                             tn_error *err)
{
    if (!input->shape.rank && input->open_axes)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "input \"%.120s\" has an open rank, and TOSA is written with fixed sizes; "
                       "give them with --shape",
                       input->name);
    for (int axis = 1; axis < input->shape.rank; axis++)
        if (tn_model_is_open(model, input, axis))
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "input \"%.120s\" has an open size on axis %d of %s, and TOSA is "
                           "written with fixed sizes; give them with --shape",
                           input->name, axis, tn_shape_text(&input->shape).text);
    if (notes && input->shape.rank && tn_model_is_open(model, input, 0))
        tn_buffer_printf(notes,
                         "note: input \"%s\" has an open batch size, which is written as %lld; "
                         "--shape chooses another\n",
                         input->name, (long long)input->shape.dims[0]);
    return TN_OK;
}

static tn_status check_choices(const tn_model *model, const tn_options *chosen, tn_buffer *notes,
                               tn_error *err)
{
    if (!chosen->signature)
        TN_TRY(check_signature(model, err));
    const tn_graph *graph;
    TN_TRY(tn_model_entry(model, chosen->signature, &graph, err));
    for (size_t i = 0; i < graph->input_count; i++)
        if (i >= chosen->input_shape_count || !chosen->input_shapes[i])
            TN_TRY(check_sizes(model, graph->inputs[i], notes, err));
    return TN_OK;
}

tn_status tn_check_tosa_choices(const tn_model *model, const tn_write_options *options,
                                tn_error *err)
{
    const tn_options *chosen = options->compile ? options->compile : &(tn_options){0};
    return check_choices(model, chosen, options->notes, err) == TN_OK
               ? TN_OK
               : tn_error_in_model(err, model);
}

const char *tn_spec_name(tn_tosa_spec spec)
{
    return spec == TN_SPEC_1_0 ? "1.0" : spec == TN_SPEC_1_1 ? "1.1" : NULL;
}
