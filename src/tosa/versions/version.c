#include "tosa/versions/version.h"

#include <string.h>

static const struct {
    const char *name;
    const char *alias; /* drafts that share one are a group */
    tn_tosa_stamp stamp;
    bool is_release;
} versions[TN_V_COUNT] = {
    [TN_V_NONE] = {"unknown", ""},
    [TN_V0_22] = {"0.22", "0.22.0", {0, 22}, true},
    [TN_V0_23] = {"0.23", "0.23.0", {0, 23}, true},
    [TN_V0_24] = {"0.24", "0.24.0", {0, 24, 0, true}},
    [TN_V0_25] = {"0.25", "0.25.0", {0, 25, 0, true}},
    [TN_V0_30] = {"0.30", "0.30.0", {0, 30}, true},
    [TN_V0_40] = {"0.40", "0.40.0", {0, 40}, true},
    [TN_V0_50] = {"0.50", "0.50.0", {0, 50}, true},
    [TN_V0_60] = {"0.60", "0.60.0", {0, 60}, true},
    [TN_V0_70] = {"0.70", "0.70.0", {0, 70}, true},
    [TN_V0_80_0] = {"0.80.0", "0.80.0", {0, 80}, true},
    [TN_V0_80] = {"0.80", "0.80.1", {0, 80, 1}, true},
    [TN_V0_90_DRAFT] = {"0.90-draft", "0.90-draft", {0, 90, 0, true}},
    [TN_V0_90] = {"0.90", "0.90.0", {0, 90}, true},
    [TN_V0_100] = {"0.100-2024-02-05", "0.100", {0, 100, 0, true}},
    [TN_V0_100_UNION] = {"0.100-2024-02-22", "0.100", {0, 100, 0, true}},
    [TN_V0_100_BYTES] = {"0.100-2024-03-11", "0.100", {0, 100, 0, true}},
    [TN_V1_RC0] = {"1.0-rc0", "1.0.0-rc0", {1, 0, 0, true}, true},
    [TN_V1_TABLE_INPUT] = {"1.0-2024-08-06", "1.0-draft", {1, 0, 0, true}},
    [TN_V1_CONV_INPUTS] = {"1.0-2024-12-12", "1.0-draft", {1, 0, 0, true}},
    [TN_V1_RENUMBERED] = {"1.0-2025-01-13", "1.0-draft", {1, 0, 0, true}},
    [TN_V1_ROUNDING_MODE] = {"1.0-2025-01-21", "1.0-draft", {1, 0, 0, true}},
    [TN_V1_RESCALE_INPUTS] = {"1.0-2025-02-10", "1.0-draft", {1, 0, 0, true}},
    [TN_V1_POOL_INPUTS] = {"1.0-2025-02-14", "1.0-draft", {1, 0, 0, true}},
    [TN_V1_NO_YIELD] = {"1.0-2025-03-31", "1.0-draft", {1, 0, 0, true}},
    [TN_V1_0] = {"1.0", "1.0.0", {1, 0}, true},
    [TN_V1_1] = {"1.1", "1.1.0", {1, 1, 0, true}, true},
};

tn_tosa_version tn_tosa_oldest(tn_tosa_versions set)
{
    return set ? (tn_tosa_version)__builtin_ctz(set) : TN_V_NONE;
}

tn_tosa_version tn_tosa_newest(tn_tosa_versions set)
{
    return set ? (tn_tosa_version)(31 - __builtin_clz(set)) : TN_V_NONE;
}

tn_tosa_version tn_tosa_likeliest(tn_tosa_versions set)
{
    for (tn_tosa_version version = TN_V_COUNT - 1; version > TN_V_NONE; version--)
        if (set & tn_tosa_only(version) && versions[version].is_release)
            return version;
    return tn_tosa_newest(set);
}

const char *tn_tosa_version_name(tn_tosa_version version)
{
    return versions[version].name;
}

tn_status tn_tosa_parse_version(const char *text, tn_tosa_versions *out_set, tn_error *err)
{
    const char *name = text + (text[0] == 'v');
    *out_set = 0;
    for (tn_tosa_version version = TN_V0_22; version < TN_V_COUNT; version++)
        if (strcmp(name, versions[version].name) == 0 || strcmp(name, versions[version].alias) == 0)
            *out_set |= tn_tosa_only(version);
    if (*out_set)
        return TN_OK;
    return tn_fail(err, TN_BAD_ARGUMENT,
                   "\"%s\" is no TOSA version; give 0.22, 0.23, 0.24, 0.25, 0.30, 0.40, 0.50, "
                   "0.60, 0.70, 0.80, 0.90, 0.100, 1.0-rc0, 1.0-draft, 1.0 or 1.1",
                   text);
}

tn_tosa_stamp tn_tosa_stamp_of(tn_tosa_version version)
{
    return versions[version].stamp;
}

tn_tosa_versions tn_tosa_stamped_versions(tn_tosa_stamp stamp)
{
    /* Both "1.0.0 draft" and "1.1.0 draft" stayed on files from rc0 to beyond the final layout. */
    tn_tosa_versions drafts = stamp.is_draft ? tn_tosa_span(TN_V1_RC0, TN_V1_NO_YIELD) : 0;
    if (stamp.major == 1 && stamp.minor <= 1)
        return drafts | tn_tosa_only(stamp.minor == 1 ? TN_V1_1 : TN_V1_0);
    if (stamp.major >= 1)
        return tn_tosa_only(TN_V1_1);
    if (stamp.major < 0 || stamp.minor < 22)
        return 0;
    if (stamp.minor > 90)
        return tn_tosa_span(TN_V0_100, TN_V0_100_BYTES);
    if (stamp.minor == 90 && !stamp.is_draft)
        return tn_tosa_only(TN_V0_90);
    if (stamp.minor == 80 && stamp.patch > 0)
        return tn_tosa_only(TN_V0_80);
    tn_tosa_version version = TN_V0_22;
    while (versions[version].stamp.minor < stamp.minor)
        version++;
    return tn_tosa_only(version);
}

