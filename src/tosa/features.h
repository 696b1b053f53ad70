/* What a TOSA implementation may offer, and a graph may need: a version, a level, profiles and
 * extensions. */
#ifndef TN_TOSA_FEATURES_H
#define TN_TOSA_FEATURES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef enum tn_tosa_spec {
    TN_SPEC_SUPERSET, /* Tenon's own dialect, which has no levels, profiles or extensions */
    TN_SPEC_1_0,
    TN_SPEC_1_1
} tn_tosa_spec;

typedef enum tn_tosa_level {
    TN_LEVEL_NONE,
    TN_LEVEL_8K
} tn_tosa_level;

/* A set of profiles and extensions. */
typedef uint32_t tn_tosa_features;
enum {
    TN_PRO_INT = 1 << 0,
    TN_PRO_FP = 1 << 1,
    TN_EXT_INT16 = 1 << 2,
    TN_EXT_INT4 = 1 << 3,
    TN_EXT_BF16 = 1 << 4,
    TN_EXT_FP8E4M3 = 1 << 5,
    TN_EXT_FP8E5M2 = 1 << 6,
    TN_EXT_FFT = 1 << 7,
    TN_EXT_VARIABLE = 1 << 8,
    TN_EXT_CONTROLFLOW = 1 << 9,
    TN_EXT_DYNAMIC = 1 << 10,
    TN_EXT_DOUBLEROUND = 1 << 11,
    TN_EXT_INEXACTROUND = 1 << 12,
    TN_EXT_INT64 = 1 << 13,
    TN_EXT_SHAPE = 1 << 14,
    TN_EXT_MX_COMMON = 1 << 15,
    TN_EXT_MX_FP4E2M1 = 1 << 16,
    TN_EXT_MX_FP6E2M3 = 1 << 17,
    TN_EXT_MX_FP6E3M2 = 1 << 18,
    TN_EXT_MX_FP8E4M3 = 1 << 19,
    TN_EXT_MX_FP8E5M2 = 1 << 20,
    TN_EXT_MX_INT8 = 1 << 21,
    TN_EXT_MXFP_CONV = 1 << 22,

    TN_FEATURE_COUNT = 23,
    TN_PROFILES = TN_PRO_INT | TN_PRO_FP,
    TN_ALL_FEATURES = (1 << TN_FEATURE_COUNT) - 1
};

/* The specification's name, such as "EXT-INT16", of the feature 1 << index. */
const char *tn_tosa_feature_name(int index);
/* The feature of a name in any case, with "-" or "_", with or without its prefix; 0 if none. */
tn_tosa_features tn_tosa_feature_named(const char *name, size_t length);

/* Adds the features of a list with commas to *features. */
tn_status tn_tosa_parse_features(const char *list, tn_tosa_features *features, tn_error *err);

/* For messages: "PRO-INT, EXT-INT16". */
typedef struct tn_features_label {
    char text[TN_FEATURE_COUNT * 18];
} tn_features_label;
tn_features_label tn_tosa_features_text(tn_tosa_features features);

typedef enum tn_level_limit {
    TN_LEVEL_RANK,
    TN_LEVEL_KERNEL,
    TN_LEVEL_STRIDE,
    TN_LEVEL_SCALE,
    TN_LEVEL_LOG2_SIZE,
    TN_LEVEL_NESTING,
    TN_LEVEL_TENSOR_LIST_SIZE,
    TN_LEVEL_SHAPE_LEN
} tn_level_limit;

int64_t tn_level_maximum(tn_tosa_level level, tn_level_limit limit);
const char *tn_level_limit_name(tn_level_limit limit); /* "MAX_RANK" */
const char *tn_level_name(tn_tosa_level level);        /* "none" or "8K" */

#endif
