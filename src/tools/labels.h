/* The names of a classifier's classes, one a line. */
#ifndef TN_TOOLS_LABELS_H
#define TN_TOOLS_LABELS_H

#include "base/arena.h"
#include "base/buffer.h"

/* A zeroed tn_labels is empty. */
typedef struct tn_labels {
    const char **lines; /* trimmed; blank ones included, except at the end */
    size_t line_count;
    const char **names; /* the lines that are not blank */
    size_t name_count;
} tn_labels;

/* Takes UTF-8, or UTF-16 with a byte-order mark, and any line ending. */
tn_status tn_labels_parse(tn_arena *arena, tn_bytes text, tn_labels *labels, tn_error *err);
/* Errors start with the path. */
tn_status tn_labels_read(tn_arena *arena, const char *path, tn_labels *labels, tn_error *err);

/* One name for each class, or NULL if the labels are for another number of classes. Blank lines
 * count only if they make the number right. */
const char *const *tn_labels_for(const tn_labels *labels, size_t class_count);

#endif