const tn_op *tn_tosa_any_op(int id)
{
    static const tn_op retired[] = {
        {TN_DIALECT_TOSA, TN_RETIRED_FULLY_CONNECTED, "FULLY_CONNECTED"},
        {TN_DIALECT_TOSA, TN_RETIRED_RELUN, "RELUN"},
        {TN_DIALECT_TOSA, TN_RETIRED_DIV_SHAPE, "DIV_SHAPE"},
        {TN_DIALECT_TOSA, TN_RETIRED_YIELD, "YIELD"},
    };
    return id < TN_TOSA_OP_COUNT ? tn_tosa_op((tn_tosa_id)id) : &retired[id - TN_TOSA_OP_COUNT];
}

/* Over the years attributes became inputs. Where an operator's rows overlap, files of that draft
 * exist in both forms. */
static const struct input_history {
    int id;
    size_t count;
    tn_tosa_version since, until;
} history[] = {
    {TN_TOSA_AVG_POOL2D, 1, 0, TN_V1_RESCALE_INPUTS},
    {TN_TOSA_AVG_POOL2D, 3, TN_V1_POOL_INPUTS},
    {TN_TOSA_CONV2D, 3, 0, TN_V1_TABLE_INPUT},
    {TN_TOSA_CONV2D, 5, TN_V1_CONV_INPUTS},
    {TN_TOSA_CONV3D, 3, 0, TN_V1_TABLE_INPUT},
    {TN_TOSA_CONV3D, 5, TN_V1_CONV_INPUTS},
    {TN_TOSA_DEPTHWISE_CONV2D, 3, 0, TN_V1_TABLE_INPUT},
    {TN_TOSA_DEPTHWISE_CONV2D, 5, TN_V1_CONV_INPUTS},
    {TN_TOSA_TRANSPOSE_CONV2D, 3, 0, TN_V1_TABLE_INPUT},
    {TN_TOSA_TRANSPOSE_CONV2D, 5, TN_V1_CONV_INPUTS},
    {TN_TOSA_MATMUL, 2, 0, TN_V1_CONV_INPUTS},
    {TN_TOSA_MATMUL, 4, TN_V1_CONV_INPUTS},
    {TN_TOSA_MUL, 2, 0, TN_V0_100_BYTES},
    {TN_TOSA_MUL, 3, TN_V0_100},
    {TN_TOSA_NEGATE, 1, 0, TN_V1_ROUNDING_MODE},
    {TN_TOSA_NEGATE, 3, TN_V1_ROUNDING_MODE},
    {TN_TOSA_TABLE, 2, 0, TN_V0_22},
    {TN_TOSA_TABLE, 1, TN_V0_23, TN_V1_RC0},
    {TN_TOSA_TABLE, 2, TN_V1_TABLE_INPUT},
    {TN_TOSA_TRANSPOSE, 2, 0, TN_V0_22},
    {TN_TOSA_TRANSPOSE, 1, TN_V0_23},
    {TN_TOSA_PAD, 2, 0, TN_V0_22},
    {TN_TOSA_PAD, 1, TN_V0_23, TN_V0_90_DRAFT},
    {TN_TOSA_PAD, 2, TN_V0_90_DRAFT, TN_V1_RESCALE_INPUTS},
    {TN_TOSA_PAD, 3, TN_V1_RESCALE_INPUTS},
    {TN_TOSA_RESHAPE, 1, 0, TN_V0_90_DRAFT},
    {TN_TOSA_RESHAPE, 2, TN_V0_90_DRAFT},
    {TN_TOSA_SLICE, 1, 0, TN_V0_90_DRAFT},
    {TN_TOSA_SLICE, 3, TN_V0_90_DRAFT},
    {TN_TOSA_TILE, 1, 0, TN_V0_90_DRAFT},
    {TN_TOSA_TILE, 2, TN_V0_90_DRAFT},
    {TN_TOSA_RESIZE, 1, 0, TN_V0_100_BYTES},
    {TN_TOSA_RESIZE, 4, TN_V0_100},
    {TN_TOSA_RESCALE, 1, 0, TN_V0_100_UNION},
    {TN_TOSA_RESCALE, 3, TN_V0_100, TN_V1_ROUNDING_MODE},
    {TN_TOSA_RESCALE, 5, TN_V1_RESCALE_INPUTS},
    {TN_TOSA_DIM, 1},
    {TN_RETIRED_FULLY_CONNECTED, 3},
    {TN_RETIRED_RELUN, 1},
    {TN_RETIRED_DIV_SHAPE, 2},
};

bool tn_tosa_took_inputs(int id, size_t count, tn_tosa_version version)
{
    bool has_history = false;
    for (const struct input_history *row = history; row < history + TN_COUNT_OF(history); row++) {
        if (row->id != id)
            continue;
        if (row->count == count && tn_tosa_within(version, row->since, row->until))
            return true;
        has_history = true;
    }
    return !has_history;
}

size_t tn_tosa_inputs_in(int id, tn_tosa_version version)
{
    size_t count = 0;
    for (const struct input_history *row = history; row < history + TN_COUNT_OF(history); row++)
        if (row->id == id && tn_tosa_within(version, row->since, row->until))
            count = row->count;
    return count;
}
