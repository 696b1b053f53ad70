/* One integer of any type, for the general kernels, which trade speed for taking every type. */
#ifndef TN_KERNELS_INTEGERS_H
#define TN_KERNELS_INTEGERS_H

#include "element.h"

static inline int64_t tn_get_int(int32_t element, const void *data, int32_t index)
{
    switch (element) {
    case TN_S8: return ((const int8_t *)data)[index];
    case TN_U8: return ((const uint8_t *)data)[index];
    case TN_S16: return ((const int16_t *)data)[index];
    case TN_U16: return ((const uint16_t *)data)[index];
    case TN_S32: return ((const int32_t *)data)[index];
    case TN_U32: return ((const uint32_t *)data)[index];
    default: return ((const int64_t *)data)[index];
    }
}

/* A type that results wrap to. Only int4 and int48 have fewer bits than their element. */
typedef struct tn_int_type {
    int32_t element, bits;
} tn_int_type;

static inline void tn_put_int(tn_int_type type, void *data, int32_t index, uint64_t value)
{
    int64_t wrapped = (int64_t)(value << (64 - type.bits)) >> (64 - type.bits);
    switch (type.element) {
    case TN_S8:
    case TN_U8: ((uint8_t *)data)[index] = (uint8_t)wrapped; break;
    case TN_S16:
    case TN_U16: ((uint16_t *)data)[index] = (uint16_t)wrapped; break;
    case TN_S32:
    case TN_U32: ((uint32_t *)data)[index] = (uint32_t)wrapped; break;
    default: ((int64_t *)data)[index] = wrapped; break;
    }
}

static inline int64_t tn_limit_int(int64_t value, int64_t min, int64_t max)
{
    return value < min ? min : value > max ? max : value;
}

/* The ways in which a scatter or a reduction joins two numbers. */
typedef enum tn_join {
    TN_JOIN_REPLACE,
    TN_JOIN_ADD,
    TN_JOIN_MULTIPLY,
    TN_JOIN_MAX,
    TN_JOIN_MIN
} tn_join;

static inline int64_t tn_join_ints(int32_t join, int64_t kept, int64_t next)
{
    switch (join) {
    case TN_JOIN_ADD: return (int64_t)((uint64_t)kept + (uint64_t)next);
    case TN_JOIN_MULTIPLY: return (int64_t)((uint64_t)kept * (uint64_t)next);
    case TN_JOIN_MAX: return next > kept ? next : kept;
    case TN_JOIN_MIN: return next < kept ? next : kept;
    default: return next;
    }
}

#ifdef TN_DESCRIBE
#define S tn_int_type
DESCRIBE(NUMBER(element), NUMBER(bits));
#undef S
#endif

#endif
