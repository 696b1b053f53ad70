/* TOSA's versions. Each is one layout of the .tosa file, with the rules of Arm's reference model
 * of that day. Drafts that moved a field count as versions too. */
#ifndef TN_TOSA_VERSIONS_VERSION_H
#define TN_TOSA_VERSIONS_VERSION_H

#include "tosa/ops.h"

typedef enum tn_tosa_version {
    TN_V_NONE,
    TN_V0_22,
    TN_V0_23,
    TN_V0_24,
    TN_V0_25,
    TN_V0_30,
    TN_V0_40,
    TN_V0_50,
    TN_V0_60,
    TN_V0_70,
    TN_V0_80_0,
    TN_V0_80,
    TN_V0_90_DRAFT,
    TN_V0_90,
    TN_V0_100,           /* fp8; RESIZE, RESCALE and MUL begin to take more inputs */
    TN_V0_100_UNION,     /* three attribute tables leave the union */
    TN_V0_100_BYTES,     /* CLAMP and PAD hold bytes; RESCALE loses its lists */
    TN_V1_RC0,           /* the 1.0 drafts start here, each named after what became new */
    TN_V1_TABLE_INPUT,   /* and nan_mode */
    TN_V1_CONV_INPUTS,   /* zero points */
    TN_V1_RENUMBERED,    /* operators, with one attribute table each */
    TN_V1_ROUNDING_MODE, /* in place of double_round */
    TN_V1_RESCALE_INPUTS,
    TN_V1_POOL_INPUTS,
    TN_V1_NO_YIELD,
    TN_V1_0, /* element types are renumbered */
    TN_V1_1,
    TN_V_COUNT
} tn_tosa_version;

/* A set of versions, one bit each. */
typedef uint32_t tn_tosa_versions;

/* From `since` to `until`, both included; TN_V_NONE leaves an end open. */
static inline tn_tosa_versions tn_tosa_span(tn_tosa_version since, tn_tosa_version until)
{
    return (UINT32_C(2) << (until ? until : TN_V_COUNT - 1)) - (UINT32_C(1) << (since ? since : 1));
}

static inline tn_tosa_versions tn_tosa_only(tn_tosa_version version)
{
    return UINT32_C(1) << version;
}

static inline bool tn_tosa_within(tn_tosa_version version, tn_tosa_version since,
                                  tn_tosa_version until)
{
    return version >= since && (!until || version <= until);
}

/* Each gives TN_V_NONE for an empty set. */
tn_tosa_version tn_tosa_oldest(tn_tosa_versions set);
tn_tosa_version tn_tosa_newest(tn_tosa_versions set);
/* The newest release in the set, or else its newest draft. */
tn_tosa_version tn_tosa_likeliest(tn_tosa_versions set);

/* As --tosa-version takes it: "0.30", "1.0-rc0". */
const char *tn_tosa_version_name(tn_tosa_version version);
/* The versions that a user's text names: "0.30", "v0.30.0", "1.0-draft". */
tn_status tn_tosa_parse_version(const char *text, tn_tosa_versions *out_set, tn_error *err);

/* The version that a file states. */
typedef struct tn_tosa_stamp {
    int64_t major, minor, patch;
    bool is_draft;
} tn_tosa_stamp;

tn_tosa_stamp tn_tosa_stamp_of(tn_tosa_version version);
/* The versions whose files may bear this stamp. Empty for one before 0.22. */
tn_tosa_versions tn_tosa_stamped_versions(tn_tosa_stamp stamp);

/* Operators that only old versions have. They occur between reading and upgrading, and between
 * downgrading and writing; no other stage meets them. Their ids follow the dialect's own. */
enum {
    TN_RETIRED_FULLY_CONNECTED = TN_TOSA_OP_COUNT,
    TN_RETIRED_RELUN,
    TN_RETIRED_DIV_SHAPE,
    TN_RETIRED_YIELD,
    TN_RETIRED_END
};

/* tn_tosa_op, for retired ids too. */
const tn_op *tn_tosa_any_op(int id);

/* Whether operator `id` took `count` inputs in `version`. True for an operator whose operands
 * never changed: the dialect's own rules judge those. */
bool tn_tosa_took_inputs(int id, size_t count, tn_tosa_version version);
/* How many it took, in the newest form that `version` knew; 0 if that never changed. */
size_t tn_tosa_inputs_in(int id, tn_tosa_version version);

#endif
