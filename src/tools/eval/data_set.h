/* Labelled samples for a classifier. docs/inspecting.md gives the forms. */
#ifndef TN_TOOLS_EVAL_DATA_SET_H
#define TN_TOOLS_EVAL_DATA_SET_H

#include "api/api.h"
#include "tools/inputs.h"

/* The classes that a model tells apart. */
typedef struct tn_classes {
    size_t count;
    const char *const *labels; /* NULL when it has none */
} tn_classes;

typedef struct tn_sample {
    const char *path; /* NULL for a row of the arrays */
    uint32_t truth;
} tn_sample;

/* Zeroed, it is empty. */
typedef struct tn_data_set {
    const char *path;
    tn_sample *samples;
    size_t count, capacity;
    const char *
        *class_names; /* the labels, or else the folders' names; NULL for a class with none */
    tn_array *arrays; /* of an .npz: one for each input, with a row for each sample */
    size_t array_count;
    tn_buffer notes; /* lines that say what was assumed */
    tn_arena arena;
} tn_data_set;

/* Both fill a zeroed data set, which is to be freed whatever the result. `names` is NULL, or says
 * which arrays hold the inputs and the classes: "x,y". */
tn_status tn_data_set_from_folder(const char *path, const tn_graph *graph, tn_classes classes,
                                  tn_data_set *set, tn_error *err);
tn_status tn_data_set_from_npz(const char *path, const char *names, const tn_graph *graph,
                               tn_classes classes, tn_data_set *set, tn_error *err);
void tn_data_set_free(tn_data_set *set);

/* One input of one sample. Any thread may call it. Errors name the sample. Free the array whatever
 * the result. */
tn_status tn_data_set_read(const tn_data_set *set, size_t sample, size_t input,
                           const tn_value *tensor, const tn_normalisation *pixels, tn_array *array,
                           tn_buffer *notes, tn_error *err);
/* Puts the sample's file or row before the message, and returns its status. */
tn_status tn_error_in_sample(tn_error *err, const tn_data_set *set, size_t sample);

/* For the two forms. */
tn_status tn_data_set_start(const char *path, tn_classes classes, tn_data_set *set, tn_error *err);
tn_status tn_data_set_add(tn_data_set *set, const char *path, size_t truth, tn_error *err);

#endif
