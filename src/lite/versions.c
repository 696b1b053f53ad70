/* The lists that the `versions` column of ops.def names. A node needs the version of the first
 * entry whose conditions all hold, or else 1. Where TensorFlow's rules have no entry for int16
 * activations, they take int8's, as in the files that its quantiser writes. */
#include "lite/versions.h"

#include <string.h>

#include "lite/details.h"

/* Sets of types. Two that Tenon holds as opaque get bits of their own. */
#define BOOL (UINT64_C(1) << TN_BOOL)
#define I4 (UINT64_C(1) << TN_INT4)
#define I8 (UINT64_C(1) << TN_INT8)
#define I16 (UINT64_C(1) << TN_INT16)
#define I32 (UINT64_C(1) << TN_INT32)
#define I64 (UINT64_C(1) << TN_INT64)
#define U4 (UINT64_C(1) << TN_UINT4)
#define U8 (UINT64_C(1) << TN_UINT8)
#define U16 (UINT64_C(1) << TN_UINT16)
#define U32 (UINT64_C(1) << TN_UINT32)
#define F16 (UINT64_C(1) << TN_FLOAT16)
#define BF16 (UINT64_C(1) << TN_BFLOAT16)
#define F32 (UINT64_C(1) << TN_FLOAT32)
#define F64 (UINT64_C(1) << TN_FLOAT64)
#define C64 (UINT64_C(1) << TN_COMPLEX64)
#define TEXT (UINT64_C(1) << 62)
#define I2 (UINT64_C(1) << 63)
#define ANY_TYPE UINT64_MAX

/* An entry is its conditions, and then an item without `holds`, whose number is the version. */
typedef struct condition {
    bool (*holds)(const tn_node *node, const struct condition *c);
    size_t input;
    uint64_t number;
    union {
        const char *option;
        bool (*test)(const tn_node *node);
    };
} condition;

/* The writer also meets nodes that lack operands. */
static const tn_value absent;

static const tn_value *input_of(const tn_node *node, size_t index)
{
    const tn_value *value = tn_optional_input(node, index);
    return value ? value : &absent;
}

static const tn_value *output_of(const tn_node *node, size_t index)
{
    return index < node->output_count ? node->outputs[index] : &absent;
}

static bool is_among(const tn_value *value, uint64_t types)
{
    const char *label = tn_lite_type_label(value);
    uint64_t own = strcmp(label, "STRING") == 0 ? TEXT
                   : strcmp(label, "INT2") == 0 ? I2
                                                : UINT64_C(1) << value->dtype;
    return value != &absent && (own & types);
}

static bool input_is(const tn_node *node, const condition *c)
{
    return is_among(input_of(node, c->input), c->number);
}

static bool output_is(const tn_node *node, const condition *c)
{
    return is_among(output_of(node, 0), c->number);
}

static bool either_is(const tn_node *node, const condition *c)
{
    return input_is(node, c) || output_is(node, c);
}

static bool rank_is(const tn_node *node, const condition *c)
{
    return input_of(node, c->input)->shape.rank == (int)c->number;
}

static bool rank_exceeds(const tn_node *node, const condition *c)
{
    return input_of(node, c->input)->shape.rank > (int)c->number;
}

static bool input_count_is(const tn_node *node, const condition *c)
{
    return node->input_count == c->number;
}

static bool has_many_scales(const tn_node *node, const condition *c)
{
    return input_of(node, c->input)->quant.count > 1;
}

static bool has_scale_for_each(const tn_node *node, const condition *c)
{
    const tn_value *value = input_of(node, c->input);
    return (int)c->number < value->shape.rank &&
           (int64_t)value->quant.count == value->shape.dims[c->number];
}

static bool option_is_set(const tn_node *node, const condition *c)
{
    return tn_attr_int(&node->attrs, c->option) != 0;
}

/* An option that is left out has the schema's default, which need not be 0. */
static bool option_is(const tn_node *node, const condition *c)
{
    return tn_attr_find(&node->attrs, c->option) &&
           tn_attr_int(&node->attrs, c->option) == (int64_t)c->number;
}

static bool passes(const tn_node *node, const condition *c)
{
    return c->test(node);
}

static bool is_grouped(const tn_node *node)
{
    const tn_shape *x = &input_of(node, 0)->shape, *weights = &input_of(node, 1)->shape;
    return x->rank == 4 && weights->rank == 4 && x->dims[3] != weights->dims[3];
}

