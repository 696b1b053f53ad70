/* SLICE(TRANSPOSE_CONV(x))  =>  TRANSPOSE_CONV(x) with a smaller output
 *
 * A transposed convolution's padding crops its full result. This applies to a static layer that
 * nothing else reads, when SAME or VALID padding at the slice's size crops just what the two did.
 * A slice of the channels takes those filters, if they are float32 constants. Each element that
 * remains is the same sum. */
#include "passes/lite/pass.h"

#include <string.h>

#include "lite/rules.h"
#include "lite/slicing.h"

static bool crops_alike(const tn_node *layer, const tn_slicing *slicing, int padding)
{
    tn_window_axis axes[3];
    tn_error ignored;
    if (tn_transposed_window(layer, axes, &ignored) != TN_OK)
        return false;
    for (int i = 0; i < 2; i++) {
        tn_window_axis cropped = axes[i];
        cropped.input = slicing->axes[i + 1].count;
        if (tn_place_window(&cropped, padding, &ignored) != TN_OK ||
            cropped.output != layer->inputs[2]->shape.dims[i + 1] ||
            cropped.pad_before != axes[i].pad_before + slicing->axes[i + 1].start)
            return false;
    }
    return true;
}

static tn_value *take_channels(tn_rewriter *r, const tn_value *constant, tn_shape shape,
                               const tn_slice_axis *channels)
{
    size_t each = (size_t)tn_shape_span(&shape, 1, shape.rank);
    shape.dims[0] = channels->count;
    void *data;
    tn_value *part = tn_lite_blank(&r->b, TN_FLOAT32, &shape, &data);
    if (data)
        memcpy(data, (const float *)constant->data + (size_t)channels->start * each,
               tn_value_bytes(part));
    return part;
}

static bool is_constant_crop(tn_rewriter *r, const tn_node *slice, tn_slicing *slicing)
{
    const tn_value *y = slice->inputs[0], *output = slice->outputs[0];
    tn_error ignored;
    return tn_is_static(r, output) && tn_value_count(output) > 0 && tn_same_encoding(y, output) &&
           tn_value_is_constant(slice->inputs[1]) &&
           tn_resolve_slicing(slice, slicing, &ignored) == TN_OK &&
           slicing->axes[0].count == y->shape.dims[0];
}

bool tn_pass_fuse_slice_with_tconv(tn_rewriter *r, const tn_node *node)
{
    if (!tn_is_lite(node, TN_LITE_SLICE))
        return false;
    const tn_value *y = node->inputs[0], *weights = NULL, *bias = NULL;
    const tn_node *layer = tn_sound_producer(r, y, TN_LITE_TRANSPOSE_CONV);
    tn_slicing slicing;
    if (!layer || !tn_has_one_use(r, y) || !is_constant_crop(r, node, &slicing))
        return false;
    int padding =
        crops_alike(layer, &slicing, TN_PADDING_VALID) ? TN_PADDING_VALID : TN_PADDING_SAME;
    const tn_slice_axis *channels = &slicing.axes[3];
    bool cuts_channels = channels->count != y->shape.dims[3];
    if (!crops_alike(layer, &slicing, padding) ||
        (cuts_channels && !tn_float_weights(layer, &weights, &bias)))
        return false;

    tn_value *inputs[] = {tn_lite_int32_list(&r->b, slicing.shape.dims, 4), layer->inputs[1],
                          layer->inputs[2], tn_optional_input(layer, 3)};
    if (weights)
        inputs[1] = take_channels(r, weights, weights->shape, channels);
    if (bias)
        inputs[3] = take_channels(r, bias, TN_SHAPE_OF(y->shape.dims[3]), channels);
    tn_node *fused = tn_rewrite_like(r, layer, inputs);
    tn_set_int(&r->b, &fused->attrs, "padding", padding);
    return true;
}
