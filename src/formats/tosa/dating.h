/* Works out which version wrote a .tosa file. Files up to 0.60 state none, and one draft stamp
 * covers many layouts, so each thing seen in the file rules out the versions that lack it. */
#ifndef TN_FORMATS_TOSA_DATING_H
#define TN_FORMATS_TOSA_DATING_H

#include "formats/flatbuffer.h"
#include "tosa/versions/version.h"

typedef struct tn_tosa_dating {
    tn_tosa_versions possible; /* never empty */
    /* 0, or those of `possible` in which the file means something else than in the others. Only
     * checking both readings can tell which holds. */
    tn_tosa_versions rivals;
    const char *dispute; /* what the readings differ in */
    char evidence[640];  /* "" when the stamp settles it */
} tn_tosa_dating;

/* Files before 0.25 have no identifier, so this looks at the structure too. */
bool tn_is_tosa_file(tn_bytes file);

/* `named` holds the versions that the user gave, which override the stamp; or is 0. */
tn_status tn_date_tosa(tn_bytes file, tn_tosa_versions named, tn_tosa_dating *out_dating,
                       tn_error *err);
/* Keeps only the versions in `set`, if that leaves some, and notes why. */
void tn_dating_narrow(tn_tosa_dating *dating, tn_tosa_versions set, const char *format, ...)
    TN_PRINTF(3, 4);

/* For people: "0.30", or "0.30 to 0.50". */
typedef struct tn_versions_label {
    char text[48];
} tn_versions_label;
tn_versions_label tn_versions_text(tn_tosa_versions set);

/* Whether a TABLE attribute holds int32 elements. 0.23 did, and so did Arm's Python writer until
 * 0.80.0, although the schema said int16. They show as values that all fit 16 bits. */
bool tn_table_is_int32(tn_fb_table attribute);
/* Whether a tensor's data is the name of a .npy file, as in 0.22. */
bool tn_names_npy_file(tn_bytes data);

#endif
