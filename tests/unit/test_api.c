#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <tenon/tenon.h>

#include "base/file.h"
#include "base/memory.h"
#include "formats/flatbuffer_writer.h"
#include "formats/lite/schema.h"
#include "testing.h"

enum {
    TFLITE_INT16 = 7,
    TFLITE_INT8 = 9
};

static tn_fb_ref list_of(tn_fb_writer *w, const tn_fb_draft *draft)
{
    return tn_fb_write_refs(w, (tn_fb_ref[]){tn_fb_write_table(w, draft)}, 1);
}

static tn_fb_ref write_tensor(tn_fb_writer *w, const char *name, int type, double scale,
                              int64_t zero)
{
    tn_fb_draft quant = {0}, tensor = {0};
    tn_fb_put_ref(&quant, TN_QUANTIZATION_SCALE, tn_fb_write_floats(w, TN_FB_F32, &scale, 1));
    tn_fb_put_ref(&quant, TN_QUANTIZATION_ZERO_POINT, tn_fb_write_ints(w, TN_FB_I64, &zero, 1));
    tn_fb_put_ref(&tensor, TN_TENSOR_QUANTIZATION, tn_fb_write_table(w, &quant));
    tn_fb_put_ref(&tensor, TN_TENSOR_SHAPE, tn_fb_write_ints(w, TN_FB_I32, (int64_t[]){1, 4}, 2));
    tn_fb_put_ref(&tensor, TN_TENSOR_NAME, tn_fb_write_string(w, name));
    tn_fb_put_int(&tensor, TN_TENSOR_TYPE, TN_FB_I8, type, 0);
    return tn_fb_write_table(w, &tensor);
}

static tn_fb_ref write_add(tn_fb_writer *w, int64_t a, int64_t b, int64_t sum)
{
    tn_fb_draft add = {0};
    tn_fb_put_ref(&add, TN_OPERATOR_INPUTS, tn_fb_write_ints(w, TN_FB_I32, (int64_t[]){a, b}, 2));
    tn_fb_put_ref(&add, TN_OPERATOR_OUTPUTS, tn_fb_write_ints(w, TN_FB_I32, &sum, 1));
    return tn_fb_write_table(w, &add);
}

/* thrice = twice + x, where twice = x + x. All are [1, 4] with a scale of 0.5. */
static tn_buffer make_file(int type, int64_t x_zero_point)
{
    tn_fb_writer w = {0};
    tn_fb_ref tensors[] = {write_tensor(&w, "x", type, 0.5, x_zero_point),
                           write_tensor(&w, "twice", type, 0.5, 0),
                           write_tensor(&w, "thrice", type, 0.5, 0)};
    tn_fb_ref operators[] = {write_add(&w, 0, 0, 1), write_add(&w, 1, 0, 2)};
    tn_fb_draft empty = {0}, graph = {0}, root = {0};
    tn_fb_put_ref(&graph, TN_SUBGRAPH_TENSORS, tn_fb_write_refs(&w, tensors, 3));
    tn_fb_put_ref(&graph, TN_SUBGRAPH_OPERATORS, tn_fb_write_refs(&w, operators, 2));
    tn_fb_put_ref(&graph, TN_SUBGRAPH_INPUTS, tn_fb_write_ints(&w, TN_FB_I32, (int64_t[]){0}, 1));
    tn_fb_put_ref(&graph, TN_SUBGRAPH_OUTPUTS, tn_fb_write_ints(&w, TN_FB_I32, (int64_t[]){2}, 1));
    tn_fb_put_int(&root, TN_MODEL_VERSION, TN_FB_U32, 3, 0);
    tn_fb_put_ref(&root, TN_MODEL_OPERATOR_CODES, list_of(&w, &empty)); /* code 0 is ADD */
    tn_fb_put_ref(&root, TN_MODEL_BUFFERS, list_of(&w, &empty));
    tn_fb_put_ref(&root, TN_MODEL_SUBGRAPHS, list_of(&w, &graph));
    tn_buffer file = {0};
    tn_error err;
    assert_ok(tn_fb_finish(&w, tn_fb_write_table(&w, &root), TN_TFLITE_IDENTIFIER, &file, &err),
              &err);
    return file;
}

static tn_buffer file;
static const int8_t x[4] = {1, 2, -9, 100}, thrice[4] = {0, 3, -30, 127};

static void succeeds(tn_status status)
{
    if (status != TN_OK)
        fail_msg("%s", tn_last_error());
}

static void is_misuse(tn_status status, const char *words)
{
    assert_int_equal(status, TN_BAD_ARGUMENT);
    if (!strstr(tn_last_error(), words))
        fail_msg("'%s' lacks '%s'", tn_last_error(), words);
}

