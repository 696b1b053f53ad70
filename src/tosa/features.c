#include "tosa/features.h"

#include <stdio.h>
#include <string.h>

enum {
    PREFIX_LENGTH = 4
};

static const char *const feature_names[TN_FEATURE_COUNT] = {
    "PRO-INT",        "PRO-FP",          "EXT-INT16",        "EXT-INT4",       "EXT-BF16",
    "EXT-FP8E4M3",    "EXT-FP8E5M2",     "EXT-FFT",          "EXT-VARIABLE",   "EXT-CONTROLFLOW",
    "EXT-DYNAMIC",    "EXT-DOUBLEROUND", "EXT-INEXACTROUND", "EXT-INT64",      "EXT-SHAPE",
    "EXT-MX-COMMON",  "EXT-MX-FP4E2M1",  "EXT-MX-FP6E2M3",   "EXT-MX-FP6E3M2", "EXT-MX-FP8E4M3",
    "EXT-MX-FP8E5M2", "EXT-MX-INT8",     "EXT-MXFP-CONV",
};

static const struct {
    const char *name;
    int64_t at_none, at_8k;
} limits[] = {
    [TN_LEVEL_RANK] = {"MAX_RANK", 32, 6},
    [TN_LEVEL_KERNEL] = {"MAX_KERNEL", INT32_MAX, 8192},
    [TN_LEVEL_STRIDE] = {"MAX_STRIDE", INT32_MAX, 8192},
    [TN_LEVEL_SCALE] = {"MAX_SCALE", 2048, 256},
    [TN_LEVEL_LOG2_SIZE] = {"MAX_LOG2_SIZE", 63, 31},
    [TN_LEVEL_NESTING] = {"MAX_NESTING", 256, 6},
    [TN_LEVEL_TENSOR_LIST_SIZE] = {"MAX_TENSOR_LIST_SIZE", 256, 64},
    [TN_LEVEL_SHAPE_LEN] = {"MAX_SHAPE_LEN", 64, 16},
};

const char *tn_tosa_feature_name(int index)
{
    return feature_names[index];
}

static bool spells(const char *text, size_t length, const char *name)
{
    if (strlen(name) != length)
        return false;
    for (size_t i = 0; i < length; i++) {
        bool lower = text[i] >= 'a' && text[i] <= 'z';
        if (name[i] != (text[i] == '_' ? '-' : lower ? text[i] - 'a' + 'A' : text[i]))
            return false;
    }
    return true;
}

tn_tosa_features tn_tosa_feature_named(const char *name, size_t length)
{
    for (int index = 0; index < TN_FEATURE_COUNT; index++)
        if (spells(name, length, feature_names[index]) ||
            spells(name, length, feature_names[index] + PREFIX_LENGTH))
            return 1u << index;
    return 0;
}

tn_features_label tn_tosa_features_text(tn_tosa_features features)
{
    tn_features_label label = {""};
    size_t used = 0;
    for (int index = 0; index < TN_FEATURE_COUNT; index++)
        if (features >> index & 1)
            used += (size_t)snprintf(label.text + used, sizeof label.text - used, "%s%s",
                                     used ? ", " : "", feature_names[index]);
    return label;
}

int64_t tn_level_maximum(tn_tosa_level level, tn_level_limit limit)
{
    return level == TN_LEVEL_8K ? limits[limit].at_8k : limits[limit].at_none;
}

const char *tn_level_limit_name(tn_level_limit limit)
{
    return limits[limit].name;
}

const char *tn_level_name(tn_tosa_level level)
{
    return level == TN_LEVEL_8K ? "8K" : "none";
}

tn_status tn_tosa_parse_features(const char *list, tn_tosa_features *features, tn_error *err)
{
    do {
        list += strspn(list, " ");
        size_t length = strcspn(list, ",");
        tn_tosa_features feature = tn_tosa_feature_named(list, length);
        if (!feature)
            return tn_fail(err, TN_BAD_ARGUMENT, "found '%.*s', wanted some of %s", (int)length,
                           list, tn_tosa_features_text(TN_ALL_FEATURES).text);
        *features |= feature;
        list += length;
    } while (*list++);
    return TN_OK;
}
