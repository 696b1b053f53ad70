/* The figures that describe a model, whether or not it can run. */
#ifndef TN_TOOLS_SUMMARY_H
#define TN_TOOLS_SUMMARY_H

#include "model/model.h"

typedef struct tn_operator_count {
    const char *name;
    size_t count;
} tn_operator_count;

typedef struct tn_model_summary {
    tn_operator_count *operators; /* the commonest first */
    size_t operator_kinds, node_count;
    uint64_t multiply_adds; /* in convolutions and matrix products, counting each graph once */
    uint64_t weight_bytes;  /* constants, with shared ones counted once */
} tn_model_summary;

double tn_node_multiply_adds(const tn_node *node);

tn_status tn_summarise_module(const tn_module *module, tn_arena *arena, tn_model_summary *summary,
                              tn_error *err);

#endif