/* Frees the model and the program at once, which the context must survive. */
static tn_status open_context(const tn_buffer *from, const tn_options *options,
                              tn_context **context)
{
    tn_model *model;
    tn_program *program = NULL;
    *context = NULL;
    tn_status status = tn_model_load_memory(from->data, from->size, options, &model);
    if (status == TN_OK)
        status = tn_model_compile(model, options, &program);
    if (status == TN_OK)
        status = tn_context_create(program, context);
    tn_model_free(model);
    tn_program_free(program);
    return status;
}

static bool triples(tn_context *context)
{
    int8_t got[4] = {0};
    return tn_context_bind_input(context, 0, x, sizeof x) == TN_OK &&
           tn_context_bind_output(context, 0, got, sizeof got) == TN_OK &&
           tn_context_run(context) == TN_OK && memcmp(got, thrice, sizeof got) == 0;
}

TEST(describes_every_tensor)
{
    char path[] = "/tmp/tenon-test-XXXXXX";
    tn_error err;
    close(mkstemp(path));
    assert_ok(tn_file_write(path, (tn_bytes[]){tn_buffer_bytes(&file)}, 1, &err), &err);
    tn_model *model;
    succeeds(tn_model_load(path, NULL, &model));
    unlink(path);

    const tn_tensor *input = tn_model_input(model, 0);
    assert_int_equal(tn_model_input_count(model), 1);
    assert_string_equal(tn_tensor_name(input), "x");
    assert_string_equal(tn_dtype_name(tn_tensor_dtype(input)), "int8");
    assert_int_equal(tn_tensor_rank(input), 2);
    assert_int_equal(tn_tensor_shape(input)[1], 4);
    assert_int_equal(tn_tensor_byte_size(input), 4);
    assert_int_equal(tn_tensor_scale_count(input), 1);
    assert_true(tn_tensor_scales(input)[0] == 0.5f);
    assert_int_equal(tn_tensor_zero_points(input)[0], 1);
    assert_int_equal(tn_model_tensor_count(model), 3);
    assert_ptr_equal(tn_model_find_tensor(model, "twice"), tn_model_tensor(model, 1));
    assert_string_equal(tn_tensor_name(tn_model_output(model, 0)), "thrice");
    assert_null(tn_model_find_tensor(model, "absent"));
    assert_null(tn_model_input(model, 1));
    assert_null(tn_model_tensor(model, 3));
    tn_model_free(model);
}

TEST(runs_without_allocating_on_either_engine)
{
    for (int engine = TN_ENGINE_FAST; engine <= TN_ENGINE_REFERENCE; engine++) {
        tn_options *options;
        tn_context *context;
        succeeds(tn_options_create(&options));
        succeeds(tn_options_set_engine(options, (tn_engine)engine));
        succeeds(open_context(&file, options, &context));
        tn_options_free(options);
        uint64_t before = tn_allocation_count();
        assert_true(triples(context));
        succeeds(tn_context_reset(context));
        assert_true(triples(context));
        assert_int_equal(tn_allocation_count(), before);
        tn_context_free(context);
    }
}

TEST(compiles_for_another_shape)
{
    tn_options *options;
    tn_model *model;
    tn_program *program;
    succeeds(tn_options_create(&options));
    succeeds(tn_options_set_input_shape(options, 0, (int64_t[]){3, 5}, 2));
    succeeds(tn_model_load_memory(file.data, file.size, NULL, &model));
    succeeds(tn_model_compile(model, options, &program));
    assert_int_equal(tn_tensor_element_count(tn_program_input(program, 0)), 15);
    assert_int_equal(tn_tensor_element_count(tn_program_output(program, 0)), 15);
    assert_int_equal(tn_tensor_element_count(tn_model_output(model, 0)), 4);
    tn_program_free(program);

    succeeds(tn_options_set_input_shape(options, 1, NULL, 0));
    is_misuse(tn_model_compile(model, options, &program), "input 1 is given a shape");
    succeeds(tn_options_set_signature(options, "other"));
    is_misuse(tn_model_compile(model, options, &program), "no signature is named \"other\"");
    assert_null(program);
    is_misuse(tn_options_set_input_shape(options, 0, (int64_t[]){-1}, 1), "negative");
    is_misuse(tn_options_set_threads(options, 0), "threads is 0");
    is_misuse(tn_options_set_engine(options, (tn_engine)7), "not a tn_engine");
    is_misuse(tn_options_set_precision(options, (tn_precision)2), "not a tn_precision");
    tn_options_free(options);
    tn_model_free(model);
}

