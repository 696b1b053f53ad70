/* What the command cannot show of writing and passes: buffers outside the FlatBuffer, failed
 * allocations, and damaged archives. */
#include "testing.h"

#include <string.h>

#include "base/memory.h"
#include "formats/lite/read.h"
#include "formats/lite/write.h"
#include "formats/zip_directory.h"
#include "ir/builder.h"
#include "lite/details.h"
#include "lite/ops.h"
#include "passes/lite/optimise.h"

static tn_error err;
static float weights[5 * 7], offsets[5];
static int8_t nibbles[] = {-8, 7, -1};
static uint8_t custom_options[100];

static tn_value *append(tn_builder *b, tn_lite_id id, tn_value *const *inputs, size_t count,
                        const tn_shape *shape)
{
    return tn_build_op(b, tn_lite_op(id), inputs, count, TN_FLOAT32, shape);
}

/* RELU(FULLY_CONNECTED(x) + CAST(offsets)), and a custom node beside it. */
static tn_module *build_model(void)
{
    test_random random = {1};
    for (size_t i = 0; i < TN_COUNT_OF(weights); i++)
        weights[i] = offsets[i % 5] = random_float(&random, -1, 1);
    random_bytes(&random, custom_options, sizeof custom_options);

    tn_builder b;
    tn_builder_init(&b, tn_module_create(), &err);
    tn_build_graph(&b, "main");
    b.origin = (tn_origin){0, "", "layer"};
    tn_shape row = TN_SHAPE_OF(1, 5);
    tn_value *x = tn_build_value(&b, TN_FLOAT32, &TN_SHAPE_OF(1, 7));
    tn_value *w = tn_build_constant(&b, TN_FLOAT32, &TN_SHAPE_OF(5, 7), weights);
    tn_value *o = tn_build_constant(&b, TN_FLOAT32, &row, offsets);
    tn_value *n = tn_build_constant(&b, TN_INT4, &TN_SHAPE_OF(3), nibbles);
    tn_value *y = append(&b, TN_LITE_FULLY_CONNECTED, TN_VALUES(x, w), &row);
    o = append(&b, TN_LITE_CAST, TN_VALUES(o), &row);
    y = append(&b, TN_LITE_ADD, TN_VALUES(y, o), &row);
    y = append(&b, TN_LITE_RELU, TN_VALUES(y), &row);
    tn_value *z = append(&b, TN_LITE_CUSTOM, TN_VALUES(n), &row);
    tn_set_string(&b, &z->producer->attrs, "custom_code", "Mystery");
    tn_set_bytes(&b, &z->producer->attrs, "custom_options",
                 (tn_bytes){custom_options, sizeof custom_options});
    tn_build_inputs(&b, TN_VALUES(x));
    tn_build_outputs(&b, TN_VALUES(y, z));
    assert_ok(b.status, &err);
    return b.module;
}

TEST(buffers_can_follow_the_flatbuffer)
{
    tn_module *module = build_model(), *read;
    tn_buffer file = {0};
    assert_ok(tn_write_lite(module, TN_LITE_FORMAT_TFLITE, true, &file, &err), &err);
    assert_ok(tn_read_lite(tn_buffer_bytes(&file), &read, &err), &err);
    const tn_node *dense = read->graphs[0]->nodes[0], *custom = read->graphs[0]->nodes[4];
    tn_bytes options = tn_attr_bytes(&custom->attrs, "custom_options");
    assert_int_equal(options.size, sizeof custom_options);
    assert_memory_equal(options.data, custom_options, sizeof custom_options);
    assert_memory_equal(dense->inputs[1]->data, weights, sizeof weights);
    assert_memory_equal(custom->inputs[0]->data, nibbles, sizeof nibbles);

    assert_ptr_equal(dense->inputs[1]->data, file.data + file.size - sizeof weights);
    assert_int_equal((file.size - sizeof weights) % 16, 0);
    assert_string_equal(tn_lite_model_of(read)->metadata[0].name, "buffer_location");
    tn_module_free(read);
    tn_module_free(module);
    tn_buffer_free(&file);
}

static tn_status optimise_and_write(const tn_module *module, size_t *node_count)
{
    tn_module *optimised;
    size_t rewrites[TN_PASS_COUNT];
    TN_TRY(tn_optimise(module, &(tn_pass_options){.standard = true}, &optimised, rewrites, &err));
    *node_count = optimised->graphs[0]->node_count;
    tn_buffer file = {0};
    tn_status status = tn_write_lite(optimised, TN_LITE_FORMAT_CIRCLE, true, &file, &err);
    tn_buffer_free(&file);
    tn_module_free(optimised);
    return status;
}

TEST(any_allocation_may_fail)
{
    tn_module *module = build_model();
    size_t node_count = 0;
    uint64_t start = tn_allocation_count();
    assert_ok(optimise_and_write(module, &node_count), &err);
    assert_int_equal(node_count, 2);
    for (uint64_t i = 1, count = tn_allocation_count() - start; i <= count; i++) {
        tn_fail_allocation(i);
        assert_int_equal(optimise_and_write(module, &node_count), TN_NO_MEMORY);
    }
    tn_fail_allocation(0);
    tn_module_free(module);
}

TEST(a_damaged_archive_gives_an_error_or_entries_within_it)
{
    const tn_zip_entry entries[] = {{"a", .size = 9, .packed = {custom_options, 9}},
                                    {"folder/b", .size = 20, .packed = {custom_options, 20}}};
    tn_buffer file = {0};
    assert_ok(tn_zip_append(&(tn_zip){entries, 2}, &file, &err), &err);
    size_t refused = 0;
    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        uint8_t *copy = memcpy(tn_alloc(file.size, 1), file.data, file.size);
        copy[bit / 8] ^= (uint8_t)(1 << bit % 8);
        tn_arena arena = {0};
        tn_zip zip;
        refused += tn_zip_open(&arena, (tn_bytes){copy, file.size}, &zip, &err) == TN_BAD_FILE;
        for (size_t i = 0; i < zip.count; i++) {
            tn_bytes packed = zip.entries[i].packed;
            assert_true(packed.data >= copy && packed.data + packed.size <= copy + file.size);
        }
        tn_arena_free(&arena);
        tn_free(copy);
    }
    assert_in_range(refused, 1, 8 * file.size - 1);
    tn_buffer_free(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffers_can_follow_the_flatbuffer),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(a_damaged_archive_gives_an_error_or_entries_within_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
