#include "lower/lite/custom/custom.h"

#include <string.h>

#include "tosa/callback.h"

static const struct built_in {
    const char *name;
    size_t inputs, outputs;
    tn_lower_op *lower;
} built_ins[] = {
    {"TFLite_Detection_PostProcess", 3, 4, tn_lower_detection},
    {"Convolution2DTransposeBias", 3, 1, tn_lower_transpose_conv_bias},
    {"MaxPoolingWithArgmax2D", 1, 2, tn_lower_max_pool_argmax},
    {"MaxUnpooling2D", 2, 1, tn_lower_max_unpool},
    {"CIRCULAR_BUFFER", 1, 1, tn_lower_circular_buffer},
};

static const struct built_in *find_built_in(const char *name)
{
    for (size_t i = 0; i < TN_COUNT_OF(built_ins); i++)
        if (strcmp(built_ins[i].name, name) == 0)
            return &built_ins[i];
    return NULL;
}

static const tn_custom_operator *find_registered(const char *name, const tn_lower_options *options)
{
    const tn_custom_operator *entry = options ? options->custom_operators : NULL;
    while (entry && strcmp(entry->name, name) != 0)
        entry = entry->next;
    return entry;
}

bool tn_knows_custom(const char *name, const tn_lower_options *options)
{
    return find_registered(name, options) || find_built_in(name);
}

/* The caller's code sees the file's types, and an absent input as an empty tensor. */
static tn_value *callback_input(tn_lowering *l, tn_value *input, const tn_value *source)
{
    if (!input)
        return tn_make_filled(&l->b, TN_UINT8, &TN_SHAPE_OF(0), 0);
    if (input->dtype == TN_OPAQUE)
        return tn_refuse_types(l);
    if (source->dtype != TN_UINT8)
        return input;
    input = tn_make_signedness_change(l, input);
    input->name = source->name;
    input->quant = source->quant;
    return input;
}

static tn_value *lower_registered(tn_lowering *l, const tn_node *node,
                                  const tn_custom_operator *entry)
{
    tn_builder *b = &l->b;
    tn_callback *callback = tn_build_array(b, 1, sizeof *callback);
    tn_value **inputs = tn_build_array(b, node->input_count, sizeof *inputs);
    tn_value **outputs = tn_build_array(b, node->output_count, sizeof *outputs);
    if (!outputs)
        return NULL;
    *callback = (tn_callback){*tn_tosa_info_of(TN_TOSA_CALLBACK), entry->run, entry->user_data};
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = callback_input(l, node->inputs[i], l->source->inputs[i]);
    for (size_t i = 0; i < node->output_count; i++) {
        outputs[i] = tn_build_value_like(b, l->source->outputs[i]);
        outputs[i]->data = outputs[i]->source_details = NULL;
        outputs[i]->is_variable = false;
    }
    tn_node *call =
        tn_build_node(b, &callback->row.op, inputs, node->input_count, outputs, node->output_count);
    tn_set_string(b, &call->attrs, "name", entry->name);
    tn_set_bytes(b, &call->attrs, "options", tn_attr_bytes(&node->attrs, "custom_options"));
    if (entry->prepare && tn_lowering_ok(l)) {
        tn_status status = entry->prepare(&(tn_custom_call){call, .builder = b}, entry->user_data);
        if (status != TN_OK)
            return tn_build_fail(b, status, "the registered operator declined the node");
    }
    for (size_t i = 0; i < node->output_count; i++)
        tn_set_shaped_result(
            l, i,
            outputs[i]->dtype == TN_UINT8 ? tn_make_signedness_change(l, outputs[i]) : outputs[i]);
    return NULL;
}

tn_value *tn_lower_custom(tn_lowering *l, const tn_node *node)
{
    const char *name = tn_attr_string(&node->attrs, "custom_code");
    const tn_custom_operator *registered = find_registered(name, l->options);
    if (registered)
        return lower_registered(l, node, registered);
    const struct built_in *row = find_built_in(name);
    if (!row)
        return tn_lower_none(l, node);
    bool fits = node->input_count == row->inputs && node->output_count == row->outputs;
    for (size_t i = 0; fits && i < row->inputs; i++)
        fits = node->inputs[i] && tn_value_count(node->inputs[i]) > 0;
    if (!fits)
        return TN_REJECT(l, "needs %zu inputs that are not empty, and %zu outputs", row->inputs,
                         row->outputs);
    return row->lower(l, node);
}
