/* A header of kernels/portable describes its structs under TN_DESCRIBE, with the macros below.
 * There, S is the struct. */
#include "emit/fields.h"

#include "base/numbers.h"

/* clang-format off */
#define MEMBER(m) (((S *)0)->m)
#define DTYPE(x) _Generic(x, int8_t: TN_INT8, uint8_t: TN_UINT8, int16_t: TN_INT16, \
    uint16_t: TN_UINT16, int32_t: TN_INT32, uint32_t: TN_UINT32, int64_t: TN_INT64, float: TN_FLOAT32)
#define PLACE(m) #m, offsetof(S, m), sizeof(__typeof__(MEMBER(m))), __alignof__(MEMBER(m))

#define NUMBER(m) {PLACE(m), DTYPE(MEMBER(m))}
#define NUMBERS(m) {PLACE(m), DTYPE(MEMBER(m)[0])} /* an array inside the struct */
#define INNER(m, type) {PLACE(m), .inner = &type##_description}
#define TO_NUMBERS(m, counter) {PLACE(m), DTYPE(MEMBER(m)[0]), .count = (counter)}
#define TO_STRUCTS(m, type, counter) {PLACE(m), .inner = &type##_description, .count = (counter)}

#define DESCRIBE(...) DESCRIBE_EXPANDED(S, __VA_ARGS__)
#define DESCRIBE_EXPANDED(...) DESCRIBE_TYPE(__VA_ARGS__)
#define DESCRIBE_TYPE(type, ...) \
    static const tn_field type##_fields[] = {__VA_ARGS__}; \
    static const tn_struct type##_description = \
        {#type, sizeof(type), type##_fields, TN_COUNT_OF(type##_fields)}
/* Defines a tn_item_counter from an expression in `l`, the layer. */
#define COUNTER(name, type, expression) \
    static size_t name(const void *layer) \
    { const type *l = layer; (void)l; return (size_t)(expression); }
/* clang-format on */

COUNTER(byte_values, void, 256)

#define TN_DESCRIBE
#include "kernel_headers.h" /* the build lists them all */

static const tn_struct tn_none_layer_description;
static const tn_struct *const layers[] = {
#define TN_KERNEL(id, name, layer, ...) &tn_##layer##_layer_description,
#include "kernels/kernels.def"
#undef TN_KERNEL
};

const tn_struct *tn_layer_struct(tn_kernel_id kernel)
{
    return layers[kernel]->name ? layers[kernel] : NULL;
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
