#include "formats/lite/schema.h"

/* clang-format off */
#define NO_FIELDS                  {NULL}
#define FLAG_OR(slot, name, value) {#name, slot, TN_FB_BOOL, false, value}
#define BYTE_OR(slot, name, value) {#name, slot, TN_FB_I8, false, value}
#define INT_OR(slot, name, value)  {#name, slot, TN_FB_I32, false, value}
#define FLAG(slot, name)           FLAG_OR(slot, name, 0)
#define BYTE(slot, name)           BYTE_OR(slot, name, 0)
#define INT(slot, name)            INT_OR(slot, name, 0)
#define LONG(slot, name)           {#name, slot, TN_FB_I64}
#define FLOAT(slot, name)          {#name, slot, TN_FB_F32}
#define TEXT(slot, name)           {#name, slot, TN_FB_STRING}
#define LIST(slot, name, type)     {#name, slot, TN_FB_##type, true}
#define INTS(slot, name)           LIST(slot, name, I32)
#define LONGS(slot, name)          LIST(slot, name, I64)
#define ACTIVATION(slot)           BYTE(slot, fused_activation_function)
#define ASYMMETRIC(slot)           FLAG(slot, asymmetric_quantize_inputs)
#define FIELDS(...)                ((const tn_fb_field[]){__VA_ARGS__, NO_FIELDS})
/* clang-format on */

#define TN_OPTIONS(name, type, ...)                                                                \
    static const tn_lite_options options_##name = {TN_OPERATOR_OPTIONS_TYPE, type,                 \
                                                   FIELDS(__VA_ARGS__)};
#define TN_OPTIONS_2(name, type, ...)                                                              \
    static const tn_lite_options options_##name = {TN_OPERATOR_OPTIONS_2_TYPE, type,               \
                                                   FIELDS(__VA_ARGS__)};
#include "formats/lite/options.def"

static const tn_lite_options *const options_by_id[] = {
#define TN_LITE_OP(name, code, options, ...) &options_##options,
#include "lite/ops.def"
#undef TN_LITE_OP
};

const tn_lite_options *tn_lite_options_of(tn_lite_id id)
{
    return options_by_id[id];
}

bool tn_lite_knows_options(int type_slot, int64_t type)
{
    static const tn_lite_options *const all[] = {
#undef TN_OPTIONS
#undef TN_OPTIONS_2
#define TN_OPTIONS(name, ...) &options_##name,
#define TN_OPTIONS_2 TN_OPTIONS
#include "formats/lite/options.def"
    };
    for (size_t i = 0; i < TN_COUNT_OF(all); i++)
        if (all[i]->type_slot == type_slot && all[i]->type == type)
            return true;
    return false;
}

static const struct {
    int codes[2];
    const tn_fb_field *fields;
} schemes[] = {
    [TN_QUANT_AFFINE] = {{0, 0}, FIELDS(NO_FIELDS)},
    [TN_QUANT_CUSTOM] = {{1, 1}, FIELDS(LIST(0, custom, U8))},
    [TN_QUANT_BLOCKWISE] = {{2, 3},
                            FIELDS(INT(0, scales), INT(1, zero_points), INT(2, block_size),
                                   INTS(3, block_shape))},
    [TN_QUANT_MULTI_AXIS] = {{3, -1},
                             FIELDS(INT(0, scales), INT(1, zero_points), INT(2, block_size),
                                    INTS(3, quantized_dimensions))},
    [TN_QUANT_MX] = {{-1, 2}, FIELDS(INT(0, axis))},
    [TN_QUANT_UNKNOWN] = {{-1, -1}, FIELDS(NO_FIELDS)},
};

int tn_lite_scheme_code(tn_lite_format format, tn_lite_quant_scheme scheme)
{
    return schemes[scheme].codes[format];
}

const tn_fb_field *tn_lite_scheme_fields(tn_lite_quant_scheme scheme)
{
    return schemes[scheme].fields;
}

tn_fb_type tn_lite_index_type(int stored_as)
{
    return stored_as == 1 ? TN_FB_I32 : stored_as == 2 ? TN_FB_U16 : TN_FB_U8;
}
