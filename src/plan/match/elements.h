/* From the graph's types to the kernels'. */
#ifndef TN_PLAN_MATCH_ELEMENTS_H
#define TN_PLAN_MATCH_ELEMENTS_H

#include "kernels/portable/element.h"
#include "plan/planner.h"

enum {
    TN_NO_ELEMENT = -1
};

/* The tn_element that a type is stored as, or TN_NO_ELEMENT. */
static inline int tn_element_of(tn_dtype dtype)
{
    switch (dtype) {
    case TN_INT4:
    case TN_INT8: return TN_S8;
    case TN_BOOL:
    case TN_UINT4:
    case TN_UINT8: return TN_U8;
    case TN_INT16: return TN_S16;
    case TN_UINT16: return TN_U16;
    case TN_INT32: return TN_S32;
    case TN_UINT32: return TN_U32;
    case TN_INT48:
    case TN_INT64: return TN_S64;
    case TN_FLOAT32: return TN_F32;
    default: return TN_NO_ELEMENT;
    }
}

#endif