static bool is_dilated(const tn_node *node)
{
    return tn_attr_int(&node->attrs, "dilation_w_factor") > 1 ||
           tn_attr_int(&node->attrs, "dilation_h_factor") > 1;
}

static bool has_sparse_weights(const tn_node *node)
{
    return tn_lite_tensor_of(input_of(node, 1))->sparsity != NULL;
}

static bool is_unquantised(const tn_node *node)
{
    return input_of(node, 0)->quant.count == 0;
}

static bool gives_many_scales(const tn_node *node)
{
    return output_of(node, 0)->quant.count > 1;
}

static bool gives_short_indices(const tn_node *node)
{
    return output_of(node, 1)->dtype == TN_INT16;
}

static bool broadcasts_deeply(const tn_node *node)
{
    const tn_shape *a = &input_of(node, 0)->shape, *b = &input_of(node, 1)->shape;
    return !tn_shape_equal(a, b) && (a->rank > 4 || b->rank > 4);
}

static bool scales_up(const tn_node *node)
{
    const tn_value *a = input_of(node, 0), *b = input_of(node, 1), *product = output_of(node, 0);
    return tn_is_quantised(a) && tn_is_quantised(b) && tn_is_quantised(product) &&
           a->quant.scales[0] * b->quant.scales[0] / product->quant.scales[0] >= 1;
}

/* clang-format off */
#define IN(input, types)        {input_is, input, types}
#define OUT(types)              {output_is, 0, types}
#define IN_OR_OUT(types)        {either_is, 0, types}
#define RANK(input, rank)       {rank_is, input, rank}
#define DEEPER(rank)            {rank_exceeds, 0, rank}
#define INPUTS(count)           {input_count_is, 0, count}
#define SCALES(input)           {has_many_scales, input}
#define SCALE_EACH(input, axis) {has_scale_for_each, input, axis}
#define SET(name)               {option_is_set, .option = (name)}
#define IS(name, value)         {option_is, 0, value, .option = (name)}
#define IF(function)            {passes, .test = (function)}
#define HYBRID                  IN(0, F32), IN(1, I8), OUT(F32)
#define INTEGER                 IN(0, I8 | I16), IN(1, I8), OUT(I8 | I16)
#define AT(version, ...)        __VA_ARGS__, {.number = (version)}
#define VERSIONS(name, ...)     static const condition name##_versions[] = {__VA_ARGS__, {.number = 1}}

static const condition one_versions[] = {{.number = 1}};
VERSIONS(int8, AT(2, IN(0, I8)));
VERSIONS(int16, AT(2, IN(0, I16)));
VERSIONS(int8_16, AT(3, IN(0, I16)), AT(2, IN(0, I8)));
VERSIONS(narrow, AT(2, IN(0, I8 | I16)));
VERSIONS(conv_2d, AT(8, IN(0, I16), IN(1, I8), OUT(I16), SET("quantized_bias_type")),
         AT(6, IF(is_grouped)), AT(3, INTEGER),
         AT(7, IN(0, I8), IN(1, I4), OUT(I8)), AT(5, HYBRID, SCALE_EACH(1, 0)), AT(2, HYBRID));
VERSIONS(depthwise, AT(6, HYBRID, SCALE_EACH(1, 3)), AT(4, HYBRID),
         AT(3, INTEGER), AT(7, IN(0, I8), IN(1, I4), OUT(I8)),
         AT(2, IF(is_dilated)));
VERSIONS(fully_connected, AT(14, IN(1, I2)), AT(13, IN(0, I16), IN(1, I4), OUT(I16)),
         AT(12, HYBRID, SCALES(1), SCALE_EACH(1, 0)),
         AT(11, IN(0, I16), IN(1, I8), OUT(I16), SET("quantized_bias_type")),
         AT(8, IF(has_sparse_weights)), AT(7, IN(0, I16), IN(1, I16), OUT(I16)), AT(6, INPUTS(2)),
         AT(5, SET("keep_num_dims")), AT(4, INTEGER),
         AT(10, IN(0, I8), IN(1, I4), OUT(I8)), AT(9, HYBRID, SET("asymmetric_quantize_inputs")),
         AT(3, HYBRID), AT(2, IS("weights_format", TN_WEIGHTS_SHUFFLED_4X16_INT8)));
VERSIONS(transpose_conv, AT(4, SET("fused_activation_function")), AT(3, IN(3, ANY_TYPE)),
         AT(2, IN(1, I8)));
