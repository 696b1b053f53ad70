/* One table for each struct of kernels/portable. Within a table, S is the struct. */
#include "emit/fields.h"

#include "base/numbers.h"
#include "kernels/portable/add.h"
#include "kernels/portable/bytes.h"
#include "kernels/portable/conv.h"
#include "kernels/portable/fourier.h"
#include "kernels/portable/general.h"
#include "kernels/portable/indexing.h"
#include "kernels/portable/map.h"
#include "kernels/portable/matmul.h"
#include "kernels/portable/move.h"
#include "kernels/portable/narrow.h"
#include "kernels/portable/pool.h"
#include "kernels/portable/products.h"
#include "kernels/portable/quantize.h"
#include "kernels/portable/reduce.h"
#include "kernels/portable/resize.h"
#include "kernels/portable/slide.h"
#include "kernels/portable/softmax.h"

/* clang-format off */
#define MEMBER(m) (((S *)0)->m)
#define DTYPE(x) _Generic(x, int8_t: TN_INT8, uint8_t: TN_UINT8, int16_t: TN_INT16, \
    uint16_t: TN_UINT16, int32_t: TN_INT32, uint32_t: TN_UINT32, int64_t: TN_INT64, float: TN_FLOAT32)
#define PLACE(m) #m, offsetof(S, m), sizeof(__typeof__(MEMBER(m))), __alignof__(MEMBER(m))

#define NUMBER(m) {PLACE(m), DTYPE(MEMBER(m))}
#define NUMBERS(m) {PLACE(m), DTYPE(MEMBER(m)[0])} /* an array inside the struct */
#define INNER(m, description) {PLACE(m), .inner = &(description)}
#define TO_NUMBERS(m, counter) {PLACE(m), DTYPE(MEMBER(m)[0]), .count = (counter)}
#define TO_STRUCTS(m, description, counter) {PLACE(m), .inner = &(description), .count = (counter)}

#define TEXT_OF(x) #x
#define NAME_OF(x) TEXT_OF(x)
#define DESCRIBE(description, ...) \
    static const tn_field description##_fields[] = {__VA_ARGS__}; \
    static const tn_struct description = \
        {NAME_OF(S), sizeof(S), description##_fields, TN_COUNT_OF(description##_fields)}
/* Defines a tn_item_counter from an expression in `l`, the layer. */
#define COUNTER(name, type, expression) \
    static size_t name(const void *layer) \
    { const type *l = layer; (void)l; return (size_t)(expression); }

#define FILTER_SIZE(l) ((int64_t)(l)->window.out_channels * (l)->window.y.kernel * \
    (l)->window.x.kernel * ((l)->window.in_channels / (l)->groups))

COUNTER(byte_values, void, 256)

#define S tn_axis
DESCRIBE(axis, NUMBER(in), NUMBER(out), NUMBER(kernel), NUMBER(stride), NUMBER(dilation),
         NUMBER(pad));
#undef S

#define S tn_window
DESCRIBE(window, NUMBER(batch), NUMBER(in_channels), NUMBER(out_channels), INNER(y, axis),
         INNER(x, axis));
#undef S

#define S tn_requant
COUNTER(conv_s8_scales, tn_conv_s8_layer, l->requant.per_channel ? l->window.out_channels : 1)
DESCRIBE(conv_requant, TO_NUMBERS(multipliers, conv_s8_scales), TO_NUMBERS(shifts, conv_s8_scales),
         NUMBER(per_channel), NUMBER(round_twice), NUMBER(zero_point), NUMBER(min), NUMBER(max));
#undef S

#define S tn_conv_s8_layer
COUNTER(conv_s8_weights, S, FILTER_SIZE(l))
COUNTER(conv_s8_channels, S, l->window.out_channels)
DESCRIBE(conv_s8, INNER(window, window), NUMBER(groups), TO_NUMBERS(weights, conv_s8_weights),
         TO_NUMBERS(bias, conv_s8_channels), NUMBER(input_zero_point), NUMBER(weight_zero_point),
         NUMBER(input_size), NUMBER(output_size), INNER(requant, conv_requant), NUMBER(folded));
#undef S

