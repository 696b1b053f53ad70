#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "cli.h"
#include "jobs/timing.h"
#include "kernels/peak.h"

typedef struct timings {
    double load;
    uint64_t peak_bytes; /* 0 where the system does not say */
    tn_timings taken;    /* without steps unless --layers is given */
    tn_peak peak;        /* of one core, with --layers */
    int threads;
    tn_plan_summary plan;
} timings;

/* getrusage would count the parent's memory too, from before the exec. */
static uint64_t peak_resident_bytes(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return 0;
    uint64_t bytes = 0;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, "VmHWM:", 6) == 0)
            bytes = strtoull(line + 6, NULL, 10) * 1024;
    fclose(status);
    return bytes;
}

static double share_of_peak(const timings *t, tn_step_summary step, double seconds)
{
    double most = (step.floats ? t->peak.floats : t->peak.integers) * t->threads * seconds;
    return most > 0 ? (double)step.multiply_adds / most : 0;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void print_steps(const tn_plan *plan, const timings *t)
{
    double total = 0;
    for (size_t i = 0; i < t->plan.step_count; i++)
        total += t->taken.steps[i];
    printf("peak     %.1f GMAC/s in fp32 and %.1f in int16, for each thread\n",
           t->peak.floats * 1e-9, t->peak.integers * 1e-9);
    printf("\n%5s  %-20s %-28s %9s %6s %8s %7s %7s  %s\n", "node", "operator", "kernel", "mean",
           "share", "MACs", "GMAC/s", "of peak", "layer");
    for (size_t i = 0; i < t->plan.step_count; i++) {
        tn_step_summary step = tn_plan_summarise_step(plan, i);
        cli_print(stdout, "%5d  %-20s %-28s %9s %5.1f%% ", step.origin.index,
                  or_empty(step.origin.op_name), step.kernel,
                  cli_seconds_text(t->taken.steps[i]).text,
                  total > 0 ? 100 * t->taken.steps[i] / total : 0);
        if (step.multiply_adds && t->taken.steps[i] > 0)
            printf("%8s %7.1f %6.0f%%", cli_count_text(step.multiply_adds).text,
                   (double)step.multiply_adds / t->taken.steps[i] * 1e-9,
                   100 * share_of_peak(t, step, t->taken.steps[i]));
        else
            printf("%24s", "");
        cli_print(stdout, "  %.40s\n", or_empty(step.origin.layer_name));
    }
}

static void print_text(const tn_program *program, const timings *t)
{
    printf("median   %s  (%zu runs; fastest %s, 90th percentile %s)\n",
           cli_seconds_text(tn_median_seconds(&t->taken)).text, t->taken.run_count,
           cli_seconds_text(t->taken.runs[0]).text,
           cli_seconds_text(t->taken.runs[t->taken.run_count * 9 / 10]).text);
    printf("load     %s  (file to first result)\n", cli_seconds_text(t->load).text);
    if (t->peak_bytes)
        printf("process  %s resident at its peak\n", cli_bytes_text(t->peak_bytes).text);
    if (!program->plan) {
        printf("engine   reference\n");
        return;
    }
    printf("memory   %s arena, %s packed weights\n", cli_bytes_text(t->plan.arena_bytes).text,
           cli_bytes_text(t->plan.packed_bytes).text);
    printf("engine   fast, %s, %d thread%s\n", t->plan.isa, t->threads, t->threads == 1 ? "" : "s");
    if (t->taken.steps)
        print_steps(program->plan, t);
}

static json_t *steps_json(const tn_plan *plan, const timings *t)
{
    json_t *steps = json_array();
    for (size_t i = 0; i < t->plan.step_count; i++) {
        tn_step_summary step = tn_plan_summarise_step(plan, i);
        json_array_append_new(
            steps, json_pack("{si so so ss sf sI sf}", "node", step.origin.index, "operator",
                             tn_json_text(or_empty(step.origin.op_name)), "name",
                             tn_json_text(or_empty(step.origin.layer_name)), "kernel", step.kernel,
                             "mean_us", t->taken.steps[i] * 1e6, "multiply_adds",
                             (json_int_t)step.multiply_adds, "share_of_peak",
                             share_of_peak(t, step, t->taken.steps[i])));
    }
    return steps;
}

static json_t *timings_json(const tn_program *program, const timings *t)
{
    const tn_plan *plan = program->plan;
    /* clang-format off */
    return json_pack("{sf sf sI sf so? so? so? ss ss? si so* so*}",
        "median_us", tn_median_seconds(&t->taken) * 1e6,
        "min_us", t->taken.runs[0] * 1e6,
        "runs", (json_int_t)t->taken.run_count,
        "load_us", t->load * 1e6,
        "arena_bytes", plan ? json_integer((json_int_t)t->plan.arena_bytes) : NULL,
        "packed_bytes", plan ? json_integer((json_int_t)t->plan.packed_bytes) : NULL,
        "peak_resident_bytes", t->peak_bytes ? json_integer((json_int_t)t->peak_bytes) : NULL,
        "engine", plan ? "fast" : "reference",
        "isa", t->plan.isa,
        "threads", t->threads,
        "peak_gmacs", t->taken.steps ? json_pack("{sf sf}", "fp32", t->peak.floats * 1e-9,
                                           "int16", t->peak.integers * 1e-9) : NULL,
        "layers", t->taken.steps ? steps_json(plan, t) : NULL);
    /* clang-format on */
}

static tn_status measure(const cli_args *args, tn_runner *runner, tn_error *err)
{
    double start = tn_seconds_now();
    TN_TRY(cli_open_runner(args, TN_INVENT_FOR_TIMING, runner, err));
    TN_TRY(tn_runner_run(runner, err));
    timings t = {.load = tn_seconds_now() - start - runner->input_seconds};
    t.peak_bytes = peak_resident_bytes();

    const tn_program *program = runner->program;
    t.threads = program->options.threads;
    int runs = 0;
    TN_TRY(cli_integer(args, "runs", 1, TN_MAX_TIMED_RUNS, &runs, err));
    if (program->plan)
        t.plan = tn_plan_summarise(program->plan);
    bool by_step = cli_flag(args, "layers");
    TN_TRY(tn_time(runner->context, (size_t)runs, t.load, by_step, &runner->arena, &t.taken, err));
    if (by_step) {
        tn_isa isa;
        TN_TRY(tn_isa_allowed(&isa, err));
        t.peak = tn_peak_measure(isa);
    }
    if (cli_flag(args, "json"))
        return cli_print_json(timings_json(program, &t), err);
    print_text(program, &t);
    return TN_OK;
}

static tn_status bench(const cli_args *args, tn_error *err)
{
    tn_runner runner;
    tn_status status = measure(args, &runner, err);
    status = tn_runner_explain(&runner, status, err);
    tn_runner_close(&runner);
    return status;
}

const cli_command cli_bench = {
    .name = "bench",
    .summary = "Time a model, on random inputs unless given others",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const cli_option[]){
            {"runs", 0, "N", "How many runs to time (default: as many as fill a second)"},
            {"layers", 0, NULL, "Show each step's kernel, time and share of the CPU's peak"},
            CLI_JSON_OPTION,
            CLI_PORT_OPTIONS,
            CLI_INPUT_OPTIONS,
            {0},
        },
    .shared = CLI_RUN_GROUPS,
    .examples = "tenon bench model.tflite --layers\n"
                "tenon bench model.tflite --threads 2 --runs 200 --json\n",
    .run = bench,
};
