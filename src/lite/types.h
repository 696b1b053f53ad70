/* The element types of TFLite and Circle files, and their codes in each. */
#ifndef TN_LITE_TYPES_H
#define TN_LITE_TYPES_H

#include "base/dtype.h"

typedef enum tn_lite_format {
    TN_LITE_FORMAT_TFLITE,
    TN_LITE_FORMAT_CIRCLE
} tn_lite_format;

enum {
    TN_NO_TYPE_CODE = 1000
};

typedef struct tn_lite_type {
    const char *name; /* the schemas' */
    tn_dtype dtype;   /* of the value that holds it; TN_OPAQUE if Tenon does not compute on it */
    int bits;         /* of one element in the file; 0 if elements have no fixed size */
    int codes[2];     /* by tn_lite_format; TN_NO_TYPE_CODE where the schema lacks the type */
} tn_lite_type;

/* Each gives NULL when there is none. TN_OPAQUE stands for several types, so it has none. */
const tn_lite_type *tn_lite_type_of_code(tn_lite_format format, int64_t code);
const tn_lite_type *tn_lite_type_of_dtype(tn_dtype dtype);

/* The type that an attribute such as output_type names, or TN_DTYPE_NONE. */
tn_dtype tn_lite_dtype_of_code(int64_t code);

#endif