#define S tn_afterwards
COUNTER(conv_f32_channels, tn_conv_f32_layer, l->window.out_channels)
DESCRIBE(afterwards, NUMBER(wanted), NUMBER(has_residual), TO_NUMBERS(slopes, conv_f32_channels),
         NUMBER(min), NUMBER(max));
#undef S

#define S tn_conv_f32_layer
COUNTER(conv_f32_weights, S, FILTER_SIZE(l))
DESCRIBE(conv_f32, INNER(window, window), NUMBER(groups), TO_NUMBERS(weights, conv_f32_weights),
         TO_NUMBERS(bias, conv_f32_channels), TO_NUMBERS(scales, conv_f32_channels), NUMBER(min),
         NUMBER(max), INNER(afterwards, afterwards));
#undef S

#define S tn_add_term
DESCRIBE(add_term, NUMBER(zero_point), NUMBER(multiplier), NUMBER(shift), NUMBER(sign));
#undef S

#define S tn_add_s8_layer
DESCRIBE(add_s8, NUMBER(period), NUMBER(left_shift), INNER(a, add_term), INNER(b, add_term),
         NUMBER(multiplier), NUMBER(shift), NUMBER(zero_point), NUMBER(min), NUMBER(max));
#undef S

#define S tn_pool_s8_layer
DESCRIBE(pool_s8, INNER(window, window), NUMBER(input_zero_point), NUMBER(output_zero_point),
         NUMBER(min), NUMBER(max), NUMBER(multiplier), NUMBER(shift));
#undef S

#define S tn_pool_f32_layer
DESCRIBE(pool_f32, INNER(window, window), NUMBER(min), NUMBER(max));
#undef S

#define S tn_copy_layer
DESCRIBE(copy, NUMBER(size), NUMBER(rank), NUMBER(from_start), NUMBER(to_start), NUMBERS(counts),
         NUMBERS(from_strides), NUMBERS(to_strides));
#undef S

#define S tn_gather_layer
DESCRIBE(gather, NUMBER(rows), NUMBER(indices), NUMBER(row_bytes));
#undef S

#define S tn_lookup_layer
DESCRIBE(lookup, TO_NUMBERS(table, byte_values));
#undef S

#define S tn_map_instruction
DESCRIBE(map_instruction, NUMBER(op), NUMBER(lane), NUMBER(to), NUMBER(a), NUMBER(b), NUMBER(c),
         NUMBER(real), NUMBER(integer));
#undef S

#define S tn_map_input
DESCRIBE(map_input, NUMBER(element), NUMBER(period), NUMBER(rank), NUMBERS(sizes),
         NUMBERS(strides));
#undef S

#define S tn_map_layer
COUNTER(map_length, S, l->length)
COUNTER(map_inputs, S, l->input_count)
DESCRIBE(map, TO_STRUCTS(program, map_instruction, map_length),
         TO_STRUCTS(inputs, map_input, map_inputs), NUMBER(length), NUMBER(input_count),
         NUMBER(tile), NUMBER(register_bytes));
#undef S

#define S tn_matrix
DESCRIBE(matrix, NUMBER(batch_stride), NUMBER(row_stride), NUMBER(column_stride));
#undef S

#define S tn_matmul_layer
DESCRIBE(matmul, NUMBER(batch), NUMBER(rows), NUMBER(depth), NUMBER(columns), INNER(a, matrix),
         INNER(b, matrix), INNER(out, matrix), NUMBER(a_zero_point), NUMBER(b_zero_point));
#undef S

#define S tn_reduce_layer
DESCRIBE(reduce, NUMBER(reduction), NUMBER(element), NUMBER(length), NUMBER(inner));
#undef S

#define S tn_resize_axis
DESCRIBE(resize_axis, NUMBER(in), NUMBER(out), NUMBER(unit), NUMBER(step), NUMBER(offset), NUMBER(snaps));
#undef S

#define S tn_resize_layer
DESCRIBE(resize, INNER(y, resize_axis), INNER(x, resize_axis), NUMBER(channels));
#undef S

#define S tn_resize_u8_layer
DESCRIBE(resize_u8, NUMBER(in_height), NUMBER(in_width), NUMBER(out_height), NUMBER(out_width),
         NUMBER(channels), NUMBER(centres), NUMBER(y_step), NUMBER(x_step));
#undef S

