/* Tenon inside someone else's process: threads, cancellation, and memory that does not grow.
 * `make check WHAT=threads` runs this under ThreadSanitizer. Arguments are further models. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tenon/builder.h>

#include "model/model.h"
#include "random_graph.h"
#include "testing.h"

#define SIZES(...) (int64_t[]){__VA_ARGS__}, TN_COUNT_OF(((int64_t[]){__VA_ARGS__}))
#define OPERANDS(...)                                                                              \
    (const tn_tensor *[]){__VA_ARGS__}, TN_COUNT_OF(((const tn_tensor *[]){__VA_ARGS__}))

enum {
    THREADS = 4
};

static char **model_paths;

static void succeeds(tn_status status)
{
    if (status != TN_OK)
        fail_msg("%s", tn_last_error());
}

static tn_graph_builder *begin(void)
{
    tn_graph_builder *g;
    succeeds(tn_graph_builder_create(&g));
    return g;
}

static tn_model *end(tn_graph_builder *g, tn_operator *last)
{
    tn_model *model;
    tn_graph_add_output(g, "y", tn_operator_result(last, 0));
    succeeds(tn_graph_builder_finish(g, &model));
    tn_graph_builder_free(g);
    return model;
}

static const tn_tensor *floats(tn_graph_builder *g, const int64_t *shape, size_t rank)
{
    size_t count = 1;
    for (size_t axis = 0; axis < rank; axis++)
        count *= (size_t)shape[axis];
    float *values = calloc(count, sizeof *values);
    for (size_t i = 1; i < count; i++)
        values[i] = (float)(i % 7) - 3;
    const tn_tensor *constant =
        tn_graph_add_constant(g, TN_FLOAT32, shape, rank, values, 4 * count);
    free(values);
    return constant;
}

static tn_model *convolution(int64_t height, int64_t width, int64_t channels, int64_t kernel)
{
    tn_graph_builder *g = begin();
    const tn_tensor *x = tn_graph_add_input(g, "x", TN_FLOAT32, SIZES(1, height, width, channels));
    const tn_tensor *w = floats(g, SIZES(channels, kernel, kernel, channels));
    const tn_tensor *zero = floats(g, SIZES(1));
    tn_operator *op = tn_graph_add_operator(g, "CONV2D", OPERANDS(x, w, zero, zero, zero));
    tn_operator_set_ints(op, "pad", SIZES(0, 0, 0, 0));
    tn_operator_set_ints(op, "stride", SIZES(1, 1));
    tn_operator_set_ints(op, "dilation", SIZES(1, 1));
    tn_operator_set_int(op, "acc_type", TN_FLOAT32);
    return end(g, op);
}

static tn_model *pool(int64_t height, int64_t width)
{
    tn_graph_builder *g = begin();
    const tn_tensor *x = tn_graph_add_input(g, "x", TN_FLOAT32, SIZES(1, 2 * height, 2 * width, 1));
    tn_operator *op = tn_graph_add_operator(g, "MAX_POOL2D", &x, 1);
    tn_operator_set_ints(op, "pad", SIZES(0, 0, 0, 0));
    tn_operator_set_ints(op, "stride", SIZES(1, 1));
    tn_operator_set_ints(op, "kernel", SIZES(height, width));
    tn_operator_set_text(op, "nan_mode", "PROPAGATE");
    return end(g, op);
}

/* Goes on for as long as its input is true. Neither graph has a node. */
static tn_model *loop_with(bool state)
{
    tn_graph_builder *g = begin();
    const tn_tensor *x = tn_graph_add_input(g, "x", TN_BOOL, SIZES(1));
    if (state)
        tn_graph_add_operator(
            g, "VARIABLE_WRITE",
            OPERANDS(tn_graph_add_variable(g, "last", TN_BOOL, SIZES(1), NULL, 0), x));
    tn_operator *op = tn_graph_add_operator(g, "WHILE_LOOP", &x, 1);
    for (int i = 0; i < 2; i++) {
        tn_graph_builder *inner = tn_operator_add_graph(op, i ? "body_graph" : "cond_graph");
        tn_graph_add_output(inner, NULL, tn_graph_add_input(inner, NULL, TN_BOOL, SIZES(1)));
    }
    return end(g, op);
}

static tn_model *loop(void)
{
    return loop_with(false);
}

/* A context with its buffers. Every byte of its inputs is 1. */
typedef struct session {
    tn_context *context;
    tn_arena arena;
} session;

static tn_status open_session(const tn_program *program, session *s)
{
    *s = (session){0};
    TN_TRY(tn_context_create(program, &s->context));
    for (size_t i = 0; i < tn_program_input_count(program); i++) {
        size_t size = tn_tensor_byte_size(tn_program_input(program, i));
        void *data = memset(tn_arena_alloc(&s->arena, size, 1), 1, size);
        TN_TRY(tn_context_bind_input(s->context, i, data, size));
    }
    for (size_t i = 0; i < tn_program_output_count(program); i++) {
        size_t size = tn_tensor_byte_size(tn_program_output(program, i));
        TN_TRY(tn_context_bind_output(s->context, i, tn_arena_alloc(&s->arena, size, 1), size));
    }
    return TN_OK;
}

