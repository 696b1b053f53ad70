/* What can be said of a model, whether or not it can run. */
#ifndef TN_JOBS_INSPECT_OVERVIEW_H
#define TN_JOBS_INSPECT_OVERVIEW_H

#include "tools/summary.h"

typedef struct tn_overview {
    const tn_model *model;
    tn_program *program; /* NULL when the model cannot run */
    tn_error obstacle;
    const tn_graph *graph;
    tn_model_summary summary;
    tn_plan_summary plan;
    tn_arena arena;
} tn_overview;

/* `options` choose the fast engine. Free the overview whatever the result. */
tn_status tn_make_overview(const tn_model *model, const tn_options *options, tn_overview *overview,
                           tn_error *err);
void tn_overview_free(tn_overview *overview);

#endif