#define S tn_fourier_layer
COUNTER(fourier_turns, S, tn_most(l->height, l->width))
DESCRIBE(fourier, NUMBER(height), NUMBER(width), NUMBER(real_input),
         TO_NUMBERS(cosines, fourier_turns), TO_NUMBERS(sines, fourier_turns));
#undef S

#define S tn_top_k_layer
DESCRIBE(top_k, NUMBER(length), NUMBER(k));
#undef S

#define S tn_slide_layer
DESCRIBE(slide, NUMBER(bytes));
#undef S

#define S tn_softmax_s8_layer
DESCRIBE(softmax_s8, NUMBER(depth), TO_NUMBERS(exp_table, byte_values));
#undef S

#define S tn_quantize_layer
DESCRIBE(quantize, NUMBER(length), NUMBER(asymmetric));
#undef S

#define S tn_softmax_f32_layer
DESCRIBE(softmax_f32, NUMBER(depth), NUMBER(beta));
#undef S

#define S tn_int_type
DESCRIBE(int_type, NUMBER(element), NUMBER(bits));
#undef S

#define S tn_factor_types
DESCRIBE(factor_types, NUMBER(a), NUMBER(b), INNER(sum, int_type));
#undef S

#define S tn_general_conv_layer
DESCRIBE(convolve, INNER(types, factor_types), INNER(z, axis), INNER(y, axis), INNER(x, axis),
         NUMBER(transposed), NUMBER(in_channels), NUMBER(out_channels), NUMBER(groups),
         NUMBER(channel_stride), NUMBER(tap_stride), NUMBER(bias_stride));
#undef S

#define S tn_mend_layer
DESCRIBE(mend, INNER(conv, convolve), NUMBER(min), NUMBER(max));
#undef S

#define S tn_general_matmul_layer
DESCRIBE(multiply, INNER(types, factor_types), NUMBER(depth), NUMBER(columns), NUMBER(depth_stride),
         NUMBER(column_stride), NUMBER(rank), NUMBERS(sizes), NUMBERS(a_strides),
         NUMBERS(b_strides));
#undef S

#define S tn_any_pool_layer
DESCRIBE(any_pool, INNER(window, window), INNER(type, int_type), NUMBER(averages), NUMBER(min),
         NUMBER(max));
#undef S

#define S tn_general_reduce_layer
DESCRIBE(fold, NUMBER(element), NUMBER(join), NUMBER(length), NUMBER(inner), NUMBER(finds),
         INNER(result, int_type));
#undef S

#define S tn_reduce_min_max_layer
DESCRIBE(extreme, INNER(fold, fold), NUMBER(nan_wins));
#undef S

#define S tn_blend_layer
DESCRIBE(blend, INNER(resize, resize), NUMBER(element), INNER(result, int_type));
#undef S

#define S tn_rescale_layer
DESCRIBE(rescale, NUMBER(element), NUMBER(multiplier_element), NUMBER(channels),
         NUMBER(round_twice), NUMBER(narrows), INNER(result, int_type), NUMBER(input_mask),
         NUMBER(output_mask), NUMBER(min), NUMBER(max));
#undef S

#define S tn_rescale_real_layer
DESCRIBE(rescale_real, NUMBER(element), NUMBER(channels), INNER(result, int_type),
         NUMBER(zero_point), NUMBER(min), NUMBER(max));
#undef S

#define S tn_rows_layer
DESCRIBE(indexed_rows, NUMBER(index_element), NUMBER(rows), NUMBER(indices), NUMBER(run),
         NUMBER(row_bytes));
#undef S

#define S tn_combine_layer
DESCRIBE(combine, INNER(type, int_type), NUMBER(join), NUMBER(rows), NUMBER(indices), NUMBER(width),
         NUMBER(bytes));
#undef S

#define S tn_rank_layer
DESCRIBE(ranking, NUMBER(element), NUMBER(length), NUMBER(k));
#undef S

#define S tn_suppress_layer
DESCRIBE(suppress, NUMBER(boxes), NUMBER(most));
#undef S

#define S tn_narrow_layer
DESCRIBE(narrow, NUMBER(bits), NUMBER(fraction_bits), NUMBER(min_exponent), NUMBER(largest),
         NUMBER(has_infinity));
#undef S
/* clang-format on */

