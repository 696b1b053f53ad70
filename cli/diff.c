#include <limits.h>
#include <string.h>

#include "diff_print.h"
#include "jobs/inspect/device_dump.h"
#include "jobs/timing.h"
#include "tools/nnpackage.h"
#include "tools/npy.h"

typedef struct side {
    cli_args args; /* with one value for each option that may have two */
    cli_runner runner;
    tn_trace trace;
} side;

typedef struct comparison {
    side sides[2];
    tn_device_dump dump;
    tn_partner *partners;
    const char *titles[2];
    tn_arena arena;
    tn_arena rows; /* of the run that was compared last */
} comparison;

enum {
    DEFAULT_RUNS_WITH_STATE = 10
};

static const char *const two_sided[] = {"engine", "rounding"};

/* `--engine a,b` and `--engine a --engine b` both give side 0 a, and side 1 b. */
static tn_status split_arguments(const cli_args *args, int which, tn_arena *arena, cli_args *own,
                                 tn_error *err)
{
    *own = *args;
    own->defers_io_quant = true;
    own->given = tn_arena_copy(arena, args->given, (size_t)args->given_count, sizeof *own->given);
    if (!own->given)
        return tn_fail_memory(err);
    for (size_t k = 0; k < TN_COUNT_OF(two_sided); k++) {
        const char *name = two_sided[k];
        const char *text = which ? cli_text(args, name) : cli_text_at(args, name, 0);
        const char *comma = text ? strchr(text, ',') : NULL;
        if (comma &&
            !(text = which ? comma + 1 : tn_arena_string(arena, text, (size_t)(comma - text))))
            return tn_fail_memory(err);
        for (int i = 0; i < own->given_count; i++)
            if (strcmp(own->given[i].option->name, name) == 0)
                own->given[i].value = text;
    }
    return TN_OK;
}

static bool sides_differ(const comparison *c)
{
    for (size_t k = 0; k < TN_COUNT_OF(two_sided); k++) {
        const char *first = cli_text(&c->sides[0].args, two_sided[k]);
        if (first && strcmp(first, cli_text(&c->sides[1].args, two_sided[k])) != 0)
            return true;
    }
    return false;
}

static tn_status run_side(comparison *c, int which, tn_error *err)
{
    side *s = &c->sides[which];
    cli_runner *runner = &s->runner;
    const char *rounding = cli_text(&s->args, "rounding");
    c->titles[which] = tn_arena_printf(&c->arena, "%s, %s engine%s%s", runner->model->path,
                                       runner->program->plan ? "fast" : "reference",
                                       rounding ? ", rounding " : "", rounding ? rounding : "");
    if (!c->titles[which])
        return tn_fail_memory(err);
    cli_runner_bind_inputs(runner);
    TN_TRY(cli_runner_run(runner, NULL, err));
    TN_TRY(tn_trace_run(runner->context, &runner->options, &s->trace, err));
    if (which == 0 && !(c->partners = TN_NEW(&c->arena, tn_partner, s->trace.count)))
        return tn_fail_memory(err);
    return TN_OK;
}

static tn_status pair_with_folder(comparison *c, const char *folder, tn_error *err)
{
    const cli_args *args = &c->sides[0].args;
    cli_runner *runner = &c->sides[0].runner;
    if (sides_differ(c))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "%s: is a folder of tensors, so --engine and --rounding take one value",
                       folder);
    TN_TRY(cli_apply_io_quant(args, runner->model, NULL, err));
    TN_TRY(tn_device_dump_open(folder, runner->model, runner->graph, &c->dump, err));
    TN_TRY(cli_runner_name_inputs(args, runner, err));
    for (size_t i = 0; i < runner->input_count; i++)
        if (!runner->inputs[i].path)
            runner->inputs[i].path = c->dump.by_id[runner->graph->inputs[i]->id].path;
    TN_TRY(cli_runner_compile(runner, err));
    TN_TRY(cli_runner_read_inputs(args, false, runner, err));
    TN_TRY(run_side(c, 0, err));
    c->titles[1] = folder;
    return tn_device_dump_read(&c->dump, &c->sides[0].trace, c->partners, err);
}

static bool has_quantised_input(const cli_runner *runner)
{
    for (size_t i = 0; i < runner->input_count; i++)
        if (tn_is_quantised(runner->graph->inputs[i]))
            return true;
    return false;
}

