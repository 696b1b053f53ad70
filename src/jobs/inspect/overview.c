#include "jobs/inspect/overview.h"

tn_status tn_make_overview(const tn_model *model, const tn_options *options, tn_overview *overview,
                           tn_error *err)
{
    *overview = (tn_overview){.model = model};
    TN_TRY(tn_model_entry(model, options->signature, &overview->graph, err));
    const tn_module *module = tn_model_module(model, options->signature);
    if (tn_program_compile(model, options, &overview->program, &overview->obstacle) == TN_OK) {
        const tn_program *program = overview->program;
        overview->plan = tn_plan_summarise(program->plan);
        overview->graph = program->interface;
        module = program->source ? program->source : module;
    } else if (overview->obstacle.status == TN_NO_MEMORY) { /* which says nothing of the model */
        *err = overview->obstacle;
        return TN_NO_MEMORY;
    }
    return tn_summarise_module(module, &overview->arena, &overview->summary, err);
}

void tn_overview_free(tn_overview *overview)
{
    tn_arena_free(&overview->arena);
    tn_program_free(overview->program);
}
