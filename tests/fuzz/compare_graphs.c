/* compare_graphs COUNT [FIRST_SEED [EVERY COMPILER]]
 *
 * Runs random valid graphs on the reference interpreter, the fast engine and a plan for firmware,
 * until COUNT have had results to compare. With COMPILER, every EVERY'th is also emitted as C,
 * compiled and run. With a COUNT of 1, the graph is listed. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/cpu.h"
#include "base/floats.h"
#include "emit/emit.h"
#include "model/model.h"
#include "plan/firmware/report.h"
#include "tools/listing.h"
#include "wide_graph.h"

enum {
    MOST_BYTES = 32 << 20, /* far more than graphs this small need */
    RUNS = 2               /* for graphs with state */
};

typedef struct trial {
    uint64_t seed;
    test_random random;
    tn_model *model;
    const tn_graph *graph;
    int run_count;
    void *inputs[MOST_VALUES], *wanted[RUNS][MOST_VALUES], *got[RUNS][MOST_VALUES];
} trial;

static struct {
    uint64_t compared, unpredictable, compiled, declined, faults;
} tally;

static void fault(const trial *t, const char *engine, const char *what)
{
    printf("seed %" PRIu64 ", %s: %s\n", t->seed, engine, what);
    fflush(stdout);
    tally.faults++;
}

static tn_status run(trial *t, const tn_program *program, void *outputs[RUNS][MOST_VALUES],
                     tn_error *err)
{
    tn_context *context;
    tn_status status = tn_context_open(program, &context, err);
    for (int r = 0; r < t->run_count && status == TN_OK; r++) {
        for (size_t i = 0; i < t->graph->output_count; i++)
            memset(outputs[r][i], 0x55, tn_value_bytes(t->graph->outputs[i]));
        status = tn_context_execute(context, (const void *const *)t->inputs, outputs[r], NULL, err);
    }
    tn_context_free(context);
    return status;
}

static tn_status compare(const tn_value *value, const void *got, const void *wanted, tn_error *err)
{
    if (memcmp(got, wanted, tn_value_bytes(value)) == 0)
        return TN_OK;
    for (size_t i = 0; i < tn_value_count(value); i++) {
        double a = tn_load_float(value->dtype, got, i), b = tn_load_float(value->dtype, wanted, i);
        if (a != b && !(isnan(a) && isnan(b)))
            return tn_fail(err, TN_UNSUPPORTED,
                           "element %zu of value %" PRIu32 " is %.17g, not %.17g", i, value->id, a,
                           b);
    }
    return tn_dtype_is_float(value->dtype) ? TN_OK
                                           : tn_fail(err, TN_UNSUPPORTED, "low bits differ");
}

static tn_status write_text(const char *folder, const char *suffix, const char *text, tn_error *err)
{
    char path[256];
    snprintf(path, sizeof path, "%s/m%s", folder, suffix);
    return tn_file_write(path, &(tn_bytes){(const uint8_t *)text, strlen(text)}, 1, err);
}

static tn_status write_sources(const trial *t, const tn_program *program, const char *folder,
                               tn_error *err)
{
    static const char caller[] = "#include \"m.h\"\n"
                                 "static M_DEFINE_ARENA(arena);\nstatic M_DEFINE_STATE(state);\n"
                                 "int main(void) { return m_selftest(arena, state) != 0; }\n";
    tn_emit_options options = {"m", "graph", program->interface,
                               .test_inputs = (const void *const *)t->inputs,
                               .test_outputs = (const void *const *)t->wanted[0]};
    tn_emitted emitted;
    tn_status status = tn_emit_plan(program->plan, &options, &emitted, err);
    for (tn_emitted_file file = 0; file < TN_FILE_COUNT && status == TN_OK; file++)
        status =
            write_text(folder, tn_emitted_suffix(file),
                       file == TN_FILE_MAIN ? caller : tn_buffer_text(&emitted.files[file]), err);
    tn_emitted_free(&emitted);
    return status;
}

/* The self-test holds the reference's outputs. Sources that fail stay in their folder. */
static tn_status run_as_c(const trial *t, const tn_program *program, const char *compiler,
                          tn_error *err)
{
    char folder[] = "build/graph-XXXXXX", command[1024];
    if (!mkdtemp(folder))
        return tn_fail(err, TN_IO_ERROR, "cannot make a folder in build/");
    tn_status status = write_sources(t, program, folder, err);
    if (status == TN_UNSUPPORTED) { /* as for a window that reaches past 2^28 */
        printf("seed %" PRIu64 " is not emitted: %s\n", t->seed, err->message);
        tally.declined++;
        return rmdir(folder) == 0 ? TN_OK : status;
    }
    TN_TRY(status);
    /* To tcc, these are not constants once negated, unless the sign joins a finite factor. */
    TN_TRY(write_text(folder, "_first.h",
                      "#ifdef __TINYC__\n#include <math.h>\n#undef NAN\n#undef INFINITY\n"
                      "#define NAN 0.0f / 0.0f\n#define INFINITY 1e30f * 1e30f\n#endif\n",
                      err));
    snprintf(command, sizeof command,
             "cd %s && %s -include m_first.h *.c -lm -o m && ./m && cd ../.. && rm -r %s", folder,
             compiler, folder);
    tally.compiled++;
    /* NOLINTNEXTLINE(cert-env33-c, bugprone-command-processor): the user gives a command */
    return system(command) == 0 ? TN_OK : tn_fail(err, TN_UNSUPPORTED, "the C in %s fails", folder);
}

