/* The names of a classifier's classes: one a line, or in a map from their numbers. */
#ifndef TN_TOOLS_LABELS_H
#define TN_TOOLS_LABELS_H

#include "base/arena.h"
#include "base/buffer.h"

typedef struct tn_label {
    const char *name;
    const char *written; /* with its number and any other names that the file gives it */
    size_t number;
} tn_label;

typedef struct tn_label_list {
    tn_label *items;
    size_t count, capacity;
} tn_label_list;

/* "2 crow" is a numbered name and "20 km/h" is not, which only the number of classes can show. So
 * this holds both readings of a file. Zeroed, it is empty. */
typedef struct tn_labels {
    tn_label_list lines; /* those that are not blank, each with its place among them all */
    tn_label_list numbered;
    const char *bare_name; /* a line without a number among those with one, or NULL */
    bool is_faint;         /* only a space parts the names from the numbers after them */
} tn_labels;

tn_status tn_labels_parse(tn_arena *arena, tn_bytes bytes, tn_labels *labels, tn_error *err);
/* Errors start with the path. */
tn_status tn_labels_read(tn_arena *arena, const char *path, tn_labels *labels, tn_error *err);

/* The classes that a model tells apart. */
typedef struct tn_classes {
    size_t count;
    const char **labels; /* NULL when it has none. A class that a map leaves out has "" */
    const char **written;
} tn_classes;

/* Fails with TN_BAD_ARGUMENT, and gives no labels, if they do not suit that many classes. */
tn_status tn_labels_for(tn_arena *arena, const tn_labels *labels, size_t class_count,
                        tn_classes *classes, tn_error *err);

#endif
