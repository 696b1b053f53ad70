/* The pipeline: lower (which infers shapes), check, plan. */
#include "base/memory.h"
#include "ir/detach.h"
#include "ir/rewrite.h"
#include "lower/lite/lower.h"
#include "lower/versions/own_customs.h"
#include "model/intermediates.h"
#include "passes/tosa/constant_faults.h"
#include "passes/tosa/raise.h"
#include "tosa/check.h"

static tn_status check_bound_shapes(const tn_model *model, const tn_graph *entry,
                                    const tn_options *options, tn_error *err)
{
    for (size_t i = 0; i < options->input_shape_count; i++) {
        const tn_shape *shape = options->input_shapes[i];
        if (shape && i >= entry->input_count)
            return tn_fail(err, TN_BAD_ARGUMENT, "input %zu is given a shape; the model has %zu", i,
                           entry->input_count);
        if (shape && model->dialect == TN_DIALECT_TOSA && !model->format->bind &&
            !tn_shape_equal(shape, &entry->inputs[i]->shape))
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "input %zu is given the shape %s, and a TOSA graph fixes it at %s", i,
                           tn_shape_text(shape).text, tn_shape_text(&entry->inputs[i]->shape).text);
    }
    return TN_OK;
}

static bool has_variables(const tn_module *module)
{
    for (size_t i = 0; i < module->value_count; i++)
        if (module->values[i]->is_variable)
            return true;
    return false;
}

static tn_status lower_lite(tn_program *program, const tn_graph *entry, const tn_options *options,
                            tn_error *err)
{
    const tn_module *lite = program->model->module;
    if (has_variables(lite) &&
        !(program->variables = tn_alloc(lite->value_count, sizeof *program->variables)))
        return tn_fail_memory(err);
    const tn_shape **shapes = tn_alloc(entry->input_count, sizeof *shapes);
    if (!shapes)
        return tn_fail_memory(err);
    for (size_t i = 0; i < entry->input_count && i < options->input_shape_count; i++)
        shapes[i] = options->input_shapes[i];
    tn_lower_options how = {.rounding = options->rounding,
                            .entry = entry->id,
                            .input_shapes = shapes,
                            .custom_operators = options->custom_operators,
                            .out_variables = program->variables};
    tn_arena arena = {0};
    tn_status status = TN_OK;
    if (options->keep_intermediates)
        status = tn_choose_kept_tensors(lite, entry, true, options->keep_only_used, &arena,
                                        &how.kept, err);
    if (status == TN_OK)
        status = tn_lower_lite(lite, &how, &program->tosa, &program->source, err);
    if (status == TN_OK)
        program->interface = program->source->graphs[entry->id];
    if (status == TN_OK && options->keep_intermediates)
        status = tn_record_kept_tensors(program, how.kept, err);
    tn_arena_free(&arena);
    tn_free(shapes);
    return status;
}

/* Binding reads the file again, and the user may have given scales since it was first read. */
static void copy_scales(const tn_graph *from, tn_graph *to)
{
    for (size_t i = 0; i < from->input_count; i++)
        to->inputs[i]->quant = from->inputs[i]->quant;
    for (size_t i = 0; i < from->output_count; i++)
        to->outputs[i]->quant = from->outputs[i]->quant;
}

static tn_status lower(tn_program *program, const tn_options *options, tn_error *err)
{
    const tn_model *model = program->model;
    const tn_graph *entry;
    TN_TRY(tn_model_entry(model, options->signature, &entry, err));
    TN_TRY(check_bound_shapes(model, entry, options, err));
    if (model->dialect == TN_DIALECT_LITE)
        return lower_lite(program, entry, options, err);
    TN_TRY(options->input_shape_count && model->format->bind
               ? model->format->bind(model, options, &program->tosa, err)
               : tn_module_clone(tn_model_module(model, options->signature), &program->tosa, err));
    copy_scales(entry, program->tosa->graphs[0]);
    program->interface = program->tosa->graphs[0];
    tn_builder b;
    tn_builder_init(&b, program->tosa, err);
    tn_detach_descriptions(&b, model->mapping); /* those that binding has read */
    return b.status;
}

