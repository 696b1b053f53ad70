/* desc.json, which describes a test: a graph, its files, and what to expect. */
#ifndef TN_COMPAT_REFMODEL_DESC_H
#define TN_COMPAT_REFMODEL_DESC_H

#include <jansson.h>

#include "base/arena.h"

/* The caller releases *out_desc, a JSON object. Errors start with the path. */
tn_status tn_desc_read(const char *path, json_t **out_desc, tn_error *err);

typedef struct tn_text_list {
    const char **items;
    size_t count;
} tn_text_list;

/* Splits "a,b,c". */
tn_status tn_split_commas(tn_arena *arena, const char *text, tn_text_list *list, tn_error *err);
/* The strings under `key`, borrowed from `desc`. A missing key gives an empty list. */
tn_status tn_desc_list(tn_arena *arena, const json_t *desc, const char *key, tn_text_list *list,
                       tn_error *err);

/* TN_OK, TN_UNPREDICTABLE or TN_INVALID_MODEL. */
tn_status tn_desc_expected_outcome(const json_t *desc);
/* Whether the test's precision rule needs bounds beside the precise results. */
bool tn_desc_needs_bounds(const json_t *desc);

#endif