TEST(checks_the_callers_buffers)
{
    tn_buffer wide = make_file(TFLITE_INT16, 0);
    tn_context *context;
    int16_t room[12] = {0};
    succeeds(open_context(&wide, NULL, &context));
    is_misuse(tn_context_run(context), "input 0 (\"x\") is not bound");
    is_misuse(tn_context_bind_input(context, 1, room, 8), "there is no input 1");
    is_misuse(tn_context_bind_input(context, 0, room, 16),
              "has 16 bytes; input 0 (int16 [1, 4]) takes 8");
    is_misuse(tn_context_bind_input(context, 0, NULL, 8), "data is NULL");
    is_misuse(tn_context_bind_input(context, 0, (char *)room + 1, 8), "aligned to 2 bytes");
    succeeds(tn_context_bind_input(context, 0, room, 8));
    is_misuse(tn_context_run(context), "output 0 (\"thrice\") is not bound");
    is_misuse(tn_context_bind_output(context, 0, room + 4, 7), "takes 8");
    succeeds(tn_context_bind_output(context, 0, room + 4, 16));
    succeeds(tn_context_run(context));
    succeeds(tn_context_bind_output(context, 0, room + 3, 8));
    is_misuse(tn_context_run(context), "output 0 overlaps input 0");
    tn_context_free(context);
    tn_buffer_free(&wide);
}

TEST(null_handles_are_errors)
{
    tn_model *model = (tn_model *)&model;
    tn_program *program;
    tn_context *context;
    is_misuse(tn_model_load(NULL, NULL, &model), "tn_model_load: path is NULL");
    assert_null(model);
    is_misuse(tn_model_load("m", NULL, NULL), "out_model is NULL");
    is_misuse(tn_model_load_memory(NULL, 1, NULL, &model), "data is NULL");
    is_misuse(tn_model_compile(NULL, NULL, &program), "model is NULL");
    is_misuse(tn_context_create(NULL, &context), "program is NULL");
    is_misuse(tn_context_bind_input(NULL, 0, x, 4), "context is NULL");
    is_misuse(tn_context_bind_output(NULL, 0, NULL, 4), "context is NULL");
    is_misuse(tn_context_run(NULL), "context is NULL");
    is_misuse(tn_context_reset(NULL), "context is NULL");
    is_misuse(tn_options_set_rounding(NULL, TN_ROUNDING_MICRO), "options is NULL");
    assert_int_equal(tn_model_input_count(NULL) + tn_tensor_byte_size(NULL), 0);
    assert_null(tn_program_output(NULL, 0));
    assert_null(tn_tensor_scales(NULL));
    assert_string_equal(tn_tensor_name(NULL), "");
}

TEST(a_file_cut_in_half_is_refused)
{
    for (size_t size = 0; size < file.size / 2; size++) {
        tn_model *model;
        void *part = memcpy(malloc(size + 1), file.data, size);
        assert_int_equal(tn_model_load_memory(part, size, NULL, &model), TN_BAD_FILE);
        assert_null(model);
        free(part);
    }
}

TEST(every_failed_allocation_is_an_error)
{
    for (uint64_t ordinal = 1;; ordinal++) {
        tn_context *context;
        uint64_t before = tn_allocation_count();
        tn_fail_allocation(ordinal);
        tn_status status = open_context(&file, NULL, &context);
        tn_fail_allocation(0);
        bool was_reached = tn_allocation_count() - before >= ordinal;
        assert_true(status == TN_OK ? triples(context) : status == TN_NO_MEMORY && was_reached);
        tn_context_free(context);
        if (!was_reached)
            break;
    }
}

static void *run_and_fail(void *program)
{
    tn_context *context;
    bool good = tn_last_error()[0] == '\0' && tn_context_create(program, &context) == TN_OK;
    if (!good)
        return NULL;
    for (int i = 0; i < 100; i++)
        good &= triples(context);
    tn_context_free(context);
    return good && tn_context_run(NULL) != TN_OK ? program : NULL;
}

TEST(threads_share_a_program_but_not_an_error)
{
    tn_model *model;
    tn_program *program;
    succeeds(tn_model_load_memory(file.data, file.size, NULL, &model));
    succeeds(tn_model_compile(model, NULL, &program));
    tn_status mine = tn_context_reset(NULL);
    pthread_t threads[3];
    for (size_t i = 0; i < TN_COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_and_fail, program), 0);
    for (size_t i = 0; i < TN_COUNT_OF(threads); i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    is_misuse(mine, "tn_context_reset");
    tn_program_free(program);
    tn_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(describes_every_tensor),
        cmocka_unit_test(runs_without_allocating_on_either_engine),
        cmocka_unit_test(compiles_for_another_shape),
        cmocka_unit_test(checks_the_callers_buffers),
        cmocka_unit_test(null_handles_are_errors),
        cmocka_unit_test(a_file_cut_in_half_is_refused),
        cmocka_unit_test(every_failed_allocation_is_an_error),
        cmocka_unit_test(threads_share_a_program_but_not_an_error),
    };
    file = make_file(TFLITE_INT8, 1);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tn_buffer_free(&file);
    return failures;
}
