/* The custom operator MaxPoolWithArgmax(x)  =>  MAX_POOL_2D(x), and builtins for the indices
 *
 * Applies to a static float32 x with windows of up to 256 elements over height and width. One
 * strided slice for each place in the window is packed along a new axis, and ARG_MAX finds the
 * first greatest, as TensorFlow does. That place's offset is added to the index of the window's
 * corner. Padding is -inf, so it is chosen only in a window that holds nothing greater. */
#include "passes/lite/pass.h"

#include <math.h>

#include "base/numbers.h"
#include "formats/flexbuffer.h"
#include "lite/rules.h"

enum {
    MOST_PLACES = 256
};

typedef struct pooling {
    tn_value *x;
    int padding;
    tn_window_axis rows, columns;
    bool counts_batches;
} pooling;

static bool read_pooling(const tn_node *node, pooling *p)
{
    tn_flex_map options = tn_flex_root_map(tn_attr_bytes(&node->attrs, "custom_options"));
    int64_t size[4], stride[4];
    const int64_t *dims = p->x->shape.dims;
    tn_error ignored;
    if (!tn_flex_ints(&options, "ksize", size, 4) ||
        !tn_flex_ints(&options, "strides", stride, 4) || size[0] != 1 || size[3] != 1 ||
        stride[0] != 1 || stride[3] != 1 || stride[1] > INT32_MAX || stride[2] > INT32_MAX)
        return false;
    p->padding = tn_flex_is_text(&options, "padding", "SAME")    ? TN_PADDING_SAME
                 : tn_flex_is_text(&options, "padding", "VALID") ? TN_PADDING_VALID
                                                                 : -1;
    p->rows = (tn_window_axis){dims[1], size[1], stride[1], 1};
    p->columns = (tn_window_axis){dims[2], size[2], stride[2], 1};
    p->counts_batches = tn_attr_float(&node->attrs, "custom.include_batch_in_index") != 0;
    return tn_place_window(&p->rows, p->padding, &ignored) == TN_OK &&
           tn_place_window(&p->columns, p->padding, &ignored) == TN_OK && p->rows.output > 0 &&
           p->columns.output > 0 && size[1] * size[2] <= MOST_PLACES;
}

static tn_value *padded(tn_rewriter *r, const pooling *p)
{
    if (p->rows.pad_after <= 0 && p->columns.pad_after <= 0)
        return p->x;
    int64_t margins[] = {0,
                         0,
                         p->rows.pad_before,
                         tn_max(p->rows.pad_after, 0),
                         p->columns.pad_before,
                         tn_max(p->columns.pad_after, 0),
                         0,
                         0};
    tn_value *amounts = tn_lite_ints(&r->b, TN_INT32, &TN_SHAPE_OF(4, 2), margins);
    tn_value *least = tn_lite_filled(&r->b, &TN_SHAPE_OF(1), -INFINITY);
    return tn_lite_make(&r->b, TN_LITE_PADV2, TN_VALUES(p->x, amounts, least));
}