static const tn_struct *const layers[TN_KERNEL_COUNT] = {
    [TN_KERNEL_ADD_S8] = &add_s8,
    [TN_KERNEL_AVERAGE_POOL_F32] = &pool_f32,
    [TN_KERNEL_AVERAGE_POOL_S8] = &pool_s8,
    [TN_KERNEL_COMBINE_ROWS_F32] = &combine,
    [TN_KERNEL_COMBINE_ROWS_INT] = &combine,
    [TN_KERNEL_GENERAL_CONV_F32] = &convolve,
    [TN_KERNEL_GENERAL_CONV_INT] = &convolve,
    [TN_KERNEL_CONV_F32] = &conv_f32,
    [TN_KERNEL_CONV_S8] = &conv_s8,
    [TN_KERNEL_COPY] = &copy,
    [TN_KERNEL_DEPTHWISE_F32] = &conv_f32,
    [TN_KERNEL_DEPTHWISE_S8] = &conv_s8,
    [TN_KERNEL_REDUCE_MIN_MAX_F32] = &extreme,
    [TN_KERNEL_GENERAL_REDUCE_INT] = &fold,
    [TN_KERNEL_FOURIER] = &fourier,
    [TN_KERNEL_GATHER] = &gather,
    [TN_KERNEL_GATHER_ROWS] = &indexed_rows,
    [TN_KERNEL_LOOKUP] = &lookup,
    [TN_KERNEL_MAP_FLOAT] = &map,
    [TN_KERNEL_MAP_INT] = &map,
    [TN_KERNEL_MATMUL_F32] = &matmul,
    [TN_KERNEL_MATMUL_S8] = &matmul,
    [TN_KERNEL_MAX_POOL_F32] = &pool_f32,
    [TN_KERNEL_MAX_POOL_NUMBERS] = &any_pool,
    [TN_KERNEL_MAX_POOL_S8] = &pool_s8,
    [TN_KERNEL_MEND_F32] = &mend,
    [TN_KERNEL_GENERAL_MATMUL_F32] = &multiply,
    [TN_KERNEL_GENERAL_MATMUL_INT] = &multiply,
    [TN_KERNEL_NARROW_FLOATS] = &narrow,
    [TN_KERNEL_POOL_INT] = &any_pool,
    [TN_KERNEL_POOL_S16] = &any_pool,
    [TN_KERNEL_QUANTIZE_ROWS] = &quantize,
    [TN_KERNEL_RANK_LARGEST] = &ranking,
    [TN_KERNEL_REDUCE_F32] = &reduce,
    [TN_KERNEL_REDUCE_INT] = &reduce,
    [TN_KERNEL_RESCALE_INT] = &rescale,
    [TN_KERNEL_RESCALE_REAL] = &rescale_real,
    [TN_KERNEL_RESIZE_BILINEAR_F32] = &resize,
    [TN_KERNEL_RESIZE_BILINEAR_INT] = &blend,
    [TN_KERNEL_RESIZE_BILINEAR_S8] = &resize,
    [TN_KERNEL_RESIZE_BILINEAR_U8] = &resize_u8,
    [TN_KERNEL_RESIZE_NEAREST] = &resize,
    [TN_KERNEL_SLIDE] = &slide,
    [TN_KERNEL_SCATTER] = &indexed_rows,
    [TN_KERNEL_SOFTMAX_F32] = &softmax_f32,
    [TN_KERNEL_SOFTMAX_S8] = &softmax_s8,
    [TN_KERNEL_SUPPRESS] = &suppress,
    [TN_KERNEL_TOP_K_F32] = &top_k,
    [TN_KERNEL_WIDEN_FLOATS] = &narrow,
};

const tn_struct *tn_layer_struct(tn_kernel_id kernel)
{
    return layers[kernel];
}

bool tn_struct_is_whole(const tn_struct *description)
{
    size_t end = 0, alignment = 1;
    for (size_t i = 0; i < description->field_count; i++) {
        const tn_field *field = &description->fields[i];
        if (field->offset != tn_round_up(end, field->alignment) ||
            (field->inner && !tn_struct_is_whole(field->inner)))
            return false;
        end = field->offset + field->size;
        alignment = field->alignment > alignment ? field->alignment : alignment;
    }
    return description->size == tn_round_up(end, alignment);
}
