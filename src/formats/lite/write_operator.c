#include "formats/lite/writer.h"

#include <inttypes.h>

#include "lite/versions.h"

static int64_t builtin_code(const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_UNKNOWN) ? tn_attr_int(&node->attrs, "builtin_code")
                                             : tn_lite_row_of((tn_lite_id)node->op->id)->code;
}

static void check_target_has(tn_lite_writer *w, const tn_node *node)
{
    if (w->format == TN_LITE_FORMAT_CIRCLE)
        return;
    if (builtin_code(node) < 0)
        tn_build_fail(&w->scratch, TN_UNSUPPORTED, "TFLite lacks this operator of Circle's");
    if (tn_attr_int(&node->attrs, "weights_format") == TN_WEIGHTS_SHUFFLED_16X1_FLOAT32)
        tn_build_fail(&w->scratch, TN_UNSUPPORTED,
                      "TFLite lacks the weights format SHUFFLED16x1FLOAT32");
}

static int64_t code_index(tn_lite_writer *w, const tn_node *node)
{
    const char *custom_code = tn_attr_string(&node->attrs, "custom_code");
    int64_t code = builtin_code(node), version = tn_lite_version_of(node);
    const char *key = tn_arena_printf(&w->scratch.module->arena, "%" PRId64 " %" PRId64 " %s", code,
                                      version, custom_code);
    bool is_new;
    int64_t index = tn_lite_pool_index(w, &w->codes, key, &is_new);
    if (!is_new)
        return index;
    tn_fb_draft draft = {0};
    tn_fb_put_int(&draft, TN_CODE_DEPRECATED_BUILTIN, TN_FB_I8,
                  code == (int8_t)code ? code : TN_CODE_IS_ELSEWHERE, 0);
    tn_fb_put_int(&draft, TN_CODE_BUILTIN, TN_FB_I32, code, 0);
    tn_fb_put_int(&draft, TN_CODE_VERSION, TN_FB_I32, version, 1);
    if (tn_is_lite(node, TN_LITE_CUSTOM))
        tn_fb_put_ref(&draft, TN_CODE_CUSTOM, tn_fb_write_string(&w->file, custom_code));
    w->codes.items[index] = tn_fb_write_table(&w->file, &draft);
    return index;
}

static void put_options(tn_lite_writer *w, tn_fb_draft *draft, const tn_node *node)
{
    const tn_lite_options *options = tn_lite_options_of((tn_lite_id)node->op->id);
    /* Some readers take an empty table of RESHAPE's for the shape of a scalar. */
    if (!options->type ||
        (tn_is_lite(node, TN_LITE_RESHAPE) && !tn_attr_find(&node->attrs, "new_shape")))
        return;
    tn_attrs attrs = node->attrs;
    /* TFLite often leaves CAST's types out, but ONE checks them against the tensors. */
    if (tn_is_lite(node, TN_LITE_CAST) && tn_optional_input(node, 0) && node->output_count) {
        attrs = (tn_attrs){0};
        tn_set_int(&w->scratch, &attrs, "in_data_type", tn_lite_type_code(w, node->inputs[0]));
        tn_set_int(&w->scratch, &attrs, "out_data_type", tn_lite_type_code(w, node->outputs[0]));
    }
    tn_fb_draft fields = {0};
    tn_fb_put_fields(&w->file, &fields, options->fields, &attrs);
    tn_fb_put_int(draft, options->type_slot, TN_FB_U8, options->type, 0);
    tn_fb_put_ref(draft, options->type_slot + 1, tn_fb_write_table(&w->file, &fields));
}

static void put_unknown_options(tn_lite_writer *w, tn_fb_draft *draft, tn_ints unknown)
{
    if (!unknown.count)
        return;
    int slot = (int)unknown.items[TN_UNKNOWN_UNION_SLOT];
    tn_fb_put_int(draft, slot, TN_FB_U8, unknown.items[TN_UNKNOWN_TYPE], 0);
    tn_fb_put_ref(draft, slot + 1, tn_lite_kept(w, (size_t)unknown.items[TN_UNKNOWN_TABLE_AT]));
}

static tn_fb_ref write_intermediates(tn_lite_writer *w, tn_ints ids)
{
    tn_value **values = tn_build_array(&w->scratch, ids.count, sizeof *values);
    for (size_t i = 0; values && i < ids.count; i++)
        values[i] = w->module->values[ids.items[i]];
    return ids.count ? tn_lite_write_tensor_list(w, values, ids.count) : 0;
}

tn_fb_ref tn_lite_write_operator(tn_lite_writer *w, const tn_node *node)
{
    static const tn_fb_field plain_fields[] = {
        {"mutating_variable_inputs", TN_OPERATOR_MUTATING_INPUTS, TN_FB_BOOL, true},
        {"debug_metadata_index", TN_OPERATOR_DEBUG_INDEX, TN_FB_I32, false, -1},
        {NULL}};
    w->scratch.origin = node->origin;
    check_target_has(w, node);
    tn_fb_draft draft = {0};
    tn_fb_put_int(&draft, TN_OPERATOR_CODE_INDEX, TN_FB_U32, code_index(w, node), 0);
    tn_fb_put_ref(&draft, TN_OPERATOR_INPUTS,
                  tn_lite_write_tensor_list(w, node->inputs, node->input_count));
    tn_fb_put_ref(&draft, TN_OPERATOR_OUTPUTS,
                  tn_lite_write_tensor_list(w, node->outputs, node->output_count));
    tn_fb_put_ref(&draft, TN_OPERATOR_INTERMEDIATES,
                  write_intermediates(w, tn_attr_ints(&node->attrs, "intermediates")));
    tn_fb_put_fields(&w->file, &draft, plain_fields, &node->attrs);
    put_options(w, &draft, node);
    for (int which = 0; which < 2; which++)
        put_unknown_options(w, &draft, tn_lite_unknown_options(node, which));
    if (tn_attr_find(&node->attrs, "custom_options"))
        tn_lite_put_data(w, &draft, TN_OPERATOR_CUSTOM_OPTIONS, TN_OPERATOR_LARGE_OPTIONS_OFFSET,
                         tn_attr_bytes(&node->attrs, "custom_options"));
    w->scratch.origin = (tn_origin){0};
    return tn_fb_write_table(&w->file, &draft);
}