/* For each window and channel, the offset in x from the window's corner to its greatest element. */
static tn_value *offsets_in_windows(tn_rewriter *r, const pooling *p, const tn_value *indices)
{
    const int64_t *dims = p->x->shape.dims;
    int64_t count = p->rows.kernel * p->columns.kernel, offsets[MOST_PLACES];
    tn_value *source = padded(r, p), *places[MOST_PLACES];
    tn_value *steps = tn_lite_int32_list(&r->b, TN_INTS(1, p->rows.stride, p->columns.stride, 1));
    for (int64_t k = 0; k < count; k++) {
        int64_t y = k / p->columns.kernel, x = k % p->columns.kernel;
        tn_value *begin = tn_lite_int32_list(&r->b, TN_INTS(0, y, x, 0));
        tn_value *end = tn_lite_int32_list(
            &r->b, TN_INTS(dims[0], y + (p->rows.output - 1) * p->rows.stride + 1,
                           x + (p->columns.output - 1) * p->columns.stride + 1, dims[3]));
        places[k] =
            tn_lite_make(&r->b, TN_LITE_STRIDED_SLICE, TN_VALUES(source, begin, end, steps));
        offsets[k] = (y * dims[2] + x) * dims[3];
    }
    tn_node *pack = tn_lite_start(&r->b, TN_LITE_PACK, places, (size_t)count, 1);
    tn_set_int(&r->b, &pack->attrs, "values_count", count);
    tn_set_int(&r->b, &pack->attrs, "axis", 4);
    tn_value *windows = tn_lite_finish(&r->b, pack), *axis = tn_lite_int32_list(&r->b, TN_INTS(4));
    tn_node *search = tn_lite_start(&r->b, TN_LITE_ARG_MAX, TN_VALUES(windows, axis), 1);
    search->outputs[0]->dtype = TN_INT32;
    tn_set_int(&r->b, &search->attrs, "output_type", tn_lite_type_of_dtype(TN_INT32)->codes[0]);
    tn_value *place = tn_lite_finish(&r->b, search);
    tn_value *table = tn_lite_ints(&r->b, indices->dtype, &TN_SHAPE_OF(count), offsets);
    return tn_lite_make(&r->b, TN_LITE_GATHER, TN_VALUES(table, place));
}

static tn_value *corner_indices(tn_rewriter *r, const pooling *p, tn_dtype dtype)
{
    const int64_t *dims = p->x->shape.dims;
    int64_t height = p->rows.output, width = p->columns.output, channels = dims[3];
    void *data;
    tn_value *corners = tn_lite_blank(
        &r->b, dtype, &TN_SHAPE_OF(p->counts_batches ? dims[0] : 1, height, width, channels),
        &data);
    for (int64_t i = 0, count = data ? tn_shape_count(&corners->shape) : 0; i < count; i++) {
        int64_t window = i / channels, batch = window / width / height;
        int64_t y = window / width % height * p->rows.stride - p->rows.pad_before;
        int64_t x = window % width * p->columns.stride - p->columns.pad_before;
        tn_store_int(dtype, data, (size_t)i,
                     ((batch * dims[1] + y) * dims[2] + x) * channels + i % channels);
    }
    return corners;
}

bool tn_pass_resolve_customop_max_pool_with_argmax(tn_rewriter *r, const tn_node *node)
{
    enum {
        MOST_ELEMENTS = 1 << 25 /* the corners are a constant of the output's size */
    };
    if (!tn_is_custom_call(node, "MaxPoolWithArgmax", 1, 2))
        return false;
    pooling p = {node->inputs[0]};
    tn_value *indices = node->outputs[1];
    if (p.x->dtype != TN_FLOAT32 || p.x->shape.rank != 4 || !tn_is_static(r, p.x) ||
        tn_value_count(p.x) == 0 || tn_value_count(p.x) > MOST_ELEMENTS ||
        (indices->dtype != TN_INT32 && indices->dtype != TN_INT64) || !read_pooling(node, &p))
        return false;
    tn_node *pool = tn_lite_start(&r->b, TN_LITE_MAX_POOL_2D, &p.x, 1, 1);
    tn_attrs *attrs = &pool->attrs;
    tn_set_int(&r->b, attrs, "padding", p.padding);
    tn_set_int(&r->b, attrs, "stride_h", p.rows.stride);
    tn_set_int(&r->b, attrs, "stride_w", p.columns.stride);
    tn_set_int(&r->b, attrs, "filter_height", p.rows.kernel);
    tn_set_int(&r->b, attrs, "filter_width", p.columns.kernel);
    tn_redirect_output(r, tn_lite_finish(&r->b, pool), node->outputs[0]);
    tn_value *offsets = offsets_in_windows(r, &p, indices);
    tn_value *corners = corner_indices(r, &p, indices->dtype);
    tn_redirect_output(r, tn_lite_make(&r->b, TN_LITE_ADD, TN_VALUES(offsets, corners)), indices);
    return true;
}