static tn_status check_and_plan(tn_program *program, tn_error *err)
{
    bool is_tosa = program->model->dialect == TN_DIALECT_TOSA;
    if (is_tosa) {
        TN_TRY(tn_require_contents(program->tosa, err));
        TN_TRY(tn_restore_own_customs(program->tosa, err));
    }
    TN_TRY(tn_tosa_check(program->tosa, NULL, NULL, err));
    if (is_tosa && !program->options.checked)
        TN_TRY(tn_find_constant_faults(program->tosa, &(tn_fault_search){0}, err));
    if (program->options.keep_intermediates && is_tosa)
        TN_TRY(tn_keep_tosa_tensors(program, err));
    if (program->options.engine == TN_ENGINE_REFERENCE) {
        tn_builder b;
        tn_builder_init(&b, program->tosa, err);
        tn_detach_constants(&b, program->model->mapping, NULL);
        return b.status;
    }
    if (is_tosa)
        TN_TRY(tn_raise_composites(program->tosa, program->options.checked, err));
    tn_firmware firmware = {program->options.caller_buffers, program->options.max_ram};
    tn_plan_options options = {.checked = program->options.checked,
                               .bf16 = program->options.precision == TN_PRECISION_BF16,
                               .iteration_limit = program->options.loop_limit,
                               .source = program->model->mapping,
                               .firmware = program->options.for_firmware ? &firmware : NULL};
    /* Otherwise the interface, the kept tensors or the emitter need the module as it is. */
    if (program->source && !program->kept && !options.firmware)
        return tn_plan_in_place(program->tosa, &options, &program->plan, err);
    return tn_plan_create(program->tosa, &options, &program->plan, err);
}

static tn_status make_program(const tn_model *model, const tn_options *options, bool only_lowers,
                              tn_program **out_program, tn_error *err)
{
    tn_program *program = *out_program = tn_alloc(1, sizeof *program);
    if (!program)
        return tn_fail_memory(err);
    atomic_init(&program->references, 1);
    program->model = tn_model_retain(model);
    tn_options *kept = &program->options;
    if (options)
        *kept = *options;
    if (!kept->max_memory)
        kept->max_memory = model->max_memory;
    tn_budget budget;
    tn_model_open_budget(model, kept->max_memory, &budget);
    tn_callers_mode mode;
    tn_round_to_nearest(&mode);
    tn_status status = tn_mapping_check(model->mapping, err);
    if (status == TN_OK)
        status = lower(program, kept, err);
    kept->signature = NULL;
    kept->input_shapes = NULL;
    kept->custom_operators = NULL;
    kept->input_shape_count = 0;
    kept->arena = (tn_arena){0};
    if (status == TN_OK && !only_lowers) {
        status = check_and_plan(program, err);
        tn_mapping_release_pages(model->mapping);
    }
    if (tn_mapping_check(model->mapping, err) != TN_OK) /* it may have changed meanwhile */
        status = err->status;
    tn_restore_mode(&mode);
    program->heap_bytes = tn_budget_held(&budget);
    if (tn_budget_close(&budget, status, err) == TN_OK)
        return TN_OK;
    tn_error_in_model(err, model);
    tn_program_release(program);
    *out_program = NULL;
    return err->status;
}

tn_status tn_program_lower(const tn_model *model, const tn_options *options,
                           tn_program **out_program, tn_error *err)
{
    return make_program(model, options, true, out_program, err);
}

tn_status tn_program_compile(const tn_model *model, const tn_options *options,
                             tn_program **out_program, tn_error *err)
{
    return make_program(model, options, false, out_program, err);
}

bool tn_program_has_state(const tn_program *program)
{
    return has_variables(program->tosa);
}

tn_program *tn_program_retain(const tn_program *program)
{
    tn_program *shared = (tn_program *)program;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void tn_program_release(tn_program *program)
{
    if (!program || atomic_fetch_sub(&program->references, 1) > 1)
        return;
    if (program->plan)
        tn_plan_free(program->plan);
    tn_free(program->variables);
    tn_module_free(program->source);
    tn_module_free(program->tosa);
    tn_model_release(program->model);
    tn_free(program);
}
