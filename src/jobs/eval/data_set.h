/* Labelled samples for a classifier. docs/inspecting.md gives the forms. */
#ifndef TN_JOBS_EVAL_DATA_SET_H
#define TN_JOBS_EVAL_DATA_SET_H

#include "model/model.h"
#include "tools/inputs.h"
#include "tools/labels.h"

typedef struct tn_labelled_sample {
    const char *path; /* NULL for a row of the arrays */
    uint32_t truth;
} tn_labelled_sample;

/* Zeroed, it is empty. */
typedef struct tn_data_set {
    int offset; /* added to each class that is given as a number */
    bool has_offset;
    bool is_numbered; /* its classes were given as numbers */
    const char *path;
    tn_labelled_sample *samples;
    size_t count, capacity;
    const char *
        *class_names; /* the labels, or else the folders' names; NULL for a class with none */
    tn_array *arrays; /* of an .npz: one for each input, with a row for each sample */
    size_t array_count;
    tn_buffer notes; /* lines that say what was assumed */
    tn_arena arena;
} tn_data_set;

/* Both fill a data set that is zeroed but for its offset. Free it whatever the result. `names` is
 * NULL, or says which arrays hold the inputs and the classes: "x,y". */
tn_status tn_data_set_from_folder(const char *path, const tn_graph *graph, tn_classes classes,
                                  tn_data_set *set, tn_error *err);
tn_status tn_data_set_from_npz(const char *path, const char *names, const tn_graph *graph,
                               tn_classes classes, tn_data_set *set, tn_error *err);
void tn_data_set_free(tn_data_set *set);

/* One input of one sample. Any thread may call it. Errors name the sample. Free the array whatever
 * the result. */
tn_status tn_data_set_read(const tn_data_set *set, size_t sample, size_t input,
                           const tn_value *tensor, const tn_input_options *options, tn_array *array,
                           tn_buffer *notes, tn_error *err);
/* Puts the sample's file or row before the message, and returns its status. */
tn_status tn_error_in_sample(tn_error *err, const tn_data_set *set, size_t sample);

/* For the two forms. */
tn_status tn_data_set_start(const char *path, tn_classes classes, tn_data_set *set, tn_error *err);
tn_status tn_data_set_add(tn_data_set *set, const char *path, size_t truth, tn_error *err);
/* Adds the offset. False if the model has no such class. */
bool tn_class_of_number(const tn_data_set *set, double number, size_t class_count, size_t *truth);

/* The names by which a data set knows its classes: sorted, and each once. */
typedef struct tn_class_names {
    const char **items;
    size_t count;
    const char *noun, *within; /* for messages: what has such a name, and what to put before one */
} tn_class_names;

/* `class_of` has a place for each name. */
tn_status tn_match_class_names(tn_data_set *set, tn_classes classes, const tn_class_names *names,
                               size_t *class_of, tn_error *err);

#endif