VERSIONS(batch_matmul, AT(3, IN(0, I16)), AT(2, IN(0, I8)),
         AT(4, HYBRID, SET("asymmetric_quantize_inputs")));
VERSIONS(svdf, AT(3, IN(0, I8)), AT(4, HYBRID, SET("asymmetric_quantize_inputs")), AT(2, HYBRID));
VERSIONS(rnn, AT(3, HYBRID, SET("asymmetric_quantize_inputs")), AT(2, HYBRID));
VERSIONS(lstm, AT(2, SET("kernel_type")), AT(5, IN(0, I16), IN(2, I8)),
         AT(4, IN(0, F32), IN(2, I8), SET("asymmetric_quantize_inputs")),
         AT(3, IN(0, F32), IN(2, I8)));
VERSIONS(sequence_lstm, AT(5, IN(0, I16), IN(2, I8)), AT(4, SET("diagonal_recurrent_tensors")),
         AT(3, IN(0, F32), IN(2, I8), SET("asymmetric_quantize_inputs")),
         AT(2, IN(0, F32), IN(2, I8)));
VERSIONS(dequantize, AT(8, IN(0, U4)), AT(7, IN(0, I2)), AT(6, IN(0, I4)), AT(3, IN(0, I16 | F16)),
         AT(5, IN(0, I8), SCALES(0)), AT(2, IN(0, I8)));
VERSIONS(quantize, AT(5, IN_OR_OUT(U4)), AT(4, IN_OR_OUT(I4)), AT(3, IF(gives_many_scales)),
         AT(2, OUT(I16)));
VERSIONS(cast, AT(8, IN_OR_OUT(I2 | U4)), AT(7, IN_OR_OUT(BF16)), AT(6, IN(0, I4), OUT(F32)),
         AT(5, IN_OR_OUT(F16 | F64)), AT(4, IN_OR_OUT(U16)), AT(3, IN_OR_OUT(I8)),
         AT(2, IN_OR_OUT(U32)));
VERSIONS(fake_quant, AT(2, SET("narrow_range")));
VERSIONS(add, AT(6, IN(0, F16)), AT(5, IN(0, I16), IF(is_unquantised)), AT(4, IN(0, I64)),
         AT(3, IN(0, I16), IS("pot_scale_int16", 0)), AT(2, IN(0, I8)));
VERSIONS(sub, AT(5, IN(0, I16), IS("pot_scale_int16", 0)), AT(4, IN(0, I64)),
         AT(3, IF(broadcasts_deeply)), AT(2, IN(0, I8)));
VERSIONS(mul, AT(8, IN(0, F16)), AT(7, IN(0, I16), IF(is_unquantised)), AT(7, IN(0, U32)),
         AT(6, IN(0, C64)), AT(5, IN(0, I64)), AT(4, IN(0, I16)), AT(3, IF(scales_up)),
         AT(2, IN(0, I8)));
VERSIONS(div, AT(2, IF(broadcasts_deeply)));
VERSIONS(floor_div, AT(3, IN(0, I8 | I16)), AT(2, IN(0, F32)));
VERSIONS(extreme, AT(4, IN(0, I16)), AT(3, IF(broadcasts_deeply)), AT(2, IN(0, I8)));
VERSIONS(abs, AT(5, IN(0, I32)), AT(4, IN(0, I16), IF(is_unquantised)), AT(3, IN(0, I16)),
         AT(2, IN(0, I8 | U8)));
VERSIONS(relu, AT(3, IN(0, I16)), AT(2, IN(0, I8 | U8)));
VERSIONS(gelu, AT(2, IN(0, I8 | U8)));
VERSIONS(sign, AT(2, IN(0, I32)));
VERSIONS(equal, AT(5, IN(0, I16)), AT(3, IN(0, TEXT)), AT(2, IN(0, I8)));
VERSIONS(not_equal, AT(4, IN(0, I16)), AT(3, IN(0, TEXT)), AT(2, IN(0, I8)));
VERSIONS(select, AT(3, RANK(0, 5)), AT(3, RANK(1, 5)), AT(3, RANK(2, 5)));
VERSIONS(arg_extreme, AT(3, IN(0, BOOL)), AT(2, IN(0, I8)));
VERSIONS(top_k, AT(3, IN(0, I16)), AT(3, IN(1, I16)), AT(3, IF(gives_short_indices)),
         AT(2, IN(0, I8)));