static tn_status compile_follower(const cli_runner *leader, cli_runner *follower, tn_error *err)
{
    for (size_t i = 0; i < follower->input_count; i++) {
        const tn_value *given =
            leader->graph->inputs[tn_paired_input(leader->graph, follower->graph, i)];
        if (tn_model_leaves_open(follower->model, follower->graph->inputs[i], &given->shape))
            TN_TRY(tn_options_bind(&follower->options, &follower->arena, i, &given->shape, err));
    }
    return cli_runner_compile(follower, err);
}

/* So that the error of quantising the input counts. Leaves `array` empty for any other file. */
static void take_float_file(tn_bytes file, const tn_value *tensor, const tn_input_options *options,
                            tn_array *array)
{
    tn_error ignored;
    tn_buffer notes = {0};
    if (!tn_is_npy(file) || tn_npy_parse(file, array, &ignored) != TN_OK ||
        !tn_dtype_is_float(array->dtype) ||
        !(tn_dtype_is_float(tensor->dtype) || tn_is_quantised(tensor)) ||
        tn_fit_values(array, tensor, options, &notes, &ignored) != TN_OK)
        tn_array_free(array);
    tn_buffer_free(&notes);
}

/* The leader reads the files, and the follower is given the same real numbers. */
static tn_status share_inputs(const cli_args *args, cli_runner *leader, cli_runner *follower,
                              tn_error *err)
{
    TN_TRY(cli_runner_name_inputs(args, leader, err));
    TN_TRY(cli_runner_compile(leader, err));
    TN_TRY(compile_follower(leader, follower, err));
    const tn_graph *from = leader->graph, *to = follower->graph;
    tn_input_options *options;
    TN_TRY(cli_options_for_files(args, leader, &options, err));
    for (size_t i = 0; i < to->input_count; i++) {
        size_t k = tn_paired_input(from, to, i);
        take_float_file(leader->inputs[k].file.bytes, to->inputs[i], &options[k],
                        &follower->inputs[i].array);
    }
    leader->invents_narrow_integers = true;
    TN_TRY(cli_runner_read_inputs(args, !cli_flag(args, "input"), leader, err));
    for (size_t i = 0; i < to->input_count; i++) {
        size_t k = tn_paired_input(from, to, i);
        tn_contents given = {from->inputs[k], leader->inputs[k].array.data};
        tn_array *array = &follower->inputs[i].array;
        if (!array->data && tn_convert_input(given, to->inputs[i], array, err) != TN_OK)
            return tn_error_in_model(err, follower->model);
    }
    return TN_OK;
}

static tn_status pair_with_model(const cli_args *args, comparison *c, tn_error *err)
{
    cli_runner *a = &c->sides[0].runner, *b = &c->sides[1].runner;
    TN_TRY(cli_runner_load(&c->sides[1].args, args->operands[args->operand_count - 1], b, err));
    TN_TRY(cli_apply_io_quant(args, a->model, b->model, err));
    if (args->operand_count == 1 && !sides_differ(c)) {
        if (cli_flag(args, "engine"))
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "both sides are the same; give a second model, a folder, two engines or "
                           "two roundings");
        b->options.engine = TN_ENGINE_REFERENCE;
    }
    if (a->input_count != b->input_count)
        return tn_fail(err, TN_BAD_ARGUMENT, "the models take %zu and %zu inputs, wanted as many",
                       a->input_count, b->input_count);
    bool b_leads = has_quantised_input(b) && !has_quantised_input(a);
    TN_TRY(share_inputs(args, b_leads ? b : a, b_leads ? a : b, err));
    TN_TRY(run_side(c, 0, err));
    TN_TRY(run_side(c, 1, err));
    if (!cli_flag(args, "input") && a->input_count)
        fputs("the inputs are random; -i gives real ones\n", stderr);
    return tn_pair_traces(&c->sides[0].trace, &c->sides[1].trace, c->partners, err);
}

static tn_status read_rules(const cli_args *args, tn_diff_rules *rules, tn_error *err)
{
    *rules = (tn_diff_rules){{0, TN_DEFAULT_FLOAT_TOLERANCE},
                             cli_flag(args, "min-snr"),
                             TN_DEFAULT_MIN_SNR_DB,
                             !cli_flag(args, "tolerance")};
    TN_TRY(cli_integer(args, "steps", 0, INT_MAX - 1, &rules->tolerance.steps, err));
    TN_TRY(cli_real(args, "tolerance", 0, 1, &rules->tolerance.fraction, err));
    return cli_real(args, "min-snr", -1000, 1000, &rules->min_snr_db, err);
}