/* Only a checked plan must fail where the reference does. */
static void try_plan(trial *t, const tn_options *options, tn_status verdict, const char *compiler)
{
    const char *engine = options->for_firmware ? "firmware" : options->checked ? "checked" : "fast";
    tn_program *program;
    tn_error err;
    tn_options bounded = *options;
    bounded.max_memory = MOST_BYTES;
    tn_status status = tn_program_compile(t->model, &bounded, &program, &err);
    if (status == TN_OK)
        status = run(t, program, t->got, &err);
    for (int r = 0; r < t->run_count && verdict == TN_OK; r++)
        for (size_t i = 0; i < t->graph->output_count && status == TN_OK; i++)
            status = compare(t->graph->outputs[i], t->got[r][i], t->wanted[r][i], &err);
    if (status == TN_OK && verdict == TN_OK && compiler)
        status = run_as_c(t, program, compiler, &err);
    if (status != TN_OK && status != verdict)
        fault(t, engine, err.message);
    else if (status != verdict && options->checked)
        fault(t, engine, "a failed REQUIRE goes unnoticed");
    tn_program_free(program);
}

/* Sometimes the plan must fit in the least RAM that any does. */
static tn_options choose_firmware(trial *t)
{
    tn_options firmware = {
        .threads = 1, .for_firmware = true, .caller_buffers = random_between(&t->random, 0, 1)};
    tn_program *program;
    tn_error err;
    if (random_between(&t->random, 0, 3) == 0 &&
        tn_program_compile(t->model, &firmware, &program, &err) == TN_OK) {
        firmware.max_ram = tn_report_memory(program->plan).least_ram_bytes;
        tn_program_free(program);
    }
    return firmware;
}

static void try_engines(trial *t, const char *compiler)
{
    tn_program *program;
    tn_error err;
    tn_status verdict =
        tn_program_compile(t->model, &(tn_options){TN_ENGINE_REFERENCE}, &program, &err);
    if (verdict == TN_UNPREDICTABLE) { /* by its constants alone */
        tally.unpredictable++;
        return;
    }
    assert_ok(verdict, &err);
    verdict = run(t, program, t->wanted, &err);
    tn_program_free(program);
    *(verdict == TN_OK ? &tally.compared : &tally.unpredictable) += 1;

    setenv("TENON_ISA", tn_isa_name((tn_isa)random_between(&t->random, 0, TN_ISA_COUNT - 1)), 1);
    tn_options firmware = choose_firmware(t);
    try_plan(t, &(tn_options){.threads = 1}, verdict, NULL);
    try_plan(t, &firmware, verdict, compiler);
    if (!t->model->module->wraps)
        try_plan(t, &(tn_options){.threads = 1, .checked = true}, verdict, NULL);
}

static void try_seed(uint64_t seed, const char *compiler, bool lists)
{
    trial t = {seed, {seed}, .run_count = 1};
    tn_error err;
    bool wraps = random_between(&t.random, 0, 2);
    tn_module *module =
        (random_between(&t.random, 0, 3) ? wide_graph : random_graph)(&t.random, wraps);
    assert_ok(tn_model_adopt(module, &t.model, &err), &err);
    t.graph = module->graphs[0];
    if (lists) {
        tn_buffer text = {0};
        tn_list_module(&text, module);
        printf("%s%s", wraps ? "Overflow wraps.\n" : "", tn_buffer_text(&text));
        tn_buffer_free(&text);
    }
    for (size_t i = 0; i < module->value_count; i++)
        if (module->values[i]->is_variable)
            t.run_count = RUNS;
    for (size_t i = 0; i < t.graph->input_count; i++) {
        t.inputs[i] = malloc(tn_value_bytes(t.graph->inputs[i]));
        random_contents(&t.random, t.graph->inputs[i], t.inputs[i]);
    }
    for (size_t i = 0; i < RUNS * t.graph->output_count; i++) {
        t.wanted[i % RUNS][i / RUNS] = malloc(tn_value_bytes(t.graph->outputs[i / RUNS]));
        t.got[i % RUNS][i / RUNS] = malloc(tn_value_bytes(t.graph->outputs[i / RUNS]));
    }
    try_engines(&t, compiler);
    for (size_t i = 0; i < MOST_VALUES; i++) {
        free(t.inputs[i]);
        for (int r = 0; r < RUNS; r++) {
            free(t.wanted[r][i]);
            free(t.got[r][i]);
        }
    }
    tn_model_free(t.model);
}

int main(int argc, char **argv)
{
    uint64_t count = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    uint64_t seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    uint64_t every = argc > 4 ? strtoull(argv[3], NULL, 10) : 0;
    if (!count) {
        fputs("usage: compare_graphs COUNT [FIRST_SEED [EVERY COMPILER]]\n", stderr);
        return 2;
    }
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    for (; tally.compared < count && tally.faults < 20; seed++)
        try_seed(seed, every && tally.compared % every == 0 ? argv[4] : NULL, count == 1);
    printf("%" PRIu64 " graphs compared, with %" PRIu64 " faults, in %.0f CPU seconds; %" PRIu64
           " more were unpredictable\n",
           tally.compared, tally.faults, (double)clock() / CLOCKS_PER_SEC, tally.unpredictable);
    if (every)
        printf("%" PRIu64 " also ran as C; the emitter declined %" PRIu64 "\n", tally.compiled,
               tally.declined);
    return tally.faults != 0;
}