static void close_session(session *s)
{
    tn_context_free(s->context);
    tn_arena_free(&s->arena);
}

/* Of two runs' outputs, or of how they failed. */
static uint64_t digest_of_runs(const tn_program *program)
{
    session s;
    uint64_t digest = open_session(program, &s);
    for (int run = 0; run < 2 && s.context; run++) {
        tn_status status = tn_context_run(s.context);
        digest = digest * 31 + status;
        for (size_t i = 0; status == TN_OK && i < tn_program_output_count(program); i++)
            for (size_t at = 0; at < tn_tensor_byte_size(tn_program_output(program, i)); at++)
                digest = digest * 31 + ((const uint8_t *)s.context->outputs[i])[at];
    }
    close_session(&s);
    return digest;
}

typedef struct worker {
    pthread_t thread;
    const tn_model *model;
    const tn_options *options;
    tn_program *shared; /* the worker lets go of one reference */
    uint64_t digests[2];
} worker;

static void *work(void *argument)
{
    worker *w = argument;
    tn_program *own;
    tn_model_compile(w->model, w->options, &own);
    w->digests[0] = digest_of_runs(w->shared);
    w->digests[1] = digest_of_runs(own);
    tn_program_free(own);
    tn_program_free(w->shared);
    return NULL;
}

static void share(tn_model *model)
{
    for (tn_engine engine = TN_ENGINE_FAST; engine <= TN_ENGINE_REFERENCE; engine++) {
        tn_options options = {engine, .threads = 3, .loop_limit = 10000};
        tn_program *program;
        succeeds(tn_model_compile(model, &options, &program));
        uint64_t alone = digest_of_runs(program);
        worker workers[THREADS];
        for (worker *w = workers; w < workers + THREADS; w++) {
            *w = (worker){.model = model, &options, tn_program_retain(program)};
            assert_int_equal(pthread_create(&w->thread, NULL, work, w), 0);
        }
        tn_program_free(program);
        for (worker *w = workers; w < workers + THREADS; w++) {
            pthread_join(w->thread, NULL);
            assert_true(w->digests[0] == alone && w->digests[1] == alone);
        }
    }
    tn_model_free(model);
}

TEST(many_contexts_on_one_model_agree)
{
    share(convolution(18, 18, 32, 3)); /* large enough for each context to start workers */
    share(loop());
    tn_model *model;
    tn_error err;
    for (uint64_t seed = 0; seed < 20; seed++) {
        assert_ok(tn_model_adopt(random_graph(&(test_random){seed}, true), &model, &err), &err);
        share(model);
    }
    for (char **path = model_paths; *path; path++) {
        succeeds(tn_model_load(*path, NULL, &model));
        share(model);
    }
}

static void open_model(tn_model *model, tn_engine engine, session *s)
{
    tn_program *program;
    succeeds(tn_model_compile(model, &(tn_options){engine, .threads = 2}, &program));
    succeeds(open_session(program, s));
    tn_program_free(program);
    tn_model_free(model);
}

static void *cancel_soon(void *context)
{
    usleep(20000);
    tn_context_cancel(context);
    return NULL;
}

/* Left alone, each of these would run for minutes, hours or ever. */
TEST(another_thread_cancels_a_loop_or_one_long_step)
{
    for (tn_engine engine = TN_ENGINE_FAST; engine <= TN_ENGINE_REFERENCE; engine++) {
        tn_model *models[] = {loop(), convolution(20000, 400, 1, 200), pool(20000, 20),
                              pool(1, 500000)};
        for (size_t i = 0; i < TN_COUNT_OF(models); i++) {
            session s;
            pthread_t thread;
            open_model(models[i], engine, &s);
            assert_int_equal(pthread_create(&thread, NULL, cancel_soon, s.context), 0);
            assert_int_equal(tn_context_run(s.context), TN_CANCELLED);
            pthread_join(thread, NULL);
            close_session(&s);
        }
    }
}

static tn_context *_Atomic running;

static void on_alarm(int number)
{
    (void)number;
    tn_context_cancel(running); /* NOLINT(bugprone-signal-handler): that is its promise */
}