/* A fault in what a model stores shows only in a later run. */
static tn_status compare_runs(comparison *c, int runs, tn_diff_rules rules, tn_diff *diff,
                              tn_error *err)
{
    for (int run = 1;; run++) {
        tn_arena_free(&c->rows);
        TN_TRY(tn_diff_layers(&c->sides[0].trace, c->partners, rules, &c->rows, diff, err));
        diff->run = run;
        if (diff->parted || !diff->paired_layers || run == runs)
            return TN_OK;
        for (side *s = c->sides; s < c->sides + 2; s++)
            if (cli_runner_run(&s->runner, NULL, err) != TN_OK ||
                tn_trace_next_run(s->runner.context, &s->trace, err) != TN_OK)
                return tn_error_within(err, "run %d (--runs sets how many)", run + 1);
    }
}

static tn_status count_runs(const cli_args *args, const comparison *c, int *runs, tn_error *err)
{
    const tn_program *a = c->sides[0].runner.program, *b = c->sides[1].runner.program;
    *runs = b && (tn_program_has_state(a) || tn_program_has_state(b)) ? DEFAULT_RUNS_WITH_STATE : 1;
    TN_TRY(cli_integer(args, "runs", 1, INT_MAX, runs, err));
    if (!b && *runs > 1)
        return tn_fail(err, TN_BAD_ARGUMENT, "a folder holds one run, so --runs must be 1");
    return TN_OK;
}

static tn_status compare(const cli_args *args, comparison *c, tn_error *err)
{
    tn_diff_rules rules;
    TN_TRY(read_rules(args, &rules, err));
    for (int which = 0; which < 2; which++)
        TN_TRY(split_arguments(args, which, &c->arena, &c->sides[which].args, err));
    TN_TRY(cli_runner_load(&c->sides[0].args, args->operands[0], &c->sides[0].runner, err));
    const char *other = args->operands[args->operand_count - 1];
    bool is_dump = tn_is_folder(other) && !tn_is_nnpackage_folder(other);
    TN_TRY(is_dump ? pair_with_folder(c, other, err) : pair_with_model(args, c, err));

    tn_diff diff;
    int runs;
    TN_TRY(count_runs(args, c, &runs, err));
    TN_TRY(compare_runs(c, runs, rules, &diff, err));
    if (!diff.paired_layers)
        return tn_fail(err, TN_BAD_ARGUMENT, "%s: %s", other,
                       is_dump ? "has no file for a layer of the model; name each after its "
                                 "tensor, or tensor-<index>, with .npy or .bin"
                               : "has no layer that can be paired with one of the first model");
    TN_TRY(cli_print_buffer(stderr, &c->dump.notes, err));
    TN_TRY(cli_flag(args, "json") ? cli_print_json(cli_diff_json(&diff, c->titles), err)
                                  : cli_print_diff(&diff, c->titles, err));
    /* The status of diff(1), with no message. */
    *err = (tn_error){diff.parted ? TN_UNPREDICTABLE : TN_OK};
    return err->status;
}

static tn_status run_diff(const cli_args *args, tn_error *err)
{
    comparison c = {0};
    tn_status status = compare(args, &c, err);
    for (int which = 0; which < 2; which++) {
        status = cli_runner_explain(&c.sides[which].runner, status, err);
        tn_trace_free(&c.sides[which].trace);
        cli_runner_close(&c.sides[which].runner);
    }
    tn_device_dump_close(&c.dump);
    tn_arena_free(&c.arena);
    tn_arena_free(&c.rows);
    return status;
}

const cli_command cli_diff = {
    .name = "diff",
    .summary = "Find the first layer at which two runs part",
    .operands = "MODEL [MODEL|FOLDER]",
    .min_operands = 1,
    .max_operands = 2,
    .options =
        (const cli_option[]){
            CLI_INPUT_OPTIONS,
            {"steps", 0, "N", "By how much integers may differ (default 0)"},
            {"tolerance", 0, "FRACTION",
             "The same for floats, of a tensor's largest (default 1e-4)"},
            {"min-snr", 0, "DB",
             "Judge layers by signal-to-noise ratio instead, as is done\n"
             "at 20 dB between a quantised and a float model"},
            {"runs", 0, "N", "How many runs to compare (default 1, or 10 for a model with state)"},
            CLI_JSON_OPTION,
            CLI_ENGINE_OPTIONS,
            CLI_MODEL_OPTIONS,
            {0},
        },
    .examples = "tenon diff float.tflite int8.tflite -i photo.npy\n"
                "tenon diff model.tflite device-dump/ --rounding micro\n"
                "tenon diff model.tflite --rounding tensorflow,litert\n"
                "tenon diff model.tosa --engine fast,reference --json\n",
    .run = run_diff,
};
