/* Element types, for the kernels that take several. */
#ifndef TN_KERNELS_ELEMENT_H
#define TN_KERNELS_ELEMENT_H

#include "kernel.h"

typedef enum tn_element {
    TN_S8,
    TN_U8, /* also bool */
    TN_S16,
    TN_U16,
    TN_S32,
    TN_U32,
    TN_S64,
    TN_F32
} tn_element;

enum {
    TN_KERNEL_RANK = 8
}; /* axes left after neighbours have been merged */

/* The range of TN_S8 to TN_U16. */
static inline int32_t tn_narrow_max(int32_t element)
{
    return element == TN_S8 ? 127 : element == TN_U8 ? 255 : element == TN_S16 ? 32767 : 65535;
}

static inline int32_t tn_narrow_min(int32_t element)
{
    return element == TN_S8 ? -128 : element == TN_S16 ? -32768 : 0;
}

#endif
