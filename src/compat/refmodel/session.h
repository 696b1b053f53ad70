/* One test on its way through an engine. Private to this folder. */
#ifndef TN_COMPAT_REFMODEL_SESSION_H
#define TN_COMPAT_REFMODEL_SESSION_H

#include "compat/refmodel/tensor_files.h"
#include "compat/refmodel/test_case.h"

typedef struct tn_session {
    const tn_refmodel_options *options;
    tn_test_case test;
    tn_model *model;
    tn_program *program;
    tn_executor *executor; /* this or the interpreter */
    tn_interpreter *interpreter;
    void **inputs;        /* in the graph's order */
    tn_file_set *results; /* that written files join; NULL while each stands alone */
} tn_session;

/* Judges the model by its own version's rules, and makes session->program of it (judge.c). */
tn_status tn_session_compile(tn_session *session, tn_engine engine, tn_error *err);
/* Judges it again with the shapes among session->inputs, as the models before 1.0 did. */
tn_status tn_session_judge_shapes(tn_session *session, tn_error *err);

/* A value's elements, and the scales that follow them if it is block-scaled (values.c). */
typedef struct tn_value_part {
    tn_tensor_form form;
    size_t offset, bytes;
    const char *file_suffix;
} tn_value_part;

size_t tn_value_parts(const tn_session *session, const tn_value *value, tn_value_part parts[2]);
tn_status tn_read_value(tn_session *session, const char *path, const tn_value *value, void *data,
                        tn_error *err);
/* `prefix` goes before the file's name. Makes the folder if need be. */
tn_status tn_write_value(tn_session *session, const char *path, const char *prefix,
                         const tn_value *value, const void *data, tn_error *err);

/* The log (log.c). Topic 0 is for warnings, which are always written. */
void tn_session_log(const tn_session *session, unsigned topic, const char *format, ...)
    TN_PRINTF(3, 4);
void tn_log_value(const tn_session *session, unsigned topic, const char *role,
                  const tn_value *value);
void tn_log_node(const tn_session *session, unsigned topic, const tn_graph *graph,
                 const tn_node *node);
void tn_log_operators(const tn_session *session);
/* Lists what each operator gave, and saves it under intermediates/ in the output folder. */
tn_status tn_dump_intermediates(tn_session *session, tn_error *err);

#endif
