/* Shapes are plain values. Every dimension is known; 0 means an empty tensor. */
#ifndef TN_IR_SHAPE_H
#define TN_IR_SHAPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/limits.h"

typedef struct tn_shape {
    int rank;
    int64_t dims[TN_MAX_RANK];
} tn_shape;

/* TN_SHAPE_OF(1, height, width, 3). A zeroed tn_shape is that of a scalar. */
#define TN_SHAPE_OF(...)                                                                           \
    ((tn_shape){(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}})

/* The product of dims[begin..end), or -1 if one is negative or the product overflows. */
int64_t tn_shape_span(const tn_shape *shape, int begin, int end);
int64_t tn_shape_count(const tn_shape *shape);
bool tn_shape_equal(const tn_shape *a, const tn_shape *b);

/* NumPy's rule, aligning the last axes. Returns false if the shapes do not fit together. */
bool tn_shape_broadcast(const tn_shape *a, const tn_shape *b, tn_shape *result);

/* For messages: printf("%s", tn_shape_text(&shape).text) gives "[1, 96, 96, 3]". */
typedef struct tn_shape_label {
    char text[128];
} tn_shape_label;
tn_shape_label tn_shape_text(const tn_shape *shape);
tn_shape_label tn_list_text(const int64_t *items, size_t count);

#endif
