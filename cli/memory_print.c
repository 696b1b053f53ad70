#include "memory_print.h"

#include "jobs/emit.h"
#include "plan/firmware/report.h"
#include "tools/listing.h"

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void describe_layer(tn_buffer *text, const tn_origin *origin)
{
    tn_buffer_printf(text, "%d", origin->index);
    tn_append_name(text, " (", or_empty(origin->op_name), ")");
}

static void describe_layers(tn_buffer *text, const tn_memory_step *step)
{
    bool several = step->last.index != step->first.index;
    tn_buffer_printf(text, several ? "nodes " : "node ");
    describe_layer(text, &step->first);
    if (several) {
        tn_buffer_printf(text, " to ");
        describe_layer(text, &step->last);
    }
}

static tn_status print_text(const tn_plan *plan, const tn_memory_report *report, tn_error *err)
{
    tn_buffer text = {0};
    tn_buffer_printf(
        &text, "RAM          %zu bytes: arena %zu, state %zu, and %d set aside for the stack\n",
        report->ram_bytes, report->arena_bytes, report->state_bytes, TN_STACK_ALLOWANCE);
    if (report->step_count) {
        tn_memory_step peak = tn_report_memory_step(plan, report->peak_step);
        tn_buffer_printf(&text, "Peak         at ");
        describe_layers(&text, &peak);
        tn_append_name(&text, ", making \"", or_empty(peak.last.layer_name), "\"\n");
    }
    tn_buffer_printf(&text,
                     "Lower bound  %zu bytes of arena, which are alive at the peak\n"
                     "Time         an estimated %.1f%% more than with whole layers\n"
                     "Least RAM    --max-ram %zu\n\n%10s  %-8s  %s\n",
                     report->lower_bound_bytes, 100 * report->slowdown, report->least_ram_bytes,
                     "Alive", "Runs", "Layers");
    for (size_t s = 0; s < report->step_count; s++) {
        tn_memory_step step = tn_report_memory_step(plan, s);
        tn_buffer_printf(&text, "%10zu  %-8s  ", step.live_bytes, step.manner);
        describe_layers(&text, &step);
        tn_buffer_printf(&text, "%s\n", s == report->peak_step ? "  <- peak" : "");
    }
    return cli_print_buffer(stdout, &text, err);
}

static json_t *step_json(const tn_plan *plan, size_t index)
{
    tn_memory_step step = tn_report_memory_step(plan, index);
    return json_pack("{si si so ss sI}", "first_node", step.first.index, "last_node",
                     step.last.index, "name", tn_json_text(or_empty(step.last.layer_name)), "runs",
                     step.manner, "live_bytes", (json_int_t)step.live_bytes);
}

static json_t *report_json(const tn_plan *plan, const tn_memory_report *report)
{
    json_t *steps = json_array();
    for (size_t s = 0; s < report->step_count; s++)
        json_array_append_new(steps, step_json(plan, s));
    /* clang-format off */
    return json_pack("{sI sI sI sI sI so? so}",
        "ram_bytes", (json_int_t)report->ram_bytes,
        "arena_bytes", (json_int_t)report->arena_bytes,
        "state_bytes", (json_int_t)report->state_bytes,
        "lower_bound_bytes", (json_int_t)report->lower_bound_bytes,
        "least_ram_bytes", (json_int_t)report->least_ram_bytes,
        "peak", report->step_count ? step_json(plan, report->peak_step) : NULL,
        "steps", steps);
    /* clang-format on */
}

tn_status cli_print_memory(const cli_args *args, const tn_model *model, const tn_options *options,
                           tn_error *err)
{
    tn_program *program;
    TN_TRY(tn_compile_for_firmware(model, options, &program, err));
    tn_memory_report report = tn_report_memory(program->plan);
    tn_status status = cli_flag(args, "json")
                           ? cli_print_json(report_json(program->plan, &report), err)
                           : print_text(program->plan, &report, err);
    tn_program_free(program);
    return status;
}
