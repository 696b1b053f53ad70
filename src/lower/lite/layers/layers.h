/* Layers that multiply by weights, in float, hybrid and quantised arithmetic. */
#ifndef TN_LOWER_LITE_LAYERS_LAYERS_H
#define TN_LOWER_LITE_LAYERS_LAYERS_H

#include "lite/rules.h"
#include "lower/lite/idioms.h"

/* The sums that a layer takes. Weights have the output channels first, except a depthwise
 * layer's, which have them last. */
typedef struct tn_product {
    tn_tosa_id id; /* a convolution, or MATMUL for [rows, depth] by weights of [units, depth] */
    tn_window_axis axes[3]; /* a transposed convolution's are of the convolution that it undoes */
    int64_t groups;
} tn_product;

extern const tn_product tn_dense_product;

int64_t tn_layer_channels(const tn_product *product, const tn_value *weights);
bool tn_has_one_zero_point(const tn_value *value);
/* Refuses weights whose scales lie along another axis than the output channels. */
bool tn_scales_follow_channels(tn_lowering *l, const tn_product *product, const tn_value *weights);

/* Float32, int32 or int48 sums. `bias` may be NULL. Here and below, a dense layer's result has the
 * units last but any rank, so that what follows can be fused with it. */
tn_value *tn_make_sums(tn_lowering *l, const tn_product *product, tn_value *x, tn_value *weights,
                       tn_value *bias, int32_t x_zero_point, int32_t weights_zero_point);
/* Drops what lies past the last window, since TOSA wants the strides to divide exactly. */
tn_value *tn_make_cropped(tn_lowering *l, tn_value *x, const tn_window_axis *axes, int count);
/* Sets pad and stride, and dilation or, for pooling, kernel. */
void tn_set_window(tn_lowering *l, tn_node *node, const tn_window_axis *axes, int count);

/* A layer on float32 input. With int8 weights it is hybrid: as in TFLite, each item of the batch is
 * quantised to its own range, about 0 or not. Other quantised weights are made float. */
tn_value *tn_make_float_layer(tn_lowering *l, const tn_product *product, tn_value *x,
                              tn_value *weights, tn_value *bias, bool asymmetric);
/* The same for a dense layer, from [..., depth] to [..., units]. */
tn_value *tn_make_dense(tn_lowering *l, tn_value *x, tn_value *weights, tn_value *bias,
                        bool asymmetric);
/* Input `index` of the node in hand, as weights for that: old files call int8 weights uint8. */
tn_value *tn_float_layer_weights(tn_lowering *l, const tn_node *node, size_t index);
/* A node on float32 input with all its weights read so. Any other stays as it is. */
tn_node tn_with_float_layer_weights(tn_lowering *l, const tn_node *node);

/* What a hybrid layer makes of its input: x is about scales * (numbers - zero_points). The last two
 * are float32, with one element for each index of x's first axis. */
typedef struct tn_hybrid_input {
    tn_value *numbers, *scales;
    tn_value *zero_points; /* NULL when symmetric */
} tn_hybrid_input;

tn_hybrid_input tn_make_hybrid_input(tn_lowering *l, tn_value *x, bool asymmetric);

/* The node in hand as a quantised layer, up to its fused activation. `x` and `weights` carry their
 * quantisation. */
tn_value *tn_make_quantized_layer(tn_lowering *l, const tn_node *node, const tn_product *product,
                                  tn_value *x, tn_value *weights, tn_value *bias);

#endif