TEST(a_signal_handler_cancels_one_run)
{
    signal(SIGALRM, on_alarm);
    for (tn_engine engine = TN_ENGINE_FAST; engine <= TN_ENGINE_REFERENCE; engine++) {
        session s;
        open_model(loop(), engine, &s);
        running = s.context;
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 10000}, NULL);
        assert_int_equal(tn_context_run(s.context), TN_CANCELLED);
        assert_non_null(strstr(tn_last_error(), "cancelled"));

        succeeds(tn_context_bind_input(s.context, 0, "", 1));
        succeeds(tn_context_run(s.context));
        tn_context_cancel(s.context);
        assert_int_equal(tn_context_run(s.context), TN_CANCELLED);
        tn_context_cancel(s.context);
        succeeds(tn_context_reset(s.context));
        succeeds(tn_context_run(s.context));
        close_session(&s);
    }
    tn_context_cancel(NULL);
}

static void *run_until_cancelled(void *context)
{
    tn_context_run(context);
    return NULL;
}

static bool child_must_reset(tn_context *context)
{
    pid_t child = fork();
    if (child == 0)
        _exit(tn_context_bind_input(context, 0, "", 1) == TN_OK &&
              tn_context_run(context) == TN_UNPREDICTABLE && strstr(tn_last_error(), "forked") &&
              tn_context_reset(context) == TN_OK && tn_context_run(context) == TN_OK);
    int status;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 1;
}

TEST(a_child_does_not_go_on_with_a_stream_that_was_in_the_middle_of_a_run)
{
    session s;
    pthread_t thread;
    open_model(loop_with(true), TN_ENGINE_FAST, &s);
    assert_false(child_must_reset(s.context));
    assert_int_equal(pthread_create(&thread, NULL, run_until_cancelled, s.context), 0);
    bool must_reset = false;
    for (int tries = 0; tries < 500 && !must_reset; tries++) { /* until the thread has begun */
        usleep(20000);
        must_reset = child_must_reset(s.context);
    }
    tn_context_cancel(s.context);
    pthread_join(thread, NULL);
    assert_true(must_reset);
    close_session(&s);
}

static tn_status load_run_and_free(const char *path, const tn_options *options, int64_t *peak)
{
    tn_model *model;
    tn_program *program = NULL;
    session s = {0};
    int64_t before = tn_held_bytes();
    tn_status status = tn_model_load(path, options, &model);
    if (status == TN_OK)
        status = tn_model_compile(model, options, &program);
    if (status == TN_OK)
        status = open_session(program, &s);
    if (status == TN_OK)
        status = tn_context_run(s.context);
    tn_arena_free(&s.arena);
    *peak = tn_held_bytes() - before;
    close_session(&s);
    tn_program_free(program);
    tn_model_free(model);
    assert_true(tn_held_bytes() == before);
    return status;
}

static void save(tn_model *model, char *path, const char *format)
{
    close(mkstemp(path));
    succeeds(tn_model_save(model, path, format));
    tn_model_free(model);
}

TEST(load_run_and_free_hold_nothing_afterwards)
{
    char path[] = "/tmp/tenon-test-XXXXXX";
    save(convolution(4, 4, 32, 3), path, "tosa");
    int descriptor = dup(0);
    close(descriptor);
    for (int round = 0; round < 300; round++) {
        int64_t peak;
        succeeds(load_run_and_free(path, &(tn_options){(tn_engine)(round % 2)}, &peak));
        assert_true(peak > 0);
    }
    assert_int_equal(dup(0), descriptor);
    close(descriptor);
    unlink(path);
}

TEST(max_memory_bounds_the_model_the_program_and_the_context_together)
{
    enum {
        HANDLES_AND_ROUNDING = 8192
    };
    char path[] = "/tmp/tenon-test-XXXXXX";
    save(convolution(40, 40, 16, 3), path, "mlir");
    tn_options *options;
    succeeds(tn_options_create(&options));
    succeeds(tn_options_set_loop_limit(options, 1));
    for (tn_engine engine = TN_ENGINE_FAST; engine <= TN_ENGINE_REFERENCE; engine++) {
        succeeds(tn_options_set_engine(options, engine));
        int64_t limit = 1000, peak;
        for (;; limit += limit / 8) {
            succeeds(tn_options_set_max_memory(options, (uint64_t)limit));
            tn_status status = load_run_and_free(path, options, &peak);
            assert_true(peak <= limit + HANDLES_AND_ROUNDING);
            if (status == TN_OK)
                break;
            assert_int_equal(status, TN_LIMIT);
            assert_non_null(strstr(tn_last_error(), "past the memory limit"));
        }
        assert_true(limit < 3 * peak);
    }
    tn_options_free(options);
    unlink(path);
}

int main(int argc, char **argv)
{
    model_paths = argv + (argc > 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_contexts_on_one_model_agree),
        cmocka_unit_test(another_thread_cancels_a_loop_or_one_long_step),
        cmocka_unit_test(a_signal_handler_cancels_one_run),
        cmocka_unit_test(a_child_does_not_go_on_with_a_stream_that_was_in_the_middle_of_a_run),
        cmocka_unit_test(load_run_and_free_hold_nothing_afterwards),
        cmocka_unit_test(max_memory_bounds_the_model_the_program_and_the_context_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
