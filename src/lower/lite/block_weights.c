/* Weights that have a scale for each block. They are expanded to float32. */
#include "base/floats.h"
#include "base/numbers.h"
#include "lite/details.h"
#include "lower/lite/lowering.h"

enum {
    GGML_BLOCK = 32
};

/* A block is a float16 scale, perhaps a float16 offset, and then its numbers. Those of four bits
 * fill the low halves of the bytes first. */
static const struct ggml_layout {
    int circle_code;
    size_t header, bytes;
    bool has_offset;
} ggml_layouts[] = {{-2, 2, 18, false}, {-3, 4, 20, true}, {-4, 2, 34, false}, {-5, 4, 36, false}};

static const struct ggml_layout *ggml_layout_of(const tn_value *source)
{
    const tn_lite_tensor *details = tn_lite_tensor_of(source);
    for (size_t i = 0; source->dtype == TN_OPAQUE && i < TN_COUNT_OF(ggml_layouts); i++)
        if (details->type && !details->compression &&
            details->type->codes[TN_LITE_FORMAT_CIRCLE] == ggml_layouts[i].circle_code)
            return &ggml_layouts[i];
    return NULL;
}

static float half_at(const uint8_t *bytes)
{
    return (float)tn_decode_float(TN_FLOAT16, (uint16_t)(bytes[0] | bytes[1] << 8));
}

static void expand_ggml_block(const struct ggml_layout *layout, const uint8_t *block, float *values)
{
    const uint8_t *numbers = block + layout->header;
    float scale = half_at(block), offset = layout->has_offset ? half_at(block + 2) : -8 * scale;
    bool has_bytes = layout->bytes - layout->header == GGML_BLOCK;
    for (int i = 0; i < GGML_BLOCK; i++)
        values[i] = has_bytes ? scale * (float)(int8_t)numbers[i]
                              : scale * (float)(numbers[i % 16] >> (i / 16 * 4) & 15) + offset;
}

static tn_value *expand_ggml(tn_lowering *l, const tn_value *source,
                             const struct ggml_layout *layout)
{
    tn_bytes stored = tn_lite_tensor_of(source)->stored;
    size_t blocks = tn_value_count(source) / GGML_BLOCK;
    if (tn_value_count(source) % GGML_BLOCK || stored.size / layout->bytes < blocks)
        return TN_REJECT(l, "tensor \"%.120s\" has %zu bytes, which are not the blocks of shape %s",
                         source->name, stored.size, tn_shape_text(&source->shape).text);
    void *data;
    tn_value *weights = tn_build_blank_constant(&l->b, TN_FLOAT32, &source->shape, &data);
    for (size_t i = 0; data && i < blocks; i++)
        expand_ggml_block(layout, stored.data + i * layout->bytes, (float *)data + i * GGML_BLOCK);
    /* Inference, too, must see floats. */
    l->bound.module->values[source->id]->dtype = TN_FLOAT32;
    return weights;
}

/* The constant that a field of the quantisation table names, among the tensors of its subgraph. */
static const tn_value *named_constant(const tn_module *module, const tn_value *source,
                                      const char *field)
{
    uint64_t index = (uint64_t)tn_attr_int(&tn_lite_tensor_of(source)->scheme_fields, field);
    for (size_t g = 0; g < module->graph_count; g++) {
        const tn_lite_graph *graph = tn_lite_graph_of(module->graphs[g]);
        if (source->id - graph->first_value < graph->tensor_count && index < graph->tensor_count) {
            const tn_value *value = module->values[graph->first_value + index];
            return tn_value_is_constant(value) ? value : NULL;
        }
    }
    return NULL;
}

/* The tensor as `whole`, cut into blocks of shape `block`. Those at its far edges may be short. */
typedef struct blocking {
    tn_shape whole, block, grid;
} blocking;

/* block_shape goes before block_size, which cuts the elements into runs. */
static bool find_blocking(const tn_value *source, blocking *b)
{
    const tn_attrs *fields = &tn_lite_tensor_of(source)->scheme_fields;
    tn_ints sizes = tn_attr_ints(fields, "block_shape");
    int64_t run = tn_attr_int(fields, "block_size");
    b->whole = source->shape;
    if (!sizes.count) {
        b->whole = TN_SHAPE_OF((int64_t)tn_value_count(source));
        sizes = (tn_ints){&run, run > 0 && b->whole.dims[0] % run == 0};
    }
    if (sizes.count != (size_t)b->whole.rank)
        return false;
    b->block = b->grid = b->whole;
    for (int axis = 0; axis < b->whole.rank; axis++) {
        if ((b->block.dims[axis] = sizes.items[axis]) < 1)
            return false;
        b->grid.dims[axis] = (b->whole.dims[axis] + sizes.items[axis] - 1) / sizes.items[axis];
    }
    return true;
}

static size_t block_of(const blocking *b, int64_t element)
{
    int64_t block = 0, stride = 1;
    for (int axis = b->whole.rank - 1; axis >= 0; axis--) {
        block += element % b->whole.dims[axis] / b->block.dims[axis] * stride;
        element /= b->whole.dims[axis];
        stride *= b->grid.dims[axis];
    }
    return (size_t)block;
}

static tn_value *expand_blockwise(tn_lowering *l, const tn_value *source)
{
    const tn_value *scales = named_constant(l->lite, source, "scales");
    blocking b;
    if (tn_attr_int(&tn_lite_tensor_of(source)->scheme_fields, "zero_points") >= 0)
        return TN_REFUSE(l, "tensor \"%.120s\" has a zero point for each block", source->name);
    if (!scales || !tn_dtype_is_float(scales->dtype) || !find_blocking(source, &b) ||
        tn_shape_count(&scales->shape) != tn_shape_count(&b.grid))
        return TN_REJECT(l, "tensor \"%.120s\" lacks a scale for each block", source->name);
    if (tn_lowering_ok(l))
        tn_lowering_check(l, tn_lite_check_tensor_fields(scales, l->b.err));
    void *data;
    tn_value *weights = tn_build_blank_constant(&l->b, TN_FLOAT32, &source->shape, &data);
    int64_t row = b.whole.dims[b.whole.rank - 1], run = b.block.dims[b.whole.rank - 1];
    for (int64_t i = 0, count = tn_shape_count(&b.whole); data && i < count;) {
        float scale = (float)tn_load_float(scales->dtype, scales->data, block_of(&b, i));
        for (int64_t end = i + tn_min(run, row - i % row); i < end; i++)
            ((float *)data)[i] = scale * (float)tn_constant_int(source, (size_t)i);
    }
    return weights;
}

tn_value *tn_lower_block_weights(tn_lowering *l, const tn_value *source)
{
    const struct ggml_layout *layout = ggml_layout_of(source);
    if (layout)
        return expand_ggml(l, source, layout);
    if (tn_lite_tensor_of(source)->scheme == TN_QUANT_BLOCKWISE && tn_value_is_constant(source) &&
        tn_dtype_is_integer(source->dtype))
        return expand_blockwise(l, source);
    return NULL;
}