VERSIONS(where, AT(2, IN(0, ~BOOL)));
VERSIONS(squeeze, AT(2, IN(0, TEXT)));
VERSIONS(broadcast_to, AT(3, IN(0, I8 | I16)), AT(2, IN(0, ANY_TYPE)));
VERSIONS(fill, AT(4, IN(1, F16)), AT(3, IN(1, I8 | I16)), AT(2, IN(1, BOOL | TEXT)));
VERSIONS(range, AT(2, IN(0, I64)));
VERSIONS(pad, AT(5, IN(0, BOOL)), AT(4, DEEPER(4)), AT(3, IN(0, I16)), AT(2, IN(0, I8)));
VERSIONS(concatenation, AT(5, IN(0, I4)), AT(4, IN(0, U32)), AT(3, IN(0, I16)), AT(2, IN(0, I8)));
VERSIONS(pack, AT(4, IN(0, U32)), AT(3, IN(0, I16)), AT(2, IN(0, I8)));
VERSIONS(unpack, AT(5, IN(0, F16 | BF16)), AT(4, IN(0, I16)), AT(3, IN(0, BOOL)),
         AT(2, IN(0, I8 | U8)));
VERSIONS(split, AT(4, IN(1, I16)), AT(3, IN(1, I32)), AT(2, IN(1, I8)));
VERSIONS(slice, AT(7, IN(0, I4)), AT(6, IN(0, U32)), AT(5, DEEPER(4)), AT(4, IN(0, I16)),
         AT(3, IN(0, TEXT)), AT(2, IN(0, I8)));
VERSIONS(strided_slice, AT(8, SET("offset")), AT(7, IN(0, U32)), AT(6, SET("ellipsis_mask")),
         AT(6, SET("new_axis_mask")), AT(5, IN(0, TEXT)), AT(4, DEEPER(4)), AT(3, IN(0, BOOL)),
         AT(2, IN(0, I8 | I16)));
VERSIONS(update_slice, AT(6, IN(0, BF16)), AT(5, IN(0, I4)), AT(4, IN(0, I16)), AT(3, IN(0, F16)),
         AT(2, IN(2, I64)));
VERSIONS(transpose, AT(8, DEEPER(6)), AT(8, IN(0, BF16)), AT(7, IN(0, I4)), AT(6, DEEPER(5)),
         AT(5, IN(0, I16)), AT(4, DEEPER(4)), AT(3, IN(0, BOOL)), AT(2, IN(0, I8)));
VERSIONS(tile, AT(3, IN(0, I8)), AT(2, IN(0, TEXT)));
VERSIONS(reverse, AT(3, IN(0, I8)), AT(2, IN(0, BOOL)));
VERSIONS(batch_and_space, AT(4, IN(0, I16)), AT(2, RANK(0, 4), IN(0, I8)), AT(1, RANK(0, 4)),
         AT(3, IN(0, ANY_TYPE)));
VERSIONS(gather, AT(7, IN(0, I4)), AT(6, IN(1, I16)), AT(5, SET("batch_dims")), AT(4, IN(0, I16)),
         AT(3, IN(0, BOOL)), AT(2, IN(0, I8)));
VERSIONS(gather_nd, AT(5, IN(0, BOOL)), AT(4, IN(1, I16)), AT(3, IN(0, I16)), AT(2, IN(0, TEXT)));
VERSIONS(embedding, AT(4, IN(1, I4)), AT(4, SCALES(1)), AT(5, IN(1, I2)));
VERSIONS(sparse_to_dense, AT(3, IN(2, I8 | U8)), AT(2, IN(2, I64)));
VERSIONS(resize, AT(4, IN(0, I16)), AT(3, SET("half_pixel_centers")), AT(2, IN(0, I8)));
VERSIONS(resize_nearest, AT(4, IN(0, I16)), AT(3, SET("half_pixel_centers")),
         AT(3, SET("align_corners")), AT(2, IN(0, I8)));
/* clang-format on */

static const condition *const lists[] = {
#define TN_LITE_OP(name, code, options, required, most, outputs, traits, axes, versions, ...)      \
    versions##_versions,
#include "lite/ops.def"
#undef TN_LITE_OP
};

int tn_lite_needed_version(const tn_node *node)
{
    bool applies = true;
    for (const condition *c = lists[node->op->id];; c++) {
        if (!c->holds && applies)
            return (int)c->number;
        applies = !c->holds || (applies && c->holds(node, c));
    }
}

int64_t tn_lite_version_of(const tn_node *node)
{
    const tn_attr *given = tn_attr_find(&node->attrs, "op_version");
    return given ? given->integer : tn_lite_needed_version(node);
}
